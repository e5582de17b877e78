"""Giving the result of a primitive the bound that its signature states."""

from typing import Any, TypeVar

from typedp.algebra.norms import NORMS, fill_norms
from typedp.algebra.statement import Statement
from typedp.core.call import Call
from typedp.core.private import Bound, HasBound, Private, inherit, twin
from typedp.core.shapes import Slot, rebuild


def stamped(call: Call, result: Any) -> Any:
    def stamp(slot: Slot, value: HasBound) -> HasBound:
        if isinstance(value, Private):
            value = inherit(twin(value), call.private)
        if slot.bound is not None:
            value._bound = result_bound(call, slot)
        elif slot.norm is not None:
            raise TypeError(f'The signature of "{call.name}" states no bound for its result')
        return value

    return rebuild(call.signature.result, result, stamp)


def result_bound(call: Call, slot: Slot) -> Bound:
    if not isinstance(slot.bound, Statement):
        return _carried(call, slot)
    statement = slot.bound
    assert statement.main is not None
    facts = {name: call.evaluate(formula) for name, formula in statement.facts.items()}
    if slot.norm is None:
        if statement.by is None:
            return Bound(call.evaluate(statement.main), facts)
        by = call.identity(statement.by)
        return Bound(call.evaluate(statement.main), facts if by is not None else {}, by)
    for norm in [slot.norm] if isinstance(slot.norm, str) else _shared_norms(call):
        call.norm = norm
        facts[norm] = call.evaluate(statement.main)
    return _in_norms(facts)


def _carried(call: Call, slot: Slot) -> Bound:
    """A type variable carries the bound of the argument that has it; by default, of `self`."""
    parts = [part for parts in call.bounded.values() for part in parts]
    sources = [value for own, value in parts if own.bound is slot.bound] or [parts[0][1]]
    bound = sources[0]._bound if len(sources) == 1 else Bound(max(source._bound.value for source in sources))
    if slot.norm is None and bound.by is None and not isinstance(sources[0], slot.kind):
        return Bound(bound.value)  # a partition's facts are not about its parts
    if slot.norm is None or (isinstance(slot.norm, TypeVar) and len(sources) == 1):
        return bound
    return _in_norms({slot.norm if isinstance(slot.norm, str) else "linf": bound.value})


def _shared_norms(call: Call) -> list[str]:
    """The norms in which every argument that may have any norm is bounded."""
    parts = [value for parts in call.bounded.values() for slot, value in parts if isinstance(slot.norm, TypeVar)]
    return [norm for norm in NORMS if all(norm in value._bound.facts for value in parts)]


def _in_norms(bounds: dict[str, Any]) -> Bound:
    filled = fill_norms(bounds, min)
    return Bound(next(iter(filled.values())), filled)
