"""Releases without noise on made-up rows, so that a test sees exactly what the calls contributed."""

import shutil

import pytest

import typedp as dp
from typedp import testing, untrusted

SECONDS = 0.25

needs_bubblewrap = pytest.mark.skipif(shutil.which("bwrap") is None, reason="bubblewrap is not installed")


class Clock:
    """Moves only by sleeping."""

    now = 0.0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += max(seconds, 1e-12)


class Row(dp.Schema):
    name: dp.Col[str]
    value: dp.Col[int]


def columns(rows):
    return {"name": [name for name, _ in rows], "value": [value for _, value in rows]}


def named(*names):
    return testing.table(columns([(name, 1) for name in names]), Row)


def by_user(rows):
    return testing.table(columns(rows), Row, user=Row.name)


def program(function, seconds=SECONDS, **limits):
    return untrusted.Program(function, seconds=seconds, reading_seconds=0.1, **limits)


def noiseless(release, table, program, **arguments):
    analysis = dp.analysis(epsilon=1)(lambda table: release(table, program, epsilon=1, **arguments))
    return testing.run_noiseless(analysis, table)


def sums(table, program, **arguments):
    return noiseless(untrusted.map_reduce, table, program, **arguments)


def mean(table, program, **arguments):
    return noiseless(untrusted.sample_and_aggregate, table, program, **arguments)
