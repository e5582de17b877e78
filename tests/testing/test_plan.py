import math
from collections.abc import Sequence
from datetime import date
from fractions import Fraction

import pytest

import typedp as dp
from typedp import testing
from typedp.testing.sampling import Sampled


class Visit(dp.Schema):
    patient: dp.Col[str] = dp.column("Patient ID", user=True)
    ward: dp.Col[str]
    cost: dp.Col[float]
    day: dp.Col[date]


class Order(dp.Schema):
    price: dp.Col[float]
    buyer: dp.Col[int]


COST = Visit.cost.clip(0, 200)
PRICE = Order.price.clip(0, 10)


@dp.analysis(epsilon=1)
def average(visits: dp.UserTable[Visit], ward: str) -> float:
    few = visits.limit_rows(5).where(Visit.ward == ward)
    return dp.laplace(few.sum(COST), epsilon=0.5) / dp.laplace(few.count(), epsilon=0.5)


def test_each_release_has_its_cost_bound_noise_and_margin():
    receipt = dp.plan(average, Visit, ward="A")
    assert [(item.cost.epsilon, item.bound, item.noise, item.scale, item.value) for item in receipt] == [
        (Fraction(1, 2), 1000, "discrete Laplace", 2000, None),
        (Fraction(1, 2), 5, "discrete Laplace", 10, None),
    ]
    assert receipt[0].margin() == pytest.approx(2000 * math.log(20), rel=1e-3)
    assert (receipt.units, receipt.users, receipt.spent.epsilon) == (("user",), ("Visit.patient",), 1)
    assert "Plan for average(ward=A): epsilon 1 for each run, 2 releases" in str(receipt)
    assert "On data without rows it raised ZeroDivisionError" in str(receipt)


def test_a_count_that_only_made_up_data_leaves_at_zero_is_no_error():
    @dp.analysis(epsilon=100)
    def share(orders: dp.Table[Order]) -> float:
        return math.log(dp.laplace(orders.where(Order.buyer > 10**6).count(), epsilon=100))

    assert len(dp.plan(share, Order)) == 1


def test_stand_ins_are_found_in_sequences_columns_units_and_public_tables():
    @dp.analysis(epsilon="len(years) + 1")
    def sizes(years: Sequence[dp.Table[Order]], orders: dp.UserTable[Order], known: dp.PublicTable[Order]) -> None:
        assert isinstance(known, dp.PublicTable)
        for table in (*years, orders.limit_rows(3)):
            dp.laplace(table.count(), epsilon=1)

    for orders in (Order, Order.buyer):
        receipt = dp.plan(sizes, [Order, Order], orders, Order)
        assert ([item.bound for item in receipt], receipt.users) == ([1, 1, 3], ("Order.buyer",))
    assert dp.plan(dp.graphs.edges, dp.Node, epsilon=1, max_degree=8)[0].scale == 8
    assert dp.plan(dp.graphs.mixing_matrix, dp.Edge, ["a", "b"], epsilon=1).units == ("edge",)


def test_it_says_when_releases_depend_on_results():
    @dp.analysis(epsilon=2)
    def adaptive(orders: dp.Table[Order]) -> float:
        return dp.laplace(orders.sum(PRICE), epsilon=1) if dp.laplace(orders.count(), epsilon=1) > 100 else 0

    assert len(receipt := dp.plan(adaptive, Order)) == 2
    assert receipt.as_dict()["notes"] == ["The releases depend on earlier results, so other data gives other ones"]


@pytest.mark.parametrize(
    ("body", "error"),
    [
        (lambda orders: dp.laplace(orders.count(), epsilon=2), dp.BudgetExceeded),
        (lambda orders: dp.laplace(orders.count(), epsilon=1) > 9 and Order.price.clip(5, 1), ValueError),
        (lambda orders: dp.laplace(orders.count_by(Order.buyer, [1]), epsilon=1)[2], KeyError),
        (lambda orders: orders.count(), dp.PrivacyError),
    ],
)
def test_an_error_that_no_data_causes_is_raised(body, error):
    @dp.analysis(epsilon=1)
    def faulty(orders: dp.Table[Order]) -> object:
        return body(orders)

    with pytest.raises(error):
        dp.plan(faulty, Order)


def test_private_data_is_refused():
    with pytest.raises(dp.PrivacyError, match="takes no private data"):
        dp.plan(dp.stats.count, dp.table({"price": [1.0], "buyer": [1]}, Order), epsilon=1)


ORDERS = {"price": [2.0, 4.0, 600.0, 994.0], "buyer": [1, 1, 1, 2]}


@dp.analysis(epsilon=3)
def totals(orders: dp.UserTable[Order]) -> list[float]:
    few = orders.limit_by(Order.buyer, keys_per_user=1, rows_per_key=1)
    count, groups = dp.laplace(few.count(), epsilon=1), few.group_by(Order.buyer, [2], [PRICE])
    vector = dp.laplace(few.where(Order.buyer == 2).sum_vectors([Order.price], max_norm=1, norm=dp.L1), epsilon=1)
    return [count, dp.laplace(groups.sum(2 * PRICE + 1), epsilon=1)[2], vector[0]]


def test_an_exact_run_lifts_clips_and_limits():
    call = Sampled(totals, (testing.table(ORDERS, Order, user=Order.buyer),), {})
    assert call.exact() == pytest.approx([4, 1989, 994], rel=1e-4)
    assert call.noiseless() == pytest.approx([2, 21, 1], rel=1e-4)


def test_an_exact_run_of_ready_made_analyses():
    def exact(analysis, *arguments, **more):
        return Sampled(analysis, arguments, {"epsilon": 1, **more}).exact()

    orders = testing.table(ORDERS, Order)
    assert exact(dp.stats.mean, orders, PRICE) == pytest.approx(400)
    assert exact(dp.stats.aggregate, orders, Order.buyer, [1], {"sum": dp.stats.Sum(PRICE)})[1]["sum"] == 606
    assert exact(dp.stats.histogram, orders, PRICE, 2).counts == (2, 2)
    wheel = testing.graph([(0, rim) for rim in range(1, 41)] + [(rim, rim + 1) for rim in range(1, 40)], dp.Node)
    assert (exact(dp.graphs.edges, wheel, max_degree=2), exact(dp.graphs.triangles, wheel)) == (79, 39)


def test_an_exact_run_leaves_the_limits_of_real_data_alone():
    real, made = dp.table(ORDERS, Order, user=Order.buyer), []

    @dp.analysis(epsilon=1)
    def nosy(orders: dp.Table[Order]) -> None:
        made.append(real.limit_rows(1))

    Sampled(nosy, (testing.table(ORDERS, Order),), {}).exact()
    assert dp.Budget(epsilon=100).run(dp.stats.count, made[0], epsilon=100) == 2
