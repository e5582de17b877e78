"""The checker's speed beside plain mypy: python -m benchmarks.checker"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import best_of, header, row

EXAMPLE = Path(__file__).resolve().parent.parent / "examples" / "quickstart.py"

PRELUDE = """
import typedp as dp

class Person(dp.Schema):
    age: dp.Col[int]
    income: dp.Col[float]
    state: dp.Col[str]
"""

ANALYSIS = """
@dp.analysis(epsilon="k * eps + 0.5")
def study_{n}(people: dp.Table[Person], k: int, eps: float) -> tuple[float, list[int]]:
    adults = people.where(Person.age >= {n} % 90)
    total = dp.laplace(adults.sum(Person.income.clip(0, {n} + 1000)), epsilon=0.25)
    counts = []
    for step in range(k):
        counts.append(dp.laplace(adults.where(Person.age < step).count(), epsilon=eps))
    if total > 100:
        total /= max(dp.laplace(adults.count(), epsilon=0.25), 1)
    return total, counts
"""


def run_cold(folder: Path, *command: str, passes: bool = True) -> None:
    with tempfile.TemporaryDirectory() as cache:
        environment = {**os.environ, "XDG_CACHE_HOME": cache, "MYPY_CACHE_DIR": cache}
        done = subprocess.run([sys.executable, "-m", *command], cwd=folder, env=environment, capture_output=True)
    if passes and done.returncode:
        raise RuntimeError(done.stdout.decode() + done.stderr.decode())


def main() -> None:
    header("Checker, cold")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "plugin.ini").write_text("[mypy]\nplugins = typedp.mypy_plugin\n")
        # Without the plugin, each decorator is an error by design. Reporting those is not mypy's own work.
        (folder / "bare.ini").write_text("[mypy]\ndisable_error_code = call-arg\n")
        (folder / "only_numpy.py").write_text("import numpy\n")
        (folder / "example.py").write_text(EXAMPLE.read_text())
        for count in (1000, 10_000):
            (folder / f"many_{count}.py").write_text(PRELUDE + "".join(ANALYSIS.format(n=n) for n in range(count)))

        def mypy(settings: str, file: str, repeats: int) -> float:
            return best_of(lambda: run_cold(folder, "mypy", "--config-file", settings, file), repeats=repeats)

        gate = best_of(lambda: run_cold(folder, "typedp", "check", "example.py"), repeats=5)
        row(
            "typedp check of one example / mypy on `import numpy`",
            gate,
            mypy("bare.ini", "only_numpy.py", 5),
            slower=1.5,
        )
        thousand = mypy("plugin.ini", "many_1000.py", 3)
        row("1,000 analyses, with / without the plugin", thousand, mypy("bare.ini", "many_1000.py", 3), slower=1.25)
        row("10,000 analyses / 1,000 analyses", mypy("plugin.ini", "many_10000.py", 1), thousand, slower=12)


if __name__ == "__main__":
    main()
