"""Joins, and the public tables that they take. The new schema's columns are taken by name from either side."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any, Generic, TypeVar

from typedp.core.errors import PrivacyError
from typedp.primitives.tables import operations
from typedp.primitives.tables.engines.frame import POSITION, SIZE, Frame
from typedp.primitives.tables.expressions import Expression, constant, named
from typedp.primitives.tables.keys import KeyColumns
from typedp.primitives.tables.reshaping import fill
from typedp.primitives.tables.rows import RawRows, whole_limit
from typedp.primitives.tables.schema import Schema, fields

R = TypeVar("R", bound=Schema)
Pairs = list[tuple[Expression, Expression]]
# Takes a side's rows, the names of its key and the names of its other columns.
Truncation = Callable[[Frame, list[str], list[str]], Frame]


class PublicTable(Generic[R]):
    """Public rows: a dict of columns, a list of dicts, or a polars, pandas or Arrow frame.

    Nothing protects them. An error may quote them, and they may decide what an analysis releases.
    """

    def __init__(self, data: object, schema: type[R]) -> None:
        self._fields = fields(schema)
        if schema._user_columns:
            raise PrivacyError(f"{schema.__name__} declares a user, so it cannot be public. Use a schema without one")
        self._schema = schema
        frame = import_module("typedp.loading.tables.frames").public_frame(data, schema)
        self._frame: Frame = import_module("typedp.primitives.tables.engines.polars_frame").adopt(frame, self._fields)

    def __repr__(self) -> str:
        return f"<PublicTable[{self._schema.__name__}]>"

    def __len__(self) -> int:
        ((size,),) = self._frame.totals([], [], None)
        return int(size)

    @property
    def _identity(self) -> object:
        """For the digest of a run's arguments."""
        listings = import_module("typedp.primitives.tables.engines.listings")
        return self._schema, listings.digest(listings.columns_of(self._frame))

    def _beside(self, other: Frame) -> Frame:
        """The rows on the engine of `other`."""
        if other.engine == self._frame.engine:
            return self._frame
        kinds = {field.name: field.kind for field in self._fields}
        return other.beside(self._frame.rows([*kinds]), kinds)


def pair_keys(on: object, left: type, other_on: object, right: type) -> Pairs:
    first, second = KeyColumns(on, left).nodes, KeyColumns(other_on, right).nodes
    if len(first) != len(second):
        raise ValueError(f"on has {len(first)} columns but other_on has {len(second)}")
    return list(zip(first, second, strict=True))


def keep_all(frame: Frame, _key: list[str], _others: list[str]) -> Frame:
    return frame


def keep_first(limit: int) -> Truncation:
    """The first rows of each key in sorted order. One more row can enter and push at most one other out."""
    early = operations.compare("less", named(POSITION, "int"), constant(limit, "int"))
    return lambda frame, key, others: frame.rank(key, others, dense=False).filter(early)


def keep_unique(frame: Frame, key: list[str], _others: list[str]) -> Frame:
    """The rows that are alone with their key. One more row either enters or takes one other out."""
    return frame.rank(key, key, dense=False).filter(operations.compare("equal", named(SIZE, "int"), constant(1, "int")))


def join_public(
    rows: RawRows, public: PublicTable[Any], into: type[Schema], on: object, other_on: object, limit: int, outer: bool
) -> RawRows:
    if not isinstance(public, PublicTable):
        raise TypeError(f"join_public takes a dp.PublicTable, not {type(public).__name__}")
    limit = whole_limit(limit, "rows_per_key")
    pairs = pair_keys(on, rows.schema, other_on, public._schema)
    theirs = RawRows(public._beside(rows.frame), public._schema)
    # After widening, since two large ints may be one float. On the engine that joins, since another may tell apart
    # two results of exp or lower that this one takes for one key.
    groups = theirs.frame.totals([operations.unify(*pair)[1] for pair in pairs], [], None)
    most = max((count for *key, count in groups if None not in key), default=0)
    if most > limit:
        raise ValueError(f"The public table has {most} rows with one key. Pass rows_per_key={most}")
    if outer and limit < 1:
        raise ValueError("keep_unmatched needs rows_per_key of at least 1")
    return join(rows, theirs, into, pairs, keep_all, keep_all, outer)


def join_private(
    left: RawRows, right: RawRows, into: type[Schema], pairs: Pairs, cut_left: Truncation, cut_right: Truncation
) -> RawRows:
    left.check_compatible(right)
    joined = join(left, right, into, pairs, cut_left, cut_right, False)
    return replace(joined, frame=joined.frame.keep(), monotone=False)


def join(
    left: RawRows,
    right: RawRows,
    into: type[Schema],
    pairs: Pairs,
    cut_left: Truncation,
    cut_right: Truncation,
    outer: bool,
) -> RawRows:
    available = _joined_columns(left, right, into, pairs)
    keys = [operations.unify(*pair) for pair in pairs]
    names = [f"_key{position}" for position in range(len(keys))]

    def side(rows: RawRows, index: int, prefix: str, cut: Truncation) -> Frame:
        key = {name: pair[index] for name, pair in zip(names, keys, strict=True)}
        columns = {prefix + name: node for name, node in (rows.columns | rows.hidden).items()}
        kept = cut(rows.frame.project(key | columns), names, [*columns])
        return kept.project({name: named(name, node.kind) for name, node in (key | columns).items()})

    frame = side(left, 0, "_left_", cut_left).join(side(right, 1, "_right_", cut_right), names, keep_unmatched=outer)
    hidden = {name: named(f"_left_{name}", node.kind) for name, node in left.hidden.items()}
    return left.having(frame.project(fill(into, {}, available) | hidden), into)


def _joined_columns(left: RawRows, right: RawRows, into: type[Schema], pairs: Pairs) -> dict[str, Expression]:
    ours, theirs = left.columns, right.columns
    for field in fields(into):
        name = field.name
        if name not in ours or name not in theirs or (ours[name], theirs[name]) in pairs:
            continue
        if ours[name] != left.user or theirs[name] != right.user:
            raise TypeError(
                f"Both sides have a column {name}, so {into.__name__}.{name} could be either. "
                "Rename one of them with .select(...)"
            )
    return {
        name: named(prefix + name, node.kind)
        for prefix, columns in (("_right_", theirs), ("_left_", ours))
        for name, node in columns.items()
    }
