"""Keys of one or several columns."""

from typing import Any, TypeAlias, TypeVar

from typedp.primitives.tables.columns import Col
from typedp.primitives.tables.engines.frame import Row
from typedp.primitives.tables.expressions import Expression, named
from typedp.primitives.tables.kinds import restore, store
from typedp.primitives.tables.rows import expression_of

K = TypeVar("K")
R = TypeVar("R")

Key: TypeAlias = Col[K, R] | tuple[Col[object, R], ...]


class KeyColumns:
    """The columns of a key. `prefix` names them in a frame."""

    def __init__(self, key: object, schema: type, prefix: str = "_key") -> None:
        if isinstance(key, list):
            raise TypeError("A key is a column or a tuple of columns, not a list. Its values are a separate argument")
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
