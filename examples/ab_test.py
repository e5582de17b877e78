"""An A/B test of revenue per shopper, on made-up data. Most shoppers buy nothing, and they count too."""

import numpy as np

import typedp as dp
from typedp.stats import difference_of_means, linear_regression


class Assignment(dp.Schema):
    shopper: dp.Col[int]
    arm: dp.Col[str]
    past_orders: dp.Col[int]


class Order(dp.Schema):
    shopper: dp.Col[int]
    amount: dp.Col[float]


class AssignedOrder(dp.Schema):
    arm: dp.Col[str]
    past_orders: dp.Col[int]
    amount: dp.Col[float]


class Shopper(dp.Schema):
    arm: dp.Col[str]
    past_orders: dp.Col[int]
    revenue: dp.Col[float]


@dp.analysis(epsilon=2)
def lift(assignments: dp.UserTable[Assignment], orders: dp.UserTable[Order]) -> dict[str, dp.Estimate]:
    # A left join keeps those who bought nothing. One row for each shopper makes the rows independent.
    shoppers = assignments.join(orders, AssignedOrder, keep_unmatched=True).per_user(
        Shopper,
        Shopper.arm.set_to(AssignedOrder.arm.min()),
        Shopper.past_orders.set_to(AssignedOrder.past_orders.max()),
        Shopper.revenue.set_to(AssignedOrder.amount.fill_null(0.0).clip(0, 100).sum()),
    )
    treated, revenue = Shopper.arm == "B", Shopper.revenue.clip(0, 100)
    adjusted = linear_regression(shoppers, [treated, Shopper.past_orders.clip(0, 5)], revenue, epsilon=1.5)
    return {
        "revenue": difference_of_means(shoppers, treated, revenue, epsilon=0.25),
        "share who buy": difference_of_means(shoppers, treated, (Shopper.revenue > 0).clip(0, 1), epsilon=0.25),
        "revenue, given past orders": adjusted.weights[0],
    }


def made_up(size: int = 100_000) -> tuple[dp.UserTable[Assignment], dp.UserTable[Order]]:
    random = np.random.default_rng(0)
    arm, past_orders = random.choice(["A", "B"], size), random.integers(0, 6, size)
    buyers = np.repeat(np.arange(size), random.poisson(0.05 + 0.04 * past_orders + 0.02 * (arm == "B")))
    return (
        dp.table(
            {"shopper": np.arange(size), "arm": arm, "past_orders": past_orders}, Assignment, user=Assignment.shopper
        ),
        dp.table({"shopper": buyers, "amount": random.gamma(4, 6, len(buyers))}, Order, user=Order.shopper),
    )


if __name__ == "__main__":
    assignments, orders = made_up()
    for name, effect in dp.Budget(epsilon=2).run(lift, assignments, orders).items():
        print(f"{name}: {effect!r}, p = {effect.p_value():.2g}")
