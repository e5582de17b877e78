"""`@transform`: a function from private values to private values, which spends nothing."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar, Unpack, cast, overload

from typedp.contracts.shapes import Slot
from typedp.contracts.statement import Statement
from typedp.core.arguments import Mismatch, rebuild
from typedp.core.call import bind
from typedp.core.checked import Checked, NeedsPlugin
from typedp.core.errors import PrivacyError
from typedp.core.private import HasBound
from typedp.core.scope import Stretch, current_stretch

MYPY = False

P = ParamSpec("P")
Q = ParamSpec("Q")
V = TypeVar("V")
T = TypeVar("T", covariant=True)


class Transform(Checked, Generic[P, T]):
    """A function whose result keeps within the bound in its annotation. Made by `@transform`."""

    @overload
    def __get__(self, instance: None, owner: type, /) -> Transform[P, T]: ...
    @overload
    def __get__(
        self: Transform[Concatenate[Any, Q], V], instance: object, owner: type | None = None, /
    ) -> Transform[Q, V]: ...
    def __get__(self, instance: object, owner: type | None = None, /) -> Any:
        return self._bind(instance)

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> T:
        call = bind(self._signature, (*self._receiver, *args), kwargs)
        call.check_bounds()
        for slot in self._signature.result_slots:
            if isinstance(slot.bound, Statement):
                call.bound_in(slot)  # the body may rely on the formula's symbols being non-negative

        def within_bound(slot: Slot, value: HasBound) -> HasBound:
            call.check_bound(slot, value, f'The result of "{self.__name__}"')
            return value

        outer = current_stretch()
        with Stretch("transform", None if outer is None else outer.scope):
            result = call.apply(self._function)
        try:
            return cast(T, rebuild(self._signature.result, result, within_bound)[0])
        except Mismatch as mismatch:
            kind = type(mismatch.value).__name__
            raise PrivacyError(f'"{self.__name__}" returned a {kind} that its annotation does not declare') from None


if MYPY:

    class _Marks(Protocol):  # mypy runs a signature hook on a decorator only if that is an object
        def __call__(self, function: Callable[P, V], /, **plugin: Unpack[NeedsPlugin]) -> Transform[P, V]: ...

    transform: _Marks

else:

    def transform(function: Callable[P, V], /) -> Transform[P, V]:
        """Mark a function that computes on private values. The checker proves the bound of its result."""
        return Transform(function)
