"""A schema that declares its user loads as a UserTable on that column, and in no other way."""

from datetime import date
from typing import assert_type

import typedp as dp
from typedp import column

ROWS: list[dict[str, object]] = []
STRICT = bool(ROWS)


class Visit(dp.Schema):
    patient: dp.Col[int] = dp.column("Patient ID", user=True)
    cost: dp.Col[int] = dp.column(user=False)


class Stay(Visit):
    nights: dp.Col[int]


class Trip(dp.Schema):
    rider: dp.Col[str] = column(user=True)
    day: dp.Col[date] = column(user=True)


class Plain(dp.Schema):
    who: dp.Col[int] = dp.column("Who")


def ok_the_schema_says_who() -> None:
    assert_type(dp.table(ROWS, Visit), dp.UserTable[Visit])
    assert_type(dp.read_table("stays.csv", Stay), dp.UserTable[Stay])
    assert_type(dp.testing.table(ROWS, Trip), dp.UserTable[Trip])


def ok_the_same_column_again() -> dp.UserTable[Visit]:
    return dp.table(ROWS, Visit, user=Visit.patient)


def ok_no_declaration() -> tuple[dp.Table[Plain], dp.UserTable[Plain], dp.PublicTable[Plain]]:
    return dp.table(ROWS, Plain), dp.table(ROWS, Plain, user=Plain.who), dp.PublicTable(ROWS, Plain)


def ok_limited_by_the_owner() -> None:
    dp.Budget(epsilon=1).run(dp.stats.count, dp.table(ROWS, Visit).limit_rows(1), epsilon=1)


def bad_another_column() -> None:  # dp-scope
    dp.read_table("visits.csv", Visit, user=Visit.cost)  # E: dp-scope


def bad_another_column_of_a_subclass() -> None:  # dp-scope
    dp.testing.table(ROWS, Stay, user=Stay.nights)  # E: dp-scope


def bad_an_expression() -> None:  # dp-scope
    dp.table(ROWS, Visit, user=Visit.patient % 10)  # E: dp-scope


def bad_one_part_of_the_id() -> None:  # dp-scope
    dp.table(ROWS, Trip, user=Trip.rider)  # E: dp-scope


def bad_as_rows() -> dp.Table[Visit]:  # dp-scope
    return dp.table(ROWS, Visit)  # E: dp-scope return-value


def bad_as_public() -> None:  # dp-scope
    dp.PublicTable(ROWS, Visit)  # E: dp-scope


def bad_decided_as_it_runs() -> None:  # dp-unchecked
    class Maybe(dp.Schema):
        who: dp.Col[int] = dp.column(user=STRICT)  # E: dp-unchecked
