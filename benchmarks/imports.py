"""The time of `import typedp` beside `import numpy`: python -m benchmarks.imports"""

import subprocess
import sys

from benchmarks.harness import best_of, header, row


def seconds(code: str) -> float:
    return best_of(lambda: subprocess.run([sys.executable, "-c", code], check=True), repeats=15)


def main() -> None:
    header("Import, in a fresh process")
    row("import typedp / import numpy", seconds("import typedp"), seconds("import numpy"))


if __name__ == "__main__":
    main()
