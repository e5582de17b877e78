"""Calls that the library is certain to refuse, each beside its nearest neighbours that run.

tests/checker/test_arguments.py also runs every case, to show that the checker and the runtime agree.
"""

import contextlib
from datetime import date

import typedp as dp
from common import STATES, Person, Rating

LOW, HIGH = 0, 100
TOP = 9
BY_STATE = Person.state
AGE = Person.age.clip(LOW, HIGH)
LEVELS = {"low": 0.1, "high": 90}


class Aged(dp.Schema):
    age: dp.Col[int]
    band: dp.Col[int]


class State(dp.Schema):
    state: dp.Col[str]


class Scored(dp.Schema):
    user: dp.Col[int]


def ages_between(low: int, high: int) -> dp.Col[int, Person]:
    return Person.age.clip(low, high)


@dp.analysis(epsilon=1)
def largest(people: dp.Table[Person], k: int = TOP) -> list[str]:
    return dp.top_k(people.count_by(Person.state, STATES), k, epsilon=1)


@dp.analysis(epsilon=1)
def largest_if_any(people: dp.Table[Person], k: int) -> list[str]:
    if not 1 <= k <= len(STATES):
        return []
    return dp.top_k(people.count_by(Person.state, STATES), k, epsilon=1)


@dp.analysis(epsilon=1)
def start(people: dp.Table[Person]) -> dp.RunningCounter:
    return dp.running_counter(people, steps=8, epsilon=1)


@dp.analysis(epsilon=1)
def ok_bounds_from_constants(people: dp.Table[Person]) -> object:
    return dp.laplace(people.sum(Person.age.clip(LOW, HIGH)), epsilon=1)


@dp.analysis(epsilon=1)
def ok_equal_bounds(people: dp.Table[Person]) -> object:
    return dp.laplace(people.sum(Person.age.clip(HIGH, HIGH)), epsilon=1)


