"""Tuples, lists and dicts: making, reading and changing them, also through aliases."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

from mypy import nodes
from mypy.nodes import ARG_POS, CallExpr, Context, Expression, ListExpr, StarExpr, TupleExpr

from ...signatures.types import mentions_private
from ..calls.binding import Argument
from ..calls.stated_bounds import check_key, check_stored, note_added
from ..rules.leaks import escape, evaluate_public, inspect
from ..walk import Walk, rule
from .arithmetic import as_length, binary, count, is_non_negative
from .kinds import (
    NONE,
    NOTHING,
    PUBLIC,
    REPORTED,
    Collection,
    Number,
    Public,
    Record,
    Value,
    is_guarded,
    sites_in,
    why_unknown,
)
from .lattice import join, join_all, widen
from .measuring import sum_of
from .records import class_in, has_own_code
from .sharing import AT_MOST_ONE_MORE, ONE_LESS, ONE_MORE, counted, current, lengths_now, resized, run_unknown_code
from .symbols import outliving

MAX_ITEMS = 64
"""Up to this many items of a display are followed one by one."""
_SEARCHES = ("count", "index", "sort")
_RESIZED = "A list or dict that is changed in place can have any length. Build it with a comprehension"


def frozen(walk: Walk, items: Sequence[Value]) -> Collection:
    kept = tuple(items) if len(items) <= MAX_ITEMS else None
    return Collection("sequence", join_all(items, walk.known), count(len(items)), kept)


def allocate(walk: Walk, site: Context, made: Collection) -> Collection:
    """A new list or dict. What may later happen to it holds from the start."""
    made = replace(made, sites=frozenset([site]), foreign=False, is_view=False, counted=False, seen=None)
    made.opaque = made.runs_code = False
    if site in walk.heap.added:
        made = replace(made, item=join(made.item, walk.heap.added[site], walk.known), items=None, series=None)
    if site in walk.heap.resized:
        made = replace(made, items=None, series=None)
        is_followed = walk.symbols is not None and not walk.repeats and made.kind != "array"
        made = counted(walk, site, made, "...") if is_followed else replace(made, length=None, why=_RESIZED)
    return made


def keeping_type(walk: Walk, value: Value, node: Expression) -> Value:
    """Private items must show in the type of what holds them."""
    if value.private and (typ := walk.type_of(node)) is not None and not mentions_private(typ):
        message = "A private value is put in a container whose type does not say so"
        return walk.report(node, "dp-leak", message, "Keep private values apart from public ones")
    return value


def view(walk: Walk, value: Value, where: Context) -> Collection:
    """What iterating over a value gives."""
    if type(value) is Record and value.is_tuple:
        return frozen(walk, list(value.fields.values()))
    if type(value) is not Collection:
        value = inspect(walk, value, where, "is iterated over")
        item = value if value is REPORTED else PUBLIC
        value = Collection("iterator", item, why=why_unknown(value), runs_code=not _is_stored(walk, where))
    if value.runs_code:
        run_unknown_code(walk)
    value = current(walk, value)
    if value.kind == "mapping":
        return _entries(walk, value, "keys")
    return value


def _is_stored(walk: Walk, where: Context) -> bool:
    """Whether its type is that of a library's container, whose items are there already."""
    typ = walk.type_of(where) if isinstance(where, Expression) and walk.symbols is not None else None
    return (info := class_in(typ)) is not None and info.has_base("typing.Collection") and not has_own_code(typ)


def length_of(walk: Walk, value: Collection) -> Value:
    value = current(walk, value)
    return Public(value.why, integer=True) if value.length is None else as_length(value.length, walk.known)


def concatenated(walk: Walk, parts: Sequence[Collection]) -> Collection:
    if all(part.placed is not None for part in parts):
        return frozen(walk, [item for part in parts for item in part.items or ()])
    length: Value = count(0)
    for part in parts:
        length = binary("+", length, length_of(walk, part), walk.known)
    item = join_all((part.item for part in parts), walk.known)
    return Collection("sequence", item, length if type(length) is Number else None)


def at_most_as_long(walk: Walk, length: Number | None) -> Number | None:
    return None if length is None else Number(as_length(length, walk.known).formula, True, False, True)


@rule(TupleExpr, ListExpr)
def _display(walk: Walk, node: TupleExpr | ListExpr) -> Value:
    if any(isinstance(item, StarExpr) for item in node.items):
        parts = [
            view(walk, walk.use_up(item.expr), item.expr)
            if isinstance(item, StarExpr)
            else frozen(walk, [walk.evaluate(item)])
            for item in node.items
        ]
        made = concatenated(walk, parts)
    else:
        made = frozen(walk, [walk.evaluate(item) for item in node.items])
    if keeping_type(walk, made, node) is REPORTED:
        return REPORTED
    return made if isinstance(node, TupleExpr) else allocate(walk, node, made)


