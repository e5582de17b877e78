"""`write_report`: the release report from Python."""

from importlib import import_module
from os import PathLike
from typing import Any

from typedp.core.arguments import holds_private
from typedp.core.budget import Budget
from typedp.core.private import Private


def write_report(budget: Budget[Any], path: str | PathLike[str], *, result: object = None) -> None:
    """Write one self-contained HTML page on the runs made through `budget`, for a privacy officer.

    `result` is what those runs returned, or anything computed from it; a dict gives its parts their titles. It is
    shown as it is, so it must hold nothing that was not released. A path that holds a ledger, or a file that
    this process has loaded, raises `FileExistsError`.
    """
    if not isinstance(budget, Budget):
        raise TypeError(f"write_report takes a Budget first, not {type(budget).__name__}")
    if holds_private(result):
        kind = type(result).__name__ if isinstance(result, Private) else "value"
        raise TypeError(f"result must be released, but holds a private {kind}")
    # Loaded by name, so that a check of a user's program does not read the report's code.
    simple = import_module("typedp.report.simple_values").simplified(result)
    import_module("typedp.report.page").write_page(path, budget.receipt, simple, budget._pad_to)
