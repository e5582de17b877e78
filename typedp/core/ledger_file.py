"""A ledger as an SQLite file: making it, locking it, and saying why that failed."""

from __future__ import annotations

import os
import sqlite3
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from importlib import import_module
from pathlib import Path

from typedp.core.errors import LedgerError

_WAIT_SECONDS = 60
_QUIET_SECONDS = 1
_TRY_SECONDS = 0.05  # SQLite cannot be interrupted while it waits

# SQLite remembers its locks for the whole process, so a child that was forked in a transaction would wait for ever.
_in_use = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_in_use.acquire, after_in_parent=_in_use.release, after_in_child=_in_use._at_fork_reinit)  # type: ignore[attr-defined]


def locate(path: str | os.PathLike[str]) -> Path:
    return Path(os.path.realpath(os.path.expanduser(path)))


def tell(message: str) -> None:
    import_module("typedp.report.progress").tell(message)


def is_database(path: str | os.PathLike[str]) -> bool:
    """Whether a regular file is a ledger, however damaged its tables are, or another SQLite file."""
    with _in_use, suppress(OSError), open(path, "rb") as file:  # closing a file drops the process's locks on it
        return file.read(16) == b"SQLite format 3\0"
    return False


def create(path: Path, name: str, fill: Callable[[sqlite3.Connection], object]) -> bool:
    """Build it aside and link it in, so that a ledger is never seen half made and an empty file is always damage.

    Returns False if another process made it first.
    """
    draft = path.with_name(f".ledger-{uuid.uuid4().hex}")
    try:
        draft.touch(exist_ok=False)
        with transaction(draft, name, write=True) as database:
            fill(database)
        _remove_stale_journal(path)
        os.link(draft, path)
    except FileExistsError:
        return False
    except OSError as error:
        raise LedgerError(f"Cannot create the ledger {name}: {error.strerror}") from None
    finally:
        if os.path.exists(draft):
            draft.unlink()
    return True


def _remove_stale_journal(path: Path) -> None:
    """SQLite would roll the pages of a deleted ledger into the new one.

    Why a live journal is safe: one that is seen before its ledger is seen missing is stale. While it lies there, every
    other maker waits for the folder's lock, so no ledger appears.
    """
    if not os.path.lexists(journal := f"{path}-journal"):
        return
    import fcntl

    folder = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        if os.path.lexists(journal) and not os.path.lexists(path):
            os.remove(journal)
    finally:
        os.close(folder)


@contextmanager
def transaction(path: Path, name: str, *, write: bool) -> Iterator[sqlite3.Connection]:
    """Takes its whole lock at the start, so that nothing later waits. An exception undoes all of it."""
    start, is_announced = time.monotonic(), False
    try:
        while True:
            with _in_use, closing(_connect(path, name)) as database:
                if _begin(database, write):
                    yield database
                    database.execute("COMMIT")
                    return
            if (waited := time.monotonic() - start) >= _WAIT_SECONDS:
                raise LedgerError(f"Another program has kept the ledger {name} locked for {_WAIT_SECONDS} seconds")
            if waited >= _QUIET_SECONDS and not is_announced:
                tell(f"waiting for the ledger {name}, which another program has locked")
                is_announced = True
            time.sleep(0.001)  # lets other threads have their turn
    except sqlite3.Error as error:
        raise _explain(error, name) from None
    except UnicodeDecodeError:  # SQLite's own message quoted the damaged bytes
        raise damaged(name) from None


def _connect(path: Path, name: str) -> sqlite3.Connection:
    if not os.path.isfile(path):
        raise LedgerError(f"There is no ledger at {name}" + (", which is not a file" if os.path.exists(path) else ""))
    # mode=rw never creates the file, and falls back to reading where the file is write-protected.
    return sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True, timeout=_TRY_SECONDS, isolation_level=None)


def _begin(database: sqlite3.Connection, write: bool) -> bool:
    try:
        database.execute("PRAGMA fullfsync = ON")  # on macOS, a plain fsync stops at the drive's cache
        database.execute("PRAGMA synchronous = EXTRA")  # also syncs the folder, once the journal is gone
        database.execute("BEGIN EXCLUSIVE" if write else "BEGIN")
        database.execute("PRAGMA schema_version").fetchall()  # a reader gets its lock with its first read
    except sqlite3.Error as error:
        if _code(error) == sqlite3.SQLITE_BUSY:
            return False
        raise
    return True


def _code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", 0)) & 0xFF


def _explain(error: sqlite3.Error, name: str) -> LedgerError:
    match _code(error):
        case sqlite3.SQLITE_NOTADB:
            return LedgerError(f"{name} is not a typedp ledger")
        case sqlite3.SQLITE_FULL:
            cause = "the disk is full"
        case sqlite3.SQLITE_READONLY | sqlite3.SQLITE_CANTOPEN | sqlite3.SQLITE_PERM:
            cause = "the file or its folder is read-only or out of reach"
        case sqlite3.SQLITE_IOERR:
            cause = "the disk is full or failing"
        case sqlite3.SQLITE_TOOBIG:
            cause = "an entry is too large for SQLite"
        case _:
            return damaged(name)
    return LedgerError(f"Cannot write the ledger {name}: {cause}")


def damaged(name: str) -> LedgerError:
    return LedgerError(f"The ledger {name} is damaged, so what it has spent is unknown. Restore it from a backup")
