"""A ledger's rows and their digests, in formats 1 and 2. docs/budgets.md gives both.

SQLite has no checksums, and a flipped digit or a lost row would be a refund. So nothing is read without its digest.
"""

from __future__ import annotations

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from decimal import Decimal
from fractions import Fraction
from typing import Any, NamedTuple

from typedp.algebra.measures import MEASURES, Measure
from typedp.core.account import Amounts
from typedp.core.errors import LedgerError
from typedp.core.ledger_file import damaged
from typedp.core.private import UserColumn

FORMAT_VERSION = 2
_APPLICATION_ID = int.from_bytes(b"tyDP")
_NOTHING = Amounts(Fraction(0), Fraction(0))

_TABLES = (
    """CREATE TABLE budget (
        identity TEXT NOT NULL, currency TEXT NOT NULL, amount TEXT NOT NULL, delta TEXT NOT NULL,
        units TEXT NOT NULL, users TEXT NOT NULL, spent_amount TEXT NOT NULL, spent_delta TEXT NOT NULL,
        charges INTEGER NOT NULL, last_digest TEXT NOT NULL, digest TEXT NOT NULL)""",
    """CREATE TABLE charges (
        id INTEGER PRIMARY KEY, time TEXT NOT NULL, analysis TEXT NOT NULL, amount TEXT NOT NULL, delta TEXT NOT NULL,
        arguments TEXT, arguments_digest TEXT, users TEXT, code TEXT, key TEXT, digest TEXT NOT NULL)""",
    "CREATE UNIQUE INDEX charges_by_key ON charges (key) WHERE key IS NOT NULL",
    """CREATE TABLE results (
        charge INTEGER PRIMARY KEY, result TEXT NOT NULL, details TEXT NOT NULL, digest TEXT NOT NULL)""",
)


class Charge(NamedTuple):
    """What follows `paid` is None for a charge that was made in format 1."""

    time: str
    analysis: str
    paid: Amounts
    arguments: Mapping[str, str] | None = None
    arguments_digest: str | None = None
    users: frozenset[UserColumn] | None = None
    code: str | None = None
    key: str | None = None


class Kept(NamedTuple):
    """The outcome of a run with a key, as two JSON texts."""

    result: str
    details: str


@dataclass(frozen=True)
class Totals:
    """All that the next charge needs to know."""

    identity: str
    measure: Measure
    limit: Amounts
    units: frozenset[str] = frozenset()
    users: frozenset[UserColumn] = frozenset()
    spent: Amounts = _NOTHING
    count: int = 0
    last_digest: str = ""

    @property
    def left(self) -> Amounts:
        return Amounts(self.limit.amount - self.spent.amount, self.limit.delta - self.spent.delta)


@dataclass(frozen=True)
class History:
    version: int
    totals: Totals
    charges: Sequence[Charge]
    results: Mapping[str, Kept] = field(default_factory=dict)
    """By key."""


