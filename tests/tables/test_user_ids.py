import itertools
from datetime import date, datetime

import pytest

import typedp as dp

ROWS = {"patient": [1, 1, 2, None], "cost": [5, 6, 7, 8]}


class Visit(dp.Schema):
    patient: dp.Col[int] = dp.column(user=True)
    cost: dp.Col[int]


class Loose(dp.Schema):
    patient: dp.Col[int]
    cost: dp.Col[int]


class Pair(dp.Schema):
    first: dp.Col[str] = dp.column(user=True)
    second: dp.Col[str] = dp.column(user=True)


class Mixed(dp.Schema):
    number: dp.Col[int] = dp.column(user=True)
    day: dp.Col[date] = dp.column(user=True)
    moment: dp.Col[datetime] = dp.column(user=True)
    flag: dp.Col[bool] = dp.column(user=True)


@dp.analysis(epsilon=100)
def users(table: dp.UserTable) -> int:
    """At this epsilon a count has noise with a chance below 1e-43."""
    return dp.laplace(table.count_users(), epsilon=100)


def counted(table):
    budget = dp.Budget(epsilon=100)
    return budget.run(users, table), budget.receipt.users


def test_a_declared_user_needs_no_argument_and_is_named(tmp_path):
    assert (
        counted(dp.table(ROWS, Visit)) == counted(dp.table(ROWS, Visit, user=Visit.patient)) == (2, ("Visit.patient",))
    )
    budget = dp.Budget(epsilon=1)
    budget.run(dp.stats.count, dp.table(ROWS, Visit).select(Loose).limit_rows(2), epsilon=1)
    dp.write_report(budget, tmp_path / "report.html")
    assert "Unit:  user (Visit.patient)" in str(budget.receipt)
    assert "A person is one value of Visit.patient" in (tmp_path / "report.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "load",
    [
        lambda: dp.table(ROWS, Visit, user=Visit.cost),
        lambda: dp.testing.table(ROWS, Visit, user=Visit.patient + 0),
        lambda: dp.table({"first": ["a"], "second": ["b"]}, Pair, user=Pair.first),
        lambda: dp.PublicTable(ROWS, Visit),
    ],
)
def test_any_other_way_to_load_is_refused(load):
    with pytest.raises(dp.PrivacyError, match="declares"):
        load()


def test_a_subclass_keeps_the_user():
    class Renamed(Visit):
        patient: dp.Col[int] = dp.column("id")

    assert counted(dp.table({"id": [1, 1], "cost": [1, 2]}, Renamed)) == (1, ("Renamed.patient",))
    with pytest.raises(TypeError, match="two users, day and patient"):

        class Daily(Visit):
            day: dp.Col[date] = dp.column(user=True)

    with pytest.raises(TypeError, match="two users"):

        class Both(Visit, Pair): ...


def test_a_float_is_no_part_of_a_compound_id():
    with pytest.raises(TypeError, match="cannot be a float"):

        class Vague(dp.Schema):
            who: dp.Col[int] = dp.column(user=True)
            where: dp.Col[float] = dp.column(user=True)


def test_a_compound_id_joins_equal_rows_and_no_others():
    texts = ["a", "ab", "b", "1:a", "a1:", "1", "11", "é", ":"]
    pairs = [{"first": first, "second": second} for first, second in itertools.product([*texts, None], repeat=2)]
    assert counted(dp.table(pairs * 2, Pair)) == (81, ("Pair.first+second",))
    parts = (
        [-(2**63), -1, 1, 11],
        [date(1969, 1, 1), date(2024, 1, 1)],
        [datetime(2024, 1, 1, 1), None],
        [True, False],
    )
    rows = [dict(zip(("number", "day", "moment", "flag"), row, strict=True)) for row in itertools.product(*parts)]
    assert counted(dp.table(rows * 3, Mixed))[0] == 16


def test_a_limit_does_not_keep_the_same_place_for_all_who_share_a_part():
    class Trip(dp.Schema):
        rider: dp.Col[int] = dp.column(user=True)
        zone: dp.Col[str] = dp.column(user=True)
        late: dp.Col[bool]

    rows = [{"rider": rider, "zone": "the north", "late": late} for rider in range(400) for late in (False, True)]
    kept = dp.table(rows, Trip).limit_rows(1).where(Trip.late)
    assert 150 < dp.Budget(epsilon=100).run(dp.stats.count, kept, epsilon=100) < 250


def test_a_ledger_refuses_a_schema_under_another_user_column(tmp_path):
    def run(user):
        budget = dp.Budget(epsilon=1000, ledger=tmp_path / "a.ledger")
        budget.run(users, dp.table(ROWS, Loose, user=user))
        return budget

    run(Loose.patient)
    for other in (Loose.cost, Loose.patient // 2):
        with pytest.raises(dp.PrivacyError, match=r"for the user of Loose, but the ledger .* protects patient"):
            run(other)
    budget = run(Loose.patient)
    budget.run(users, dp.table(ROWS, Visit))
    assert (budget.spent.epsilon, budget.receipt.users) == (300, ("Loose.patient", "Visit.patient"))
