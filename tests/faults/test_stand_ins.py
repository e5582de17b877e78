"""Nothing may run in the place of what a proof has used: not an override, a store, or a value of another type."""

import pytest

from tests.checker.harness import PLUGIN_SETTINGS, json_errors, run_module
from tests.faults.projects import HEAD, errors_by_case, marks, places, size, write

METHOD = """
    @dp.analysis(epsilon={0})
    def size(self, people: dp.Table[Person]) -> int:
        return dp.laplace(people.count(), epsilon={0})
"""
BASE = f"""from typing import *
{HEAD}
class Base:
    @dp.transform
    def prepare(self, people: dp.Table[Person]) -> dp.Table[Person]:
        return people
{METHOD.format(0.5)}
    @dp.analysis(epsilon="eps")
    def at(self, people: dp.Table[Person], eps: float = 0.5) -> int:
        return dp.laplace(people.count(), epsilon=eps)

    @dp.analysis(epsilon=0.5)
    def run(self, people: dp.Table[Person]) -> int:
        return self.size(self.prepare(people))

class Costly:{METHOD.format(2)}
class Cheap:{METHOD.format(0.25)}
class Holder:
    def make(self) -> Base:
        return Base()
{size(0.5)}
@dp.analysis(epsilon=2)
def large(people: dp.Table[Person]) -> int:
    return 0

anything: Any = large
"""
SEEN_BY_PLAIN_MYPY = {
    "unannotated": "class Sub(Base):\n    def prepare(self, people):  # E: dp-unchecked\n        return people",
    "attribute_of_any_type": "class Sub(Base):\n    prepare = anything  # E: dp-unchecked",
    "unannotated_mixin": """
class Mixin:
    def size(self, people):
        return 0

class Sub(Mixin, Base): ...  # E: dp-unchecked
class Later(Sub): ...
""",
    "hidden_by_a_decorator": """
class Sub(Base):
    @anything
    def size(self, people):  # E: dp-unchecked
        return 0
""",
    "open_bound": """
class Sub(Base):
    @dp.transform
    def prepare(self, people: dp.Table[Person]) -> dp.Table[Person, Any]:  # E: dp-unchecked
        return people.concat(people)
""",
    "local_class": """
def make() -> Base:
    class Sub(Base):
        size = anything  # E: dp-unchecked
    return Sub()
""",
    "ok_same_declaration": "class Sub(Base):" + METHOD.format(0.5),
    "ok_mixin_behind": "class Mixin:\n    def size(self, people):\n        return 0\nclass Sub(Base, Mixin): ...",
    "ok_other_members": "import dataclasses\n@dataclasses.dataclass\nclass Sub(Base):\n    name: str = ''",
}
IN_IMPORTED_MODULES = {
    **SEEN_BY_PLAIN_MYPY,
    "undecorated": """
class Sub(Base):
    def size(self, people: dp.Table[Person]) -> int:  # E: dp-unchecked
        return 0
""",
    "costlier_mixin": "class Sub(Costly, Base): ...  # E: dp-unchecked",
    "mixin_reached_by_super": "class First(Base):" + METHOD.format(0.5) + "class Sub(First, Costly, Base): ...",
    "ignored_mixin": "class Sub(Costly, Base): ...  # type: ignore  # E: dp-unchecked",
    "another_default": """
class Mixin:
    @dp.analysis(epsilon="eps")
    def at(self, people: dp.Table[Person], eps: float = 5) -> int:
        return dp.laplace(people.count(), epsilon=eps)

class Sub(Mixin, Base): ...  # E: dp-unchecked
""",
    "class_attribute": "class Sub(Base):\n    size = Costly.size  # type: ignore  # E: assignment",
    "instance_attribute": """
class Sub(Base):
    def __init__(self, step):
        self.prepare = step  # E: dp-unchecked
""",
    "instance_attribute_of_a_mixin": """
class Mixin:
    def __init__(self, step):
        self.prepare = step

class Sub(Base, Mixin): ...  # E: dp-unchecked
""",
    "store_on_the_class": "Base.size = anything  # E: dp-unchecked",
    "store_on_an_unknown_object": "def patch(report):\n    report.prepare = lambda people: people  # E: dp-unchecked",
    "store_by_name": "setattr(Base(), 'size', large)  # E: dp-unchecked",
    "store_by_unpacking": "one = Base()\none.size, other = anything  # E: dp-unchecked",
    "global_of_any_type": "def swap():\n    global size\n    size = anything  # E: dp-unchecked",
    "global_in_an_unannotated_function": "def swap():\n    global size\n    size = large  # E: assignment",
    "unreachable_override": """
if not TYPE_CHECKING:
    class Sub(Base):
        def prepare(self, people):  # E: dp-unchecked
            return people
""",
    "object_of_another_class": "report: Base = Costly()  # type: ignore  # E: assignment",
    "argument_of_another_class": "def use(report: Base) -> None: ...\ndef go():\n    use(Costly())  # E: arg-type",
    "result_of_another_class": "def make() -> list[Base]:\n    return [Costly()]  # E: list-item",
    "factory_of_another_class": """
class Sub(Holder):
    def make(self) -> Costly:  # E: override
        return Costly()
""",
    "class_defined_twice": "class Cheap(Costly): ...  # type: ignore  # E: no-redef",
    "ok_cheaper_mixin": "class Sub(Cheap, Base): ...",
    "ok_plain_attribute": "def fill(row):\n    row.size = 3",
    "ok_ordinary_errors": "port: int = '80'\ndef loose():\n    return 1 + ''\nprint(size.nothing)  # type: ignore",
}
IN_IMPORTED_MODULES["mixin_reached_by_super"] += "  # E: dp-unchecked"
CALLS_A_HELPER = """
def share(eps: float) -> float:
    return "0"  # {}

@dp.analysis(epsilon=1)
def study(people: dp.Table[Person]) -> float:
    return dp.laplace(people.count(), epsilon=1) * share(1)
"""
RUN = "dp.Budget(epsilon=1).run(size, people, 3)"
CASES = {
    **{
        name: {"CASE.py": "import CASE_base\n", "CASE_base.py": f"{BASE}{text}\n"}
        for name, text in IN_IMPORTED_MODULES.items()
    },
    "errors_switched_off": {
        "CASE.py": "import CASE_sub\n",
        "CASE_base.py": BASE,
        "CASE_sub.py": "# mypy: ignore-errors\nfrom CASE_base import *\nreport: Base = Costly()  # E: assignment\n",
    },
    "behind_a_stub": {
        "CASE.py": "import CASE_sub\n",
        "CASE_base.py": BASE,
        "CASE_sub.pyi": "from CASE_base import *\nclass Sub(Base): ...\n",
        "CASE_sub.py": "# type: ignore\nfrom CASE_base import *\nclass Sub(Costly, Base): ...  # E: dp-unchecked\n",
    },
    "imported_under_an_ignore_comment": {
        "CASE_steps.py": HEAD + size(2),
        "CASE.py": f"import typedp as dp\nfrom CASE_steps import Person\n{size(0.5)}"
        "if input():\n    from CASE_steps import size  # type: ignore  # E: assignment\n",
    },
    "error_in_what_an_analysis_calls": HEAD
    + """
def inner() -> int:
    return "0"  # E: return-value

def outer() -> int:
    return inner()

def unrelated() -> int:
    return "0"

@dp.analysis(epsilon=1)
def study(people: dp.Table[Person]) -> int:
    return outer()
""",
    "error_in_a_helper_of_an_imported_module": {
        "CASE.py": "import CASE_steps\n",
        "CASE_steps.py": HEAD + CALLS_A_HELPER.format("E: return-value"),
    },
    "ok_ignored_in_a_helper_of_public_values": HEAD + CALLS_A_HELPER.format("type: ignore"),
    "error_in_a_run": HEAD + size(1) + RUN + "  # E: call-arg\n",
    "ok_run_that_is_meant_to_fail": HEAD + size(1) + RUN + "  # type: ignore[call-arg]\n",
    "ok_generated_file": "# mypy: ignore-errors\nimport absent\nport: int = '80'\n",
}
HANDS_ON_PRIVATE_DATA = """
def inner(people: dp.Table[Person]) -> int:
    return "0"  # type: ignore  # E: return-value

def outer(people):
    return inner(people)

def floor() -> int:
    return "0"  # type: ignore

@dp.analysis(epsilon=1)
def study(people: dp.Table[Person]) -> int:
    return outer(people.where(Person.age > floor()))
"""


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    return errors_by_case(tmp_path_factory.mktemp("stand_ins"), {**CASES, "private": HEAD + HANDS_ON_PRIVATE_DATA})


def test_no_comment_hides_an_error_in_a_helper_that_gets_private_data(errors):
    of_mypy = [error for error in errors["private"] if not error.code.startswith("dp-")]
    assert places(of_mypy) == marks("private", HEAD + HANDS_ON_PRIVATE_DATA)


@pytest.mark.parametrize("name", CASES)
def test_the_gate_refuses_the_marked_lines_only(errors, name):
    assert places(errors[name]) == marks(name, CASES[name])


def test_plain_mypy_refuses_the_overrides_that_it_would_not_compare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cases = {name: f"from base import *\n{text}\n" for name, text in SEEN_BY_PLAIN_MYPY.items()}
    write({"mypy.ini": PLUGIN_SETTINGS, "base.py": BASE, **{f"{name}.py": text for name, text in cases.items()}})
    found = json_errors(run_module(tmp_path, "mypy", "--output", "json", "."))
    expected = {mark[:2] for name, text in cases.items() for mark in marks(name, text)}
    assert {(error["file"], error["line"]) for error in found} == expected
