"""`at_most`: a block whose spending is decided at run time, under a cap."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from fractions import Fraction
from typing import cast

from typedp.algebra.amounts import Amount, read_amount
from typedp.algebra.measures import EPSILON, RHO, Measure
from typedp.core.account import Account, Amounts, read_limit
from typedp.core.errors import BudgetExceeded
from typedp.core.rounding import shortened
from typedp.core.scope import Stretch, spending_stretch


class Allowance:
    """What is left of an `at_most` block."""

    def __init__(self, account: Account) -> None:
        self._account = account

    def can_spend(self, *, epsilon: Amount = 0, delta: Amount = 0, rho: Amount = 0) -> bool:
        """Whether a step of this cost would be granted."""
        steps = [
            Amounts(read_amount(epsilon, "epsilon"), read_amount(delta, "delta")).step(EPSILON),
            Amounts(read_amount(rho, "rho"), Fraction(0)).step(RHO),
        ]
        try:
            first, second = (self._account.price("can_spend", step) for step in steps)
            self._account.quote("can_spend", Amounts(first.amount + second.amount, first.delta))
        except BudgetExceeded:
            return False
        return True


def at_most(
    *, epsilon: Amount | None = None, delta: Amount = 0, rho: Amount | None = None
) -> AbstractContextManager[Allowance, None]:
    """A block that the checker charges at its cap, and that the runtime stops at its cap.

    Why: steps whose costs are chosen from earlier releases, and which stop before their sum passes a
    fixed cap, have the guarantee of that cap. This holds for sums of epsilon and delta (Rogers, Roth,
    Ullman and Vadhan 2016) and of rho and delta (Whitehouse, Ramdas, Rogers and Wu 2023).
    """
    epsilon, rho = (next(iter(shortened(amount)), amount) for amount in (epsilon, rho))
    block = _block(*read_limit("at_most", delta, epsilon=epsilon, rho=rho))
    return cast("AbstractContextManager[Allowance, None]", block)  # it swallows no exception


@contextmanager
def _block(measure: Measure, cap: Amounts) -> Iterator[Allowance]:
    outer = spending_stretch("at_most")
    trim = outer.trim if outer.account is None else outer.account.charge("at_most", cap.step(measure))
    account = Account(measure, cap, " in this at_most block", trim.of(cap))
    with Stretch("analysis", outer.scope, account, outer.releases):
        yield Allowance(account)
