"""The generator finds each kind of false proof when the checker's defence against it is taken out."""

from unittest import mock

import pytest

from tests.generated.project_trial import ProjectTally, try_projects
from tests.generated.projects import every_case, write_project
from typedp.mypy_plugin.verifier.calls.binding import bind


def nothing(*_, **__):
    return None


def none_found(*_, **__):
    return iter(())


def unchanged(value):
    return value


def first_overload(overloads, arguments, type_of):
    return [binding for target in overloads if (binding := bind(target, arguments))][:1]


# What is taken out, what stands in for it, and a word in the names of the forms that should notice.
MUTATIONS = {
    "raw sources": ("flows.leaks._read_leaks", none_found, "source"),
    "the clock": ("flows.leaks._clock_leaks", none_found, "the clock"),
    "rebound constants": ("constants.stores.Stores.in_module", nothing, "a constant"),
    "lengths from types": ("verifier.values.references._doubted", unchanged, "length"),
    "overrides": ("hooks.overrides._fault", nothing, "override"),
    "transforms as values": ("verifier.calls.checked_calls._check_function", nothing, "a transform as an argument"),
    "Any and bare generics": ("verifier.calls.checked_calls.check_vague", nothing, "a table's"),
    "overloads": ("verifier.calls.checked_calls.choose", first_overload, "overloads"),
    "lists that change": ("verifier.values.containers.resized", nothing, "a share for each"),
}


def faulty(word, first_seed):
    cases = [case for case in every_case() if case.miss and word in case.form.name]
    return [write_project(first_seed + place, case) for place, case in enumerate(cases[:25])]


@pytest.fixture(scope="module", autouse=True)
def own_cache(tmp_path_factory):
    """The verdicts of a broken checker must not be kept."""
    with mock.patch.dict("os.environ", XDG_CACHE_HOME=str(tmp_path_factory.mktemp("cache"))):
        yield


@pytest.mark.parametrize("kind", MUTATIONS)
def test_a_run_shows_the_harm(kind, tmp_path):
    target, stand_in, word = MUTATIONS[kind]
    projects = faulty(word, 10_000 + 100 * list(MUTATIONS).index(kind))
    with mock.patch(f"typedp.mypy_plugin.{target}", stand_in):
        try_projects(projects, tmp_path, tally := ProjectTally())
    shown = [how for _, how in tally.failures if "when run" in how and "nothing showed" not in how]
    assert shown, tally.counts
