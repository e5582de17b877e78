"""Checks of the graph primitives' public arguments, which run before anything is charged."""

from collections.abc import Sequence
from itertools import pairwise

from typedp.algebra.amounts import whole
from typedp.primitives.graphs.labels import check_labels

MAX_CELLS = 1 << 24
MAX_STAR = 10
MAX_MIXED_LABELS = 1000


def star_size(k: int) -> int:
    return whole(k, "k", least=2, most=MAX_STAR)


def last_cell(max_degree: int) -> int:
    return whole(max_degree, "max_degree", most=MAX_CELLS)


def check_limits(max_degree: int | None = None, max_triangles: int | None = None) -> None:
    for name, limit in (("max_degree", max_degree), ("max_triangles", max_triangles)):
        if limit is not None:
            whole(limit, name)


def check_stars(k: int, max_degree: int) -> None:
    whole(max_degree, "max_degree", least=star_size(k))


def check_matrix(labels: Sequence[object], max_degree: int | None) -> None:
    check_labels(labels, most=MAX_MIXED_LABELS)
    check_limits(max_degree)


def check_cells(max_degree: int, starts: Sequence[int] | None = None) -> None:
    last_cell(max_degree)
    if starts is None:
        return
    firsts = [whole(start, "Each of starts", most=max_degree) for start in starts]
    if not firsts or firsts[0] != 1 or any(first >= second for first, second in pairwise(firsts)):
        raise ValueError("starts must begin with 1 and rise")


def check_choice(value: object, name: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")
