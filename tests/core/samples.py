"""A small table, and analyses that the tests of the core share."""

from fractions import Fraction

import typedp as dp

STATES = ("CA", "NY", "TX")


class Person(dp.Schema):
    age: dp.Col[int]
    state: dp.Col[str]


def people():
    return dp.table({"age": [31, 45, 67, 22], "state": ["CA", "NY", "CA", "TX"]}, Person)


@dp.analysis(epsilon="eps")
def count_at(table: dp.Table[Person, str], eps: float) -> int:
    return dp.laplace(table.count(), epsilon=eps)


@dp.analysis(epsilon="eps")
def idle(eps: float) -> None:
    """Is charged like any other, and needs no data."""


@dp.analysis(epsilon="eps")
def count_edges(graph: dp.Graph[dp.Edge], eps: float) -> int:
    return dp.laplace(graph.edge_count(), epsilon=eps)


def within(body, **cost):
    """Run `body` on the table in an analysis that declares `cost`, under a budget of just that. Gives the budget."""
    budget = dp.Budget(**cost)
    budget.run(dp.analysis(**cost)(body), people())
    return budget


def total(budget, measure="epsilon"):
    """What the mechanisms on the receipt cost together."""
    return sum((getattr(release.cost, measure) for release in budget.receipt), Fraction(0))
