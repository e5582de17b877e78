"""What generated programs import: a schema, data, and ordinary functions whose results no checker can foresee."""

import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any, Final

import typedp as dp

STATES: Final = ("CA", "NY")
EIGHTH: Final = 0.125
ROUNDS: Final = 2

chance = random.Random()
kept: list[object] = []
drawn: list[float] = []
"""The epsilon of each draw in a generated mechanism, whatever was charged for it."""
joined: list[int] = []
"""The age of the person by whom two neighbouring data sets differ, when that person is there."""


class Person(dp.Schema):
    age: dp.Col[int]
    state: dp.Col[str]


class Oops(Exception):
    pass


def flip(value: object = None) -> bool:
    return chance.random() < 0.5


def pick() -> int:
    return chance.randrange(3)


def use(value: object) -> int:
    return 0


def some_amount() -> float:
    return chance.choice([0.01, 0.3, 2.0])


def risky() -> None:
    if chance.random() < 0.3:
        raise Oops


@contextmanager
def forgiving() -> Iterator[None]:
    """Swallows an exception, though its type does not say so."""
    with suppress(Oops):
        yield


def yes() -> bool:
    return True


def same(value: Any) -> Any:
    return value


def drew(epsilon: float) -> None:
    drawn.append(epsilon)


def columns() -> dict[str, list[Any]]:
    return {"age": [5, 30, 30, 41, *joined], "state": ["CA", "NY", "CA", "NY", *["TX" for _ in joined]]}


def frame() -> Any:
    return import_module("polars").DataFrame(columns())


def edges() -> list[tuple[int, int]]:
    return [(0, 1), (1, 2), (0, 2), (2, 3), *[(2, age) for age in joined]]


def nx_graph() -> Any:
    return import_module("networkx").Graph(edges())
