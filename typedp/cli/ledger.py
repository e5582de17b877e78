"""`typedp ledger`: verify a ledger's whole history, and show what it has spent and what is left."""

import argparse
import json
from collections.abc import Iterator
from typing import Any

from typedp.cli import PASSED, Misuse
from typedp.core.account import Amounts
from typedp.core.costs import Cost, cost_of
from typedp.core.errors import LedgerError
from typedp.core.ledger import read_ledger
from typedp.core.ledger_tables import Charge, History
from typedp.core.receipt import Receipt
from typedp.report.formatting import counted, shortened, text_table
from typedp.report.receipts import balance_dict, balance_lines, cost_dict

_TITLES = ("Time", "Analysis", "Charged", "User", "Code", "Key", "Arguments")


def command(options: argparse.Namespace) -> int:
    try:
        history = read_ledger(options.path)
    except LedgerError as error:
        raise Misuse(str(error)) from None
    totals = history.totals
    limit, spent, left = (_cost(history, amounts) for amounts in (totals.limit, totals.spent, totals.left))
    balance = Receipt(limit, spent, left, tuple(sorted(totals.units)), (), tuple(map(str, sorted(totals.users))))
    if options.output == "json":
        charges = [_charge_dict(history, charge) for charge in history.charges]
        print(json.dumps({"format": history.version, **balance_dict(balance), "charges": charges}))
    else:
        print(*_charge_lines(history), "", *balance_lines(balance), sep="\n")
    return PASSED


def _cost(history: History, amounts: Amounts) -> Cost:
    return cost_of(history.totals.measure, *amounts, with_delta=bool(history.totals.limit.delta))


def _charge_dict(history: History, charge: Charge) -> dict[str, Any]:
    found: dict[str, Any] = {
        "time": charge.time,
        "analysis": charge.analysis,
        "cost": cost_dict(_cost(history, charge.paid)),
        "arguments": charge.arguments,
        "users": None if charge.users is None else list(map(str, sorted(charge.users))),
        "code": charge.code,
        "key": charge.key,
    }
    if charge.key is not None:
        kept = history.results.get(charge.key)
        found |= {"finished": kept is not None, "result": kept and json.loads(kept.result)}
    return found


def _charge_lines(history: History) -> Iterator[str]:
    if not history.charges:
        yield "Nothing has been charged."
        return
    rows = [
        (
            charge.time,
            charge.analysis,
            str(_cost(history, charge.paid)),
            ", ".join(map(str, sorted(charge.users or ()))),
            (charge.code or "")[:8],
            "" if charge.key is None else charge.key + " (not finished)" * (charge.key not in history.results),
            ", ".join(f"{name}={shortened(text, 60)}" for name, text in (charge.arguments or {}).items()),
        )
        for charge in history.charges
    ]
    titles, *rows = zip(*(column for column in zip(_TITLES, *rows, strict=True) if any(column[1:])), strict=True)
    yield from text_table(titles, rows)
    yield f"Verified {counted(len(rows), 'charge')}, in format {history.version}."
