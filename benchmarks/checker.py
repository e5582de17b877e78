"""The checker's speed beside plain mypy, in processor time: python -m benchmarks.checker"""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import header, row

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


def processor_time() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(folder: Path, command: list[str], *, warm: bool) -> float:
    """Edit the command's file, and time the command. A warm one keeps its cache from the last time."""
    with (folder / command[-1]).open("a") as file:
        file.write("# edited\n")
    with tempfile.TemporaryDirectory() as empty:
        cache = str(folder / "cache") if warm else empty
        # An installed package has its bytecode, so a checkout must be allowed to write it.
        environment = {**os.environ, "XDG_CACHE_HOME": cache, "MYPY_CACHE_DIR": cache, "PYTHONDONTWRITEBYTECODE": ""}
        start = processor_time()
        done = subprocess.run([sys.executable, "-m", *command], cwd=folder, env=environment, capture_output=True)
    if done.returncode:
        raise RuntimeError(done.stdout.decode() + done.stderr.decode())
    return processor_time() - start


def in_turns(folder: Path, *commands: list[str], turns: int, warm: bool = False) -> list[float]:
    """The best time of each command. They take turns, so that a slow spell of the machine hits all alike."""
    times = [[run(folder, command, warm=warm) for command in commands] for _ in range(turns)]
    return [min(column) for column in zip(*times, strict=True)]


def main() -> None:
    header("Checker")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "plugin.ini").write_text("[mypy]\nplugins = typedp.mypy_plugin\n")
        # Without the plugin, each decorator is an error by design. Reporting those is not mypy's own work.
        (folder / "bare.ini").write_text("[mypy]\ndisable_error_code = call-arg\n")
        (folder / "only_numpy.py").write_text("import numpy\n")
        (folder / "example.py").write_text(EXAMPLE.read_text())
        for count in (1000, 10_000):
            (folder / f"many_{count}.py").write_text(PRELUDE + "".join(ANALYSIS.format(n=n) for n in range(count)))

        def mypy(settings: str, file: str) -> list[str]:
            return ["mypy", "--config-file", settings, file]

        example = ["typedp", "check", "example.py"], mypy("bare.ini", "only_numpy.py")
        row("Warm check of one example / mypy on `import numpy`", *in_turns(folder, *example, turns=15, warm=True))
        row("The same, cold", *in_turns(folder, *example, turns=4))
        thousand = in_turns(folder, mypy("plugin.ini", "many_1000.py"), mypy("bare.ini", "many_1000.py"), turns=12)
        row("1,000 analyses, with / without the plugin", *thousand)
        (tenfold,) = in_turns(folder, mypy("plugin.ini", "many_10000.py"), turns=1)
        row("10,000 analyses / 1,000 analyses", tenfold, thousand[0])


if __name__ == "__main__":
    main()
