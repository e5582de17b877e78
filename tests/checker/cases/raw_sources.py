"""What was given to a loader is raw. So is what it was cut from, and whatever is computed from either."""

from __future__ import annotations

import argparse
import csv
import functools
import itertools
import json
import logging
import random
import sys
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import networkx as nx  # type: ignore[import-untyped]
import numpy as np
import polars as pl

import typedp as dp
from common import STATES, Person

log = logging.getLogger(__name__)
EVERYONE = pl.read_csv("people.csv")
FRAME = EVERYONE.filter(pl.col("state").is_in(STATES))
PEOPLE = dp.table(FRAME, Person)
OLDEST = int(FRAME["age"].to_numpy().max())
CENSUS_SIZE = dp.public(len(FRAME), reason="The census office publishes the size")
SETTINGS: dict[str, Any] = {"frame": FRAME, "title": "Ages"}
NETWORK = nx.karate_club_graph()
FRIENDS = dp.graph(NETWORK, dp.Node)
log.info("loaded %d rows", len(FRAME))


@dp.analysis(epsilon=1)
def by_state(people: dp.Table[Person], states: Sequence[str]) -> dict[str, int]:
    return dp.laplace(people.count_by(Person.state, states), epsilon=1)


def run(people: dp.Table[Person], states: Sequence[str]) -> object:
    return dp.Budget(epsilon=1).run(by_state, people, states)


# Read in an analysis


@dp.analysis(epsilon=1)
def bad_frame_as_divisor(people: dp.Table[Person]) -> float:  # dp-leak
    size = len(FRAME)  # E: dp-leak
    return dp.laplace(people.sum(Person.age.clip(0, 100)), epsilon=1) / size


@dp.analysis(epsilon=1)
def bad_frame_that_it_was_cut_from(people: dp.Table[Person]) -> object:  # dp-leak
    return dp.laplace(people.count_by(Person.state, EVERYONE["state"].unique()), epsilon=1)  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_computed_bound(people: dp.Table[Person]) -> int:  # dp-leak
    return dp.laplace(people.sum(Person.age.clip(0, OLDEST)), epsilon=1)  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_default(people: dp.Table[Person], top: int = OLDEST) -> int:  # E: dp-leak  # dp-leak
    return dp.laplace(people.sum(Person.age.clip(0, top)), epsilon=1)


@dp.analysis(epsilon=1)
def bad_degree_bound(graph: dp.Graph[dp.Node]) -> object:  # dp-leak
    return dp.graphs.edges(graph, epsilon=1, max_degree=max(d for _, d in NETWORK.degree()))  # E: dp-leak


@dp.transform
def bad_transform(people: dp.Table[Person]) -> dp.Table[Person]:  # dp-leak
    return people.where(Person.age < OLDEST)  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_item_of_a_dict(people: dp.Table[Person]) -> int:  # dp-leak
    return len(SETTINGS["frame"])  # E: dp-leak


@dp.analysis(epsilon=1)
def bad_whole_dict(people: dp.Table[Person]) -> str:  # dp-leak
    return str(SETTINGS)  # E: dp-leak


@dp.analysis(epsilon=1)
def ok_other_item_logger_and_column_names(people: dp.Table[Person]) -> object:
    log.info("counting")
    return SETTINGS["title"], FRAME.columns, dp.laplace(people.count_by(Person.state, STATES), epsilon=1)


WIDE = FRAME.to_dummies("state")


@dp.analysis(epsilon=1)
def bad_column_names_made_from_cells(people: dp.Table[Person]) -> list[str]:  # dp-leak
    return WIDE.columns  # E: dp-leak


@dp.analysis(epsilon=1)
def ok_declared_public(people: dp.Table[Person]) -> object:
    states = dp.public(sorted(FRAME["state"].unique()), reason="Every state has residents")
    return dp.laplace(people.count_by(Person.state, states), epsilon=1), CENSUS_SIZE


