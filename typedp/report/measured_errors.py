"""How far repeated results on a sample lie from the exact one."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from typedp.report.sheets import label_of, number_of
from typedp.report.simple_values import Entries, Scalar, Simple, Uncertain

_MOST_CELLS = 100_000


@dataclass(frozen=True)
class CellError:
    """For one number, text or truth value of a result. Errors are None where it is no number, or no run gave it."""

    name: str
    exact: Scalar
    bias: float | None
    """The error of a run without noise."""
    mean_error: float | None
    rms_error: float | None
    error_95: float | None
    """The size that 95% of the errors do not exceed."""
    matching: float
    """The share of runs that gave just the exact value."""
    missing: float
    """The share of runs whose result lacks it."""


@dataclass
class Measurement:
    """`add` takes one run's result after another."""

    exact: Simple
    noiseless: Simple
    runs: int = 0
    _seen: dict[tuple[str, ...], list[Scalar]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._exact = dict(cell for cell, _ in zip(_cells(self.exact), range(_MOST_CELLS), strict=False))

    def add(self, result: Simple) -> None:
        self.runs += 1
        for path, value in _cells(result):
            if path in self._exact:
                self._seen.setdefault(path, []).append(value)

    def errors(self) -> list[CellError]:
        noiseless = dict(_cells(self.noiseless))
        return [self._error(path, exact, noiseless.get(path)) for path, exact in self._exact.items()]

    def _error(self, path: tuple[str, ...], exact: Scalar, noiseless: Scalar) -> CellError:
        seen, runs = self._seen.get(path, []), max(self.runs, 1)
        errors, bias = _errors(seen, exact), next(iter(_errors([noiseless], exact)), None)
        sizes = sorted(map(abs, errors))
        mean, rms = (fmean(errors), math.hypot(*errors) / math.sqrt(len(errors))) if errors else (None, None)
        most = sizes[math.ceil(0.95 * len(sizes)) - 1] if sizes else None
        name = " / ".join(path) or "result"
        return CellError(name, exact, bias, mean, rms, most, seen.count(exact) / runs, (self.runs - len(seen)) / runs)


def _errors(values: Sequence[Scalar], exact: Scalar) -> list[float]:
    target = number_of(exact)
    return [] if target is None else [number - target for value in values if (number := number_of(value)) is not None]


def _cells(value: Simple, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Scalar]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _cells(item, (*path, f"[{index}]"))
    elif isinstance(value, Entries):
        for key, item in value.items:
            yield from _cells(item, (*path, label_of(key)))
    else:
        yield path, value.value if isinstance(value, Uncertain) else value