@rule(nodes.SetExpr)
def _set(walk: Walk, node: nodes.SetExpr) -> Value:
    for item in node.items:
        evaluate_public(walk, item.expr if isinstance(item, StarExpr) else item, "is put in a set, which hashes it")
    length = None if any(isinstance(item, StarExpr) for item in node.items) else count(len(node.items))
    return allocate(walk, node, Collection("sequence", PUBLIC, at_most_as_long(walk, length)))


@rule(nodes.DictExpr)
def _dict(walk: Walk, node: nodes.DictExpr) -> Value:
    keys, values = [], []
    for key, item in node.items:
        keys.append(PUBLIC if key is None else evaluate_public(walk, key, "is used as a key, which hashes it"))
        value = walk.evaluate(item)
        values.append(value if key is not None else mapping_values(walk, value, item))
    length = None if any(key is None for key, _ in node.items) else at_most_as_long(walk, count(len(values)))
    made = Collection("mapping", join_all(values, walk.known), length)
    made = with_entries(made, keys, values)
    return REPORTED if keeping_type(walk, made, node) is REPORTED else allocate(walk, node, made)


def with_entries(mapping: Collection, keys: Sequence[Value], values: Sequence[Value]) -> Collection:
    """Entries are followed one by one if their keys are constants that differ."""
    if len(values) > MAX_ITEMS or len(set(map(_constant_key, keys)) - {None}) < len(values):
        return mapping
    return replace(mapping, length=count(len(values)), items=tuple(values), keys=tuple(keys))


def from_keys(walk: Walk, arguments: Sequence[Argument], node: CallExpr) -> Value | None:
    """`dict.fromkeys(keys, value)`."""
    keys, value = arguments[0].value, arguments[1].value if arguments[1:] else NONE
    if (
        type(keys) is not Collection
        or is_guarded(keys)
        or is_guarded(value)
        or any(a.kind is not ARG_POS for a in arguments)
    ):
        return None
    return allocate(walk, node, Collection("mapping", value, at_most_as_long(walk, view(walk, keys, node).length)))


def _constant_key(key: Value) -> object:
    return key.text if type(key) is Collection else key.actual if type(key) is Number else None


def mapping_values(walk: Walk, value: Value, where: Context) -> Value:
    """The values that a dict takes from a mapping, or from pairs."""
    if type(value) is Collection and value.kind == "mapping":
        return current(walk, value).item
    pair = view(walk, value, where).item
    if type(pair) is Collection and pair.kind == "sequence" and pair.items is not None and len(pair.items) == 2:
        escape(walk, pair.items[0], where, "is used as a key, which hashes it")
        return pair.items[1]
    return pair if pair is NOTHING or escape(walk, pair, where, "is put in a dict") is REPORTED else PUBLIC


def item_at(walk: Walk, container: Collection, index: Value) -> Value:
    container = current(walk, container)
    place = index.actual if type(index) is Number else None
    if container.kind == "mapping":
        constants, key = list(map(_constant_key, container.keys)), _constant_key(index)
        place = constants.index(key) if key is not None and key in constants else None
    if container.items is not None and isinstance(place, int) and -len(container.items) <= place < len(container.items):
        return container.items[place]
    return container.item


def sliced(walk: Walk, container: Collection, ends: Sequence[Value | None], site: Context) -> Value:
    container = current(walk, container)
    places: list[Any] = [None if end is None else end.actual if type(end) is Number else "unknown" for end in ends]
    constant_ends = all(place is None or isinstance(place, int) for place in places) and places[2] != 0
    if container.items is not None and constant_ends:
        part = frozen(walk, container.items[slice(*places)])
    else:
        length, stop = at_most_as_long(walk, container.length), ends[1]
        whole = container.length.actual if container.length is not None else None
        if isinstance(whole, int) and whole < sys.maxsize and constant_ends:
            length = count(len(range(whole)[slice(*places)]))
        elif type(stop) is Number and ends[2] is None and is_non_negative(stop, walk.known):
            length = at_most_as_long(walk, stop)
        elif constant_ends and places[2] is None and places[0] is not None and places[0] < 0:
            length = at_most_as_long(walk, count(-places[0]))
        elif constant_ends and places[2] is None and length is not None:  # as in [1:] and [:-1]
            rest = binary("-", length_of(walk, container), count((places[0] or 0) - (places[1] or 0)), walk.known)
            length = as_length(rest, walk.known) if type(rest) is Number else length
        part = Collection("sequence", container.item, length, why=container.why)
    return copied(walk, container, part, site)


def copied(walk: Walk, source: Collection, copy: Collection, site: Context) -> Value:
    """A copy is mutable if its source may be."""
    return allocate(walk, site, copy) if source.sites or source.foreign else copy


