"""What is certain of the variables at one point of a body."""

from __future__ import annotations

from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from mypy.nodes import Var

from ..constants.values import Unknown, mutables_in

UNKNOWN = Unknown("")
GLOBALS = "globals"
"""The one source of all that is read from a module, since any function may test any of it."""
_NO_SOURCES = frozenset[object]()


class Held(NamedTuple):
    value: object
    sources: frozenset[object]
    """The variables that it was computed from, and its own."""


class Knowledge:
    """A condition that cannot be decided may be what keeps a bad value from a call.

    So where one guards the code, whatever shares a source with it is in doubt, and reads as unknown.
    """

    def __init__(self) -> None:
        self.variables: dict[Var, Held] = {}
        self.reads: list[frozenset[object]] = []
        """The sources of everything that was read, in order. A position in it is a mark."""
        self.doubted: frozenset[object] = frozenset()
        self.possible_jumps = 0
        """Counts the returns, breaks and the like that may or may not have been taken."""
        self.volatile: set[str] = set()
        """Names that an inner function or an expression can rebind."""
        self._captured: set[Var] = set()
        self._lost: dict[int, object] = {}

    def sources_since(self, mark: int) -> frozenset[object]:
        return _NO_SOURCES.union(*self.reads[mark:])

    def read(self, variable: Var) -> object:
        held = self.variables.get(variable)
        if held is None:
            return UNKNOWN
        return self.lose(self.seen(held)) if variable.name in self.volatile else self.seen(held)

    def seen(self, held: Held) -> object:
        self.reads.append(held.sources)
        return held.value if self.doubted.isdisjoint(held.sources) and self.holds(held.value) else self.lose(held.value)

    def read_global(self, value: object) -> object:
        return self.seen(Held(value, frozenset([GLOBALS])))

    def write(self, variable: Var, value: object, sources: frozenset[object]) -> None:
        if variable in self._captured:
            self.lose(value)
        self.variables[variable] = Held(value, sources | {variable})

    def capture(self, variable: Var) -> None:
        """An inner function names it, and may change its value whenever it is called."""
        self._captured.add(variable)
        self.lose(self.variables.get(variable))

    def lose(self, value: object) -> Unknown:
        """The value goes where it is not followed, so its lists, dicts and sets may change."""
        for part in mutables_in(value):
            self._lost[id(part)] = part
        return UNKNOWN

    def holds(self, value: object) -> bool:
        return not self._lost or self._lost.keys().isdisjoint(map(id, mutables_in(value)))

    def forget(self, names: Container[str], mark: int) -> None:
        """These may have been rebound, depending on what was read since the mark."""
        sources = self.sources_since(mark)
        for variable, held in list(self.variables.items()):
            if variable.name in names:
                self.write(variable, self.lose(held.value), held.sources | sources)

    def join(self, ends: Iterable[dict[Var, Held]], sources: frozenset[object]) -> None:
        """Go on from the end of any one of these paths. What has `sources` decided which."""
        first, *others = ends
        self.variables = first
        for other in others:
            for variable in first.keys() | other.keys():
                if first.get(variable) is not other.get(variable):
                    both = [end[variable] for end in (first, other) if variable in end]
                    self.lose(tuple(held.value for held in both))
                    self.write(variable, UNKNOWN, sources.union(*(held.sources for held in both)))

    @contextmanager
    def guarded(self, mark: int) -> Iterator[None]:
        """Code that runs or not, depending on what was read since the mark. After a jump in it, so does the rest."""
        doubted, jumps = self.doubted, self.possible_jumps
        self.doubted |= self.sources_since(mark)
        yield
        if self.possible_jumps == jumps:
            self.doubted = doubted
