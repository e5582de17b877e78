"""Released values as the tables and plots of the page."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

import numpy as np

from typedp.accuracy.estimate import bias_note
from typedp.report import charts, network_charts
from typedp.report.charts import Point, Points, page_number
from typedp.report.formatting import Mapped, counted
from typedp.report.markup import Html, html_table, tag
from typedp.report.sheets import LARGEST_PLOTTED, Sheet, number_of, sheets
from typedp.report.simple_values import Numbers, Scalar, Simple, Uncertain

_OPEN_ROWS = 24
_MOST_PLOTS = 4
_BIAS_MARKS = {"low": "↑", "high": "↓", "either": "↕"}


def result_html(value: Simple, *, margin: float | None = None, most_sheets: int, most_rows: int) -> Iterator[Html]:
    """`margin` is for every number that has no interval of its own."""
    remaining = sheets(value)
    for sheet in islice(remaining, most_sheets):
        plotted = {name: points for name, cells in sheet.columns.items() if len(points := _points(cells, margin))}
        if margin is not None:
            columns = {name: Mapped(lambda cell: _within(cell, margin), cells) for name, cells in sheet.columns.items()}
            sheet = replace(sheet, columns=columns)
        yield tag("div.sheet", tag("h4", sheet.title) if sheet.title else None, *_parts(sheet, plotted, most_rows))
    if hidden := sum(1 for _ in remaining):
        yield tag("p.aside", f"Not shown: {counted(hidden, 'more table')}.")


def _within(cell: Scalar, margin: float | None) -> Scalar:
    number = number_of(cell)
    if number is None or margin is None or isinstance(cell, Uncertain):
        return cell
    return Uncertain(cell if isinstance(cell, int) else number, (number - margin, number + margin))


def _point(cell: Scalar) -> Point | None:
    if (number := number_of(cell)) is None:
        return None
    ends = cell.interval if isinstance(cell, Uncertain) else None
    return Point(number, *(ends if ends and None not in map(number_of, ends) else (number, number)))


def _points(cells: Sequence[Scalar], margin: float | None) -> Points:
    """Empty unless every cell is a number. Long columns are read as a whole."""
    rows = cells.rows if isinstance(cells, Numbers) else None
    if rows is None and set(map(type, cells)) <= {int, float}:
        with suppress(OverflowError), np.errstate(all="ignore"):
            rows = np.add.outer([0, -(margin or 0), margin or 0], np.array(cells, float)).T
    if rows is None:
        points = [_point(_within(cell, margin)) for cell in cells]
        return np.array([] if None in points else points, float)
    if (fits := abs(rows) < LARGEST_PLOTTED).all():
        return rows
    return np.where(fits.all(axis=1, keepdims=True), rows, rows[:, :1]) if fits[:, 0].all() else rows[:0]


def _parts(sheet: Sheet, plotted: dict[str, Points], most_rows: int) -> Iterator[Html | None]:
    count = len(sheet.labels)
    if sheet.kind == "graph":
        yield from _graph(sheet)
        return
    # Numbered keys, such as ages, read better along an axis than down a page.
    is_numbered = len(sheet.columns) == 1 and count <= _OPEN_ROWS and all(label.isdigit() for label in sheet.labels)
    is_short = count <= (_OPEN_ROWS // 2 if is_numbered and plotted else _OPEN_ROWS)
    if sheet.kind == "degrees":
        yield from _degrees(plotted["nodes"][:, 0].tolist(), sheet.bound)
        yield tag("p.aside", f"{sheet.cut_note}.") if sheet.bound else None
    elif sheet.kind == "mixing":
        yield network_charts.mixing_chart(sheet.groups, [Point(*row) for row in plotted[""].tolist()])
    elif sheet.kind == "communities":
        yield network_charts.community_chart(sheet.labels, plotted[""][:, 0].tolist())
    elif list(plotted) == ["test", "synthetic"]:
        what, is_short = "Synthetic shares as columns, and test shares as a line", False
        yield charts.column_chart(plotted["synthetic"], sheet.labels, what, line=plotted["test"])
    elif sheet.kind in ("bins", "ordered") or (sheet.kind == "keyed" and not is_short):
        for name, points in islice(plotted.items(), _MOST_PLOTS):
            what = {"bins": "Count in each bin", "ordered": "Values in order"}.get(
                sheet.kind, f"{name or 'Value'} by key"
            )
            yield charts.column_chart(points, sheet.labels, what, sheet.edges)
    if is_short and (sheet.kind in ("facts", "keyed", "rows", "mixing") or not plotted):
        yield _table(sheet, plotted, count)
    else:
        total = counted(count, "value" if len(sheet.columns) == 1 else "row")
        shown = f"All {total}" if count <= most_rows else f"The first {most_rows:,} of {total}"
        yield tag("details", tag("summary", shown), _table(sheet, plotted, most_rows))
    yield from _bias_notes(sheet, most_rows)


def _bias_notes(sheet: Sheet, most_rows: int) -> Iterator[Html]:
    columns = (column for column in sheet.columns.values() if not isinstance(column, Numbers))  # those have none
    shown = (cell for column in columns for cell in column[:most_rows])
    cells = [cell for cell in shown if isinstance(cell, Uncertain)]
    for bias in dict.fromkeys(cell.bias for cell in cells if cell.bias):
        yield tag("p.aside", f"{_BIAS_MARKS[bias]} The interval covers noise only: {bias_note(bias)}.")


def _graph(sheet: Sheet) -> Iterator[Html | None]:
    yield tag("p", f"A graph of {counted(len(sheet.degrees), 'node')} and {counted(len(sheet.columns['']), 'edge')}.")
    yield tag("p.aside", sheet.note) if sheet.note else None
    nodes = Counter(sheet.degrees)
    yield charts.degree_chart([nodes[degree] for degree in range(max(nodes, default=0) + 1)], None)


def _degrees(counts: Sequence[float], bound: float | None) -> Iterator[Html | None]:
    rest, last = 0.01 * sum(counts), len(counts) - 1
    while last > 1 and (rest := rest - counts[last]) > 0:
        last -= 1
    points = np.array([[count] * 3 for count in counts[: last + 1]], float)
    what = "Nodes of each degree" + ", without the top hundredth" * (last < len(counts) - 1)
    yield charts.column_chart(points, [*map(str, range(last + 1))], what)
    yield charts.degree_chart(counts, bound)


def _table(sheet: Sheet, plotted: dict[str, Points], most_rows: int) -> Html:
    if len(sheet.columns) > 1:
        rows = zip(sheet.labels[:most_rows], *sheet.columns.values(), strict=False)
        return html_table(("", *sheet.columns), ([label, *map(_cell, cells)] for label, *cells in rows))
    ((name, cells),) = sheet.columns.items()
    cells, points = cells[:most_rows], plotted.get(name, np.empty(0))
    axis = charts.extent(points) if sheet.kind == "keyed" and 1 < len(points) <= _OPEN_ROWS else None
    lines = []
    for label, cell in zip(sheet.labels, cells, strict=False):
        point, drawn = _point(cell), None
        if point and axis:
            drawn = charts.bar(point, *axis)
        elif point and sheet.kind == "facts" and point.low < point.high:
            drawn = charts.bar(point, *charts.extent(np.array([point])))
        lines.append([tag("td.label", label or "Value"), _cell(cell), tag("td.drawn", drawn)])
    return html_table(("", name, ""), lines)


def _cell(cell: Scalar) -> Html:
    if isinstance(cell, Uncertain):
        notes = [" to ".join(map(page_number, cell.interval))] if cell.interval else ["no public interval"]
        notes += [] if cell.covers == "noise" else [f"covers {cell.covers}"]
        notes += [] if cell.bound is None else [f"bound {page_number(cell.bound)}"]
        mark = f" {_BIAS_MARKS[cell.bias]} " if cell.bias else " "
        return tag("td.number", tag("b", page_number(cell.value)), mark, tag("small", f"({'; '.join(notes)})"))
    if isinstance(cell, int | float) and not isinstance(cell, bool):
        return tag("td.number", tag("b", page_number(cell)))
    return tag("td.words", str(cell))
