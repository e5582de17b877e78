import hashlib
import json
import os
import pickle
import signal
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from datetime import date
from fractions import Fraction
from pathlib import Path

import pytest

import typedp as dp
from tests.core.samples import Person, count_at, count_edges, idle, people
from typedp.core import ledger, ledger_file, ledger_tables
from typedp.core.account import Amounts
from typedp.core.errors import LedgerError

# Never change this text: ledgers like it exist, and every later release must open them.
FORMAT_1 = """
PRAGMA application_id = 1954104400;
PRAGMA user_version = 1;
CREATE TABLE budget (
    identity TEXT NOT NULL, currency TEXT NOT NULL, amount TEXT NOT NULL, delta TEXT NOT NULL,
    units TEXT NOT NULL, digest TEXT NOT NULL);
CREATE TABLE charges (
    id INTEGER PRIMARY KEY, time TEXT NOT NULL, analysis TEXT NOT NULL, amount TEXT NOT NULL, delta TEXT NOT NULL);
INSERT INTO budget VALUES ('0123456789abcdef0123456789abcdef', 'epsilon', '3/2', '1/1000000', 'row',
    '764da85137cfb7683c088a53d75eb95627d55cf7fefdbb7a515647d7de6ecbac');
INSERT INTO charges VALUES (1, '2026-01-05T09:30:00+00:00', 'summary', '1', '0');
INSERT INTO charges VALUES (2, '2026-01-06T14:00:00+00:00', 'by_state', '1/3', '1/4000000');
"""

CHILD = """
import os, sys, urllib.parse  # pathlib loads it late, when the child may no longer read it
from typedp import Budget, BudgetExceeded, LedgerError, analysis
import typedp.core.ledger

@analysis(epsilon="eps")
def announce(eps, wait=False):
    print("started", flush=True)
    if wait:
        sys.stdin.read()

path = sys.argv[1]
"""


