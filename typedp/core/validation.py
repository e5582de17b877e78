"""`validate=`: a check of a call's public arguments, which runs before anything is charged."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from inspect import BoundArguments
from typing import Any

from typedp.core.arguments import holds_private
from typedp.core.call import Call
from typedp.core.checked import Checked
from typedp.core.private import Private
from typedp.core.records import field_names, with_fields
from typedp.core.written import signature_of


class Validator:
    """Calls `check` by keyword, with the parameters of `function` that it names; a `**rest` gets the others.

    Each private value is replaced by its `Outline`, so what the check raises cannot depend on the data.
    """

    def __init__(self, check: Callable[..., object], function: Callable[..., Any]) -> None:
        if isinstance(check, Checked):
            raise TypeError(f'validate= of "{function.__name__}" must be a plain function, since nothing pays for it')
        self._check, self._signature = check, signature_of(function)
        offered, wanted = self._signature.parameters, signature_of(check).parameters
        for name, parameter in wanted.items():
            by_position = parameter.kind in (parameter.POSITIONAL_ONLY, parameter.VAR_POSITIONAL)
            required = parameter.default is parameter.empty and parameter.kind is not parameter.VAR_KEYWORD
            if by_position or (required and name not in offered):
                raise TypeError(f'validate= takes "{name}", but gets only parameters of "{function.__name__}", by name')
        takes_rest = any(parameter.kind is parameter.VAR_KEYWORD for parameter in wanted.values())
        self._names = [name for name in offered if takes_rest or name in wanted]

    def __call__(self, call: Call) -> None:
        self.check(self.arguments(call.apply))

    def arguments(self, apply: Callable[[Callable[..., BoundArguments]], BoundArguments]) -> dict[str, Any]:
        """Those that the check names. `apply` calls a function with the arguments of the call."""
        given = apply(self._signature.bind)
        given.apply_defaults()
        return {name: given.arguments[name] for name in self._names}

    def check(self, arguments: Mapping[str, Any]) -> None:
        self._check(**{name: _public(value) for name, value in arguments.items()})


def validator_of(function: object) -> Validator | None:
    """That of an analysis, a mechanism or a primitive."""
    found = getattr(getattr(function, "_primitive", function), "_validate", None)
    return found if isinstance(found, Validator) else None


def _public(value: Any) -> Any:
    if isinstance(value, Private):
        return value._outline()
    if not holds_private(value):
        # A copy, since the length of a list can set the cost.
        return copy.copy(value) if isinstance(value, list | dict | set) else value
    if names := field_names(type(value)):
        return with_fields(value, {name: _public(getattr(value, name)) for name in names})
    if isinstance(value, dict):
        return {key: _public(part) for key, part in value.items()}
    return tuple(map(_public, value)) if isinstance(value, tuple) else list(map(_public, value))
