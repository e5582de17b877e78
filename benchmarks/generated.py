"""The checker and the runtime on random programs. Run with `python -m benchmarks.generated 10000`."""

import argparse
import sys
import tempfile
from pathlib import Path

from tests.generated.trial import MODULE_SIZE, Tally, try_modules

MODULES_IN_A_BATCH = 20
KINDS = {
    "sound": "sound, declared as a person would add it up",
    "sound, tight": "sound, declared at the exact worst path",
    "overspend": "planted overspend",
    "leak": "planted leak",
    "unbounded": "planted unbounded or disguised cost",
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=1000, help="how many analyses")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first module")
    parser.add_argument("--examples", action="store_true", help="show the shortest rejected program of each cause")
    options = parser.parse_args()
    seeds, tally = range(options.seed, options.seed - (-options.count // MODULE_SIZE)), Tally()
    for start in range(0, len(seeds), MODULES_IN_A_BATCH):
        with tempfile.TemporaryDirectory() as folder:
            try_modules(seeds[start : start + MODULES_IN_A_BATCH], Path(folder), tally)

    for failure in tally.failures:
        print(failure, end="\n\n")
    print(f"{len(seeds) * MODULE_SIZE} analyses\n\n| Kind | Accepted | Rejected |\n|---|--:|--:|")
    for kind, title in KINDS.items():
        print(f"| {title} | {tally.counts[kind, 'accepted']} | {tally.counts[kind, 'rejected']} |")
    print("\n| Sound but rejected | Code | First error | Count |\n|---|---|---|--:|")
    for cause, count in tally.causes.most_common():
        print(f"| {' | '.join(map(str, cause))} | {count} |")
    for example in tally.examples.values() if options.examples else ():
        print(f"\n{example}")
    print(f"\n{tally.counts['runs']} runs of accepted analyses; {len(tally.failures)} broken promises")
    return 1 if tally.failures else 0


if __name__ == "__main__":
    sys.exit(main())
