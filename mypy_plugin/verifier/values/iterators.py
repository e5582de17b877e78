"""Lengths and items of ranges and of the lazy iterators in the standard library."""

from __future__ import annotations

import math
from collections.abc import Sequence

from typedp.algebra.order import at_most

from ..walk import Walk
from .arithmetic import binary, count, is_non_negative, range_length
from .containers import MAX_ITEMS, at_most_as_long, concatenated, frozen, length_of
from .kinds import PUBLIC, REPORTED, Collection, Number, Public, Value

_UNKNOWN_END = "Cap it, as in range(min(n, 10)), or put the loop inside dp.at_most(...)"


def ranged(walk: Walk, values: Sequence[Value]) -> Value:
    length = range_length(values, walk.known)
    if length is REPORTED:
        return REPORTED
    if type(length) is not Number:
        return Collection("sequence", PUBLIC, why=(length.why if type(length) is Public else None) or _UNKNOWN_END)
    whole = [value.actual for value in values if type(value) is Number and isinstance(value.actual, int)]
    varies = Public("It changes from one pass of the loop to the next")
    made = Collection("sequence", varies, length)
    if len(whole) == len(values) and isinstance(length.actual, int) and length.actual <= MAX_ITEMS:
        made.items = tuple(map(count, range(*whole)))
    elif len(values) < 3:
        start, stop = [count(0), *values][-2:]
        if type(start) is Number and type(stop) is Number:
            made.item = Number(stop.formula - 1, True, False, is_non_negative(start, walk.known))
    return made


def _lazy(
    walk: Walk, sources: Sequence[Collection], length: Value | None, item: Value, items: Sequence[Value] | None = None
) -> Collection:
    """An iterator may have been used up in part, so its length is only an upper bound. It sees later changes."""
    sites = frozenset(site for source in sources for site in source.sites) - walk.sites.shared
    most = at_most_as_long(walk, length) if type(length) is Number else None
    why = next((source.why for source in sources if source.why), None)
    return Collection("iterator", item, most, None if items is None else tuple(items), sites, True, why, is_view=True)


def backwards(walk: Walk, source: Collection) -> Value:
    return _lazy(walk, [source], source.length, source.item, source.placed and source.placed[::-1])


def enumerated(walk: Walk, source: Collection, start: Value) -> Value:
    items = source.placed and [
        frozen(walk, [binary("+", start, count(i), walk.known), item]) for i, item in enumerate(source.placed)
    ]
    return _lazy(walk, [source], source.length, frozen(walk, [PUBLIC, source.item]), items)


def zipped(walk: Walk, sources: Sequence[Collection]) -> Value:
    shortest = None
    for length in (source.length for source in sources if source.length is not None):
        if shortest is None or at_most(length.formula, shortest.formula, walk.known):
            shortest = length
    items = None
    if sizes := [len(source.placed) for source in sources if source.placed is not None]:
        columns = [source.placed or [source.item] * min(sizes) for source in sources]
        items = [frozen(walk, row) for row in zip(*columns, strict=False)][: min(sizes)]
    return _lazy(walk, sources, shortest, frozen(walk, [source.item for source in sources]), items)


def product(walk: Walk, sources: Sequence[Collection]) -> Value:
    length: Value = count(1)
    for source in sources:
        length = binary("*", length, length_of(walk, source), walk.known)
    return _lazy(walk, sources, length, frozen(walk, [source.item for source in sources]))


def chained(walk: Walk, sources: Sequence[Collection]) -> Value:
    whole = concatenated(walk, sources)
    return _lazy(walk, sources, whole.length, whole.item, whole.items)


def pairwise(walk: Walk, source: Collection) -> Value:
    length = binary("-", length_of(walk, source), count(1), walk.known)
    return _lazy(walk, [source], length, frozen(walk, [source.item, source.item]))


def first_items(walk: Walk, source: Collection, stop: Value) -> Value:
    return _lazy(walk, [source], stop if type(stop) is Number else source.length, source.item)


def combinations(walk: Walk, source: Collection, size: Value) -> Value | None:
    total = None if source.length is None else source.length.formula.constant
    if total is None or type(size) is not Number or not isinstance(size.actual, int):
        return None
    if not (0 <= size.actual <= 8 and 0 <= total < 2**32):
        return None
    return _lazy(walk, [source], count(math.comb(int(total), size.actual)), frozen(walk, [source.item] * size.actual))
