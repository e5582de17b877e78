"""Daily views of each page from each country, in the manner of Wikimedia's release.

    python examples/page_views.py

The unit is one reader on one day. The keys are a public list of pages, times the countries and the days, so a row's
presence tells nothing. The views are generated.
"""

from collections.abc import Sequence
from datetime import date, timedelta
from typing import Any, Final

import numpy as np

import typedp as dp
from typedp.stats import Aggregates, Count

COUNTRIES: Final = ("BR", "DE", "IN", "JP", "US")
DAYS = [date(2024, 3, 1) + timedelta(days=later) for later in range(3)]
LEAST_SHOWN: Final = 90  # noise alone almost never reaches this


class Page(dp.Schema):
    project: dp.Col[str]
    page: dp.Col[int]


class View(Page):
    reader: dp.Col[int] = dp.column(user=True)
    day: dp.Col[date] = dp.column(user=True)
    country: dp.Col[str]


@dp.analysis(rho=0.015)
def daily_views(views: dp.UserTable[View], pages: dp.PublicTable[Page], days: Sequence[date]) -> Aggregates[Any]:
    key = (View.project, View.page, View.country, View.day)
    # A reader's day counts for at most ten pages, once each. The Gaussian noise then grows with the root of ten.
    limited = views.limit_by(key, keys_per_user=10, rows_per_key=1)
    return dp.stats.aggregate(limited, key, dp.product(pages, COUNTRIES, days), {"views": Count()}, rho=0.015)


def generated(views: int = 300_000, pages: int = 10_000) -> tuple[dp.UserTable[View], dp.PublicTable[Page]]:
    random = np.random.default_rng(0)
    reader = random.integers(0, views // 10, views)
    columns = {
        "project": random.choice(["encyclopedia", "dictionary"], views, p=[0.9, 0.1]),
        "page": random.zipf(1.3, views),
        "reader": reader,
        "day": np.datetime64("2024-03-01") + random.integers(0, 3, views),
        "country": np.array(["BR", "DE", "IN", "JP", "US", "other"])[reader % 6],
    }
    catalogue = {"project": ["encyclopedia"] * pages + ["dictionary"] * pages, "page": [*range(1, pages + 1)] * 2}
    # pyright does not see that the schema declares its user.
    return dp.table(columns, View), dp.PublicTable(catalogue, Page)  # pyright: ignore[reportReturnType]


if __name__ == "__main__":
    views, pages = generated()
    released = dp.Budget(rho=0.015).run(daily_views, views, pages, DAYS).to_polars()
    shown = released.filter(released["views"] >= LEAST_SHOWN).sort("views", descending=True)
    print(f"{shown.height:,} of {released.height:,} counts are at least {LEAST_SHOWN}:\n{shown}")
