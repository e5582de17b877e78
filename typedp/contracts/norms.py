"""The norms in which a bound can hold. A bound in a larger norm also holds in a smaller one."""

from collections.abc import Callable, Mapping
from typing import TypeVar

B = TypeVar("B")


class LInf:
    """No cell moves by more than the bound."""


class L2(LInf):
    """The cells move by at most the bound in Euclidean distance."""


class L1(L2):
    """The moves of all cells add up to at most the bound."""


NAME_OF_NORM: dict[type, str] = {L1: "l1", L2: "l2", LInf: "linf"}
NORMS = tuple(NAME_OF_NORM.values())
"""From the largest norm to the smallest."""

ANY_NORM = "any"
"""For a place that takes a value in whichever norms it has."""

TITLES = {"l1": "L1", "l2": "L2", "linf": "L∞"}


def fill_norms(bounds: Mapping[str, B], tighter: Callable[[B, B], B]) -> dict[str, B]:
    """Carry each bound down to the smaller norms. A norm that is left out has no finite bound."""
    filled: dict[str, B] = {}
    carried: list[B] = []
    for norm in NORMS:
        if norm in bounds:
            carried = [tighter(carried[0], bounds[norm]) if carried else bounds[norm]]
        if carried:
            filled[norm] = carried[0]
    return filled


def wrong_norm(subject: str, needed: str, held: str) -> str:
    way_out = "dp.gaussian or dp.exponential" if held == "l2" else "dp.exponential or dp.top_k"
    more = ". dp.stack takes norm=. For count_users_by, limit each user's keys with limit_by, and then use count_by"
    return (
        f"{subject} needs a bound in the {TITLES[needed]} norm, but the value is bounded only in {TITLES[held]}. "
        f"Release it with {way_out}, or compute it with a bound in {TITLES[needed]}{more * (held == 'linf')}"
    )
