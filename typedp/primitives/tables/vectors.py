"""Row-wise expressions over several columns."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

from typedp.primitives.tables import operations
from typedp.primitives.tables.columns import Col, common_schema
from typedp.primitives.tables.expressions import Expression

Of = TypeVar("Of")


def dot(columns: Sequence[Col[float, Of]], weights: Iterable[float]) -> Col[float, Of]:
    """The sum of each column times its public weight. Null if any column is null."""
    nodes, factors = _nodes(columns), [operations.literal(weight, "float") for weight in weights]
    if len(nodes) != len(factors):
        raise ValueError(f"dot got {len(nodes)} columns but {len(factors)} weights")
    terms = [operations.real("multiply", node, factor) for node, factor in zip(nodes, factors, strict=True)]
    total = operations.fold(lambda first, second: operations.real("add", first, second), terms)
    return Col(total, common_schema(columns))


def argmin(columns: Sequence[Col[float, Of]]) -> Col[int, Of]:
    """The position of the smallest column, the first of several equal ones. Null if any column is null."""
    return _winner(columns, largest=False)


def argmax(columns: Sequence[Col[float, Of]]) -> Col[int, Of]:
    """The position of the largest column, the first of several equal ones. Null if any column is null."""
    return _winner(columns, largest=True)


def _winner(columns: Sequence[Col[float, Of]], *, largest: bool) -> Col[int, Of]:
    def better(
        first: tuple[Expression, Expression], second: tuple[Expression, Expression]
    ) -> tuple[Expression, Expression]:
        ordered = (first[0], second[0]) if largest else (second[0], first[0])
        second_wins = operations.compare("less", *ordered)
        return operations.choose(second_wins, second[0], first[0]), operations.choose(second_wins, second[1], first[1])

    entries = [(node, operations.literal(position)) for position, node in enumerate(_nodes(columns))]
    value, position = operations.fold(better, entries)
    # A single column meets no comparison that would pass its null on.
    known = operations.compare("equal", value, value)
    return Col(operations.choose(known, position, position), common_schema(columns))


def _nodes(columns: Sequence[Col[float, Any]]) -> list[Expression]:
    if not all(isinstance(column, Col) for column in columns):
        raise TypeError("This takes a list of columns")
    if not columns:
        raise ValueError("This needs at least one column")
    return [operations.number(column._node) for column in columns]
