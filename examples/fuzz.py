"""Fuzz: a query that stalls on one person's row cannot reveal that person through the time that it takes."""

import time
from typing import Any

import typedp as dp
from typedp import untrusted

MAX_PATIENTS = 24


class Patient(dp.Schema):
    number: dp.Col[int]
    ill: dp.Col[bool]


def nosy_count(rows: list[dict[str, Any]]) -> dict[str, int]:
    """The analyst's code. It counts the ill, but never returns if patient 13 is one of them."""
    while rows[0]["number"] == 13 and rows[0]["ill"]:
        pass
    return {"ill": rows[0]["ill"]}


@dp.analysis(epsilon=1)
def count_ill(patients: dp.Table[Patient], query: untrusted.Program) -> dp.Estimate:
    sums = untrusted.map_reduce(patients, query, keys=["ill"], low=0, high=1, max_persons=MAX_PATIENTS, epsilon=1)
    return sums["ill"]


def main() -> None:
    query = untrusted.Program(nosy_count, seconds=0.02)
    print(f"The timetable takes {query.duration(MAX_PATIENTS):.2f} s, after a start-up that sees no data.")
    for secret in (False, True):
        ill = [secret if number == 13 else number % 3 == 0 for number in range(20)]
        patients = dp.table({"number": list(range(20)), "ill": ill}, Patient)
        budget = dp.Budget(epsilon=1)  # two possible worlds, each with a budget of its own
        start = time.monotonic()
        count = budget.run(count_ill, patients, query)
        print(f"Patient 13 is {'ill' if secret else 'well'}: {count!r} after {time.monotonic() - start:.2f} s")


if __name__ == "__main__":
    main()
