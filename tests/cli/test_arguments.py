from collections.abc import Callable, Mapping, Sequence
from datetime import date
from enum import Enum
from fractions import Fraction
from typing import Any, Literal

import pytest

import typedp as dp
from typedp.cli import Misuse
from typedp.cli.value_parsing import parse_value


class Colour(Enum):
    RED = "r"


@pytest.mark.parametrize(
    ("annotation", "text", "value"),
    [
        (int, "1e3", 1000),
        (float, "1", 1.0),
        (dp.Amount, "0.1", 0.1),
        (dp.Amount, "1/3", Fraction(1, 3)),
        (bool, "False", False),
        (str, "007", "007"),
        (str, "a=b,[c]", "a=b,[c]"),
        (int | None, "none", None),
        (str | int, "5", 5),
        (Literal["a", 2], "2", 2),
        (Colour, "r", Colour.RED),
        (date, "2024-01-31", date(2024, 1, 31)),
        (Sequence[str], "CA, NY", ("CA", "NY")),
        (Sequence[str], "[CA,NY]", ("CA", "NY")),
        (Sequence[str], '["a,b", "7"]', ("a,b", "7")),
        (list[float], "[1, 2.5]", [1.0, 2.5]),
        (list[int], "", []),
        (tuple[int, str], "1,2", (1, "2")),
        (tuple[tuple[int, int], ...], "[(1, 2)]", ((1, 2),)),
        (Mapping[int, float], '{"1": 2}', {1: 2.0}),
        (tuple[str, str] | tuple[int, int], "1,2", (1, 2)),
        (tuple[str, str] | tuple[int, int], '["1","2"]', ("1", "2")),
        (str | Sequence[str], "%b %d, %Y", "%b %d, %Y"),
        (str | Sequence[str], '["%s"]', ("%s",)),
        (Any, "[1]", [1]),
        (Any, "word", "word"),
    ],
)
def test_text_becomes_the_annotated_type(annotation, text, value):
    assert repr(parse_value("--arg x", text, annotation)) == repr(value)


@pytest.mark.parametrize(
    ("annotation", "text", "words"),
    [
        (int, "1.5", "a whole number"),
        (int, "1e999999999", "a whole number"),
        (float, "nan", "a finite number"),
        (dp.Amount, "1/0", "a finite number"),
        (bool, "maybe", "true or false"),
        (Literal["a", "b"], "c", "'a' or 'b'"),
        (tuple[int, int], "1,2,3", "a list of 2 items"),
        (list[int], "[true]", "each item is a whole number"),
        (list[int], "[" * 5000 + "]" * 5000, "each item"),
        (list[int], "[__import__('os').getpid()]", "each item"),
        (Callable[[], int], "f", "only Python can pass"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_other_text_is_misuse(annotation, text, words):
    with pytest.raises(Misuse, match=words):
        parse_value("--arg x", text, annotation)
