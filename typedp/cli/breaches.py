"""Holding analyses and mechanisms to a policy. docs/ci.md states the rules."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from fractions import Fraction
from typing import NamedTuple

from typedp.algebra.amounts import exact, show
from typedp.algebra.conversion import to_epsilon
from typedp.cli.policy import Policy
from typedp.verdicts import Diagnostic, Note, Outcome, Span, Use, Verdict

_FORMULA_ADVICE = "Call it from an analysis that declares a number, and run that one"


class Place(NamedTuple):
    file: str
    line: int


def breaches(policy: Policy, files: Sequence[str], outcome: Outcome, *, for_run: bool = False) -> Iterator[Diagnostic]:
    """With `for_run`, the caller holds the one analysis that it starts to `cost_breaches` and `unit_breaches`."""
    if not policy:
        return
    for declared in outcome.declarations:
        if not _is_allowed(declared.fullname, policy):
            advice = f'Its reason is taken on trust. After a review, add "{declared.fullname}" to allowed_mechanisms'
            yield breach(Place(declared.file, declared.line), "The policy does not allow this dp.public", advice)
    for budget in outcome.budgets if policy.require_ledger else ():
        if not budget.has_ledger:
            advice = "Give it ledger=, with a path that cannot be None"
            yield breach(Place(budget.file, budget.span.line), "The policy requires a ledger for each budget", advice)
    uses: dict[tuple[str, int] | None, list[Use]] = {}
    for use in outcome.uses:
        uses.setdefault(use.defined_at, []).append(use)
    importers = {*files, *(verdict.file for verdict in outcome.verdicts)}
    for verdict in outcome.verdicts:
        place, name = Place(verdict.file, verdict.line), verdict.fullname.rpartition(".")[2]
        if verdict.kind == "mechanism" and not _is_allowed(verdict.fullname, policy):
            advice = f'Its cost is taken on trust. After a review, add "{verdict.fullname}" to allowed_mechanisms'
            yield breach(place, f'The policy does not allow the mechanism "{name}"', advice)
        if verdict.kind != "analysis":
            continue
        numbers = {part: amount for part, amount in verdict.amounts.items() if amount is not None}
        yield from (breach(place, *found) for found in cost_breaches(policy, name, numbers))
        own = uses.get(place, [])
        start = next((Place(use.file, use.line) for use in own if use.kind == "start"), None)
        is_unused_neighbour = place.file not in files and not any(use.file in importers for use in own)
        is_helper = is_unused_neighbour or any(use.kind == "call" for use in own)
        if start is not None or not (for_run or is_helper):
            yield from _entry_breaches(policy, verdict, name, start)
    if policy.limits_cost or policy.allowed_units is not None:
        ready_made = (use for use in uses.get(None, ()) if use.kind == "start" and use.fullname.startswith("typedp."))
        yield from _ready_made_breaches(policy, sorted(ready_made, key=lambda use: use.fullname))


def _ready_made_breaches(policy: Policy, starts: Sequence[Use]) -> Iterator[Diagnostic]:
    unseen: dict[Place, set[str]] = {}
    for use in starts:
        place, name = Place(use.file, use.line), use.fullname.rpartition(".")[2]
        if not use.costs:
            unseen.setdefault(place, set()).add(name)
            continue
        for cost in use.costs:
            yield from (breach(place, *found) for found in cost_breaches(policy, name, cost))
        yield from (breach(place, *found) for found in unit_breaches(policy, name, use.units))
    for place, names in unseen.items():
        what = f'"{min(names)}"' + (f" and {len(names) - 1} more" if len(names) > 1 else "")
        message = f"The ready-made {what} may be run from here, where the policy cannot see the cost or the unit"
        yield breach(place, message, f"{_FORMULA_ADVICE}, or give it to Budget.run directly, with constant amounts")


def breach(place: Place, message: str, advice: str | None = None) -> Diagnostic:
    notes = () if advice is None else (Note(Span(place.line), advice),)
    return Diagnostic(place.file, Span(place.line), "dp-policy", message, notes)


def cost_breaches(policy: Policy, name: str, cost: Mapping[str, Fraction]) -> Iterator[tuple[str, str | None]]:
    """Messages with their advice. A cost in a measure without a limit is converted to the other measure."""
    epsilon, rho, delta = cost.get("epsilon"), cost.get("rho"), cost.get("delta", Fraction(0))

    def over(spent: str, key: str) -> tuple[str, None]:
        return f'"{name}" costs {spent}, but the policy has {key} = {show(getattr(policy, key))}', None

    if policy.max_delta is not None and delta > policy.max_delta:
        yield over(f"delta {show(delta)}", "max_delta")
        return
    if policy.max_delta is None and policy.limits_cost and delta:
        advice = "A limit on epsilon or rho means nothing while delta is free. Set max_delta"
        yield f'"{name}" costs delta {show(delta)}, but the policy allows no delta', advice
        return
    if epsilon and policy.max_epsilon is not None:
        if epsilon > policy.max_epsilon:
            yield over(f"epsilon {show(epsilon)}", "max_epsilon")
    elif epsilon and policy.max_rho is not None and epsilon**2 / 2 > policy.max_rho:
        yield over(f"epsilon {show(epsilon)}, which counts as rho {show(epsilon**2 / 2)}", "max_rho")
    if rho and policy.max_rho is not None:
        if rho > policy.max_rho:
            yield over(f"rho {show(rho)}", "max_rho")
    elif rho and policy.max_epsilon is not None:
        if policy.max_delta is None or policy.max_delta == delta:
            advice = "Set max_rho, or a max_delta that leaves room to convert rho to epsilon"
            yield f'"{name}" costs rho {show(rho)}, which no epsilon bounds without a delta', advice
        elif exact(converted := to_epsilon(rho, policy.max_delta - delta)) > policy.max_epsilon:
            spent = f"rho {show(rho)}, which is epsilon {converted:.6g} at delta {show(policy.max_delta)}"
            yield over(spent, "max_epsilon")


def unit_breaches(policy: Policy, name: str, units: Collection[str]) -> Iterator[tuple[str, None]]:
    if policy.allowed_units is not None and (refused := sorted(set(units) - set(policy.allowed_units))):
        allowed = f"only {' or '.join(policy.allowed_units)}" if policy.allowed_units else "no unit"
        yield f'"{name}" can run under {" or ".join(refused)} privacy, but the policy allows {allowed}', None


def _entry_breaches(policy: Policy, verdict: Verdict, name: str, start: Place | None) -> Iterator[Diagnostic]:
    place = Place(verdict.file, verdict.line)
    why = f" ({start.file}:{start.line} names it outside any analysis)" if start else ""
    for message, _ in unit_breaches(policy, name, verdict.units):
        yield breach(place, message + why)
    limited = {"delta": policy.limits_cost}
    limited["epsilon"] = limited["rho"] = policy.max_epsilon is not None or policy.max_rho is not None
    if any(amount is None and limited[part] for part, amount in verdict.amounts.items()):
        message = f'The cost of "{name}" is a formula, {verdict.declared}, so it can pass the policy\'s limit{why}'
        yield breach(place, message, _FORMULA_ADVICE)


def _is_allowed(fullname: str, policy: Policy) -> bool:
    allowed = policy.allowed_mechanisms
    return allowed is None or any(f".{fullname}".endswith(f".{name}") for name in allowed)
