"""Built-in functions whose effect on numbers, lengths and items the verifier knows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from mypy.nodes import ARG_POS, CallExpr, StrExpr

from typedp.algebra.formula import ZERO, Formula
from typedp.algebra.order import at_most

from . import arithmetic
from .arithmetic import binary, constant, count
from .binding import Argument
from .calls import call
from .containers import MAX_ITEMS, allocate, at_most_as_long, frozen, length_of, mapping_values, view
from .lattice import join
from .leaks import escape
from .targets import method
from .values import NOTHING, PUBLIC, REPORTED, Bounded, Callee, Collection, Limit, Number, Public, Value, is_guarded
from .walk import Walk

EAGER = frozenset(
    [
        f"builtins.{name}"
        for name in ("all", "any", "dict", "frozenset", "list", "max", "min", "set", "sorted", "sum", "tuple")
    ]
    + ["math.fsum", "math.prod", "statistics.fmean", "statistics.mean", "statistics.median", "collections.Counter"]
)
"""Functions that use up a generator at once and keep no hold on it."""

READ_ONLY = EAGER | {"builtins.print", "builtins.repr", "builtins.str", "builtins.isinstance", "json.dumps"}

REFLECTION = frozenset(
    [f"builtins.{name}" for name in ("breakpoint", "eval", "exec", "locals")]
    + ["sys._getframe", "inspect.currentframe", "inspect.stack", "gc.get_objects"]
)


def call_builtin(walk: Walk, fullname: str, arguments: Sequence[Argument], node: CallExpr) -> Value | None:
    """None leaves the call to the rule for ordinary functions."""
    if any(argument.kind.is_star() for argument in arguments):
        return None
    plain = [argument for argument in arguments if argument.kind is ARG_POS]
    options = {argument.name: argument for argument in arguments if argument.kind is not ARG_POS}
    values = [argument.value for argument in plain]
    if any(is_guarded(option.value) for option in options.values()):
        return None
    first = values[0] if values else None
    if fullname == "builtins.abs" and type(first) is Bounded and (targets := method(first.info, "__abs__")):
        return call(walk, Callee((targets,)), plain, node)
    if fullname in arithmetic.FUNCTIONS and not options and all(type(value) in (Number, Public) for value in values):
        return arithmetic.function(fullname, values, walk.known)
    views = (view(walk, argument.value, argument.where) for argument in plain)
    match fullname.removeprefix("builtins."), len(values):
        case "fractions.Fraction", 1 if isinstance(node.args[0], StrExpr) and len(text := node.args[0].value) < 40:
            return _fraction(text)
        case "range", 1 | 2 | 3 if not any(map(is_guarded, values)):
            return _range(walk, values)
        case "len", 1 if type(first) is Collection:
            return length_of(walk, first)
        case "tuple", 1:
            return replace(_drained(next(views)), sites=frozenset(), foreign=False)
        case "list", 0 | 1:
            return allocate(walk, node, _drained(next(views, frozen(walk, []))))
        case "sorted", 1 if first is not None and not is_guarded(first):
            if options.get("key") is not None:
                escape(walk, view(walk, first, node).item, node, "is passed on")
            return allocate(walk, node, replace(next(views), kind="sequence", items=None, text=None))
        case "dict", 0 | 1 if not options:
            item = mapping_values(walk, first, plain[0].where) if first is not None else NOTHING
            return allocate(
                walk, node, Collection("mapping", item, at_most_as_long(walk, next(views, frozen(walk, [])).length))
            )
        case "reversed", 1:
            return _lazy(walk, source := next(views), source.item, None)
        case "enumerate", 1 | 2 if not any(map(is_guarded, values[1:])):
            return _enumerate(walk, next(views), (values[1:] or [a.value for a in options.values()] or [count(0)])[0])
        case "zip", size if size:
            return _zip(walk, list(views))
        case "itertools.product", size if size and not options:
            return _product(walk, list(views))
        case "sum", 1 | 2 if type(first) is Collection and not options:
            return _sum(walk, next(views), values[1] if values[1:] else count(0))
    return None


def _drained(source: Collection) -> Collection:
    """An iterator may have lost its first items, so their places are not known."""
    return replace(source, kind="sequence", items=None if source.kind == "iterator" else source.items, text=None)


def _fraction(text: str) -> Value:
    try:
        return (
            constant(Fraction(text)) if "e" not in text.lower() or len(text.lower().partition("e")[2]) < 4 else PUBLIC
        )
    except (ValueError, ZeroDivisionError):
        return PUBLIC


def _range(walk: Walk, values: Sequence[Value]) -> Value:
    length = arithmetic.range_length(values, walk.known)
    if length is REPORTED:
        return REPORTED
    if type(length) is not Number:
        return Collection("sequence", PUBLIC, why=length.why if type(length) is Public else None)
    whole = [value.actual for value in values if type(value) is Number and isinstance(value.actual, int)]
    varies = Public("It changes from one pass of the loop to the next")
    made = Collection("sequence", varies, length)
    if len(whole) == len(values) and isinstance(length.actual, int) and length.actual <= MAX_ITEMS:
        made.items = tuple(map(count, range(*whole)))
    return made


def _lazy(walk: Walk, source: Collection, item: Value, items: tuple[Value, ...] | None) -> Collection:
    """An iterator may have been used up in part, so its length is only an upper bound."""
    return Collection("iterator", item, at_most_as_long(walk, source.length), items, source.sites, True, source.why)


def _enumerate(walk: Walk, source: Collection, start: Value) -> Value:
    items = None
    if source.items is not None and source.kind != "iterator":
        items = tuple(
            frozen(walk, [binary("+", start, count(i), walk.known), item]) for i, item in enumerate(source.items)
        )
    return _lazy(walk, source, frozen(walk, [PUBLIC, source.item]), items)


def _zip(walk: Walk, sources: Sequence[Collection]) -> Value:
    shortest = sources[0]
    for source in sources[1:]:
        if source.length is not None and (
            shortest.length is None or at_most(source.length.formula, shortest.length.formula, walk.known)
        ):
            shortest = source
    items = None
    if all(source.items is not None and source.kind != "iterator" for source in sources):
        items = tuple(frozen(walk, row) for row in zip(*(source.items or () for source in sources), strict=False))
    return _lazy(walk, shortest, frozen(walk, [source.item for source in sources]), items)


def _product(walk: Walk, sources: Sequence[Collection]) -> Value:
    length: Value = count(1)
    for source in sources:
        length = binary("*", length, length_of(walk, source), walk.known)
    whole = Collection("iterator", PUBLIC, length if type(length) is Number else None)
    return _lazy(walk, whole, frozen(walk, [source.item for source in sources]), None)


def _sum(walk: Walk, source: Collection, start: Value) -> Value | None:
    if not source.private and not start.private:
        if source.items is None or source.kind == "iterator" or not all(type(item) is Number for item in source.items):
            return None
        for item in source.items:
            start = binary("+", start, item, walk.known)
        return start
    total = join(source.item, start, walk.known)
    if type(total) is not Bounded or not total.has_norms:
        return None
    # The bounds add up, where mypy's type for the sum is that of one item.
    times = length_of(walk, source)
    own = start.limit.facts if type(start) is Bounded else {}
    each = source.item.limit.facts if type(source.item) is Bounded else {}
    facts: dict[str, Formula | None] = {}
    for norm in total.limit.facts:
        first, more = own.get(norm, ZERO), each.get(norm, ZERO)
        facts[norm] = None
        if first is not None and more is not None and type(times) is Number:
            facts[norm] = first + more * times.formula
    limit = Limit(next(iter(facts.values())), facts, why="It sums a number of values that is not known")
    return replace(
        total, limit=limit, maybe_public=not start.private or (type(start) is Bounded and start.maybe_public)
    )
