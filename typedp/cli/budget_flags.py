"""From --epsilon, --delta, --rho, --ledger, --key and --pad-to to a budget."""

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
from typedp.core.budget import LONGEST_PADDING, Budget, require_key
from typedp.core.ledger import Ledger, read_totals
from typedp.core.ledger_file import locate


@dataclass(frozen=True)
class BudgetFlags:
    limit: tuple[Measure, Amounts] | None
    ledger: str | None
    is_new: bool
    key: str | None
    pad_to: float | None

    @staticmethod
    def of(options: argparse.Namespace) -> BudgetFlags:
        """Makes no ledger. Raises ValueError for a bad limit or ledger."""
        epsilon, delta, rho, pad_to = (_number(options, name) for name in ("epsilon", "delta", "rho", "pad_to"))
        if pad_to is not None and not 0 < pad_to <= LONGEST_PADDING:
            raise Misuse(f"--pad-to must be above 0 and at most {LONGEST_PADDING} seconds, not {options.pad_to}")
        if options.key is not None:
            require_key(options.key)
            if options.ledger is None:
                raise Misuse("--key needs --ledger, which remembers it")
        limit = None
        if (epsilon, delta, rho) != (None, None, None):
            if (epsilon is None) == (rho is None):
                raise Misuse("A limit has either --epsilon or --rho, and may have --delta beside it")
            limit = read_limit("A limit", delta or 0, epsilon=epsilon, rho=rho)
        is_new = options.ledger is not None and not os.path.lexists(locate(options.ledger))
        if options.ledger is not None and not is_new:
            totals = read_totals(options.ledger)
            limit = limit or (totals.measure, totals.limit)
            Ledger.open(options.ledger, *limit, create=False)  # refuses another limit
        elif is_new and limit is None:
            raise Misuse(f"There is no ledger at {options.ledger}. To start one, give its limit: --epsilon or --rho")
        return BudgetFlags(limit, options.ledger, is_new, options.key, None if pad_to is None else float(pad_to))

    def budget(self, prepared: Prepared, lock: str | None) -> Budget[Any]:
        """Raises BudgetExceeded, and makes no ledger, where even the whole limit is too small."""
        measure, limit = self.limit or (prepared.measure, prepared.cost)
        if self.is_new:
            Account(measure, limit, " in the new ledger").charge(prepared.call.name, prepared.step)
        amounts: dict[str, Any] = {measure.name: limit.amount, **({"delta": limit.delta} if limit.delta else {})}
        create = self.is_new or self.ledger is None
        budget = Budget(**amounts, ledger=self.ledger, create=create, lock=lock, pad_to=self.pad_to)
        return budget if self.key is None else budget.once(self.key)


def _number(options: argparse.Namespace, name: str) -> Fraction | None:
    try:
        return None if (text := getattr(options, name)) is None else parse_number(text)
    except ValueError as error:
        raise Misuse(f"--{name.replace('_', '-')}: {error}") from None
