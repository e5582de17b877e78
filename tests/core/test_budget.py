import copy
import math
import pickle
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import pytest

import typedp as dp
from tests.core.samples import STATES, Person, count_at, count_edges, idle, people, total, within


@pytest.fixture(params=["memory", "ledger"])
def new_budget(request, tmp_path):
    return lambda **limit: dp.Budget(**limit, ledger=tmp_path / "a.ledger" if request.param == "ledger" else None)


@pytest.mark.parametrize(("limit", "share", "runs"), [(0.3, 0.1, 3), *((1.1, 1.1 / n, n) for n in (3, 7, 12, 30))])
def test_even_shares_fit_and_one_more_does_not(new_budget, limit, share, runs):
    budget, table = new_budget(epsilon=limit), people()
    for _ in range(runs):
        budget.run(count_at, table, share)
    with pytest.raises(dp.BudgetExceeded):
        budget.run(count_at, table, share)
    assert limit - 1e-12 < total(budget) <= budget.spent.epsilon <= Fraction(str(limit))


@pytest.mark.parametrize(
    ("measure", "step"),
    [
        ("epsilon", lambda x, n: dp.laplace(x, epsilon=1.1 / n)),
        ("epsilon", lambda x, n: dp.laplace(x, scale=n / 1.1)),
        ("rho", lambda x, n: dp.gaussian(x, rho=1.1 / n)),
        ("rho", lambda x, n: dp.gaussian(x, sigma=math.sqrt(n / 2.2))),
    ],
)
@pytest.mark.parametrize("steps", [3, 7, 12, 30])
def test_trimming_adds_noise_and_never_passes_the_limit(measure, step, steps):
    def body(table):
        size = table.count()
        for _ in range(steps):
            step(size, steps)

    budget = within(body, **{measure: 1.1})
    assert 1.1 - 1e-12 < total(budget, measure) <= Fraction(11, 10)
    if measure == "epsilon":
        assert sum(1 / release.scale for release in budget.receipt) <= Fraction(11, 10)


def test_delta_is_trimmed_too():
    def body(table):
        for _ in range(3):
            dp.gaussian(table.count(), epsilon=1.1 / 3, delta=1.1e-5 / 3)

    budget = within(body, epsilon=1.1, delta=1.1e-5)
    assert total(budget) <= Fraction("1.1") and total(budget, "delta") <= Fraction("1.1e-5")


def test_only_rounding_is_trimmed(new_budget):
    budget = new_budget(epsilon=1)
    with pytest.raises(dp.BudgetExceeded):
        budget.run(idle, 1 + 2e-12)
    budget.run(count_at, people(), 1 + 5e-13)
    assert budget.spent.epsilon == budget.receipt[0].cost.epsilon == 1
    with pytest.raises(dp.BudgetExceeded):
        budget.run(idle, 1e-300)


def test_a_refused_run_takes_nothing_and_does_not_start(new_budget):
    budget, started = new_budget(epsilon=1.5, delta=1e-6), []
    for cost in ({"epsilon": 2}, {"epsilon": 1, "delta": 2e-6}, {"rho": 1e-9}):
        with pytest.raises(dp.BudgetExceeded):
            budget.run(dp.analysis(**cost)(lambda table: started.append(1)), people())
    assert (budget.remaining, budget.receipt.units, budget.receipt.runs, started) == (budget.limit, (), (), [])


def test_a_budget_binds_to_the_units_of_its_first_run(new_budget):
    budget = new_budget(epsilon=9)
    budget.run(count_edges, dp.graph([(1, 2)], dp.Edge), 1)
    anything = dp.analysis(epsilon=1)(lambda *data: None)
    for data in ([dp.graph([(1, 2)], dp.Node)], [people()], [people(), dp.graph([(1, 2)], dp.Edge)]):
        with pytest.raises(dp.PrivacyError, match="this budget counts edge privacy"):
            budget.run(anything, *data)
    assert (budget.spent.epsilon, budget.receipt.units) == (1, ("edge",))


def test_run_takes_only_an_analysis_and_no_loose_statistic():
    budget = dp.Budget(epsilon=1)
    with pytest.raises(dp.PrivacyError, match="only an @analysis"):
        budget.run(lambda table: 0, people())
    with pytest.raises(dp.PrivacyError, match="Pass the table or graph"):
        budget.run(dp.analysis(epsilon=1)(lambda size: 0), people().count())
    assert budget.spent.epsilon == 0


@pytest.mark.parametrize("bad", [-1, math.nan, math.inf])
@pytest.mark.parametrize("name", ["epsilon", "delta", "pad_to"])
def test_a_bad_limit_is_refused_and_makes_no_file(tmp_path, name, bad):
    with pytest.raises(ValueError, match=name):
        dp.Budget(**{"epsilon": 1, name: bad}, ledger=tmp_path / "a.ledger")
    assert not list(tmp_path.iterdir())


