"""Files with a row for each node: adjacency matrices, as text or as Matrix Market, and adjacency lists."""

import io
import re
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.delimited import is_numbering
from typedp.loading.files.text import Text, shown
from typedp.loading.graphs.cells import BRACES, HAS_BRACES, NO_TIE, TIE, cells_of, data_lines, listed_ids, own_separator
from typedp.loading.graphs.edge_layout import MAY_BE_HEADER, read_head
from typedp.loading.graphs.id_columns import from_columns
from typedp.loading.graphs.parsed import Options, ParsedGraph
from typedp.primitives.graphs.edge_set import check_edge_count


def from_matrix(matrix: Any, options: Options, first_id: int = 0) -> ParsedGraph:
    """From a NumPy array or a sparse matrix, whose entries are the weights."""
    if matrix.ndim != 2 or (matrix.shape[0] != matrix.shape[1] and not options.bipartite):
        advice = "Set bipartite=True if its rows and columns are different nodes"
        raise InputError(f"An adjacency matrix is square, but this one has shape {matrix.shape}. {advice}")
    rows, columns = (ends.astype(np.int64) for ends in matrix.nonzero())
    check_edge_count(len(rows))
    table = matrix.tocsr() if options.other_columns and hasattr(matrix, "tocsr") else matrix
    weights = {name: np.ravel(table[rows, columns]) for name in options.other_columns}
    return ParsedGraph(rows + first_id, columns + first_id, None, weights)


def read_matrix_market(text: Text, options: Options) -> ParsedGraph:
    from scipy.io import mminfo, mmread

    # Network Repository writes the banner with one percent sign, and some sizes as a comment.
    data = re.sub(rb"\A\s*%+\s*(?i:MatrixMarket)", b"%%MatrixMarket", text.data, count=1)
    data = data.replace("\xa0".encode(), b" ").rstrip() + b"\n"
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
    if all(len(row) > 1 and not row[-1] for row in rows) and rows and all(rows[0][1:-1]):
        rows = [row[:-1] for row in rows]
    names = rows.pop(0) if rows and _has_header(text, rows, options) else []
    if len(rows) > 2 and is_numbering([str(len(row) - len(rows[0])) for row in rows]):
        rows = [row + [""] * (len(rows[-1]) - len(row)) for row in rows]  # the lower triangle
    if not rows or len({len(row) for row in rows}) > 1 or len(rows[0]) - len(names or rows[0]) not in (0, 1):
        raise InputError(f"{text.path} is no matrix: its rows differ in length. Set skip_lines= if it has a title")
    row_ids = [row.pop(0) for row in rows] if _has_row_ids(text, names, rows, options) else []
    column_ids = names[len(names) - len(rows[0]) :]
    if not options.bipartite and (odd := set(row_ids) ^ set(column_ids)):
        if not is_numbering(row_ids) and not is_numbering([name.lstrip("VX") for name in column_ids]):
            problem = f"{text.path}: {shown(min(odd))} names only a row or only a column"
            raise InputError(f"{problem}. Correct it, or set bipartite=True if they are two kinds of node")
        row_ids = column_ids = column_ids if is_numbering(row_ids) and column_ids else row_ids
    cells = [cell for row in rows for cell in row]
    if (values := as_numbers(cells)).has_nulls():
        raise InputError(f"{text.path}: the matrix holds {shown(cells[values.is_null().arg_true()[0]])}, not a number")
    found = from_matrix(values.to_numpy().reshape(len(rows), -1), options)
    sides = ((row_ids, found.sources), (column_ids, found.targets))
    return replace(
        from_columns(*(pl.Series(ids).gather(at) if ids else at for ids, at in sides)), columns=found.columns
    )


def _has_header(text: Text, rows: list[list[str]], options: Options) -> bool:
    if options.header is not None:
        return options.header
    (corner, *names), below = rows[0], rows[:2][-1][:1]
    if as_numbers(names).has_nulls():
        return True
    # Numbers may be names or weights. In a square matrix a wrong choice leaves a row too many or too few.
    has_corner = not corner or (as_numbers([corner]).has_nulls() and not as_numbers(below).has_nulls())
    is_distinct = all(names) and len(set(names)) == len(names)
    if has_corner and not options.bipartite:
        return is_distinct
    is_distinct = is_distinct and corner not in names and len(names) > 1
    if has_corner or (is_distinct and (options.bipartite or len(rows) == len(names) + 2)):
        raise InputError(f"{text.path}: the first row may hold names or ties. Set header=True or header=False")
    return False


