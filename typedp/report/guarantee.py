"""The guarantee in plain words."""

import math
from collections.abc import Iterator
from decimal import ROUND_CEILING, Context
from fractions import Fraction

from typedp.algebra.amounts import exact, show
from typedp.algebra.conversion import to_epsilon
from typedp.contracts.units import UNITS
from typedp.core.private import SIDES
from typedp.core.receipt import Receipt

_CONVERSION_DELTA = Fraction(1, 10**6)
_WEAK_EPSILON = 10


def headline(receipt: Receipt) -> str:
    if not any(receipt.spent.as_dict().values()):
        return "No privacy has been spent."
    if not receipt.units:
        return "No private data has been used."
    who = f" A person is one value of {' or '.join(receipt.users)}." if receipt.users else ""
    return f"Protected: {', together with '.join(UNITS[unit].protects for unit in receipt.units)}.{who}"


def meaning(receipt: Receipt) -> Iterator[str]:
    """Of everything that the budget has paid for, which with a ledger includes other programs' runs."""
    spent = receipt.spent.as_dict()
    if not any(spent.values()) or not receipt.units:
        return
    delta = spent.get("delta", Fraction(0))
    if "rho" in spent:
        epsilon, delta = exact(to_epsilon(spent["rho"], _CONVERSION_DELTA)), delta + _CONVERSION_DELTA
        yield (
            f"Together, all releases from this budget satisfy zero-concentrated differential privacy with "
            f"{receipt.spent}. That implies differential privacy with epsilon {_at_least(float(epsilon))} and "
            f"delta {show(delta)}."
        )
    else:
        epsilon = spent["epsilon"]
        yield f"Together, all releases from this budget satisfy differential privacy with {receipt.spent}."
    if epsilon > _WEAK_EPSILON:
        yield f"An epsilon above {_WEAK_EPSILON} is a very weak guarantee: it rules out almost no inference."
        return
    exception = f", plus {show(delta)}" if delta else ""
    yield (
        f"Add one such unit to the data, or remove one, and the chance of any outcome is at most "
        f"{_at_least(math.exp(epsilon))} times what it was{exception}. This holds whatever else a reader knows."
    )
    if not delta:
        yield (
            "A reader who knows all the other data, and gives one unit a 50% chance of being in it, can be at most "
            f"{_at_least(100 / (1 + math.exp(-epsilon)))}% sure afterwards."
        )


def caveats(receipt: Receipt, pad_to: float | None) -> Iterator[str]:
    yield from (UNITS[unit].caveat for unit in receipt.units)
    for side in (side for side, name in SIDES.items() if str(name) in receipt.users):
        yield f"Only the nodes on side {side} of the two-mode graph are protected. Those on side {3 - side} are not."
    yield "Facts about a whole population can be learned. That is what the releases are for."
    yield "Releases of the same data from other budgets add to the loss, and are not counted here."
    if pad_to is None:
        yield "How long a run took can depend on the data, so it should stay with the data's owner."
    else:
        yield f"Each run was padded to {pad_to:g} seconds, or a multiple. Which multiple can depend on the data."
    yield "The guarantee protects against mistakes in an analysis, not against an author who reads the data directly."


def _at_least(number: float) -> str:
    return f"{Context(prec=3, rounding=ROUND_CEILING).create_decimal(repr(number)):,f}"
