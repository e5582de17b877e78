"""`@primitive`: holds a trusted function to the bound or cost in its own signature."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any, TypeVar, cast, overload

from typedp.contracts.matching import Fit, choose
from typedp.contracts.shapes import Each
from typedp.core.arguments import Mismatch
from typedp.core.call import Call, explain
from typedp.core.errors import PrivacyError
from typedp.core.failures import shielded
from typedp.core.overloads import Overloads, written_above
from typedp.core.scope import require_scope
from typedp.core.signature import Signature
from typedp.core.spending import spend
from typedp.core.validation import Validator

F = TypeVar("F", bound=Callable[..., Any])


class Primitive:
    def __init__(
        self, function: Callable[..., Any], validate: Callable[..., object] | None = None, *, user_written: bool = False
    ) -> None:
        self._function = function
        self._written = written_above(function)
        self._validate = None if validate is None else Validator(validate, function)
        self._user_written = user_written
        self._fitting: dict[tuple[int, tuple[str, ...]], list[Signature]] = {}

    @functools.cached_property
    def _signatures(self) -> list[Signature]:
        # Read at the first call, when every class that the annotations name exists.
        return [Signature(item, is_primitive=not self._user_written) for item in self._written or [self._function]]

    @functools.cached_property
    def _overloads(self) -> Overloads | None:
        """The library's own overloads differ in shape wherever they differ in cost."""
        return Overloads(self._signatures) if self._user_written and len(self._signatures) > 1 else None

    def __call__(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Any:
        return self.run(self._choose(args, kwargs))

    def run(self, call: Call) -> Any:
        if call.signature.refusal is not None:
            raise PrivacyError(call.signature.refusal)
        if self._overloads is not None and (refusal := self._overloads.refusals[call.signature]):
            raise PrivacyError(refusal)
        if self._user_written:
            call.settle()
        call.check_bounds()
        if call.signature.cost is not None:
            return spend(call, self._function, self._validate, self._user_written)
        if self._user_written:
            raise TypeError(f'The mechanism "{call.name}" must state its cost: -> dp.Costs[result, Literal["formula"]]')
        if len(call.private) > 1:
            scopes = (value._scope for value in call.private if value._scope is not None)
            require_scope(call.private, next(scopes, None), call.name)
        if self._validate is not None:
            self._validate(call)
        return call.stamped(shielded(call, call.body(self._function)))

    def _choose(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Call:
        """The first overload that takes these arguments."""
        form = (len(args), tuple(kwargs))
        if form not in self._fitting:
            self._fitting[form] = self._overloads_for(*form)
        calls: list[Call] = []
        misfits: list[tuple[Signature, Mismatch]] = []

        candidates = self._fitting[form]
        if self._overloads is not None and len(candidates) > 1:
            candidates = self._overloads.admitting(candidates, args, kwargs)

        def fit_of(signature: Signature) -> Fit:
            try:
                calls.append(Call(signature, args, kwargs))
            except Mismatch as mismatch:
                misfits.append((signature, mismatch))
            return Fit.YES if calls else Fit.NO

        if not choose(candidates, fit_of):  # the wrong item says more than the wrong kind of container
            raise explain(*min(misfits, key=lambda misfit: type(misfit[1].shape) is Each))
        return calls[0]

    def _overloads_for(self, count: int, keywords: tuple[str, ...]) -> list[Signature]:
        fitting = []
        for signature in self._signatures:
            try:
                signature.layout(count, keywords)
                fitting.append(signature)
            except TypeError:
                if len(self._signatures) == 1:
                    raise
        if not fitting:
            forms = (", ".join(name for name in item.parameters if name != "self") for item in self._signatures)
            choices = " or ".join(f"({form})" for form in dict.fromkeys(forms))
            raise TypeError(f'"{self._function.__name__}" takes {choices}')
        return fitting


@overload
def primitive(function: F, /) -> F: ...
@overload
def primitive(*, validate: Callable[..., object]) -> Callable[[F], F]: ...
def primitive(function: F | None = None, /, *, validate: Callable[..., object] | None = None) -> F | Callable[[F], F]:
    """Mark one of the library's own primitives. `validate` runs before any charge: see `Validator`."""

    def wrap(function: F) -> F:
        run = Primitive(function, validate)

        @functools.wraps(function)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            return run(args, kwargs)

        vars(wrapper)["_primitive"] = run  # for the checker, which tries constant arguments on it
        return cast(F, wrapper)

    return wrap if function is None else wrap(function)
