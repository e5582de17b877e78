"""The boundary of trusted code. Each lint passes the library, and catches violations that are planted here."""

import ast

import pytest

import typedp as dp
from tests.boundary import LIBRARY, is_trusted, private_attributes, private_validators, raw_access, unproved_statements
from typedp.core.primitive import primitive
from typedp.core.private import Private

EXCEPTIONS = {
    # These look up names in modules, schemas and the command's options.
    *((module, "getattr") for module in ("typedp", "typedp.former_names", "typedp.cli.analysis_file")),
    *((f"typedp.cli.{module}", "getattr") for module in ("breaches", "budget_flags", "data_files", "policy")),
    ("typedp.former_names", "vars"),
    ("typedp.cli.analysis_file", "vars"),
    ("typedp.cli.analysis_file", "exec"),
    # It reads the fields of a released result, after it has set private values aside.
    ("typedp.report.simple_values", "getattr"),
    ("typedp.report.simple_values", "__dict__"),
    # It reads the names of modules' files.
    ("typedp.cli.destinations", "__dict__"),
    # It shows the exact results of the files that --sample declares public.
    *(("typedp.cli.plan", f"typedp.testing.{name}") for name in ("planning.plan", "planning.prepared_plan")),
    ("typedp.cli.plan", "typedp.testing.sampling.Sampled"),
    # They read syntax trees, and compare the project's functions and constants with a lock.
    *((f"typedp.locks.{module}", "getattr") for module in ("definitions", "running")),
    *(("typedp.locks.running", name) for name in ("vars", "__dict__")),
    # It takes only the classes, for their aliases.
    ("typedp.erased", "typedp.core.sensitive"),
    ("typedp.erased", "typedp.primitives.tables.table"),
}


@pytest.mark.parametrize("lint", [unproved_statements, raw_access, private_validators])
def test_the_library_passes(lint):
    found = [(module, *finding) for module, tree in LIBRARY.items() for finding in lint(module, tree)]
    assert [finding for finding in found if finding[:2] not in EXCEPTIONS] == []


def findings(lint, source, folder):
    return [" ".join(finding) for finding in lint(f"typedp.{folder}.planted", ast.parse(source))]


UNPROVED = [
    'def exact_count(t: Table[R]) -> Costs[int, Literal["0"]]: return t._rows.size',
    "def _hidden(t: object) -> \"Sensitive[int, Bounded[Literal['1']]]\": ...",
    "def doubled(t: Table[R, Rows]) -> Table[R, Rows]: ...",
    "def parts(*ts: dp.Table[R]) -> list[dp.Table[R]]: ...",
    'def wide(c: Col[int]) -> Clipped[int, Literal["1"], R]: ...',
    'Free = Costs[int, Literal["0"]]\ndef f(t: Table[R]) -> Free: ...',
    "from typedp import Costs as C\ndef f(t: Table[R]) -> C[int, X]: ...",
    'H = TypeVar("H", bound=Graph[Edge])\ndef f(g: H) -> H: ...',
    "def f(t: Table[R]) -> totals.Total: ...",
    "@overload\ndef f(t: Table[R]) -> Costs[int, X]: ...\ndef f(t): ...",
    "@mechanism\ndef f(t: Sensitive[int]) -> Costs[int, X]: ...",
    "if TYPE_CHECKING:\n def f(t: Table[R]) -> Unbounded[int, X]: ...",
    "class Tally(Private):\n def size(self) -> int: ...",
    "class Tally(Table[R]):\n def __add__(self, other: int) -> Self: ...",
    "f: Callable[[Table[R]], Costs[int, X]] = len",
    '@primitive\ndef f(t: Table[R]) -> Costs[int, X]:\n "Counts."',
]
PROVED = [
    '@primitive(validate=g)\ndef f(t: Table[R]) -> Costs[int, X]:\n "Counts. Why: it adds noise."',
    'class Tally(Private):\n "Why: see above."\n @primitive\n def f(self) -> Sensitive[int]: ...',
    "@primitive\ndef f(t: UserTable[R]) -> Unbounded[int, X]: ...",
    "@dp.analysis(epsilon=1)\ndef f(t: Table[R]) -> int: ...",
    "@transform\ndef f(t: Table[R]) -> Table[R]: ...",
    "def load(path: str) -> Table[R]: ...",
    "def _step(t: Table[R]) -> Table[R]: ...",
    "def column(c: Col[int]) -> Clipped[int, str, R]: ...",
]


