"""Built-in functions whose effect on numbers, lengths and items the verifier knows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from mypy.nodes import ARG_POS, CallExpr, StrExpr

from typedp.algebra.formula import ONE, ZERO, Formula
from typedp.algebra.order import at_most

from ...signatures.targets import method
from ..facts import Least
from ..rules.leaks import escape
from ..values import arithmetic, iterators
from ..values.arithmetic import constant, count
from ..values.arrays import made_by_numpy
from ..values.containers import allocate, at_most_as_long, frozen, length_of, mapping_values, view
from ..values.kinds import (
    CALLABLE,
    NONE,
    NOTHING,
    PUBLIC,
    REPORTED,
    Bounded,
    Callee,
    Collection,
    Limit,
    Number,
    Value,
    is_guarded,
    is_unknown,
)
from ..values.lattice import join
from ..values.measuring import sum_of
from ..values.series import least_weight
from ..values.sharing import run_unknown_code
from ..values.symbols import named
from ..walk import Walk
from .binding import Argument
from .checked_calls import call
from .side_effects import is_inert_function
from .stated_bounds import check_key

EAGER = frozenset(
    [
        f"builtins.{name}"
        for name in ("all", "any", "dict", "frozenset", "list", "max", "min", "set", "sorted", "sum", "tuple")
    ]
    + [f"statistics.{name}" for name in ("fmean", "mean", "median", "pstdev", "pvariance", "stdev", "variance")]
    + ["math.fsum", "math.prod", "collections.Counter", "numpy._core.multiarray.fromiter"]
)
"""Functions that use up a generator at once and keep no hold on it."""

_LOG_CALLS = ("debug", "info", "warning", "error", "exception", "critical", "log")
_READ_ONLY = EAGER.union(
    [f"builtins.{name}" for name in ("format", "isinstance", "print", "repr", "str")],
    [f"{owner}.{name}" for owner in ("logging", "logging.Logger") for name in _LOG_CALLS],
    ["json.dump", "json.dumps", "pprint.pprint", "numpy._core.multiarray.array", "numpy._core.multiarray.asarray"],
)
_RETURN_AN_ARGUMENT = ("builtins.max", "builtins.min", "builtins.sum", "math.prod")

REFLECTION = frozenset(
    [f"builtins.{name}" for name in ("breakpoint", "eval", "exec", "locals")]
    + ["sys._getframe", "inspect.currentframe", "inspect.stack", "gc.get_objects"]
)


def only_reads(fullname: str, arguments: Sequence[Argument]) -> bool:
    """Whether the function neither changes a container that it is given nor hands it back."""
    if fullname in _RETURN_AN_ARGUMENT:
        return sum(argument.name != "key" for argument in arguments) == 1
    if fullname == "builtins.dict":  # it holds what it is given by keyword
        return all(argument.name is None for argument in arguments)
    if fullname.startswith("numpy."):  # of an array, these may give the array itself
        kinds = (argument.value.kind for argument in arguments if type(argument.value) is Collection)
        return fullname in _READ_ONLY and {"array", "iterator"}.isdisjoint(kinds)
    return fullname in _READ_ONLY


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
    if fullname in arithmetic.FUNCTIONS and not options and all(type(v) is Number or is_unknown(v) for v in values):
        return _arithmetic(walk, fullname, values)
    if fullname.startswith("numpy.") and not any(map(is_guarded, values)):
        keywords = {name or "": option.value for name, option in options.items()}
        return made_by_numpy(walk, fullname.rpartition(".")[2], values, keywords, node)
    if any(value is REPORTED for value in values):
        return REPORTED
    views = (view(walk, argument.value, argument.where) for argument in plain)
    match fullname.removeprefix("builtins."), len(values):
        case "fractions.Fraction", 1 if isinstance(node.args[0], StrExpr) and len(text := node.args[0].value) < 40:
            return _fraction(text)
        case "range", 1 | 2 | 3 if not any(map(is_guarded, values)):
            return iterators.ranged(walk, values)
        case "len", 1 if type(first) is Collection:
            return length_of(walk, first)
        case "isinstance", 2 if type(first) is Bounded and not is_guarded(values[1]):
            return PUBLIC  # a value's class is public
        case "tuple", 1:
            return _drained(next(views))
        case "list", 0 | 1:
            return allocate(walk, node, _drained(next(views, frozen(walk, []))))
        case "sorted" | "set" | "frozenset" as name, 1 if not is_guarded((source := next(views)).item):
            if (key := options.get("key")) is not None:
                escape(walk, source.item, node, "is passed on")
                check_key(walk, values[0], plain[0].where, key)
                if type(escape(walk, key.value, node, "is passed on")) in CALLABLE and not is_inert_function(walk, key):
                    run_unknown_code(walk)
            length = source.length if name == "sorted" else at_most_as_long(walk, source.length)
            series = _drained(source).series if name == "sorted" and source.series and source.series.total else None
            return allocate(walk, node, Collection("sequence", source.item, length, why=source.why, series=series))
        case "dict", 0 | 1 if not options:
            item = mapping_values(walk, first, plain[0].where) if first is not None else NOTHING
            return allocate(
                walk, node, Collection("mapping", item, at_most_as_long(walk, next(views, frozen(walk, [])).length))
            )
        case "reversed", 1:
            return iterators.backwards(walk, next(views))
        case "enumerate", 1 | 2 if not any(map(is_guarded, values[1:])):
            start = (values[1:] or [option.value for option in options.values()] or [count(0)])[0]
            return iterators.enumerated(walk, next(views), start)
        case "zip", size if size:
            return iterators.zipped(walk, list(views))
        case "itertools.product", size if size:
            times = options["repeat"].value if "repeat" in options else count(1)
            is_few = type(times) is Number and times.actual in range(1, 9)
            return (
                iterators.product(walk, list(views) * int(times.formula.constant or 1))
                if is_few and type(times) is Number
                else None
            )
        case "itertools.repeat", 2 if type(values[1]) is Number:
            return iterators.lazy(walk, [], values[1], values[0])
        case "map" | "filter", 2 if not any(map(is_guarded, values)) and type(values[1]) is Collection:
            source = view(walk, values[1], node)
            escape(walk, source.item, node, "is passed on")
            if values[0] is not NONE and not is_inert_function(walk, plain[0]):
                return None
            return iterators.lazy(walk, [source], source.length, PUBLIC if fullname.endswith("map") else source.item)
        case "itertools.chain", size if size:
            return iterators.chained(walk, list(views))
        case "itertools.pairwise", 1:
            return iterators.pairwise(walk, next(views))
        case "itertools.islice", 2 if not is_guarded(values[1]):
            return iterators.first_items(walk, next(views), values[1])
        case "itertools.combinations" | "itertools.permutations" | "itertools.combinations_with_replacement", 2:
            return iterators.selections(walk, next(views), values[1], fullname.removeprefix("itertools."))
        case "min", 1 if type(first) is Collection and not options and first.series and first.kind != "iterator":
            return least_weight(walk, next(views))
        case "max" | "min", 1 if type(first) is Collection and not options and (items := next(views).placed):
            numbers = len(items) > 1 and all(type(item) is Number for item in items)
            return _arithmetic(walk, fullname, items) if numbers else None
        case "sum" | "math.fsum", 1 | 2 if type(first) is Collection and not options:
            return _sum(walk, next(views), values[1] if values[1:] else count(0))
    return None


def _drained(source: Collection) -> Collection:
    series = source.series and source.series._replace(complete=source.series.complete and source.kind != "iterator")
    return Collection("sequence", source.item, source.length, source.placed, why=source.why, series=series)


def _arithmetic(walk: Walk, fullname: str, values: Sequence[Value]) -> Value:
    """A walk that keeps facts gives a minimum a symbol, where it cannot tell which argument that is."""
    result = arithmetic.function(fullname, values, walk.known)
    if fullname != "builtins.min" or walk.symbols is None or type(result) is not Number or result.exact:
        return result
    least, *others = (named(walk, value, "min(...)") for value in values)
    for other in others:
        bound = arithmetic.function(fullname, [least, other], walk.known) if len(others) > 1 else result
        first, least = least, named(walk, bound, "min(...)")
        if (symbol := least.formula.symbol) is not None and least.formula not in (first.formula, other.formula):
            walk.learn(Least(symbol, first.formula, other.formula))
    return least


def _fraction(text: str) -> Value:
    try:
        return (
            constant(Fraction(text)) if "e" not in text.lower() or len(text.lower().partition("e")[2]) < 4 else PUBLIC
        )
    except (ValueError, ZeroDivisionError):
        return PUBLIC


def _sum(walk: Walk, source: Collection, start: Value) -> Value | None:
    if not source.private and not start.private:
        return sum_of(source, start, walk.known)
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
    filled = type(times) is Number and times.exact and at_most(ONE, times.formula, walk.known)
    surely = [start, *[source.item] * filled]
    return replace(total, limit=limit, maybe_public=not any(type(v) is Bounded and not v.maybe_public for v in surely))
