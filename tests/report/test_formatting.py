import math
from fractions import Fraction

import pytest
from markupsafe import Markup

from typedp.report.formatting import number_text, text_table
from typedp.report.markup import html_table, tag


@pytest.mark.parametrize(
    ("number", "digits", "options", "text"),
    [
        (Fraction(2, 3), 4, {}, "0.6667"),
        (123400.2, 4, {}, "123400"),
        (1234567.891, 7, {"places": 2}, "1234567.89"),
        (100000.0, 7, {"places": 2}, "100000"),
        (-1234.56, 5, {"commas": True}, "-1,234.6"),
        (-99999.7, 5, {"commas": True}, "-100,000"),
        (10**17 + 1, 5, {}, "100000000000000001"),
        (Fraction(10**400), 4, {}, "1.000e+400"),
        (math.inf, 4, {}, "inf"),
        (math.nan, 4, {}, "nan"),
    ],
)
def test_a_number_keeps_its_whole_part(number, digits, options, text):
    assert number_text(number, digits, **options) == text


def test_a_text_table_obeys_nothing_and_cuts_nothing():
    rows = [("\x1b[2J{0}", "1"), ("x" * 500, "22"), ("a", "333")]
    lines = text_table(("key", "n"), rows, right=[1])
    assert lines == ["key           n", "\\x1b[2J{0}    1", "x" * 500 + "   22", "a           333"]


def test_only_our_own_markup_is_markup():
    table = html_table(("<i>",), [(Markup("<script>"),), (tag("td", tag("b", "&"), at={"title": '">'}),)])
    assert "<th>&lt;i&gt;</th>" in table and "<td>&lt;script&gt;</td>" in table
    assert '<td title="&quot;&gt;"><b>&amp;</b></td>' in table
