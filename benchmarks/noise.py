"""Samplers and mechanisms beside NumPy and OpenDP. Run with `python -m benchmarks.noise`."""

import time
from collections.abc import Callable
from functools import partial

import numpy as np
import opendp.prelude as opendp

import typedp as dp
from benchmarks.harness import best_of, header, row
from typedp import noise, testing
from typedp.core.account import WHOLE
from typedp.noise import lookup
from typedp.testing.running import prepare

SAMPLES = 1_000_000
PEER_SHARE = 10  # OpenDP draws one sample at a time, so it is timed on a tenth of them and scaled up
CANDIDATES = 100_000
RELEASES = 2000

cpu_time = partial(best_of, clock=time.process_time)


@dp.analysis(epsilon="times / 10")
def count_often(graph: dp.Graph[dp.Edge], times: int) -> None:
    edges = graph.edge_count()
    for _ in range(times):
        dp.laplace(edges, epsilon=0.1)


@dp.analysis(epsilon=1)
def choose(scores: dp.Sensitive[dict[int, int], str, dp.LInf]) -> int:
    return dp.exponential(scores, epsilon=1)


def beside_numpy() -> None:
    generator = np.random.default_rng()

    def anew(sampler: Callable[[], object]) -> object:
        lookup._table.cache_clear()
        lookup._tails.cache_clear()
        return sampler()

    for name, scale in (("10", 10), ("300", 300), ("2**40, as for reals", 2**40)):
        laplace = partial(noise.discrete_laplace, scale, SAMPLES)
        gaussian = partial(noise.discrete_gaussian, variance=scale**2, size=SAMPLES)
        for law, ours, theirs in (("Laplace", laplace, generator.laplace), ("Gaussian", gaussian, generator.normal)):
            works = partial(anew, ours), partial(theirs, 0, scale, SAMPLES)
            row(f"1M {law} samples, scale {name}", *(cpu_time(work) for work in works))


def bulk() -> None:
    zeros = np.zeros(SAMPLES // PEER_SHARE, dtype=np.int32)
    vectors = opendp.vector_domain(opendp.atom_domain(T=int))
    laplace = opendp.m.make_laplace(vectors, opendp.l1_distance(T=int), scale=10.0)
    gaussian = opendp.m.make_gaussian(vectors, opendp.l2_distance(T=int), scale=10.0)
    ours = cpu_time(lambda: noise.discrete_laplace(10, SAMPLES))
    peer = PEER_SHARE * cpu_time(lambda: laplace(zeros), repeats=2)
    row("1M discrete Laplace samples, scale 10 (OpenDP: 10 x 100,000)", ours, peer)
    ours = cpu_time(lambda: noise.discrete_gaussian(variance=100, size=SAMPLES))
    peer = PEER_SHARE * cpu_time(lambda: gaussian(zeros), repeats=2)
    row("1M discrete Gaussian samples, sigma 10 (OpenDP: 10 x 100,000)", ours, peer)


def selection() -> None:
    counts = np.random.default_rng(0).integers(0, 100, CANDIDATES, dtype=np.int32)
    counts[CANDIDATES // 3] = 1000
    scores = testing.sensitive(dict(enumerate(counts.tolist())), norm=dp.LInf)
    # Made-up scores keep a table's work out of the figure. The noise still comes from the operating system.
    ours = cpu_time(lambda: prepare(choose, (scores,), {}).run(WHOLE, []))
    space = opendp.vector_domain(opendp.atom_domain(T=int)), opendp.linf_distance(T=int)
    peers = [
        opendp.m.make_noisy_max(*space, measure, scale=2.0)
        for measure in (opendp.max_divergence(), opendp.zero_concentrated_divergence())
    ]
    peer = min(cpu_time(lambda noisy_max=noisy_max: noisy_max(counts), repeats=2) for noisy_max in peers)
    row("exponential over 100,000 candidates (OpenDP's faster noisy max)", ours, peer)


def scalars() -> None:
    graph = dp.graph([(1, 2)], dp.Edge)
    ours = cpu_time(lambda: dp.Budget(epsilon=RELEASES).run(count_often, graph, RELEASES))
    laplace = opendp.m.make_laplace(opendp.atom_domain(T=int), opendp.absolute_distance(T=int), scale=10.0)
    peer = cpu_time(lambda: [laplace(1) for _ in range(RELEASES)])
    row("One scalar release inside an analysis", ours / RELEASES, peer / RELEASES)


def main() -> None:
    header("Exact noise, building its table included, beside NumPy's insecure floats")
    beside_numpy()
    opendp.enable_features("contrib")
    header("Noise and selection, beside OpenDP")
    bulk()
    selection()
    scalars()


if __name__ == "__main__":
    main()
