"""Rules for comprehensions: nested loops that collect what they produce."""

from __future__ import annotations

from collections.abc import Callable

from mypy.nodes import AssignmentExpr, DictionaryComprehension, GeneratorExpr, ListComprehension, SetComprehension

from ...mypy_api.checker import subexpressions
from ...mypy_api.syntax import target_names
from ..spent import FREE
from ..values.arithmetic import binary, count
from ..values.containers import allocate, at_most_as_long, frozen, keeping_type, length_of, view, with_entries
from ..values.kinds import NOTHING, PUBLIC, REPORTED, Collection, Number, Public, Value
from ..values.lattice import join_all
from ..walk import Exit, State, Walk, rule
from .assignment import assign
from .expressions import condition
from .leaks import escape, evaluate_public
from .loops import iterate


def _comprehend(walk: Walk, node: GeneratorExpr | DictionaryComprehension, produce: Callable[[], Value]) -> Collection:
    own = [name for index in node.indices for name in target_names(index)]
    first = walk.evaluate(node.sequences[0])
    hidden = {name: walk.variables.pop(name, None) for name in own}
    shadowed = {name: walk.names.annotated.pop(name) for name in own if name in walk.names.annotated}
    module_names, walk.names.globals = walk.names.globals, walk.names.globals - set(own)
    produced: list[Value] = []
    in_order = walk.tactic.unroll and not any(node.condlists)  # each item is then produced just once
    lengths: dict[int, list[Value]] = {}

    def clause(place: int) -> None:
        nonlocal in_order
        if place == len(node.indices):
            produced.append(produce())
            return
        source = node.sequences[place]
        value = walk.evaluate(source) if place else first

        def body(item: Value) -> None:
            assign(walk, node.indices[place], item, source)
            for test in node.condlists[place]:
                condition(walk, test)
                walk.exits.append(Exit("continue", State(dict(walk.variables), walk.spent)))
            clause(place + 1)

        in_order = in_order and type(value) is Collection and view(walk, value, source).placed is not None
        lengths.setdefault(place, []).append(length_of(walk, value) if type(value) is Collection else PUBLIC)
        iterate(walk, node.indices[place], source, value, body)

    clause(0)
    walk.names.globals = module_names
    walk.names.annotated.update(shadowed)
    for name, value in hidden.items():
        walk.variables.pop(name, None)
        walk.variables.update({} if value is None else {name: value})
    if in_order:
        return frozen(walk, produced)
    total: Value = count(1)
    for seen in lengths.values():
        total = binary("*", total, join_all(seen, walk.known), walk.known)
    length = total if type(total) is Number else None
    length = at_most_as_long(walk, length) if any(node.condlists) else length
    why = next((seen.why for seen in lengths[0] if type(seen) is Public), None)
    return Collection("sequence", join_all(produced, walk.known), length, why=why)


def consume(walk: Walk, node: GeneratorExpr, *, may_stop: bool = False) -> Collection:
    """A generator that is used up where it is written."""
    stops: list[State | None] = []

    def produce() -> Value:
        value = walk.evaluate(node.left_expr)
        stops.append(State(dict(walk.variables), FREE) if may_stop and walk.reachable else None)
        return value

    made = _comprehend(walk, node, produce)
    # `any` and `all` stop at a witness, which a walrus may have kept.
    kept = [part.target.name for part in subexpressions(node) if type(part) is AssignmentExpr] if may_stop else []
    for name in kept:
        seen = [state.variables.get(name, NOTHING) for state in stops if state is not None]
        walk.variables[name] = join_all([walk.variables.get(name, NOTHING), *seen], walk.known)
    return made


@rule(ListComprehension)
def _list(walk: Walk, node: ListComprehension) -> Value:
    made = consume(walk, node.generator)
    return REPORTED if keeping_type(walk, made, node) is REPORTED else allocate(walk, node, made)


@rule(SetComprehension)
def _set(walk: Walk, node: SetComprehension) -> Value:
    made = consume(walk, node.generator)
    if escape(walk, made.item, node.generator.left_expr, "is put in a set, which hashes it") is REPORTED:
        return REPORTED
    return allocate(walk, node, Collection("sequence", PUBLIC, at_most_as_long(walk, made.length)))


@rule(DictionaryComprehension)
def _dict(walk: Walk, node: DictionaryComprehension) -> Value:
    keys = []

    def produce() -> Value:
        if node.key is None:
            return walk.report(node, "dp-unchecked", "The checker does not support unpacking in a comprehension")
        keys.append(evaluate_public(walk, node.key, "is used as a key, which hashes it"))
        return walk.evaluate(node.value)

    values = _comprehend(walk, node, produce)
    made = Collection("mapping", values.item, at_most_as_long(walk, values.length), why=values.why)
    made = made if values.items is None else with_entries(made, keys, values.items)
    return REPORTED if keeping_type(walk, made, node) is REPORTED else allocate(walk, node, made)
