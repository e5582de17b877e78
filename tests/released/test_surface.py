"""A program that was written against a release keeps working."""

import pytest

from tests.released.stored import RELEASES
from tests.released.surface import broken, surface


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_the_released_surface_is_still_served(release):
    released = (release / "surface.txt").read_text().splitlines()
    assert broken(released, surface()) == []


@pytest.mark.parametrize(
    ("today", "is_served"),
    [
        ("def f(a, /, b, c=1, *, d, e=2)", True),
        ("def f(renamed, /, b, c=1, *, d, e=2)", True),
        ("def f(a, b, c=1, new=0, *, e=2, d=5, other=None)", True),
        ("def f(a, /, b, c=1, d=0, e=2)", True),
        ("def renamed(a, /, b, c=1, *, d, e=2)", False),
        ("def f(a, /, renamed, c=1, *, d, e=2)", False),
        ("def f(a, /, b, new=0, c=1, *, d, e=2)", False),
        ("def f(a, b, /, c=1, *, d, e=2)", False),
        ("def f(a, /, b, *, c=1, d, e=2)", False),
        ("def f(a, /, b, c=3, *, d, e=2)", False),
        ("def f(a, /, b, c=1, *, d, e)", False),
        ("def f(a, /, b, c=1, *, d)", False),
        ("def f(a, /, b, c=1, *, d, e=2, new)", False),
    ],
)
def test_a_signature_may_only_grow(today, is_served):
    assert (broken(["def f(a, /, b, c=1, *, d, e=2)"], [today]) == []) == is_served


def test_an_implementation_does_not_hide_a_lost_overload():
    today = ["overload f(*, epsilon)", "def f(*, epsilon=0, rho=0)"]
    assert broken([*today, "overload f(*, rho)"], today) == ["overload f(*, rho)"]
