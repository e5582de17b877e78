"""The public values of a key, each of which gets a cell or a part. They are held as columns, or as a product."""

from __future__ import annotations

import itertools
import math
import numbers
import operator
from collections.abc import Collection, Iterable, Iterator, Sequence, Sized
from functools import cached_property
from importlib import import_module
from typing import Any, Final, TypeAlias, final

import numpy as np
from typing_extensions import TypeVar

from typedp.primitives.tables import operations
from typedp.primitives.tables.columns import common_schema
from typedp.primitives.tables.engines.frame import Listing, Row
from typedp.primitives.tables.expressions import Expression, constant, named
from typedp.primitives.tables.joins import PublicTable
from typedp.primitives.tables.keys import Key, KeyColumns
from typedp.primitives.tables.kinds import KIND_OF_TYPE, Kind, common_kind, restore, store

K = TypeVar("K")
Found = TypeVar("Found", default=tuple[Any, ...])

KeyValues: TypeAlias = Iterable[K] | PublicTable[Any]

MAX_KEYS: Final = 200_000_000
_MAX_UNSIZED: Final = 10_000_000  # an endless iterator must be refused before it fills the memory


@final
class _Product(Collection[Row]):
    def __init__(self, factors: Sequence[Sequence[Any] | PublicTable[Any]]) -> None:
        self._factors = factors

    @property
    def _identity(self) -> object:
        return self._factors

    def __repr__(self) -> str:
        return f"<product of {' × '.join(f'{len(factor):,}' for factor in self._factors)} keys>"

    def __len__(self) -> int:
        return math.prod(map(len, self._factors))

    def __iter__(self) -> Iterator[Row]:
        return _combinations(map(self._values, self._factors))

    def __contains__(self, key: object) -> bool:
        return any(key == row for row in self)

    @staticmethod
    def _values(factor: Sequence[Any] | PublicTable[Any]) -> Iterable[Any]:
        if not isinstance(factor, PublicTable):
            return factor
        return _Tabled(factor, [named(field.name, field.kind) for field in factor._fields]).values


def product(*factors: KeyValues[object]) -> Collection[tuple[Any, ...]]:
    """Keys for a tuple of columns: every combination, in the order of `itertools.product`, without listing them.

    A factor gives the values of one column, or of several if it holds tuples or is a `PublicTable`.
    """
    if not factors:
        raise ValueError("product needs at least one collection of values")
    parts = [part for factor in factors for part in (factor._factors if type(factor) is _Product else [factor])]
    kept = [part if isinstance(part, PublicTable) else _snapshot(part) for part in parts]
    _check_size(math.prod(map(len, kept)))
    return _Product(kept)


@final
class Keys(Sequence[Found]):
    """The public `values` of `key`, checked once: each fits its column, and none is there twice. None stands for null.

    Every operator that takes keys makes one of these, and takes one as it is.
    """

    def __init__(self, key: Key[Found, Any], values: KeyValues[Found]) -> None:
        columns = KeyColumns(key, common_schema(key if isinstance(key, tuple) else [key]))
        self._kinds: list[Kind] = [node.kind for node in columns.nodes]
        self._is_tuple = columns.is_tuple
        self._factors: list[_Factor] = _factors_of(values, columns)

    @property
    def _identity(self) -> object:
        return [factor.identity for factor in self._factors]

    @property
    def _listing(self) -> Listing:
        return [factor.columns for factor in self._factors]

    def __repr__(self) -> str:
        return f"<{len(self):,} keys>"

    def __len__(self) -> int:
        return math.prod(map(len, self._factors))

    def __iter__(self) -> Iterator[Found]:
        if len(self._factors) == 1 and not (self._is_tuple and len(self._kinds) == 1):
            return iter(self._factors[0].values)
        rows: Iterator[Any] = _combinations(factor.values for factor in self._factors)
        return rows

    def __getitem__(self, place: Any) -> Any:
        places = range(len(self))[place]
        if isinstance(places, range):
            return [self[each] for each in places]
        row: Row = ()
        for factor in reversed(self._factors):
            places, index = divmod(places, len(factor))
            row = _parts(factor.at(index)) + row
        return row if self._is_tuple else row[0]

    def __contains__(self, key: object) -> bool:
        return self._place(key) is not None

    def index(self, value: Any, start: int = 0, stop: int | None = None) -> int:
        """The position of a key. After the first call it takes constant time."""
        if (place := self._place(value)) is None or place not in range(len(self))[start:stop]:
            raise ValueError(f"{value!r} is not one of the keys")
        return place

    def _place(self, key: Any) -> int | None:
        row = key if self._is_tuple else (key,)
        if not isinstance(row, tuple) or len(row) != len(self._kinds):
            return None
        place = 0
        for factor in self._factors:
            width = len(factor.columns)
            if (index := factor.place(row[:width] if width > 1 else row[0])) is None:
                return None
            place, row = place * len(factor) + index, row[width:]
        return place

    def to_polars(self, names: Sequence[str]) -> Any:
        """A frame with a row for each key, and these names for its columns."""
        return import_module("typedp.primitives.tables.engines.listings").frame_of(self._listing, names, self._kinds)


