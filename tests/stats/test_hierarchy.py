from collections import Counter

import numpy as np
import pytest

import typedp as dp
from tests.stats.samples import AMOUNTS, Row, exactly, table
from typedp import stats, testing

LEVELS = [Row.group, Row.n, Row.x]


def census(states, seed=0):
    """Ragged, with many empty blocks, and with county numbers that repeat in each state."""
    random = np.random.default_rng(seed)
    keys = [
        (f"s{state}", county, float(block))
        for state in range(states)
        for county in range(2 + state % 3)
        for block in range(1 + (state + county) % 6)
    ]
    rows = [key for key in keys for _ in range(random.choice([0, 2, 40]))]
    truth = Counter(row[:length] for row in rows for length in range(4))
    return keys, truth, table(**dict(zip(("group", "n", "x"), map(list, zip(*rows, strict=True)), strict=True)))


def test_without_noise_each_prefix_has_its_count():
    keys, truth, rows = census(4)
    found = exactly(stats.hierarchy, rows, LEVELS, keys)
    assert found == {key[:length]: truth[key[:length]] for key in keys for length in range(4)}


def test_a_row_with_an_unlisted_key_counts_at_no_level():
    rows = table(group=["a", "a", "a", "b", None], n=[1, 2, None, 1, 1])
    found = exactly(stats.hierarchy, rows, LEVELS[:2], [("a", 1), ("a", None), ("b", 2), (None, 1)])
    assert found == {(): 3, ("a",): 2, ("b",): 0, (None,): 1, ("a", 1): 1, ("a", None): 1, ("b", 2): 0, (None, 1): 1}


@pytest.mark.parametrize("amount", [{"epsilon": 1e-9}, {"epsilon": 0.05}, {"rho": 0.5}], ids=str)
@pytest.mark.parametrize("states", [1, 3, 30])
def test_counts_are_whole_not_negative_and_add_up(states, amount):
    keys, _, rows = census(states)
    for seed in range(5):
        found = testing.run_seeded(seed, stats.hierarchy, rows, LEVELS, keys, **amount)
        assert all(type(count) is int and count >= 0 for count in found.values())
        children = Counter()
        for key, count in found.items():
            children[key[:-1]] += count if key else 0
        assert all(found[parent] == total for parent, total in children.items())


@AMOUNTS
@pytest.mark.parametrize("states", [3, 30])
def test_it_errs_less_than_the_levels_released_apart(states, amount):
    keys, truth, rows = census(states)
    results = [testing.run_seeded(seed, stats.hierarchy, rows, LEVELS, keys, **amount) for seed in range(40)]
    squares = [
        np.mean([(count - truth[key]) ** 2 for found in results for key, count in found.items() if len(key) == length])
        for length in range(4)
    ]
    apart = 2 * (4 / amount["epsilon"]) ** 2 if "epsilon" in amount else 4 / (2 * amount["rho"])
    assert squares[-1] < 0.8 * apart and np.mean(np.sqrt(squares)) < np.sqrt(apart)


def test_keys_may_be_a_product_or_a_public_table():
    class Group(dp.Schema):
        group: dp.Col[str]

    rows, groups = table(group=["a", "a", "b"], n=[1, 2, 1]), dp.PublicTable({"group": ["b", "a"]}, Group)
    assert exactly(stats.hierarchy, rows, LEVELS[:1], groups) == {(): 3, ("b",): 1, ("a",): 2}
    found = exactly(stats.hierarchy, rows, LEVELS[:2], dp.product(groups, [1]))
    assert found == {(): 2, ("b",): 1, ("a",): 1, ("b", 1): 1, ("a", 1): 1}
    crossed = exactly(stats.independence_test, rows, Row.group, groups, Row.n, {1, 2})
    assert crossed.counts == {"b": {1: 1, 2: 0}, "a": {1: 1, 2: 1}}