def child(code, path):
    command = [sys.executable, "-B", "-c", CHILD + code, str(path)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def race(code, path):
    racers = [child(f'print("ready", flush=True)\nsys.stdin.readline()\n{code}', path) for _ in range(3)]
    assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 3
    for racer in racers:
        print(file=racer.stdin, flush=True)
    started = sum(racer.communicate()[0].count("started") for racer in racers)
    assert [racer.returncode for racer in racers] == [0] * 3
    return started


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def files(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.fixture
def path(tmp_path):
    """A ledger of epsilon 1 that has paid 0.25 and 0.5."""
    budget = dp.Budget(epsilon=1, ledger=tmp_path / "a.ledger")
    budget.run(idle, 0.25)
    budget.run(idle, 0.5)
    return tmp_path / "a.ledger"


def refuse(path, words, **limit):
    before = files(path.parent)
    with pytest.raises(LedgerError, match=words):
        dp.Budget(**(limit or {"epsilon": 1}), ledger=path)
    assert files(path.parent) == before


def test_a_ledger_of_format_1_opens_and_takes_charges(tmp_path):
    execute(path := tmp_path / "old.ledger", FORMAT_1)
    budget = dp.Budget(epsilon=1.5, delta=1e-6, ledger=path)
    assert budget.remaining == dp.Approx(Fraction(1, 6), Fraction(3, 4_000_000))
    with pytest.raises(dp.PrivacyError, match="counts row privacy"):
        budget.run(count_edges, dp.graph([(1, 2)], dp.Edge), 0.1)
    budget.run(count_at, people(), Fraction(1, 6))
    assert [charge.analysis for charge in ledger.read_ledger(path).charges] == ["summary", "by_state", "count_at"]


def test_the_digests_are_the_documented_ones(path):
    def digest(*fields):
        return hashlib.sha256(json.dumps(fields).encode()).hexdigest()

    dp.Budget(epsilon=1, ledger=path).once("May").run(idle, 0.125)
    with closing(sqlite3.connect(path)) as database:
        (budget,), charges, (result,) = (
            database.execute(f"SELECT * FROM {table}").fetchall() for table in ("budget", "charges", "results")
        )
    previous = ""
    for *fields, own in charges:
        assert digest(previous, *fields) == (previous := own)
    assert budget[6:] == ("7/8", "0", 3, previous, digest(*budget[:-1]))
    assert (*result[:2], result[-1]) == (3, "null", digest(*result[:-1]))


def test_a_later_budget_continues_the_total(path):
    with pytest.raises(dp.BudgetExceeded, match=r"needs epsilon 0.5, but 0.25 of 1 is left in .*a\.ledger"):
        dp.Budget(epsilon=1, ledger=path).run(idle, 0.5)


def test_a_pickled_budget_draws_on_the_same_file_from_any_folder(path, monkeypatch):
    monkeypatch.chdir(path.parent)
    budget = dp.Budget(epsilon=1, ledger=path.name)
    monkeypatch.chdir(path.parent.parent)
    pickle.loads(pickle.dumps(budget)).run(idle, 0.25)
    assert budget.remaining.epsilon == 0


@pytest.mark.parametrize("name", ["a b?mode=memory#%41.ledger", ":memory:", "naïve", "n" * 240])
def test_any_file_name_is_just_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    dp.Budget(epsilon=1, ledger=name).run(idle, 1)
    assert list(files(tmp_path)) == [name]
    assert dp.Budget(epsilon=1, ledger=name).remaining.epsilon == 0


def test_processes_that_race_to_create_and_spend_never_overdraw(tmp_path):
    code = """
budget = Budget(epsilon=1, ledger=path)
for _ in range(15):
    try:
        budget.run(announce, 0.05)
    except BudgetExceeded:
        pass
"""
    assert race(code, tmp_path / "a.ledger") == 20
    assert dp.Budget(epsilon=1, ledger=tmp_path / "a.ledger").remaining.epsilon == 0
    assert list(files(tmp_path)) == ["a.ledger"]


def test_a_killed_run_refunds_nothing(path):
    with child("Budget(epsilon=1, ledger=path).run(announce, 0.125, wait=True)", path) as victim:
        assert victim.stdout.readline() == "started\n"
        victim.kill()
    assert victim.returncode == -signal.SIGKILL
    assert dp.Budget(epsilon=1, ledger=path).remaining.epsilon == 0.125


def test_a_kill_among_rapid_charges_leaves_every_started_run_paid(path):
    code = "budget = Budget(epsilon=1, ledger=path)\nwhile True: budget.run(announce, 1e-6)"
    with child(code, path) as victim:
        started = [victim.stdout.readline() for _ in range(20)]
        victim.kill()
        started += victim.stdout.readlines()
    paid = (dp.Budget(epsilon=1, ledger=path).spent.epsilon - Fraction(3, 4)) * 10**6
    assert set(started) == {"started\n"}
    assert paid - len(started) in (0, 1)


@pytest.mark.parametrize("limit", [{"epsilon": 2}, {"epsilon": 0.9}, {"epsilon": 1, "delta": 1e-9}, {"rho": 1}])
def test_another_limit_is_refused(path, limit):
    refuse(path, "has the limit epsilon 1, not", **limit)


@pytest.mark.parametrize(
    "damage",
    [
        "DELETE FROM charges WHERE id = 2",
        "DELETE FROM budget",
        "DROP TABLE charges",
        "UPDATE charges SET amount = '1/5' WHERE id = 1",
        "UPDATE charges SET amount = '1/0'",
        "UPDATE charges SET amount = x'ff'",
        "UPDATE budget SET units = 'node'",
        "PRAGMA user_version = 0",
    ],
)
def test_edited_contents_are_refused(path, damage):
    execute(path, damage)
    refuse(path, "is damaged")


@pytest.mark.parametrize("length", [0, 1, 50, 100, 4096, 8192, 12_000])
def test_a_truncated_file_is_refused(path, length):
    os.truncate(path, length)
    refuse(path, "is damaged|not a typedp ledger")


@pytest.mark.parametrize("mask", [0x01, 0x80])
def test_no_flipped_bit_changes_the_balance_or_escapes_as_another_error(path, mask):
    whole, refused = path.read_bytes(), 0
    for place in (place for place, byte in enumerate(whole) if byte or place % 4096 < 120):
        damaged = whole[:place] + bytes([whole[place] ^ mask]) + whole[place + 1 :]
        path.write_bytes(damaged)
        try:
            assert dp.Budget(epsilon=1, ledger=path).remaining.epsilon == 0.25
        except LedgerError:
            refused += 1
        assert path.read_bytes() == damaged
    assert refused > 300


def test_a_foreign_file_is_refused(tmp_path):
    (tmp_path / "notes.txt").write_text("Not a database, but long enough to have a header. " * 9)
    execute(tmp_path / "other.db", "CREATE TABLE budget (amount); INSERT INTO budget VALUES (1)")
    refuse(tmp_path / "notes.txt", "not a typedp ledger")
    refuse(tmp_path / "other.db", "not a typedp ledger")


def test_a_newer_format_is_refused(path):
    execute(path, f"PRAGMA user_version = {ledger_tables.FORMAT_VERSION + 1}")
    refuse(path, "newer format")


@pytest.mark.parametrize("place", [".", "missing/a.ledger", "a.ledger/b.ledger", "n" * 300])
def test_a_path_that_can_hold_no_ledger_is_refused(path, place):
    with pytest.raises(LedgerError, match=r"not a file|Cannot create"):
        dp.Budget(epsilon=1, ledger=path.parent / place)
    assert list(files(path.parent)) == [path.name]


def test_an_open_budget_notices_a_lost_or_replaced_file(path):
    budget = dp.Budget(epsilon=1, ledger=path)
    path.unlink()
    with pytest.raises(LedgerError, match="There is no ledger"):
        budget.run(idle, 0.1)
    dp.Budget(epsilon=1, ledger=path)
    with pytest.raises(LedgerError, match="was replaced"):
        budget.run(idle, 0.1)


def test_a_lock_that_is_never_given_up_is_an_error(path, monkeypatch):
    budget = dp.Budget(epsilon=1, ledger=path)
    monkeypatch.setattr(ledger_file, "_WAIT_SECONDS", 0.01)
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(LedgerError, match="locked"):
            budget.run(idle, 0.1)
    assert budget.remaining.epsilon == 0.25


TRY_BOTH = """
for name in (path, path + ".new"):
    try:
        Budget(epsilon=1, ledger=name).run(announce, 0.125)
    except LedgerError as error:
        print(error)
"""


def test_a_full_disk_is_refused_before_the_run(path):
    before = files(path.parent)
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (2048, 2048))"
    old, new = child(limit + TRY_BOTH, path).communicate()[0].splitlines()
    assert "the disk is full" in old and "the disk is full" in new
    assert files(path.parent) == before


@pytest.mark.parametrize(("file_mode", "folder_mode"), [(0o444, 0o555), (0o666, 0o555), (0o000, 0o000)])
def test_a_read_only_ledger_is_refused_before_the_run(path, file_mode, folder_mode):
    """Root may write anywhere, so the child gives that up, in a folder that anyone can reach."""
    with tempfile.TemporaryDirectory() as name:
        (copy := Path(name, "a.ledger")).write_bytes(before := path.read_bytes())
        copy.chmod(file_mode)
        copy.parent.chmod(folder_mode)
        old, new = child("if os.getuid() == 0: os.setuid(65534)" + TRY_BOTH, copy).communicate()[0].splitlines()
        copy.parent.chmod(0o700)
        copy.chmod(0o600)
        assert "read-only" in old or "Permission denied" in old
        assert "Permission denied" in new
        assert files(copy.parent) == {"a.ledger": before}


def test_a_charge_records_its_arguments_user_and_code(tmp_path):
    @dp.analysis(epsilon=1)
    def since(visits: dp.UserTable[Person], day: date, states: list[str], most: int = 3) -> None:
        pass

    visits = dp.table({"age": [1], "state": ["CA"]}, Person, user=Person.age)
    dp.Budget(epsilon=1, ledger=tmp_path / "a").run(since, visits, date(2026, 1, 31), ["CA"])
    (charge,) = ledger.read_ledger(tmp_path / "a").charges
    assert charge.arguments == {"day": "2026-01-31", "states": "['CA']", "most": "3"}
    assert list(map(str, charge.users)) == ["Person.age"] and len(charge.code) == 64


def lengthen(path, count):
    with ledger_file.transaction(path, "", write=True) as database:
        tables = ledger_tables.Tables(database, "")
        free = ledger_tables.Charge("2026", "idle", Amounts(Fraction(0), Fraction(0)))
        tables.append(tables.totals(recent=1), [free] * count)


def test_a_charge_does_no_more_work_after_a_long_history(path, monkeypatch):
    def connect(*arguments):
        (database := original(*arguments)).set_progress_handler(lambda: steps.append(1), 1)
        return database

    original, steps, counts = ledger_file._connect, [], []
    monkeypatch.setattr(ledger_file, "_connect", connect)
    for count in (100, 3000):
        lengthen(path, count)
        steps.clear()
        dp.Budget(epsilon=1, ledger=path).once(str(count)).run(idle, 0.125)
        counts.append(len(steps))
    assert 0 < counts[1] < 1.05 * counts[0]


@pytest.mark.parametrize("damage", ["UPDATE charges SET amount = '0' WHERE id = 1", "DELETE FROM charges WHERE id = 9"])
def test_damage_to_an_old_charge_refunds_nothing_and_is_found_in_the_whole_history(path, damage):
    lengthen(path, 200)
    execute(path, damage)
    assert dp.Budget(epsilon=1, ledger=path).remaining.epsilon == 0.25
    with pytest.raises(LedgerError, match="is damaged"):
        ledger.read_ledger(path)


KILLED_AT_EACH_STATEMENT = """
import itertools, shutil, signal
from typedp.core import ledger_file

def connect(*arguments, original=ledger_file._connect):
    database = original(*arguments)
    database.execute("PRAGMA cache_size = 1")  # so that changed pages reach the file before the commit
    database.set_trace_callback(lambda _: next(statements) == last and os.kill(os.getpid(), signal.SIGKILL))
    return database

ledger_file._connect = connect
for last in itertools.count():
    shutil.copy(path, copy := f"{path}.{last}")
    if os.fork() == 0:
        statements = itertools.count()
        Budget(epsilon=1.5, delta=1e-6, ledger=copy).once("May").run(announce, 0.125)
        os._exit(0)
    if os.wait()[1] != signal.SIGKILL:
        break
"""


def test_a_kill_at_any_statement_of_the_migration_leaves_one_whole_format(tmp_path):
    execute(path := tmp_path / "old", FORMAT_1)
    child(KILLED_AT_EACH_STATEMENT, path).communicate()
    assert any(tmp_path.glob("*-journal"))
    states = set()
    for copy in [copy for copy in tmp_path.glob("old.*") if copy.suffix[1:].isdigit()]:
        history = ledger.read_ledger(copy)
        states.add((history.version, history.totals.spent.amount - Fraction(4, 3), len(history.results)))
        dp.Budget(epsilon=1.5, delta=1e-6, ledger=copy).run(idle, 0.01)
    assert states == {(1, 0, 0), (2, Fraction(1, 8), 0), (2, Fraction(1, 8), 1)}


def test_processes_that_race_to_migrate_and_to_use_keys_run_each_key_once(tmp_path):
    code = """
from typedp import AlreadyReleased
for key in "abcdefgh":
    try:
        Budget(epsilon=1.5, delta=1e-6, ledger=path).once(key).run(announce, 0.01)
    except AlreadyReleased:
        pass
"""
    execute(path := tmp_path / "old", FORMAT_1)
    assert race(code, path) == 8
    history = ledger.read_ledger(path)
    assert (history.totals.spent.amount, sorted(history.results)) == (Fraction(4, 3) + Fraction(8, 100), [*"abcdefgh"])


def test_reading_or_a_refusal_leaves_format_1_as_it_is(tmp_path):
    execute(path := tmp_path / "old", FORMAT_1)
    before = files(tmp_path)
    with pytest.raises(dp.BudgetExceeded):
        dp.Budget(epsilon=1.5, delta=1e-6, ledger=path).run(idle, 1)
    assert ledger.read_ledger(path).version == 1 and files(tmp_path) == before


def test_making_a_ledger_is_announced_and_can_be_forbidden(tmp_path, capsys):
    refuse(path := tmp_path / "a.ledger", "There is no ledger", epsilon=1, create=False)
    for create in (True, True, False):
        dp.Budget(epsilon=1, ledger=path, create=create)
    assert capsys.readouterr().err == f"typedp: made a new ledger {path}, with the limit epsilon 1\n"


def test_waiting_is_announced_and_can_be_interrupted(path):
    code = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)
