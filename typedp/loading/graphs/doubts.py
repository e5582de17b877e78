"""Signs that a file is not what it was read as.

The rows are evidence here, but only for a refusal or a warning, which names the option that settles the matter. They
never choose between two readings.
"""

import math
import re
from collections.abc import Sequence
from itertools import combinations

import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.delimited import plain_name
from typedp.loading.files.notices import warn
from typedp.loading.files.text import Text, shown
from typedp.loading.graphs.end_columns import named_ends
from typedp.loading.graphs.parsed import Options
from typedp.primitives.graphs.edge_set import EdgeSet

SAMPLE_ROWS = 100

_MISSING = {"", "NA", "N/A", "n/a", "inf", "?", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N", "<NA>"}
_NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?([eE][-+]?\d+)?")
_ZERO, _BINARY = re.compile(r"(?i)-?0([.,]0*)?(e[-+]0+)?|false"), re.compile(r"(?i)([01](\.0*)?(e\+0+)?|true|false)?")
_TIME = re.compile(r"\d+[-/.]\d+[-/.]\d+([T ].*)?|\d+:\d\d.*|-?\d+[.,]\d*[1-9]\d*|1\d{9}(\d{3})?")
_WEIGHT = re.compile(r"weight|ties?|value|count|strength|edge|link(ed)?|connected|friends?(hip)?|freq(uency)?")
_THING = re.compile(r"item|movie|film|product|book|song|artist|group|event|paper|page|course|project|club|board|tag")


def check_hashtags(text: Text, has_hashtag_ids: bool = False) -> None:
    if not (glued := re.search(rb"(?m)^#[^\s#].*", text.data)):
        return
    if broken := re.search(rb"(?m)^#(N/A|[A-Z]{3,5}(/0)?[!?])[,;\t].*", text.data):
        raise text.error(text.line_at(broken.start()), f"{shown(broken[0].decode())} starts with a spreadsheet error")
    if line := glued if has_hashtag_ids else re.search(rb"(?m)^#[^\s#,;|]++[ \t,;|]++#[^\s#].*", text.data):
        problem = 'may be a comment, or an edge from a hashtag. Set comments="#" or comments=""'
        raise text.error(text.line_at(line.start()), f"{shown(line[0].decode())} {problem}")


def check_shape(path: str, names: list[str], rows: list[list[str]]) -> None:
    """Whether the rows are those of a matrix or of an adjacency list. `names` is the header, if there is one."""
    is_list = f'{path} looks like an adjacency list. Set format="adjlist", or else format="edgelist"'
    if rows and all(re.match(r"[^:]+:( |$)", "".join(row[:1])) for row in rows):
        raise InputError(is_list)
    if max(map(len, rows), default=0) < 3:
        return
    has_names = not names and (not all(map(_is_value, rows[0][1:])) or (len(rows[0]) > 3 and is_numbering(rows[0])))
    body = rows[has_names:]
    cells = [cell for row in body for cell in row[1:]]
    firsts, width = [cell for row in body for cell in row[:1]], len(rows[-1])
    if len(body) > 1 and all(len(row) == width for row in body) and all(_is_value(cell) for cell in cells):
        square = [row[-len(body) :] for row in body] if width - len(body) in (names[:1] == [""], 1) else []
        is_hollow = len(square) > 2 and all(_ZERO.fullmatch(row[at] or "0") for at, row in enumerate(square))
        is_symmetric = len(square) > 3 and list(map(list, zip(*square, strict=True))) == square
        is_binary = all(map(_BINARY.fullmatch, cells)) and (width > 3 or not any(map(_is_number_above_1, firsts)))
        is_sparse = width > 4 and 2 * sum(bool(_ZERO.fullmatch(row[1] or "0")) for row in body) > len(body)
        if (is_sure := is_hollow or is_symmetric or is_binary) or is_sparse or width > max(20, len(body) // 2):
            sides = "" if square or len(body) >= SAMPLE_ROWS else " and bipartite=True"
            problem = f'{path} looks like an adjacency matrix. Set format="matrix"{sides}, or else format="edgelist"'
            return _raise(problem, is_sure)
    if named_ends(names):
        return
    widths = {sum(map(bool, row)) for row in rows}
    nodes, later = {cell.rstrip(":") for row in rows for cell in row[:2]}, {cell for row in rows for cell in row[2:]}
    is_alike = len({bool(_NUMBER.fullmatch(cell)) for cell in (nodes | later) - {""}}) == 1
    is_listed = len(widths) > 1 or (
        2 * len(later & nodes) > len(rows) > 3 and all(len(set(row)) == len(row) for row in rows)
    )
    if (
        is_alike
        and is_listed
        and len({tuple(row[:1]) for row in rows}) == len(rows)
        and (later & nodes or len(widths) > 2)
    ):
        _raise(is_list, len(widths) > 2)


def check_columns(
    path: str,
    names: Sequence[str],
    rows: list[list[str]],
    ids: Sequence[pl.Series],
    ends: Sequence[int],
    options: Options,
) -> None:
    """Whether other columns hold the ends, say that a pair has no tie, or show two kinds of node."""
    width = min(map(len, rows), default=0)
    columns = [[row[at] for row in rows] for at in range(min(width, 12))]
    is_named = named_ends(names) is not None
    if names and width == len(names) + 1 and is_numbering(columns[0][:SAMPLE_ROWS]):
        if not (options.columns and isinstance(options.columns[0], int)):
            raise InputError(f"{path}: the rows may start with a name that the header lacks. Set columns=(1, 2)")
    if options.columns is None and not is_named and width > max(2, *ends) and len(rows) > 1 and max(ends) < 3:
        _check_ends(path, columns, ids, ends)
    for at, values in enumerate(columns if options.weight is None else []):
        zeros = sum(bool(_ZERO.fullmatch(value)) for value in values)
        is_weight = at < len(names) and _WEIGHT.fullmatch(plain_name(names[at]))
        is_third = at == max(ends) + 1 and 5 * zeros > len(rows) > zeros > 1 and all(map(_is_value, values))
        if at not in ends and zeros and (is_weight or is_third):
            warn(
                f"{path}: rows with 0 in column {at} were read as edges. Set weight={at} to drop them, or weight=False"
            )
    if options.bipartite is None and not is_named and max(ends) < min(len(names), len(columns)):
        kinds = [_THING.search(names[at].casefold()) for at in ends]
        is_keyed = all(plain_name(names[at]).endswith("id") for at in ends) and (ids[0] == ids[1]).any()
        is_unlike = is_keyed or (kinds[0] and kinds[0][0]) != (kinds[1] and kinds[1][0])
        if is_unlike and ids[0].is_in(ids[1].implode()).any():
            warn(f"{path}: an id in both columns was read as one node. Set bipartite=True if it is two, or else False")


def _check_ends(path: str, columns: list[list[str]], ids: Sequence[pl.Series], ends: Sequence[int]) -> None:
    """The ends of edges draw on the same ids. Times, row numbers and kinds of tie share none with another column."""
    distinct = [set(column) for column in columns]
    if _share(distinct[ends[0]], distinct[ends[1]]) > 0.25 and not _is_time(columns[ends[0]]):
        return
    pools = distinct.copy()
    for at, column in zip(ends, ids, strict=True):
        pools[at] = set(column.gather_every(len(column) // 20_000 + 1).unique().to_list()) | distinct[at]
    has_time = any(_is_time(columns[at]) for at in ends)
    for first, second in combinations(range(min(len(columns), 6)), 2):
        fewer, more = sorted((len(distinct[first]), len(distinct[second])))
        shared = max(_share(distinct[second], pools[first]), _share(pools[first], pools[second]))
        is_better = shared > max(0.2, 4 * _share(pools[ends[0]], pools[ends[1]])) and 1 < fewer >= more / 3
        is_clock = has_time and shared > 0 and not _is_time(columns[first]) and not _is_time(columns[second])
        if {first, second} != set(ends) and (is_clock or (is_better and (second < 3 or has_time or first in ends))):
            advice = f"Set columns=({first}, {second}), or else columns={tuple(ends)}"
            return _raise(f"{path}: columns {first} and {second} look more like the ends of edges. {advice}", is_clock)
    if has_time and not all(_is_time(columns[at]) for at in ends):
        warn(f"{path}: times were read as nodes. Name the ends of edges, counting from 0, as in columns=(1, 2)")


def check_ids(path: str | None, edges: EdgeSet) -> None:
    """Whether some id stands for no one."""
    ids = edges.ids.tolist() if edges.ids.dtype == object else edges.ids[:2].tolist()
    words = sorted(_MISSING.intersection(ids))
    negative = [str(node) for node in ids[:2] if type(node) is int and node < 0]
    if suspects := words or (negative if negative in (["-1"], ["-9"], ["-99"], ["-999"], ["-9999"]) else []):
        is_sure = (
            bool(path and words) and len(ids) > len(words) and all(type(node) is int or node in words for node in ids)
        )
        problem = f"{path or 'The data'} has {suspects[0] or 'blanks'} among its {'numeric ' * is_sure}ids"
        _raise(f"{problem}. Set missing={suspects} to drop those rows, or else missing=[]", is_sure)


def is_numbering(cells: list[str]) -> bool:
    return any(cells == [str(number) for number in range(first, first + len(cells))] for first in (0, 1))


def _raise(problem: str, is_sure: bool) -> None:
    if is_sure:
        raise InputError(problem)
    warn(problem)


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _BINARY.fullmatch(cell)) or cell in _MISSING


def _is_number_above_1(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell)) and not _BINARY.fullmatch(cell)


def _is_time(column: list[str]) -> bool:
    """Dates, fractions, Unix times, or the ticks of a clock."""
    ticks = [int(cell) for cell in column if cell.isdecimal() and len(cell) < 19]
    is_ticking = len(ticks) == len(column) and len(set(ticks)) > 4 and ticks == sorted(ticks)
    is_ticking = is_ticking and math.gcd(*(tick - ticks[0] for tick in ticks)) > 4
    return is_ticking or 2 * sum(bool(_TIME.fullmatch(cell)) for cell in column) > len(column)


def _share(some: set[str], others: set[str]) -> float:
    return len(some & others) / max(len(some), 1)
