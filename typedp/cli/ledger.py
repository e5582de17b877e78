"""`typedp ledger`: what a ledger has spent, and what is left."""

import argparse
import json

from typedp.cli import PASSED, Misuse
from typedp.core.account import Amounts
from typedp.core.costs import Cost, cost_of
from typedp.core.errors import LedgerError
from typedp.core.ledger import read_ledger
from typedp.core.receipt import Receipt
from typedp.report.formatting import text_table
from typedp.report.receipts import balance_dict, balance_lines, cost_dict


def command(options: argparse.Namespace) -> int:
    try:
        contents = read_ledger(options.path)
    except LedgerError as error:
        raise Misuse(str(error)) from None

    def cost(amounts: Amounts) -> Cost:
        return cost_of(contents.measure, *amounts, with_delta=bool(contents.limit.delta))

    limit, left = contents.limit, contents.left
    spent = Amounts(limit.amount - left.amount, limit.delta - left.delta)
    balance = Receipt(cost(limit), cost(spent), cost(left), tuple(sorted(contents.units)), ())
    if options.output == "json":
        charges = [
            {"time": time, "analysis": name, "cost": cost_dict(cost(paid))} for time, name, paid in contents.charges
        ]
        print(json.dumps({**balance_dict(balance), "charges": charges}))
    else:
        rows = [(time, name, str(cost(paid))) for time, name, paid in contents.charges]
        charged = text_table(("Time", "Analysis", "Charged"), rows) if rows else ["Nothing has been charged."]
        print(*charged, "", *balance_lines(balance), sep="\n")
    return PASSED