@dp.analysis(epsilon=1)
def bad_beside_a_declaration(people: dp.Table[Person]) -> object:  # dp-leak
    return dp.public(len(FRAME), reason="Published"), OLDEST  # E: dp-leak


# Helpers


def size() -> int:
    return len(FRAME)


def share(count: int, total: Callable[[], int] = size) -> float:
    return count / total()


@dp.analysis(epsilon=1)
def bad_helper_of_a_helper(people: dp.Table[Person]) -> float:  # dp-leak
    return share(dp.laplace(people.count(), epsilon=1))  # E: dp-leak


@dp.analysis(epsilon=1)
def ok_same_helper_with_a_public_total(people: dp.Table[Person]) -> float:
    return share(dp.laplace(people.count(), epsilon=1), lambda: 1000)


@functools.cache
def rank(state: str) -> int:
    return FRAME["state"].to_list().count(state)


@dp.analysis(epsilon=1)
def bad_helper_as_a_key(people: dp.Table[Person]) -> list[str]:  # dp-leak
    return sorted(STATES, key=rank)  # E: dp-leak


def has_rows() -> bool:
    return bool(PEOPLE)


@dp.analysis(epsilon=1)
def bad_helper_touches_a_global_table(people: dp.Table[Person]) -> bool:  # dp-scope
    return has_rows()  # E: dp-scope


def is_readable() -> bool:
    return dp.read_table("more.csv", Person) is not None


@dp.analysis(epsilon=1)
def bad_helper_loads_data(people: dp.Table[Person]) -> bool:  # dp-scope
    return is_readable()  # E: dp-scope


LATER: list[str] = []
LIMIT = 0


def prepare(path: str) -> dp.Table[Person]:
    global LIMIT
    frame = pl.read_csv(path)
    LIMIT = frame.height
    LATER.extend(frame["state"])
    return dp.table(frame, Person)


@dp.analysis(epsilon=1)
def bad_globals_that_a_function_fills(people: dp.Table[Person]) -> object:  # dp-leak
    limit = LIMIT  # E: dp-leak
    return limit, sorted(LATER)  # E: dp-leak


class Study:
    def __init__(self, path: str) -> None:
        self.frame, self.title = pl.read_csv(path), path
        self.people = dp.table(self.frame, Person)

    @property
    def size(self) -> int:
        return len(self.frame)

    @dp.analysis(epsilon=1)
    def bad_property(self, people: dp.Table[Person]) -> int:  # dp-leak
        return self.size  # E: dp-leak

    @dp.analysis(epsilon=1)
    def ok_other_attribute(self, people: dp.Table[Person]) -> object:
        return self.title, dp.laplace(people.count(), epsilon=1)


def ok_run_of_a_method() -> object:
    return [dp.Budget(epsilon=1).run(study.ok_other_attribute, study.people) for study in [Study("a"), Study("b")]]


# Arguments of a run


def bad_keys(frame: pl.DataFrame) -> object:  # dp-leak
    states = sorted(set(frame["state"]))
    return dp.Budget(epsilon=1).run(by_state, dp.table(frame, Person), states=states)  # E: dp-leak


def ok_keys_that_filter_the_frame(frame: pl.DataFrame, states: list[str]) -> object:
    return run(dp.table(frame.filter(pl.col("state").is_in(states)), Person), states)


def bad_keys_chosen_by_a_branch(frame: pl.DataFrame) -> object:  # dp-leak
    states = []
    for state in STATES:
        if state not in frame["state"]:
            continue
        states.append(state)
    return dp.Budget(epsilon=1).run(by_state, dp.table(frame, Person), states)  # E: dp-leak


def bad_amount_chosen_by_a_branch(frame: pl.DataFrame) -> object:  # dp-leak
    epsilon = 1.0
    if len(frame) > 1000:
        epsilon = 0.1
    return dp.Budget(epsilon=1).run(dp.stats.count, dp.table(frame, Person), epsilon=epsilon)  # E: dp-leak


