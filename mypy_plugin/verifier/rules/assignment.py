"""Binding a value to a target: a name, a pattern of names, an item or an attribute."""

from __future__ import annotations

from mypy import nodes
from mypy.nodes import Context, Expression, ListExpr, NameExpr, StarExpr, TupleExpr

from ...findings import quote
from ...signatures.types import (
    has_any_bound,
    is_integer,
    is_vague,
    mentions_clipped,
    mentions_cost,
    mentions_private,
    states_bound,
    takes_anything,
)
from ..calls.binding import Argument
from ..calls.fitting import check_fit
from ..calls.stated_bounds import check_item_set, check_operands, check_stated
from ..values.containers import allocate, at_most_as_long, change, frozen, keeping_type, view
from ..values.doubts import is_doubtful, target_key
from ..values.kinds import (
    LOST,
    PUBLIC,
    REPORTED,
    Bounded,
    Callee,
    Collection,
    Function,
    Number,
    Partial,
    Value,
    has_public_bound,
    is_guarded,
    is_transform,
    made_vague,
    parts_of,
)
from ..values.lattice import join
from ..values.records import is_stored_attribute
from ..values.references import declared_limit, declared_type
from ..values.sharing import AT_MOST_ONE_MORE, run_unknown_code, share
from ..walk import Walk
from .leaks import escape, evaluate_public


def assign(walk: Walk, target: Expression, value: Value, source: Context) -> None:
    if isinstance(target, nodes.RefExpr | nodes.IndexExpr) and not getattr(target, "is_inferred_def", False):
        if type(value) is not Number:
            _note_narrowing(walk, target, value, source)
    match target:
        case NameExpr():
            _assign_name(walk, target, value, source)
        case TupleExpr() | ListExpr():
            _unpack(walk, target.items, value, source)
        case nodes.IndexExpr():
            base = walk.evaluate(target.base)
            index = evaluate_public(walk, target.index, "is used as an index")
            if walk.heap.narrowed:
                check_operands(walk, [Argument(base, target.base), Argument(index, target.index)])
            if type(base) is not Collection:
                escape(walk, base, target.base, "is changed in place", "Compute a new value instead")
                escape(walk, value, source, f"is stored in {quote(target.base)}, which this function did not make")
                if walk.heap.narrowed:
                    is_slice = isinstance(target.index, nodes.SliceExpr)
                    check_item_set(walk, target, view(walk, value, source).item if is_slice else value, source)
                run_unknown_code(walk)
                return
            if isinstance(target.index, nodes.SliceExpr):
                value = view(walk, value, source).item
            if walk.heap.narrowed and (base.foreign or not base.sites):
                check_item_set(walk, target, value, source)
            if value.private and not base.foreign:
                value = keeping_type(walk, value, target.base)
            # An index of unknown type may be a slice, and a key may be new.
            fixed = base.kind == "sequence" and is_integer(walk.type_of(target.index))
            if base.kind == "sequence" and not fixed and not isinstance(target.index, nodes.SliceExpr):
                value = join(escape(walk, value, source, "is stored at what may be a slice"), PUBLIC, walk.known)
            growth = AT_MOST_ONE_MORE if base.kind == "mapping" else None
            if base.kind == "array":  # a store keeps its length, and converts the value
                value, fixed = join(escape(walk, value, source, "is stored in an array"), PUBLIC, walk.known), True
            change(walk, base, value, source, "replace" if fixed else "resize", growth)
        case nodes.MemberExpr():
            evaluate_public(walk, target.expr, "has an attribute set")
            escape(walk, value, source, f"is stored in the attribute {quote(target)}")
            check_stated(walk, value, source, declared_type(walk, target) and walk.type_of(target))
            run_unknown_code(walk, target.name if is_stored_attribute(walk, target) else None)
        case _:
            walk.report(target, "dp-unchecked", "The checker does not support this kind of assignment")


