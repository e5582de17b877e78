"""Attributes of edges or of nodes: a polars column for each, in the order of the edges or nodes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, Literal, Self, TypeAlias, get_args

import numpy as np

from typedp.core.errors import InputError
from typedp.primitives.graphs.kernels.adjacency import Integers
from typedp.primitives.tables.schema import Field

Rule: TypeAlias = Literal["first", "last", "min", "max", "sum", "mean"]
Merge: TypeAlias = Rule | Mapping[str, Rule]

ENDS = ("source", "target")
_KINDS_FOR_RULE = {"sum": ("int", "float"), "mean": ("float",)}


@dataclass(frozen=True, eq=False, repr=False)
class Attributes:
    """`kinds` is public, and `columns` is not."""

    kinds: Mapping[str, str] = field(default_factory=dict)
    columns: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, declared: Sequence[Field], frame: Any) -> Self:
        """From a validated polars frame."""
        kinds = {item.name: item.kind for item in declared}
        return cls(
            kinds, {name: frame[name].fill_nan(None) if kinds[name] == "float" else frame[name] for name in kinds}
        )

    def at(self, places: Integers) -> "Attributes":
        return Attributes(self.kinds, {name: column.gather(places) for name, column in self.columns.items()})

    def with_floats(self, name: str, values: Any) -> "Attributes":
        column = import_module("polars").Series(values).fill_nan(None)
        return Attributes({**self.kinds, name: "float"}, {**self.columns, name: column})

    def merged(self, starts: Integers, merge: Merge) -> "Attributes":
        """One row for each run of rows from one of `starts` to the next. A row follows from its own run alone."""
        return Attributes(
            self.kinds, {name: _merged(column, starts, _rule(merge, name)) for name, column in self.columns.items()}
        )


def check_merge(merge: object, declared: Sequence[Field]) -> None:
    kinds = {item.name: item.kind for item in declared}
    for rule in merge.values() if isinstance(merge, Mapping) else [merge]:
        if not isinstance(rule, str) or rule not in get_args(Rule):
            rules = ", ".join(get_args(Rule))
            raise InputError(f"merge is one of {rules}, or a mapping from attribute to one of them, not {rule!r}")
    if isinstance(merge, Mapping) and (unknown := [name for name in merge if name not in kinds]):
        raise InputError(f"merge names {unknown[0]!r}, which is no attribute in edge_schema")
    for name, kind in kinds.items():
        if kind not in _KINDS_FOR_RULE.get(rule := _rule(merge, name), (kind,)):
            problem = f'merge="{rule}" needs a column of {" or ".join(_KINDS_FOR_RULE[rule])}, and {name} holds {kind}'
            raise InputError(f"{problem}. Give a mapping with a rule for each attribute")


def _rule(merge: Any, name: str) -> str:
    return str(merge.get(name, "first") if isinstance(merge, Mapping) else merge)


def _merged(column: Any, starts: Integers, rule: str) -> Any:
    if len(starts) == len(column):
        return column
    stops = np.append(starts[1:], len(column))
    if rule in ("first", "last"):
        return column.gather(starts if rule == "first" else stops - 1)
    pl = import_module("polars")
    if rule in _KINDS_FOR_RULE and column.dtype.is_float():
        # How polars rounds a group's sum depends on where the group lies among the others.
        present = np.add.reduceat(column.is_not_null().to_numpy().astype(np.int64), starts)
        with np.errstate(all="ignore"):
            totals = np.add.reduceat(column.fill_null(0).to_numpy(), starts) / (present if rule == "mean" else 1)
        return pl.Series(np.where(present > 0, totals, np.nan)).fill_nan(None)
    cell = pl.col("cell")
    total = pl.when(cell.count() > 0).then(cell.cast(pl.Int128).sum().cast(pl.Int64, strict=False))
    rows = pl.DataFrame({"cell": column, "run": np.arange(len(starts)).repeat(stops - starts)})
    merged = {"min": cell.min(), "max": cell.max(), "sum": total}[rule].alias("cell")
    return rows.group_by("run", maintain_order=True).agg(merged)["cell"]
