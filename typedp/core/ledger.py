"""The ledger: a budget's limit, units and charges in one SQLite file. docs/budgets.md gives the format."""

from __future__ import annotations

import hashlib
import os
import sqlite3
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

from typedp.algebra.measures import MEASURES, Measure, Step
from typedp.core.account import Account, Amounts, Trim
from typedp.core.balance import Balance, bound_units
from typedp.core.costs import cost_of
from typedp.core.errors import LedgerError

FORMAT_VERSION = 1
_APPLICATION_ID = int.from_bytes(b"tyDP")
_WAIT_SECONDS = 60

_TABLES = (
    """CREATE TABLE budget (
        identity TEXT NOT NULL, currency TEXT NOT NULL, amount TEXT NOT NULL, delta TEXT NOT NULL,
        units TEXT NOT NULL, digest TEXT NOT NULL)""",
    """CREATE TABLE charges (
        id INTEGER PRIMARY KEY, time TEXT NOT NULL, analysis TEXT NOT NULL,
        amount TEXT NOT NULL, delta TEXT NOT NULL)""",
)


class Charge(NamedTuple):
    time: str
    analysis: str
    paid: Amounts


@dataclass(frozen=True)
class Contents:
    identity: str
    measure: Measure
    limit: Amounts
    units: frozenset[str]
    charges: tuple[Charge, ...]

    @property
    def left(self) -> Amounts:
        return Amounts(
            *(limit - sum(charge.paid[part] for charge in self.charges) for part, limit in enumerate(self.limit))
        )

    def digest(self) -> str:
        """SQLite has no checksums, and a flipped digit or a lost row would be a refund."""
        fields = [self.identity, self.measure.name, *map(str, self.limit), ",".join(sorted(self.units))]
        fields += [str(field) for charge in self.charges for field in (charge.time, charge.analysis, *charge.paid)]
        return hashlib.sha256("\n".join(fields).encode()).hexdigest()


@dataclass(frozen=True)
class Ledger:
    """Holds no connection, so that it is safe to share between threads, to fork and to pickle."""

    path: Path
    name: str
    identity: str

    @staticmethod
    def open(path: str | os.PathLike[str], measure: Measure, limit: Amounts) -> Ledger:
        """Open the ledger at `path`, or create it. One with another limit is refused."""
        name, absolute = os.fspath(path), Path(os.path.realpath(path))
        if not os.path.exists(absolute):  # unlike Path.exists, it never raises; _create then names the cause
            _create(absolute, name, Contents(uuid.uuid4().hex, measure, limit, frozenset(), ()))
        contents = read_ledger(path)
        if (contents.measure, contents.limit) != (measure, limit):
            held, asked = cost_of(contents.measure, *contents.limit), cost_of(measure, *limit)
            raise LedgerError(f"The ledger {name} has the limit {held}, not {asked}. A limit cannot be changed")
        return Ledger(absolute, name, contents.identity)

    def balance(self) -> Balance:
        with _transaction(self.path, self.name, write=False) as database:
            contents = self._own_contents(database)
        return Balance(contents.left, contents.units)

    def charge(self, name: str, step: Step[Fraction], units: frozenset[str]) -> Trim:
        with _transaction(self.path, self.name, write=True) as database:
            before = self._own_contents(database)
            units = bound_units(name, before.units, units)
            account = Account(before.measure, before.limit, f" in {self.name}")
            account.left = before.left
            trim = account.charge(name, step)
            charge = Charge(datetime.now(UTC).isoformat(timespec="seconds"), name, trim.of(account.price(name, step)))
            after = Contents(before.identity, before.measure, before.limit, units, (*before.charges, charge))
            database.execute(
                "INSERT INTO charges (time, analysis, amount, delta) VALUES (?, ?, ?, ?)",
                (charge.time, name, *map(str, charge.paid)),
            )
            database.execute("UPDATE budget SET units = ?, digest = ?", (",".join(sorted(units)), after.digest()))
        return trim

    def _own_contents(self, database: sqlite3.Connection) -> Contents:
        contents = _read(database, self.name)
        if contents.identity != self.identity:
            raise LedgerError(f"The ledger {self.name} was replaced by another one after this budget opened it")
        return contents


