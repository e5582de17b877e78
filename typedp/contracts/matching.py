"""Whether a value has a shape, and which overload a call goes to.

The runtime has the value, and its answers are certain. The checker has what it knows of one, and may say "maybe".
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from typing import Generic, TypeVar

from typedp.contracts.shapes import Each, Fields, Items, OneOf, Plain, Shape, Slot

V = TypeVar("V")
T = TypeVar("T")


class Fit(IntEnum):
    NO = 0
    MAYBE = 1
    YES = 2


class Matcher(ABC, Generic[V]):
    """One pass over a value and a shape together. A subclass says how to look at its kind of value."""

    def __init__(self) -> None:
        self.parts: list[tuple[Slot, V]] = []
        """The bounded values that were found, each with its slot."""
        self.misfit: tuple[Shape, V] | None = None
        """The innermost part that did not fit."""

    def match(self, shape: Shape, value: V) -> tuple[Fit, V]:
        """How well the value fits, and the value with what `take` and `rebuilt` made of its parts."""
        if isinstance(shape, Slot):
            if fit := self.fits_slot(shape, value):
                self.parts.append((shape, value := self.take(shape, value)))
                return fit, value
        elif isinstance(shape, Plain):
            if fit := self.fits_plain(shape, value):
                return fit, value
        elif isinstance(shape, OneOf):
            best, found = Fit.NO, len(self.parts)
            for option in sorted(shape.options, key=lambda option: type(option) is Plain):
                fit, taken = self.match(option, value)
                if fit is Fit.YES:
                    return fit, taken
                if fit:
                    best, found = fit, len(self.parts)
                del self.parts[found:]
            if best:
                return best, value
        elif isinstance(shape, Fields):
            if (fields := self.fields(shape, value)) is not None:
                fit, made = self._match_all(shape.items, fields)
                return fit, self.refilled(shape, value, made) if fit else value
        elif (items := self.items(shape, value)) is not None:
            shapes = shape.items if isinstance(shape, Items) else [shape.item] * len(items)
            if len(shapes) == len(items):
                fit, made = self._match_all(shapes, items)
                return fit, self.rebuilt(value, made) if fit else value
        self.misfit = shape, value
        return Fit.NO, value

    def _match_all(self, shapes: Sequence[Shape], items: Sequence[V]) -> tuple[Fit, list[V]]:
        worst = Fit.YES
        made: list[V] = []
        for shape, item in zip(shapes, items, strict=True):
            fit, item = self.match(shape, item)
            if not fit:
                return fit, made
            worst = min(worst, fit)
            made.append(item)
        return worst, made

    @abstractmethod
    def fits_slot(self, slot: Slot, value: V) -> Fit:
        """Whether it has the slot's class, unit and schema. Its bound is compared later."""

    @abstractmethod
    def fits_plain(self, plain: Plain, value: V) -> Fit: ...

    @abstractmethod
    def items(self, shape: Each | Items, value: V) -> Sequence[V] | None:
        """What it holds, or None if it is no such container."""

    def fields(self, shape: Fields, value: V) -> Sequence[V] | None:
        """Its fields in the order of `shape.names`, or None if it is no such record."""
        return None

    def refilled(self, shape: Fields, record: V, fields: Sequence[V]) -> V:
        return record

    def take(self, slot: Slot, value: V) -> V:
        return value

    def rebuilt(self, container: V, items: Sequence[V]) -> V:
        return container


def choose(overloads: Iterable[T], fit_of: Callable[[T], Fit]) -> list[T]:
    """Every overload that a call may go to: those that may fit, up to the first that surely does."""
    chosen = []
    for overload in overloads:
        if fit := fit_of(overload):
            chosen.append(overload)
        if fit is Fit.YES:
            break
    return chosen
