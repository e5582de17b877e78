from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Literal

import pytest
from typing_extensions import TypeAliasType

import typedp as dp
from tests.core.samples import STATES, Person, count_at, people, total, within

ROUNDS = 3


def charged(analysis, *args, **kwargs):
    budget = dp.Budget(epsilon=100)
    budget.run(analysis, *args, **kwargs)
    return budget.spent.epsilon


@dp.analysis(epsilon="ROUNDS * len(cuts) * eps / k + table / 100")
def symbols(table: dp.Table[Person, str], cuts: Sequence[int], k: int, eps: float = 0.1) -> Sequence[int]:
    return cuts


def test_a_formula_reads_constants_lengths_defaults_and_bounds():
    twice = people().concat(people())
    assert charged(symbols, twice, [1, 2], k=4) == Fraction(17, 100)
    assert charged(symbols, eps=1, k=1, cuts=range(5), table=people()) == Fraction(1501, 100)
    assert dp.Budget(epsilon=9).run(symbols, twice, [1, 2], 1) == (1, 2)


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        (([1], -1), ValueError, "must not be negative"),
        (([1], 0), ValueError, "which is zero"),
        (([1], 1, float("nan")), ValueError, "finite"),
        (([1], "1"), TypeError, "must be a whole number"),
        (([1], 1, "1"), TypeError, "must be a number"),
        (([1],), TypeError, "missing"),
    ],
)
def test_bad_arguments_are_refused_before_the_charge(arguments, error, words):
    budget = dp.Budget(epsilon=9)
    with pytest.raises(error, match=words):
        budget.run(symbols, people(), *arguments)
    assert budget.spent.epsilon == 0


@pytest.mark.parametrize(
    "cost",
    [
        {},
        {"epsilon": -1},
        {"epsilon": "k +"},
        {"epsilon": 1, "delta": 1},
        {"epsilon": 1, "rho": 1},
        {"epsilon": 1, "step_delta": 1e-9},
        {"epsilon": 1, "composition": "advanced"},
        {"epsilon": 1, "delta": 1e-6, "composition": "optimal"},
        {"epsilon": "eps", "delta": 1e-6, "composition": "advanced"},
        {"epsilon": 1, "delta": 1e-6, "composition": "advanced", "step_delta": 1e-6},
    ],
)
def test_a_declaration_that_makes_no_sense_is_refused(cost):
    with pytest.raises(ValueError, match=r"declared cost|composition"):
        dp.analysis(**cost)


def test_a_body_that_would_run_later_is_refused():
    def lazy(table):
        yield table

    with pytest.raises(TypeError, match="generator"):
        within(lazy, epsilon=1)


def test_arguments_are_held_to_their_annotations():
    @dp.analysis(epsilon=1)
    def one_row(tables: list[dp.Table[Person]], graph: dp.Graph[dp.Edge] | None = None, name: str = "") -> None: ...

    class Pet(dp.Schema):
        age: dp.Col[int]

    assert charged(one_row, [people(), people()], dp.graph([(1, 2)], dp.Edge)) == 1
    for words, arguments in {
        "declared with bound 1, but the value has 2": ([people(), people().concat(people())],),
        r"must be a Table\[Person\], not Table\[Pet\]": ([dp.table({"age": [1]}, Pet)],),
        "cannot be a private Graph": ([], dp.graph([(1, 2)], dp.Node)),
        "cannot be a private Table": ([], None, people()),
    }.items():
        with pytest.raises(dp.PrivacyError, match=words):
            charged(one_row, *arguments)


def test_a_call_costs_what_its_callee_declares():
    def body(table):
        dp.analysis(epsilon=0.75)(lambda: None)()
        count_at(table, 0.5)

    with pytest.raises(dp.BudgetExceeded, match=r'"count_at" needs epsilon 0.5, but 0.25 of 1 is left in "body"'):
        within(body, epsilon=1)


def test_zcdp_prices_each_kind_of_step():
    def body(table):
        count_at(table, 0.5)
        dp.exponential(table.count_by(Person.state, STATES), epsilon=1)
        dp.gaussian(table.count() * 2, sigma=4)
        dp.gaussian(table.count(), epsilon=0.5, delta=1e-9)

    within(body, rho=0.5, delta=1e-9)
    for cost in ({"rho": 0.4999, "delta": 1e-9}, {"rho": 9}, {"epsilon": 9, "delta": 0.1}):
        with pytest.raises(dp.BudgetExceeded):
            within(body, **cost)


def test_advanced_composition_stops_at_the_converted_rho_and_at_step_delta():
    @dp.analysis(epsilon=1, delta=3e-6, composition="advanced", step_delta=2e-6)
    def body(table: dp.Table[Person], rho: float, delta: float) -> None:
        dp.analysis(rho=rho, delta=delta)(lambda: None)()

    budget, most = dp.Budget(epsilon=3, delta=9e-6), dp.to_rho(1, 1e-6)
    budget.run(body, people(), most, 2e-6)
    for rho, delta in [(most * 1.001, 0), (0, 2.1e-6)]:
        with pytest.raises(dp.BudgetExceeded, match='in "body"'):
            budget.run(body, people(), rho, delta)


