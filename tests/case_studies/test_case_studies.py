"""Each case study is proved at its cost, is rejected at a smaller one, and runs."""

import ast
from pathlib import Path

import numpy as np
import pytest

import typedp as dp
from tests.case_studies import programs
from tests.case_studies.programs import Point, Visit
from typedp import testing
from typedp.mypy_plugin.gate import check

SOURCE = Path(programs.__file__)
TREE = ast.parse(SOURCE.read_text(encoding="utf-8"))
ANALYSES = [node for node in TREE.body if isinstance(node, ast.FunctionDef) and node.decorator_list]


def smaller_amounts(amount):
    """A constant less 1%, or a formula with each of its terms in turn less 1%."""
    if not isinstance(amount, str):
        return [round(amount * 0.99, 12)]
    terms = amount.split(" + ")
    return [" + ".join([*terms[:i], f"0.99 * {term}", *terms[i + 1 :]]) for i, term in enumerate(terms)]


def understatements():
    """Copies of each analysis that differ only in their name and in one declared amount."""
    for function in ANALYSES:
        for place, keyword in enumerate(function.decorator_list[0].keywords):
            # Under advanced composition, 1% of delta is worth less than the rounding of the declared epsilon.
            is_advanced = any(other.arg == "composition" for other in function.decorator_list[0].keywords)
            if keyword.arg == "composition" or (is_advanced and keyword.arg == "delta"):
                continue
            for term, amount in enumerate(smaller_amounts(keyword.value.value)):
                copy = ast.parse(ast.unparse(function)).body[0]
                copy.name = f"{function.name}_with_less_{keyword.arg}_{term}"
                copy.decorator_list[0].keywords[place].value = ast.Constant(amount)
                yield copy


UNDERSTATED = {function.name: ast.unparse(function) for function in understatements()}


@pytest.fixture(scope="module")
def codes(tmp_path_factory):
    """The error codes in each analysis that the checker gave a verdict on."""
    text = "\n\n".join([SOURCE.read_text(encoding="utf-8"), *UNDERSTATED.values()])
    path = tmp_path_factory.mktemp("case_studies") / "case_studies.py"
    path.write_text(text, encoding="utf-8")
    outcome = check([str(path)])
    verdicts = {verdict.fullname.removeprefix("case_studies."): verdict for verdict in outcome.verdicts}
    found = {
        node.name: [e.code for e in outcome.errors if node.decorator_list[0].lineno <= e.span.line <= node.end_lineno]
        for node in ast.parse(text).body
        if isinstance(node, ast.FunctionDef) and node.name in verdicts
    }
    assert sum(map(len, found.values())) == len(outcome.errors)
    assert all((verdicts[name].proved is None) == bool(errors) for name, errors in found.items())
    return found


@pytest.mark.parametrize("name", [function.name for function in ANALYSES])
def test_the_cost_is_proved(codes, name):
    assert codes[name] == []


@pytest.mark.parametrize("name", UNDERSTATED)
def test_a_smaller_cost_is_rejected(codes, name):
    assert codes[name] == ["dp-budget"]


ROWS = 4000
X, Y = np.random.default_rng(0).uniform(-1, 1, (2, ROWS))


@pytest.fixture(scope="module")
def points():
    return testing.table({"id": np.arange(ROWS), "x": X, "y": Y, "label": X > 0}, Point)


@pytest.mark.parametrize(
    ("program", "arguments"),
    [
        (programs.descent, (0.002, 5, 0.5, 1e-6)),
        (programs.descent_in_zcdp, (0.002, 5, 0.1)),
        (programs.descent_by_advanced_composition, (0.0002,)),
        (programs.descent_on_disjoint_batches, (4, 0.004, 2, 0.1)),
        (programs.twenty_minibatches, (0.01,)),
        (programs.stochastic_descent, (0.05, 0.005, 40, 1, 1e-6)),
        (programs.frank_wolfe, ()),
        (programs.adaptive_clipping, ([0.1, 0.3, 0.6, 1.0], ROWS, 0.002, 1, 5, 0.1)),
        (programs.normalise_then_descend, ([Point.x.clip(-1, 1), Point.y.clip(-1, 1)], 0.002, 0.1, 5, 0.1)),
        (programs.choose_a_model, ([-0.002, 0.002], 3, 0.1, 1)),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_training_finds_the_feature_that_matters(points, program, arguments):
    along_x, along_y = testing.run_seeded(0, program, points, *arguments)
    assert along_x > 4 * abs(along_y)


def test_training_with_users_as_the_unit():
    users = testing.table({"id": np.arange(ROWS) // 4, "x": X, "y": Y, "label": X > 0}, Point, user=Point.id)
    along_x, along_y = testing.run_seeded(0, programs.federated_descent, users, 0.2, 0.005, 10, 1, 1e-6)
    assert along_x > 4 * abs(along_y)


def test_cdf(points):
    counts = testing.run_seeded(0, programs.cdf, points, [-0.5, 0.5], 1)
    assert counts == pytest.approx([(X <= -0.5).sum(), (X <= 0.5).sum()], abs=10)


def test_k_means(points):
    centres = testing.run_seeded(0, programs.k_means, points, [(-0.1, 0), (0.1, 0)], 3, 1)
    assert np.array(centres) == pytest.approx(np.array([[-0.5, 0], [0.5, 0]]), abs=0.1)


def test_constructions_fit_the_queries(points):
    upper, queries = points.where(Point.x >= 0), [[0, 1, 2, 3], [4, 5, 6, 7]]
    size = int((X >= 0).sum())
    additive = testing.run_seeded(0, programs.iterative_construction, upper, queries, 4, 1)
    multiplicative = testing.run_seeded(0, programs.mwem, upper, queries, size, 40, 1)
    assert additive[4:].sum() == pytest.approx(size, abs=10)
    assert multiplicative[4:].sum() == pytest.approx(size, rel=0.1)


def test_counts_after_a_join(points):
    visits = testing.table({"id": np.arange(1000), "clinic": ["north", "south"] * 500}, Visit)
    nested = testing.run_noiseless(programs.nested_counts, points, visits, ["north", "south"], 1)
    flat = testing.run_noiseless(programs.counts_by_two_keys, points, visits, ["north", "south"], 1)
    assert nested["north"][True] == flat["north", True] == (X[:1000:2] > 0).sum()


def test_hundred_sums(points):
    budget = dp.Budget(epsilon=20.25, delta=1e-6)
    assert len(budget.run(programs.hundred_sums, dp.table({"id": [], "x": [], "y": [], "label": []}, Point))) == 100
    assert testing.run_noiseless(programs.hundred_sums, points)[1] == pytest.approx(X.sum())


def test_teacher_voting(points):
    assert testing.run_seeded(0, programs.teacher_voting, points, [-0.6, 0.6] * 50) == [False, True] * 50
