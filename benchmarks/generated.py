"""The checker and the runtime on random programs. Run with `python -m benchmarks.generated 10000`."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from tests.generated.project_trial import ProjectTally, try_projects
from tests.generated.projects import FAMILIES, write_project
from tests.generated.trial import MODULE_SIZE, Tally, try_modules

MODULES_IN_A_BATCH = 20
PROJECTS_IN_A_BATCH = 250
KINDS = {
    "sound": "sound, declared as a person would add it up",
    "sound, tight": "sound, declared at the exact worst path",
    "overspend": "planted overspend",
    "leak": "planted leak",
    "unbounded": "planted unbounded or disguised cost",
}


def analyses(count: int, seed: int, examples: bool) -> int:
    seeds, tally = range(seed, seed - (-count // MODULE_SIZE)), Tally()
    for start in range(0, len(seeds), MODULES_IN_A_BATCH):
        with tempfile.TemporaryDirectory() as folder:
            try_modules(seeds[start : start + MODULES_IN_A_BATCH], Path(folder), tally)

    for failure in tally.failures:
        print(failure, end="\n\n")
    print(f"{len(seeds) * MODULE_SIZE} analyses\n\n| Kind | Accepted | Rejected |\n|---|--:|--:|")
    for kind, title in KINDS.items():
        print(f"| {title} | {tally.counts[kind, 'accepted']} | {tally.counts[kind, 'rejected']} |")
    print("\n| Sound but rejected | Code | First error | Count |\n|---|---|---|--:|")
    for cause, times in tally.causes.most_common():
        print(f"| {' | '.join(map(str, cause))} | {times} |")
    for example in tally.examples.values() if examples else ():
        print(f"\n{example}")
    print(f"\n{tally.counts['runs']} runs of accepted analyses; {len(tally.failures)} broken promises\n")
    return len(tally.failures)


def projects(count: int, seed: int, examples: bool) -> int:
    seeds, tally = range(seed, seed + count), ProjectTally()
    for start in range(0, count, PROJECTS_IN_A_BATCH):
        with tempfile.TemporaryDirectory() as folder:
            try_projects(
                [write_project(one) for one in seeds[start : start + PROJECTS_IN_A_BATCH]], Path(folder), tally
            )

    for project, failure in tally.failures:
        print(f"{project.case}: {failure}\n{project}")
    refused = [(project, error) for project, error in tally.rejections if examples and not project.case.miss]
    longest_first = sorted(refused, key=lambda pair: -len(str(pair[0])))
    for project, error in {str(pair[0].case): pair for pair in longest_first}.values():
        print(f"{project.case}: {error.message}\n{project}")
    columns = [(kind, verdict) for kind in ("sound", "faulty") for verdict in ("accepted", "rejected")]
    print(
        f"{count} projects\n\n| Tried | {' | '.join(', '.join(column) for column in columns)} |\n|---|--:|--:|--:|--:|"
    )
    rows = {family: [tally.counts[family, *column] for column in columns] for family in FAMILIES}
    for title, row in {**rows, "all": list(map(sum, zip(*rows.values(), strict=True)))}.items():
        print(f"| {title} | {' | '.join(map(str, row))} |")
    print(f"\n{tally.runs} runs of accepted projects; {len(tally.failures)} broken promises\n")
    return len(tally.failures)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("count", type=int, nargs="?", default=1000, help="how many analyses, and how many projects")
    parser.add_argument("--only", choices=["analyses", "projects"], help="write only these")
    parser.add_argument("--seed", type=int, default=0, help="the seed of the first module or project")
    parser.add_argument("--examples", action="store_true", help="show the shortest sound programs that are rejected")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as cache:
        os.environ["XDG_CACHE_HOME"] = cache  # or thousands of modules would stay in the user's own
        parts = [part for part in (analyses, projects) if options.only in (None, part.__name__)]
        return int(sum(part(options.count, options.seed, options.examples) for part in parts) > 0)


if __name__ == "__main__":
    sys.exit(main())
