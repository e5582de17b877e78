"""Median error of the graph analyses at epsilon 1 on real networks, beside a floating-point reference simulation.

    python -m benchmarks.graph_accuracy [FOLDER] [--trials N]

FOLDER holds the files named in NETWORKS. The first four are from SNAP, and deezer_HU is from Rozemberczki et al. 2019.
"""

import argparse
import statistics
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

import typedp as dp

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data"
TRIALS = 1001
NETWORKS = {
    "ca-GrQc": "ca-GrQc.txt",
    "ca-HepTh": "ca-HepTh.txt.gz",
    "facebook": "facebook_combined.txt",
    "Enron": "email-Enron.txt.gz",
    "deezer_HU": "deezer_HU_edges.csv",
}
MAX_DEGREE = 2048
NO_NOISE = 1e12


def percent_off(released: float, true: float) -> float:
    return 100 * abs(released - true) / true


def share_misplaced(released: dp.graphs.DegreeDistribution, true: dp.graphs.DegreeDistribution) -> float:
    return float(np.abs(released.counts - true.counts).sum() / true.counts.sum())


@dataclass(frozen=True)
class Row:
    title: str
    analysis: Any
    unit: Any
    error: Callable[[Any, Any], float]
    reference: Sequence[float | None]

    def release(self, graph: object, epsilon: float) -> object:
        sizes = {"max_degree": MAX_DEGREE} if self.error is share_misplaced else {}
        return dp.Budget(epsilon=epsilon).run(self.analysis, graph, epsilon=epsilon, **sizes)

    def median_error(self, path: Path, trials: int) -> float:
        true, graph = self.release(dp.read_graph(path, dp.Edge), NO_NOISE), dp.read_graph(path, self.unit)
        return statistics.median(self.error(self.release(graph, 1), true) for _ in range(trials))


ROWS = (
    Row("Edge privacy, triangles (%)", dp.graphs.triangles, dp.Edge, percent_off, (0.19, 0.18, 0.026, 0.084, 0.044)),
    Row(
        "Edge privacy, degree distribution (L1 / n)",
        dp.graphs.degree_distribution,
        dp.Edge,
        share_misplaced,
        (0.032, 0.014, 0.14, 0.020, 0.004),
    ),
    Row("Node privacy, edges (%)", dp.graphs.edges, dp.Node, percent_off, (1.5, 1.1, 2.4, 3.0, 0.14)),
    Row("Node privacy, triangles (%)", dp.graphs.triangles, dp.Node, percent_off, (None, 8.2, None, None, None)),
    # This reference picked its bound in hindsight, and used half the noise that privacy needs.
    Row(
        "Node privacy, degree distribution (L1 / n)",
        dp.graphs.degree_distribution,
        dp.Node,
        share_misplaced,
        (0.21, 0.14, 1.08, 0.43, 0.06),
    ),
)


def main(folder: Path = FOLDER, trials: int = TRIALS) -> None:
    if missing := [name for name in NETWORKS.values() if not (folder / name).is_file()]:
        print(f"Skipping graph accuracy: {folder} lacks {', '.join(missing)}")
        return
    print(f"\n## Graph accuracy at epsilon 1: median of {trials} releases (reference in brackets)\n")
    print(f"| | {' | '.join(NETWORKS)} |\n{'|---' * (len(NETWORKS) + 1)}|")
    for row in ROWS:
        errors = [row.median_error(folder / name, trials) for name in NETWORKS.values()]
        pairs = zip(errors, row.reference, strict=True)
        cells = [f"{error:.3g}" + (f" ({reference:g})" if reference else "") for error, reference in pairs]
        print(f"| {row.title} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Measure the accuracy of the graph analyses.")
    parser.add_argument("folder", nargs="?", type=Path, default=FOLDER)
    parser.add_argument("--trials", type=int, default=TRIALS)
    options = parser.parse_args()
    main(options.folder, options.trials)
