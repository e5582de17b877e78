"""A plan, with the errors that were measured on a sample, as text, as JSON data and as a page."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from typedp.core.receipt import Receipt
from typedp.report import receipts
from typedp.report.formatting import counted, number_text, printable, shortened, text_table
from typedp.report.markup import html_table
from typedp.report.measured_errors import CellError
from typedp.report.page import write_template
from typedp.report.simple_values import json_data

_TITLES = ("Result", "Exact", "Bias", "Mean error", "RMS error", "95% of errors within", "Remarks")
_LEGEND = (
    "Exact is the result without noise, clipping or limits. Bias is what clipping and limits change. "
    "The errors cover both that and the noise."
)
_WARNING = "The exact values are the sample's own, without any privacy."
_MOST_LINES = 200
_MOST_PAGE_ROWS = 2000


@dataclass(frozen=True)
class SampleErrors:
    files: Sequence[str]
    runs: int
    """Those that gave a result."""
    cells: Sequence[CellError]
    notes: Sequence[str]

    @property
    def title(self) -> str:
        return f"Errors in {counted(self.runs, 'run')} on {', '.join(self.files)}"

    def rows(self, most: int) -> list[tuple[str, ...]]:
        return [_row(cell) for cell in self.cells[:most]]

    def sentences(self, most: int) -> Iterator[str]:
        if len(self.cells) > most:
            yield f"Not shown: {counted(len(self.cells) - most, 'more value')}. --output json has them."
        yield from (*self.notes, _LEGEND, _WARNING)


def _row(cell: CellError) -> tuple[str, ...]:
    errors = (cell.bias, cell.mean_error, cell.rms_error, cell.error_95)
    exact = number_text(cell.exact, 7) if isinstance(cell.exact, float) else shortened(str(cell.exact), 40)
    remarks = [f"the same in {cell.matching:.0%} of runs"] * (cell.rms_error is None and cell.missing < 1)
    remarks += [f"missing in {cell.missing:.0%} of runs"] * bool(cell.missing)
    return cell.name, exact, *("" if error is None else number_text(error, 3) for error in errors), "; ".join(remarks)


def plan_lines(receipt: Receipt, sample: SampleErrors | None) -> Iterator[str]:
    yield str(receipt)
    if sample is not None:
        rows = sample.rows(_MOST_LINES)
        titles = _TITLES if any(row[-1] for row in rows) else (*_TITLES[:-1], "")
        yield from ("", printable(sample.title), *(f"  {line}" for line in text_table(titles, rows)), "")
        yield from map(printable, sample.sentences(_MOST_LINES))


def plan_dict(receipt: Receipt, sample: SampleErrors | None) -> dict[str, Any]:
    measured = None
    if sample is not None:
        results = [{key: json_data(value) for key, value in asdict(cell).items()} for cell in sample.cells]
        measured = {"files": list(sample.files), "runs": sample.runs, "results": results, "notes": list(sample.notes)}
    return {"receipt": receipt.as_dict(), "sample": measured}


def write_plan_page(path: str, receipt: Receipt, sample: SampleErrors | None) -> None:
    (run,) = receipt.runs
    rows = [receipts.release_row(*group) for group in receipts.grouped(run.releases)]
    write_template(
        path,
        "plan.html",
        receipt=receipt,
        run=run,
        releases=html_table(receipts.TITLES, rows[:_MOST_PAGE_ROWS]) if rows else None,
        sample=sample,
        errors=sample and html_table(_TITLES, sample.rows(_MOST_PAGE_ROWS)),
        sentences=list(sample.sentences(_MOST_PAGE_ROWS)) if sample else [],
    )