def test_a_release_with_bad_parameters_is_charged_nothing():
    def body(table):
        size = table.count()
        for bad in (0, -1, math.nan, math.inf):
            for keyword in ("epsilon", "scale"):
                with pytest.raises(ValueError, match=keyword):
                    dp.laplace(size, **{keyword: bad})
        with pytest.raises(ValueError, match="delta"):
            dp.gaussian(size, epsilon=1, delta=1)
        with pytest.raises(ValueError):
            table.sum(Person.age.clip(5, 1))
        dp.gaussian(size, epsilon=1, delta=0.5)

    assert len(within(body, epsilon=1, delta=0.5).receipt) == 1


@pytest.mark.parametrize("epsilon", [1e-9, 1e9])
def test_extreme_amounts_and_a_bound_of_zero_work(epsilon):
    def body(table):
        assert isinstance(dp.laplace(table.count() * 0, scale=1), int)
        dp.laplace(table.count(), epsilon=epsilon)

    assert total(within(body, epsilon=epsilon)) == Fraction(str(epsilon))


def test_the_inner_steps_of_a_mean_are_all_charged():
    budget = dp.Budget(epsilon=1)
    budget.run(dp.stats.mean, people(), Person.age.clip(0, 100), epsilon=1)
    assert total(budget) == pytest.approx(1) and total(budget) <= budget.spent.epsilon == 1


def test_threads_never_overdraw(new_budget):
    budget = new_budget(epsilon=1)
    with ThreadPoolExecutor(8) as pool:
        tries = [pool.submit(budget.run, idle, 0.05) for _ in range(40)]
    assert sorted(type(done.exception()).__name__ for done in tries) == ["BudgetExceeded"] * 20 + ["NoneType"] * 20
    assert budget.spent.epsilon == 1


def test_a_copy_is_no_second_budget(new_budget):
    budget = new_budget(epsilon=1)
    twins = [copy.copy(budget), copy.deepcopy([budget])[0]]
    for twin in twins:
        twin.run(idle, 0.5)
    assert budget.remaining.epsilon == 0


def test_a_budget_in_memory_cannot_be_pickled():
    with pytest.raises(dp.PrivacyError, match="second budget"):
        pickle.dumps(dp.Budget(epsilon=1))


def test_a_receipt_lists_each_release_where_it_was_made():
    @dp.analysis(epsilon="2 * eps")
    def study(table: dp.Table[Person], eps: float) -> dict[str, int]:
        return dp.laplace(table.count_by(Person.state, STATES) * 3, epsilon=eps)

    budget = dp.Budget(epsilon=2)
    result = budget.run(study, people(), 0.5)
    (run,), (release,), released = budget.receipt.runs, budget.receipt, dict(result)
    result.clear()
    assert (run.analysis, run.cost.epsilon, run.arguments) == ("study", 1, {"eps": "0.5"})
    assert (release.mechanism, release.cost.epsilon, release.bound, release.scale) == ("laplace", 0.5, 3, 6)
    assert (release.file, release.line) == (__file__, study.__wrapped__.__code__.co_firstlineno + 2)
    assert release.value == released
    assert release.margin(0.95) == pytest.approx(6 * math.log(20), abs=1)


@pytest.mark.parametrize(
    ("analysis", "arguments", "epsilon", "words"),
    [
        (dp.stats.histogram, (Person.age.clip(0, 99), 10_000), 1, "bins"),
        (dp.stats.histogram, (Person.age, range(10_001)), 1, "edges"),
        (dp.stats.cdf, (Person.age, range(10_001)), 1, "cuts"),
        (dp.stats.cdf, (Person.age, [1]), 1e-320, "at least 1e-315"),
        (dp.learn.k_means, ([Person.age.clip(0, 99)], 2), 1e-320, "at least 1e-315"),
        (dp.stats.difference_of_means, (Person.age > 1, Person.age.clip(0, 99)), 1e-240, "at least 1e-50"),
    ],
)
def test_what_a_ready_made_analysis_cannot_compute_is_refused_before_the_charge(analysis, arguments, epsilon, words):
    budget = dp.Budget(epsilon=1)
    with pytest.raises(ValueError, match=words):
        budget.run(analysis, people(), *arguments, epsilon=epsilon)
    assert budget.spent.epsilon == 0


def test_the_most_bins_and_the_least_epsilon_are_answered():
    budget, ages = dp.Budget(epsilon=1), Person.age.clip(0, 99)
    assert len(budget.run(dp.stats.histogram, people(), ages, 9_999, epsilon=1e-250).counts) == 9_999
    assert len(budget.run(dp.stats.cdf, people(), ages, range(10_000), epsilon=0.5)) == 10_000


@pytest.mark.parametrize("amount", [{"epsilon": 1e-260}, {"epsilon": 1e-320}, {"rho": Fraction(1, 10**700)}])
def test_totals_means_and_ranks_are_answered_at_any_amount(amount):
    budget, ages = dp.Budget(rho=1), Person.age.clip(0, 99)
    for analysis in (dp.stats.mean, dp.stats.median):
        assert 0 <= budget.run(analysis, people(), ages, **amount) <= 99
    total = budget.run(dp.stats.sum, people(), ages, **amount)
    low, high = total.interval()
    assert math.isfinite(total) and low < total < high
