"""Whole scripts in which raw data, or a clock that is read late, does or does not reach a release."""

import pytest

from tests.faults import clock_programs, raw_programs
from tests.faults.projects import errors_by_case, marks, places

CASES = {f"raw_{name}": case for name, case in raw_programs.CASES.items()}
CASES |= {f"clock_{name}": case for name, case in clock_programs.CASES.items()}


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    return errors_by_case(tmp_path_factory.mktemp("flows"), CASES)


@pytest.mark.parametrize("name", CASES)
def test_exactly_the_marked_lines_are_refused(errors, name):
    expected = marks(name, CASES[name])
    assert bool(expected) != ("_ok_" in name)
    assert places(errors[name]) == expected, [error.message for error in errors[name]]
