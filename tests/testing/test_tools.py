import random
from typing import Literal

import pytest

import typedp as dp
from typedp import noise, testing
from typedp.contracts.statement import Bounded
from typedp.core.primitive import primitive
from typedp.core.sensitive import scalar, vector


class Person(dp.Schema):
    name: dp.Col[str]
    age: dp.Col[int]


ROWS = [{"name": "a", "age": 30}, {"name": "b", "age": 45}, {"name": "b", "age": 120}]
AGES = Person.age.clip(0, 100)


def people(count=3):
    return testing.table(ROWS[:count], Person)


def real_people():
    return dp.table(ROWS, Person)


@dp.analysis(epsilon="epsilon")
def total_age(table: dp.Table[Person], epsilon: float = 1e-9) -> int:
    return dp.laplace(table.sum(AGES), epsilon=epsilon)


@dp.analysis(epsilon=1)
def half_count(table: dp.Table[Person]) -> int:
    return dp.laplace(table.count(), epsilon=1)


@dp.analysis(epsilon=4)
def adaptive(table: dp.Table[Person]) -> object:
    name = dp.exponential(table.count_by(Person.name, ["a", "b"]), epsilon=1)
    cap = abs(dp.laplace(table.where(Person.name == name).count(), epsilon=1)) + 50
    total = dp.laplace(table.sum(Person.age.clip(0, cap)), epsilon=1)
    return name, total, table.partition(Person.name, ["a", "b"]).map(half_count)


@dp.transform
def summary(table: dp.Table[Person]) -> tuple[dp.Sensitive[float], dp.Table[Person]]:
    return table.sum(AGES) / 2, table.where(Person.age < 40)


def test_a_seed_fixes_the_noise_of_its_own_run_only():
    first, again, other = (testing.run_seeded(seed, total_age, people()) for seed in (1, 1, 2))
    assert first == again != other
    later = set()
    for _ in range(2):
        testing.run_seeded(1, total_age, people())
        later.add(dp.Budget(epsilon=1).run(total_age, people()))
    assert len(later - {first}) == 2


def test_without_noise():
    assert testing.run_noiseless(adaptive, people()) == ("b", 30 + 45 + 52, {"a": 1, "b": 2})


def test_a_failed_run_leaves_the_noise_on():
    with pytest.raises(dp.BudgetExceeded):
        testing.run_noiseless(dp.analysis(epsilon=0.5)(lambda table: half_count(table)), people())
    assert noise.discrete_laplace(2**80) != 0


def test_peek():
    assert testing.peek(summary, people()) == (87.5, ROWS[:1])
    assert testing.peek(testing.table(ROWS, Person, user=Person.name).count_users) == 2
    graph = testing.graph([(2, 1), (2, 3)], dp.Edge)
    assert testing.peek(lambda: {"all": graph, "count": graph.edge_count()}) == {"all": [(1, 2), (2, 3)], "count": 2}


@pytest.mark.parametrize(
    "tool",
    [
        lambda data: testing.run_seeded(0, total_age, data),
        lambda data: testing.run_noiseless(total_age, table=data),
        lambda data: testing.peek(summary, data),
        lambda data: testing.replay(total_age, people(), data),
        lambda data: testing.audit(total_age, data, data),
    ],
)
def test_other_data_is_refused(tool):
    with pytest.raises(dp.PrivacyError, match="not test data"):
        tool(real_people())


def test_a_mix_is_no_test_data():
    for mixed in (people().concat(real_people()), real_people().concat(people())):
        with pytest.raises(dp.PrivacyError, match="not test data"):
            testing.peek(mixed.count)


def test_real_data_cannot_come_in_through_a_closure_or_a_budget():
    real, budget = real_people(), dp.Budget(epsilon=1)
    for body in (
        lambda table: dp.laplace(real.count(), epsilon=1),
        lambda table: dp.laplace(table.count() + real.count(), epsilon=1),
        lambda table: half_count(real),
        lambda table: budget.run(half_count, real),
    ):
        with pytest.raises(dp.PrivacyError):
            testing.run_noiseless(dp.analysis(epsilon=1)(body), people())
    assert budget.spent.epsilon == 0


