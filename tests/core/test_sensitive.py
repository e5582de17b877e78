import copy
import math
import operator
import pickle
from fractions import Fraction
from random import Random

import numpy as np
import pytest

import typedp as dp
from tests.core.samples import STATES, Person, people, within
from typedp.core.private import Bound
from typedp.core.sensitive import mapping, scalar, vector

SECRET = 918273645


def bounded(value, **norms):
    norms = {norm: Fraction(bound) for norm, bound in (norms or {"l1": 1, "l2": 1, "linf": 1}).items()}
    value._bound = Bound(max(norms.values()), norms)
    return value


def bounds(value):
    return dict(value._bound.facts)


def cells(value):
    exact = value._exact_value()
    return list(exact.values()) if isinstance(exact, dict) else exact if isinstance(exact, list) else [exact]


def random_step(chance, size):
    """An operation on a private value and on its plain cells. `other` is a second value of the same shape."""
    number = chance.choice([0, -1, 3, 2**61, -(2**70), 0.1, -2.5, Fraction(1, 3), np.int64(7), np.float64(1e-30)])
    plain = Fraction(str(number))
    weights = [chance.randint(-4, 4) for _ in range(size)]
    steps = [
        (lambda x, other: x + other, lambda c, other, i: c + other),
        (lambda x, other: x - other, lambda c, other, i: c - other),
        (lambda x, other: number - x, lambda c, other, i: plain - c),
        (lambda x, other: x + number, lambda c, other, i: c + plain),
        (lambda x, other: number * x, lambda c, other, i: c * plain),
        (lambda x, other: x / (number or 7), lambda c, other, i: c / (plain or 7)),
        (lambda x, other: abs(x), lambda c, other, i: abs(c)),
        (lambda x, other: -x, lambda c, other, i: -c),
    ]
    return chance.choice(steps + [(lambda x, other: x * weights, lambda c, other, i: c * weights[i])] * (size > 1))


@pytest.mark.parametrize("size", [1, 3])
def test_arithmetic_is_exact_and_neighbours_stay_within_its_bounds(size):
    chance = Random(size)
    for _ in range(150):
        first = [chance.choice([0, -1, 5, 2**62 - 1, -(2**63), 2**80]) for _ in range(size)]
        moved = [first[0] + 2, *(cell - 1 for cell in first[1:])]
        norms = {"l1": 2, "l2": 2, "linf": 2} if size == 1 else {"l1": 4, "l2": Fraction(5, 2), "linf": 2}
        steps, results = [random_step(chance, size) for _ in range(4)], []
        for start in (first, moved):
            value = other = bounded(scalar(start[0]) if size == 1 else vector(start), **norms)
            expected = list(map(Fraction, start))
            for private_step, plain_step in steps:
                value = private_step(value, other)
                expected = [plain_step(cell, start[index], index) for index, cell in enumerate(expected)]
            assert cells(value) == expected
            results.append(value)
        moves, held = [abs(a - b) for a, b in zip(*map(cells, results), strict=True)], bounds(results[0])
        assert (held, results[0]._grid) == (bounds(results[1]), results[1]._grid)
        assert sum(moves) <= held["l1"] and max(moves) <= held["linf"]
        assert sum(move**2 for move in moves) <= held["l2"] ** 2


def test_bounds_are_no_larger_than_they_need_to_be():
    x = bounded(scalar(5))
    results = [x + x, x - x, x + 100, -3 * x, x / 4, abs(x), x * 0, x * 0.1]
    assert [bounds(result)["l1"] for result in results] == [2, 2, 1, 3, Fraction(1, 4), 1, 0, Fraction(1, 10)]


@pytest.mark.parametrize("weights", [[1, -2, 0], (1, -2, 0), np.array([1, -2, 0]), range(-2, 1), [0.5, -2.0, 1]])
def test_weights_scale_the_bound_by_the_largest(weights):
    product = bounded(vector([1, 1, 1])) * weights
    assert (cells(product), bounds(product)["l1"]) == (list(weights), 2)


def test_a_sum_keeps_only_the_norms_that_both_sides_have():
    wide, narrow = bounded(vector([1, 2]), linf=1), bounded(vector([3, 4]), l1=4, l2=3, linf=2)
    assert bounds(wide + narrow) == bounds(narrow - wide) == {"linf": 3}
    assert bounds(narrow[1]) == {"l1": 2, "l2": 2, "linf": 2}


def test_mappings_meet_by_key_not_by_order():
    left, right = bounded(mapping("ab", [1, 2])), bounded(mapping("ba", [10, 20]))
    assert (left + right)._exact_value() == {"a": 21, "b": 12}
    assert (left * {"b": 0.5, "a": 3})._exact_value() == {"a": 3, "b": 1}
    assert left["b"]._exact_value() == 2


