"""Telling the overloads of a user's mechanism apart by the classes of their arguments, which shapes leave out.

Each overload's cost is true of the calls that its annotations admit. So a call may be charged for an overload only if
its arguments are known to be of that overload's classes.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from typedp.contracts.matching import Fit
from typedp.contracts.shapes import HAS_BOUND, MAX_DEPTH, Adapter, ClassInfo, Layer, Plain, places, shape_of

_NONE = "builtins.None"
_ALSO_ADMITS = {"builtins.float": ("builtins.int", "fractions.Fraction")}
_WITH_CONTENT = (".Sensitive", ".Table", ".UserTable", ".Graph")
_TESTABLE_PROTOCOLS = ("typing.Iterable", "typing.Collection", "typing.Sequence", "typing.Mapping")


class Option(NamedTuple):
    """One class that a value may have."""

    name: str | None
    """None for any value."""
    info: ClassInfo | None = None
    inner: Kind | None = None
    """For a bounded class: the type of its value, its schema or its unit."""
    testable: bool = True
    """Whether the runtime can test all that the annotation says. It cannot test the items of a list, for one."""

    def is_a(self, name: str) -> bool:
        return name == self.name or (self.info is not None and self.info.has_base(name))

    @property
    def is_solid(self) -> bool:
        """Whether none of its values is also of an unrelated class."""
        return self.is_a(HAS_BOUND) or str(self.name).startswith(("builtins.", "numpy.", "fractions."))


@dataclass(frozen=True)
class Kind:
    options: tuple[Option, ...]
    spelling: Hashable = None
    """The same for two annotations that say the same, bounds aside."""

    @property
    def testable(self) -> bool:
        return all(option.testable and (option.inner is None or option.inner.testable) for option in self.options)

    def admits(self, given: Kind) -> Fit:
        fits = {max(_admits(option, one) for option in self.options) for one in given.options}
        return fits.pop() if len(fits) == 1 else Fit.MAYBE


def _admits(declared: Option, given: Option) -> Fit:
    if declared.name is None:
        return Fit.YES
    if given.name is None:
        return Fit.MAYBE
    if any(map(given.is_a, (declared.name, *_ALSO_ADMITS.get(declared.name, ())))):
        return Fit.YES if declared.inner is None else declared.inner.admits(given.inner or ANYTHING)
    wider = any(map(declared.is_a, (given.name, *_ALSO_ADMITS.get(given.name, ()))))
    return Fit.MAYBE if wider or not (declared.is_solid or given.is_solid) else Fit.NO


ANYTHING = Kind((Option(None),))


def kind_of(annotation: Any, adapter: Adapter) -> Kind:
    options = _options(annotation, adapter, MAX_DEPTH)
    shape = shape_of(annotation, adapter)
    if type(shape) is Plain and shape.choices:  # literals, which the shape tests
        options = [option._replace(testable=True) for option in options]
    return Kind(tuple(options), _spelling(annotation, adapter, MAX_DEPTH))


def _options(annotation: Any, adapter: Adapter, depth: int) -> list[Option]:
    form, parts, info, value, _ = layer = adapter(annotation)
    if form in ("union", "variable") and depth:
        return [option for part in parts for option in _options(part, adapter, depth - 1)]
    if form == "literal" and value is None:
        return [Option(_NONE)]
    if _says_nothing(layer):
        return [Option(None)]
    if info is None or (info.fullname not in _TESTABLE_PROTOCOLS and _is_structural(info)):
        return [Option(None, testable=False)]
    if info.has_base(HAS_BOUND):
        content = _content(layer)
        if not content or not info.fullname.endswith(_WITH_CONTENT):
            return [Option(info.fullname, info, testable=all(_says_nothing(adapter(part)) for part in content))]
        return [Option(info.fullname, info, Kind(tuple(_options(content[0], adapter, depth))))]
    testable = form == "record" or all(_says_nothing(adapter(part)) for part in parts)
    return [Option(info.fullname, info, testable=testable)]


def _says_nothing(layer: Layer) -> bool:
    return layer.form == "any" or (layer.info is not None and layer.info.fullname == "builtins.object")


def _is_structural(info: ClassInfo) -> bool:
    return info.is_protocol or info.fullname.startswith("typing.")


def _content(layer: Layer) -> list[Any]:
    return [part for place, part in enumerate(layer.parts) if place not in places(layer.limits)]


def _spelling(annotation: Any, adapter: Adapter, depth: int) -> Hashable:
    form, _, info, value, _ = layer = adapter(annotation)
    inner = tuple(_spelling(part, adapter, depth - 1) for part in _content(layer)) if depth else ()
    return (form, None if info is None else info.fullname, value, inner)


class Taken(NamedTuple):
    """A parameter of an overload."""

    name: str | None
    position: int | None
    required: bool
    variadic: bool
    kind: Kind


def refusals(name: str, overloads: Sequence[tuple[Sequence[Taken], object]]) -> list[str | None]:
    """For each overload, given with its cost: why no call may go to it, if a later one could be meant."""
    refusal = (
        f'Two overloads of "{name}" state different costs, and their arguments cannot be told apart at run time. '
        "Give each cost a mechanism of its own"
    )
    return [
        refusal if any(cost != other and _may_hide(own, later) for later, other in overloads[index + 1 :]) else None
        for index, (own, cost) in enumerate(overloads)
    ]


def _may_hide(own: Sequence[Taken], later: Sequence[Taken]) -> bool:
    for first, second in ((own, later), (later, own)):
        for taken in first:
            matches = _counterparts(taken, second)
            if taken.required and all(other.kind.admits(taken.kind) is Fit.NO for other in matches):
                return False
    return any(
        not taken.kind.testable and any(other.kind.spelling != taken.kind.spelling for other in matches)
        for taken in own
        if (matches := _counterparts(taken, later))
    )


def _counterparts(taken: Taken, others: Sequence[Taken]) -> list[Taken]:
    """The parameters that the same argument may go to."""
    return [
        other
        for other in others
        if taken.variadic
        or other.variadic
        or (taken.name is not None and taken.name == other.name)
        or (taken.position is not None and taken.position == other.position)
    ]
