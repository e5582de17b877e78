"""However a type is spelled, the checker and the runtime accept the same program and refuse the same mistakes."""

import sys

import pytest

from tests.checker.harness import json_errors, run_module

HEAD = """
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal, TypeAlias
import typedp as dp
"""
SCHEMA = """
class Person(dp.Schema):
    age: {age}
    name: dp.Col[str]
"""
BODY = """
@dataclass(frozen=True)
class Pair:
    first: People
    rounds: Rounds

@dp.transform
def adults(people: People) -> People:
    return people.where(Person.age >= 18)

@dp.analysis(epsilon="pair.rounds * len(cuts)")
def study(pair: Pair, cuts: Cuts) -> list[int]:
    rows = adults(pair.first)
    return [dp.laplace(rows.where(Person.age > cut).count(), scale=2) for cut in cuts for _ in range(pair.rounds)]
"""
TAIL = """
@dp.analysis(epsilon=1)
def too_wide(people: People) -> None:
    adults(people.concat(people))  # refused

def main() -> None:
    people = dp.table({"age": [20, 70], "name": ["a", "b"]}, Person)
    twice = people.concat(people)
    print(len(dp.Budget(epsilon=4).run(study, Pair(twice, 2), [30, 60])))
    try:
        dp.Budget(epsilon=1).run(too_wide, twice)
    except dp.PrivacyError as error:
        print("bound 2" in str(error))

if __name__ == "__main__":
    main()
"""
FUTURE = "from __future__ import annotations"
PLAIN = SCHEMA.format(age="dp.Col[int]")
ALIASED = SCHEMA.format(age="Years")
ALIASES = """
People: TypeAlias = Annotated[dp.Table[Person, Literal["2"]], "twice"]
Rounds: TypeAlias = Annotated[int, "a count"]
Cuts: TypeAlias = Sequence[Annotated[int, "years"]]
"""
STATEMENTS = """
type Twice[R: dp.Schema] = dp.Table[R, Literal["2"]]
type People = Twice[Person]
type Rounds = int
type Cuts = Sequence[Whole]
type Years = dp.Col[Whole]
type Whole = Annotated[int, "years"]
"""
HIDDEN = "if TYPE_CHECKING:" + ALIASES.replace("\n", "\n    ") + "Years: TypeAlias = dp.Col[int]\n"
HIDDEN_STATEMENTS = "if TYPE_CHECKING:" + STATEMENTS.replace("\n", "\n    ") + "\n"
OTHERWISE = "if not TYPE_CHECKING:\n    pass\nelse:" + HIDDEN.partition(":")[2]
BY_VERSION = "import sys\nif TYPE_CHECKING:\n  if sys.version_info >= (3, 11):" + HIDDEN.partition(":")[2]
IN_CLASSES = """
class Person(dp.Schema):
    age: dp.Col[int]
    name: dp.Col[str]

People: TypeAlias = dp.Table[Person, Literal["2"]]

class Steps:
    Rows: TypeAlias = dp.Table[Person, Literal["2"]]
    Cuts: TypeAlias = Sequence[int]

    @dataclass(frozen=True)
    class Pair:
        first: People
        rounds: int

    @dp.transform
    def adults(self, people: Rows) -> Rows:
        return people.where(Person.age >= 18)

    @dp.analysis(epsilon="pair.rounds * len(cuts)")
    def study(self, pair: Pair, cuts: Cuts) -> list[int]:
        return [dp.laplace(pair.first.count(), scale=2) for cut in cuts for _ in range(pair.rounds)]

study = Steps().study

@dp.transform
def Pair(first: People, rounds: int) -> Steps.Pair:
    return Steps.Pair(first, rounds)

@dp.transform
def adults(people: Steps.Rows) -> People:
    return Steps().adults(people)
"""
SPELLINGS = {
    "annotated_column": ((3, 11), [HEAD, SCHEMA.format(age='Annotated[dp.Col[int], "years"]'), ALIASES, BODY]),
    "annotated_cell": ((3, 11), [FUTURE, HEAD, SCHEMA.format(age='dp.Col[Annotated[int, "years"]]'), ALIASES, BODY]),
    "postponed_and_hidden": ((3, 11), [FUTURE, HEAD, ALIASED, HIDDEN, BODY]),
    "hidden_by_else": ((3, 11), [FUTURE, HEAD, ALIASED, OTHERWISE, BODY]),
    "hidden_by_version": ((3, 11), [FUTURE, HEAD, ALIASED, BY_VERSION, BODY]),
    "in_classes": ((3, 11), [HEAD, IN_CLASSES]),
    "postponed_in_classes": ((3, 11), [FUTURE, HEAD, IN_CLASSES]),
    "type_statements": ((3, 12), [HEAD, STATEMENTS, ALIASED, BODY]),
    "hidden_type_statements": ((3, 12), [FUTURE, HEAD, HIDDEN_STATEMENTS, ALIASED, BODY]),
    "lazy_and_later": ((3, 14), [HEAD, BODY, PLAIN, ALIASES]),
    "lazy_and_hidden": ((3, 14), [HEAD, ALIASED, HIDDEN, BODY]),
    "lazy_and_hidden_type_statements": ((3, 14), [HEAD, HIDDEN_STATEMENTS, BODY, ALIASED]),
}
SOURCES = {name: "".join([*parts, TAIL]) for name, (since, parts) in SPELLINGS.items() if sys.version_info >= since}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("spellings")
    for name, source in SOURCES.items():
        (folder / f"{name}.py").write_text(source)
    return folder


@pytest.mark.parametrize("name", SOURCES)
def test_the_runtime(folder, name):
    done = run_module(folder, name)
    assert done.stdout.split() == ["4", "True"], done.stderr


def test_the_checker(folder):
    errors = json_errors(run_module(folder, "typedp", "check", "--output", "json", "."))
    lines = {name: source[: source.index("# refused")].count("\n") + 1 for name, source in SOURCES.items()}
    assert {(error["file"], error["line"]) for error in errors} == {(f"{name}.py", at) for name, at in lines.items()}, (
        errors
    )
