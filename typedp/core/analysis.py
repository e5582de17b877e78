"""`@analysis`: a function with a declared cost, which runs in a scope of its own."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Concatenate, Generic, Literal, ParamSpec, Protocol, TypeAlias, TypeVar, Unpack, cast, overload

from typedp.algebra.amounts import Amount, exact, show
from typedp.algebra.evaluation import subtracts
from typedp.algebra.formula import Formula, FormulaError
from typedp.algebra.measures import Measure, Step
from typedp.algebra.parsing import parse
from typedp.contracts.costs import Declaration, advanced_limit, chosen, step_at
from typedp.core.account import WHOLE, Account, Amounts, Trim
from typedp.core.arguments import holds_private
from typedp.core.call import Call, bind
from typedp.core.checked import Checked, NeedsPlugin
from typedp.core.costs import ZCDP, Approx, Cost, Pure, PureOrZCDP
from typedp.core.errors import BudgetExceeded, PrivacyError
from typedp.core.receipt import Release
from typedp.core.rounding import shorten
from typedp.core.scope import Scope, Stretch, require_scope, spending_stretch
from typedp.core.validation import Validator

MYPY = False

P = ParamSpec("P")
Q = ParamSpec("Q")
V = TypeVar("V")
T = TypeVar("T", covariant=True)
C = TypeVar("C", bound=Cost, covariant=True)
_Check: TypeAlias = Callable[..., object] | None


@dataclass(frozen=True)
class Prepared:
    """A call whose arguments are valid and whose cost is known, before anything is charged."""

    call: Call
    measure: Measure
    cost: Amounts
    step_delta: Fraction | None
    gross: Amounts | None = None

    @property
    def step(self) -> Step[Fraction]:
        return self.cost.step(self.measure)

    def refuse_foreseen(self) -> None:
        """Raise now what the body is certain to raise about one of its private arguments."""
        for value in {type(value): value for value in self.call.private}.values():
            value._foresee(self.call)

    def run(self, trim: Trim, releases: list[Release] | None) -> Any:
        """Run the body, once its cost has been paid."""
        name = self.call.name
        declared = self._spendable(WHOLE)
        granted = None if trim is WHOLE else self._spendable(trim)[1]
        scope = Scope(name)
        self.call.tie(scope)
        with Stretch("analysis", scope, Account(*declared, f' in "{name}"', granted, self.gross), releases):
            result = self.call.apply(self.call.body(self.call.signature.function))
        if holds_private(result):
            raise PrivacyError(f'"{name}" returned an un-noised value. Release it with a mechanism first')
        return result

    def _spendable(self, trim: Trim) -> tuple[Measure, Amounts]:
        if self.step_delta is None:
            return self.measure, trim.of(self.cost)
        limit = advanced_limit(*trim.of(self.cost), self.step_delta * trim.delta)
        return limit.measure, Amounts(limit.amounts[limit.measure], limit.delta)


class Analysis(Checked, Generic[P, T, C]):
    """A function that turns private data into released values, at a declared cost. Made by `@analysis`."""

    _declaration: Declaration
    _validate: Callable[[Call], object] | None = None

    @overload
    def __get__(self, instance: None, owner: type, /) -> Analysis[P, T, C]: ...
    @overload
    def __get__(
        self: Analysis[Concatenate[Any, Q], V, C], instance: object, owner: type | None = None, /
    ) -> Analysis[Q, V, C]: ...
    def __get__(self, instance: object, owner: type | None = None, /) -> Any:
        return self._bind(instance)

    def __call__(self, /, *args: P.args, **kwargs: P.kwargs) -> T:
        stretch = spending_stretch(self.__name__)
        prepared = self._prepare(args, kwargs)
        require_scope(prepared.call.private, stretch.scope, self.__name__)
        if stretch.each_run is not None and any(map(operator.gt, prepared.cost, stretch.each_run)):
            raise BudgetExceeded(
                f'"{self.__name__}" now costs more than was paid for each run, since what its formula names has changed'
            )
        trim = stretch.trim if stretch.account is None else stretch.account.charge(self.__name__, prepared.step)
        return cast(T, prepared.run(trim, stretch.releases))

    def _prepare(self, args: tuple[Any, ...], kwargs: Mapping[str, Any]) -> Prepared:
        declared = self._declaration
        call = bind(self._signature, (*self._receiver, *args), kwargs, declared.symbols)
        call.check_bounds()
        shorten(call, declared.symbols, lambda: step_at(declared.step, call.evaluate))
        offered = step_at(declared.step, call.evaluate)
        if offered.delta >= 1:
            raise ValueError(f'The delta of "{self.__name__}" must be below 1, not {show(offered.delta)}')
        if (step := chosen(offered)) is None or (len(offered.amounts) > 1 and not any(step.amounts.values())):
            raise ValueError(
                f'"{self.__name__}" takes either {" or ".join(map(str, declared.amounts.values()))}, above 0'
            )
        if self._validate is not None:
            self._validate(call)
        formulas = declared.step.amounts[step.measure], declared.step.delta
        gross = Amounts(*map(call.gross, formulas)) if any(map(subtracts, formulas)) else None
        return Prepared(call, step.measure, Amounts(step.amounts[step.measure], step.delta), declared.step_delta, gross)


class _Declared(Protocol[C]):
    if MYPY:

        def __call__(self, function: Callable[P, V], /, **plugin: Unpack[NeedsPlugin]) -> Analysis[P, V, C]: ...

    else:

        def __call__(self, function: Callable[P, V], /) -> Analysis[P, V, C]: ...


@overload
def analysis(*, epsilon: Amount | str, validate: _Check = None) -> _Declared[Pure[Any]]: ...
@overload
def analysis(*, epsilon: Amount | str, delta: Amount | str, validate: _Check = None) -> _Declared[Approx[Any, Any]]: ...
@overload
def analysis(
    *, epsilon: Amount, delta: Amount, composition: Literal["advanced"], step_delta: Amount = 0, validate: _Check = None
) -> _Declared[Approx[Any, Any]]: ...
@overload
def analysis(*, rho: Amount | str, delta: Amount | str = 0, validate: _Check = None) -> _Declared[ZCDP[Any, Any]]: ...
@overload
def analysis(
    *, epsilon: str, rho: str, delta: Amount | str = 0, validate: _Check = None
) -> _Declared[PureOrZCDP[Any, Any, Any]]: ...
def analysis(
    *,
    epsilon: Amount | str | None = None,
    delta: Amount | str | None = None,
    rho: Amount | str | None = None,
    composition: Literal["advanced"] | None = None,
    step_delta: Amount | None = None,
    validate: _Check = None,
) -> Any:
    """Declare the most that a function spends, as numbers or as formulas over its parameters.

    `epsilon`, `epsilon` with `delta`, and `rho` each add up the body's steps in that measure. With
    `composition="advanced"` the body adds up rho, to the most that converts to (epsilon, delta − step_delta).
    With both `epsilon` and `rho`, each names a parameter, and the caller gives one of the two.

    `validate` refuses bad arguments by raising, before anything is charged. It is called with the parameters that it
    names, and gets an `Outline` in place of each private value.
    """
    if composition not in (None, "advanced"):
        raise ValueError(f'composition is "advanced" or left out, not {composition!r}')
    given = {"epsilon": epsilon, "delta": delta, "rho": rho, "step_delta": step_delta}
    try:
        amounts = {
            name: parse(amount) if isinstance(amount, str) else Formula.of(exact(amount, name))
            for name, amount in given.items()
            if amount is not None
        }
        declaration = Declaration.of(amounts, advanced=composition is not None)
    except FormulaError as error:
        raise ValueError(f"Cannot use this declared cost: {error}") from None

    def declare(function: Callable[..., Any]) -> Analysis[..., Any, Cost]:
        declared: Analysis[..., Any, Cost] = Analysis(function)
        declared._declaration = declaration
        declared._validate = None if validate is None else Validator(validate, function)
        return declared

    return declare
