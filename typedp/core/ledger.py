"""The ledger: a budget's limit, its charges and their kept results, in one file that processes share."""

from __future__ import annotations

import json
import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path

from typedp.algebra.measures import Measure
from typedp.core import ledger_file
from typedp.core.account import Account, Amounts, Trim
from typedp.core.balance import Balance, bound_units
from typedp.core.code_digest import code_digest, value_digest
from typedp.core.costs import cost_of
from typedp.core.errors import AlreadyReleased, LedgerError, PrivacyError
from typedp.core.ledger_file import locate, tell, transaction
from typedp.core.ledger_tables import FORMAT_VERSION, Charge, History, Kept, Tables, Totals
from typedp.core.private import UserColumn
from typedp.core.receipt import Run
from typedp.core.request import Request

_VERIFIED_ON_OPENING = 64


@dataclass(frozen=True)
class Ledger:
    """Holds no connection, so that it is safe to share between threads, to fork and to pickle."""

    path: Path
    name: str
    identity: str

    @staticmethod
    def open(path: str | os.PathLike[str], measure: Measure, limit: Amounts, *, create: bool) -> Ledger:
        """One with another limit is refused."""
        name, absolute = os.fspath(path), locate(path)
        if create and not os.path.exists(absolute):  # unlike Path.exists, it never raises; creating names the cause
            fresh = Totals(uuid.uuid4().hex, measure, limit)
            if ledger_file.create(absolute, name, lambda database: Tables(database, name).start(fresh)):
                tell(f"made a new ledger {name}, with the limit {cost_of(measure, *limit)}")
        totals = read_totals(path)
        if (totals.measure, totals.limit) != (measure, limit):
            held, asked = cost_of(totals.measure, *totals.limit), cost_of(measure, *limit)
            raise LedgerError(f"The ledger {name} has the limit {held}, not {asked}. A limit cannot be changed")
        return Ledger(absolute, name, totals.identity)

    def balance(self) -> Balance:
        with self._opened(write=False) as (_, totals):
            return Balance(totals.left, totals.units, totals.users)

    def charge(self, request: Request) -> Trim:
        arguments, code = value_digest(request.arguments, request.analysis), code_digest(request.analysis)
        name, texts = request.name, request.argument_texts()
        charge = Charge("", name, request.prepared.cost, texts, arguments, request.users, code, request.key)
        with self._opened(write=True) as (tables, totals):
            is_old = tables.version() < FORMAT_VERSION
            if request.key is not None and not is_old and (found := tables.find(request.key)):
                raise self._repeated(charge, found[1], tables.kept(found[0]))
            units, users = bound_units(name, totals.units, request.units), self._bound_users(totals.users, request)
            account = Account(totals.measure, totals.limit, f" in {self.name}")
            account.left = totals.left
            trim = account.charge(name, request.prepared.step)
            paid = trim.of(account.price(name, request.prepared.step))
            if is_old:
                totals = tables.start(totals, tables.history().charges)
            charge = charge._replace(time=datetime.now(UTC).isoformat(timespec="seconds"), paid=paid)
            tables.append(replace(totals, units=units, users=users), [charge])
        if is_old:
            tell(f"upgraded the ledger {self.name} to format {FORMAT_VERSION}")
        return trim

    def keep(self, key: str, result: object, run: Run) -> None:
        """Store the outcome of a charged run. If that fails, the result is saved elsewhere."""
        try:
            kept = Kept(*import_module("typedp.report.kept").packed(result, run))
            with self._opened(write=True) as (tables, _):
                if tables.version() < FORMAT_VERSION or (found := tables.find(key)) is None:
                    raise LedgerError(f"The ledger {self.name} was replaced by an older copy during the run")
                tables.keep(found[0], kept)
        except BaseException as error:
            saved = import_module("typedp.report.outputs").rescue(result, [self.path.parent])
            tell(f'the charge stands, but the result of "{key}" is not kept. {str(error) or "Interrupted"}. {saved}')
            if not isinstance(error, Exception):
                raise

    @contextmanager
    def _opened(self, *, write: bool) -> Iterator[tuple[Tables, Totals]]:
        with transaction(self.path, self.name, write=write) as database:
            totals = (tables := Tables(database, self.name)).totals(recent=1)
            if totals.identity != self.identity:
                raise LedgerError(f"The ledger {self.name} was replaced by another one after this budget opened it")
            yield tables, totals

    def _bound_users(self, seen: frozenset[UserColumn], request: Request) -> frozenset[UserColumn]:
        """Costs for two kinds of person add up to a guarantee for neither."""
        columns = dict(seen)
        for schema, column in sorted(request.users):
            if columns.setdefault(schema, column) != column:
                raise PrivacyError(
                    f'"{request.name}" takes {column} for the user of {schema}, but the ledger {self.name} protects '
                    f"{columns[schema]}. Use that column, or a separate ledger"
                )
        return seen | request.users

    def _repeated(self, asked: Charge, first: Charge, kept: Kept | None) -> Exception:
        used = f'The key "{first.key}" was charged to {self.name} at {first.time}'
        if (difference := _difference(first, asked)) is not None:
            return LedgerError(f"{used} {difference}. Another release needs another key")
        if kept is None:
            problem = "but that run did not finish, or is still going. Its charge stands; another key pays again"
            return AlreadyReleased(f"{used}, {problem}")
        error = AlreadyReleased(f"{used}, and its result is kept", json.loads(kept.result), finished=True)
        error._details = kept.details
        return error


def _difference(first: Charge, asked: Charge) -> str | None:
    if first.analysis != asked.analysis:
        return f'for "{first.analysis}", not "{asked.analysis}"'
    before, now = first.arguments or {}, asked.arguments or {}
    for name in before:
        if now.get(name, before[name]) != before[name]:
            return f"with other arguments: {name} was {before[name]}, and is now {now[name]}"
    if first.users != asked.users:
        return "with another user column"
    if first.code != asked.code:
        return "with other code: the analysis, or a helper, schema or constant that it uses, has changed"
    return None if first.arguments_digest == asked.arguments_digest else "with other arguments"


def read_totals(path: str | os.PathLike[str]) -> Totals:
    with transaction(locate(path), name := os.fspath(path), write=False) as database:
        return Tables(database, name).totals(recent=_VERIFIED_ON_OPENING)


def read_ledger(path: str | os.PathLike[str]) -> History:
    with transaction(locate(path), name := os.fspath(path), write=False) as database:
        return Tables(database, name).history()
