"""Rules for comprehensions: nested loops that collect what they produce."""

from __future__ import annotations

from collections.abc import Callable

from mypy.nodes import DictionaryComprehension, GeneratorExpr, ListComprehension, SetComprehension

from ...mypy_api.syntax import target_names
from ..facts import Facts
from ..values.arithmetic import binary, count
from ..values.containers import allocate, at_most_as_long, frozen, keeping_type, length_of, view, with_entries
from ..values.kinds import PUBLIC, REPORTED, Collection, Number, Public, Test, Value
from ..values.lattice import join_all
from ..values.series import derived
from ..values.symbols import outliving
from ..walk import Exit, Walk, rule
from .assignment import assign
from .conditions import as_test, condition, of_all
from .leaks import escape, evaluate_public
from .loops import iterate


def _comprehend(walk: Walk, node: GeneratorExpr | DictionaryComprehension, produce: Callable[[], Value]) -> Collection:
    first = walk.evaluate(node.sequences[0])
    mark = len(walk.symbols.made) if walk.symbols else 0
    produced: list[Value] = []
    in_order = walk.tactic.unroll  # each item is then produced just once
    lengths: dict[int, list[Value]] = {}

    def clause(place: int) -> None:
        nonlocal in_order
        if place == len(node.indices):
            produced.append(produce())
            return
        source = node.sequences[place]
        value = walk.evaluate(source) if place else first

        def body(item: Value) -> None:
            nonlocal in_order
            assign(walk, node.indices[place], item, source)
            for written in node.condlists[place]:
                test = condition(walk, written)
                in_order = in_order and test.truth is not None
                if not test.truth and (skipped := walk.snapshot()) is not None:
                    walk.exits.append(Exit("continue", skipped._replace(facts=walk.facts + test.if_false)))
                if test.truth is False:
                    walk.reachable = False
                    return
                walk.facts += test.if_true
            clause(place + 1)

        in_order = in_order and type(value) is Collection and view(walk, value, source).placed is not None
        in_order = in_order and walk.sites.counted.isdisjoint(getattr(value, "sites", ()))
        length = length_of(walk, value) if type(value) is Collection else PUBLIC
        stops = iterate(walk, node.indices[place], source, value, body)
        is_steady = type(value) is not Collection or length == length_of(walk, value)
        lengths.setdefault(place, []).append(
            outliving(walk, length, mark) if place else length if is_steady else PUBLIC
        )
        if place:  # a search that stops leaves every loop
            walk.exits += [Exit("break", state) for state in stops]
        elif stops:
            walk.resume(walk.snapshot(), *stops)

    with walk.inside({name for index in node.indices for name in target_names(index)}, walk.names.stack[-1]):
        clause(0)
    if in_order:
        return frozen(walk, produced)
    total: Value = count(1)
    for seen in lengths.values():
        total = binary("*", total, join_all(seen, walk.known), walk.known)
    length = total if type(total) is Number else None
    length = at_most_as_long(walk, length) if any(node.condlists) else length
    why = next((seen.why for seen in lengths[0] if type(seen) is Public), None)
    item = join_all((outliving(walk, value, mark) for value in produced), walk.known)
    made = Collection("sequence", item, length, why=why)
    if len(node.indices) == 1 and produced and type(first) is Collection and walk.symbols is not None:
        source = view(walk, first, node.sequences[0])
        is_complete = not any(node.condlists) and source.kind != "iterator"
        if source.items is None or not walk.tactic.unroll:  # else the last pass was for one item, and not for any
            made.series = derived(walk, source.series, produced[-1], mark, complete=is_complete)
    return made


def consume(walk: Walk, node: GeneratorExpr) -> Collection:
    """A generator that is used up where it is written."""
    return _comprehend(walk, node, lambda: walk.evaluate(node.left_expr))


def search(walk: Walk, node: GeneratorExpr, *, goes_on_if: bool) -> tuple[Collection, Test]:
    """The generator in `all(...)` or `any(...)`, which stops at a witness, and what follows from the outcome."""
    shown: list[Facts] = []
    mark = len(walk.symbols.made) if walk.symbols else 0

    def produce() -> Value:
        value = walk.evaluate(node.left_expr)
        test = as_test(walk, value)
        shown.append(of_all(walk, test.if_true if goes_on_if else test.if_false, mark))
        if (stop := walk.snapshot()) is not None:
            walk.exits.append(Exit("break", stop))
        return value

    made = _comprehend(walk, node, produce)
    facts = shown[-1] if shown and _sees_every_weight(walk, node) else ()
    return made, Test(None, facts, ()) if goes_on_if else Test(None, (), facts)


def _sees_every_weight(walk: Walk, node: GeneratorExpr) -> bool:
    source = walk.value_seen(node.sequences[0])
    if len(node.indices) > 1 or any(node.condlists) or type(source) is not Collection or source.kind == "iterator":
        return False
    return (series := view(walk, source, node).series) is not None and series.complete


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
    made.series = values.series and values.series._replace(complete=False)  # a repeated key drops an item
    return REPORTED if keeping_type(walk, made, node) is REPORTED else allocate(walk, node, made)
