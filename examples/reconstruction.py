"""Too many accurate counts give a secret column away (Dinur and Nissim 2003). A budget stops that.

The attacker knows everyone's id, and asks how many people in random sets of ids have the secret.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

import typedp as dp

PEOPLE, QUESTIONS = 100, 400


class Person(dp.Schema):
    id: dp.Col[int]
    secret: dp.Col[bool]


@dp.analysis(epsilon="epsilon")
def count_among(people: dp.Table[Person], ids: list[int], epsilon: float) -> int:
    return dp.laplace(people.where(Person.id.is_in(ids) & Person.secret).count(), epsilon=epsilon)


def answer(budget: dp.Budget[dp.Cost], people: dp.Table[Person], epsilon: float, ids: list[int]) -> int:
    return budget.run(count_among, people, ids, epsilon)


def attack(ask: Callable[[list[int]], int]) -> tuple[int, list[bool]]:
    """How many questions got an answer, and the secrets that fit the answers best."""
    sets = np.random.default_rng(1).random((QUESTIONS, PEOPLE)) < 0.5
    answers: list[int] = []
    try:
        for members in sets:
            answers.append(ask(np.flatnonzero(members).tolist()))
    except dp.BudgetExceeded as refusal:
        print(f"  Refused: {refusal}")
    asked = sets[: len(answers)].astype(float)
    leaning = np.linalg.lstsq(asked, np.array(answers) - asked.sum(axis=1) / 2)[0]
    return len(answers), [bool(value > 0) for value in leaning]


if __name__ == "__main__":
    secrets = np.random.default_rng(0).random(PEOPLE) < 0.5
    people = dp.table({"id": range(PEOPLE), "secret": secrets}, Person)
    for title, budget, epsilon in (
        ("Counts good to about 1, with no real limit on their number", dp.Budget(epsilon=400), 1),
        ("The same counts, from a budget of epsilon 1", dp.Budget(epsilon=1), 1),
        ("That budget spread over all the questions", dp.Budget(epsilon=1), 1 / QUESTIONS),
    ):
        print(title)
        answered, guesses = attack(partial(answer, budget, people, epsilon))
        print(f"  Answers: {answered}. Secrets guessed right: {np.mean(secrets == guesses):.0%}. A coin gets 50%.")
