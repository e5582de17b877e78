"""The runtime's side of choosing among the overloads of a user's mechanism."""

from __future__ import annotations

import inspect
import numbers
import typing
from collections.abc import Callable, Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from typedp.contracts.costs import stated_step
from typedp.contracts.matching import Fit
from typedp.contracts.overloads import ANYTHING, Kind, Option, Taken, kind_of, refusals
from typedp.core.annotations import RuntimeClass, layer_of
from typedp.core.private import HasBound
from typedp.core.signature import Signature
from typedp.core.written import signature_of


def written_above(function: Callable[..., Any]) -> list[Callable[..., Any]]:
    """The overloads of a function that has just been defined, in their order.

    `typing` files them by name, so it also has those of earlier definitions, as in a notebook or a factory.
    """
    found: list[Callable[..., Any]] = []
    for overload in typing.get_overloads(function):
        if vars(overload).setdefault("_implementation", function) is function:
            if (primitive := vars(overload).get("_primitive")) is not None:  # it has @mechanism under @overload
                found += primitive._written
            found.append(inspect.unwrap(overload))
    return sorted(found, key=lambda overload: overload.__code__.co_firstlineno)


class Overloads:
    def __init__(self, signatures: Sequence[Signature]) -> None:
        self._taken = {signature: _parameters(signature) for signature in signatures}
        costs = [signature.cost and stated_step(signature.cost) for signature in signatures]
        found = refusals(signatures[0].name, list(zip(self._taken.values(), costs, strict=True)))
        self.refusals = dict(zip(signatures, found, strict=True))

    def admitting(
        self, candidates: list[Signature], args: Sequence[object], kwargs: Mapping[str, object]
    ) -> list[Signature]:
        """Those whose classes the arguments have, or TypeError."""
        given = [_kind_held(value) for value in (*args, *kwargs.values())]

        def admits(signature: Signature) -> bool:
            taken = dict(zip(signature.parameters, self._taken[signature], strict=True))
            pairs = zip(signature.layout(len(args), tuple(kwargs)), given, strict=True)
            return all(taken[parameter.name].kind.admits(kind) is Fit.YES for parameter, kind in pairs)

        if not (found := list(filter(admits, candidates))):
            kinds = ", ".join(type(value).__name__ for value in (*args, *kwargs.values()))
            raise TypeError(f'No overload of "{candidates[0].name}" takes ({kinds})')
        return found


def _parameters(signature: Signature) -> list[Taken]:
    return [
        Taken(
            None if parameter.kind is parameter.POSITIONAL_ONLY else name,
            place if parameter.kind < parameter.VAR_POSITIONAL else None,
            name not in signature.defaults and name not in signature.variadic,
            name in signature.variadic,
            kind_of(signature.annotation(name), layer_of),
        )
        for place, (name, parameter) in enumerate(signature_of(signature.function).parameters.items())
    ]


def _kind_held(value: object) -> Kind:
    if value is None:
        return kind_of(None, layer_of)
    if isinstance(value, numbers.Integral | np.floating | Decimal) and not isinstance(value, int):
        return _kind_of_class(int if isinstance(value, numbers.Integral) else float)
    content = value._content() if isinstance(value, HasBound) else None
    return _kind_of_class(type(value), ANYTHING if content is None else _kind_of_class(content))


def _kind_of_class(cls: type, inner: Kind | None = None) -> Kind:
    info = RuntimeClass(cls)
    return Kind((Option(info.fullname, info, inner),))
