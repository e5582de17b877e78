"""Verifying one body against its declaration."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from fractions import Fraction

from mypy.nodes import Context, FuncDef

from typedp.algebra.amounts import show
from typedp.algebra.formula import ZERO, Formula, FormulaError
from typedp.algebra.measures import EPSILON, RHO
from typedp.algebra.order import EVERY_SYMBOL, maximum, substitute
from typedp.contracts.costs import advanced_limit
from typedp.contracts.shapes import slots_of
from typedp.contracts.statement import Statement

from ..findings import Finding, TooComplex
from ..mypy_api.checker import written_body
from ..signatures.declarations import Declared
from ..signatures.types import shape_of
from .advice import about_disjoint_filters, about_weights, calls_itself
from .calls import call_expressions  # noqa: F401  (they register their rules)
from .facts import Symbols
from .judging import Goal, Proof, cost_text, how_to_declare, judge
from .namespaces import TypeOf
from .rules import handlers, statements  # noqa: F401
from .rules.assignment import define
from .rules.closures import check_captures
from .rules.handlers import CERTAIN_TO_FAIL
from .solving import SolvingWalk
from .spent import costlier
from .values.arithmetic import count
from .values.containers import allocate
from .values.entry import bounded_paths, entry_value
from .values.kinds import Collection, Number, Value, parts_of
from .walk import Heap, Signs, Tactic, Terms, Walk

_MAX_WALKS = 8
_MAX_CASES = 64
_ABOUT_AMOUNTS = ("dp-budget", "dp-unknown-cost", "dp-sensitivity")


def verify(declared: Declared, type_of: TypeOf) -> Proof:
    proofs = []
    for goal in _goals(declared):
        proofs.append(_Prover(declared, goal, type_of).best())
        if proofs[-1].findings:
            return proofs[-1]
    return Proof([], " or ".join(proof.cost for proof in proofs), walks=tuple(w for p in proofs for w in p.walks))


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


@dataclass(eq=False, repr=False)
class _Prover:
    """Each way of walking is sound, so any one that succeeds is a proof. The quickest comes first."""

    declared: Declared
    goal: Goal
    type_of: TypeOf
    cases: int = 0

    def best(self) -> Proof:
        function = self.declared.definition.func
        try:
            first = judge(walk := self._walk(Tactic()), self.goal)
        except (TooComplex, FormulaError, RecursionError) as error:
            reason = f"in a formula, {error}" if isinstance(error, FormulaError) else error
            reason = "it nests too deep" if isinstance(error, RecursionError) else reason
            message = f'"{function.name}" is too complex to verify: {reason}'
            return Proof([Finding(function, "dp-unchecked", message, "Split it into smaller analyses")])
        if not any(finding.code in _ABOUT_AMOUNTS for finding in first.findings):
            return self._unless_a_block_fails(first, walk.tactic)
        failed: list[tuple[Walk, Proof]] = []
        for solving in (False, True):
            for other_walk, other in self._other_ways(walk.tactic, solving=solving):
                if not other.findings:
                    return self._unless_a_block_fails(other, other_walk.tactic)
                failed.append((other_walk, other))
        best = _clearest(first, failed, self.goal)
        best.findings[-1] = _with_pointer(best.findings[-1], function, failed)
        return best

    def _unless_a_block_fails(self, proof: Proof, tried: Tactic) -> Proof:
        """A block is charged at its cap, so only a walk item by item shows what a loop in it is certain to spend."""
        if proof.findings or not (tried.has_fixed_cap and tried.could_unroll):
            return proof
        try:
            found = judge(self._walk(Tactic(unroll=True)), self.goal).findings
        except (TooComplex, FormulaError, RecursionError):
            return proof
        return replace(proof, findings=[finding for finding in found if finding.message.startswith(CERTAIN_TO_FAIL)])

    def _other_ways(self, tried: Tactic, *, solving: bool) -> Iterator[tuple[Walk, Proof]]:
        for coarse, unroll in ((False, False), (True, False), (False, True), (True, True))[not solving :]:
            if (tried.left_loop_early or not coarse) and (tried.could_unroll or not unroll):
                try:
                    walk, proof = self._by_cases(Tactic(coarse, unroll), solving=solving)
                except (TooComplex, FormulaError, RecursionError):
                    continue
                tried.left_loop_early |= walk.tactic.left_loop_early
                tried.could_unroll |= walk.tactic.could_unroll
                yield walk, proof

    def _by_cases(
        self, tactic: Tactic, *, solving: bool, outcomes: Mapping[Context, bool] | None = None
    ) -> tuple[Walk, Proof]:
        """Where joining two branches loses too much, prove the body once for each outcome of a test."""
        self.cases = self.cases + 1 if outcomes else 0
        walk = self._walk(replace(tactic, outcomes=outcomes or {}), solving=solving)
        proof = judge(walk, self.goal)
        fork = next((node for node in walk.tactic.forks if node not in walk.tactic.outcomes), None)
        is_open = proof.findings and all(finding.code in _ABOUT_AMOUNTS for finding in proof.findings)
        if fork is None or not is_open or self.cases >= _MAX_CASES:
            return walk, proof
        spent, walks = [], list[Walk]()
        for outcome in (True, False):
            _, case = self._by_cases(tactic, solving=solving, outcomes={**(outcomes or {}), fork: outcome})
            if case.is_refuted:  # a formula to declare must cover the other cases too
                found = replace(case.findings[-1], advice=proof.findings[-1].advice)
                return walk, replace(case, findings=[found], spent=proof.spent)
            if case.findings:
                return walk, proof
            spent.append(case.spent)
            walks += case.walks
        most = costlier(spent[0], spent[1], walk.known)
        cost = cost_text(walk, self.goal, most.amount, most.delta) if self.goal.limit is not None else ""
        return walk, Proof([], cost, most, walks=tuple(walks))

    def _walk(self, tactic: Tactic, *, solving: bool = False) -> Walk:
        declared, heap, terms = self.declared, Heap(), _terms(self.declared, self.goal)
        for _ in range(_MAX_WALKS):
            walk = (SolvingWalk if solving else Walk)(
                declared.definition.name, self.type_of, terms, declared.known, replace(tactic, forks=[]), heap
            )
            if solving:
                walk.symbols = Symbols()
                walk.known = Signs(walk.known.checked, walk.known.bounded, walk.symbols.non_negative)
            _enter(walk, declared, self.goal)
            walk.execute(written_body(declared.definition.func))
            check_captures(walk)
            if walk.sites.settled:
                return walk
            heap.repeated = True
            walk.withdraw(0)
        raise TooComplex("what its containers hold does not settle")


def _clearest(first: Proof, failed: list[tuple[Walk, Proof]], goal: Goal) -> Proof:
    """The attempt whose findings say most. An overspend says more than a cost that is not known."""
    is_unknown = any(finding.code == "dp-unknown-cost" for finding in first.findings)
    for walk, other in reversed(failed):
        is_overspend = all(finding.code == "dp-budget" for finding in other.findings)
        if walk.symbols is None and is_unknown and is_overspend and not other.spent.amount.symbols:
            return other
        if other.is_refuted and (is_unknown or (other.example and len(first.findings) == 1)):
            return other
    for walk, other in reversed(failed):
        if is_unknown and all(finding.code == "dp-budget" for finding in other.findings) and goal.measure is not None:
            spent = walk.ceiling(other.spent.amount, goal.limit)
            loose = spent.symbols - (goal.limit or ZERO).symbols
            spent = substitute(spent, Formula.atom, EVERY_SYMBOL) if loose and "#" not in str(spent) else spent
            advice = how_to_declare(walk, goal, goal.measure.name, spent) if len(other.findings) == 1 else None
            if advice is not None and walk.shows_at_most(other.spent.delta, goal.delta):
                found = next(finding for finding in first.findings if finding.code == "dp-unknown-cost")
                notes = (*found.notes, *([(found.where, other.example)] if other.example else []))
                return Proof([replace(found, advice=advice, notes=notes)])
    # Each attempt gives an upper bound of an overspend, and the least is the one to declare.
    alike = [first, *(other for _, other in failed)]
    amounts = [p for p in alike if [f.code for f in p.findings] == ["dp-budget"] and p.spent.amount.constant]
    is_one = bool(amounts) and amounts[0] is first
    return min(amounts, key=lambda proof: proof.spent.amount.constant or 0) if is_one else first


def _with_pointer(finding: Finding, function: FuncDef, failed: list[tuple[Walk, Proof]]) -> Finding:
    if (finding.advice or "").startswith("Declare what") and calls_itself(function):  # the cost would grow with it
        return replace(finding, advice="The recursion must end, and its inner calls must leave room for this one")
    if finding.code == "dp-budget" and (pointer := about_disjoint_filters(function)):
        return replace(finding, notes=(*finding.notes, (finding.where, pointer)))
    walk, last = failed[-1] if failed else (None, None)
    if finding.code != "dp-unknown-cost" or walk is None or last is None or finding.notes:
        return finding
    if (advice := about_weights(walk, function)) is not None:
        return replace(finding, advice=advice)
    return replace(finding, notes=((finding.where, last.example),)) if last.example else finding


def entry_value_of(declared: Declared, name: str, walk: Walk) -> Value | None:
    own = declared.parameters.get(name)
    return None if own is None else entry_value(own, declared.named, walk)


def _enter(walk: Walk, declared: Declared, goal: Goal) -> None:
    values = {name: entry_value(own, declared.named, walk) for name, own in declared.parameters.items()}
    if goal.given is not None and type(given := values[goal.given]) is Number:
        values |= {goal.given: replace(given, truth=True), **dict.fromkeys(goal.unused, replace(count(0), truth=False))}
    walk.names.stack[0].type_of = walk.type_of
    for argument in declared.definition.func.arguments:
        own = declared.parameters[name := argument.variable.name]
        if type(value := values[name]) is Collection and own.can_shrink:
            values[name] = replace(allocate(walk, argument, value), foreign=True)
        define(walk, name, values[name], argument, argument.variable)
    if walk.symbols is not None:
        numbers = (part for value in values.values() for part in parts_of(value) if type(part) is Number)
        walk.symbols.integers.update(part.formula.symbol or "" for part in numbers if part.integer)


def _terms(declared: Declared, goal: Goal) -> Terms:
    ceilings: dict[str, Formula] = {}
    carried: dict[object, Formula] = {}
    paths = ((own, *found) for own in declared.parameters.values() for found in bounded_paths(own.name, own.shape))
    for own, name, shape in paths:
        slots = slots_of(shape)
        stated = [slot.bound for slot in slots if isinstance(slot.bound, Statement)]
        if stated and len(stated) == len(slots):
            ceilings[name] = maximum((formula for text in stated for formula in text.formulas()), declared.known)
        if len(slots) == 1 and isinstance(variable := slots[0].bound, str) and not own.kind.is_star():
            carried[variable] = maximum([carried.get(variable, ZERO), Formula.atom(name)], declared.known)
    result = shape_of(declared.result) if declared.kind == "transform" else None
    checker, constants = declared.checker, declared.constants
    return Terms(declared.resolve, goal.measure, result, ceilings, carried, checker, constants, declared.result)
