"""A user's overloaded mechanism is charged for the overload that runs."""

from collections.abc import Callable
from typing import Any, Literal, overload

import numpy as np
import pytest

import typedp as dp
from tests.core.samples import STATES, Person, total, within


class Other(dp.Schema):
    age: dp.Col[int]


def mechanism_of(cheap, dear):
    @overload
    def noisy(data: dp.Table, value: cheap) -> dp.Costs[int, Literal["1"]]: ...
    @overload
    def noisy(data: dp.Table, value: dear) -> dp.Costs[int, Literal["2"]]: ...
    @dp.mechanism
    def noisy(data, value):
        return 0

    return noisy


def cost(mechanism, make):
    return total(within(lambda table: mechanism(table, make(table)), epsilon=2))


@pytest.mark.parametrize(
    ("cheap", "dear", "make_cheap", "make_dear"),
    [
        (None, int, lambda table: None, lambda table: 5),
        (int, float, lambda table: np.int32(5), lambda table: 0.5),
        (bool, int, lambda table: True, lambda table: 1),
        (str, list[str], lambda table: "a", lambda table: ["a"]),
        (Literal["fast"], str, lambda table: "fast", lambda table: "slow"),
        (int | str, object, lambda table: "a", lambda table: b"a"),
        (
            dp.Sensitive[int],
            dp.Sensitive[dict[str, int]],
            lambda table: table.count(),
            lambda table: table.count_by(Person.state, STATES),
        ),
        (
            dp.Sensitive[int],
            dp.Sensitive[float],
            lambda table: table.count(),
            lambda table: table.sum(Person.age.to_float().clip(0, 1)),
        ),
    ],
)
def test_the_classes_of_the_arguments_choose(cheap, dear, make_cheap, make_dear):
    noisy = mechanism_of(cheap, dear)
    assert (cost(noisy, make_cheap), cost(noisy, make_dear)) == (1, 2)


def test_a_schema_chooses():
    assert cost(mechanism_of(dp.Table[Other], dp.Table[Person]), lambda table: table) == 2


@pytest.mark.parametrize(
    ("cheap", "dear", "value"),
    [
        (list[int], list[str], ["a"]),
        (tuple[int, int], tuple[str, str], ("a", "b")),
        (Callable[[], int], Callable[[], str], str),
        (dict[str, int], dict[str, Any], {"a": "b"}),
    ],
)
def test_overloads_that_cannot_be_told_apart_are_refused(cheap, dear, value):
    with pytest.raises(dp.PrivacyError, match="cannot be told apart"):
        cost(mechanism_of(cheap, dear), lambda table: value)


def test_an_argument_that_no_overload_takes_is_refused():
    with pytest.raises(TypeError, match=r"No overload of \"noisy\" takes \(Table, str\)"):
        cost(mechanism_of(None, int), lambda table: "5")


def test_overloads_of_one_cost_need_not_be_told_apart():
    @overload
    def same(data: dp.Table, value: list[int]) -> dp.Costs[int, Literal["1"]]: ...
    @overload
    def same(data: dp.Table, value: list[str]) -> dp.Costs[str, Literal["1"]]: ...
    @dp.mechanism
    def same(data, value):
        return value[0]

    assert cost(same, lambda table: ["a"]) == 1


def test_a_mechanism_keeps_its_overloads_when_its_name_is_defined_again():
    first, second = mechanism_of(int, str), mechanism_of(str, int)
    assert (cost(first, lambda table: "a"), cost(second, lambda table: "a")) == (2, 1)


STUB = '@overload\n{}def noisy(data: dp.Table, value: {}) -> dp.Costs[int, Literal["{}"]]: ...\n'
BODY = '@dp.mechanism\ndef noisy(data: dp.Table, value) -> dp.Costs[int, Literal["0.5"]]: return 0\n'


def cost_in_cell(source):
    exec(source, names := dict(globals(), __name__="notebook"))
    return cost(names["noisy"], lambda table: 5)


def test_a_cell_that_is_run_again_forgets_its_old_overloads():
    assert cost_in_cell(STUB.format("", "int", 1) + STUB.format("", "object", 1) + BODY) == 1
    assert cost_in_cell("\n" + STUB.format("", "int", 2) + STUB.format("", "object", 1) + BODY) == 2
    assert cost_in_cell(STUB.format("", "str", 1) + "\n" + STUB.format("", "int", 2) + BODY) == 2
    assert cost_in_cell(BODY) == 0.5


def test_overloads_that_each_repeat_the_decorator():
    kinds = [("str", 1), ("int", 2), ("object", 1)]
    assert cost_in_cell("".join(STUB.format("@dp.mechanism\n", *kind) for kind in kinds) + BODY) == 2
