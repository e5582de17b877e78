import dataclasses
import gc
from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Literal

import pytest

import typedp as dp
from typedp.core.private import Private


class Row(dp.Schema):
    age: dp.Col[int]


def table():
    return dp.table({"age": [31, 47]}, Row)


def test_a_validator_gets_what_it_names_before_the_charge():
    def check(rounds, rows):
        assert (rows.kind, rows.schema, rows.bound) == (dp.Table, Row, 1)
        if rounds > 3:
            raise ValueError("too many rounds")

    @dp.analysis(epsilon=1, validate=check)
    def count(rows: dp.Table[Row, Literal["1"]], label: str = "", rounds: int = 2) -> int:
        return dp.laplace(rows.count(), epsilon=1)

    budget = dp.Budget(epsilon=1)
    with pytest.raises(ValueError, match="too many rounds"):
        budget.run(count, table(), rounds=4)
    assert isinstance(budget.run(count, table()), int)


def test_a_validator_gets_outlines_also_inside_containers():
    seen = {}

    @dp.analysis(epsilon=0, validate=lambda **rest: seen.update(rest))
    def inner(values: Mapping[str, Sequence[dp.Sensitive[object]]], hidden: object, names: list[str]) -> int:
        return len(names)

    @dp.analysis(epsilon=0)
    def outer(rows: dp.Table[Row, Literal["1"]], names: list[str]) -> int:
        return inner({"a": [rows.count() / 2, rows.count_by(Row.age, keys=[31, 5])]}, [(rows,)], names)

    names = ["x"]
    dp.Budget(epsilon=1).run(outer, table(), names)
    half, counts = seen["values"]["a"]
    assert (half.kind, half.length, half.is_whole, half.bound) == (dp.Sensitive, None, False, Fraction(1, 2))
    assert (counts.length, counts.keys, counts.is_whole, counts.facts["l1"]) == (2, (31, 5), True, 1)
    assert seen["hidden"][0][0].kind is dp.Table
    assert seen["names"] == names and seen["names"] is not names
    assert not any(isinstance(part, Private) for part in gc.get_referents(half, counts))
    with pytest.raises(dataclasses.FrozenInstanceError):
        half.bound = 0


def test_a_validator_that_cannot_be_called_is_refused_at_once():
    @dp.analysis(epsilon=1)
    def paid(k: int) -> int:
        return k

    for check, message in [(lambda kk: None, '"kk"'), (lambda k, /: None, "by name"), (paid, "plain function")]:
        with pytest.raises(TypeError, match=message):
            dp.analysis(epsilon=1, validate=check)(lambda k: k)
