"""What `aggregate` can compute for each group, and the released table that it returns."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Generic, final

from typing_extensions import TypeVar

from typedp import Clipped, Estimate
from typedp.report.formatting import estimates_table

K = TypeVar("K")
Of = TypeVar("Of", contravariant=True, default=Any)


class Measure(Generic[Of]):
    """`Count`, `Sum` or `Mean`, for the table whose schema is `Of`."""


@final
@dataclass(frozen=True, eq=False)
class Count(Measure[Any]):
    """The number of rows."""


@final
@dataclass(frozen=True, eq=False)
class Sum(Measure[Of]):
    """The sum of a clipped column."""

    values: Clipped[float, str, Of]


@final
@dataclass(frozen=True, eq=False)
class Mean(Measure[Of]):
    """The mean of a clipped column's values that are not null."""

    values: Clipped[float, str, Of]


def frame_columns(name: str) -> tuple[str, str, str]:
    return name, f"{name}_low", f"{name}_high"


class Aggregates(Mapping[K, Mapping[str, Estimate]]):
    """`result[key][name]` is one group's estimate of one measure. Groups are in the order of the public keys."""

    def __init__(self, key_names: Sequence[str], names: Sequence[str], rows: dict[K, dict[str, Estimate]]) -> None:
        self._key_names = key_names
        self._names = names
        self._rows = rows

    def __getitem__(self, key: K) -> Mapping[str, Estimate]:
        return self._rows[key]

    def __iter__(self) -> Iterator[K]:
        return iter(self._rows)

    def __len__(self) -> int:
        return len(self._rows)

    def __repr__(self) -> str:
        rows = [(*_parts(key), *row.values()) for key, row in self._rows.items()]
        return estimates_table([*self._key_names, *self._names], rows)

    def to_dict(self, confidence: float = 0.95) -> dict[str, list[Any]]:
        """Plain columns: those of the key, then `name`, `name_low` and `name_high` for each measure."""
        Estimate(0).interval(confidence)  # refuses a bad confidence even if there are no groups
        columns = {name: [_parts(key)[index] for key in self._rows] for index, name in enumerate(self._key_names)}
        for name in self._names:
            cells = [(float(row[name]), *(row[name].interval(confidence) or (None, None))) for row in self.values()]
            columns |= {label: [cell[index] for cell in cells] for index, label in enumerate(frame_columns(name))}
        return columns

    def to_polars(self, confidence: float = 0.95) -> Any:
        """`to_dict` as a polars frame."""
        return import_module("polars").DataFrame(self.to_dict(confidence), strict=False)

    def to_pandas(self, confidence: float = 0.95) -> Any:
        """`to_dict` as a pandas frame."""
        return import_module("pandas").DataFrame(self.to_dict(confidence))


def _parts(key: object) -> tuple[Any, ...]:
    return key if isinstance(key, tuple) else (key,)
