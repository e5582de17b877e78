"""Verifying one body against its declaration."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction

from mypy.nodes import Context, Expression
from mypy.types import Type

from typedp.algebra.amounts import show
from typedp.algebra.formula import ONE, ZERO, Formula, FormulaError
from typedp.algebra.measures import EPSILON, RHO, Measure
from typedp.algebra.order import maximum
from typedp.contracts.costs import advanced_limit
from typedp.contracts.shapes import slots_of
from typedp.contracts.statement import Statement

from ..findings import Finding, TooComplex, amount
from ..mypy_api.checker import written_body
from ..signatures.declarations import Declared
from ..signatures.parameters import entry_value
from ..signatures.types import shape_of
from .calls import call_expressions  # noqa: F401  (they register their rules)
from .rules import handlers, statements  # noqa: F401
from .rules.assignment import set_variable
from .rules.closures import check_captures
from .spent import Spend, Spent
from .values.arithmetic import count
from .values.containers import allocate
from .values.kinds import Collection, Number, Value
from .walk import Heap, Tactic, Terms, Walk

_MAX_WALKS = 8
_MAX_NOTES = 30
TypeOf = Callable[[Expression], Type | None]


@dataclass(frozen=True)
class Goal:
    """One composition rule with its limit. An analysis that takes either an epsilon or a rho has two."""

    measure: Measure | None
    limit: Formula | None = None
    delta: Formula = ZERO
    given: str | None = None
    """The parameter that is known to be above 0."""
    unused: tuple[str, ...] = ()
    """The parameters that are known to be 0."""
    advanced: str | None = None


@dataclass(frozen=True)
class Proof:
    findings: list[Finding]
    cost: str = ""


def verify(declared: Declared, type_of: TypeOf) -> Proof:
    proofs = []
    for goal in _goals(declared):
        proofs.append(_best_proof(declared, goal, type_of))
        if proofs[-1].findings:
            return proofs[-1]
    return Proof([], " or ".join(proof.cost for proof in proofs))


def _goals(declared: Declared) -> Iterator[Goal]:
    cost = declared.cost
    if cost is None:
        yield Goal(None if declared.kind == "transform" else RHO)
    elif cost.step_delta is not None:
        epsilon, delta = cost.amounts[EPSILON].constant or Fraction(0), cost.step.delta.constant or Fraction(0)
        limit = advanced_limit(epsilon, delta, cost.step_delta)
        most, words = Formula.of(limit.amounts[limit.measure]), f"epsilon {show(epsilon)} and delta {show(delta)}"
        yield Goal(limit.measure, most, Formula.of(limit.delta), advanced=words)
    else:
        for measure, formula in cost.amounts.items():
            unused = tuple(str(other) for other in cost.amounts.values() if other is not formula)
            yield Goal(measure, formula, cost.step.delta, str(formula) if unused else None, unused)


def _best_proof(declared: Declared, goal: Goal, type_of: TypeOf) -> Proof:
    """Each way of walking is sound, so any one that succeeds is a proof. The quickest comes first."""
    name = declared.definition.name
    try:
        walk = _settled_walk(declared, goal, type_of, coarse=False, unroll=False)
        first = _judge(walk, goal)
    except (TooComplex, FormulaError, RecursionError) as error:
        reason = (
            "it nests too deep"
            if isinstance(error, RecursionError)
            else f"in a formula, {error}"
            if isinstance(error, FormulaError)
            else error
        )
        message = f'"{name}" is too complex to verify: {reason}'
        return Proof([Finding(declared.definition.func, "dp-unchecked", message, "Split it into smaller analyses")])
    if not any(finding.code in ("dp-budget", "dp-unknown-cost", "dp-sensitivity") for finding in first.findings):
        return first
    for coarse, unroll in ((True, False), (False, True), (True, True)):
        if (walk.tactic.left_loop_early or not coarse) and (walk.tactic.could_unroll or not unroll):
            try:
                other = _judge(_settled_walk(declared, goal, type_of, coarse=coarse, unroll=unroll), goal)
            except (TooComplex, FormulaError):
                continue
            if not other.findings:
                return other
            if any(f.code == "dp-unknown-cost" for f in first.findings) and all(
                f.code == "dp-budget" for f in other.findings
            ):
                first = other
    return first


def entry_value_of(declared: Declared, name: str, walk: Walk) -> Value | None:
    own = declared.parameters.get(name)
    return None if own is None else entry_value(own, declared.named, walk)


def _settled_walk(declared: Declared, goal: Goal, type_of: TypeOf, *, coarse: bool, unroll: bool) -> Walk:
    heap, terms = Heap(), _terms(declared, goal)
    for _ in range(_MAX_WALKS):
        walk = Walk(declared.definition.name, type_of, terms, declared.known, Tactic(coarse, unroll), heap)
        _enter(walk, declared, goal)
        walk.execute(written_body(declared.definition.func))
        check_captures(walk)
        if walk.sites.settled:
            return walk
        heap.repeated = True
    raise TooComplex("what its containers hold does not settle")


def _enter(walk: Walk, declared: Declared, goal: Goal) -> None:
    values = {name: entry_value(own, declared.named, walk) for name, own in declared.parameters.items()}
    if goal.given is not None and type(given := values[goal.given]) is Number:
        values |= {goal.given: replace(given, truth=True), **dict.fromkeys(goal.unused, replace(count(0), truth=False))}
    for argument in declared.definition.func.arguments:
        own = declared.parameters[name := argument.variable.name]
        if type(value := values[name]) is Collection and own.can_shrink:
            values[name] = replace(allocate(walk, argument, value), foreign=True)
        set_variable(walk, name, values[name], argument.variable)


def _terms(declared: Declared, goal: Goal) -> Terms:
    ceilings: dict[str, Formula] = {}
    carried: dict[object, Formula] = {}
    for name, own in declared.parameters.items():
        slots = slots_of(own.shape)
        stated = [slot.bound for slot in slots if isinstance(slot.bound, Statement)]
        if stated and len(stated) == len(slots):
            ceilings[name] = maximum((formula for text in stated for formula in text.formulas()), declared.known)
        if len(slots) == 1 and isinstance(variable := slots[0].bound, str) and not own.kind.is_star():
            carried[variable] = maximum([carried.get(variable, ZERO), Formula.atom(name)], declared.known)
    result = shape_of(declared.result) if declared.kind == "transform" else None
    return Terms(declared.resolve, goal.measure, result, ceilings, carried, declared.checker, declared.constants)


def _judge(walk: Walk, goal: Goal) -> Proof:
    by_node = {(id(finding.where), finding.code): finding for finding in walk.findings}
    findings = list({(finding.where.line, finding.message): finding for finding in by_node.values()}.values())
    if goal.limit is None or goal.measure is None:
        return Proof(findings)
    total = walk.total()
    for part, label, limit in ((False, goal.measure.name, goal.limit), (True, "delta", goal.delta)):
        if total.part(part) and not walk.shows_at_most(total.part(part), limit):
            return Proof([*findings, _overspend(walk, goal, total, part, label, limit)])
    cost = f"{goal.measure} {amount(walk.ceiling(total.amount, goal.limit))}"
    return Proof(findings, f"{cost}, delta {amount(total.delta)}" if total.delta else cost)


def _overspend(walk: Walk, goal: Goal, total: Spent, part: bool, label: str, limit: Formula) -> Finding:
    spent = walk.ceiling(total.part(part), limit)
    declares = f"declares {amount(limit)}" if limit or not part else "declares no delta"
    advice = None
    if goal.advanced is not None:
        declares = f"its step_delta is {amount(limit)}" if part else f"{goal.advanced} allow {amount(limit)}"
    elif loose := sorted(spent.symbols - limit.symbols):
        advice = f'The cost depends on "{loose[0]}", so the declared formula must name it'
    elif limit.symbols:
        advice = "The comparison is term by term, and must hold for all values of the parameters"
    where, notes = list_spends(total, part, lambda so_far: walk.shows_at_most(so_far, limit))
    return Finding(where, "dp-budget", f'"{walk.name}" spends {label} {amount(spent)} but {declares}', advice, notes)


def list_spends(
    total: Spent, part: bool, fits: Callable[[Formula], bool]
) -> tuple[Context, tuple[tuple[Context, str], ...]]:
    """The spend that crosses the limit, and a note for each spend."""
    spends = [spend for spend in total.spends if spend.part(part)]
    so_far, crossing = ZERO, spends[-1].where
    for spend in spends:
        so_far += spend.part(part) * spend.times
        if not fits(so_far):
            crossing = spend.where
            break
    by_line: dict[int, list[Spend]] = {}
    for spend in spends:
        by_line.setdefault(spend.where.line, []).append(spend)
    notes = [(group[0].where, _describe(group, part)) for group in list(by_line.values())[:_MAX_NOTES]]
    if len(by_line) > _MAX_NOTES:
        notes.append((crossing, f"and spends on {len(by_line) - _MAX_NOTES} more lines"))
    return crossing, tuple(notes)


def _describe(spends: list[Spend], part: bool) -> str:
    """One note for a line, since mypy would drop a repeated one."""
    total = ZERO
    pieces = []
    for spend in spends:
        each = spend.part(part)
        total += each * spend.times
        pieces.append(amount(each) if spend.times == ONE else f"{amount(spend.times)} iterations of {amount(each)}")
    detail = " + ".join(pieces[:6]) + " + ..." * (len(pieces) > 6)
    return f"{amount(total)} here" + (f" ({detail})" if detail != amount(total) else "")
