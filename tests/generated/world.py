"""What generated programs import: a schema, and ordinary functions whose results no checker can foresee."""

import random
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Final

import typedp as dp

STATES: Final = ("CA", "NY")
EIGHTH: Final = 0.125
ROUNDS: Final = 2

chance = random.Random()
kept: list[object] = []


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
