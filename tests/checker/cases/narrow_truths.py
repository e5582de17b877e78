"""Numbers, symbols and facts that hold in one pass, on one path, or for one way to round."""

import contextlib
import math
from collections.abc import Sequence

import numpy as np

import typedp as dp
from common import Person, count_at

People = dp.Table[Person]


def risky() -> None: ...


def retry(people: People, weights: Sequence[float]) -> None:
    try:
        for w in weights:
            risky()
    except ValueError:
        count_at(people, w)


def fail(people: People) -> contextlib.nullcontext[None]:
    raise ValueError


@dp.analysis(epsilon=1)
def bad_fsum_rounds_once(people: People) -> None:  # dp-budget
    if math.fsum([0.1] * 10) < 1:
        raise ValueError
    count_at(people, 5)  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_numpy_sums_in_pairs(people: People) -> None:  # dp-budget
    if np.full(10, 0.1).sum() < 1:
        raise ValueError
    count_at(people, 5)  # E: dp-budget


@dp.analysis(epsilon=1)
def ok_sum_shares(people: People) -> None:
    shares = [0.1] * 10
    for s in shares:
        count_at(people, s / sum(shares))


@dp.analysis(epsilon=1)
def bad_minimum_of_nearly_equal_floats(people: People) -> None:  # dp-budget
    if min(0.1 + 0.2, 0.3) > 0.3:
        return
    count_at(people, 5)  # E: dp-budget


@dp.analysis(epsilon="k * eps")
def bad_power_of_the_outer_index(people: People, k: int, m: int, eps: float) -> None:  # dp-unknown-cost
    for i in range(k):
        for j in range(m):
            count_at(people, eps / 2 ** (i + 1))  # E: dp-unknown-cost


@dp.analysis(epsilon="m * eps")
def ok_power_of_the_outer_index(people: People, k: int, m: int, eps: float) -> None:
    for i in range(k):
        for j in range(m):
            count_at(people, eps / 2 ** (i + 1))


@dp.analysis(epsilon="2 * k")
def bad_power_in_a_comprehension(people: People, k: int) -> None:  # dp-budget
    for i in range(k):
        [count_at(people, 0.5**i) for _ in range(100)]  # E: dp-budget


@dp.analysis(epsilon="k * eps")
def bad_index_of_a_loop_that_may_not_run(people: People, k: int, eps: float) -> None:  # dp-budget
    count_at(people, eps)  # E: dp-budget
    for i in range(k):
        pass
    print(i)


@dp.analysis(epsilon="3 * (k + 4)")
def bad_item_of_a_range_that_may_be_empty(people: People, k: int, flag: bool) -> None:  # dp-budget
    xs = range(k)
    for _ in range(3):
        count_at(people, 5)  # E: dp-budget
        if flag:
            count_at(people, xs[-1])


@dp.analysis(epsilon=1)
def bad_one_weight_speaks_for_all(people: People, weights: Sequence[float], others: Sequence[float]) -> None:  # dp-unknown-cost
    total = sum(weights)
    for w in weights:
        if w > 0:
            for v in others:
                pass
            for u in weights:
                count_at(people, u / total)  # E: dp-unknown-cost
            return


@dp.analysis(epsilon=3)
def bad_padding_by_a_negative_count(people: People) -> None:  # dp-budget
    cuts = [1, 2, 3, 4, 5]
    for c in cuts + [0] * (3 - len(cuts)):
        count_at(people, 1)  # E: dp-budget


@dp.analysis(epsilon="k")
def bad_append_to_empty_range(people: People, k: int) -> None:  # dp-budget
    cuts = list(range(1, k))
    cuts.append(k)
    for c in cuts:
        count_at(people, 1)  # E: dp-budget


@dp.analysis(epsilon="sum(weights)")
def bad_handler_sees_one_weight(people: People, weights: Sequence[float], k: int) -> None:  # dp-unknown-cost
    for _ in range(k):
        retry(people, weights)  # E: dp-unknown-cost


@dp.analysis(epsilon=3)
def bad_any_stops_early(people: People) -> None:  # dp-budget
    left = 3

    def attempt(cut: int) -> bool:
        nonlocal left
        left -= 1
        return count_at(people, 1) > cut

    any(attempt(c) for c in (1, 2, 3))
    for _ in range(left):
        count_at(people, 5)  # E: dp-budget


@dp.analysis(epsilon=4)
def bad_any_leaves_both_loops(people: People) -> None:  # dp-budget
    left = 4

    def attempt(cut: int) -> bool:
        nonlocal left
        left -= 1
        return count_at(people, 1) > cut

    any(attempt(c) for c in (1, 2) for _ in (1, 2))
    for _ in range(left):
        count_at(people, 5)  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_any_guards_only_some(people: People, weights: Sequence[float]) -> None:  # dp-unknown-cost
    def check(w: float) -> bool:
        if w < 0:
            raise ValueError
        return w > 1

    any(check(w) for w in weights)
    total = sum(weights)
    for w in weights:
        count_at(people, w / total)  # E: dp-unknown-cost


@dp.analysis(epsilon="len(cuts)")
def ok_any_spends(people: People, cuts: Sequence[int]) -> object:
    return any(count_at(people, 1) > c for c in cuts)


@dp.analysis(epsilon="a + b")
def bad_finally_is_charged_on_each_way_out(people: People, a: float, b: float) -> None:  # dp-budget
    x = 0.0
    try:
        x = a - b
    finally:
        count_at(people, x)
    count_at(people, a)  # E: dp-budget


@dp.analysis(epsilon=1)
def bad_manager_never_comes(people: People) -> None:  # dp-budget
    count_at(people, 2)  # E: dp-budget
    with fail(people):
        pass


@dp.analysis(epsilon=2)
def bad_target_of_an_update_runs_once(people: People) -> None:  # dp-budget
    hist = [0] * 9
    i = 0
    while i < 4:
        count_at(people, 1)  # E: dp-budget
        hist[(i := i + 1)] += 1


@dp.analysis(epsilon=1)
def bad_sign_holds_only_if_the_loop_runs(people: People, k: int) -> None:  # dp-unknown-cost
    x = 0
    for _ in range(k):
        x = abs(k)
    for _ in range(x - k):  # E: dp-unknown-cost
        count_at(people, 1)


@dp.analysis(epsilon="sum(weights) + 2")
def bad_last_item_stands_for_all(people: People, weights: tuple[float, float], flag: bool) -> None:  # dp-budget
    shares = [5 - 4 * i for i, _ in enumerate(weights) if flag]
    for share in shares:
        count_at(people, share)  # E: dp-budget


@dp.analysis(epsilon="sum(weights) + 2")
def bad_last_weight_stands_for_all(people: People, weights: tuple[float, float], flag: bool) -> None:  # dp-budget
    share = 9
    shares = [(share := share - 4) for _ in weights if flag]
    for each in shares:
        count_at(people, each)  # E: dp-budget


@dp.analysis(epsilon="sum(weights) + 20")
def bad_guarded_weight_stands_for_all(people: People, weights: tuple[float, float], flag: bool) -> None:  # dp-budget
    if not weights[1] <= 1:
        raise ValueError
    for share in [10 * w for w in weights if flag]:
        count_at(people, share)  # E: dp-budget


@dp.analysis(epsilon="3 * k + 1")
def bad_sum_of_no_items(people: People, k: int) -> None:  # dp-budget
    for _ in range(sum(range(k)[:3]) + 4):
        count_at(people, 1)  # E: dp-budget
