"""The time of a charge after many others, beside the first: python -m benchmarks.ledger"""

import tempfile
from fractions import Fraction
from pathlib import Path

import typedp as dp
from benchmarks.harness import best_of, duration, header, row
from typedp.core.account import Amounts
from typedp.core.ledger import read_ledger
from typedp.core.ledger_file import transaction
from typedp.core.ledger_tables import Charge, Tables


@dp.analysis(epsilon=1)
def idle() -> None:
    """Is charged like any other."""


def charging(path: Path, earlier: int) -> float:
    dp.Budget(epsilon=1e6, ledger=path)
    with transaction(path, path.name, write=True) as database:
        tables, charge = Tables(database, path.name), Charge("2026", "idle", Amounts(Fraction(1), Fraction(0)))
        tables.append(tables.totals(recent=1), [charge] * earlier)
    return best_of(lambda: dp.Budget(epsilon=1e6, ledger=path).run(idle), repeats=15)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        long, new = Path(folder, "long"), Path(folder, "new")
        times = charging(long, 100_000), charging(new, 0)
        header("Opening a ledger and charging it")
        row("after 100,000 charges / when it is new", *times)
        print(f"\nVerifying all of them: {duration(best_of(lambda: read_ledger(long), repeats=3))}")


if __name__ == "__main__":
    main()
