"""Lengths and items of ranges and of the lazy iterators in the standard library."""

from __future__ import annotations

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

from typedp.algebra.formula import ONE
from typedp.algebra.order import at_most

from ..walk import Walk
from .arithmetic import binary, count, is_non_negative, range_length
from .containers import MAX_ITEMS, at_most_as_long, concatenated, frozen, length_of
from .kinds import PUBLIC, REPORTED, Collection, Number, Public, Series, Value
from .lattice import join_all
from .series import is_unsigned, of_indices
from .sharing import lengths_now
from .symbols import named

_UNKNOWN_END = "Cap it, as in range(min(n, 10)), or put the loop inside dp.at_most(...)"


def ranged(walk: Walk, values: Sequence[Value]) -> Value:
    length = range_length(values, walk.known)
    if length is REPORTED:
        return REPORTED
    if type(length) is not Number:
        return Collection("sequence", PUBLIC, why=(length.why if type(length) is Public else None) or _UNKNOWN_END)
    whole = [value.actual for value in values if type(value) is Number and isinstance(value.actual, int)]
    varies = Public("It changes from one pass of the loop to the next", integer=True)
    made = Collection("sequence", varies, length)
    if len(whole) == len(values) and isinstance(length.actual, int) and length.actual <= MAX_ITEMS:
        made.items = tuple(map(count, range(*whole)))
    elif len(values) < 3:
        start, stop = [count(0), *values][-2:]
        if type(start) is Number and type(stop) is Number:
            made.item = Number(stop.formula - 1, True, False, is_non_negative(start, walk.known))
            made.series = of_indices(start.actual) if isinstance(start.actual, int) else None
    return made


def lazy(
    walk: Walk,
    sources: Sequence[Collection],
    length: Value | None,
    item: Value,
    items: Sequence[Value] | None = None,
    series: Series | None = None,
) -> Collection:
    """An iterator may have been used up in part, so its length is only an upper bound. It sees later changes."""
    sites = frozenset(site for source in sources for site in source.sites) - walk.sites.shared
    most = at_most_as_long(walk, length) if type(length) is Number else None
    why = next((source.why for source in sources if source.why), None)
    made = Collection("iterator", item, most, None if items is None else tuple(items), sites, True, why, is_view=True)
    made.seen, made.runs_code = lengths_now(walk, sites), any(source.runs_code for source in sources)
    made.series = series if series is not None and series.total is not None else None
    return made


def _in_rows(walk: Walk, sources: Sequence[Collection]) -> Series | None:
    """The weights of one of the sources, if each item of it goes into one row with the others' items."""
    weighted = [(at, series) for at, source in enumerate(sources) if (series := source.series) and series.total]
    if not weighted:
        return None
    place, series = max(weighted, key=lambda pair: is_unsigned(walk, pair[1]))  # only such weights can be shares
    row = [series.item if at == place else other.item for at, other in enumerate(sources)]
    # A pass puts its own weight only in the places of a row, so what covers them all must not name the weight.
    anywhere = join_all((source.item for source in sources), walk.known)
    return series._replace(item=replace(frozen(walk, row), item=anywhere), complete=False)


def backwards(walk: Walk, source: Collection) -> Value:
    return lazy(walk, [source], source.length, source.item, source.placed and source.placed[::-1], source.series)


def enumerated(walk: Walk, source: Collection, start: Value) -> Value:
    items = source.placed and [
        frozen(walk, [binary("+", start, count(i), walk.known), item]) for i, item in enumerate(source.placed)
    ]
    series = _in_rows(walk, [Collection("iterator", PUBLIC), source])
    return lazy(walk, [source], source.length, frozen(walk, [PUBLIC, source.item]), items, series)


def zipped(walk: Walk, sources: Sequence[Collection]) -> Value:
    shortest = None
    for length in (source.length for source in sources if source.length is not None):
        if shortest is None or at_most(length.formula, shortest.formula, walk.known):
            shortest = length
    items = None
    if sizes := [len(source.placed) for source in sources if source.placed is not None]:
        columns = [source.placed or [source.item] * min(sizes) for source in sources]
        items = [frozen(walk, row) for row in zip(*columns, strict=False)][: min(sizes)]
    return lazy(
        walk, sources, shortest, frozen(walk, [source.item for source in sources]), items, _in_rows(walk, sources)
    )


def product(walk: Walk, sources: Sequence[Collection]) -> Value:
    length: Value = count(1)
    for source in sources:
        length = binary("*", length, length_of(walk, source), walk.known)
    items = None
    if all(source.placed is not None for source in sources) and _is_few(length):
        items = [frozen(walk, row) for row in itertools.product(*(source.placed or () for source in sources))]
    return lazy(walk, sources, length, frozen(walk, [source.item for source in sources]), items)


def _is_few(length: Value) -> bool:
    return type(length) is Number and length.actual is not None and length.actual <= MAX_ITEMS


def chained(walk: Walk, sources: Sequence[Collection]) -> Value:
    whole = concatenated(walk, sources)
    return lazy(walk, sources, whole.length, whole.item, whole.items)


def pairwise(walk: Walk, source: Collection) -> Value:
    length = binary("-", length_of(walk, source), count(1), walk.known)
    return lazy(walk, [source], length, frozen(walk, [source.item, source.item]))


def first_items(walk: Walk, source: Collection, stop: Value) -> Value:
    return lazy(walk, [source], stop if type(stop) is Number else source.length, source.item)


def selections(walk: Walk, source: Collection, size: Value, how: str) -> Value | None:
    """`combinations`, `permutations` or `combinations_with_replacement`: a polynomial in the source's length."""
    total = length_of(walk, source)
    if type(total) is not Number or type(size) is not Number or size.actual not in range(9):
        return None
    chosen, whole = int(size.formula.constant or 0), total.formula
    if not total.exact and whole.constant is None:
        total = named(walk, total, "len(...)") if walk.symbols is not None else total
        if not total.exact:
            return None
        whole = total.formula
    ways = ONE / (1 if how == "permutations" else math.factorial(chosen))
    for taken in range(chosen):
        ways *= whole + (taken if how.endswith("replacement") else -taken)
    return lazy(walk, [source], Number(ways, True), frozen(walk, [source.item] * chosen))
