import pickle
from itertools import combinations

import numpy as np
import pytest

import typedp as dp
from typedp import learn, testing
from typedp.learn.graphical_model import GraphicalModel

NAMES = [f"c{place}" for place in range(8)]
Wide = type("Wide", (dp.Schema,), {"__annotations__": dict.fromkeys(NAMES, dp.Col[int])})


class Pay(dp.Schema):
    hours: dp.Col[int]
    bonus: dp.Col[float]


def test_the_model_matches_tables_that_form_a_cycle_and_adds_nothing_else():
    random = np.random.default_rng(0)
    cycle, shape = [(0, 1), (1, 2), (2, 3), (0, 3)], (2, 3, 4, 3)
    factors = [(np.exp(random.normal(size=[shape[axis] for axis in axes])), axes) for axes in cycle]
    joint = np.einsum(*(part for factor in factors for part in factor), range(4))
    joint *= 100_000 / joint.sum()
    model = GraphicalModel(shape)
    for axes in [*combinations(range(4), 1), *cycle]:
        model.measure(axes, np.einsum(joint, range(4), axes), 1.0)
    model.fit(500)
    drawn = np.zeros(shape)
    np.add.at(drawn, tuple(model.rows(100_000)), 1)
    assert model.size == pytest.approx(100_000)
    assert np.abs(drawn - joint).sum() < 300  # independent draws would miss by about 1,800


def test_noisier_measurements_count_less():
    model = GraphicalModel([2])
    model.measure((0,), np.array([900.0, 100.0]), 1.0)
    model.measure((0,), np.array([100.0, 900.0]), 3.0)
    model.fit(100)
    assert model.rows(1000).sum() == pytest.approx(180, abs=2)


def test_it_finds_links_in_a_domain_that_mwem_refuses():
    """Each column mostly repeats the one before it, and the last is the parity of the first two."""
    random, columns = np.random.default_rng(0), [np.arange(20_000) % 7]
    for _ in range(6):
        columns.append(np.where(random.random(20_000) < 0.6, columns[-1], random.integers(0, 7, 20_000)))
    columns.append((columns[0] + columns[5]) % 2)
    table = testing.table(dict(zip(NAMES, columns, strict=True)), Wide)
    domain = {name: (getattr(Wide, name), range(7)) for name in NAMES}
    synthetic = pickle.loads(pickle.dumps(testing.run_seeded(0, learn.synthesize, table, domain, rho=0.02)))
    fidelity = testing.judge(synthetic, table, domain)
    assert len(synthetic) == pytest.approx(20_000, abs=200)
    assert fidelity.distance[1] < 0.01 and fidelity.distance[3] < 0.06
    assert synthetic.counts("c0", "c5", "c7")[0, 1, 0] < 0.1 * synthetic.counts("c0", "c5", "c7")[0, 1, 1]


@pytest.mark.parametrize("method", [learn.synthesize, learn.mwem], ids=["synthesize", "mwem"])
def test_ranges_come_back_as_numbers(method):
    hours = [0, 3, 2, 9, 10, 12, 20, 30, None] * 100
    bonus = [0.0, 0.0, 0.5, 7.0, 10.0, 10.0, 10.0, 0.0, 0.0] * 100
    domain = {"hours": (Pay.hours, [(10, 12), 2, (0, 4), None]), "bonus": (Pay.bonus, [0, (0, 1), (5, 10)])}
    table = testing.table({"hours": hours, "bonus": bonus}, Pay)
    synthetic = testing.run_noiseless(method, table, domain, epsilon=100)
    made = synthetic.to_dict()
    assert synthetic.counts("hours") == pytest.approx([200, 100, 200, 100], abs=2)
    assert (
        set(made["hours"]) == {0, 1, 2, 3, 10, 11, 12, None} and made["hours"].count(2) == synthetic.counts("hours")[1]
    )
    assert {type(value) for value in made["hours"]} == {int, type(None)}
    assert len(set(made["bonus"])) > 250 and not any(1 < value < 5 or value > 10 for value in made["bonus"])
    assert synthetic.to_polars()["bonus"].max() > 9


def test_the_judge_measures_total_variation_and_takes_test_data_only():
    domain = {"hours": (Pay.hours, [1, 2]), "bonus": (Pay.bonus, [0, 1])}
    synthetic = learn.SyntheticTable({"hours": (1, 2), "bonus": (0, 1)}, np.array([[10.0, 10.0], [10.0, 10.0]]))
    columns = {"hours": [1, 1, 1, 2, 9], "bonus": [0, 0, 1, 1, 0]}
    fidelity = testing.judge(synthetic, testing.table(columns, Pay), domain)
    assert (fidelity.distance, fidelity.worst_pairs) == ({1: 0.125, 2: 0.25}, {("hours", "bonus"): 0.25})
    assert fidelity.shares["hours"] == {1: (0.75, 0.5), 2: (0.25, 0.5)}
    with pytest.raises(dp.PrivacyError, match="test data"):
        testing.judge(synthetic, dp.table(columns, Pay), domain)
    with pytest.raises(TypeError, match=r"dp\.testing\.table"):
        testing.judge(synthetic, columns, domain)
    with pytest.raises(ValueError, match="No row"):
        testing.judge(synthetic, testing.table({"hours": [9], "bonus": [0]}, Pay), domain)
    with pytest.raises(ValueError, match="domain"):
        testing.judge(synthetic, testing.table(columns, Pay), {"hours": domain["hours"]})
