"""Lines of an edge list that can be read in two ways.

The other rows are evidence here, but only for whether to stop and ask. They never choose between two readings, so a
line means the same in every file that loads.
"""

import re

import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.delimited import is_total
from typedp.loading.files.text import Text, shown
from typedp.loading.graphs.edge_layout import BLANKS, SET_HEADER, Layout, cells_of, own_separator, title_error
from typedp.loading.graphs.parsed import Options
from typedp.primitives.graphs.node_ids import id_from_text

_MISSING = ["NA", "N/A", "n/a", "inf", "?", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N", "<NA>"]


def raise_doubts(text: Text, layout: Layout, options: Options, cells: pl.DataFrame) -> None:
    """`cells` holds the two ends of each row that was read as an edge."""
    if options.comments is None:
        _check_hashtags(text, cells)
    if cells.is_empty():
        return
    _check_titles(text, layout, cells)
    if options.header is None and layout.header is None:
        _check_first_row(text, layout, cells)
    elif options.header is None and layout.header is not None and not _names_columns(options):
        _check_header(text, layout, cells)
    last = cells["first"][-1]
    if is_total(last) and not _has_any(cells.head(-1), [last]) and options.header is not False:
        raise text.error(
            text.line_at(len(text.data.rstrip())), "this looks like a row of totals, not an edge. Remove it"
        )
    if _has_any(cells, _MISSING):
        others = pl.concat([cells["first"], cells["second"].alias("first")])
        missing = others.is_in(_MISSING)
        if not others.filter(~missing).cast(pl.Float64, strict=False).has_nulls():
            raise InputError(f"{text.path} has {others.filter(missing)[0]} among its numeric ids. Remove those rows")


def _names_columns(options: Options) -> bool:
    return options.columns is not None and isinstance(options.columns[0], str)


def _check_hashtags(text: Text, cells: pl.DataFrame) -> None:
    if b"#" not in text.data or not (glued := re.search(rb"(?m)^#[^\s#].*", text.data)):
        return
    if broken := re.search(rb"(?m)^#(N/A|[A-Z]{3,5}(/0)?[!?])[,;\t].*", text.data):
        raise text.error(text.line_at(broken.start()), f"{shown(broken[0].decode())} starts with a spreadsheet error")
    both = re.search(rb"(?m)^#[^\s#,;|]++[ \t,;|]++#[^\s#].*", text.data)
    if both or cells["second"].str.starts_with("#").any():
        line = both or glued
        raise text.error(
            text.line_at(line.start()),
            f'{shown(line[0].decode())} may be a comment, or an edge from a hashtag. Set comments="#" or comments=""',
        )


def _check_titles(text: Text, layout: Layout, cells: pl.DataFrame) -> None:
    seen: list[str] = []
    for title in layout.titles:
        words = cells_of(title.content, own_separator(title.content) or BLANKS)[:2]
        if len(words) == 2 and all(words):
            if _has_any(cells, words) or set(words) & set(seen):
                raise title_error(text, title)
            seen += words


def _check_first_row(text: Text, layout: Layout, cells: pl.DataFrame) -> None:
    """A first row of text is an edge if it names a node that another row names too."""
    ends = list(cells.row(0))
    words = [end for end in ends if isinstance(id_from_text(end), str) and not re.fullmatch(r"[-+]?[\d.]+", end)]
    # In "Table 1" the number proves nothing.
    is_caption = layout.separator == BLANKS and words == ends[:1] and len(ends[0]) > 3 and ends[0].istitle()
    if words and not _has_any(cells.slice(1), words if is_caption else ends):
        _, _, line = next(text.lines(layout.start))
        raise text.error(text.line_at(layout.start), f"{shown(line)} may be a header or an edge. {SET_HEADER}")


def _check_header(text: Text, layout: Layout, cells: pl.DataFrame) -> None:
    """`user1,user2` is no header if the file has a node `user2`, or `user7`."""
    assert layout.header is not None
    names = cells_of(layout.header.content, layout.separator)
    ends = [names[end] for end in layout.ends if end < len(names) and isinstance(id_from_text(names[end]), str)]
    stems = [end[:-1] for end in ends[:1] if end.endswith(("1", "A", "_a"))]
    if _has_any(cells, ends) or any(column.str.starts_with(stem).any() for stem in stems for column in cells):
        raise text.error(
            layout.header.number, f"{shown(layout.header.content)} may be a header or an edge. {SET_HEADER}"
        )


def _has_any(cells: pl.DataFrame, ids: list[str]) -> bool:
    return bool(cells.select(pl.any_horizontal(pl.all().is_in(ids)).any()).item())