def ok_checks_on_the_frame(frame: pl.DataFrame) -> object:
    states = ["CA"]
    assert frame.height
    if frame["age"].null_count():
        sys.exit("Some ages are missing")
    if frame.is_empty():
        return None
    if frame.height > 10**6:
        frame = frame.drop("notes")
    return run(dp.table(frame, Person), [*states, "NY"])


def ok_name_is_used_again(frame: pl.DataFrame) -> object:
    data: Any = frame
    data = dp.table(data, Person)
    states = frame["state"].to_list()
    states = dp.public(states, reason="Every state has residents")
    return run(data, states)


def bad_name_from_the_last_round(frames: list[pl.DataFrame]) -> None:  # dp-leak
    states = ["CA"]
    for frame in frames:
        dp.Budget(epsilon=1).run(by_state, dp.table(frame, Person), states)  # E: dp-leak
        states = frame["state"].to_list()


def read(path: Path) -> pl.DataFrame:
    return pl.read_csv(path).drop_nulls()


def distinct(frame: pl.DataFrame) -> list[str]:
    return frame["state"].unique().to_list()


def ok_helpers_shared_with_public_data(folder: Path) -> object:
    private, public = read(folder / "people.csv"), read(folder / "states.csv")
    print(distinct(private))
    return run(dp.table(private, Person), distinct(public))


def load(path: Path) -> tuple[dp.Table[Person], list[str], list[str]]:
    frame = read(path)
    return dp.table(frame, Person), distinct(frame), list(STATES)


def bad_item_of_a_result(path: Path) -> object:  # dp-leak
    people, found, _ = load(path)
    return dp.Budget(epsilon=1).run(by_state, people, found)  # E: dp-leak


def ok_other_item_of_a_result(path: Path) -> object:
    people, _, listed = load(path)
    return run(people, listed)


def survey() -> pl.DataFrame:
    return pl.read_csv("survey.csv")


def bad_same_data_read_twice() -> object:  # dp-leak
    return dp.Budget(epsilon=1).run(by_state, dp.table(survey(), Person), distinct(survey()))  # E: dp-leak


def bad_column_of_a_dict() -> object:  # dp-leak
    states = ["CA", "Only-Alice"]
    people = dp.table(pl.DataFrame({"age": [30, 41], "state": states}), Person)
    return dp.Budget(epsilon=1).run(by_state, people, states)  # E: dp-leak


def bad_other_part_of_a_concatenation(first: pl.DataFrame, second: pl.DataFrame) -> object:  # dp-leak
    people = dp.table(pl.concat([first, second]), Person)
    return dp.Budget(epsilon=1).run(by_state, people, distinct(second))  # E: dp-leak


def bad_other_side_of_a_join(ages: pl.DataFrame, homes: pl.DataFrame) -> object:  # dp-leak
    people = dp.table(ages.join(homes, on="id"), Person)
    return dp.Budget(epsilon=1).run(by_state, people, distinct(homes))  # E: dp-leak


def bad_rows_read_by_hand(path: str) -> object:  # dp-leak
    rows, seen = [], Counter[str]()
    with open(path) as file:
        for row in csv.DictReader(file):
            rows.append({"age": int(row["age"]), "state": row["state"]})
            seen[row["state"]] += 1
    return dp.Budget(epsilon=1).run(by_state, dp.table(rows, Person), list(seen))  # E: dp-leak


def bad_fitted_object(frame: pl.DataFrame, encoder: Any) -> object:  # dp-leak
    encoder.fit(frame["state"])
    return dp.Budget(epsilon=1).run(by_state, dp.table(frame, Person), encoder.classes_)  # E: dp-leak


def bad_closure_and_generator(frame: pl.DataFrame) -> object:  # dp-leak
    def states() -> Iterator[str]:
        yield from frame["state"]

    return dp.Budget(epsilon=1).run(by_state, dp.table(frame, Person), list(states()))  # E: dp-leak


def bad_run_in_a_pool(frame: pl.DataFrame) -> object:  # dp-leak gate-only
    budget, people = dp.Budget(epsilon=1), dp.table(frame, Person)
    return ThreadPoolExecutor().submit(budget.run, by_state, people, distinct(frame))  # E: dp-leak


