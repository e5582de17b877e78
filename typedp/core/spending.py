"""Calling a mechanism: validate, charge, draw, record. Always in that order."""

from __future__ import annotations

import copy
import os
import sys
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from fractions import Fraction
from typing import Any

import numpy as np

from typedp.algebra.amounts import exact, float_at_least, float_at_most, show
from typedp.algebra.evaluation import value_at_least
from typedp.algebra.formula import ZERO, Formula
from typedp.algebra.measures import EPSILON, MEASURES, Step
from typedp.contracts.costs import cost_of_runs, stated_step, step_at
from typedp.core.account import WHOLE, Account, Tabs
from typedp.core.analysis import Analysis, Prepared
from typedp.core.annotations import class_of
from typedp.core.arguments import holds_private
from typedp.core.call import Call
from typedp.core.costs import Cost, cost_of
from typedp.core.errors import BudgetExceeded, PrivacyError
from typedp.core.failures import shielded
from typedp.core.private import Private, inherit, twin
from typedp.core.receipt import Release
from typedp.core.rounding import shorten
from typedp.core.scope import Scope, Stretch, current_stretch, require_scope, spending_stretch
from typedp.core.signature import Parameter
from typedp.core.validation import Validator

interceptor: ContextVar[Callable[[Call, Callable[[], Any]], Any] | None] = ContextVar("typedp.intercept", default=None)
"""For typedp.testing: gets each paid call on test data, with a function that runs it, and gives the result."""

_PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
_POSITIVE = (*MEASURES, "scale", "sigma", "delta")


def spend(call: Call, body: Callable[..., Any], validate: Validator | None, user_written: bool) -> Any:
    statement = call.signature.cost
    assert statement is not None
    if not user_written and not any(statement.formulas()):  # it reads only public facts, such as a bound
        if validate is not None:
            validate(call)
        return shielded(call, body)
    stretch = spending_stretch(call.name)
    require_scope(call.private, stretch.scope, call.name)
    check_amounts(call)
    if validate is not None:
        validate(call)
    runner = next((parameter for parameter in call.signature.parameters.values() if parameter.part), None)
    if runner is not None:
        if holds_private(call.forwarded()):
            raise PrivacyError(f'The other arguments of "{call.name}" go to every run, so they must be public')
        run = _run_analyses if isinstance(call[runner.name], Analysis) else _run_functions
        return run(call, body, runner, stretch)
    step = _step(call) if stretch.account is None else _charge(call, stretch.account)
    inside = Stretch("mechanism", stretch.scope, release=_receipt_line(call, step, stretch, user_written))
    with inside:
        intercept = interceptor.get() if stretch.account is not None else None
        if intercept is not None and all(value._for_testing for value in call.private):
            result = intercept(call, lambda: call.apply(body))
        else:
            result = call.apply(body) if user_written else shielded(call, body)
    if user_written and holds_private(result):
        raise PrivacyError(f'The mechanism "{call.name}" returned an un-noised value')
    if inside.release is not None:
        inside.release.value = copy.copy(result) if isinstance(result, dict | list | np.ndarray) else result
    return result


def describe_noise(
    name: str, *, scale: Fraction | float | None = None, margin: Callable[[float], float] | None = None
) -> None:
    """From a mechanism's body: complete its receipt line. Pass only what does not depend on the data."""
    stretch = current_stretch()
    if stretch is not None and stretch.release is not None:
        stretch.release.noise, stretch.release.scale, stretch.release._margin = name, scale, margin


def check_amounts(call: Call) -> None:
    assert call.signature.cost is not None
    for name in _POSITIVE:
        if name in call and name in call.signature.cost.symbols:
            amount = exact(call[name], name)
            if name == "delta" and amount == 0 == call.signature.defaults.get(name):
                continue
            if amount.numerator <= 0 or (name == "delta" and amount >= 1):
                limits = "above 0 and below 1" if name == "delta" else "above 0"
                raise ValueError(f'{name} of "{call.name}" must be {limits}, not {show(amount)}')


def _step(call: Call) -> Step[Fraction]:
    assert call.signature.cost is not None
    return step_at(stated_step(call.signature.cost), call.evaluate)


def _charge(call: Call, account: Account) -> Step[Fraction]:
    assert call.signature.cost is not None
    shorten(call, call.signature.cost.symbols, lambda: _step(call))
    step = _step(call)
    trim = account.charge(call.name, step)
    if trim is WHOLE:
        return step
    paid = trim.of(account.price(call.name, step))
    for part, share in enumerate(trim):
        if share < 1 and not _nudge(call, share, lambda: account.price(call.name, _step(call)), paid, part):
            raise BudgetExceeded(f'"{call.name}" needs a hair more than is left, and has no amount to trim')
    step = _step(call)
    if any(needed > left for needed, left in zip(account.price(call.name, step), paid, strict=True)):
        raise BudgetExceeded(f'"{call.name}" needs a hair more than is left')
    return step


