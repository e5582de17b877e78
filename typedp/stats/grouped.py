"""Statistics for each group, and the private choice of the groups."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from numpy.typing import NDArray
from typing_extensions import TypeVar

from typedp import (
    Amount,
    Col,
    Groups,
    Keys,
    Outline,
    PublicTable,
    Schema,
    Sensitive,
    Table,
    analysis,
    check_columns,
    error_bar,
    exact,
    release,
    release_keys,
)
from typedp.stats.aggregates import Aggregates, frame_columns
from typedp.stats.arguments import check_clipped
from typedp.stats.group_estimates import Estimates, Noise, Totals
from typedp.stats.group_releases import Split, Weighing, as_clipped, share_below
from typedp.stats.measures import Count, Distinct, Mean, Measure, Median, Quantile, Sum, Variance
from typedp.stats.moments import check_square
from typedp.stats.ranks import check_quantile, quantile_of_groups

K = TypeVar("K")
R = TypeVar("R", bound=Schema)
Found = TypeVar("Found", default=tuple[Any, ...])
Key: TypeAlias = Col[K, R] | tuple[Col[object, R], ...]


def _key_names(key: Key[object, Any]) -> list[str]:
    """A column's own name, or "key", "key_2" and so on for an expression."""
    columns = key if isinstance(key, tuple) else (key,)
    return [column.name or (f"key_{place + 1}" if place else "key") for place, column in enumerate(columns)]


def _check_measures(table: Outline, key: Any, measures: Any) -> None:
    if not isinstance(measures, Mapping) or not measures or not all(isinstance(name, str) for name in measures):
        raise TypeError('measures must give each result a name, as in {"people": dp.stats.Count()}')
    for name, measure in measures.items():
        if isinstance(measure, Sum | Mean | Variance):
            is_condition = isinstance(measure.values, Col) and measure.values.kind == "bool"
            values = as_clipped(measure.values) if is_condition else measure.values
            (check_square if isinstance(measure, Variance) else check_clipped)(table, values)
        elif isinstance(measure, Median | Quantile):
            check_quantile(table, measure.values, share_below(measure))
        elif isinstance(measure, Distinct):
            check_columns(table.schema, measure.values)
        elif not isinstance(measure, Count):
            raise TypeError(
                f"The measure {name!r} must be dp.stats.Count(), or a Sum, Mean, Variance, Median, Quantile or Distinct"
            )
    names = Counter([*_key_names(key), *(column for name in measures for column in frame_columns(name))])
    if repeated := [name for name, times in names.items() if times > 1]:
        raise ValueError(f"The result would have two columns named {repeated[0]!r}")


def _check_shares(measures: Any, shares: Any) -> None:
    if not isinstance(shares, Mapping):
        raise TypeError('shares must give some measures a weight, as in {"people": 2}')
    for name, share in shares.items():
        if name not in measures:
            raise ValueError(f"shares names {name!r}, which is not one of the measures")
        if exact(share, f"The share of {name!r}") <= 0:
            raise ValueError(f"The share of {name!r} must be above 0, not {share}")


def _check_aggregate(
    table: Outline, key: Any, keys: Any, measures: Any, shares: Any, delta: Amount, key_share: Amount
) -> None:
    if not isinstance(keys, Collection | PublicTable | None):
        raise TypeError(f"keys must be a list or another collection, or a dp.PublicTable, not a {type(keys).__name__}")
    check_columns(table.schema, key)
    _check_measures(table, key, measures)
    if shares is not None:
        _check_shares(measures, shares)
    if keys is None:
        _check_keys(table, key, delta)
    else:
        check_columns(table.schema, key, keys)
        if delta:
            raise ValueError("Public keys need no delta. Leave it out, or give None for the keys to select them")
    if not 0 < exact(key_share, "key_share") < 1:
        raise ValueError(f"key_share must be above 0 and below 1, not {key_share}")


def _check_keys(table: Outline, key: Any, delta: Amount) -> None:
    check_columns(table.schema, key)
    if not delta:
        raise ValueError("delta must be above 0, since a key that one person brings could show")


