"""Releases without noise on made-up rows, so that a test sees exactly what the calls contributed."""

import shutil

import pytest

import typedp as dp
from typedp import testing, untrusted

# Generous, so that an honest call makes its deadline on a busy machine.
SECONDS = 0.25

needs_bubblewrap = pytest.mark.skipif(shutil.which("bwrap") is None, reason="bubblewrap is not installed")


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
