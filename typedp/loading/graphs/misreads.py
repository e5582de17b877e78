"""Signs that a file is not what it was read as.

The rows are evidence here, but only for a refusal or a warning, which names the option that settles the matter. They
never choose between two readings.
"""

import re
from collections.abc import Sequence
from itertools import combinations

import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.delimited import is_numbering, is_total, plain_name
from typedp.loading.files.notices import warn
from typedp.loading.files.text import Text, shown
from typedp.loading.graphs.cells import BRACES, HAS_BRACES, NO_TIE, TIE, listed_ids
from typedp.loading.graphs.end_columns import named_ends
from typedp.loading.graphs.parsed import Options
from typedp.primitives.graphs.edge_set import EdgeSet

SAMPLE_ROWS, SPREAD_ROWS = 100, 1000

_MISSING = re.compile(r"(?i)|#?n/a|nan|null|none|unknown|missing|(?-i:NA|inf)|<na>|\\n|[.?]|-+|rows?\)")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d*)?([eE][-+]?\d+)?")
_ZERO = re.compile(rf"(?i)-?0([.,]0*)?(e[-+]0+)?|{'|'.join(map(re.escape, NO_TIE))}")
_BINARY = re.compile(rf"{_ZERO.pattern}|1(\.0*)?(e\+0+)?|{'|'.join(TIE)}")
_TIME = re.compile(r"\d+[-/.]\d+[-/.]\d+([T ].*)?|\d+:\d\d.*|-?\d+[.,]\d*[1-9]\d*|1\d{9}(\d{3})?")
_WEIGHT = re.compile(r"weight|ties?|value|count|strength|edge|link(ed)?|connected|friends?(hip)?|freq(uency)?")
_THING = re.compile(
    "item|movie|film|product|book|song|artist|group|event|paper|page|course|class|project|club|board|tag|store|firm"
)


def check_hashtags(text: Text, has_hashtag_ids: bool = False) -> None:
    if not (glued := re.search(rb"(?m)^#[^\s#].*", text.data)):
        return
    if broken := re.search(rb"(?m)^#(N/A|[A-Z]{3,5}(/0)?[!?])[,;\t].*", text.data):
        raise text.error(text.line_at(broken.start()), f"{shown(broken[0].decode())} starts with a spreadsheet error")
    if line := glued if has_hashtag_ids else re.search(rb"(?m)^#[^\s#,;|]++[ \t,;|]++#[^\s#].*", text.data):
        problem = 'may be a comment, or an edge from a hashtag. Set comments="#" or comments=""'
        raise text.error(text.line_at(line.start()), f"{shown(line[0].decode())} {problem}")


def check_braces(path: str, rows: list[list[str]], options: Options) -> None:
    """networkx writes an edge's attributes in braces, after two ids that it does not quote."""
    if options.edge_fields and any(re.fullmatch(r"\{'\w+':", cell) for row in rows for cell in row):
        raise InputError(f"{path} {HAS_BRACES}")
    places = {next((at for at, cell in enumerate(row) if BRACES.match(cell)), 0) for row in rows}
    if options.columns is None and 0 not in places and max(places, default=0) > 2:
        warn(f"{path}: over two cells precede the braces, so ids may hold spaces. Write tabs, or else set columns=")


def check_shape(path: str, names: list[str], rows: list[list[str]]) -> None:
    """Whether the rows are those of a matrix or of an adjacency list. `names` is the header, if there is one."""
    if rows := [row for row in rows if row]:
        if all(re.fullmatch(r"[(\[{][^)\]}]*", row[0]) for row in rows):
            problem = "a bracket opens in each row's first id, and does not close there"
            raise InputError(f"{path}: {problem}. Write pairs as (1, 2), and quote ids that are tuples themselves")
        if len(rows) == 2 and len(rows[0]) == len(rows[1]) > 10 and not all(map(_BINARY.fullmatch, rows[1][1:])):
            warn(f'{path} has two long rows. If they hold the ends, transpose it, or else set format="edgelist"')
        elif not _check_matrix(path, names, rows):
            _check_neighbours(path, names, rows)


