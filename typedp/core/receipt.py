"""What a budget paid for. A receipt holds released and public values only."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from importlib import import_module
from typing import Any, cast

from typedp.core.costs import Cost


@dataclass(eq=False)
class Release:
    """One call of a mechanism."""

    mechanism: str
    file: str
    line: int
    cost: Cost
    bound: Fraction | None = None
    """The bound of the un-noised value."""
    noise: str | None = None
    """The name of the noise's distribution."""
    scale: Fraction | float | None = None
    """The noise's scale; None where it has none, or where it is private."""
    value: object = None
    user_written: bool = False
    """Whether the mechanism is a `@dp.mechanism`, whose cost is taken on trust."""
    parts: list[Release] = field(default_factory=list)
    """For a step that runs an analysis on parts or samples: the releases inside, which `cost` covers."""
    _margin: Callable[[float], float] | None = field(default=None, repr=False)
    bias: str | None = field(default=None, repr=False)
    """Where a bound on a graph may have left the un-noised value: "low" or "either". The margin leaves that out."""

    def margin(self, confidence: float = 0.95) -> float | None:
        """Half the width of the interval that holds each cell's noise, if that is public."""
        return None if self._margin is None else self._margin(confidence)


@dataclass(eq=False)
class Run:
    """One call of `Budget.run`."""

    analysis: str
    cost: Cost
    """What was charged: the declared cost, whether or not all of it was used."""
    arguments: Mapping[str, str] = field(default_factory=dict)
    """The public arguments that are numbers, text or dates, as text."""
    releases: list[Release] = field(default_factory=list)


@dataclass(frozen=True, repr=False)
class Receipt:
    """A budget's state, and the runs made through this `Budget` object. Iterating gives their releases."""

    limit: Cost
    spent: Cost
    remaining: Cost
    units: tuple[str, ...]
    runs: tuple[Run, ...]
    users: tuple[str, ...] = ()
    """Under user privacy: the columns that tell whose row is whose, as in "Visit.patient"."""
    _plan_notes: tuple[str, ...] | None = None
    """Not None for a rehearsal, which charged nothing."""

    @property
    def releases(self) -> list[Release]:
        return [release for run in self.runs for release in run.releases]

    def __iter__(self) -> Iterator[Release]:
        return iter(self.releases)

    def __len__(self) -> int:
        return len(self.releases)

    def __getitem__(self, index: int) -> Release:
        return self.releases[index]

    def as_dict(self) -> dict[str, Any]:
        """Data for `json.dumps`, without the released values. Margins are at 95%."""
        return cast(dict[str, Any], _display().receipt_dict(self))

    def __repr__(self) -> str:
        return str(_display().receipt_text(self))

    def _repr_html_(self) -> str:
        return str(_display().receipt_html(self))


def _display() -> Any:
    """By name, so that neither a run nor a check of it reads the code that displays."""
    return import_module("typedp.report.receipts")