class _Factor:
    """Distinct values of one or several neighbouring columns of a key."""

    columns: Sequence[Any]
    """As the engines store them."""
    values: Sequence[Any]
    """As the user sees them: tuples if there are several columns."""

    def __len__(self) -> int:
        return len(self.columns[0])

    @property
    def identity(self) -> object:
        return self.values

    def at(self, index: int) -> Any:
        return self.values[index]

    def place(self, value: Any) -> int | None:
        return self._places.get(value)

    @cached_property
    def _places(self) -> dict[Any, int]:
        return dict(zip(self.values, itertools.count()))


class _Range(_Factor):
    def __init__(self, values: range) -> None:
        for end in (*values[:1], *values[-1:]):
            store(end, "int")
        self.values, self.columns = values, [values]

    def place(self, value: Any) -> int | None:
        is_whole = isinstance(value, numbers.Real) and value % 1 == 0
        return self.values.index(int(value)) if is_whole and int(value) in self.values else None


class _Listed(_Factor):
    def __init__(self, values: Sequence[Any], kinds: Sequence[Kind], *, as_tuples: bool) -> None:
        given = [values]
        if as_tuples:
            for key in values:
                if not isinstance(key, tuple) or len(key) != len(kinds):
                    raise TypeError(
                        f"Each key must be a tuple of {len(kinds)} values, one for each column, not {key!r}"
                    )
            given = [tuple(map(operator.itemgetter(place), values)) for place in range(len(kinds))]
        self.values = values if len(kinds) > 1 else given[0]
        self.columns = [_stored(column, kind) for column, kind in zip(given, kinds, strict=True)]
        if len(set(self.columns[0] if len(kinds) == 1 else zip(*self.columns, strict=True))) < len(values):
            seen: dict[Row, int] = {}
            rows = enumerate(zip(*self.columns, strict=True))
            raise _listed_twice(next(values[place] for place, row in rows if seen.setdefault(row, place) != place))


class _Tabled(_Factor):
    """Columns of a public table: those named as the key's columns are, and the rest in their order."""

    def __init__(self, table: PublicTable[Any], nodes: Sequence[Expression]) -> None:
        fields = {field.name: field for field in table._fields}
        names = [node.settings[0] if node.op == "column" else None for node in nodes]
        rest = [field for name, field in fields.items() if name not in names]
        if sum(name not in fields for name in names) not in (0, len(rest)):
            raise TypeError(
                f"The key's columns do not match those of {table._schema.__name__}. "
                "Give that schema a column of the same name for each, or as many columns as the key has"
            )
        self._kinds = [node.kind for node in nodes]
        chosen = {}
        for place, (name, kind) in enumerate(zip(names, self._kinds, strict=True)):
            field = fields[name] if name in fields else rest.pop(0)
            if common_kind(field.kind, kind) != kind:
                raise TypeError(f"{table._schema.__name__}.{field.name} holds {field.kind}, but the key holds {kind}")
            chosen[f"_key{place}"] = operations.widen(named(field.name, field.kind), kind)
        _check_size(len(table))
        listings = import_module("typedp.primitives.tables.engines.listings")
        self.columns = listings.columns_of(table._frame.project(chosen))
        if (repeated := listings.first_repeated(self.columns)) is not None:
            raise _listed_twice(self.at(repeated))

    @property
    def identity(self) -> object:
        return self._kinds, import_module("typedp.primitives.tables.engines.listings").digest(self.columns)

    def at(self, index: int) -> Any:
        row = tuple(restore(column[index], kind) for column, kind in zip(self.columns, self._kinds, strict=True))
        return row if len(row) > 1 else row[0]

    @cached_property
    def values(self) -> Sequence[Any]:  # type: ignore[override]
        pairs = zip(self.columns, self._kinds, strict=True)
        columns = [[restore(value, kind) for value in column.to_list()] for column, kind in pairs]
        return list(zip(*columns, strict=True)) if len(columns) > 1 else columns[0]


