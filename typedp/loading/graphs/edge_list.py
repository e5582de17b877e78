"""Edge lists: one edge to a line, as SNAP, KONECT, Gephi and spreadsheets write them."""

import re
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.delimited import is_total, normalized_column, parse_block, records, regular_quotes
from typedp.loading.files.notices import separated_by, tell, warn
from typedp.loading.files.text import Text, shown
from typedp.loading.graphs import misreads
from typedp.loading.graphs.attributes import with_attributes
from typedp.loading.graphs.cells import ARROWS, BLANKS, BRACKETS, cells_of, comment_marks, data_lines, own_separator
from typedp.loading.graphs.edge_layout import MAY_BE_HEADER, MAY_BE_TITLE, find_layout, line_error, read_head, rivals
from typedp.loading.graphs.end_columns import positions, wanted_positions
from typedp.loading.graphs.id_columns import from_columns
from typedp.loading.graphs.parsed import Options, ParsedGraph
from typedp.loading.tables.cells import Origin
from typedp.primitives.graphs.edge_set import check_edge_count
from typedp.primitives.graphs.node_ids import id_from_text

_BLOCK_BYTES = 1 << 22
_SLOW_BYTES = 1 << 14
_MAX_RIVALS = 5


def read_edge_list(text: Text, options: Options) -> ParsedGraph:
    if options.comments is None and b"#" in text.data:
        misreads.check_hashtags(text)
    if not (reader := _Reader(text, options)).lines:
        return replace(from_columns([], []), columns={name: [] for name in options.other_columns})
    layout, sample = reader.layout, reader.sample(20)
    if options.format is None and options.columns is None and not options.edge_fields:
        misreads.check_shape(text.path, reader.names, sample)
    misreads.check_braces(text.path, sample, options)
    cells = reader.read()
    for count, line in enumerate(rivals(reader.lines, layout, options)):
        others = text.data[: line.offset] + text.data[text.after_line(line.offset) :]
        if count == _MAX_RIVALS or _loads(others, options):
            raise line_error(text, line, "changes how other lines are read. Set header=, skip_lines= and separator=")
    ids = cells["0"], cells["1"]
    misreads.check_columns(text.path, reader.names, reader.sample(misreads.SPREAD_ROWS), ids, layout.ends, options)
    if options.header is None and not layout.has_header:
        misreads.check_top_row(text.path, *ids)
    separator = f"separated by {layout.separator}" if len(layout.separator) > 1 else separated_by(layout.separator)
    tell(separator, *["under a title"] * bool(layout.titles), "with a header" if layout.has_header else "no header")
    tell(f"the ends in columns {layout.ends[0]} and {layout.ends[1]} (counting from 0)")
    columns = {name: cells[str(at)] for at, name in enumerate(options.other_columns, 2)}
    origin = Origin(is_text_file=True, expects_point=layout.separator != ";")
    return with_attributes(replace(from_columns(*ids), columns=columns), options, text.path, origin)


def _loads(data: bytes, options: Options) -> bool:
    with suppress(InputError):
        return _Reader(Text("", data), options).read() is not None
    return False