def change(
    walk: Walk,
    container: Collection,
    added: Value,
    where: Context,
    how: Literal["resize", "replace"],
    growth: Number | None = None,
) -> None:
    """Record a change in place, for every container that this may be. `growth` is the most that it gains, if known."""
    if how == "resize" or container.foreign or not container.sites:
        resized(walk, container, None if container.foreign else growth)
    if container.foreign or not container.sites:
        escape(walk, added, where, "is stored in a container that this function did not make")
        added = added if not is_guarded(added) else NOTHING
    if walk.heap.narrowed and container.sites and added is not NOTHING:
        note_added(walk, where)
    heap, added = walk.heap, outliving(walk, added, 0)  # the heap lasts longer than a walk's symbols
    for site in container.sites:
        if how == "resize" and site not in heap.resized:
            heap.resized.add(site)
            walk.sites.changed.add(site)
        old = heap.added.get(site)
        # A second change to what a container gains may be one of endlessly many.
        why = "It is kept in a container that gains other values"
        new = added if old is None else join(old, added, walk.known.outermost)
        if old is not None and walk.heap.repeated and new != old:
            new = widen(old, added, walk.known.outermost, why)
        if old is None or new != old:
            heap.added[site] = new
            walk.sites.changed.add(site)
            walk.sites.stale = walk.sites.stale or is_guarded(new) or type(new) is Collection or bool(sites_in(new))


def call_method(
    walk: Walk, container: Collection, name: str, arguments: Sequence[Argument], node: CallExpr
) -> Value | None:
    """A method of a list, tuple or dict that moves items without looking at them; else None."""
    if container.sites and not container.foreign and not is_guarded(container) and name in _SEARCHES:
        for part in (container.item, *(argument.value for argument in arguments)):
            escape(walk, part, node, f'is compared by "{name}"')
        if name == "sort":
            for key in (argument for argument in arguments if argument.name == "key"):
                check_key(walk, container, getattr(node.callee, "expr", node), key)
            change(walk, container, NOTHING, node, "replace")
        return PUBLIC
    if any(argument.kind is not ARG_POS for argument in arguments) or container.kind == "iterator":
        return None
    if container.kind == "array" and name in ("sum", "tolist") and not arguments:
        array = current(walk, container)
        return (
            sum_of(array, count(0), walk.known) or PUBLIC
            if name == "sum"
            else allocate(walk, node, replace(array, kind="sequence"))
        )
    if container.counted and name in ("count", "index") and not any(is_guarded(a.value) for a in arguments):
        return Public(integer=True) if not is_guarded(container) else None
    mapping, values = container.kind == "mapping", [argument.value for argument in arguments]
    is_constant = container.length is not None and container.length.actual is not None
    if not (container.sites or container.private or is_constant):
        return None  # it may be of any class
    keyed = name in ("get", "pop", "setdefault", "insert")
    if keyed and arguments:
        escape(walk, values[0], arguments[0].where, "is used as a key or an index")
    match name, values[keyed:]:
        case ("append" | "insert" | "setdefault", [added]):
            where = arguments[-1].where
        case "extend", [more]:
            added, where = view(walk, more, arguments[0].where).item, arguments[0].where
        case "update", [more] if mapping:
            added, where = mapping_values(walk, more, arguments[0].where), arguments[0].where
        case ("pop", [] | [_]) | ("clear" | "reverse", []):
            added, where = NOTHING, node
        case "get", [] | [_] if mapping:
            return join_all([item_at(walk, container, PUBLIC), *(values[1:] or [NONE])], walk.known)
        case "copy", []:
            return allocate(walk, node, current(walk, container))
        case ("keys" | "values" | "items", []) if mapping:
            return _entries(walk, current(walk, container), name)
        case _:
            return None
    assert isinstance(node.callee, nodes.MemberExpr)
    if added.private and (container.sites and not container.foreign):
        added = keeping_type(walk, added, node.callee.expr)
    if walk.heap.narrowed and (container.foreign or not container.sites):
        check_stored(walk, added, where, node.callee.expr)
    growth = ONE_MORE if name in ("append", "insert") else AT_MOST_ONE_MORE if name == "setdefault" else None
    growth = ONE_LESS if name == "pop" and not mapping else growth
    change(walk, container, added, where, "replace" if name == "reverse" else "resize", growth)
    if name in ("pop", "setdefault"):
        return join_all([item_at(walk, container, PUBLIC), *values[1:]], walk.known)
    return NONE


def _entries(walk: Walk, mapping: Collection, name: str) -> Collection:
    """The view that keys(), values() or items() gives."""

    def entry(key: Value, value: Value) -> Value:
        return key if name == "keys" else value if name == "values" else frozen(walk, [key, value])

    items = None if mapping.items is None else tuple(map(entry, mapping.keys, mapping.items))
    made = Collection(
        "sequence", entry(PUBLIC, mapping.item), mapping.length, items, mapping.sites, True, mapping.why, is_view=True
    )
    made.seen = lengths_now(walk, mapping.sites)
    if mapping.series is not None and name != "keys":
        made.series = mapping.series._replace(item=entry(PUBLIC, mapping.series.item))
    return made
