"""The monthly job: python job.py 2026-01 visits.csv. A scheduler may repeat it, and the month is paid for once."""

import argparse
import json
from datetime import date
from pathlib import Path

from clinic.config import CONFIG
from clinic.releases import monthly
from clinic.schema import Visit

import typedp as dp

HERE = Path(__file__).parent


def release(month: date, file: str, *, is_first: bool) -> object:
    budget = dp.Budget(
        epsilon=CONFIG.yearly_epsilon, ledger=HERE / "visits.ledger", create=is_first, lock=HERE / "typedp.lock"
    )
    try:
        return budget.once(f"{month:%Y-%m}").run(monthly, dp.read_table(file, Visit), month)
    except dp.AlreadyReleased as earlier:
        if not earlier.finished:
            raise
        return earlier.result


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("month", type=lambda text: date.fromisoformat(f"{text}-01"))
    parser.add_argument("file")
    parser.add_argument("--first", action="store_true", help="make the ledger; without it, a lost one is an error")
    options = parser.parse_args()
    print(json.dumps(release(options.month, options.file, is_first=options.first)))
