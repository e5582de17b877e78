import datetime
from typing import ClassVar

import pytest

import typedp as dp
from tests.tables.samples import Mixed, Visit, make, value_of
from typedp.primitives.tables.schema import Field, fields


def test_fields_keep_their_order_sources_and_kinds():
    class Longer(Visit):
        NOTE: ClassVar[str] = "not a column"
        hours: dp.Col[int] = dp.column("hours-per-week")
        datetime: "dp.Col[datetime.date]" = dp.column("when")

    assert fields(Longer)[2:] == (
        Field("seconds", "seconds", "float"),
        Field("hours", "hours-per-week", "int"),
        Field("datetime", "when", "date"),
    )
    assert repr(Longer.page) == "Longer.page"


def test_a_column_of_a_base_schema_fits_but_not_the_reverse():
    class Longer(Visit):
        extra: dp.Col[int]

    assert value_of(make([(1, "a", 0.0, 1)], Longer).where(Visit.user == Longer.extra).count()) == 1
    with pytest.raises(TypeError, match="belongs to Longer, but the table holds Visit"):
        make([]).where(Visit.user == Longer.extra)


def test_another_tables_column_is_refused_even_with_the_same_name():
    class Twin(dp.Schema):
        seconds: dp.Col[float]

    with pytest.raises(TypeError, match="belongs to Twin, but the table holds Visit"):
        make([]).sum(Twin.seconds.clip(0, 1))
    with pytest.raises(TypeError, match="belongs to Mixed"):
        make([], user=Mixed.i)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ({"__annotations__": {"age": int}}, "must be annotated as dp.Col"),
        ({"__annotations__": {"age": dp.Col[int | None]}}, "Any column may hold nulls"),
        ({"__annotations__": {"age": "dp.Col[Missing]"}}, "cannot be read at run time"),
        ({"__annotations__": {"_user": dp.Col[int]}}, "underscore"),
        ({"__annotations__": {"age": dp.Col[int]}, "age": 3}, "dp.column"),
        ({"age": dp.column("years")}, "needs an annotation"),
        ({"__annotations__": {"page": dp.Col[int]}}, "both str and int"),
    ],
)
def test_a_bad_declaration_is_refused(body, message):
    with pytest.raises(TypeError, match=message):
        type("Bad", (Visit,), {"__module__": __name__, **body})


def test_a_schema_needs_columns():
    with pytest.raises(TypeError, match="has no columns"):
        fields(dp.Schema)
    with pytest.raises(TypeError, match=r"subclass of dp\.Schema"):
        fields(dict)
