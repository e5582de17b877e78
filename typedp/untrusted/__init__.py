"""Releases that run a function which nobody has vetted, in confined processes and on a public timetable."""

from typedp.untrusted.blocks import sample_and_aggregate
from typedp.untrusted.confinement import ConfinementError
from typedp.untrusted.mapping import map_reduce
from typedp.untrusted.program import Program

__all__ = ["ConfinementError", "Program", "map_reduce", "sample_and_aggregate"]
