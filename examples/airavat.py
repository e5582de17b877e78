"""Airavat: an untrusted mapper sees one customer at a time, and trusted noisy sums do the reducing."""

import random
from collections import Counter
from typing import Any

import typedp as dp
from typedp import untrusted

AISLES = ("bakery", "fruit", "tools")


class Purchase(dp.Schema):
    customer: dp.Col[int]
    aisle: dp.Col[str]


def favourite_aisle(rows: list[dict[str, Any]]) -> dict[str, int]:
    """The analyst's code. It tries three ways to expose customer 7, and gets one vote from them, as from anyone."""
    favourite = Counter(row["aisle"] for row in rows).most_common(1)[0][0]
    if rows[0]["customer"] == 7:
        print("customer 7 bought", rows)
        return {"customer 7 is here": 1, favourite: 1_000_000}
    return {favourite: 1}


@dp.analysis(epsilon=1)
def votes(purchases: dp.UserTable[Purchase], mapper: untrusted.Program) -> dict[str, dp.Estimate]:
    return untrusted.map_reduce(purchases, mapper, keys=AISLES, low=0, high=1, max_persons=80, epsilon=1)


def main() -> None:
    draw = random.Random(1)
    rows = {"customer": draw.choices(range(75), k=400), "aisle": draw.choices(AISLES, [5, 4, 2], k=400)}
    purchases = dp.table(rows, Purchase, user=Purchase.customer)

    mapper = untrusted.Program(favourite_aisle, seconds=0.02)
    budget = dp.Budget(epsilon=1)
    for aisle, count in budget.run(votes, purchases, mapper).items():
        print(f"{aisle:7}{count!r}")


if __name__ == "__main__":
    main()
