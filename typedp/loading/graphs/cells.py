"""How one line of a graph file splits into cells. Nothing here looks at another line."""

import re
from collections.abc import Iterator

from typedp.loading.files.delimited import is_blank, split
from typedp.loading.files.text import Text
from typedp.loading.graphs.parsed import Options

# Tabs where a line has them, and else spaces: edge lists mix the two.
BLANKS, ARROWS, BRACKETS = "blanks", "arrows", "brackets and commas"
NUMBERS = re.compile(r"\s*-?\d+(?:\s+-?\d+(?:\s|$)| *([,;|]) *-?\d+ *(?:\1|$))")
NO_TIE, TIE = ("", "-", ".", "na", "n/a", "nan", "false", "no"), ("true", "yes", "x")
# The first cell of the attributes that networkx writes after an edge.
BRACES = re.compile(r"\{(\}|'\w+':)")
HAS_BRACES = "has attributes in braces. Read it with networkx, and pass the graph to dp.graph"

_ENCLOSED = re.compile(r'"[^"]*"| \{.*\}\s*$')
_ARROW = re.compile(r"[ \t](?:<?[-=]{1,2}>|--?|→)[ \t]|^[^\s>]+?(?:-{1,2}>|→)\S+$")
_ARROW_HEAD = re.compile(r"(?<=[ \t])(?:<?[-=]{1,2}>|--?)(?=[ \t])|<?-{1,2}>|→")
_AFTER_TARGET = re.compile(r"(?<=\d) +(?=-?\d)|(?<=\S) +(?=[\[{])")
_BETWEEN_IDS = re.compile(r" *[,;|] *|(?<=\d) +(?=\d+\b)")
_TUPLE = re.compile(r"\s*[(\[]([^,()\[\]]*,[^()\[\]]*)[)\]],?\s*")


def own_separator(line: str, quoting: bool) -> str | None:
    """The separator that this line shows by itself, or None if it shows several."""
    if numbers := NUMBERS.match(line):
        return numbers[1] or BLANKS
    bare = _ENCLOSED.sub("_", line) if (quoting and '"' in line) or "{" in line else line
    if "\t" in bare.strip():
        return BLANKS
    if "," in bare and _TUPLE.fullmatch(bare):
        return BRACKETS
    marks = [mark for mark in ",;|" if mark in bare]
    if marks in ([], [";"]) and _ARROW.search(bare) and ";" not in bare.rstrip("; "):
        return ARROWS
    if len(marks) > 1:
        # Semicolons with decimal commas.
        return ";" if marks == [",", ";"] and not re.search(r"\D,|,\D", bare) else None
    return marks[0] if marks else BLANKS


def cells_of(line: str, separator: str, quoting: bool) -> list[str]:
    if separator == ARROWS:
        source, *rest = _ARROW_HEAD.split(line.rstrip("; ").replace("\t", " "))
        line, separator = "\t".join([source, *(_AFTER_TARGET.sub("\t", part) for part in rest)]), "\t"
    elif separator == BRACKETS:
        return [cell.strip("'") for cell in cells_of(line.strip().strip("([]),"), ",", quoting)]
    elif separator == BLANKS:
        first = line.partition("\t")[0].strip()
        separator = "\t" if "\t" in line.strip() and not (" " in first and NUMBERS.match(first)) else " "
    return split(line, separator, quoting)


def listed_ids(source: str, cell: str) -> list[str]:
    """The neighbours in one cell, as in "2,3" or "[2, 3]". Where the source has a comma, commas are part of names."""
    if _BETWEEN_IDS.search(source):
        return [cell]
    return [node.strip("[]{}'") for node in _BETWEEN_IDS.split(cell)]


def comment_marks(options: Options) -> tuple[str, ...]:
    return ("#", "%", "//") if options.comments is None else tuple(options.comments)


def data_lines(text: Text, options: Options, start: int) -> Iterator[tuple[int, int, str]]:
    """The number, offset and content of each line from `start` on, without blank lines and comments."""
    comments = comment_marks(options)
    for number, offset, line in text.lines(start):
        if not is_blank(line) and not line.lstrip().startswith(comments):
            has_comment = "#" in line and "#" in comments and '"' not in line
            yield number, offset, re.sub(r"\s#\s.*", "", line) if has_comment else line
