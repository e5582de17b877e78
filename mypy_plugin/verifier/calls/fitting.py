"""Whether a value fits a place that is declared private or bounded: its class, its norm and its bound."""

from __future__ import annotations

from collections.abc import Callable

from mypy.nodes import Context, Expression
from mypy.types import AnyType, Instance, get_proper_type

from typedp.contracts.bounds import MissingNorm, comparisons, require_norm
from typedp.contracts.matching import Fit
from typedp.contracts.norms import wrong_norm
from typedp.contracts.shapes import Shape, Slot, slots_of
from typedp.contracts.statement import Statement

from ... import names
from ...findings import Finding, amount, quote
from ..rules.leaks import escape
from ..values.kinds import NONE, Bounded, Column, Limit, Tangle, Value, is_guarded
from ..values.sharing import refreshed
from ..walk import Walk
from .binding import bounded_parts, fits
from .substitution import AlreadyReported


def check_fit(
    walk: Walk, shape: Shape, value: Value, where: Context, subject: str, declared: Callable[[Slot], Limit]
) -> None:
    """A value goes to a place that is declared private or bounded: an argument, a result or an annotated local."""
    if fits(shape, value := refreshed(walk, value)) is Fit.NO:
        if value is not NONE:  # which is mypy's matter
            _misfit(walk, slots_of(shape)[0], value, where, subject)
        return
    for slot, part in bounded_parts(shape, value):
        try:
            require_norm(slot.norm, part.limit)
            if isinstance(slot.bound, Statement) or (slot.bound is not None and walk.terms.result is shape):
                _check_bound(walk, slot, part.limit, declared(slot), where, subject)
        except MissingNorm as missing:
            fact, _, advice = wrong_norm(subject, missing.needed, missing.held).partition(". ")
            walk.report(where, "dp-sensitivity", fact, advice)
        except AlreadyReported:
            continue


def _misfit(walk: Walk, wanted: Slot, value: Value, where: Context, subject: str) -> None:
    """A plain mix-up of types is an echo of mypy's error. A missing bound is ours, since we know the way out."""
    if type(value) is Tangle and value.why:
        escape(walk, value, where, f"is passed to {subject}", value.why)
    elif is_guarded(value) and type(value) is not Bounded:
        escape(walk, value, where, f"does not have the form that {subject} declares", "Give it exactly that type")
    elif type(value) is Bounded and (value.info.fullname, wanted.info.fullname) == (names.USER_TABLE, names.TABLE):
        message = f"{subject} takes a Table, but in {quote(where)} one user may have any number of rows"
        walk.report(where, "dp-sensitivity", message, "Limit them first with .limit_rows(per_user)")
    elif type(value) is Bounded and not value.maybe_public:
        message = f"{subject} takes a {wanted.info.name}, not a {value.info.name}"
        walk.findings.append(Finding(where, "dp-sensitivity", message, echo=True))
    elif wanted.private:
        message = f"{subject} takes a private {wanted.info.name}, but {quote(where)} may not be one"
        advice = f'Compute it from a parameter of "{walk.name}" that is annotated as private'
        if type(value) is Bounded:
            advice = "Make it private on every path. A sum that may be empty needs a private start"
        walk.findings.append(Finding(where, "dp-scope", message, advice, echo=True))
    else:
        typ = get_proper_type(walk.type_of(where)) if isinstance(where, Expression) else None
        sure = type(value) is Column or (isinstance(typ, Instance) and typ.type.fullname == names.COLUMN)
        message = f"{subject} needs a column with a bound, but {quote(where)} {'has' if sure else 'may have'} none"
        advice = "Limit it with .clip(low, high)"
        if isinstance(typ, AnyType):
            advice = "Its type is Any. Put the column in a variable of type dp.Col[float, YourSchema], and clip that"
        walk.findings.append(Finding(where, "dp-sensitivity", message, advice, echo=not sure))


def _check_bound(walk: Walk, slot: Slot, held: Limit, limit: Limit, where: Context, subject: str) -> None:
    for true, stated in comparisons(slot, held, limit):
        if true is not None and stated is not None and walk.shows_at_most(true, stated):
            continue
        if true is None or stated is None:
            if not walk.proves:
                return  # Budget.run compares the true bound before it charges
            message = f"{subject} declares a bound, but that of {quote(where)} is known only at run time"
            walk.report(where, "dp-sensitivity", message, held.why or limit.why or "Declare the open bound, str")
        else:
            message = (
                f"{subject} declares the bound {amount(stated)}, but {quote(where)} has {amount(walk.ceiling(true))}"
            )
            walk.report(where, "dp-sensitivity", message, "Declare a larger bound, or the open bound str")
        return
