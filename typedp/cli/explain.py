"""`typedp explain`: a section of errors.md, which ships with the package and is copied to docs/."""

import argparse
import re
import textwrap
from importlib import resources

from typedp.cli.status import PASSED, Misuse
from typedp.report.terminal import columns
from typedp.verdicts import MEANINGS

_BLOCK = re.compile(r"^```[^\n]*\n(.*?)^```\n", re.MULTILINE | re.DOTALL)


def command(options: argparse.Namespace) -> int:
    if options.code is None:
        print(*columns(("Code", "Meaning"), MEANINGS.items()), sep="\n")
        return PASSED
    code = "dp-" + options.code.strip("[]").lower().removeprefix("dp-")
    if code not in MEANINGS:
        raise Misuse(f"{options.code!r} is no code of typedp, though it may be mypy's. Ours: {', '.join(MEANINGS)}")
    opening, *sections = resources.files("typedp.cli").joinpath("errors.md").read_text(encoding="utf-8").split("\n## ")
    section = next(section for section in sections if section.startswith(f"{code}\n"))
    text = f"{section}\nBoth programs start with:\n\n{opening[opening.index('```') :]}"
    print(_BLOCK.sub(lambda block: textwrap.indent(block[1], "    "), text), end="")
    return PASSED
