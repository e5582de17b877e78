"""A budget in memory that each worker makes again on import would multiply."""

import subprocess
import sys

import pytest

SHARED = """
import typedp as dp

@dp.analysis(epsilon=1)
def idle() -> None: ...

def make():
    return dp.Budget(epsilon=1)

def attempt(budget):
    try:
        budget.run(idle)
    except (dp.PrivacyError, dp.BudgetExceeded) as error:
        return type(error).__name__
    return "ran"
"""
MAIN = """
import multiprocessing, sys
from concurrent.futures import ProcessPoolExecutor
import typedp as dp
from shared import attempt, make

at_the_top = make()
on_disk = dp.Budget(epsilon=1, ledger="people.ledger")

def work():
    import late
    return [attempt(budget) for budget in (at_the_top, late.budget, make(), on_disk, on_disk)]

if __name__ == "__main__":
    with ProcessPoolExecutor(1, multiprocessing.get_context(sys.argv[1])) as pool:
        print(*pool.submit(work).result(), attempt(at_the_top))
"""


@pytest.mark.parametrize("method", ["spawn", "forkserver", "fork"])
def test_a_worker_spends_only_a_ledger_or_a_budget_that_its_task_makes(tmp_path, method):
    for name, source in {"shared": SHARED, "main": MAIN, "late": "from shared import make\nbudget = make()"}.items():
        (tmp_path / f"{name}.py").write_text(source)
    done = subprocess.run([sys.executable, "main.py", method], cwd=tmp_path, capture_output=True, text=True, timeout=99)
    assert done.stdout.split() == ["PrivacyError", "PrivacyError", "ran", "ran", "BudgetExceeded", "ran"], done.stderr
