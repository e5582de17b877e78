"""The way out of those errors of mypy's own that analysts meet, and whose words do not show it."""

import re
from dataclasses import replace

from typedp.verdicts import Diagnostic, Note

_ADVICE = {
    r'type "list\[object\]"; expected "Sequence\[Col\[(\w+), ': (
        r"If these are all columns, annotate the list where it is made: list[dp.Col[\1, YourSchema]]"
    ),
    r'expected "Mapping\[str, tuple\[Col\[object, (\w+)\], Sequence\[object\]\]\]"': (
        r"Annotate the domain where it is made: dict[str, tuple[dp.Col[object, \1], Sequence[object]]]"
    ),
    r'^"object" not callable': "If it comes from a list or dict of analyses whose types differ, keep them in a tuple",
    r'^Cannot infer value of type parameter "R" of "(\w+)"': r'Give "\1" only columns of the schema that its table has',
    r'type "ndarray\[.*; expected "Sequence\[(?:float|int)\]"': "Pass the array's .tolist()",
    r'Invalid self argument "Col\[(?:float|int), .* function "(sum|mean)"': r"Write .clip(low, high).\1()",
}


def advised(error: Diagnostic) -> Diagnostic:
    for pattern, advice in _ADVICE.items():
        if found := re.search(pattern, error.message):
            return replace(error, notes=(*error.notes, Note(error.span, found.expand(advice))))
    return error