def bad_filter_before_the_run(frame: pl.DataFrame) -> object:  # dp-leak gate-only
    return dp.table(frame, Person).where(Person.age < len(frame))  # E: dp-leak


@dataclass
class Options:
    states: list[str]
    source: pl.DataFrame


@dp.analysis(epsilon=1)
def with_options(people: dp.Table[Person], options: Options) -> dict[str, int]:
    return by_state(people, options.states)


def bad_field_of_a_record(frame: pl.DataFrame) -> object:  # dp-leak
    options = Options(distinct(frame), frame)
    return dp.Budget(epsilon=1).run(with_options, dp.table(frame, Person), options)  # E: dp-leak


def ok_field_that_the_run_does_not_read(frame: pl.DataFrame) -> object:
    return dp.Budget(epsilon=1).run(with_options, dp.table(frame, Person), Options(["CA"], frame))


def bad_labels_under_node_privacy(path: str, teams: dict[int, str]) -> object:  # dp-leak
    graph = dp.read_graph(path, dp.Node, labels=teams)
    return dp.Budget(epsilon=1).run(dp.graphs.edges, graph, epsilon=1, max_degree=len(teams))  # E: dp-leak


def ok_labels_under_edge_privacy(path: str, teams: dict[int, str]) -> object:
    graph = dp.read_graph(path, dp.Edge, labels=teams)
    return dp.Budget(epsilon=1).run(dp.graphs.edges, graph, epsilon=1 / len(teams))


def bad_roster_from_the_edges(pairs: list[tuple[int, int]]) -> object:  # dp-leak gate-only
    return dp.graph(pairs, dp.Edge, nodes={first for first, _ in pairs})  # E: dp-leak


def ok_roster_declared_public(pairs: list[tuple[int, int]]) -> object:
    return dp.graph(pairs, dp.Edge, nodes=dp.public({first for first, _ in pairs}, reason="The class list"))


def bad_labels_for_those_with_an_edge(pairs: list[tuple[int, int]]) -> object:  # dp-leak gate-only
    return dp.graph(pairs, dp.Edge, nodes=range(9), labels={first: "a" for first, _ in pairs})  # E: dp-leak


def bad_attributes_for_those_with_an_edge(pairs: list[tuple[int, int]]) -> object:  # dp-leak gate-only
    return dp.graph(pairs, dp.Edge, nodes=range(9), attributes={"node": [first for first, _ in pairs]})  # E: dp-leak


def ok_labels_for_the_roster(pairs: list[tuple[int, int]]) -> object:
    return dp.graph(pairs, dp.Edge, nodes=range(9), labels={node: node % 2 for node in range(9)})


def ok_labels_without_a_roster(pairs: list[tuple[int, int]]) -> object:
    return dp.graph(pairs, dp.Edge, labels={first: "a" for first, _ in pairs})


def ok_private_labels_beside_a_roster(pairs: list[tuple[int, int]]) -> object:
    return dp.graph(pairs, dp.Node, nodes=range(9), labels={first: "a" for first, _ in pairs})


def ok_private_roster_from_the_edges(pairs: list[tuple[int, int]]) -> object:
    return dp.graph(pairs, dp.Node, nodes={first for first, _ in pairs})


def bad_roster_of_the_open_side(pairs: list[tuple[int, int]]) -> object:  # dp-leak gate-only
    return dp.graph(pairs, dp.Node, bipartite=True, protect=1, nodes={film for _, film in pairs})  # E: dp-leak


def ok_roster_of_the_open_side(pairs: list[tuple[int, int]], films: list[int]) -> object:
    graph = dp.graph(pairs, dp.Node, bipartite=True, protect=1, nodes=films)
    return dp.Budget(epsilon=1).run(dp.graphs.edges, graph, epsilon=1, max_degree=len(films))


# Paths, options, generators and lists of categories are not raw


