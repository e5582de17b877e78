"""Keys of one or several columns, and the public lists of their values."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, Final, TypeAlias, TypeVar

from typedp.primitives.tables import operations
from typedp.primitives.tables.columns import Col
from typedp.primitives.tables.engines.frame import Row
from typedp.primitives.tables.expressions import Expression, constant, named
from typedp.primitives.tables.kinds import restore, store
from typedp.primitives.tables.rows import expression_of

K = TypeVar("K")
R = TypeVar("R")

Key: TypeAlias = Col[K, R] | tuple[Col[object, R], ...]

MAX_KEYS: Final = 10_000_000


class KeyColumns:
    """The columns of a key. `prefix` names them in a frame."""

    def __init__(self, key: object, schema: type, prefix: str = "_key") -> None:
        self.is_tuple = isinstance(key, tuple)
        self.nodes = [expression_of(column, schema) for column in (key if isinstance(key, tuple) else (key,))]
        if not self.nodes:
            raise ValueError("A key needs at least one column")
        self.columns = {f"{prefix}{position}": node for position, node in enumerate(self.nodes)}

    @property
    def references(self) -> dict[str, Expression]:
        """The key's columns in a frame that already holds them."""
        return {name: named(name, node.kind) for name, node in self.columns.items()}

    def store(self, key: Any) -> Row:
        if not self.is_tuple:
            return (store(key, self.nodes[0].kind),)
        if not isinstance(key, tuple) or len(key) != len(self.nodes):
            raise TypeError(f"Each key must be a tuple of {len(self.nodes)} values, one for each column, not {key!r}")
        return tuple(store(value, node.kind) for value, node in zip(key, self.nodes, strict=True))

    def restore(self, row: Row) -> Any:
        values = tuple(restore(value, node.kind) for value, node in zip(row, self.nodes, strict=True))
        return values if self.is_tuple else values[0]


class PublicKeys:
    """The values of a key that get a cell or a part each. None stands for null."""

    def __init__(self, key: object, keys: Iterable[Any], schema: type) -> None:
        self.key = KeyColumns(key, schema)
        if isinstance(keys, str):
            raise TypeError(f"keys is a collection of values, such as [{keys!r}]")
        self.values = tuple(islice(keys, MAX_KEYS + 1))
        if len(self.values) > MAX_KEYS:
            raise ValueError(f"There may be at most {MAX_KEYS:,} keys")
        self.positions: dict[Row, int] = {}
        for position, value in enumerate(self.values):
            if self.positions.setdefault(self.key.store(value), position) != position:
                raise ValueError(f"The key {value!r} is listed twice, so its rows would count twice")

    def wanted(self) -> list[list[Any]]:
        """The values that occur in each column of the key."""
        return [list(dict.fromkeys(row[column] for row in self.positions)) for column in range(len(self.key.nodes))]

    def position_of_row(self) -> Expression:
        """The position of a row's key in the list, or null."""
        prefixes: Sequence[Row] = [()]
        position = constant(0, "int")
        # Numbering the prefixes column by column keeps the numbers below len(keys) squared.
        for width, (node, known) in enumerate(zip(self.key.nodes, self.wanted(), strict=True), start=1):
            codes = {value: code for code, value in enumerate(known)}
            earlier = {prefix: code for code, prefix in enumerate(prefixes)}
            prefixes = list(dict.fromkeys(row[:width] for row in self.positions))
            if width == 1:
                position = _code(node, codes)
                continue
            shifted = operations.arithmetic("multiply", position, constant(len(codes), "int"))
            pairs = {earlier[row[:-1]] * len(codes) + codes[row[-1]]: code for code, row in enumerate(prefixes)}
            position = _code(operations.arithmetic("add", shifted, _code(node, codes)), pairs)
        return position


def check_columns(schema: type, key: Key[object, Any], keys: Iterable[object] = ()) -> None:
    """For `validate=`: refuse a column, or a tuple of them, that `schema` lacks, and `keys` that `count_by` would."""
    PublicKeys(key, keys, schema)


def _code(node: Expression, codes: dict[Any, int]) -> Expression:
    known = {value: code for value, code in codes.items() if value is not None}
    # No part is numbered -1.
    code = Expression("lookup", "int", node, settings=(tuple(known), tuple(known.values()))) if known else None
    if None not in codes:
        return code or constant(-1, "int")
    return operations.choose(operations.is_null(node), constant(codes[None], "int"), code or constant(None, "int"))