def _note_narrowing(walk: Walk, target: Expression, value: Value, source: Context) -> None:
    """mypy narrows the target to the type of the value, and may keep that when the target has another."""
    heap, declared = walk.heap, getattr(getattr(target, "node", None), "type", walk.type_of(target))
    key = walk.names.key(target.name) if type(target) is NameExpr and target.kind == nodes.LDEF else ""
    is_again = not key or key in walk.variables or key in walk.names.held or key in heap.volatile
    if not heap.narrowed:
        both = (*parts_of(value), *parts_of(walk.variables.get(key, PUBLIC))) if is_again else ()
        heap.narrowed = mentions_clipped(declared) or any(map(has_public_bound, both))
        if is_again and type(value) is Function and isinstance(source, Expression):
            heap.narrowed |= states_bound(walk.type_of(source))
    if (heap.narrowed and is_again) or ((heap.narrowed or is_transform(value)) and has_any_bound(declared)):
        heap.narrowed = heap.rebound = True
        heap.doubted.add(target_key(target))


def _assign_name(walk: Walk, target: NameExpr, value: Value, source: Context) -> None:
    name, space = target.name.rstrip("'"), walk.names.owner(target.name)
    if _is_shared_variable(walk, name, value, source):
        if name in space.globals:
            check_stated(walk, value, source, declared_type(walk, target))
        return
    variable = target.node
    if walk.heap.narrowed and (source is target or is_doubtful(walk, source)):  # a pattern is its own source
        walk.heap.doubted.add(variable)
    if type(value) in (Function, Partial):
        value = made_vague(value) if takes_anything(getattr(variable, "type", None)) else value
    elif (
        is_guarded(value) and isinstance(variable, nodes.Var) and not variable.is_inferred and variable.type is not None
    ):
        if not (mentions_private(variable.type) if value.private else mentions_cost(variable.type)):
            fate = f'is assigned to "{name}", whose type does not say so'
            value = escape(walk, value, source, fate, "Remove the annotation, or annotate it as private")
        value = made_vague(value) if is_vague(variable.type) else value
    if name in space.annotated and value is not REPORTED:
        found = len(walk.findings)
        check_fit(walk, space.annotated[name], value, source, f'"{name}"', lambda slot: declared_limit(walk, slot))
        value = REPORTED if len(walk.findings) > found else value
    set_variable(walk, name, value, target.node)


def _is_shared_variable(walk: Walk, name: str, value: Value, source: Context) -> bool:
    """Whether other code can rebind it. The walk does not follow what such a variable holds, so the value escapes."""
    is_global = name in walk.names.owner(name).globals
    if is_shared := is_global or walk.names.key(name) in walk.heap.volatile:
        escape(walk, value, source, f'is stored in {"the global" if is_global else "the shared variable"} "{name}"')
    return is_shared


def define(walk: Walk, name: str, value: Value, source: Context, symbol: object = None) -> None:
    """Bind a parameter, or the name of a nested definition."""
    if not _is_shared_variable(walk, name, value, source):
        set_variable(walk, name, value, symbol)


def set_variable(walk: Walk, name: str, value: Value, symbol: object = None) -> None:
    walk.bind(key := walk.names.key(name), value)
    if key in walk.names.captured:
        share(walk, value)
        if type(value) in LOST:
            walk.names.lost[key] = value
    if type(value) in (Collection, Bounded, Callee) or is_guarded(value):
        walk.names.held.setdefault(key, []).append((symbol, value))


def _unpack(walk: Walk, targets: list[Expression], value: Value, source: Context) -> None:
    items = view(walk, value, source)
    star = next((place for place, target in enumerate(targets) if isinstance(target, StarExpr)), None)
    values = [items.item] * len(targets)
    rest = Collection("sequence", items.item, at_most_as_long(walk, items.length))
    if items.placed is not None and star is None and len(items.placed) == len(targets):
        values = list(items.placed)
    elif items.placed is not None and star is not None and (taken := len(items.placed) - len(targets) + 1) >= 0:
        rest = frozen(walk, items.placed[star : star + taken])
        values = [*items.placed[:star], rest, *items.placed[star + taken :]]
    for target, item in zip(targets, values, strict=True):
        if isinstance(target, StarExpr):
            assign(walk, target.expr, allocate(walk, target, rest), source)
        else:
            assign(walk, target, item, source)
