"""Aliases that carry a primitive's formula in its return annotation. Other checkers see through them."""

from typing import Any, TypeVar

from typing_extensions import TypeAliasType

_Result = TypeVar("_Result")
_Text = TypeVar("_Text", bound=str)

Bounded = TypeAliasType("Bounded", Any, type_params=(_Text,))
"""In the place of a bound: `Sensitive[int, Bounded[Literal["self + other"]]]`."""

Costs = TypeAliasType("Costs", _Result, type_params=(_Result, _Text))
"""A released result and its cost: `Costs[int, Literal["value / scale"]]`."""

Unbounded = TypeAliasType("Unbounded", _Result, type_params=(_Result, _Text))
"""An overload that is always refused, and the message that says why."""
