"""Statistics for each group, and the private choice of the groups."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import Any, TypeAlias

from typing_extensions import TypeVar

from typedp import (
    Amount,
    Clipped,
    Col,
    Estimate,
    Groups,
    Outline,
    Schema,
    Table,
    analysis,
    check_columns,
    error_bar,
    release,
    release_keys,
)
from typedp.stats.aggregates import Aggregates, Count, Mean, Measure, Sum, frame_columns
from typedp.stats.arguments import Span, check_clipped
from typedp.stats.moments import mean_of_weights
from typedp.stats.releases import estimate_cells

K = TypeVar("K")
R = TypeVar("R", bound=Schema)
Found = TypeVar("Found", default=tuple[Any, ...])
Key: TypeAlias = Col[K, R] | tuple[Col[object, R], ...]


def _key_names(key: Key[object, Any]) -> list[str]:
    """A column's own name, or "key", "key_2" and so on for an expression."""
    columns = key if isinstance(key, tuple) else (key,)
    return [column.name or (f"key_{place + 1}" if place else "key") for place, column in enumerate(columns)]


def _check_aggregate(table: Outline, key: Any, keys: Any, measures: Any) -> None:
    if not isinstance(keys, Collection):
        raise TypeError(f"keys must be a list or another collection, not a {type(keys).__name__}")
    check_columns(table.schema, key, keys)
    if not isinstance(measures, Mapping) or not measures or not all(isinstance(name, str) for name in measures):
        raise TypeError('measures must give each result a name, as in {"people": dp.stats.Count()}')
    for name, measure in measures.items():
        if isinstance(measure, Sum | Mean):
            check_clipped(table, measure.values)
        elif not isinstance(measure, Count):
            raise TypeError(f"The measure {name!r} must be dp.stats.Count(), Sum(column) or Mean(column)")
    names = Counter([*_key_names(key), *(column for name in measures for column in frame_columns(name))])
    if repeated := [name for name, times in names.items() if times > 1]:
        raise ValueError(f"The result would have two columns named {repeated[0]!r}")


def _check_keys(table: Outline, key: Any, delta: Amount) -> None:
    check_columns(table.schema, key)
    if not delta:
        raise ValueError("delta must be above 0, since a key that one person brings could show")


@analysis(epsilon="epsilon", rho="rho", validate=_check_aggregate)
def aggregate(
    table: Table[R, str],
    key: Key[K, R],
    keys: Collection[K],
    measures: Mapping[str, Measure[R]],
    *,
    epsilon: Amount = 0,
    rho: Amount = 0,
) -> Aggregates[K]:
    """Each of the named `measures` for each public key, from one pass and with equal shares of the budget."""
    wanted = tuple(measures.values())
    planned = [_column(measure) for measure in wanted if isinstance(measure, Sum | Mean)]
    columns = _release_all(table.group_by(key, keys, planned), wanted, epsilon=epsilon, rho=rho)
    named = dict(zip(measures, columns, strict=True))
    rows = {group: {name: column[place] for name, column in named.items()} for place, group in enumerate(keys)}
    return Aggregates(_key_names(key), list(measures), rows)


def _column(measure: Sum[R] | Mean[R]) -> Clipped[float, str, R]:
    return measure.values if isinstance(measure, Sum) else Span(measure.values).for_weighing()


@analysis(epsilon="epsilon", rho="rho")
def _release_all(
    groups: Groups[K, R, str], measures: Sequence[Measure[R]], *, epsilon: Amount, rho: Amount
) -> list[list[Estimate]]:
    return [_release(groups, each, epsilon=epsilon / len(measures), rho=rho / len(measures)) for each in measures]


@analysis(epsilon="epsilon", rho="rho")
def _release(groups: Groups[K, R, str], measure: Measure[R], *, epsilon: Amount, rho: Amount) -> list[Estimate]:
    if isinstance(measure, Mean):
        weights, span = groups.weigh_ends(_column(measure)), Span(measure.values)
        margin = cache(error_bar(weights, epsilon=epsilon, rho=rho))
        pairs = release(weights, epsilon=epsilon, rho=rho).reshape(-1, 2).tolist()
        return [mean_of_weights(at_low, at_high, margin, span) for at_low, at_high in pairs]
    if isinstance(measure, Sum):
        return list(estimate_cells(groups.sum(measure.values), epsilon=epsilon, rho=rho).values())
    return list(estimate_cells(groups.count(), epsilon=epsilon, rho=rho).values())


@analysis(epsilon="epsilon", rho="rho", delta="delta", validate=_check_keys)
def select_keys(
    table: Table[R, str], key: Key[Found, R], *, epsilon: Amount = 0, rho: Amount = 0, delta: Amount
) -> list[Found]:
    """The values of `key` that occur often enough to show, sorted. They are public from then on."""
    if rho:
        return list(table.release_counts_by(key, rho=rho, delta=delta))
    else:
        return release_keys(table, key, epsilon=epsilon, delta=delta)
