import pytest

from tests.generated.project_trial import ProjectTally, broken_promise, try_projects, write_out
from tests.generated.projects import FAMILIES, every_case, write_project

ALONE = [write_project(seed, case) for seed, case in enumerate(every_case())]
MIXED = [write_project(seed) for seed in range(1000, 1200)]


def tried(projects, folder):
    try_projects(projects, folder, tally := ProjectTally())
    return tally


@pytest.fixture(scope="module")
def tally(tmp_path_factory):
    return tried(ALONE + MIXED, tmp_path_factory.mktemp("projects"))


def test_no_generated_project_breaks_a_promise(tally):
    assert not tally.failures, "\n\n".join(f"{project.case}: {how}\n{project}" for project, how in tally.failures)


def test_each_family_has_projects_that_are_accepted(tally):
    """Or its near misses could be rejected for a reason that has nothing to do with them."""
    assert [family for family in FAMILIES if not tally.counts[family, "sound", "accepted"]] == []


def test_each_near_miss_does_harm_and_no_sound_form_does(tmp_path):
    write_out(ALONE, tmp_path)
    harm = [(project.case, broken_promise(project, tmp_path, runs=6 if project.case.miss else 3)) for project in ALONE]
    assert [f"{case}: {how}" for case, how in harm if bool(how) != bool(case.miss)] == []