def _check_matrix(path: str, names: list[str], rows: list[list[str]]) -> bool:
    if (width := len(rows[-1])) < 3:
        return False
    is_top_names = not all(map(_is_value, rows[0][1:])) or (width > 3 and len(set(rows[0])) == width)
    body = rows[is_top_names and not names :]
    cells = [cell for row in body for cell in row[1:]]
    is_triangle = len(body) > 3 and is_numbering([str(len(row) - len(body[0])) for row in body[:SAMPLE_ROWS]])
    if len(body) < 2 or not (is_triangle or {*map(len, body)} == {width}) or not all(map(_is_value, cells)):
        return False
    has_names = width - len(body) in (names[:1] == [""], 1, 1 + (not any(row[-1] for row in body)))
    square = [row[-len(body) :] for row in body] if has_names and not is_triangle else []
    is_hollow = len(square) > 2 and all(_ZERO.fullmatch(row[at]) for at, row in enumerate(square))
    is_symmetric = len(square) > 3 and list(map(list, zip(*square, strict=True))) == square
    has_numeric_ids = any(_NUMBER.fullmatch(row[0]) and not _BINARY.fullmatch(row[0]) for row in body)
    is_binary = all(map(_BINARY.fullmatch, cells)) and (width > 3 or not has_numeric_ids)
    is_sparse = width > 4 and 2 * sum(bool(_ZERO.fullmatch("".join(row[1:2]))) for row in body) > len(body)
    is_sure = is_hollow or is_symmetric or is_binary
    if is_matrix := is_sure or is_sparse or width > max(20, len(body) // 2):
        sides = "" if square or is_triangle or len(body) >= SAMPLE_ROWS - 1 else " and bipartite=True"
        _raise(f'{path} looks like an adjacency matrix. Set format="matrix"{sides}, or else format="edgelist"', is_sure)
    return is_matrix


def _check_neighbours(path: str, names: list[str], rows: list[list[str]]) -> None:
    problem = f'{path} looks like an adjacency list. Set format="adjlist", or else format="edgelist"'
    if all(re.match(r"[^:]+:( |$)", row[0]) for row in rows):
        raise InputError(problem)
    sources = {row[0] for row in rows}
    lists = [ids for row in rows if len(row) == 2 and len(ids := listed_ids(row[0], row[1])) > 1]
    if 4 * len(lists) > len(rows) and any(sources.intersection(ids) for ids in lists):
        return warn(problem)
    widths = {sum(map(bool, row)) for row in rows}
    nodes, later = {cell for row in rows for cell in row[:2]}, {cell for row in rows for cell in row[2:]}
    is_alike = len({bool(_NUMBER.fullmatch(cell)) for cell in (nodes | later) - {""}}) == 1
    is_regular = 2 * len(later & nodes) > len(rows) > 3 and all(len(set(row)) == len(row) for row in rows)
    is_ragged = len(widths) > (1 if later & nodes else 2)
    if is_alike and (is_ragged or is_regular) and len(sources) == len(rows) and not named_ends(names):
        _raise(problem, len(widths) > 2)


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
    if max(ends) >= len(columns):
        return
    if rounded := [cell for at in ends for cell in columns[at] if re.fullmatch(r"\d\.\d{4,5}E\+[12]\d", cell)]:
        warn(f"{path}: a spreadsheet has rounded ids such as {rounded[0]}, which joins nodes. Export them as text")
    if options.columns is None and not is_named and width > 2 and len(rows) > 1 and _check_ends(path, columns, ends):
        return
    is_dense = len(ids[0]) > max(5, 0.45 * len({*columns[ends[0]], *columns[ends[1]]}) ** 2)
    for at, values in enumerate(columns if options.weight is None and not options.edge_fields else []):
        zeros = sum(bool(_ZERO.fullmatch(value)) for value in values if value)
        is_flag = len(rows) > zeros > 1 and all(map(_is_value if 5 * zeros > len(rows) else _BINARY.fullmatch, values))
        is_tie = is_flag and (at == max(ends) + 1 or (is_dense and len(ids[0]) <= 2 * ids[0].n_unique() ** 2))
        if at not in ends and zeros and (is_tie or (at < len(names) and _WEIGHT.fullmatch(plain_name(names[at])))):
            advice = f"Set weight={at} to drop them, or weight=False"
            warn(f"{path}: rows with 0 in column {at} were read as edges. {advice}")
    if options.bipartite is None and not is_named:
        first, second = (plain_name("".join(names[at : at + 1])) for at in ends)
        # Ids that count from 1 on both sides meet in a row by chance, but few people are tied to themselves.
        is_keyed = (ids[0] == ids[1]).any() and (first.endswith("id") and second.endswith("id"))
        if not is_keyed and all(cell.isdecimal() for at in ends for cell in columns[at]) and (ids[0] == ids[1]).any():
            tops = sorted(column.cast(pl.Int64, strict=False).fill_null(0).to_numpy().max(initial=0) for column in ids)
            is_keyed = len(ids[0]) > 20 and tops[0] < 0.6 * tops[1]
        if (is_keyed or _THING.findall(first) != _THING.findall(second)) and ids[0].is_in(ids[1].implode()).any():
            warn(f"{path}: an id in both columns was read as one node. Set bipartite=True if it is two, or else False")


def _check_ends(path: str, columns: list[list[str]], ends: Sequence[int]) -> bool:
    """The ends of edges draw on the same ids, but differ in each row. Times, row numbers and kinds of tie do not."""

    def loops(pair: Sequence[int]) -> int:
        return sum(map(str.__eq__, columns[pair[0]], columns[pair[1]]))

    def variety(pair: Sequence[int]) -> int:
        return min(len(set(columns[at])) for at in pair)

    times = {at for at, cells in enumerate(columns) if 2 * sum(map(bool, map(_TIME.fullmatch, cells))) > len(cells)}
    clocks, present = times.intersection(ends), _likeness(columns[ends[0]], columns[ends[1]])
    if present > 0.6 and not clocks:
        return False
    rivals = [
        (_likeness(columns[pair[0]], columns[pair[1]]), pair)
        for pair in combinations([at for at in range(min(len(columns), 6)) if at not in times], 2)
        if 2 * variety(pair) > max(2, variety(ends) * (len(clocks) < 2)) and loops(pair) <= loops(ends)
    ]
    likeness, pair = max(rivals, key=lambda rival: rival[0], default=(0.0, (1, 2)))
    if is_doubtful := len(clocks) == 1 or likeness > (0 if clocks else 1.25 * present + 0.1):
        ticks = [(len(cell), cell) for cell in columns[ends[0]]]
        is_ticking = ticks == sorted(ticks) and ticks[0] != ticks[-1]
        is_sure = likeness > 0 if len(clocks) == 1 else likeness > 0.5 + 5 * present and is_ticking
        advice = f"Set columns={pair}, or else columns={tuple(ends)}"
        _raise(f"{path}: columns {pair[0]} and {pair[1]} look more like the ends of edges. {advice}", is_sure)
    return is_doubtful


def _likeness(first: list[str], second: list[str]) -> float:
    """From 0 to 1: how much of their range two columns of numbers share, or how many of their values others do."""
    if not all(cell.isdecimal() and len(cell) < 20 for cell in first + second):
        return len({*first} & {*second}) / len({*first, *second})
    lows, highs = zip(*((min(map(int, cells)), max(map(int, cells))) for cells in (first, second)), strict=True)
    return float(max(0, min(highs) - max(lows) + 1) / (max(highs) - min(lows) + 1))


def check_top_row(path: str, first: pl.Series, second: pl.Series) -> None:
    """Whether it numbers the columns, as pandas does, or gives the numbers of nodes and of edges."""
    if len(first) > 1 and (first[0], second[0]) == ("0", "1"):
        if not any(ids[1:].is_in(["0", "1", "2"]).any() for ids in (first, second)):
            warn(f"{path}: the first row may number the columns. Set header=True if so, or else header=False")
    if len(first) > 5 and second[0] == str(len(second) - 1) and first[0].isdecimal() and len(first[0]) < 10:
        if 0 <= int(first[0]) - (nodes := pl.concat([first[1:], second[1:]]).n_unique()) < nodes / 2:
            warn(f"{path}: the first row may count nodes and edges. Set header=True if so, or else header=False")


def check_ids(path: str | None, edges: EdgeSet) -> None:
    """Whether some id stands for no one."""
    ids = edges.ids.tolist() if edges.ids.dtype == object else edges.ids[:4].tolist() + edges.ids[4:][-4:].tolist()
    numbers, texts = [node for node in ids if type(node) is int], [node for node in ids if type(node) is str]
    suspects = [text for text in texts if len(text.strip("-")) < 12 and (_MISSING.fullmatch(text) or is_total(text))]
    is_sure = bool(path and numbers) and suspects == texts != []
    suspects = suspects or (texts if path and 20 * len(texts) <= len(numbers) and len(texts) < 3 else [])
    if len(numbers) > 2 and numbers[2] >= 0:
        codes = numbers[:2] + numbers[-1:] * (numbers[-1] > 5 * numbers[-2] and len(numbers) > 7)
        suspects += [code for code in map(str, codes) if re.fullmatch("-[1789]|-?9{2,}", code)]
    if suspects:
        problem = f"{path or 'The data'} has {suspects[0] or 'blanks'} among its {'numeric ' * is_sure}ids"
        _raise(f"{problem}. Set missing={suspects} to drop those rows, or else missing=[]", is_sure)


def _raise(problem: str, is_sure: bool) -> None:
    if is_sure:
        raise InputError(problem)
    warn(problem)


def _is_value(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell) or _BINARY.fullmatch(cell))