def _has_row_ids(text: Text, names: list[str], rows: list[list[str]], options: Options) -> bool:
    firsts = as_numbers([row[0] for row in rows])
    if not names:
        if not options.bipartite and len(rows[0]) - 1 == len(rows) == firsts.drop_nulls().n_unique() > 2:
            advice = "If so, write them above the columns too. Else set bipartite=True"
            raise InputError(f"{text.path} is not square, so its first column may hold ids. {advice}")
        return firsts[0] is None and (firsts.count() == 0 or not options.bipartite)
    if names[0].casefold() in ("", "id", "name", "node") or len(rows[0]) > len(names):
        return True
    if not options.bipartite:
        return len(rows[0]) != len(rows) if len(rows) > 1 else firsts[0] is None
    # Ids never repeat and ties do. No one row turns a column that passes for one into the other.
    is_distinct, is_binary = len({row[0] for row in rows}) == len(rows), set(firsts) <= {0, 1}
    if is_distinct == is_binary:
        advice = "Set header=False and skip_lines=1 if it holds ties, or else call it id"
        raise InputError(f"{text.path}: the first column may hold ids or ties. {advice}")
    return is_distinct


def _is_title(row: list[str], width: int) -> bool:
    is_lone = width > 2 and not any(row[1:]) and " " in row[0]
    return (is_lone or len(row) not in (width - 1, width)) and as_numbers(row[:1]).has_nulls()


def as_numbers(cells: list[str] | pl.Series) -> pl.Series:
    """Numbers, 0 for a cell without a tie, and null for other text."""
    words = dict.fromkeys(NO_TIE, "0") | dict.fromkeys(TIE, "1")
    plain = pl.Series(cells, dtype=pl.String).str.to_lowercase().replace(words).str.replace(",", ".", literal=True)
    return plain.cast(pl.Float64, strict=False)


def read_adjacency_list(text: Text, options: Options) -> ParsedGraph:
    """Each line holds a node and its neighbours. Cytoscape's SIF puts the kind of tie between them."""
    sources, targets = [], []
    rows = _rows(text, options)[bool(options.header) :]
    if options.header is None and rows[1:] and rows[0][1:] and not {*rows[0]} & {*chain.from_iterable(rows[1:])}:
        if as_numbers([rows[0][0].rstrip(":")]).has_nulls() and ": " not in rows[0][0]:
            raise InputError(f"{text.path}: the first row {MAY_BE_HEADER}")
    if any(":" not in row[0] and BRACES.match(cell) for row in rows for cell in row[1:2]):
        raise InputError(f"{text.path} {HAS_BRACES}")
    if options.separator is None and any(" " in cell for row in rows for cell in row):
        _check_lone_ids(text, options)
    for cells in rows:
        source, colon, first = cells[0].partition(": ")
        listed = [first, *cells[1 + (options.format == "sif") :]]
        is_packed = options.format != "sif" and (len(cells) == 2 or ":" in cells[0])
        is_packed &= options.separator is None or not re.search(r"^[^\[{]*[^\W\d]", listed[-1])
        listed = [node for cell in listed for node in listed_ids(source, cell)] if is_packed else listed
        neighbours = [cell for cell in listed if cell not in ("", ":")]
        sources += [source if colon else source.removesuffix(":")] * len(neighbours)
        targets += neighbours
    return from_columns(pl.Series(sources, dtype=pl.String), pl.Series(targets, dtype=pl.String))


def _check_lone_ids(text: Text, options: Options) -> None:
    """Where ids hold spaces, the line of a node without neighbours shows no separator but that space."""
    spaced, marks = [], set()
    for number, _, line in data_lines(text, options, 0):
        if (mark := "\t" if "\t" in line.strip() else own_separator(line, options.quoting)) in ("\t", ",", ";", "|"):
            marks.add(mark)
        elif " " in line.strip() and not re.match(r'".*"$|[^:]+:( |$)', line.strip()):
            spaced.append((number, line))
    if spaced and marks:
        (number, line), mark = spaced[0], min(marks).replace("\t", "\\t")
        raise text.error(number, f'{shown(line)} may be one id or several. Set separator="{mark}"')


def _rows(text: Text, options: Options) -> list[list[str]]:
    """Each line is split by the separator that it shows itself."""
    lines, stated = read_head(text, replace(options, header=False))
    rows = []
    for number, _, line in data_lines(text, options, lines[0].line.offset if lines else len(text.data)):
        if (separator := stated or own_separator(line, options.quoting)) is None:
            raise text.error(number, f"{shown(line)} could be split in more than one way. Set separator=")
        rows.append(cells_of(line, separator, options.quoting) or [""])
    return rows
