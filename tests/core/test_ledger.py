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
from fractions import Fraction
from pathlib import Path

import pytest

import typedp as dp
from tests.core.samples import count_at, count_edges, idle, people
from typedp.core import ledger, ledger_file, ledger_tables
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
print("ready", flush=True)
sys.stdin.readline()
budget = Budget(epsilon=1, ledger=path)
for _ in range(15):
    try:
        budget.run(announce, 0.05)
    except BudgetExceeded:
        pass
"""
    racers = [child(code, tmp_path / "a.ledger") for _ in range(3)]
    assert [racer.stdout.readline() for racer in racers] == ["ready\n"] * 3
    for racer in racers:
        print(file=racer.stdin, flush=True)
    assert sum(racer.communicate()[0].count("started") for racer in racers) == 20
    assert [racer.returncode for racer in racers] == [0] * 3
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