def _nudge(call: Call, share: Fraction, price: Callable[[], Any], paid: tuple[Fraction, ...], part: int) -> bool:
    """Move one public amount toward more noise, until one part of the cost fits what was paid."""
    assert call.signature.cost is not None
    for name in sorted(call.signature.cost.symbols & call.signature.parameters.keys() - call.bounded.keys()):
        given = call[name]
        if call.signature.annotation(name) is int:
            continue
        for power in (1, -1, 4, -4):
            moved = exact(given) * share**power
            rounded = float_at_most if power > 0 else float_at_least
            call[name] = moved if isinstance(given, Fraction) else rounded(moved)
            if price()[part] <= paid[part]:
                return True
        call[name] = given
    return False


def _run_analyses(call: Call, body: Callable[..., Any], runner: Parameter, stretch: Stretch) -> Any:
    """Pay once for a primitive that runs an analysis on parts or samples of its data."""
    each = _prepared_run(call, runner)
    call.forward_from(each.call)  # its sequences are snapshots, so no run can lengthen one for the next
    step = _cost_of_runs(call, runner, each.step)
    trim = stretch.trim if stretch.account is None else stretch.account.charge(call.name, step)
    release = _receipt_line(call, step, stretch, user_written=False)
    # In a scope of their own, the runs cannot use any other private value.
    scope = Scope(call.name)
    call.tie(scope)
    # The stated costs are convex in the analysis's own and 0 at 0, so trimming each run trims the total as much.
    parts = None if release is None else release.parts
    with Stretch("mechanism", scope, releases=parts, trim=trim, each_run=each.cost):
        return shielded(call, body)


def _run_functions(call: Call, body: Callable[..., Any], runner: Parameter, stretch: Stretch) -> Any:
    """Pay as it goes for a primitive that runs a function with no declared cost on disjoint parts."""
    function, times = call[runner.name], _runs_paid_for(call, runner)
    if not callable(function):
        raise TypeError(f'"{call.name}" takes a function, not {type(function).__name__}')
    tabs = None if stretch.account is None else Tabs(stretch.account, times)
    release = _receipt_line(call, Step({EPSILON: Fraction(0)}, Fraction(0)), stretch, user_written=False)
    parts = None if release is None else release.parts

    def run(part: Private, /, *args: Any, **kwargs: Any) -> Any:
        own = twin(part)
        own._scope = Scope(call.name)  # so that this run can use no other private value, nor another run this one
        with Stretch("mechanism", own._scope) if tabs is None else Stretch("analysis", own._scope, tabs.open(), parts):
            result = function(own, *args, **kwargs)
        if holds_private(result):
            raise PrivacyError(f'The function in "{call.name}" returned an un-noised value. Release it first')
        return result

    call[runner.name] = run
    try:
        with Stretch("mechanism", Scope(call.name)):
            return shielded(call, body)
    finally:
        if release is not None and tabs is not None:
            release.cost = cost_of(tabs.outer.measure, *tabs.paid)


def _runs_paid_for(call: Call, runner: Parameter) -> Fraction:
    """The factor on one run's cost. Any other formula, such as amplification, needs that cost beforehand."""
    assert call.signature.cost is not None
    stated = stated_step(call.signature.cost)
    formulas = {"delta": stated.delta} | {name: stated.amounts.get(measure, ZERO) for name, measure in MEASURES.items()}
    factor, *others = {formula / Formula.atom(f"{runner.name}.{name}") for name, formula in formulas.items()}
    if others:
        raise PrivacyError(f'"{call.name}" takes only an @analysis, since it must know the cost beforehand')
    return call.evaluate(factor)


def _prepared_run(call: Call, runner: Parameter) -> Prepared:
    """One run, on a stand-in that has the bound of a part and no data."""
    assert runner.part is not None
    analysis: Analysis[..., Any, Cost] = call[runner.name]
    args, kwargs = call.forwarded()
    part = object.__new__(class_of(runner.part.info))
    assert isinstance(part, Private)
    inherit(part, call.private)._bound = call.bound_in(runner.part)
    part._schema = call.private[0]._schema
    return analysis._prepare((part, *args), kwargs)


def _cost_of_runs(call: Call, runner: Parameter, each: Step[Fraction]) -> Step[Fraction]:
    assert call.signature.cost is not None

    def evaluate(formula: Formula, given: Mapping[str, Fraction]) -> Fraction:
        return value_at_least(formula, lambda name: given[name] if name in given else call.evaluate(Formula.atom(name)))

    if (step := cost_of_runs(stated_step(call.signature.cost), runner.name, each, evaluate)) is None:
        raise BudgetExceeded(f'"{call.name}" takes only an analysis that declares an epsilon')
    return step


def _receipt_line(call: Call, step: Step[Fraction], stretch: Stretch, user_written: bool) -> Release | None:
    if stretch.releases is None:
        return None
    caller = sys._getframe(1)
    while caller.f_back is not None and caller.f_code.co_filename.startswith(_PACKAGE):
        caller = caller.f_back
    name = next(iter(call.bounded), None)
    bound = call._symbol(name, True) if name is not None and name not in call.signature.variadic else None
    measure = stretch.account.measure if stretch.account and stretch.account.measure in step.amounts else step.measure
    cost = cost_of(measure, step.amounts[measure], step.delta)
    release = Release(call.name, caller.f_code.co_filename, caller.f_lineno, cost, bound)
    release.user_written = user_written
    release.bias = next((value._bias for value in call.private if value._bias), None)
    stretch.releases.append(release)
    return release
