"""Made-up rows that were fitted to released marginals. All of it is post-processing."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typedp.stats.features import Floats


class SyntheticTable:
    """Public rows, which may be queried and shared at no further cost."""

    _places: NDArray[np.int32] | None = None

    def __init__(
        self, domain: Mapping[str, Sequence[object]], weights: Floats, *, places: NDArray[np.int32] | None = None
    ) -> None:
        """There is a weight for each cell of the domain, or for each row whose values `places` gives by column."""
        self._domain, self._places = dict(domain), places
        # Rounding the running total keeps the number of rows. A shuffled order keeps it from favouring any value.
        order = np.random.default_rng(0).permutation(weights.size)
        counts = np.empty(weights.size, np.int64)
        counts[order] = np.diff(np.rint(np.cumsum(weights.ravel()[order])), prepend=0)
        self._counts: NDArray[np.int64] = counts.reshape(weights.shape)

    def __len__(self) -> int:
        return int(self._counts.sum())

    def __repr__(self) -> str:
        return f"<SyntheticTable of {len(self):,} rows: {', '.join(self._domain)}>"

    def counts(self, *names: str) -> NDArray[np.int64]:
        """The number of rows by these columns, with an axis for each, in the order of the domain's values."""
        if not names or not set(names) <= set(self._domain):
            raise ValueError(f"Name one or more of the columns {', '.join(self._domain)}, not {names}")
        (filled,) = np.nonzero(self._counts.ravel())
        places, counts = self._places_of(filled), np.zeros([len(self._domain[name]) for name in names], np.int64)
        np.add.at(counts, tuple(places[name] for name in names), self._counts.ravel()[filled])
        return counts

    def to_dict(self) -> dict[str, list[Any]]:
        """A list of values for each column. A range gives numbers that are spread evenly over it."""
        random = np.random.default_rng(0)
        cells = random.permutation(np.repeat(np.arange(self._counts.size), self._counts.ravel()))
        return {name: _values(self._domain[name], places, random) for name, places in self._places_of(cells).items()}

    def _places_of(self, cells: NDArray[np.intp]) -> dict[str, NDArray[Any]]:
        places = np.unravel_index(cells, self._counts.shape) if self._places is None else self._places[:, cells]
        return dict(zip(self._domain, places, strict=True))

    def to_polars(self) -> Any:
        """`to_dict` as a polars frame."""
        return import_module("polars").DataFrame(self.to_dict(), strict=False)

    def to_pandas(self) -> Any:
        """`to_dict` as a pandas frame."""
        return import_module("pandas").DataFrame(self.to_dict())


def _values(listed: Sequence[Any], places: NDArray[Any], random: np.random.Generator) -> list[Any]:
    values = np.fromiter(listed, object, len(listed))[places]
    ranges = {place: ends for place, ends in enumerate(listed) if isinstance(ends, tuple)}
    top = max((high for _, high in ranges.values()), default=None)
    for place, (low, high) in ranges.items():
        (rows,) = np.nonzero(places == place)
        if isinstance(low, int):
            # A number that is listed by itself is no part of the range around it.
            apart = sorted(value for value in listed if isinstance(value, int) and low <= value < high + (high == top))
            drawn = random.integers(low, max(low + 1, high + (high == top) - len(apart)), len(rows))
            values[rows] = np.minimum(drawn + np.searchsorted(apart - np.arange(len(apart)), drawn, "right"), high)
        else:
            values[rows] = random.uniform(low, high, len(rows))
    return list(values)
