"""Edge lists: one edge to a line, as SNAP, KONECT, Gephi and spreadsheets write them."""

import re
from collections.abc import Iterator

import polars as pl

from typedp.loading.files.delimited import is_blank, normalized_column, parse_block, records, regular_quotes
from typedp.loading.files.text import Text, shown
from typedp.loading.graphs.ambiguous_lines import raise_doubts
from typedp.loading.graphs.edge_layout import BLANKS, Layout, cells_of, find_layout, own_separator
from typedp.loading.graphs.parsed import Options, ParsedGraph
from typedp.loading.graphs.text_ids import edges_from_text
from typedp.primitives.graphs.edge_set import EdgeSet
from typedp.primitives.graphs.node_ids import id_from_text

_BLOCK_BYTES = 1 << 22
_SCHEMA = {"first": pl.String, "second": pl.String}


def read_edge_list(text: Text, options: Options) -> ParsedGraph:
    comments = ("#", "%", "//") if options.comments is None else tuple(options.comments)
    layout = find_layout(text, options, comments)
    cells = pl.concat([pl.DataFrame(schema=_SCHEMA), *_blocks(text, layout, comments)])
    cells = pl.DataFrame([normalized_column(column) for column in cells])
    if layout.header is not None:
        # Files that were joined end to end repeat their header.
        names = cells_of(layout.header.content, layout.separator)
        if len(names) > max(layout.ends) and all(isinstance(id_from_text(names[end]), str) for end in layout.ends):
            cells = cells.remove(first=names[layout.ends[0]], second=names[layout.ends[1]])
    if re.match(rb"%\s*bip\b", text.data):
        return ParsedGraph(_two_mode(cells))
    raise_doubts(text, layout, options, cells)
    return ParsedGraph(edges_from_text(cells["first"], cells["second"]))


def _blocks(text: Text, layout: Layout, comments: tuple[str, ...]) -> Iterator[pl.DataFrame]:
    start = layout.start
    while start < len(text.data):
        end = text.after_line(start + _BLOCK_BYTES)
        cells = _split_plain_block(text.data[start:end].rstrip(b"\n"), layout, comments)
        if cells is None:
            cells, end = _split_lines(text, start, end, layout, comments)
        yield cells
        start = end


def _split_plain_block(block: bytes, layout: Layout, comments: tuple[str, ...]) -> pl.DataFrame | None:
    """Split with polars, or return None unless `_split_lines` is sure to give the same cells."""
    separator = layout.separator
    if separator == BLANKS:
        separator = "\t" if b"\t" in block else " "
    others = "" if layout.is_settled else ",;|\t".replace(separator, "")
    if not block or any(mark.encode() in block for mark in others + "\t" * (separator == " ")):
        return None
    if _has_comment(block, comments) or regular_quotes(block, separator) is None:
        return None
    try:
        cells = parse_block(
            block,
            separator=separator,
            infer_schema=False,
            columns=list(range(max(layout.ends) + 1)),
            truncate_ragged_lines=True,
        )
    except pl.exceptions.PolarsError:
        return None
    # An empty cell is an error, or one of a run of blanks.
    if any(column.has_nulls() for column in cells):
        return None
    if b'"' in block and (cells.height != block.count(b"\n") + 1 or any((column == "").any() for column in cells)):
        return None
    cells = cells.select(first=pl.nth(layout.ends[0]), second=pl.nth(layout.ends[1]))
    # Blanks of every kind take part in splitting and trimming.
    blanks = b" \t\x0b\x0c\x1c\x1d\x1e\x1f".replace(separator.encode(), b"")
    if not block.isascii() or b'"' in block or any(bytes([blank]) in block for blank in blanks):
        odd = r"[\s\x1c-\x1f]" if separator == " " else r"^[\s\x1c-\x1f]|[\s\x1c-\x1f]$|^-?\d+\s+-?\d+"
        if cells.select(pl.any_horizontal(pl.all().str.contains(odd)).any()).item():
            return None
    return cells


def _has_comment(block: bytes, comments: tuple[str, ...]) -> bool:
    marks = [mark.encode() for mark in comments if mark.encode() in block]
    return any(block.startswith(mark) or blank + mark in block for mark in marks for blank in (b"\n", b" ", b"\t"))


def _split_lines(
    text: Text, start: int, end: int, layout: Layout, comments: tuple[str, ...]
) -> tuple[pl.DataFrame, int]:
    """The ends of the edges that start before `end`, and the offset after them."""
    first, second = layout.ends
    firsts, seconds = [], []
    inline = re.compile(r"\s#\s.*") if "#" in comments else None
    resume = start
    for number, offset, line in text.lines(start):
        if offset < resume:
            continue
        if offset >= end:
            break
        if is_blank(line) or line.lstrip().startswith(comments):
            continue
        if inline and "#" in line and '"' not in line:
            line = inline.sub("", line)
        if not layout.is_settled and own_separator(line) not in (layout.separator, None):
            raise text.error(number, f"{shown(line)} is not split like the other rows. Correct it, or set separator=")
        if line.count('"') % 2:
            mark = layout.separator if layout.separator != BLANKS else "\t" if "\t" in line else " "
            _, resume, cells = next(records(text, offset, mark, number))
            cells = [cell.strip() for cell in cells]
        else:
            cells = cells_of(line, layout.separator)
        if len(cells) <= max(first, second) or not cells[first] or not cells[second]:
            raise text.error(
                number, f"an edge needs two node ids, but the line holds {shown(line)}. Correct it, or set separator="
            )
        firsts.append(cells[first])
        seconds.append(cells[second])
    return pl.DataFrame([firsts, seconds], schema=_SCHEMA, orient="col"), max(end, resume)


def _two_mode(cells: pl.DataFrame) -> EdgeSet:
    """KONECT numbers both sides of a bipartite graph from 1, so the ids become (1, id) and (2, id)."""
    edges = edges_from_text("1" + cells["first"] + ":", "2" + cells["second"] + ":")
    return EdgeSet.from_codes([(int(node[0]), id_from_text(node[1:-1])) for node in edges.ids], edges.low, edges.high)
