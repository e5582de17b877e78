"""Sample and aggregate (Nissim, Raskhodnikova and Smith), with a clamped mean as in GUPT."""

import numbers
from collections.abc import Sequence
from fractions import Fraction
from typing import Any, Literal, TypeAlias, overload

from typedp.accuracy.estimate import Estimate
from typedp.algebra.amounts import Amount
from typedp.contracts.statement import Costs
from typedp.core.primitive import primitive
from typedp.noise.source import randbelow
from typedp.primitives.tables.table import Table
from typedp.primitives.tables.user_table import UserTable
from typedp.untrusted.aggregation import Noise, Range
from typedp.untrusted.program import Program, count_of_calls, require_program
from typedp.untrusted.timetable import Rows, on_timetable, persons_of

MAX_OUTPUTS = 100

_Amounts: TypeAlias = Amount | Sequence[Amount]


def _ranges(low: _Amounts, high: _Amounts, default: _Amounts | None) -> tuple[list[Range], list[int]]:
    """Each output's range, and its cell for a call that fails."""
    given: list[Any] = [low, high] if default is None else [low, high, default]
    if all(isinstance(part, numbers.Number) for part in given):
        given = [[part] for part in given]
    if not all(hasattr(part, "__len__") for part in given) or len(set(map(len, given))) != 1:
        raise ValueError("low, high and default must all be numbers, or all be sequences of one length")
    if not 1 <= len(given[0]) <= MAX_OUTPUTS:
        raise ValueError(f"A function may have from 1 to {MAX_OUTPUTS} outputs, not {len(given[0])}")
    ranges = list(map(Range.of, given[0], given[1]))
    if default is None:
        return ranges, [(each.low + each.high) // 2 for each in ranges]
    return ranges, list(map(Range.default_cell, ranges, given[2]))


def _validate(program: object, blocks: int, low: _Amounts, high: _Amounts, default: _Amounts | None) -> None:
    require_program(program)
    count_of_calls(blocks, "blocks")
    _ranges(low, high, default)


@overload
def sample_and_aggregate(
    table: Table[Any, str] | UserTable[Any],
    program: Program,
    *,
    blocks: int,
    low: Amount,
    high: Amount,
    default: Amount | None = None,
    epsilon: Amount,
) -> Costs[Estimate, Literal["epsilon"]]: ...
@overload
def sample_and_aggregate(
    table: Table[Any, str] | UserTable[Any],
    program: Program,
    *,
    blocks: int,
    low: Amount,
    high: Amount,
    default: Amount | None = None,
    rho: Amount,
) -> Costs[Estimate, Literal["rho = rho"]]: ...
@overload
def sample_and_aggregate(
    table: Table[Any, str] | UserTable[Any],
    program: Program,
    *,
    blocks: int,
    low: Sequence[Amount],
    high: Sequence[Amount],
    default: Sequence[Amount] | None = None,
    epsilon: Amount,
) -> Costs[list[Estimate], Literal["epsilon"]]: ...
@overload
def sample_and_aggregate(
    table: Table[Any, str] | UserTable[Any],
    program: Program,
    *,
    blocks: int,
    low: Sequence[Amount],
    high: Sequence[Amount],
    default: Sequence[Amount] | None = None,
    rho: Amount,
) -> Costs[list[Estimate], Literal["rho = rho"]]: ...
@primitive(validate=_validate)
def sample_and_aggregate(
    table: Table[Any, str] | UserTable[Any],
    program: Program,
    *,
    blocks: int,
    low: _Amounts,
    high: _Amounts,
    default: _Amounts | None = None,
    epsilon: Amount = 0,
    rho: Amount = 0,
) -> Any:
    """The noisy mean of the program's results on `blocks` random, disjoint blocks of persons.

    A result is clamped to [low, high]. A call that fails counts as `default`, or as the middle of the range. With
    sequences for these, the function returns as many numbers, which share the cost equally.

    Why: each person's block is drawn independently, so fix everyone's draw. Neighbours then differ in one block, or
    for a Table in at most as many as its bound. Other blocks' calls get the same rows at the same time, and a changed
    block moves the total by at most high - low. The guarantee holds for every draw, so it holds for their mixture.
    """
    ranges, fallback = _ranges(low, high, default)
    count, outputs = int(blocks), len(ranges)
    changed = min(table._bound.value, Fraction(count))
    moves = [changed * (each.high - each.low) for each in ranges]
    noises = [Noise.of(outputs * move, outputs * move**2, epsilon, rho) for move in moves]
    noises[0].describe(ranges[0].grid / count if outputs == 1 else None)

    def deal() -> list[Rows]:
        dealt: list[Rows] = [[] for _ in range(count)]
        for rows in persons_of(table):
            dealt[randbelow(count)] += rows
        return dealt

    totals = [0] * outputs
    with on_timetable(program, deal, width=outputs) as answers:
        for answer in answers:
            for place, each in enumerate(ranges):
                totals[place] += each.cell(answer[place]) if answer and len(answer) == outputs else fallback[place]
        parts = zip(noises, totals, ranges, strict=True)
        means = [noise.release([total], each.grid / count)[0] for noise, total, each in parts]
    return means[0] if isinstance(low, numbers.Number) else means