def test_the_tools_do_not_work_inside_a_real_run():
    for body in (lambda table: testing.peek(table.count), lambda table: testing.run_noiseless(half_count, table)):
        with pytest.raises(dp.PrivacyError, match="not allowed inside"):
            dp.Budget(epsilon=1).run(dp.analysis(epsilon=1)(body), people())


def test_private_data_cannot_be_marked():
    for mark in (lambda t: testing.table(t, Person), lambda t: testing.sensitive(t.count())):
        with pytest.raises(dp.PrivacyError, match="make test data"):
            mark(real_people())


def test_only_an_analysis_runs_and_never_with_a_budget():
    with pytest.raises(TypeError, match="@analysis"):
        testing.run_seeded(0, dp.Budget(epsilon=1).run, half_count, people())
    with pytest.raises(TypeError, match="no budget"):
        testing.run_seeded(0, half_count, dp.Budget(epsilon=1))


def test_replay_passes_an_adaptive_analysis():
    found = testing.replay(adaptive, people(2), people(3))
    assert found and found.steps == ("exponential", "laplace", "laplace", "laplace", "laplace")
    assert testing.replay(total_age, people(2), people(3), arguments={"epsilon": 1})


def test_replay_passes_samples_and_ready_made_analyses():
    rows = [{"name": "a", "age": age} for age in range(200)]
    sampled = dp.analysis(epsilon=1)(lambda table: table.sample(0.5).run(total_age, 1))
    assert testing.replay(sampled, testing.table(rows, Person), testing.table(rows[1:], Person))
    edges = [(1, 2), (2, 3), (1, 3), (3, 4)]
    for unit in (dp.Edge, dp.Node):
        graphs = testing.graph(edges, unit), testing.graph(edges[:-1], unit)
        assert testing.replay(dp.graphs.triangles, *graphs, arguments={"epsilon": 1})


@primitive
def understated(value: dp.Sensitive[int]) -> dp.Sensitive[int, Bounded[Literal["value"]]]:
    return scalar(2 * value._cells)


@primitive
def falsely_monotone(value: dp.Sensitive[int]) -> dp.Sensitive[list, Bounded[Literal["value"]], dp.LInf]:
    return vector([value._cells, -value._cells], monotone=True)


@pytest.mark.parametrize(
    ("body", "fault"),
    [
        (lambda n: dp.laplace(understated(n), epsilon=1), "moves by 2 in L1, but its bound is 1"),
        (lambda n: dp.exponential(falsely_monotone(n), epsilon=1), "marked as monotone"),
        (lambda n: dp.laplace(n, epsilon=1 / n._cells), '"epsilon" differs'),
        (lambda n: dp.laplace(n * n._cells, epsilon=1), '"value" differs'),
        (lambda n: n._cells == 1 and dp.laplace(n, epsilon=1), "only in the first run"),
        (lambda n: n._cells == 2 and dp.laplace(n, epsilon=1), "only in the second run"),
        (lambda n: dp.laplace(n, epsilon=1) + n._cells, "results differ"),
        (lambda n: 1 / (n._cells - 2), "ZeroDivisionError"),
        (lambda n: random.random(), "results differ"),
    ],
)
def test_replay_finds_faults(body, fault):
    found = testing.replay(dp.analysis(epsilon=1)(body), testing.sensitive(1), testing.sensitive(2))
    assert not found and fault in found.faults[0]


def test_peek_shows_a_subgraph_with_its_own_ids():
    path = testing.graph([("a", "b"), ("b", "c"), ("c", "d")], dp.Edge, labels={"a": 0, "b": 1, "c": 1, "d": 1})
    assert testing.peek(lambda graph: graph.subgraph([1]), path) == [("b", "c"), ("c", "d")]