def ok_arguments_of_the_program() -> object:
    arguments = argparse.ArgumentParser().parse_args()
    settings = json.loads(Path(arguments.settings).read_text())
    frame = pl.concat([pl.read_csv(f"{settings['folder']}/{state}.csv") for state in settings["states"]])
    frame = frame.head(arguments.rows).with_columns(site=pl.lit(arguments.site))
    return run(dp.table(frame, Person, missing=settings["missing"]), [*settings["states"], arguments.state])


def ok_made_up_data(count: int) -> object:
    states, generator = ["CA", "NY"], np.random.default_rng(count)
    columns = {"age": generator.integers(0, 90, count), "state": generator.choice(states, count), "also": states * 5}
    records = [{"age": n % 90, "state": states[n % 2], "home": random.choice(states)} for n in range(count)]
    run(dp.table(records, Person), states)
    return run(dp.table(columns, Person), states[: generator.integers(count)])


def ok_one_connection_for_both(spark: Any) -> object:
    return run(dp.table(spark.read.parquet("people"), Person), spark.read.parquet("states").collect())


def ok_a_release_feeds_the_next_run(frames: dict[str, pl.DataFrame]) -> None:
    tables = {name: dp.table(frame, Person) for name, frame in frames.items()}
    for people in tables.values():
        counts = dp.Budget(epsilon=1).run(by_state, people, STATES)
        run(people, [state for state, count in counts.items() if count > 10])


STAFF_FILE = "staff.csv"
staff = dp.read_table(STAFF_FILE, Person)
staff_again = pl.read_csv(STAFF_FILE)
state_codes = pl.read_csv("codes.csv")


@dp.analysis(epsilon=1)
def bad_same_file_read_again(people: dp.Table[Person]) -> float:  # dp-leak
    return dp.laplace(people.count(), epsilon=1) / len(staff_again)  # E: dp-leak


@dp.analysis(epsilon=1)
def ok_another_file(people: dp.Table[Person]) -> float:
    return dp.laplace(people.count(), epsilon=1) / len(state_codes)


def ok_made_up_from_an_array_of_categories() -> object:
    states = ("CA", "NY")
    return dp.Budget(epsilon=1).run(by_state, dp.table({"state": np.array(states)[np.arange(9) % 2]}, Person), states)


def ok_made_up_from_a_date() -> object:
    launch = date(2024, 1, 1)
    return dp.Budget(epsilon=1).run(by_state, dp.table({"day": np.datetime64(launch) + np.arange(9)}, Person), [str(launch)])


def ok_made_up_from_a_product() -> object:
    areas = list(itertools.product(["CA", "NY"], range(3)))
    rows = [dict(zip(("state", "age"), area)) for area in areas for _ in range(5)]
    return dp.Budget(epsilon=1).run(by_state, dp.table(rows, Person), [str(area) for area in areas])


def bad_an_array_of_texts_that_repeat() -> object:  # dp-leak
    states = ["CA", "NY", "CA"]
    return dp.Budget(epsilon=1).run(by_state, dp.table({"state": np.array(states)[:2]}, Person), states[:2])  # E: dp-leak


def bad_texts_that_are_the_column() -> object:  # dp-leak
    states = ["CA", "NY"]
    return dp.Budget(epsilon=1).run(by_state, dp.table({"state": states}, Person), states)  # E: dp-leak


def bad_categories_that_grow_from_the_data() -> object:  # dp-leak
    states = ["CA", "NY"]
    states.extend(np.loadtxt("states.txt", dtype=str))
    return dp.Budget(epsilon=1).run(by_state, dp.table({"state": np.array(states)}, Person), states)  # E: dp-leak


def bad_a_date_from_the_data() -> object:  # dp-leak
    return dp.Budget(epsilon=1).run(by_state, PEOPLE, [str(date(OLDEST, 1, 1))])  # E: dp-leak


def bad_a_product_of_raw_columns() -> object:  # dp-leak
    states = np.loadtxt("states.txt", dtype=str)
    return dp.Budget(epsilon=1).run(by_state, dp.table(list(itertools.product(states, range(3))), Person), list(states))  # E: dp-leak