class _Reader:
    def __init__(self, text: Text, options: Options) -> None:
        self.text, self.options = text, options
        self.lines, stated = read_head(text, options)
        if self.lines:
            self.layout = layout = find_layout(self.lines, options)
            first = layout.first.line
            self.names = self._cells(first.content) if layout.has_header else []
            self.start = text.after_line(first.offset) if layout.has_header else first.offset
            self.is_settled = layout.has_header or stated is not None

    def sample(self, spread: int) -> list[list[str]]:
        """The cells of the first rows, and of the rows at about `spread` even steps through the rest."""
        text, size = self.text, len(self.text.data)
        first = list(islice(data_lines(text, self.options, self.start), misreads.SAMPLE_ROWS))
        steps = range(size - 2, first[-1][1] if first else size, -max(size // spread, 4))
        starts = sorted({text.data.rfind(b"\n", 0, step) + 1 for step in steps} - {line[1] for line in first})
        rest = Text("", b"".join(text.data[start : text.after_line(start)] for start in starts))
        return [self._cells(line) for _, _, line in (*first, *data_lines(rest, self.options, 0))]

    def read(self) -> pl.DataFrame:
        """The source, the target and the other columns that are wanted, under the names "0", "1" and so on."""
        text, layout, start, size = self.text, self.layout, self.start, _BLOCK_BYTES
        if layout.problem:
            raise line_error(text, *layout.problem)
        if (wanted := wanted_positions(self.names, layout.ends, self.options, layout.has_header)) is None:
            absent = next(name for name in self.options.other_columns if positions(self.names, [name]) is None)
            raise InputError(f"{text.path} has no header with the column {absent!r}")
        blocks, count = [pl.DataFrame(schema={str(at): pl.String for at in range(len(wanted))})], 0
        while start < len(text.data):
            end = text.after_line(start + size)
            if (block := self._split_plain_block(text.data[start:end].rstrip(b"\n"), wanted)) is not None:
                size = min(2 * size, _BLOCK_BYTES)
            elif size > _SLOW_BYTES:  # Close in on the odd line, so that few others are split in Python.
                size //= 4
                continue
            else:
                rows, end = self._split_lines(start, end, wanted)
                block = pl.DataFrame(rows, schema=blocks[0].schema, orient="col")
            blocks.append(block)
            check_edge_count(count := count + block.height)
            start = end
        cells = pl.DataFrame([normalized_column(column) for column in pl.concat(blocks)])
        names = [name for at in layout.ends for name in self.names[at : at + 1] if id_from_text(name) == name]
        if len(names) == 2:
            # Files that were joined end to end repeat their header.
            cells = cells.remove(pl.col("0") == names[0], pl.col("1") == names[1])
        if cells.height:
            self._check_top_and_bottom(cells.select("0", "1"), names)
        return cells

    def _check_top_and_bottom(self, ends: pl.DataFrame, names: list[str]) -> None:
        """A line of words is an edge if another row names one of its nodes. A title or a header names none."""

        def has_any(rows: pl.DataFrame, ids: list[str]) -> bool:
            return bool(ids) and any(column.is_in(ids).any() for column in rows)

        text, layout, first = self.text, self.layout, self.layout.first
        for title in [] if layout.has_header and first.naming else layout.titles:
            if len(title.cells) > 1 and has_any(ends, [cell for cell in title.cells[:2] if not cell.isdigit()]):
                raise line_error(text, title.line, MAY_BE_TITLE)
        if self.options.header is None and layout.has_header:
            if self.options.columns is None and has_any(ends, names):
                raise line_error(text, first.line, MAY_BE_HEADER)
        elif self.options.header is None:
            row = list(ends.row(0))
            words = [end for end in row if id_from_text(end) == end and not re.fullmatch(r"[-+]?\d[-\d.:/T ]*", end)]
            # In "Table 1" the number proves nothing.
            is_caption = words == row[:1] and len(row[0]) > 3 and row[0].istitle()
            is_caption &= layout.separator == BLANKS or first.has_gap_below
            if words and not has_any(ends.slice(1), words if is_caption else row):
                raise line_error(text, first.line, MAY_BE_HEADER)
        elif self.options.skip_lines is None and first.has_gap_below and not (first.naming or first.is_numeric):
            if len(first.cells) > 2 and not any(line.has_gap_below for line in self.lines[len(layout.titles) + 1 :]):
                warn(str(line_error(text, first.line, MAY_BE_TITLE)))
        if is_total(last := ends["0"][-1]) and self.options.header is not False and not has_any(ends.head(-1), [last]):
            raise text.error(text.line_at(len(text.data.rstrip())), "this looks like a row of totals. Remove it")
        if self.options.comments is None and b"#" in text.data and ends["1"].str.starts_with("#").any():
            misreads.check_hashtags(text, has_hashtag_ids=True)

    def _cells(self, line: str) -> list[str]:
        return cells_of(line, self.layout.separator, self.options.quoting)

    def _split_plain_block(self, block: bytes, wanted: list[int]) -> pl.DataFrame | None:
        """Split with polars, or return None unless `_split_lines` is sure to give the same cells."""
        if (separator := self.layout.separator) in (ARROWS, BRACKETS) or not block:
            return None
        separator = separator if separator != BLANKS else "\t" if b"\t" in block else " "
        others = ["\t"] * (separator == " ") + ([] if self.is_settled else [*",;|\t".replace(separator, "")])
        if not self.is_settled and separator != "\t":
            others += ["(", "[", ">", "→"] + [" - ", " -- "] * (b"-" in block)
        for mark in comment_marks(self.options):
            others += [f"\n{mark}", f" {mark}", f"\t{mark}"] * (mark.encode() in block)
        if any(mark.encode() in block or block.startswith(mark.lstrip("\n").encode()) for mark in others):
            return None
        if (has_quotes := b'"' in block) and (not self.options.quoting or regular_quotes(block, separator) is None):
            return None
        try:
            columns = list(range(min(max(wanted), len(block)) + 1))
            cells = parse_block(
                block, separator=separator, infer_schema=False, columns=columns, truncate_ragged_lines=True
            )
        except pl.exceptions.PolarsError:
            return None
        # An empty cell is an error, or one of a run of blanks.
        if any(column.has_nulls() or (has_quotes and (column == "").any()) for column in cells):
            return None
        if has_quotes and cells.height != block.count(b"\n") + 1:
            return None
        # Blanks of every kind take part in splitting and trimming, and a line of separators is blank.
        blanks = b" \t\x0b\x0c\x1c\x1d\x1e\x1f".replace(separator.encode(), b"")
        if has_quotes or not block.isascii() or any(bytes([mark]) in block for mark in blanks):
            odd = r"[\s\x1c-\x1f]" if separator == " " else r"^[\s\x1c-\x1f]|[\s\x1c-\x1f]$|^-?\d+\s+-?\d+"
            if cells.select(pl.any_horizontal(pl.all().str.contains(odd + r"|^\u{feff}|\u{feff}$")).any()).item():
                return None
        return cells.select(pl.nth(column).alias(str(at)) for at, column in enumerate(wanted))

    def _split_lines(self, start: int, end: int, wanted: list[int]) -> tuple[list[list[str]], int]:
        """The wanted columns of the rows that start before `end`, and the offset after those rows."""
        text, separator, quoting = self.text, self.layout.separator, self.options.quoting
        rows, resume, width = [], start, max(wanted) + 1
        for number, offset, line in data_lines(text, self.options, start):
            if offset >= end:
                break
            if offset < resume:
                continue
            if not self.is_settled and own_separator(line, quoting) not in (separator, None):
                raise text.error(
                    number, f"{shown(line)} is not split like the other rows. Correct it, or set separator="
                )
            cells = cells_of(line, separator, quoting)
            if quoting and line.count('"') % 2:
                resume, cells = self._split_record(number, offset, line)
            if len(cells) < width or not (
                (cells[wanted[0]] and cells[wanted[1]]) or "" in (self.options.missing or ())
            ):
                is_first = offset == self.layout.first.line.offset and self.options.header is None
                # pandas and R write row numbers under an empty name.
                if is_first and len(cells) > 2 and not cells[0] and cells[1][:1].isalpha():
                    raise line_error(text, self.layout.first.line, MAY_BE_HEADER)
                advice = "set separator= or format=" if len(cells) < width else 'leave such rows out with missing=[""]'
                others = " and its attributes" if self.options.edge_fields else " and a weight" * (len(wanted) > 2)
                problem = f"an edge needs two node ids{others}, but the line holds"
                raise text.error(number, f"{problem} {shown(line)}. Correct it, or {advice}")
            rows.append(cells)
        return [[cells[at] for cells in rows] for at in wanted], max(end, resume)

    def _split_record(self, number: int, offset: int, line: str) -> tuple[int, list[str]]:
        """The end and the cells of a row that has an odd number of quotes.

        One row's quote could swallow the rows up to another's. So a line with an odd quote is a row by itself only if
        it is as wide as one, and then it may not end a cell of several lines.
        """
        mark = self.layout.separator if len(self.layout.separator) == 1 else "\t" if "\t" in line else " "
        width = len(self.names) or max(self.layout.ends) + 1
        with suppress(InputError):
            _, end, cells = next(records(self.text, offset, mark, number))
            record = self.text.data[offset:end].rstrip(b"\n")
            last = record.rpartition(b"\n")[2].decode()
            is_row = len(self._cells(last.replace('"', "_"))) >= width
            if is_row and b"\n" not in record:
                return end, self._cells(line)
            is_regular = regular_quotes(record.replace(f'{mark} "'.encode(), f'{mark}"'.encode()), mark) is not None
            if is_regular and not is_row and not last.lstrip().startswith(comment_marks(self.options)):
                return end, [cell.strip() for cell in cells]
        problem = 'a quote (") is not closed in its row. Set quoting=False if it is plain text, or else join the lines'
        raise self.text.error(number, problem)