@analysis(epsilon="epsilon", rho="rho", delta="delta", validate=_check_aggregate)
def aggregate(
    table: Table[R, str],
    key: Key[Found, R],
    keys: Collection[Found] | PublicTable[Any] | None,
    measures: Mapping[str, Measure[R]],
    *,
    epsilon: Amount = 0,
    rho: Amount = 0,
    shares: Mapping[str, Amount] | None = None,
    delta: Amount = 0,
    key_share: Amount = 0.5,
) -> Aggregates[Found]:
    """Each of the named `measures` for each key. They split the budget by their `shares`, which are 1 if not given.

    The count, sum, mean and variance of one column pool their shares in one release. With None for `keys`, `delta`
    and the part `key_share` of the budget go to `select_keys` first.
    """
    split = Split(measures, shares or {})
    if keys is None:
        if not 0 < key_share < 1:
            raise ValueError("key_share must be above 0 and below 1")
        listed = Keys(key, select_keys(table, key, epsilon=epsilon * key_share, rho=rho * key_share, delta=delta))
        groups, rest = table.group_by(key, listed, split.summed), 1 - key_share
        released = _release_all(groups, split.releases, split.shares, epsilon=epsilon * rest, rho=rho * rest)
    else:
        listed = Keys(key, keys)
        groups = table.group_by(key, listed, split.summed)
        released = _release_all(groups, split.releases, split.shares, epsilon=epsilon, rho=rho)
    return Aggregates(_key_names(key), listed, split.named(released))


@analysis(epsilon="epsilon", rho="rho")
def _release_all(
    groups: Groups[K, R, str],
    releases: Sequence[Weighing[R] | Measure[R]],
    shares: Sequence[Fraction],
    *,
    epsilon: Amount,
    rho: Amount,
) -> list[list[Estimates]]:
    if min(shares) <= 0:
        raise ValueError("Each share must be above 0")
    return [
        _release(groups, each, epsilon=epsilon * share / sum(shares), rho=rho * share / sum(shares))
        for each, share in zip(releases, shares, strict=True)
    ]


@analysis(epsilon="epsilon", rho="rho")
def _release(
    groups: Groups[K, R, str], wanted: Weighing[R] | Measure[R], *, epsilon: Amount, rho: Amount
) -> list[Estimates]:
    if isinstance(wanted, Weighing):
        weights = groups.weigh_ends(wanted.values, middle=wanted.middle, nulls=wanted.nulls)
        return wanted.read(release(weights, epsilon=epsilon, rho=rho), error_bar(weights, epsilon=epsilon, rho=rho))
    if isinstance(wanted, Median | Quantile):
        return [Estimates(quantile_of_groups(groups, wanted.values, share_below(wanted), epsilon=epsilon, rho=rho))]
    if isinstance(wanted, Sum):
        return [_totals(groups.sum_vector(as_clipped(wanted.values)), epsilon=epsilon, rho=rho)]
    if isinstance(wanted, Distinct):
        return [_totals(groups.distinct_vector(wanted.values), epsilon=epsilon, rho=rho)]
    return [_totals(groups.count_vector(), epsilon=epsilon, rho=rho)]


@analysis(epsilon="epsilon", rho="rho")
def _totals(cells: Sensitive[NDArray[Any]], *, epsilon: Amount, rho: Amount) -> Estimates:
    values = release(cells, epsilon=epsilon, rho=rho).astype(float, copy=False)
    return Totals(values, values, Noise(error_bar(cells, epsilon=epsilon, rho=rho)))


@analysis(epsilon="epsilon", rho="rho", delta="delta", validate=_check_keys)
def select_keys(
    table: Table[R, str], key: Key[Found, R], *, epsilon: Amount = 0, rho: Amount = 0, delta: Amount
) -> list[Found]:
    """The values of `key` that occur often enough to show, sorted. They are public from then on."""
    if rho:
        return list(table.release_counts_by(key, rho=rho, delta=delta))
    else:
        return release_keys(table, key, epsilon=epsilon, delta=delta)