@dp.analysis(epsilon=1)
def bad_bounds_from_constants(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.laplace(people.sum(Person.age.clip(HIGH, LOW)), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_bounds_from_locals(people: dp.Table[Person]) -> object:  # dp-argument
    low, high = 10, 2 * 4
    column = Person.age.clip(low, high)  # E: dp-argument
    return dp.laplace(people.sum(column), epsilon=1)


@dp.analysis(epsilon=1)
def ok_local_rebound_in_time(people: dp.Table[Person]) -> object:
    low, high = 10, 8
    high += 10
    return dp.laplace(people.sum(Person.age.clip(low, high)), epsilon=1)


@dp.analysis(epsilon=1)
def ok_bound_from_a_parameter(people: dp.Table[Person], n: int) -> object:
    return dp.laplace(people.sum(Person.age.clip(1, n)), epsilon=1)


@dp.analysis(epsilon=1)
def ok_bounds_swapped_by_a_test(people: dp.Table[Person]) -> object:
    low, high = 10, 8
    if low > high:
        low, high = high, low
    return dp.laplace(people.sum(Person.age.clip(low, high)), epsilon=1)


@dp.analysis(epsilon=1)
def bad_bounds_in_a_helper(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.laplace(people.where(ages_between(65, 18) > 20).count(), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def ok_bounds_in_a_helper(people: dp.Table[Person]) -> object:
    return dp.laplace(people.where(ages_between(18, 65) > 20).count(), epsilon=1)


@dp.analysis(epsilon=1)
def bad_bounds_on_one_turn(people: dp.Table[Person]) -> object:  # dp-argument
    return [dp.laplace(people.sum(Person.age.clip(n, 25)), epsilon=0.25) for n in (10, 20, 30)]  # E: dp-argument


@dp.analysis(epsilon=1)
def ok_that_turn_filtered_out(people: dp.Table[Person]) -> object:
    return [dp.laplace(people.sum(Person.age.clip(n, 25)), epsilon=0.25) for n in (10, 20, 30) if n < 25]


@dp.analysis(epsilon=1)
def ok_that_turn_never_reached(people: dp.Table[Person]) -> object:
    found = []
    for n in (10, 20, 30):
        found.append(dp.laplace(people.sum(Person.age.clip(n, 25)), epsilon=0.25))
        if n == 20:
            break
    return found


@dp.analysis(epsilon=1)
def bad_more_than_the_candidates(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.top_k(people.count_by(Person.state, STATES), 5, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_none_of_the_candidates(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.top_k(people.count_by(Person.state, STATES), 0, epsilon=1)  # E: dp-argument dp-unknown-cost


@dp.analysis(epsilon=1)
def bad_more_than_the_candidates_of_a_filtered_table(people: dp.Table[Person], n: int) -> object:  # dp-argument
    counts = people.where(Person.age > n).count_by(Person.state, STATES)
    return dp.top_k(counts, TOP, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_more_than_the_stacked_candidates(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.top_k(dp.stack([people.count(), people.count()]), 3, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def ok_all_the_candidates(people: dp.Table[Person]) -> object:
    return dp.top_k(people.count_by(Person.state, STATES), len(STATES), epsilon=1)


@dp.analysis(epsilon=1)
def ok_at_most_the_candidates(people: dp.Table[Person]) -> object:
    return dp.top_k(people.count_by(Person.state, STATES), min(TOP, len(STATES)), epsilon=1)


@dp.analysis(epsilon=1)
def ok_dead_branch(people: dp.Table[Person]) -> object:
    if TOP <= len(STATES):
        return dp.top_k(people.count_by(Person.state, STATES), TOP, epsilon=1)
    return []


@dp.analysis(epsilon=1)
def ok_after_a_certain_return(people: dp.Table[Person]) -> object:
    if TOP > len(STATES):
        return []
    return dp.top_k(people.count_by(Person.state, STATES), TOP, epsilon=1)


@dp.analysis(epsilon=1)
def ok_guard_that_is_not_known(people: dp.Table[Person], n: int) -> object:
    k = 9
    if k < n:
        return dp.top_k(people.count_by(Person.state, STATES), k, epsilon=1)
    return []


@dp.analysis(epsilon=1)
def bad_guard_about_something_else(people: dp.Table[Person], n: int) -> object:  # dp-argument
    if n > 0:
        return dp.top_k(people.count_by(Person.state, STATES), 9, epsilon=1)  # E: dp-argument
    return []


@dp.analysis(epsilon=1)
def ok_caught(people: dp.Table[Person]) -> object:
    try:
        return dp.top_k(people.count_by(Person.state, STATES), 9, epsilon=1)
    except ValueError:
        return []


@dp.analysis(epsilon=1)
def ok_caught_by_a_base_class(people: dp.Table[Person]) -> object:
    try:
        return dp.top_k(people.count_by(Person.state, STATES), 9, epsilon=1)
    except (KeyError, Exception):
        return []


@dp.analysis(epsilon=1)
def ok_suppressed(people: dp.Table[Person]) -> object:
    with contextlib.suppress(ValueError):
        return dp.top_k(people.count_by(Person.state, STATES), 9, epsilon=1)
    return []


@dp.analysis(epsilon=1)
def bad_another_error_caught(people: dp.Table[Person]) -> object:  # dp-argument
    try:
        return dp.top_k(people.count_by(Person.state, STATES), 9, epsilon=1)  # E: dp-argument
    except KeyError:
        return []


@dp.analysis(epsilon=1)
def bad_in_a_capped_block(people: dp.Table[Person]) -> object:  # dp-argument
    with dp.at_most(epsilon=1):
        return dp.top_k(people.count_by(Person.state, STATES), 9, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_no_candidates(people: dp.Table[Person]) -> object:  # dp-argument
    none: list[str] = []
    return dp.exponential(people.count_by(Person.state, none), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def ok_no_keys_to_count(people: dp.Table[Person]) -> object:
    none: list[str] = []
    return dp.laplace(people.count_by(Person.state, none), epsilon=1)


@dp.analysis(epsilon=1)
def ok_candidates_added_later(people: dp.Table[Person]) -> object:
    keys: list[str] = []
    keys.extend(STATES)
    return dp.exponential(people.count_by(Person.state, keys), epsilon=1)


@dp.analysis(epsilon=1)
def ok_repeat_removed_through_an_alias(people: dp.Table[Person]) -> object:
    keys = ["CA", "CA"]
    same = keys
    same.pop()
    return dp.laplace(people.count_by(Person.state, keys), epsilon=1)


@dp.analysis(epsilon=1)
def ok_repeat_removed_by_a_set(people: dp.Table[Person]) -> object:
    return dp.laplace(people.count_by(Person.state, sorted({*STATES, "CA"})), epsilon=1)


@dp.analysis(epsilon=1)
def bad_repeat_after_a_star(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.laplace(people.count_by(Person.state, [*STATES, "CA"]), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_text_for_keys(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.laplace(people.count_by(Person.state, "CA"), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_repeated_part(people: dp.Table[Person]) -> object:  # dp-argument
    return people.partition(Person.state, ["CA", "CA"]).map(dp.stats.count, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_cell_that_is_not_there(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.laplace(people.count_by(Person.state, STATES)["OR"], epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def ok_cell_that_is_there(people: dp.Table[Person]) -> object:
    return dp.laplace(people.count_by(Person.state, STATES)["CA"], epsilon=1)


@dp.analysis(epsilon=1)
def bad_zero_epsilon(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.laplace(people.count(), epsilon=0)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_no_bins(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.laplace(people.histogram(Person.age.clip(0, 100), 0), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_edges_that_fall(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.stats.histogram(people, Person.age, [0, 50, 20], epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_bins_without_a_range(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.stats.histogram(people, Person.age, 10, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def ok_edges_that_rise(people: dp.Table[Person]) -> object:
    return dp.stats.histogram(people, Person.age, [0, 20, 50], epsilon=1)


@dp.analysis(epsilon=1)
def bad_level_from_a_dict(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.stats.quantile(people, Person.age.clip(0, 100), LEVELS["high"], epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def ok_level_from_a_dict(people: dp.Table[Person]) -> object:
    return dp.stats.quantile(people, Person.age.clip(0, 100), LEVELS["low"], epsilon=1, steps=10)


@dp.analysis(epsilon=1)
def bad_level_beside_an_unknown_bound(people: dp.Table[Person], n: int) -> object:  # dp-argument
    return dp.stats.quantiles(people, Person.age.clip(0, n), [0.5, 75], epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_level_beside_a_column_of_the_module(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.stats.quantile(people, AGE, 50, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def ok_column_of_the_module(people: dp.Table[Person]) -> object:
    return dp.stats.quantile(people, AGE, 0.5, epsilon=1, steps=10)


@dp.analysis(epsilon=1)
def bad_measure_named_like_the_key(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.stats.aggregate(people, Person.state, STATES, {"state": dp.stats.Count()}, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def ok_measure_with_its_own_name(people: dp.Table[Person]) -> object:
    return dp.stats.aggregate(people, Person.state, STATES, {"mean": dp.stats.Mean(AGE)}, epsilon=1)


@dp.analysis(epsilon=1)
def bad_confidence_in_percent(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.stats.count(people, epsilon=1).interval(95)  # E: dp-argument


@dp.analysis(epsilon=1)
def ok_confidence(people: dp.Table[Person]) -> object:
    return dp.stats.count(people, epsilon=1).interval(0.95)


@dp.analysis(epsilon=1)
def ok_bound_from_an_estimate(people: dp.Table[Person]) -> object:
    return Person.age.clip(0.5, dp.stats.median(people, Person.age.clip(1, 9), epsilon=1)).kind


@dp.analysis(epsilon=1)
def bad_level_in_each_part(people: dp.Table[Person]) -> object:  # dp-argument
    return people.partition(Person.state, STATES).map(dp.stats.quantile, Person.age.clip(0, 9), 50, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_sampling_rate(people: dp.Table[Person]) -> object:  # dp-argument
    return people.sample(0).run(dp.stats.count, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_median_of_nothing(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.smooth_median(people.count_by(Person.age, range(0)), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_no_clusters(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.learn.k_means(people, [Person.age.clip(0, 100)], 0, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_feature_without_bounds(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.learn.k_means(people, [Person.age], 2, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_more_components_than_features(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.learn.principal_components(people, [Person.age.clip(0, 100)], 2, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_no_measures(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.stats.aggregate(people, Person.state, STATES, {}, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_negated_with_not(people: dp.Table[Person]) -> object:  # dp-argument
    young = Person.age < 18
    return dp.laplace(people.count(), epsilon=1), not young  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_conditions_joined_by_or(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.laplace(people.where(Person.age < 18 or Person.age > 65).count(), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_membership_with_in(people: dp.Table[Person]) -> object:  # dp-argument
    return Person.state in STATES  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_weights_of_another_length(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.laplace(people.sum(dp.dot([Person.age, Person.income], [1.0]).clip(0, 1)), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_empty_separator(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.laplace(people.where(Person.state.part("", 0) == "C").count(), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_set_twice(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.laplace(people.select(Aged, Aged.band.set_to(1), Aged.band.set_to(2)).count(), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def ok_set_once(people: dp.Table[Person]) -> object:
    return dp.laplace(people.select(Aged, Aged.band.set_to(Person.age // 10)).count(), epsilon=1)


@dp.analysis(epsilon=1)
def bad_keys_of_another_kind(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.laplace(people.count_by((Person.state, Person.age), [("CA", date(2020, 1, 1))]), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def ok_user_column_on_both_sides(ratings: dp.UserTable[Rating]) -> object:
    return dp.laplace(ratings.join(ratings, Scored).count_users(), epsilon=1)


@dp.analysis(epsilon=1)
def ok_key_that_is_not_known_on_both_sides(people: dp.Table[Person]) -> object:
    return dp.laplace(people.join_unique(people, State, on=BY_STATE, other_on=BY_STATE).count(), epsilon=1)


@dp.analysis(epsilon=1)
def bad_column_that_is_no_key_on_both_sides(people: dp.Table[Person]) -> object:  # dp-argument
    pairs = people.join_unique(people, State, on=Person.age, other_on=Person.age)  # E: dp-argument
    return dp.laplace(pairs.count(), epsilon=1)


@dp.analysis(epsilon=1)
def ok_user_column_left_unset(ratings: dp.UserTable[Rating]) -> object:
    return dp.laplace(ratings.per_user(Scored).count(), epsilon=1)


@dp.analysis(epsilon=1)
def bad_argument_of_an_analysis(people: dp.Table[Person]) -> object:  # dp-argument
    return largest(people, 5)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_default_of_an_analysis(people: dp.Table[Person]) -> object:  # dp-argument
    return largest(people)  # E: dp-argument


@dp.analysis(epsilon=1)
def ok_argument_of_an_analysis(people: dp.Table[Person]) -> object:
    return largest(people, k=4)


@dp.analysis(epsilon=1)
def ok_analysis_that_tests_its_argument(people: dp.Table[Person]) -> object:
    return largest_if_any(people, 5)


@dp.analysis(epsilon=1)
def bad_argument_for_each_part(people: dp.Table[Person]) -> object:  # dp-argument
    return people.partition(Person.age, [1, 2]).map(largest, 5)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_stream_without_steps(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.running_counter(people, steps=0, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def ok_stream(people: dp.Table[Person]) -> object:
    return start(people)


@dp.analysis(epsilon=1)
def bad_stream_in_each_part(people: dp.Table[Person]) -> object:  # dp-argument
    return people.partition(Person.state, STATES).map(start)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_stream_of_limited_rows(ratings: dp.UserTable[Rating]) -> object:  # dp-argument
    return dp.running_counter(ratings.limit_rows(1), steps=8, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_stream_of_filtered_rows(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.running_counter(people.where(Person.age > 90), steps=8, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def ok_stream_of_users(ratings: dp.UserTable[Rating]) -> object:
    return dp.running_counter(ratings, steps=8, rows_per_user=2, epsilon=1)


@dp.analysis(epsilon=1)
def bad_stream_fed_inside(people: dp.Table[Person]) -> object:  # dp-argument
    counter = dp.running_counter(people, steps=8, epsilon=1)
    return counter.feed(None)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_no_degree(graph: dp.Graph[dp.Node]) -> object:  # dp-argument
    return dp.laplace(graph.edge_count(max_degree=0), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def ok_least_degree(graph: dp.Graph[dp.Node]) -> object:
    return dp.laplace(graph.edge_count(max_degree=1), epsilon=1)


@dp.analysis(epsilon=1)
def bad_bands_that_start_late(graph: dp.Graph[dp.Edge]) -> object:  # dp-argument
    return dp.laplace(graph.degree_tail(max_degree=8, starts=[2, 4]), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_repeated_label(graph: dp.Graph[dp.Edge]) -> object:  # dp-argument
    return dp.laplace(graph.mixing_matrix(["a", "a"]), epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_star_of_one(graph: dp.Graph[dp.Edge]) -> object:  # dp-argument
    return dp.graphs.k_stars(graph, 1, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def bad_limit_of_the_other_unit(graph: dp.Graph[dp.Node]) -> object:  # dp-argument
    return dp.graphs.triangles(graph, max_degree=10, epsilon=1)  # E: dp-argument


@dp.analysis(epsilon=1)
def ok_limit_of_this_unit(graph: dp.Graph[dp.Edge]) -> object:
    return dp.graphs.triangles(graph, max_degree=10, epsilon=1)


@dp.analysis(epsilon=1)
def bad_reported_here(people: dp.Table[Person], n: int) -> object:  # dp-argument
    return dp.top_k(people.count_by(Person.state, STATES), 9, epsilon=1)  # E: dp-argument


def bad_run_with_an_argument(people: dp.Table[Person]) -> object:  # dp-argument
    return dp.Budget(epsilon=1).run(largest, people, k=5)  # E: dp-argument


def ok_run_with_an_argument(people: dp.Table[Person]) -> object:
    return dp.Budget(epsilon=1).run(largest, people, k=4)


def bad_run_of_a_ready_made_analysis(people: dp.Table[Person]) -> object:  # dp-argument
    level = 90
    return dp.Budget(epsilon=1).run(dp.stats.quantile, people, Person.age.clip(0, 9), level, epsilon=1)  # E: dp-argument


def ok_run_that_is_caught(people: dp.Table[Person]) -> object:
    try:
        return dp.Budget(epsilon=1).run(largest, people, k=5)
    except ValueError:
        return None
