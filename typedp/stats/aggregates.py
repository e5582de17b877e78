"""The released table that `aggregate` returns. It holds columns, and makes a row's objects only when asked."""

from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from typing import Any, Final, TypeVar

import numpy as np

from typedp import Estimate, Keys
from typedp.report.formatting import Mapped, estimates_table
from typedp.stats.group_estimates import Estimates, Listed

K = TypeVar("K")

_VERSION: Final = 1


def frame_columns(name: str) -> tuple[str, str, str]:
    return name, f"{name}_low", f"{name}_high"


class _ListedKeys(list[Any]):
    """What an older pickle holds."""

    def __init__(self, keys: Sequence[Any] = ()) -> None:
        self.extend(keys)
        self._places = {key: place for place, key in enumerate(keys)}

    def index(self, key: Any, *_: Any) -> int:
        return self._places[key]


class Aggregates(Mapping[K, Mapping[str, Estimate]]):
    """`result[key][name]` is one group's estimate of one measure. Groups are in the order of the keys."""

    def __init__(self, key_names: Sequence[str], keys: Sequence[K], columns: Mapping[str, Estimates]) -> None:
        self._version = _VERSION
        self._key_names = key_names
        self._listed = keys
        self._columns = columns

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_version" not in state:
            _, names, rows = state.values()
            listed = {name: [row[name] for row in rows.values()] for name in names}
            columns = {name: Listed(np.array(cells, float), cells) for name, cells in listed.items()}
            state |= {"_listed": _ListedKeys(list(rows)), "_columns": columns}
        elif state["_version"] > _VERSION:
            raise ValueError("A newer version of typedp stored these aggregates")
        self._version = _VERSION
        self._key_names, self._listed, self._columns = state["_key_names"], state["_listed"], state["_columns"]

    def __getitem__(self, key: K) -> Mapping[str, Estimate]:
        try:
            return self._row(self._listed.index(key))
        except ValueError:
            raise KeyError(key) from None

    def _row(self, place: int) -> dict[str, Estimate]:
        return {name: column.estimate(place) for name, column in self._columns.items()}

    def __iter__(self) -> Iterator[K]:
        return iter(self._listed)

    def __len__(self) -> int:
        return len(self._listed)

    def __repr__(self) -> str:
        rows = Mapped(lambda place: (*_parts(self._listed[place]), *self._row(place).values()), range(len(self)))
        return estimates_table([*self._key_names, *self._columns], rows)

    def to_dict(self, confidence: float = 0.95) -> dict[str, list[Any]]:
        """Plain columns: those of the key, then `name`, `name_low` and `name_high` for each measure.

        A quantile has no interval, so its ends are None.
        """
        arrays = self._arrays(confidence).items()
        return self._key_lists() | {name: [None] * len(self) if c is None else c.tolist() for name, c in arrays}

    def to_polars(self, confidence: float = 0.95) -> Any:
        """`to_dict` as a polars frame."""
        polars, arrays = import_module("polars"), self._arrays(confidence)
        if isinstance(self._listed, Keys):
            keys = self._listed.to_polars(self._key_names)
        else:
            keys = polars.DataFrame(self._key_lists(), strict=False)
        missing = polars.lit(None, polars.Float64)
        return keys.with_columns(
            (missing if cells is None else polars.Series(cells)).alias(name) for name, cells in arrays.items()
        )

    def to_pandas(self, confidence: float = 0.95) -> Any:
        """`to_dict` as a pandas frame."""
        arrays = {name: np.nan if cells is None else cells for name, cells in self._arrays(confidence).items()}
        return import_module("pandas").DataFrame(self._key_lists() | arrays)

    def _key_lists(self) -> dict[str, list[Any]]:
        rows = list(map(_parts, self._listed))
        return {name: [row[index] for row in rows] for index, name in enumerate(self._key_names)}

    def _arrays(self, confidence: float) -> dict[str, Any]:
        Estimate(0).interval(confidence)  # refuses a bad confidence even if there are no intervals
        arrays: dict[str, Any] = {}
        for name, column in self._columns.items():
            cells = column.values.copy(), *(column.ends(confidence) or (None, None))
            arrays |= zip(frame_columns(name), cells, strict=True)
        return arrays


def _parts(key: object) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)