@dp.analysis(epsilon="epsilon", rho="rho")
def either(table: dp.Table[Person], *, epsilon: float = 0, rho: float = 0) -> int:
    return dp.release(table.count(), epsilon=epsilon, rho=rho)


def test_the_caller_chooses_epsilon_or_rho():
    budget = dp.Budget(rho=1)
    budget.run(either, people(), epsilon=1)
    budget.run(either, people(), rho=0.25)
    for amounts in ({}, {"epsilon": 0.1, "rho": 0.1}):
        with pytest.raises(ValueError, match="either epsilon or rho"):
            budget.run(either, people(), **amounts)
    assert budget.spent.rho == 0.75
    with pytest.raises(dp.BudgetExceeded, match="needs rho"):
        charged(either, people(), rho=0.25)


class Study:
    def __init__(self, least):
        self.least = least

    @dp.transform
    def size(self, table: dp.Table[Person]) -> dp.Sensitive[int, Literal["1"]]:
        return table.where(Person.age >= self.least).count()

    @dp.analysis(epsilon="eps")
    def count(self, table: dp.Table[Person], eps: float) -> int:
        return dp.laplace(self.size(table), epsilon=eps)


def test_methods_keep_their_own_receivers():
    old, everyone, budget = Study(40).count, Study(0).count, dp.Budget(epsilon=3e9)
    assert [budget.run(method, people(), 1e9) for method in (old, everyone)] == [2, 4]
    assert budget.run(Study.count, Study(60), people(), eps=1e9) == 1


@dp.transform
def times(x: dp.Sensitive[int], factor: int, claimed: int) -> dp.Sensitive[int, Literal["claimed * x"]]:
    return x * factor


def test_a_transform_is_held_to_its_bound_and_noise_follows_the_true_one():
    budget = within(lambda table: dp.laplace(times(table.count(), 2, 5), scale=2), epsilon=1)
    assert budget.receipt[0].bound == 2
    with pytest.raises(dp.PrivacyError, match="declared with bound 2, but the value has 3"):
        within(lambda table: times(table.count(), 3, 2), epsilon=1)


@pytest.mark.parametrize("spend", [lambda t: dp.laplace(t.count(), epsilon=1), lambda t: count_at(t, 1)])
def test_a_transform_cannot_spend(spend):
    with pytest.raises(dp.PrivacyError, match="which a @transform cannot do"):
        within(lambda table: dp.transform(spend)(table), epsilon=1)


def test_a_transform_cannot_pass_a_private_value_off_as_public():
    @dp.transform
    def disguise(table: dp.Table[Person]) -> int:
        return table.count()

    with pytest.raises(dp.PrivacyError, match="does not declare"):
        disguise(people())


@dp.mechanism
def peek(value: dp.Sensitive[int], *, scale: float) -> dp.Costs[object, Literal["value / scale"]]:
    dp.laplace(value, epsilon=100)
    return value if scale == 7 else (dp.raw(value), dp.bound_of(value))


def test_a_users_mechanism_is_charged_its_formula_and_marked():
    budget = within(lambda table: peek(table.count() * 3, scale=6), epsilon=0.5)
    (release,) = budget.receipt
    assert (release.mechanism, release.user_written, release.value, total(budget)) == ("peek", True, (12, 3), 0.5)


@pytest.mark.parametrize(
    ("body", "error", "words"),
    [
        (lambda table: peek(table.count(), scale=0.5), dp.BudgetExceeded, "needs epsilon 2"),
        (lambda table: peek(table.count(), scale=-1), ValueError, "above 0"),
        (lambda table: peek(table.count(), scale=7), dp.PrivacyError, "returned an un-noised value"),
        (lambda table: dp.raw(table.count()), dp.PrivacyError, "only in the body of a @mechanism"),
        (lambda table: dp.mechanism(lambda value: 0)(table.count()), TypeError, "must state its cost"),
    ],
)
def test_mistakes_with_a_users_mechanism(body, error, words):
    with pytest.raises(error, match=words):
        within(body, epsilon=1)


SHARED_CUTS = [1, 2]


@dp.analysis(epsilon="len(cuts)")
def growing_default(cuts: Sequence[int] = SHARED_CUTS) -> int:
    SHARED_CUTS.append(3)
    return len(cuts)


def test_a_default_sequence_is_snapshotted_too():
    assert dp.Budget(epsilon=2).run(growing_default) == 2


Cuts = TypeAliasType("Cuts", Sequence[int])


@dp.analysis(epsilon="len(cuts)")
def growing_argument(cuts: Cuts, grow: Callable[[], None]) -> int:
    grow()
    return len(cuts)


def test_a_sequence_is_snapshotted_through_an_alias():
    cuts = [1, 2]
    assert dp.Budget(epsilon=2).run(growing_argument, cuts, lambda: cuts.append(3)) == 2
