"""Cohort retention: of the users who first came in each week, the share who came back in each later week.

    python examples/cohorts.py

The unit is a user, with all of their visits. The visits are generated.
"""

from datetime import date
from typing import Final

import numpy as np

import typedp as dp

LAUNCH: Final = date(2024, 1, 1)
WEEKS: Final = 8


class Visit(dp.Schema):
    user: dp.Col[int] = dp.column(user=True)
    day: dp.Col[date]


class CohortVisit(Visit):
    first_day: dp.Col[date]


COHORT = CohortVisit.first_day.days_since(LAUNCH) // 7
WEEKS_LATER = CohortVisit.day.days_since(LAUNCH) // 7 - COHORT
CELLS = [(cohort, later) for cohort in range(WEEKS) for later in range(WEEKS - cohort)]


@dp.analysis(rho=0.1)
def active_users(visits: dp.UserTable[Visit]) -> dict[tuple[int, int], int]:
    dated = visits.with_per_user(CohortVisit, CohortVisit.first_day.set_to(Visit.day.min()))
    # One row for each week in which a user came, so that rows count users. A user is in at most WEEKS cells.
    cell = (COHORT, WEEKS_LATER)
    weekly = dated.where(COHORT + WEEKS_LATER < WEEKS).limit_by(cell, keys_per_user=WEEKS, rows_per_key=1)
    return dp.gaussian(weekly.count_by(cell, CELLS), rho=0.1)


def generated(users: int = 20_000) -> dp.UserTable[Visit]:
    """Each user comes on a first day, and then on 30% of days until losing interest."""
    random = np.random.default_rng(0)
    first, lasts = random.integers(0, 7 * WEEKS, users), random.exponential(20, users)
    since = np.arange(7 * WEEKS) - first[:, None]
    user, day = np.nonzero((since == 0) | ((since > 0) & (since < lasts[:, None]) & (random.random(since.shape) < 0.3)))
    return dp.table({"user": user, "day": np.datetime64("2024-01-01") + day}, Visit, user=Visit.user)


if __name__ == "__main__":
    active = dp.Budget(rho=0.1).run(active_users, generated())
    print("week  users" + "".join(f"{f'+{later}':>6}" for later in range(1, WEEKS)))
    for cohort in range(WEEKS):
        size = max(active[cohort, 0], 1)
        shares = "".join(f"{active[cohort, later] / size:6.0%}" for later in range(1, WEEKS - cohort))
        print(f"{cohort:4}{size:7,}{shares}")
