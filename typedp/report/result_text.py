"""A result for a terminal. Nothing is left out, since a second look would cost a second run."""

import textwrap
from collections.abc import Iterator

from typedp.accuracy.estimate import bias_note
from typedp.report.formatting import counted, number_text, printable, text_table
from typedp.report.sheets import Sheet, is_scalar, sheets
from typedp.report.simple_values import Scalar, Simple, Uncertain

_LONGEST_COLUMN = 30


def result_lines(result: Simple) -> Iterator[str]:
    if is_scalar(result):
        first, *rest = result.split("\n") if isinstance(result, str) else [_cell(result)]
        yield from map(printable, (f"Result: {first}", *rest))
        return
    yield "Result"
    for sheet in sheets(result):
        if sheet.title:
            yield printable(f"  {sheet.title}")
        yield from (("    " if sheet.title else "  ") + line for line in _sheet_lines(sheet))


def _sheet_lines(sheet: Sheet) -> Iterator[str]:
    shared = _shared_cover(sheet)
    cells = {name: [_cell(value, shared) for value in values] for name, values in sheet.columns.items()}
    values = next(iter(sheet.columns.values()))
    is_long = len(values) > _LONGEST_COLUMN and not isinstance(values[0], Uncertain | str)
    yield from textwrap.wrap(printable(sheet.note), 100)
    if sheet.kind == "graph":
        yield f"A graph of {counted(len(sheet.degrees), 'node')} and {counted(len(values), 'edge')}:"
    elif sheet.kind == "degrees":
        yield "Nodes of degree 0, 1, 2 and so on" + (f". {sheet.cut_note}:" if sheet.bound else ":")
    if sheet.kind in ("graph", "degrees") or (sheet.kind == "ordered" and is_long):
        (texts,) = cells.values()
        yield from textwrap.wrap(printable(", ".join(texts)), 100, break_on_hyphens=False, break_long_words=False)
    else:
        yield from text_table(("", *cells), zip(sheet.labels, *cells.values(), strict=True))
    if shared:
        yield f"In brackets: 95% for {shared}"


def _shared_cover(sheet: Sheet) -> str | None:
    """What all the intervals of several columns cover. Saying it once keeps their rows within a terminal."""
    if len(sheet.columns) < 2:
        return None
    cells = (cell for column in sheet.columns.values() for cell in column)
    covers = {cell.covers for cell in cells if isinstance(cell, Uncertain) and cell.interval}
    return covers.pop() if len(covers) == 1 else None


def _cell(value: Scalar, shared_cover: str | None = None) -> str:
    if not isinstance(value, Uncertain):
        return _number(value) if isinstance(value, float) else str(value)
    cover = "" if shared_cover else f"95% for {value.covers}: "
    notes = [cover + " to ".join(map(_number, value.interval))] if value.interval else []
    notes += [] if value.bound is None else [f"bound {_number(value.bound)}"]
    notes += [bias_note(value.bias)] if value.bias else []
    return _number(value.value) + (f" ({'; '.join(notes)})" if notes else "")


def _number(number: float) -> str:
    return number_text(number, 7, places=2)
