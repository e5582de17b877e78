"""The noise of both methods: read off as a matrix, whose privacy is worked out here, and then sampled."""

import itertools
from fractions import Fraction

import numpy as np
import pytest

import typedp as dp
from tests.mechanisms.running import run
from tests.noise.fit import seeded
from typedp import testing
from typedp.accuracy.tails import gaussian_reach, laplace_reach
from typedp.accuracy.totals import NodeNoise
from typedp.primitives.streams import square_root, tree
from typedp.primitives.streams.square_root import SquareRoot
from typedp.primitives.streams.tree import Tree

BOUND, AMOUNT = Fraction(3), Fraction(1, 2)


def tree_matrix(steps, monkeypatch):
    """How much of each draw is in each total, and the draws' scale."""
    scales, drawn = set(), itertools.count()

    def powers(scale, size):
        scales.add(scale)
        return np.array([4 ** next(drawn) for _ in range(size)], dtype=object)

    monkeypatch.setattr(tree, "discrete_laplace", powers)
    monkeypatch.setattr(tree, "to_float", lambda cell, grid: cell)
    monkeypatch.setattr(tree, "with_margin", lambda value, margin: (value, *margin.args))
    totals = Tree(BOUND, steps, AMOUNT).extend([0] * steps)
    count = next(drawn)
    ones = (4**count - 1) // 3
    matrix = np.array([[((total + ones) >> 2 * draw & 3) - 1 for draw in range(count)] for total, _ in totals])
    assert abs(matrix).sum(axis=1).tolist() == [nodes for _, nodes in totals]
    return matrix, *scales


