"""Made-up rows that were fitted to released marginals. All of it is post-processing."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typedp.stats.features import Floats


class SyntheticTable:
    """Public rows, which may be queried and shared at no further cost."""

    def __init__(self, domain: Mapping[str, Sequence[object]], weights: Floats) -> None:
        self._domain = dict(domain)
        # Rounding the running total keeps the number of rows. A shuffled order keeps it from favouring any value.
        order = np.random.default_rng(0).permutation(weights.size)
        counts = np.empty(weights.size, np.int64)
        counts[order] = np.diff(np.rint(np.cumsum(weights.ravel()[order])), prepend=0)
        self._counts: NDArray[np.int64] = counts.reshape(weights.shape)

    def __len__(self) -> int:
        return int(self._counts.sum())

    def __repr__(self) -> str:
        return f"<SyntheticTable of {len(self):,} rows: {', '.join(self._domain)}>"

    def to_dict(self) -> dict[str, list[Any]]:
        """A list of values for each column."""
        cells = np.repeat(np.arange(self._counts.size), self._counts.ravel())
        places = np.unravel_index(np.random.default_rng(0).permutation(cells), self._counts.shape)
        columns = zip(self._domain.items(), places, strict=True)
        return {name: [values[place] for place in column.tolist()] for (name, values), column in columns}

    def to_polars(self) -> Any:
        """`to_dict` as a polars frame."""
        return import_module("polars").DataFrame(self.to_dict(), strict=False)

    def to_pandas(self) -> Any:
        """`to_dict` as a pandas frame."""
        return import_module("pandas").DataFrame(self.to_dict())
