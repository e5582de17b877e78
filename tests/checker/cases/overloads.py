"""A user's overloaded mechanism is charged for the overload that runs."""

from typing import Any, overload
from typing import Literal as L

import typedp as dp
from common import STATES, Person


@overload
def noisy(value: dp.Sensitive[int], *, epsilon: float) -> dp.Costs[int, L["epsilon"]]: ...
@overload
def noisy(value: dp.Sensitive[dict[str, int]], *, epsilon: float) -> dp.Costs[Any, L["2 * epsilon"]]: ...
@dp.mechanism
def noisy(value: dp.Sensitive[Any], *, epsilon: float) -> Any: ...


@dp.analysis(epsilon=3)
def ok_by_content(people: dp.Table[Person]) -> object:
    return noisy(people.count(), epsilon=1), noisy(people.count_by(Person.state, STATES), epsilon=1)


@dp.analysis(epsilon=1)
def bad_by_content(people: dp.Table[Person]) -> object:  # dp-budget
    return noisy(people.count_by(Person.state, STATES), epsilon=1)  # E: dp-budget


@overload
def draws(value: dp.Sensitive[int], times: None) -> dp.Costs[int, L["1"]]: ...
@overload
def draws(value: dp.Sensitive[int], times: int) -> dp.Costs[list[int], L["times"]]: ...
@dp.mechanism
def draws(value: dp.Sensitive[int], times: int | None) -> Any: ...


@dp.analysis(epsilon=4)
def ok_by_public_class(people: dp.Table[Person]) -> object:
    return draws(people.count(), None), draws(people.count(), 3)


@dp.analysis(epsilon=1)
def bad_by_public_class(people: dp.Table[Person]) -> object:  # dp-budget
    return draws(people.count(), 50)  # E: dp-budget


@overload
def labelled(value: dp.Sensitive[int], label: int) -> dp.Costs[int, L["1"]]: ...
@overload
def labelled(value: dp.Sensitive[int], label: str) -> dp.Costs[int, L["2"]]: ...
@dp.mechanism
def labelled(value: dp.Sensitive[int], label: int | str) -> Any: ...


@dp.analysis(epsilon=2)
def ok_either_class(people: dp.Table[Person], label: int | str) -> object:
    return labelled(people.count(), label)


@dp.analysis(epsilon=1)
def bad_either_class(people: dp.Table[Person], label: int | str) -> object:  # dp-budget
    return labelled(people.count(), label)  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_unknown_class(people: dp.Table[Person], label: Any) -> object:  # dp-budget
    return labelled(people.count(), label)  # E: dp-budget


@overload
def alike(value: dp.Sensitive[int], keys: list[int]) -> dp.Costs[int, L["1"]]: ...
@overload
def alike(value: dp.Sensitive[int], keys: list[str]) -> dp.Costs[int, L["2"]]: ...
@dp.mechanism
def alike(value: dp.Sensitive[int], keys: list[int] | list[str]) -> Any: ...


@dp.analysis(epsilon=2)
def bad_cannot_be_told_apart(people: dp.Table[Person]) -> object:  # dp-sensitivity
    return alike(people.count(), ["a"])  # E: dp-sensitivity