def _factors_of(values: KeyValues[Any], key: KeyColumns) -> list[_Factor]:
    if type(values) is Keys and (values._kinds, values._is_tuple) == ([node.kind for node in key.nodes], key.is_tuple):
        return values._factors
    if type(values) is not _Product:
        return [_factor(values if isinstance(values, PublicTable) else _snapshot(values), key.nodes, key.is_tuple)]
    if not key.is_tuple:
        raise TypeError("A product gives tuples, so the key must be a tuple of columns")
    if not len(values):
        return [_factor((), key.nodes, True)]
    firsts = [part._fields if isinstance(part, PublicTable) else part[0] for part in values._factors]
    ends = [0, *itertools.accumulate(len(_parts(first)) for first in firsts)]
    if ends[-1] != len(key.nodes) or len(set(ends)) < len(ends):
        raise TypeError(f"The key has {len(key.nodes)} columns, but the product gives values for {ends[-1]}")
    spans = zip(values._factors, firsts, itertools.pairwise(ends), strict=True)
    return [_factor(part, key.nodes[start:end], isinstance(first, tuple)) for part, first, (start, end) in spans]


def _factor(values: Sequence[Any] | PublicTable[Any], nodes: Sequence[Expression], as_tuples: bool) -> _Factor:
    if isinstance(values, PublicTable):
        return _Tabled(values, nodes)
    if isinstance(values, range) and not as_tuples and nodes[0].kind == "int":
        return _Range(values)
    return _Listed(values, [node.kind for node in nodes], as_tuples=as_tuples)


def _snapshot(values: Iterable[Any]) -> Sequence[Any]:
    if isinstance(values, str):
        raise TypeError(f"keys is a collection of values, such as [{values!r}]")
    if hasattr(type(values), "columns"):  # iterating over a frame gives its columns or their names
        raise TypeError("keys cannot be a data frame. Pass one of its columns, or dp.PublicTable(frame, Schema)")
    if isinstance(values, range):
        _check_size(len(values[: MAX_KEYS + 1]))
        return values
    if not isinstance(values, Sized):
        if len(taken := tuple(itertools.islice(values, _MAX_UNSIZED + 1))) > _MAX_UNSIZED:
            raise ValueError(f"An iterator may give at most {_MAX_UNSIZED:,} keys. For more, use a dp.PublicTable")
        return taken
    _check_size(len(values))
    return tuple(values.tolist() if isinstance(values, np.ndarray) and values.dtype.kind in "iuU" else values)


def _check_size(size: int) -> None:
    if size > MAX_KEYS:
        raise ValueError(f"There may be at most {MAX_KEYS:,} keys")


def _stored(values: Sequence[Any], kind: Kind) -> Sequence[Any]:
    if kind not in ("int", "str") or {KIND_OF_TYPE.get(each) for each in set(map(type, values))} != {kind}:
        return [store(value, kind) for value in values]
    for extreme in (min(values), max(values)) if kind == "int" else ["".join(values)]:
        store(extreme, kind)
    return values


def _listed_twice(value: object) -> ValueError:
    return ValueError(f"The key {value!r} is listed twice, so its rows would count twice")


def _parts(value: Any) -> Row:
    return value if isinstance(value, tuple) else (value,)


def _combinations(factors: Iterable[Iterable[Any]]) -> Iterator[Row]:
    return (sum(parts, ()) for parts in itertools.product(*(map(_parts, factor) for factor in factors)))


class PublicKeys:
    """A key of a table's rows, with its public values."""

    def __init__(self, key: Any, keys: KeyValues[Any], schema: type) -> None:
        self.key = KeyColumns(key, schema)
        self.values: Keys[Any] = Keys(key, keys)

    def position_of_row(self) -> Expression:
        """The position of a row's key in the list, or null."""
        rows = [self.key.store(value) for value in self.values]
        prefixes: Sequence[Row] = [()]
        position = constant(0, "int")
        # Numbering the prefixes column by column keeps the numbers below len(keys) squared.
        for width, node in enumerate(self.key.nodes, start=1):
            codes = {value: code for code, value in enumerate(dict.fromkeys(row[width - 1] for row in rows))}
            earlier = {prefix: code for code, prefix in enumerate(prefixes)}
            prefixes = list(dict.fromkeys(row[:width] for row in rows))
            if width == 1:
                position = _code(node, codes)
                continue
            shifted = operations.arithmetic("multiply", position, constant(len(codes), "int"))
            pairs = {earlier[row[:-1]] * len(codes) + codes[row[-1]]: code for code, row in enumerate(prefixes)}
            position = _code(operations.arithmetic("add", shifted, _code(node, codes)), pairs)
        return position


def check_columns(schema: type, key: Key[object, Any], keys: KeyValues[object] = ()) -> None:
    """For `validate=`: refuse a column, or a tuple of them, that `schema` lacks, and `keys` that `count_by` would."""
    PublicKeys(key, keys, schema)


def _code(node: Expression, codes: dict[Any, int]) -> Expression:
    known = {value: code for value, code in codes.items() if value is not None}
    # No part is numbered -1.
    code = Expression("lookup", "int", node, settings=(tuple(known), tuple(known.values()))) if known else None
    if None not in codes:
        return code or constant(-1, "int")
    return operations.choose(operations.is_null(node), constant(codes[None], "int"), code or constant(None, "int"))
