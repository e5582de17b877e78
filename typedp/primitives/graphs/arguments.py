"""Checks of the graph primitives' public arguments, which run before anything is charged."""

from collections.abc import Sequence
from itertools import pairwise

from typedp.algebra.amounts import whole

MAX_CELLS = 1 << 24
MAX_STAR = 10
MAX_MIXED_LABELS = 1000


def star_size(k: int) -> int:
    return whole(k, "k", least=2, most=MAX_STAR)


def last_cell(max_degree: int) -> int:
    return whole(max_degree, "max_degree", most=MAX_CELLS)


def check_starts(starts: Sequence[int], max_degree: int) -> None:
    firsts = [whole(start, "Each of starts", most=max_degree) for start in starts]
    if not firsts or firsts[0] != 1 or any(first >= second for first, second in pairwise(firsts)):
        raise ValueError("starts must begin with 1 and rise")


def check_choice(value: object, name: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
