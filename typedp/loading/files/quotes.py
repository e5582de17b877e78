"""Whether polars and the csv module agree on the quotes of a block of text."""

import numpy as np
from numpy.typing import NDArray

_QUOTE, _NEWLINE = b'"\n'


def regular_quotes(block: bytes, separator: str) -> NDArray[np.intp] | None:
    """The offsets of the quotes, or None unless each stands at the edge of a cell, or doubled within one."""
    if b'"' not in block:
        return np.empty(0, np.intp)
    padded = np.frombuffer(b"\n" + block + b"\n", np.uint8)
    quotes = np.flatnonzero(padded[1:] == _QUOTE)
    outside = np.concatenate([padded[quotes[0::2]], padded[quotes[1::2] + 2]])
    is_regular = np.all((outside == _QUOTE) | (outside == _NEWLINE) | (outside == ord(separator)))
    return quotes if is_regular and len(quotes) % 2 == 0 else None


def count_separators(block: bytes, separator: str, quotes: NDArray[np.intp]) -> int:
    """How many separators stand outside quotes."""
    is_separator = np.frombuffer(block, np.uint8) == ord(separator)
    if len(quotes) == 0:
        return int(np.count_nonzero(is_separator))
    found = np.flatnonzero(is_separator)
    before = np.searchsorted(found, quotes)
    return len(found) - int((before[1::2] - before[0::2]).sum())
