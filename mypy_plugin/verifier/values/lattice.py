"""Joining what is known on two paths, and widening it so that loops settle."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from typedp.algebra.formula import Formula
from typedp.algebra.order import Known, at_most, maximum

from .arithmetic import is_non_negative, unknown
from .kinds import (
    CALLABLE,
    NONE,
    NOTHING,
    PUBLIC,
    REPORTED,
    Bounded,
    Callee,
    Collection,
    Either,
    Limit,
    Number,
    Partial,
    Public,
    Record,
    Tangle,
    Value,
    is_guarded,
    is_unknown,
    is_whole,
    sites_in,
)


def join(a: Value, b: Value, known: Known) -> Value:
    if a is b or b is NOTHING:
        return a
    if a is NOTHING:
        return b
    if a is REPORTED or b is REPORTED:
        return REPORTED
    if type(a) is Number and type(b) is Number:
        return join_numbers(a, b, known)
    if type(a) is Bounded and type(b) is Bounded:
        if a.info is not b.info:
            return Tangle() if a.private or b.private else PUBLIC
        limit = _join_limits(a.limit, b.limit, a.has_norms, known)
        length, block = a.length if a.length == b.length else None, a.block if a.block is b.block else None
        return Bounded(
            a.info, limit, a.private, a.has_norms, a.maybe_public or b.maybe_public, a.vague or b.vague, length, block
        )
    if type(a) is Collection and type(b) is Collection:
        return _join_collections(a, b, known)
    if type(a) is Record and type(b) is Record and list(a.fields) == list(b.fields) and a.is_tuple == b.is_tuple:
        return Record({name: join(value, b.fields[name], known) for name, value in a.fields.items()}, a.is_tuple)
    if type(a) is Callee and type(b) is Callee and a.receiver == b.receiver:
        return Callee(a.choices + tuple(choice for choice in b.choices if choice not in a.choices), a.receiver)
    if type(a) in CALLABLE and type(b) in CALLABLE and a != b:
        first, second = (side.options if type(side) is Either else (side,) for side in (a, b))
        return Either(first + tuple(option for option in second if option not in first))
    if type(a) in CALLABLE and a == b:
        return a
    for one, other in ((a, b), (b, a)):
        if other is NONE and type(one) is Collection:
            return one if one.maybe_none else replace(one, maybe_none=True, text=None, path=None)
        if other is NONE and (type(one) in (Bounded, Callee) or is_guarded(one)):
            return one
        if type(one) is Collection and not is_guarded(other):
            # Its sites stay, since a change through this value may change a container that is relied on.
            item, held = join(one.item, PUBLIC, known), sites_in(other)
            opaque = one.opaque or bool(held)
            return Collection(one.kind, item, sites=one.sites | held, foreign=True, opaque=opaque, runs_code=True)
    for one, other in ((a, b), (b, a)):
        # What it holds may be changed through the joined value, so that must keep their sites.
        if type(one) in (Record, Partial, Either) and not is_guarded(a) and not is_guarded(b):
            if sites := frozenset().union(*map(sites_in, (a, b))):
                return Collection("iterator", PUBLIC, sites=sites, foreign=True, opaque=True, runs_code=True)
        if type(one) is Bounded and one.private and (type(other) is Number or is_unknown(other)):
            return replace(one, maybe_public=True)
    if is_guarded(a) or is_guarded(b):
        return Tangle()
    return a if a == b else unknown([a, b], integer=is_whole(a) and is_whole(b))


def join_all(values: Iterable[Value], known: Known) -> Value:
    joined: Value = NOTHING
    for value in values:
        joined = join(joined, value, known)
    return joined


def join_numbers(a: Number, b: Number, known: Known) -> Number:
    if a == b:
        return a if a.error >= b.error else b
    signed = is_non_negative(a, known) and is_non_negative(b, known)
    same = a.exact and b.exact and a.formula == b.formula
    largest = maximum([a.formula, b.formula], known)
    return Number(largest, a.integer and b.integer, same, signed, error=max(a.error, b.error))


def larger(a: Formula | None, b: Formula | None, known: Known) -> Formula | None:
    return None if a is None or b is None else a if a == b else maximum([a, b], known)


def tighter(a: Formula | None, b: Formula | None, known: Known) -> Formula | None:
    return a if b is None or (a is not None and at_most(a, b, known)) else b


def _join_limits(a: Limit, b: Limit, has_norms: bool, known: Known) -> Limit:
    if a == b:
        return a
    why = a.why or b.why
    if has_norms:
        norms = {name: larger(bound, b.facts[name], known) for name, bound in a.facts.items() if name in b.facts}
        return Limit(next(iter(norms.values())), norms, why=why)
    main = larger(a.value, b.value, known)
    if a.by != b.by:
        return Limit(main, why=why)
    if a.parameters != b.parameters and main is not None and main.symbol in a.parameters | b.parameters:
        return Limit(None, why="It may be a parameter, or another value with that bound")
    facts = {name: larger(a.fact(name, a.by), b.fact(name, b.by), known) for name in {*a.facts, *b.facts}}
    return Limit(main, facts, a.by, a.parameters | b.parameters, why)


def _join_collections(a: Collection, b: Collection, known: Known) -> Value:
    item = join(a.item, b.item, known)
    if (a.kind == "mapping") != (b.kind == "mapping"):
        if is_guarded(item):
            return Tangle()
        item = join(item, PUBLIC, known)
    length = None if a.length is None or b.length is None else join_numbers(a.length, b.length, known)
    items = None
    if a.items is not None and b.items is not None and len(a.items) == len(b.items) and a.keys == b.keys:
        items = tuple(join(x, y, known) for x, y in zip(a.items, b.items, strict=True))
    kind = a.kind if a.kind == b.kind else "iterator" if "iterator" in (a.kind, b.kind) else "sequence"
    if a.kind != b.kind and "array" in (a.kind, b.kind):  # their operators differ
        kind, length, items = "iterator", None, None
    made = Collection(kind, item, length, items, a.sites | b.sites, a.foreign or b.foreign, a.why or b.why, a.keys)
    made.maybe_none = a.maybe_none or b.maybe_none
    made.opaque, made.runs_code = a.opaque or b.opaque, a.runs_code or b.runs_code
    if a.sites == b.sites and a.length == b.length:
        made.counted, made.seen = a.counted and b.counted, a.seen if a.seen == b.seen else None
        made.series = a.series if a.series == b.series else None
    return made


def widen(old: Value, new: Value, known: Known, why: str) -> Value:
    """A join that gives up whatever changed, so that repeating it ends."""
    joined = join(old, new, known)
    return old if joined == old else joined if old is NOTHING else _forget(old, joined, why)


def _forget(old: Value, joined: Value, why: str) -> Value:
    if joined == old:
        return old
    match joined:
        case Number():
            return Public(why, joined.integer)
        case Bounded() if isinstance(old, Bounded) and old.limit != joined.limit:
            return replace(joined, limit=Limit(None, dict.fromkeys(joined.limit.facts), joined.limit.by, why=why))
        case Either() if isinstance(old, Either):
            return Tangle() if is_guarded(joined) or sites_in(joined) else PUBLIC
        case Record() if isinstance(old, Record):
            return replace(
                joined, fields={name: _forget(old.fields[name], v, why) for name, v in joined.fields.items()}
            )
        case Collection() if isinstance(old, Collection):
            item = joined.item if old.item is NOTHING else _forget(old.item, joined.item, why)
            items = None
            if old.items is not None and joined.items is not None:
                items = tuple(_forget(x, y, why) for x, y in zip(old.items, joined.items, strict=True))
            return replace(joined, item=item, items=items, length=old.length if old.length == joined.length else None)
    return joined
