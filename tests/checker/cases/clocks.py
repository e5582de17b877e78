"""A clock that is read after private work has begun may be logged, and must not reach the result."""

from __future__ import annotations

import logging
import os
import resource
import time
import timeit
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import date, datetime, timedelta
from time import perf_counter as tick

import typedp as dp
from common import STATES, Person, half_count

log = logging.getLogger(__name__)


class Visit(dp.Schema):
    day: dp.Col[date]


@dp.analysis(epsilon=1)
def bad_duration(people: dp.Table[Person]) -> tuple[int, float]:  # dp-leak
    start = time.time()
    count = half_count(people)
    return count, time.time() - start  # E: dp-leak


@dp.analysis(epsilon=1)
def ok_logged_duration(people: dp.Table[Person]) -> tuple[int, float]:
    start = now = time.time()
    count = half_count(people)
    now = time.time()
    log.info("took %s", now - start)
    if now - start > 10:
        print(f"slow, at {datetime.now()}")
    return count + half_count(people), start


@dp.analysis(epsilon=1)
def bad_without_any_release(people: dp.Table[Person]) -> str:  # dp-leak
    people.where(Person.age > 90).count()
    return datetime.now().isoformat()  # E: dp-leak


@dp.analysis(epsilon=1)
def ok_stamp_before_the_work(people: dp.Table[Person], title: str) -> object:
    title = title.strip()
    return {"title": title, "at": datetime.now(), "count": half_count(people)}


@dp.analysis(epsilon=1)
def ok_days(visits: dp.Table[Visit]) -> object:
    total = dp.laplace(visits.count(), epsilon=0.5)
    recent = dp.laplace(visits.where(Visit.day > date.today() - timedelta(30)).count(), epsilon=0.5)
    now = datetime.now()
    return total, recent, now.year, now.date(), now.strftime("%d %B %Y"), time.strftime("%Y-%m-%d")


@dp.analysis(epsilon=1)
def bad_time_of_day(people: dp.Table[Person]) -> object:  # dp-leak
    return half_count(people), time.strftime("%H:%M:%S")  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_other_clocks(people: dp.Table[Person], which: int) -> object:  # dp-leak
    half_count(people)
    if which == 0:
        return os.times().user  # E: dp-leak
    if which == 1:
        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss  # E: dp-leak
    return timeit.default_timer()  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_branch(people: dp.Table[Person]) -> str:  # dp-leak
    deadline, size = tick() + 1, "small"
    half_count(people)
    if tick() > deadline:
        size = "large"
    return size  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_earlier_round(people: dp.Table[Person]) -> list[float]:  # dp-leak
    starts = []
    for _ in range(2):
        starts.append(tick())
        half_count(people)
    return starts  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_rounds_until_a_deadline(people: dp.Table[Person], deadline: float) -> int:  # dp-leak
    rounds = 0
    for _ in range(100):
        dp.laplace(people.count(), epsilon=0.01)  # E: dp-leak
        if tick() > deadline:
            break
        rounds += 1
    return rounds


@dp.analysis(epsilon=1)
def bad_argument_of_a_release(people: dp.Table[Person]) -> None:  # dp-leak
    half_count(people)
    dp.laplace(people.sum(Person.age.clip(0, time.monotonic_ns() % 100)), epsilon=0.5)  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_error(people: dp.Table[Person], deadline: float) -> int:  # dp-leak
    count = half_count(people)
    if tick() > deadline:  # E: dp-leak
        raise TimeoutError
    return count


def since(start: float) -> float:
    return tick() - start


@dp.analysis(epsilon=1)
def bad_helper(people: dp.Table[Person]) -> dict[str, float]:  # dp-leak
    result = {"count": float(half_count(people))}
    result["seconds"] = since(0)
    return result  # E: dp-leak


@dp.analysis(epsilon=1)
def ok_same_helper_before_and_after(people: dp.Table[Person]) -> tuple[float, int]:
    start, count = since(0), half_count(people)
    print(since(start))
    return start, count


class Stopwatch:
    def __enter__(self) -> Stopwatch:
        self.start = tick()
        return self

    def __exit__(self, *failure: object) -> None:
        self.seconds = tick() - self.start


@dp.analysis(epsilon=1)
def bad_stopwatch(people: dp.Table[Person]) -> float:  # dp-leak
    with Stopwatch() as watch:
        half_count(people)
    return watch.seconds  # E: dp-leak


@contextmanager
def timed(step: str) -> Iterator[dict[str, float]]:
    times = {"start": tick()}
    yield times
    times["end"] = tick()
    log.info("%s: %s", step, times)


@dp.analysis(epsilon=1)
def bad_context_manager(people: dp.Table[Person]) -> object:  # dp-leak
    with timed("count") as times:
        half_count(people)
    return times  # E: dp-leak


@dp.analysis(epsilon=1)
def ok_context_manager_that_logs(people: dp.Table[Person]) -> int:
    with timed("count"):
        return half_count(people)


@dp.analysis(epsilon=0.5)
def stamped(people: dp.Table[Person]) -> tuple[float, int]:
    return time.time(), half_count(people)


@dp.analysis(epsilon=1)
def bad_stamp_of_a_second_step(people: dp.Table[Person]) -> object:  # dp-leak
    first = half_count(people)
    return first, stamped(people)  # E: dp-leak


@dp.analysis(epsilon=0.5)
def stamped_part(people: dp.Table[Person]) -> tuple[float, int]:
    return time.time(), half_count(people)


@dp.analysis(epsilon=1)
def bad_stamp_of_each_part(people: dp.Table[Person]) -> object:  # dp-leak
    return people.partition(Person.state, STATES).map(stamped_part)  # E: dp-leak


def ok_the_owner_times_a_run(people: dp.Table[Person]) -> tuple[int, float]:
    start = tick()
    return dp.Budget(epsilon=1).run(half_count, people), since(start)
