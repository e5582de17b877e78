"""Mistakes with columns are ordinary mypy errors, so these need no plugin."""

from mypy import api

PROGRAM = """
from datetime import date, datetime, timedelta
from typing import Any, assert_type

import typedp as dp

class Person(dp.Schema):
    age: dp.Col[int]
    income: dp.Col[float]
    state: dp.Col[str]
    married: dp.Col[bool]
    seen: dp.Col[datetime]

class Place(dp.Schema):
    state: dp.Col[str]
    size: dp.Col[int]

class Both(Person, Place): ...

def use(people: dp.Table[Person], users: dp.UserTable[Person], places: dp.PublicTable[Place], cap: float) -> None:
    assert_type(Person.age + 1, dp.Col[int, Person])
    assert_type(Person.age * Person.income, dp.Col[float, Person])
    assert_type(2 / Person.age, dp.Col[float, Person])
    assert_type(Person.age.clip(0, 9).low, int)
    assert_type(Person.age.clip(0, cap).high, float)
    assert_type(Person.income.clip(0, 9).high, float)
    assert_type(Person.age.fill_null(0.5), dp.Col[float, Person])
    assert_type(Person.state.fill_null("?").lookup({"CA": 1}), dp.Col[int, Person])
    assert_type((Person.age > 3).if_else(Person.income, 0), dp.Col[float, Person])
    assert_type((Person.age > 3).if_else(Person.seen, None), dp.Col[datetime, Person])
    assert_type((Person.age > 3).if_else(None, Person.age), dp.Col[int, Person])
    assert_type(dp.dot([Person.age, Person.income, Person.married], [1, 2, 3]), dp.Col[float, Person])
    assert_type(people.release_counts_by(Person.state, epsilon=1, delta=0.1), dict[str, int])
    assert_type(people.release_counts_by((Person.state, Person.age), rho=1, delta=0.1), dict[tuple[Any, ...], int])
    by_both = people.count_by((Person.state, Person.age), [("CA", 1)])
    assert_type(dp.laplace(by_both, epsilon=1), dict[tuple[str, int], int])
    assert_type(dp.laplace(people.sum(Person.married.clip(0, 1)), epsilon=1), int)
    assert_type(dp.laplace(people.sum(Person.age.clip(0, cap)), epsilon=1), float)
    assert_type(Person.age.clip(0, 9) + Person.age, dp.Col[int, Person])
    assert_type((Person.age.clip(0, 9) * Person.married).high, int)
    assert_type((1 - Person.age.clip(0, 9) / 2).high, float)
    assert_type(Person.seen + timedelta(hours=1), dp.Col[datetime, Person])
    assert_type(Person.age.bins([18], ["child", "adult"]), dp.Col[str, Person])
    people.sum_vectors([dp.constant(1), Person.age], max_norm=1)
    Person.age.clip(0, 9) * Place.size.clip(0, 9)  # error
    Person.age + timedelta(days=1)  # error

    people.where((Person.age >= 17.5) & Person.married & (Person.state == "CA") & (Person.seen > date.min))
    people.where(Person.age > "18")  # error
    people.where(Person.age == "18")  # error
    people.where(Person.married & (Person.state != 3))  # error
    people.where(Person.seen < 3)  # error
    people.where(Person.state.is_in([1, 2]))  # error
    people.where(Person.age)  # error
    people.where(Person.age.contains("1"))  # error
    people.where(Person.age.year() > 1)  # error
    Person.age.fill_null("none")  # error
    Person.state.lookup({1: 2})  # error

    people.where(Place.size > 1)  # error
    people.where(Person.age > Place.size)  # error
    people.count_by(Place.state, ["CA"])  # error
    people.count_by((Person.age, Place.state), [(1, "CA")])  # error
    people.sum(Place.size.clip(0, 1))  # error
    people.sum_vectors([Person.age, Person.income], max_norm=1, norm=dp.L1)
    people.sum_vectors([Person.age, Place.size], max_norm=1)  # error

    people.select(Place, Place.size.set_to(Person.age // 10), Place.state.set_to("CA"))
    people.select(Both, Both.size.set_to(1), Both.income.set_to(Person.age))
    people.select(Place, Place.size.set_to(Person.state))  # error
    people.select(Place, Person.age.set_to(Person.age))  # error
    people.select(Place, Place.size.set_to(Place.size))  # error
    people.select(Place, Place.size.set_to(Person.age.max()))  # error
    users.per_user(Place, Place.size.set_to(Person.age.clip(0, 9).sum()), Place.state.set_to(Person.state.max()))
    users.per_user(Place, Place.size.set_to(Person.age))  # error
    users.per_user(Place, Place.size.set_to(Person.married.sum()))
    users.per_user(Place, Place.size.set_to(Person.age.sum()))  # error
    users.flat_map(Person, Person.state.set_to_each(Person.state.split("|")))
    joined = people.join_public(places, Both, on=Person.state, other_on=Place.state)
    joined.where(Person.age > 1).where(Place.size > 1).where(Both.age > Both.size)
    joined.sum_by(Place.state, ["CA"], Person.age.clip(0, 1))
    people.join_public(places, Both, on=Place.state, other_on=Person.state)  # error
"""


def test_exactly_the_marked_lines_are_errors(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "mypy.ini").write_text(
        f"[mypy]\nstrict = True\ncache_dir = {tmp_path / 'cache'}\nfollow_imports = silent\n"
        "plugins = typedp.mypy_plugin\ndisable_error_code = dp-scope\n"  # the program is no analysis
    )
    report, _, _ = api.run(["--config-file", str(tmp_path / "mypy.ini"), str(tmp_path / "program.py")])
    found = {int(line.split(":")[1]) for line in report.splitlines() if ": error:" in line}
    assert found == {number for number, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# error")}, report
