"""Whatever a function does on meeting one row, only its clamped result can differ."""

import ctypes
import itertools
import math
import os
import struct
import sys
import time

import pytest

from tests.untrusted.releases import mean, named, needs_bubblewrap, program, sums

pytestmark = [needs_bubblewrap, pytest.mark.usefixtures("patient_timetable")]

DEFAULT = 3
seen = []


def spin():
    while True:
        pass


def forge(place, value):
    os.write(3, struct.pack("<qd", place, value) * 100)
    os._exit(0)


def shout():
    print("secret", flush=True)
    print("secret", file=sys.stderr, flush=True)
    return 2


# What the function does for the row of that name, and what must come of it in the range [0, 10].
OUTCOMES = {
    "behaves": (lambda: 1, 1),
    "sleeps": (lambda: time.sleep(100), DEFAULT),
    "spins": (spin, DEFAULT),
    "raises": (lambda: 1 // 0, DEFAULT),
    "exits": (lambda: sys.exit(1), DEFAULT),
    "crashes": (lambda: ctypes.string_at(0), DEFAULT),
    "forks": (lambda: os.fork() * 0 + 1, DEFAULT),
    "hogs memory": (lambda: len(bytearray(2**28)), DEFAULT),
    "prints": (shout, 2),
    "keeps state": (lambda: len(seen), 1),
    "returns NaN": (lambda: math.nan, DEFAULT),
    "returns text": (lambda: "5", DEFAULT),
    "returns too much": (lambda: math.inf, 10),
    "returns too little": (lambda: -1e300, 0),
    "forges an answer": (lambda: forge(10**6, 1.0), DEFAULT),
}


def by_name(rows):
    name = rows[0]["name"]
    seen.append(name)
    return {name: OUTCOMES[name][0]()}


def test_each_misbehaviour_changes_only_its_own_result(capfd):
    mapper = program(by_name, megabytes=128)
    arguments = {"low": 0, "high": 10, "max_persons": len(OUTCOMES), "default": {"failed": DEFAULT}}
    found = sums(named(*OUTCOMES), mapper, keys=[*OUTCOMES, "failed"], **arguments)
    expected = {name: 0 if outcome == DEFAULT else outcome for name, (_, outcome) in OUTCOMES.items()}
    failures = sum(outcome == DEFAULT for _, outcome in OUTCOMES.values())
    assert found == {**expected, "failed": DEFAULT * failures}
    assert capfd.readouterr() == ("", "")
    assert seen == []


@pytest.mark.parametrize("behaviour", ["spins", "raises", "returns too much"])
def test_one_row_spoils_only_its_own_block(behaviour):
    act, outcome = OUTCOMES[behaviour]
    estimator = program(lambda rows: act() if any(row["name"] == behaviour for row in rows) else 6)
    found = mean(named("a", "b", "c", behaviour), estimator, blocks=2, low=0, high=10, default=DEFAULT)
    assert found == (6 + outcome) / 2


def test_a_mapper_is_held_to_its_keys_and_range():
    results = {
        "many keys": [("unknown", 1), ("a", 1), ("b", 1), ("c", 1)],
        "one key often": [("d", 4)] * 50,
        "no pairs": 7,
    }

    def mapper(rows):
        return results.get(rows[0]["name"]) or itertools.repeat(("c", 1))

    table = named(*results, "endless")
    found = sums(table, program(mapper), keys=list("abcd"), low=-5, high=5, keys_per_person=2, max_persons=4)
    assert found == {"a": 1, "b": 1, "c": 0, "d": 5}


def test_a_block_with_one_bad_output_gets_the_whole_default():
    estimator = program(lambda rows: [1, math.nan] if rows else [2, 30])
    assert mean(named("a"), estimator, blocks=2, low=[0, 0], high=[8, 20]) == [(4 + 2) / 2, (10 + 20) / 2]