def read_ledger(path: str | os.PathLike[str]) -> Contents:
    with _transaction(Path(os.path.realpath(path)), os.fspath(path), write=False) as database:
        return _read(database, os.fspath(path))


def _create(path: Path, name: str, contents: Contents) -> None:
    """Build it aside and link it in, so that a ledger is never seen half made and an empty file is always damage."""
    draft = path.with_name(f".ledger-{contents.identity}")
    try:
        draft.touch(exist_ok=False)
        with _transaction(draft, name, write=True) as database:
            database.execute(f"PRAGMA application_id = {_APPLICATION_ID}")
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            for table in _TABLES:
                database.execute(table)
            row = (contents.identity, contents.measure.name, *map(str, contents.limit), "", contents.digest())
            database.execute("INSERT INTO budget VALUES (?, ?, ?, ?, ?, ?)", row)
        os.link(draft, path)
    except FileExistsError:
        pass  # another process made it first
    except OSError as error:
        raise LedgerError(f"Cannot create the ledger {name}: {error.strerror}") from None
    finally:
        if os.path.exists(draft):
            draft.unlink()


@contextmanager
def _transaction(path: Path, name: str, *, write: bool) -> Iterator[sqlite3.Connection]:
    if not os.path.isfile(path):
        raise LedgerError(f"There is no ledger at {name}" + (", which is not a file" if os.path.exists(path) else ""))
    try:
        # mode=rw never creates the file, and falls back to reading where the file is write-protected.
        connection = sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True, timeout=_WAIT_SECONDS, isolation_level=None)
        with closing(connection) as database:
            database.execute("PRAGMA synchronous = EXTRA")  # also syncs the folder, once the journal is gone
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            yield database
            database.execute("COMMIT")
    except sqlite3.Error as error:
        raise LedgerError(_explain(error, name)) from None
    except UnicodeDecodeError:  # SQLite's own message quoted the damaged bytes
        raise LedgerError(_damaged(name)) from None


def _explain(error: sqlite3.Error, name: str) -> str:
    match getattr(error, "sqlite_errorcode", 0) & 0xFF:
        case sqlite3.SQLITE_NOTADB:
            return f"{name} is not a typedp ledger"
        case sqlite3.SQLITE_FULL:
            return f"Cannot write the ledger {name}: the disk is full"
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
            return f"Cannot write the ledger {name}: the file or its folder is read-only or out of reach"
        case sqlite3.SQLITE_IOERR:
            return f"Cannot write the ledger {name}: the disk is full or failing"
        case sqlite3.SQLITE_BUSY | sqlite3.SQLITE_LOCKED:
            return f"Another program has kept the ledger {name} locked for {_WAIT_SECONDS} seconds"
    return _damaged(name)


def _damaged(name: str) -> str:
    return f"The ledger {name} is damaged, so what it has spent is unknown. Restore it from a backup"


def _read(database: sqlite3.Connection, name: str) -> Contents:
    if database.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        empty = database.execute("PRAGMA page_count").fetchone()[0] == 0
        raise LedgerError(f"{name} is {'an empty file, ' * empty}not a typedp ledger")
    if (version := database.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
        raise LedgerError(
            f"The ledger {name} has the newer format {version}; this typedp reads format {FORMAT_VERSION}. Upgrade it"
        )
    try:
        (row,) = database.execute("SELECT identity, currency, amount, delta, units, digest FROM budget").fetchall()
        identity, currency, amount, delta, units, digest = row
        rows = database.execute("SELECT time, analysis, amount, delta FROM charges ORDER BY id")
        charges = tuple(Charge(time, analysis, _amounts(*paid)) for time, analysis, *paid in rows)
        limit = _amounts(amount, delta)
        contents = Contents(identity, MEASURES[currency], limit, frozenset(units.split(",")) - {""}, charges)
        if version == FORMAT_VERSION and contents.digest() == digest:
            return contents
    except (ValueError, KeyError, TypeError, AttributeError, ZeroDivisionError):
        pass
    raise LedgerError(_damaged(name))


def _amounts(amount: str, delta: str) -> Amounts:
    return Amounts(*(Fraction(*map(int, text.split("/"))) for text in (amount, delta)))
