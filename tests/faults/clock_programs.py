"""Analyses that read a clock. Those that are named ok_ are sound."""

import textwrap

from tests.faults.projects import HEAD

IMPORTS = "import contextlib, datetime as dt, functools, logging, os, time, timeit\nfrom typing import Any\n"
WORK = "n = dp.laplace(rows.count(), epsilon=0.5)\n"


def study(body, before=""):
    head = "\n@dp.analysis(epsilon=1)\ndef study(rows: dp.Table[Person]) -> object:\n"
    return f"{IMPORTS}{HEAD}{before}\n{head}{textwrap.indent(body, '    ')}\n"


def late(value, before="", first=""):
    return study(f"{first}\n{WORK}return n, {value}  # E: dp-leak", before)


def sound(value, before="", first=""):
    return study(f"{first}\n{WORK}return n, {value}", before)


TIMED = """
def timed(function):
    @functools.wraps(function)
    def wrapper(*args):
        start = time.perf_counter()
        result = function(*args)
        {}
    return wrapper

@timed
def rounded(count):
    return round(count, -1)
"""
RECORD = "from dataclasses import dataclass, field\n@dataclass\nclass Result:\n    n: int\n    at: Any = field({})\n"
CASES = {
    "alias": late("now()", "now = time.perf_counter"),
    "module_alias": late("t.monotonic_ns()", "import time as t"),
    "star_import": late("process_time()", "from time import *"),
    "import_in_the_body": late("clock()", first="from time import perf_counter as clock"),
    "chosen_clock": late("now()", 'now = time.time if os.name == "nt" else time.monotonic'),
    "clock_by_name": late("getattr(time, NAME)()", 'NAME = os.environ["CLOCK"]'),
    "clock_in_a_dict": late('CLOCKS["wall"]()', 'CLOCKS = {"wall": time.time}'),
    "default_argument": late("read()", "def read(clock=time.monotonic):\n    return clock()"),
    "class_attribute": late("Timer().clock()", "class Timer:\n    clock = staticmethod(time.perf_counter)"),
    "partial": late("now()", "now = functools.partial(dt.datetime.now, dt.UTC)"),
    "lambda_": late("elapsed()", first="start = time.time()\nelapsed = lambda: time.time() - start"),
    "duration_in_text": late(
        'f"{(dt.datetime.now() - start).total_seconds():.1f}s"', first="start = dt.datetime.now()"
    ),
    "timestamp": late("dt.datetime.now(dt.UTC).timestamp()"),
    "pandas": late('pd.Timestamp("now")', "import pandas as pd  # type: ignore"),
    "numpy": late('np.datetime64("now")', "import numpy as np"),
    "subclass": late("Moment.now()", "class Moment(dt.datetime): ..."),
    "through_an_instance": late("START.now() - START", "START = dt.datetime.now()"),
    "process_monitor": late("PROCESS.memory_info().rss", "import psutil  # type: ignore\nPROCESS = psutil.Process()"),
    "progress_bar": late('bar.format_dict["elapsed"]', "from tqdm import tqdm  # type: ignore", "bar = tqdm(total=1)"),
    "property": late(
        "WATCH.seconds",
        "class Watch:\n    @property\n    def seconds(self):\n        return time.time()\nWATCH = Watch()",
    ),
    "text_of_a_stopwatch": late(
        'f"{Watch()}"', "class Watch:\n    def __str__(self):\n        return str(time.time())"
    ),
    "field_factory": late("Result(n)", RECORD.format("default_factory=time.time")),
    "field_lambda": late("Result(n)", RECORD.format("default_factory=lambda: dt.datetime.now(dt.UTC)")),
    "decorator": late("rounded(n)", TIMED.format("return result, time.perf_counter() - start")),
    "global_list": late("mark(), MARKS", "MARKS: Any = []\ndef mark():\n    MARKS.append(time.time())"),
    "generator": late("next(laps)", "def ticks():\n    while True:\n        yield time.time()", "laps = ticks()"),
    "seed": late("random.Random(time.time()).random()", "import random"),
    "in_finally": study(
        "result: dict[str, float] = {}\ntry:\n    result['n'] = dp.laplace(rows.count(), epsilon=1)\n"
        "    return result  # E: dp-leak\nfinally:\n    result['end'] = time.time()"
    ),
    "other_module": {
        "CASE_timing.py": "from time import perf_counter as _now\n\ndef since(start):\n    return _now() - start\n",
        "CASE.py": late("since(0)", "from CASE_timing import since"),
    },
    "ok_start_of_the_program": sound("STARTED", "STARTED = time.time()"),
    "ok_today": sound("dt.date.today().isoformat(), dt.datetime.now(dt.UTC).date(), dt.datetime.today().year"),
    "ok_day_in_text": sound('f"{dt.datetime.now():%Y-%m-%d}"'),
    "ok_day_in_a_zone": sound("dt.datetime.now(dt.UTC).astimezone().date()"),
    "ok_a_month_ago": sound("(dt.datetime.now() - dt.timedelta(days=30)).date()"),
    "ok_midnight": sound("pd.Timestamp.now().normalize()", "import pandas as pd  # type: ignore"),
    "ok_given_moment": sound('time.strftime("%H", time.gmtime(0)), dt.datetime.fromtimestamp(0)'),
    "ok_sleep": study(f"{WORK}time.sleep(0.1)\nreturn n"),
    "ok_stamp_first": sound("stamp", first="logging.info('start')\nstamp = dt.datetime.now().isoformat()"),
    "ok_decorator_that_logs": sound(
        "rounded(n)", TIMED.format("logging.info('%s', time.perf_counter() - start)\n        return result")
    ),
    "ok_kept_for_the_owner": study(f"{WORK}MARKS.append(time.time())\nreturn n", "MARKS: list[float] = []"),
    "ok_written_to_a_log": study(f"{WORK}with open('log', 'a') as log:\n    log.write(time.ctime())\nreturn n"),
    "ok_in_finally": study(
        "start = time.time()\ntry:\n    return dp.laplace(rows.count(), epsilon=1)\n"
        "finally:\n    logging.info('%s', time.time() - start)"
    ),
    "ok_each_round": study(
        "counts = []\nfor _ in range(2):\n    start = time.time()\n"
        "    counts.append(dp.laplace(rows.count(), epsilon=0.5))\n    print(time.time() - start)\nreturn counts"
    ),
    "ok_progress_bar": study(
        "return [dp.laplace(rows.count(), epsilon=0.5), [n for n in tqdm(range(2))]]",
        "from tqdm import tqdm  # type: ignore",
    ),
    "ok_field_of_today": sound("Result(n)", RECORD.format("default_factory=dt.date.today")),
}
