"""`typedp explain`: a section of docs/errors.md, which a wheel ships beside this module."""

import argparse
import re
import textwrap
from pathlib import Path

from typedp.cli import PASSED, Misuse
from typedp.report.formatting import text_table
from typedp.verdicts import MEANINGS

_BLOCK = re.compile(r"^```[^\n]*\n(.*?)^```\n", re.MULTILINE | re.DOTALL)


def command(options: argparse.Namespace) -> int:
    if options.code is None:
        print(*text_table(("Code", "Meaning"), MEANINGS.items()), sep="\n")
        return PASSED
    code = "dp-" + options.code.strip("[]").lower().removeprefix("dp-")
    if code not in MEANINGS:
        raise Misuse(f"{options.code!r} is no code of typedp, though it may be mypy's. Ours: {', '.join(MEANINGS)}")
    opening = _page().partition("\n## ")[0]
    print(as_plain_text(f"{section_of(code)}\nBoth programs start with:\n\n{opening[opening.index('```') :]}"), end="")
    return PASSED


def section_of(code: str) -> str:
    return next(section for section in _page().split("\n## ") if section.startswith(f"{code}\n"))


def as_plain_text(markdown: str) -> str:
    return _BLOCK.sub(lambda block: textwrap.indent(block[1], "    "), markdown + "\n" * markdown.endswith("```"))


def _page() -> str:
    shipped = Path(__file__).with_name("errors.md")
    page = shipped if shipped.exists() else Path(__file__).parents[2] / "docs" / "errors.md"
    return page.read_text(encoding="utf-8")