sys.stderr = sys.stdout
try:
    Budget(epsilon=1, ledger=path).run(announce, 0.125)
except KeyboardInterrupt:
    print("interrupted")
"""
    with closing(sqlite3.connect(path, isolation_level=None)) as other:
        other.execute("BEGIN EXCLUSIVE")
        waiting = child(code, path)
        assert "waiting for the ledger" in waiting.stdout.readline()
        waiting.send_signal(signal.SIGINT)
        assert waiting.communicate(timeout=30)[0] == "interrupted\n"
    assert dp.Budget(epsilon=1, ledger=path).remaining.epsilon == 0.25


def test_the_journal_of_a_deleted_ledger_does_not_reach_a_new_one(path):
    code = """
import sqlite3
database = sqlite3.connect(path, isolation_level=None)
database.executescript("PRAGMA cache_size = 1; BEGIN; DELETE FROM budget; UPDATE charges SET time = zeroblob(99999)")
os._exit(0)
"""
    child(code, path).communicate()
    path.unlink()
    assert list(files(path.parent)) == ["a.ledger-journal"]
    dp.Budget(epsilon=2, ledger=path).run(idle, 0.5)
    assert ledger.read_ledger(path).totals.left.amount == 1.5


def test_a_home_folder_and_thousands_of_digits(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    long = Fraction(7**6000, 7**6000 * 2 + 1)
    dp.Budget(epsilon=1 + long, ledger="~/a.ledger").once("May").run(idle, long)
    budget = dp.Budget(epsilon=1 + long, ledger=tmp_path / "a.ledger", create=False)
    assert budget.remaining.epsilon == 1 and "0.5" in str(budget.receipt)


def test_writes_are_flushed_through_the_drives_cache(path):
    with ledger_file.transaction(path, "", write=True) as database:
        assert [database.execute(f"PRAGMA {name}").fetchone() for name in ("fullfsync", "synchronous")] == [(1,), (3,)]


def test_a_forked_child_that_would_hang_is_refused_before_the_charge(path):
    code = """
import signal, typedp as dp
from typedp.core import forks
forks._PATIENCE_SECONDS = 0.5

class Point(dp.Schema):
    x: dp.Col[int]

points = dp.table({"x": [1, 2]}, Point).where(Point.x > 1)
budget = Budget(epsilon=1, ledger=path)
budget.run(dp.stats.median, points, Point.x.clip(0, 9), epsilon=0.125)
if os.fork() == 0:
    signal.alarm(30)
    try:
        budget.run(dp.stats.median, points, Point.x.clip(0, 9), epsilon=0.125)
    except dp.PrivacyError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
"""
    assert "would hang in this forked child" in child(code, path).communicate()[0]
    assert dp.Budget(epsilon=1, ledger=path).remaining.epsilon == 0.125
