"""From --epsilon, --delta, --rho, --ledger and --pad-to to a budget."""

from __future__ import annotations

import argparse
import os
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from typedp.algebra.measures import Measure
from typedp.cli import Misuse
from typedp.cli.value_parsing import parse_number
from typedp.core.account import Account, Amounts, read_limit
from typedp.core.analysis import Prepared
from typedp.core.budget import LONGEST_PADDING, Budget
from typedp.core.ledger import Ledger, read_ledger


@dataclass(frozen=True)
class BudgetFlags:
    limit: tuple[Measure, Amounts] | None
    ledger: str | None
    pad_to: float | None

    @staticmethod
    def of(options: argparse.Namespace) -> BudgetFlags:
        """Makes no ledger. Raises ValueError for a bad limit or ledger."""
        epsilon, delta, rho, pad_to = (_number(options, name) for name in ("epsilon", "delta", "rho", "pad_to"))
        if pad_to is not None and not 0 < pad_to <= LONGEST_PADDING:
            raise Misuse(f"--pad-to must be above 0 and at most {LONGEST_PADDING} seconds, not {options.pad_to}")
        limit = None
        if (epsilon, delta, rho) != (None, None, None):
            if (epsilon is None) == (rho is None):
                raise Misuse("A limit has either --epsilon or --rho, and may have --delta beside it")
            limit = read_limit("A limit", delta or 0, epsilon=epsilon, rho=rho)
        if options.ledger is not None and os.path.lexists(options.ledger):
            contents = read_ledger(options.ledger)
            limit = limit or (contents.measure, contents.limit)
            Ledger.open(options.ledger, *limit)  # refuses another limit
        elif options.ledger is not None and limit is None:
            raise Misuse(f"There is no ledger at {options.ledger}. To start one, give its limit: --epsilon or --rho")
        return BudgetFlags(limit, options.ledger, None if pad_to is None else float(pad_to))

    def budget(self, prepared: Prepared) -> Budget[Any]:
        """Raises BudgetExceeded, and makes no ledger, where even the whole limit is too small."""
        measure, limit = self.limit or (prepared.measure, prepared.cost)
        if self.ledger is not None and not os.path.lexists(self.ledger):
            Account(measure, limit, " in the new ledger").charge(prepared.call.name, prepared.step)
        amounts: dict[str, Any] = {measure.name: limit.amount, **({"delta": limit.delta} if limit.delta else {})}
        return Budget(**amounts, ledger=self.ledger, pad_to=self.pad_to)


def _number(options: argparse.Namespace, name: str) -> Fraction | None:
    try:
        return None if (text := getattr(options, name)) is None else parse_number(text)
    except ValueError as error:
        raise Misuse(f"--{name.replace('_', '-')}: {error}") from None