def test_only_order_keeping_steps_stay_monotone():
    counts = bounded(vector([1, 2], monotone=True))
    assert all(result._monotone for result in (counts + 1, counts * -2, -counts, counts / 3))
    assert not any(result._monotone for result in (counts - counts, abs(counts - 2), counts * [1, -1]))


def test_stack():
    parts = [bounded(scalar(3)), bounded(scalar(1)) * 2, bounded(scalar(1)) / 4, bounded(scalar(2**70))]
    assert cells(dp.stack(parts)) == [3, 2, Fraction(1, 4), 2**70]
    assert bounds(dp.stack(parts)) == {"linf": 2}
    assert bounds(dp.stack(parts, norm=dp.L2)) == {"l2": 4, "linf": 2}
    assert bounds(dp.stack(dict(enumerate(parts)), norm=dp.L1)) == {"l1": 8, "l2": 4, "linf": 2}
    assert bounds(dp.stack(parts[:2], norm=dp.L2))["l2"] ** 2 >= 8


@pytest.mark.parametrize(
    ("mistake", "error", "words"),
    [
        (lambda x, v, m: x * x, dp.PrivacyError, "any amount"),
        (lambda x, v, m: x / x, dp.PrivacyError, "any amount"),
        (lambda x, v, m: 1 / x, dp.PrivacyError, "any amount"),
        (lambda x, v, m: x**2, dp.PrivacyError, "any amount"),
        (lambda x, v, m: v[x], dp.PrivacyError, "private"),
        (lambda x, v, m: v + x, TypeError, "both vectors"),
        (lambda x, v, m: x + v, TypeError, "both vectors"),
        (lambda x, v, m: x + np.array([1, 2]), TypeError, "both vectors"),
        (lambda x, v, m: x * [1, 2], TypeError, "both vectors"),
        (lambda x, v, m: v + m, TypeError, "both mappings"),
        (lambda x, v, m: v * [1, 2, 3], ValueError, "2 and 3 cells"),
        (lambda x, v, m: v * [x, x], TypeError, "must be a number"),
        (lambda x, v, m: m + {"a": 1, "z": 1}, ValueError, "different keys"),
        (lambda x, v, m: x * math.nan, ValueError, "finite"),
        (lambda x, v, m: x + math.inf, ValueError, "finite"),
        (lambda x, v, m: x / 0, ZeroDivisionError, "zero"),
        (lambda x, v, m: x[0], TypeError, "no cells"),
        (lambda x, v, m: v[2], IndexError, "2"),
        (lambda x, v, m: m["z"], KeyError, "z"),
        (lambda x, v, m: dp.stack([]), ValueError, "at least one"),
        (lambda x, v, m: dp.stack([v, v]), TypeError, "single number"),
        (lambda x, v, m: dp.stack([x, 1]), TypeError, "must be a Sensitive"),
    ],
)
def test_mistakes_are_named_without_the_data(mistake, error, words):
    with pytest.raises(error, match=words) as raised:
        mistake(*map(bounded, [scalar(SECRET), vector([SECRET, 1]), mapping("ab", [SECRET, 1])]))
    assert str(SECRET) not in repr(raised.value)


LOOKS = [bool, int, float, complex, hash, len, list, round, math.floor, math.sqrt, operator.index, np.asarray]
LOOKS += [pickle.dumps, copy.copy, copy.deepcopy, lambda x: x == 1, lambda x: x != 1, lambda x: x < 1, lambda x: x >= 1]
LOOKS += [lambda x: 1 in x, lambda x: max(x, x), lambda x: [1, 2][x], lambda x: np.float64(1) < x, lambda x: {x: 1}]


@pytest.mark.parametrize("look", LOOKS)
def test_every_way_to_look_is_refused(look):
    table = people()
    for value in (table, table.count(), table.count_by(Person.state, STATES), table.partition(Person.state, STATES)):
        with pytest.raises(dp.PrivacyError):
            look(value)


def test_text_shows_neither_data_nor_size():
    values = [scalar(SECRET), vector([1] * 7), mapping("ab", [1, 2])]
    assert {text for x in values for text in (repr(x), str(x), f"{x}", ascii(x))} == {"<private Sensitive>"}


def test_a_mechanism_refuses_a_value_without_its_norm():
    def body(table):
        scores = dp.stack([table.count(), table.count()])
        with pytest.raises(dp.PrivacyError, match="needs a bound in the L1 norm"):
            dp.laplace(scores, epsilon=1)
        with pytest.raises(dp.PrivacyError, match="needs a bound in the L2 norm"):
            dp.gaussian(scores * 2 + 1, rho=1)

    assert not within(body, rho=1).receipt.releases