@pytest.mark.parametrize("steps", [1, 2, 13, 40, 41, 100, 365, 1400])
def test_one_row_is_hidden_by_a_shift_of_the_trees_noise_that_epsilon_pays_for(steps, monkeypatch):
    matrix, scale = tree_matrix(steps, monkeypatch)
    levels, width = tree._shape(steps)
    half, spans, entries = width // 2, [], {}
    for step, level in itertools.product(range(1, steps + 1), range(levels)):  # in the order of the draws
        size = width**level
        entry = round(step / (size * width)) * size * width
        if entries.get(level) != entry:
            entries[level] = entry
            spans += [(entry + node * size, entry + (node + 1) * size) for node in range(-half, half)]
    starts, stops = np.array(spans).T
    rows = np.arange(steps)[:: 1 + steps // 200]
    shifts = (starts[:, None] <= rows) & (rows < stops[:, None])
    assert (matrix.astype(float) @ shifts == (np.arange(steps)[:, None] >= rows)).all()
    assert BOUND * int(shifts.sum(axis=0).max()) / scale == AMOUNT


def square_root_matrices(steps, monkeypatch):
    """How much of each count is in each noisy integer, how much of each draw is in each total, and their variance."""
    variances, integers = set(), []
    add = square_root._Block.add

    def spy(block, count, noise):
        add(block, count, noise)
        integers.append(block._noisy[block.size - 1])

    def totals(counts, draws):
        def fixed(variance, size):
            variances.add(variance)
            return draws

        monkeypatch.setattr(square_root, "discrete_gaussian", fixed)
        return SquareRoot(BOUND, steps, AMOUNT).extend(counts.tolist())

    monkeypatch.setattr(square_root._Block, "add", spy)
    units, zeros = np.eye(steps, dtype=int), np.zeros(steps, dtype=int)
    assert [totals(unit, zeros) for unit in units] == units.cumsum(axis=1).tolist()
    encoder = np.reshape(integers, (steps, steps)).T.astype(int)
    return encoder, np.array([totals(zeros, unit << 50) for unit in units]).T / 2**50, *variances


@pytest.mark.parametrize(("steps", "block"), [(1, 99), (2, 99), (40, 99), (48, 6), (49, 6), (60, 3)])
def test_one_row_moves_the_noisy_integers_by_what_rho_pays_for(steps, block, monkeypatch):
    monkeypatch.setattr(square_root, "_LONGEST_BLOCK", block)
    encoder, decoder, variance = square_root_matrices(steps, monkeypatch)
    assert decoder @ encoder == pytest.approx(np.tri(steps), abs=1e-8)  # so the totals follow from those integers
    spent = BOUND**2 * int((encoder**2).sum(axis=0).max()) / (2 * variance)
    assert spent == AMOUNT if block > steps else 0.9 * AMOUNT < spent <= AMOUNT
    deviations = np.sqrt(float(variance) * (decoder**2).sum(axis=1))
    stream = SquareRoot(BOUND, steps, AMOUNT)
    assert [stream._deviation_at(step + 1) for step in range(steps)] == pytest.approx(deviations)


def errors_and_coverage(stream, runs=400):
    with seeded():
        totals = [stream().extend([5] * 365) for _ in range(runs)]
    errors = np.array(totals) - 5 * np.arange(1, 366)
    margins = np.array([total.interval(0.8)[1] - total for total in totals[0]])
    return np.sqrt(np.mean(errors**2)), np.mean(abs(errors) <= margins), np.mean(abs(errors) <= margins - 1)


@pytest.mark.parametrize(
    ("method", "amount", "control", "error"),
    [(Tree, Fraction(1), Fraction(5, 4), 10.3), (SquareRoot, AMOUNT, AMOUNT * Fraction(25, 16), 2.8)],
)
def test_a_year_of_totals_has_the_stated_error_and_the_least_intervals(method, amount, control, error):
    found, covered, covered_by_less = errors_and_coverage(lambda: method(Fraction(1), 365, amount), 200)
    assert found == pytest.approx(error, rel=0.06)
    assert covered > 0.78 and covered_by_less < 0.81
    assert errors_and_coverage(lambda: method(Fraction(1), 365, control), 60)[0] < 0.9 * error


@pytest.mark.parametrize("cost", [{"epsilon": 0.1}, {"rho": 1e-4}])
@pytest.mark.parametrize("steps", [1, 30, 52, 200, 365, 2000])
def test_the_receipt_has_the_widest_margin(cost, steps, monkeypatch):
    monkeypatch.setattr(square_root, "_LONGEST_BLOCK", 40)
    totals, [line] = run(lambda counts: dp.running_count(counts, **cost), testing.sensitive([0] * steps))
    assert line.margin(0.9) == max(total.interval(0.9)[1] - total for total in totals)


@pytest.mark.parametrize("cost", [{"epsilon": 1}, {"rho": 1}])
def test_totals_without_noise_are_exact(cost):
    counts = np.random.default_rng(0).integers(-(10**6), 10**7, 12_000)
    analysis = dp.analysis(**cost)(lambda counts: dp.running_count(counts, **cost))
    assert testing.run_noiseless(analysis, testing.sensitive(counts.tolist())) == counts.cumsum().tolist()


@pytest.mark.parametrize("measure", ["epsilon", "rho"])
def test_nothing_overflows(measure):
    def totals(counts, amount=1):
        return run(lambda counts: dp.running_count(counts, **{measure: amount}), testing.sensitive(counts))[0]

    assert totals([2**46] * 4 + [2**70]) == pytest.approx([2**46, 2**47, 3 * 2**46, 2**48, 2**48 + 2**70])
    for total in totals([10**400, -(10**400), 1]) + totals([1, 2], Fraction(1, 10**700)):
        assert np.isfinite(total) and total.interval()[0] <= total


@pytest.mark.parametrize("scale", [Fraction(1, 3), Fraction(7), Fraction(10**6)])
def test_the_margin_of_one_node_is_that_of_its_noise(scale):
    assert NodeNoise(scale).margin(1, 0.95) == pytest.approx(laplace_reach(scale, 0.95), rel=0.002)
    assert NodeNoise(scale**2, True).margin(1, 0.95) == pytest.approx(gaussian_reach(scale**2, 0.95), rel=0.002)
