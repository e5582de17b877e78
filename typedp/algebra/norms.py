"""How bounds in the three norms relate."""

from collections.abc import Callable, Mapping
from typing import TypeVar

B = TypeVar("B")

NORMS = ("l1", "l2", "linf")
"""From the largest norm to the smallest: a bound in one holds in all that follow it."""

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
    return (
        f"{subject} needs a bound in the {TITLES[needed]} norm, but the value is bounded only in {TITLES[held]}. "
        f"Release it with {way_out}, or compute it with a bound in {TITLES[needed]}"
    )
