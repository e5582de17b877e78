"""The commonest totals. numpy computes them several times as fast as polars."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Final, TypeVar

import numpy as np
from numpy.typing import NDArray

from typedp.primitives.tables.grids import GRID_BITS

Result = TypeVar("Result")
Chunks = Sequence[NDArray[Any]]

# A block stays in the processor's cache, and its sum fits in 64 bits if no cell is above LARGEST_CELL.
BLOCK: Final = 2**16
_BLOCKS_PER_THREAD: Final = 8
LARGEST_CELL: Final = 2**46
WIDEST_RANGE: Final = 2**14
WIDEST_SUMMED: Final = 2**24
_MOST_SUMMED_ROWS: Final = 2**31
# Floats add this many whole numbers of at most GRID_BITS bits exactly, in any order.
_ONES: Final = np.ones(2 ** (52 - GRID_BITS))


def clipped_sum(chunks: Chunks, low: float, high: float, factor: float | None, threads: int) -> int:
    """The sum of clip(x) for ints, or of trunc(clip(x) * factor) where there is a factor."""

    def add(blocks: Chunks) -> int:
        scratch: NDArray[Any] = np.empty(BLOCK, np.int64 if factor is None else np.float64)
        total = 0
        # A row that underflows must stay silent, whatever the user has set.
        with np.errstate(all="ignore"):
            for block in blocks:
                cells = block.clip(low, high, out=scratch[: len(block)])
                if factor is not None:
                    cells *= factor
                if factor is not None and len(block) == BLOCK:  # quicker than casting each cell
                    cells = np.trunc(cells, out=cells).reshape(-1, len(_ONES)) @ _ONES
                total += int(np.add.reduce(cells, dtype=np.int64))
        return total

    return sum(_in_blocks(add, chunks, threads))


def count_range(chunks: Chunks, low: int, high: int, threads: int) -> list[int]:
    """How many times each int from `low` to `high` occurs."""
    width = high - low + 1

    def count(blocks: Chunks) -> NDArray[np.int64]:
        scratch = np.empty(BLOCK, np.int64)
        counts = np.zeros(width + 1, np.int64)
        for block in blocks:
            # Read without sign, every value outside the range is at least `width`, also where this wraps.
            offsets = (np.subtract(block, low, out=scratch[: len(block)]) if low else block).view(np.uint64)
            if offsets.max() > width:
                offsets = offsets.clip(np.uint64(0), np.uint64(width), out=scratch[: len(block)].view(np.uint64))
            counts += np.bincount(offsets.view(np.int64), minlength=width + 1)
        return counts[:width]

    return [int(total) for total in np.sum(_in_blocks(count, chunks, threads), axis=0)]


def sum_at(batches: Iterable[Chunks], width: int, small: Sequence[bool]) -> list[NDArray[np.int64]] | None:
    """Each batch has positions below `width`, then ints. The count at each position, then two halves of each sum.

    A sum is its first half times 2**32 plus its second. Neither half overflows in 2**31 rows; with more, this gives
    None. A `small` column holds zeros and ones, and needs no splitting.
    """
    counts, *halves = totals = [np.zeros(width, np.int64) for _ in range(1 + 2 * len(small))]
    rows = 0
    for places, *columns in batches:
        if (rows := rows + len(places)) > _MOST_SUMMED_ROWS:
            return None
        np.add.at(counts, places, 1)
        for column, is_small, upper, lower in zip(columns, small, halves[::2], halves[1::2], strict=True):
            if not is_small:
                np.add.at(upper, places, column >> 32)
            np.add.at(lower, places, column if is_small else column & (2**32 - 1))
    return totals


def _in_blocks(work: Callable[[Chunks], Result], chunks: Chunks, threads: int) -> list[Result]:
    blocks = [chunk[start : start + BLOCK] for chunk in chunks for start in range(0, len(chunk), BLOCK)]
    threads = min(threads, len(blocks) // _BLOCKS_PER_THREAD)
    if threads <= 1:
        return [work(blocks)]
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(work, (blocks[first::threads] for first in range(threads))))
