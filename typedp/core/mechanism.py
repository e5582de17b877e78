"""`@mechanism`: a primitive that a user writes. It is trusted, unchecked, and listed in reports."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from typing import Any, Generic, ParamSpec, Protocol, TypeVar, Unpack, cast

from typedp.contracts.norms import L1, NAME_OF_NORM, LInf
from typedp.contracts.shapes import Plain
from typedp.core.checked import Checked, NeedsPlugin
from typedp.core.costs import Cost
from typedp.core.errors import PrivacyError
from typedp.core.primitive import Primitive
from typedp.core.private import Private
from typedp.core.scope import Stretch, current_stretch, require_scope
from typedp.core.sensitive import Sensitive

MYPY = False

P = ParamSpec("P")
V = TypeVar("V")
T = TypeVar("T", covariant=True)
C = TypeVar("C", bound=Cost, covariant=True)


class Mechanism(Checked, Generic[P, T, C]):
    """A user-written release with a cost that is taken on trust. Made by `@mechanism`."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._primitive = Primitive(function, user_written=True)
        self.__func__ = function  # without it, an @overload above would be dropped in silence
        Checked._any_mechanism = True

    def _has_fixed_cost(self) -> bool:
        for signature in self._primitive._signatures:
            amounts = {name for name, own in signature.parameters.items() if type(own.shape) is Plain}
            amounts -= {name for name in amounts if signature.annotation(name) is int}
            terms = [term for formula in signature.cost.formulas() for term in formula.terms] if signature.cost else []
            if any(amounts.isdisjoint(atom for atom, _ in term) for term in terms):
                return True
        return False

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return cast(T, self._primitive(args, kwargs))


if MYPY:

    class _Marks(Protocol):  # mypy runs a signature hook on a decorator only if that is an object
        def __call__(self, function: Callable[P, V], /, **plugin: Unpack[NeedsPlugin]) -> Mechanism[P, V, Any]: ...

    mechanism: _Marks

else:

    def mechanism(function: Callable[P, V], /) -> Mechanism[P, V, Any]:
        """Add a primitive whose result is annotated `Costs[result, Literal["formula"]]`.

        The formula is charged before the body runs. In the body, `raw` and `bound_of` open private
        values and other mechanisms cost nothing, so the privacy argument is the author's alone.
        """
        return Mechanism(function)


def raw(value: object) -> Any:
    """The exact un-noised value: an int or a Fraction, or a list or dict of them. Only inside a `@mechanism`.

    A graph gives a list of its edges, or of its arcs, as pairs of ids.
    """
    stretch = _require_mechanism("raw")
    if not isinstance(value, Private) or not hasattr(value, "_exact_value"):
        raise TypeError(f'"raw" takes a Sensitive or a Graph, not {type(value).__name__}')
    require_scope([value], stretch.scope, "raw")
    return value._exact_value()


def bound_of(value: object, norm: type[LInf] = L1) -> Fraction:
    """The true bound of an un-noised value in a norm. Only inside a `@mechanism`."""
    stretch = _require_mechanism("bound_of")
    if not isinstance(value, Sensitive):
        raise TypeError(f'"bound_of" takes a Sensitive, not {type(value).__name__}')
    require_scope([value], stretch.scope, "bound_of")
    bounds = value._bound.facts
    if NAME_OF_NORM[norm] not in bounds:
        raise PrivacyError(f"The value has no bound in the {norm.__name__} norm")
    return bounds[NAME_OF_NORM[norm]]


def _require_mechanism(name: str) -> Stretch:
    stretch = current_stretch()
    if stretch is None or stretch.kind != "mechanism" or stretch.finished:
        raise PrivacyError(f'"{name}" works only in the body of a @mechanism')
    return stretch
