"""Files with a row for each node: adjacency matrices, as text or as Matrix Market, and adjacency lists."""

import io
import re
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.text import Text, shown
from typedp.loading.graphs.cells import cells_of, data_lines, own_separator
from typedp.loading.graphs.doubts import is_numbering
from typedp.loading.graphs.edge_layout import MAY_BE_HEADER, read_head
from typedp.loading.graphs.id_columns import from_columns
from typedp.loading.graphs.parsed import Options, ParsedGraph
from typedp.primitives.graphs.edge_set import check_edge_count


def from_matrix(matrix: Any, options: Options, first_id: int = 0) -> ParsedGraph:
    """From a NumPy array or a sparse matrix, whose entries are the weights."""
    if matrix.ndim != 2 or (matrix.shape[0] != matrix.shape[1] and not options.bipartite):
        advice = "Set bipartite=True if its rows and columns are different nodes, or header=True if a row holds names"
        raise InputError(f"An adjacency matrix is square, but this one has shape {matrix.shape}. {advice}")
    rows, columns = (ends.astype(np.int64) for ends in matrix.nonzero())
    check_edge_count(len(rows))
    table = matrix.tocsr() if options.other_columns and hasattr(matrix, "tocsr") else matrix
    weights = {name: np.ravel(table[rows, columns]) for name in options.other_columns}
    return ParsedGraph(rows + first_id, columns + first_id, None, weights)


def read_matrix_market(text: Text, options: Options) -> ParsedGraph:
    from scipy.io import mminfo, mmread

    # Network Repository writes the banner with one percent sign, and some sizes as a comment.
    data = re.sub(rb"\A\s*%+\s*(?i:MatrixMarket)", b"%%MatrixMarket", text.data, count=1).rstrip() + b"\n"
    if size := re.match(rb"(?:%.*\n)*%(?= *\d+ +\d+ +(\d+) *\n[^%])", data):
        if int(size[1][:20]) == data.count(b"\n", size.end()) - 1:
            data = data[: size.end() - 1] + data[size.end() :]
    try:
        # SciPy allocates what the size line promises, and cannot be given a NUL byte.
        if b"\0" in data or mminfo(io.BytesIO(data))[2] > 2 * len(data):
            raise ValueError("it holds a NUL byte, or promises more entries than it can hold")
        return from_matrix(mmread(io.BytesIO(data)), options, first_id=1)
    except (ValueError, OverflowError) as error:
        raise InputError(f"{text.path} is not a valid Matrix Market graph: {error}") from None


def read_matrix(text: Text, options: Options) -> ParsedGraph:
    """Names may stand above the columns, before the rows, or both. Without any, ids start at 0."""
    rows = _rows(text, options)
    while options.skip_lines is None and len(rows) > 1 and _is_title(rows[0], len(rows[-1])):
        del rows[0]
    has_header = bool(rows) and (as_numbers(rows[0][1:]).has_nulls() or (not rows[0][0] and len(rows[0]) > 1))
    has_header |= (
        bool(rows)
        and len(rows[0]) > 2
        and is_numbering(rows[0])
        and len(rows) == len(rows[0]) + 1
        and not options.bipartite
    )
    names = rows.pop(0) if rows and (has_header if options.header is None else options.header) else []
    if not rows or len({len(row) for row in rows}) > 1 or len(rows[0]) - len(names or rows[0]) not in (0, 1):
        raise InputError(f"{text.path} is no matrix: its rows differ in length. Set skip_lines= if it has a title")
    has_corner = bool(names) and names[0].casefold() in ("", "id", "name", "node")
    is_named = has_corner or len(rows[0]) > len(names) > 0 or as_numbers(rows[0][:1]).has_nulls()
    is_named |= not options.bipartite and len(rows[0]) == len(rows) + 1 and bool(names)
    row_ids = [row.pop(0) for row in rows] if is_named else []
    column_ids = names[len(names) - len(rows[0]) :]
    if not options.bipartite and set(row_ids) != set(column_ids):
        if not is_numbering(row_ids) and not is_numbering([name.lstrip("VX") for name in column_ids]):
            raise InputError(f"{text.path} names its rows and columns differently. Set bipartite=True if they differ")
        row_ids = column_ids = column_ids if is_numbering(row_ids) and column_ids else row_ids
    cells = [cell for row in rows for cell in row]
    if (values := as_numbers(cells)).has_nulls():
        raise InputError(f"{text.path}: the matrix holds {shown(cells[values.is_null().arg_true()[0]])}, not a number")
    found = from_matrix(values.to_numpy().reshape(len(rows), -1), options)
    sides = ((row_ids, found.sources), (column_ids, found.targets))
    return replace(
        from_columns(*(pl.Series(ids).gather(at) if ids else at for ids, at in sides)), columns=found.columns
    )


def _is_title(row: list[str], width: int) -> bool:
    is_lone = width > 2 and not any(row[1:]) and " " in row[0]
    return (is_lone or len(row) not in (width - 1, width)) and as_numbers(row[:1]).has_nulls()


def as_numbers(cells: list[str] | pl.Series) -> pl.Series:
    """Numbers, 0 for a cell without a tie, and null for other text."""
    words = dict.fromkeys(["", "-", ".", "na", "nan", "false"], "0") | {"true": "1", "x": "1"}
    plain = pl.Series(cells, dtype=pl.String).str.to_lowercase().replace(words).str.replace(",", ".", literal=True)
    return plain.cast(pl.Float64, strict=False)


def read_adjacency_list(text: Text, options: Options) -> ParsedGraph:
    """Each line holds a node and its neighbours. Cytoscape's SIF puts the kind of tie between them."""
    sources, targets = [], []
    rows = _rows(text, options)[bool(options.header) :]
    if options.header is None and rows[1:] and rows[0][1:] and not {*rows[0]} & {*chain.from_iterable(rows[1:])}:
        if as_numbers([rows[0][0].rstrip(":")]).has_nulls() and ": " not in rows[0][0]:
            raise InputError(f"{text.path}: the first row {MAY_BE_HEADER}")
    for cells in rows:
        source, colon, first = cells[0].partition(": ")
        neighbours = [cell for cell in [first, *cells[1 + (options.format == "sif") :]] if cell not in ("", ":")]
        sources += [source if colon else source.removesuffix(":")] * len(neighbours)
        targets += neighbours
    return from_columns(pl.Series(sources, dtype=pl.String), pl.Series(targets, dtype=pl.String))


def _rows(text: Text, options: Options) -> list[list[str]]:
    """Each line is split by the separator that it shows itself."""
    lines, stated = read_head(text, replace(options, header=False))
    rows = []
    for number, _, line in data_lines(text, options, lines[0].line.offset if lines else len(text.data)):
        if (separator := stated or own_separator(line, options.quoting)) is None:
            raise text.error(number, f"{shown(line)} could be split in more than one way. Set separator=")
        rows.append(cells_of(line, separator, options.quoting) or [""])
    return rows