@pytest.mark.parametrize("source", UNPROVED + PROVED)
def test_a_stated_cost_or_bound_is_argued_or_proved(source):
    assert len(findings(unproved_statements, source, "primitives")) == (source in UNPROVED)


def test_only_the_core_passes_private_values_on_whatever_their_class():
    generic = "def twin(value: Held) -> Held: ..."
    assert findings(unproved_statements, generic, "primitives") and not findings(unproved_statements, generic, "core")
    assert findings(unproved_statements, "def twin(value: Sensitive[int]) -> Sensitive[int]: ...", "core")


def test_a_primitive_stands_in_a_trusted_folder():
    assert findings(unproved_statements, PROVED[0], "stats") == ["f is a primitive outside the trusted folders"]


@pytest.mark.parametrize(
    "source",
    [
        "table._rows",
        "groups._totals.count()",
        "value._exact_value()",
        "value._for_testing = True",
        "value._bound = Bound(0)",
        "def f(self): return self._cells",
        "class A:\n def f(self: Sensitive[int]): return self._cells",
        "class A(Table[R]):\n def _f(self): ...",
        'getattr(value, "_cells")',
        'getattr(value, "__dict__")',
        'getattr(value, "_" + "cells")',
        "read = getattr",
        "vars(value)",
        "value.__dict__",
        "operator.attrgetter(name)",
        "from operator import attrgetter as pick",
        "object.__getattribute__(value, name)",
        "gc.get_referents(value)",
        '"{0._cells}".format(value)',
        "match value:\n case Sensitive(_cells=cells): ...",
        "from typedp.primitives.mechanisms.additive import released",
        "from typedp.primitives.mechanisms import additive",
        'import_module("typedp.primitives.mechanisms.additive")',
        "from typedp.core.private import inherit",
        "from typedp.testing import peek",
        "from typedp import raw",
        "import typedp as dp\ndp.raw(value)",
    ],
)
def test_only_trusted_folders_reach_raw_values(source):
    assert findings(raw_access, source, "stats")
    assert findings(raw_access, source, "report")
    assert not findings(raw_access, source, "primitives")


def test_other_folders_keep_their_own_attributes_and_read_public_facts():
    source = 'class A:\n def f(self, t): return self._rows, t._schema, getattr(t, "name")\nfrom typedp import laplace'
    assert findings(raw_access, source, "report") == []


class Person(dp.Schema):
    age: dp.Col[int]


def private_values():
    table = dp.table({"age": [1]}, Person)
    users = dp.table({"age": [1]}, Person, user=Person.age)
    parts = table.group_by(Person.age, [1]), table.partition(Person.age, [1]), table.sample(0.5)
    return [table, users, *parts, dp.Minibatches(table, None, None), table.count(), dp.graph([(1, 2)], dp.Edge)]


def test_the_lint_knows_every_attribute_of_every_private_value():
    values = private_values()
    assert set(map(type, values)) == {kind for kind in Private.__subclasses__() if kind.__module__ in LIBRARY}
    assert {name for value in values for name in vars(value)} <= private_attributes()


def test_a_validator_expects_no_private_value():
    source = "def check(t: {}): ...\n@analysis(epsilon=1, validate=check)\ndef f(t: Table[R]) -> int: ..."
    assert findings(private_validators, source.format("Sequence[Table[R]]"), "stats")
    assert not findings(private_validators, source.format("Outline"), "stats")
    assert findings(private_validators, "mean._validate = check", "stats")


def test_a_validator_gets_no_private_value():
    seen = []

    @primitive(validate=lambda value: seen.append(value))
    def nothing(value: Private) -> None: ...

    for value in private_values():
        nothing(value)
        assert type(seen[-1]) is dp.Outline and seen[-1].kind is type(value)


def test_randomized_response_is_trusted_code():
    """It takes plain values and states no cost, so no lint would notice if it left."""
    assert is_trusted(dp.randomized_response.__module__) and "Why:" in dp.randomized_response.__doc__
    assert not is_trusted(dp.stats.mean.__module__)