class Tables:
    """Of one ledger, within one transaction."""

    def __init__(self, database: sqlite3.Connection, name: str) -> None:
        self._database, self._name = database, name

    def version(self) -> int:
        if self._rows("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            empty = self._rows("PRAGMA page_count") == [(0,)]
            raise LedgerError(f"{self._name} is {'an empty file, ' * empty}not a typedp ledger")
        if (version := int(self._rows("PRAGMA user_version")[0][0])) > FORMAT_VERSION:
            raise LedgerError(
                f"The ledger {self._name} has the newer format {version}; this typedp reads format {FORMAT_VERSION}. "
                "Upgrade it"
            )
        if version < 1:
            raise damaged(self._name)
        return version

    def totals(self, *, recent: int) -> Totals:
        """Verifies them and that many of the last charges, so the time does not grow with the history."""
        if self.version() == 1:
            return self._format_1().totals
        with self._verifying():
            totals = self._budget()
            self._last_charges(totals, recent)
        return totals

    def history(self) -> History:
        """Verifies everything."""
        if self.version() == 1:
            return self._format_1()
        with self._verifying():
            totals = self._budget()
            charges = [_charge(row) for row in self._last_charges(totals, totals.count)]
            _require(_total(charge.paid for charge in charges) == totals.spent)
            _require(self._rows("PRAGMA integrity_check") == [("ok",)])
            results = {charge.key: self.kept(number) for number, charge in enumerate(charges, 1) if charge.key}
        return History(FORMAT_VERSION, totals, charges, {key: kept for key, kept in results.items() if kept})

    def find(self, key: str) -> tuple[int, Charge] | None:
        with self._verifying():
            for (number,) in self._rows("SELECT id FROM charges WHERE key = ?", key):
                (row,) = self._chain(number, number)
                return number, _charge(row)
        return None

    def kept(self, number: int) -> Kept | None:
        with self._verifying():
            for *row, digest in self._rows("SELECT * FROM results WHERE charge = ?", number):
                _require(_digest(row) == digest)
                return Kept(*row[1:])
        return None

    def keep(self, number: int, kept: Kept) -> None:
        self._insert("results", [(number, *kept, _digest((number, *kept)))])

    def start(self, totals: Totals, charges: Iterable[Charge] = ()) -> Totals:
        """Make the tables of format 2, in place of any of format 1. `charges` are added up afresh."""
        self._database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
        self._database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
        for statement in ("DROP TABLE IF EXISTS budget", "DROP TABLE IF EXISTS charges", *_TABLES):
            self._database.execute(statement)
        return self.append(Totals(totals.identity, totals.measure, totals.limit, totals.units), charges)

    def append(self, totals: Totals, charges: Iterable[Charge]) -> Totals:
        count, digest, rows, paid = totals.count, totals.last_digest, [], [totals.spent]
        for charge in charges:
            count += 1
            row = (count, *_charge_row(charge))
            rows.append((*row, digest := _digest((digest, *row))))
            paid.append(charge.paid)
        self._insert("charges", rows)
        totals = replace(totals, spent=_total(paid), count=count, last_digest=digest)
        self._database.execute("DELETE FROM budget")
        self._insert("budget", [(*(budget := _budget_row(totals)), _digest(budget))])
        return totals

    def _budget(self) -> Totals:
        ((*row, digest),) = self._rows("SELECT * FROM budget")
        _require(_digest(row) == digest)
        identity, currency, amount, delta, units, users, spent, spent_delta, count, last_digest = row
        limit, spent = _amounts(amount, delta), _amounts(spent, spent_delta)
        return Totals(identity, MEASURES[currency], limit, _units(units), _users(users), spent, count, last_digest)

    def _last_charges(self, totals: Totals, most: int) -> list[Any]:
        rows = self._chain(max(1, totals.count - most + 1), totals.count)
        _require((rows[-1][-1] if rows else "") == totals.last_digest)
        _require(not self._rows("SELECT id FROM charges WHERE id > ? OR id < 1 LIMIT 1", totals.count))
        return rows

    def _chain(self, first: int, last: int) -> list[Any]:
        """The charges with these numbers. Each digest covers the one before it."""
        rows = self._rows("SELECT * FROM charges WHERE id BETWEEN ? AND ? ORDER BY id", first - 1, last)
        previous = rows.pop(0)[-1] if first > 1 else ""
        _require(len(rows) == last - first + 1)
        for *row, digest in rows:
            _require(_digest((previous, *row)) == digest)
            previous = digest
        return rows

    def _format_1(self) -> History:
        with self._verifying():
            ((*budget, digest),) = self._rows("SELECT * FROM budget")
            rows = self._rows("SELECT time, analysis, amount, delta FROM charges ORDER BY id")
            text = "\n".join([*budget, *(cell for row in rows for cell in row)])
            _require(hashlib.sha256(text.encode()).hexdigest() == digest)
            identity, currency, amount, delta, units = budget
            charges = [Charge(time, analysis, _amounts(*paid)) for time, analysis, *paid in rows]
            totals = Totals(identity, MEASURES[currency], _amounts(amount, delta), _units(units), count=len(charges))
        return History(1, replace(totals, spent=_total(charge.paid for charge in charges)), charges)

    def _rows(self, query: str, *values: object) -> list[Any]:
        return self._database.execute(query, values).fetchall()

    def _insert(self, table: str, rows: Sequence[Sequence[object]]) -> None:
        if rows:
            self._database.executemany(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)

    @contextmanager
    def _verifying(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError):
            raise damaged(self._name) from None


def _require(holds: bool) -> None:
    if not holds:
        raise ValueError


def _digest(fields: Sequence[object]) -> str:
    return hashlib.sha256(json.dumps(fields).encode()).hexdigest()


def _total(amounts: Iterable[Amounts]) -> Amounts:
    return Amounts(*(sum(parts, Fraction(0)) for parts in zip(_NOTHING, *amounts, strict=True)))


def _budget_row(totals: Totals) -> tuple[object, ...]:
    limit, spent = _texts(totals.limit), _texts(totals.spent)
    units, users = ",".join(sorted(totals.units)), json.dumps(sorted(totals.users))
    return totals.identity, totals.measure.name, *limit, units, users, *spent, totals.count, totals.last_digest


def _charge_row(charge: Charge) -> tuple[object, ...]:
    arguments = None if charge.arguments is None else json.dumps(charge.arguments)
    users = None if charge.users is None else json.dumps(sorted(charge.users))
    paid = _texts(charge.paid)
    return charge.time, charge.analysis, *paid, arguments, charge.arguments_digest, users, charge.code, charge.key


def _charge(row: Sequence[Any]) -> Charge:
    _, time, analysis, amount, delta, arguments, arguments_digest, users, code, key, _ = row
    arguments, users = arguments and json.loads(arguments), users and _users(users)
    return Charge(time, analysis, _amounts(amount, delta), arguments, arguments_digest, users, code, key)


def _units(text: str) -> frozenset[str]:
    return frozenset(text.split(",")) - {""}


def _users(text: str) -> frozenset[UserColumn]:
    return frozenset(UserColumn(*pair) for pair in json.loads(text))


# Through Decimal, since `str` and `int` refuse more than 4,300 digits.


def _texts(amounts: Amounts) -> list[str]:
    return [f"{Decimal(part.numerator)}/{Decimal(part.denominator)}".removesuffix("/1") for part in amounts]


def _amounts(amount: str, delta: str) -> Amounts:
    return Amounts(*(Fraction(*(int(Decimal(digits)) for digits in text.split("/"))) for text in (amount, delta)))
