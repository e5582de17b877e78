"""Whether a value has a shape, and which overload a call goes to.

The runtime has the value, and its answers are certain. The checker has what it knows of one, and may say "maybe".
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from enum import IntEnum
from typing import Generic, TypeVar

from typedp.contracts.shapes import Each, Items, OneOf, Plain, Shape, Slot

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
                fit, made = self.match(option, value)
                if fit is Fit.YES:
                    return fit, made
                if fit:
                    best, found = fit, len(self.parts)
                del self.parts[found:]
            if best:
                return best, value
        elif (items := self.items(shape, value)) is not None:
            shapes = shape.items if isinstance(shape, Items) else [shape.item] * len(items)
            if len(shapes) == len(items):
                return self._match_all(shapes, items, value)
        self.misfit = shape, value
        return Fit.NO, value

    def _match_all(self, shapes: Sequence[Shape], items: Sequence[V], whole: V) -> tuple[Fit, V]:
        worst, made = Fit.YES, []
        for shape, item in zip(shapes, items, strict=True):
            fit, item = self.match(shape, item)
            if not fit:
                return fit, whole
            worst = min(worst, fit)
            made.append(item)
        return worst, self.rebuilt(whole, made)

    @abstractmethod
    def fits_slot(self, slot: Slot, value: V) -> Fit:
        """Whether it has the slot's class, unit and schema. Its bound is compared later."""

    @abstractmethod
    def fits_plain(self, plain: Plain, value: V) -> Fit: ...

    @abstractmethod
    def items(self, shape: Each | Items, value: V) -> Sequence[V] | None:
        """What it holds, or None if it is no such container."""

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
