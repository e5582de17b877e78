"""Matrix Market files, parsed by SciPy. Ids start at 1, as in the file."""

import io
import re

import numpy as np
from scipy.io import mminfo, mmread
from scipy.sparse import coo_array

from typedp.core.errors import InputError
from typedp.loading.files.text import Text
from typedp.loading.graphs.parsed import ParsedGraph
from typedp.primitives.graphs.edge_set import EdgeSet


def read_matrix_market(text: Text) -> ParsedGraph:
    # Network Repository writes the banner with one percent sign.
    data = re.sub(rb"\A\s*%+\s*(?i:MatrixMarket)", b"%%MatrixMarket", text.data, count=1).rstrip() + b"\n"
    if b"\0" in data:
        raise InputError(f"{text.path} is not valid Matrix Market: it holds a NUL byte")
    try:
        rows, columns, entries, *_ = mminfo(io.BytesIO(data))
        if rows != columns:
            raise InputError(f"it has {rows:,} rows and {columns:,} columns, but an adjacency matrix is square")
        # SciPy allocates what the size line promises.
        if entries > 2 * len(data):
            raise InputError(f"it promises {entries:,} entries, more than the file can hold")
        matrix = coo_array(mmread(io.BytesIO(data), spmatrix=False))
    except (ValueError, OverflowError) as error:
        raise InputError(f"{text.path} is not a valid Matrix Market graph: {error}") from None
    present = matrix.data != 0
    first, second = (ends[present].astype(np.int64) + 1 for ends in (matrix.row, matrix.col))
    return ParsedGraph(EdgeSet.from_integers(first, second))
