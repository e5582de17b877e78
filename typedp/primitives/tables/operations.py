"""Builders of expression nodes: they check kinds, widen operands and keep NaN from being seen."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from datetime import timedelta
from itertools import pairwise
from typing import Any, Final, TypeVar

from typedp.primitives.tables.expressions import Expression, constant
from typedp.primitives.tables.kinds import CALENDAR_RANGE, MICROSECONDS_PER_DAY, Kind, common_kind, kind_of, store

Item = TypeVar("Item")

MAX_EDGES: Final = 10_000


def literal(value: object, beside: Kind | None = None) -> Expression:
    """A public value as a node. `beside` is the kind of the column that it meets."""
    if value is None:
        raise TypeError("None is not a value to compute with. Use .is_null() or .fill_null(value)")
    kind = kind_of(value)
    kind = (beside and common_kind(kind, beside)) or kind
    return constant(store(value, kind), kind)


def null_like(node: Expression) -> Expression:
    return constant(None, node.kind)


def widen(node: Expression, kind: Kind) -> Expression:
    if node.kind == kind:
        return node
    if common_kind(node.kind, kind) != kind:
        raise TypeError(f"This needs a column of {kind}, not of {node.kind}")
    if kind == "datetime":
        return Expression("small_multiply", kind, node, constant(MICROSECONDS_PER_DAY, "int"))
    return Expression("to_int" if kind == "int" else "to_float", kind, node)


def unify(first: Expression, second: Expression) -> tuple[Expression, Expression]:
    kind = common_kind(first.kind, second.kind)
    if kind is None:
        raise TypeError("Cannot compare or combine {} with {}".format(*sorted((first.kind, second.kind))))
    return widen(first, kind), widen(second, kind)


def number(node: Expression) -> Expression:
    """`node` as an int or a float. A boolean counts as 0 or 1."""
    if node.kind not in ("bool", "int", "float"):
        raise TypeError(f"This needs a column of numbers, not of {node.kind}")
    return widen(node, "int") if node.kind == "bool" else node


def real(op: str, *operands: Expression) -> Expression:
    """A float operation that passes NaN on, so that a chain of them needs only one guard."""
    floats = [widen(number(operand), "float") for operand in operands]
    return Expression("nan_to_null", "float", Expression(op, "float", *map(unguarded, floats)))


def unguarded(node: Expression) -> Expression:
    """`node`, except that it may give NaN for null."""
    return node.operands[0] if node.op == "nan_to_null" else node


def arithmetic(op: str, *operands: Expression) -> Expression:
    numbers = [number(operand) for operand in operands]
    return Expression(op, "int", *numbers) if all(node.kind == "int" for node in numbers) else real(op, *numbers)


def floor_divide(first: Expression, second: Expression) -> Expression:
    first, second = unify(number(first), number(second))
    if first.kind == "int":
        return Expression("floor_divide", "int", first, second)
    return real("floor", real("divide", first, second))


def modulo(first: Expression, second: Expression) -> Expression:
    first, second = unify(number(first), number(second))
    if first.kind == "int":
        return Expression("modulo", "int", first, second)
    return real("subtract", first, real("multiply", second, floor_divide(first, second)))


def power(base: Expression, exponent: int) -> Expression:
    """By multiplication, since engines round `pow` differently."""
    if not isinstance(exponent, int) or not 1 <= exponent <= 64:
        raise ValueError("An exponent is a whole number from 1 to 64. For others use .sqrt(), .exp() and .log()")
    return fold(lambda first, second: arithmetic("multiply", first, second), [number(base)] * exponent)


def absolute(node: Expression) -> Expression:
    node = number(node)
    return choose(compare("less", node, literal(0, node.kind)), arithmetic("negate", node), node)


def floor(node: Expression) -> Expression:
    node = number(node)
    return node if node.kind == "int" else Expression("to_int", "int", real("floor", node))


def sigmoid(node: Expression) -> Expression:
    one = constant(1.0, "float")
    return real("divide", one, real("add", one, real("exp", real("negate", node))))


def compare(op: str, first: Expression, second: Expression) -> Expression:
    return Expression(op, "bool", *unify(first, second))


def logic(op: str, *operands: Expression) -> Expression:
    return Expression(op, "bool", *(widen(operand, "bool") for operand in operands))


def is_null(node: Expression) -> Expression:
    while node.op in ("clip", "to_float"):  # these neither make nor remove a null
        (node,) = node.operands
    return Expression("is_null", "bool", node)


def is_present(node: Expression) -> Expression:
    return logic("not", is_null(node))


def choose(condition: Expression, then: Expression, otherwise: Expression) -> Expression:
    then, otherwise = unify(then, otherwise)
    return Expression("if", then.kind, widen(condition, "bool"), then, otherwise)


def fill_null(node: Expression, fallback: Expression) -> Expression:
    node, fallback = unify(node, fallback)
    return Expression("fill_null", node.kind, node, fallback)


def is_in(node: Expression, values: Iterable[object]) -> Expression:
    if isinstance(values, str):
        raise TypeError(f"is_in takes a collection of values, such as [{values!r}]")
    literals = [literal(value, node.kind) for value in values]
    for value in literals:
        node, _ = unify(node, value)
    stored = {_restored_as(value, node.kind) for value in literals}
    return Expression("is_in", "bool", node, settings=(tuple(sorted(stored)),))


def lookup(node: Expression, mapping: Mapping[Any, object]) -> Expression:
    entries = {store(key, node.kind): value for key, value in mapping.items() if value is not None}
    if None in entries:
        raise TypeError("None cannot be a key of a lookup. Use .fill_null(value) first")
    if not entries:
        raise ValueError("A lookup needs at least one entry")
    kind = kind_of(next(iter(entries.values())))
    for value in entries.values():
        wider = common_kind(kind, kind_of(value))
        if wider is None:
            raise TypeError(f"The values of a lookup must have one type, but these mix {kind} and {kind_of(value)}")
        kind = wider
    return Expression("lookup", kind, node, settings=(tuple(entries), tuple(store(v, kind) for v in entries.values())))


def bins(node: Expression, edges: Iterable[object]) -> Expression:
    if not isinstance(edges, Iterable):
        raise TypeError(f"bins takes a list of edges, such as [18, 40, 65], not {edges!r}")
    literals = [literal(edge, node.kind) for edge in edges]
    if not 1 <= len(literals) <= MAX_EDGES:
        raise ValueError(f"bins takes from 1 to {MAX_EDGES:,} edges")
    node = node if node.kind in ("date", "datetime") else number(node)
    for edge in literals:
        node, _ = unify(node, edge)
    stored = tuple(_restored_as(edge, node.kind) for edge in literals)
    if any(low >= high for low, high in pairwise(stored)):
        raise ValueError("The edges of bins must increase")
    return Expression("bins", "int", node, settings=(stored,))


def labelled(binned: Expression, labels: Sequence[object]) -> Expression:
    """A label in place of each number that `bins` gives."""
    needed = len(binned.settings[0]) + 1
    if isinstance(labels, str) or len(labels) != needed:
        raise ValueError(f"These edges need a list of {needed} labels, from below the first edge to beyond the last")
    return lookup(binned, dict(enumerate(labels)))


def text(op: str, kind: Kind, node: Expression, *settings: str | int) -> Expression:
    checked = tuple(store(value, "str") if isinstance(value, str) else store(value, "int") for value in settings)
    return Expression(op, kind, widen(node, "str"), settings=checked)


def days(node: Expression) -> Expression:
    """Days since 1970, as an int."""
    if node.kind not in ("date", "datetime"):
        raise TypeError(f"This needs a column of date or datetime, not of {node.kind}")
    stored = Expression("relabel", "int", node)
    return stored if node.kind == "date" else floor_divide(stored, literal(MICROSECONDS_PER_DAY))


def shifted(node: Expression, duration: timedelta) -> Expression:
    """A date or datetime that much later. Null outside the calendar."""
    if node.kind not in ("date", "datetime"):
        raise TypeError(f"A duration is added to a column of date or datetime, not of {node.kind}")
    steps, rest = divmod(duration, timedelta(days=1) if node.kind == "date" else timedelta(microseconds=1))
    if rest:
        raise ValueError(f"A column of date moves by whole days, not by {duration}")
    first, last = CALENDAR_RANGE[node.kind]
    steps = min(max(steps, first - last - 1), last - first + 1)
    moved = Expression("small_add", node.kind, node, constant(steps, "int"))
    ends = (moved, constant(last, node.kind)) if steps >= 0 else (constant(first, node.kind), moved)
    return choose(compare("less_or_equal", *ends), moved, null_like(node))


def clock(node: Expression, seconds: int, period: int) -> Expression:
    """The number of whole units of `seconds` in a datetime, modulo `period`."""
    microseconds = Expression("relabel", "int", widen(node, "datetime"))
    return modulo(floor_divide(microseconds, literal(seconds * 10**6)), literal(period))


def presence(node: Expression) -> Expression:
    """1 where the value is not null, else 0."""
    return choose(is_null(node), constant(0, "int"), constant(1, "int"))


def is_presence(node: Expression) -> bool:
    return node.op == "if" and node.operands[1:] == (constant(0, "int"), constant(1, "int"))


def fold(combine: Callable[[Item, Item], Item], items: Sequence[Item]) -> Item:
    """Combine neighbours pairwise, which keeps the tree shallow."""
    if len(items) == 1:
        return items[0]
    middle = len(items) // 2
    return combine(fold(combine, items[:middle]), fold(combine, items[middle:]))


def _restored_as(value: Expression, kind: Kind) -> Any:
    """The stored value of a constant, after widening it to `kind`."""
    (stored,) = value.settings
    if kind == "datetime":
        return stored * MICROSECONDS_PER_DAY if value.kind == "date" else stored
    return stored if kind == "date" else store(stored, kind)
