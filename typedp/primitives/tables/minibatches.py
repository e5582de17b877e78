"""Noisy sums over fresh Poisson samples, with one cost for all of them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any, Generic, Literal, TypeVar, final, overload

import numpy as np
from numpy.typing import NDArray

from typedp.algebra.amounts import Amount, exact, show, to_float
from typedp.algebra.conversion import amplified_epsilon_bounds
from typedp.algebra.measures import STEPS, Step
from typedp.contracts.statement import Costs
from typedp.core.account import Account, Amounts, Trim
from typedp.core.errors import BudgetExceeded, PrivacyError
from typedp.core.primitive import primitive
from typedp.core.private import Outline, Private, inherit
from typedp.core.scope import Stretch, current_stretch
from typedp.core.spending import describe_noise
from typedp.noise import discrete_gaussian, discrete_laplace
from typedp.noise.multiplier import SMOOTHING, check_limits, noise_multiplier
from typedp.primitives.tables import operations
from typedp.primitives.tables.ball import Ball
from typedp.primitives.tables.columns import Col
from typedp.primitives.tables.engines.frame import Frame
from typedp.primitives.tables.expressions import Expression, named
from typedp.primitives.tables.rows import USER, expression_of
from typedp.primitives.tables.schema import Schema
from typedp.primitives.tables.table import Table
from typedp.primitives.tables.user_table import UserTable

R = TypeVar("R", bound=Schema)


@dataclass(frozen=True)
class _Noise:
    """What was paid for: sums over samples at `rate`, with noise whose scale is `multiplier` times `max_norm`."""

    rate: Fraction
    multiplier: Fraction
    is_gaussian: bool
    shrink: Fraction
    """What a noisy sum is multiplied by."""

    def draw(self, bound_in_cells: Fraction, size: int) -> list[int]:
        scale = self.multiplier * bound_in_cells
        if self.is_gaussian:
            return list(discrete_gaussian(variance=scale**2 + SMOOTHING, size=size).tolist())
        return list(discrete_laplace(scale, size).tolist())


class _Steps(Account):
    def __init__(self, steps: int) -> None:
        super().__init__(STEPS, Amounts(Fraction(steps), Fraction(0)), " in this minibatches block")

    def price(self, name: str, step: Step[Fraction]) -> Amounts:
        if step.price(STEPS) is None:
            raise BudgetExceeded(f'"{name}" cannot spend in a minibatches block. Move it before or after the block')
        return super().price(name, step)

    def quote(self, name: str, request: Amounts) -> Trim:
        if request.amount > self.left.amount:
            raise BudgetExceeded(f"This minibatches block has made all of its {int(self.limit.amount):,} steps")
        return super().quote(name, request)


def _check_sum(self: Outline, values: object, max_norm: Amount) -> None:
    if not exact(1e-300) <= exact(max_norm, "max_norm") <= exact(1e300):
        raise ValueError(f"max_norm must be from 1e-300 to 1e300, not {show(exact(max_norm))}")
    if not isinstance(values, Sequence):
        raise TypeError(f"noisy_sum takes a list of columns, not {type(values).__name__}")
    Ball(len(_reals(values, self.schema)), exact(max_norm), 1)


def _reals(values: Sequence[object], schema: type[Schema]) -> list[Expression]:
    return [operations.widen(operations.number(expression_of(value, schema)), "float") for value in values]


@final
class Minibatches(Private, Generic[R]):
    """A table that is seen only through a limited number of noisy sums. Made by `with minibatches(...)`."""

    def __init__(self, table: Table[R, str] | UserTable[R], noise: _Noise, steps: _Steps) -> None:
        self._rows, self._schema = table._rows, table._schema
        self._by_user = isinstance(table, UserTable)
        self._noise = noise
        self._steps = steps

    @primitive(validate=_check_sum)
    def noisy_sum(
        self, values: Sequence[Col[float, R]], *, max_norm: Amount
    ) -> Costs[NDArray[np.float64], Literal["steps = 1; length = len(values)"]]:
        """The sum of the rows' vectors in a fresh sample, with noise. It takes one of the block's steps.

        Each row's vector is scaled down to `max_norm`, and for a UserTable each user's total too. Null counts as 0.
        Why: a person adds one vector of whole cells, whose norm is verified in integers, and only if they are drawn.
        """
        stretch = current_stretch()
        if stretch is None or stretch.outer is None or stretch.outer.account is not self._steps:
            raise PrivacyError("Minibatches work only directly inside the with block that made them")
        noise, reals = self._noise, _reals(values, self._schema)
        ball = Ball(len(reals), exact(max_norm), 2 if noise.is_gaussian else 1)
        cells = (
            self._sum_users(reals, ball) if self._by_user else self._drawn(self._rows.frame).sum_vectors(reals, ball)
        )
        errors = noise.draw(exact(max_norm) / ball.grid, len(cells))
        unit = ball.grid * noise.shrink
        return np.array([to_float(int(cell) + error, unit) for cell, error in zip(cells, errors, strict=True)])

    @primitive
    def deviation(self, max_norm: Amount) -> Costs[float, Literal["0"]]:
        """The standard deviation of the noise in each cell of a sum. Why it is free: it follows from the arguments."""
        scale = to_float(1, self._noise.multiplier * self._noise.shrink * exact(max_norm, "max_norm"))
        return scale if self._noise.is_gaussian else scale * math.sqrt(2)

    def _drawn(self, frame: Frame) -> Frame:
        return frame if self._noise.rate == 1 else frame.sample(self._noise.rate)

    @cached_property
    def _people(self) -> Frame:
        return self._rows.frame.group([USER], {}).keep()

    def _sum_users(self, reals: Sequence[Expression], ball: Ball) -> list[int]:
        """A user's total is exact, so neither the order of the rows nor other users can change it."""
        drawn = self._rows.frame.join(self._drawn(self._people), [USER], keep_unmatched=False)
        cells = {f"_cell{place}": cell for place, cell in enumerate(ball.cells_of_columns(reals))}
        totals = drawn.project(cells | self._rows.hidden).group(
            [USER], {name: ("sum_as_float", name) for name in cells}
        )
        grid = operations.literal(float(ball.grid), "float")
        return totals.sum_vectors([operations.real("multiply", named(name, "float"), grid) for name in cells], ball)


class _Block:
    """Opens once, and only where it was paid for. Afterwards it holds nothing, since a receipt keeps it."""

    def __init__(self, batches: Minibatches[Any]) -> None:
        paying = current_stretch()
        assert paying is not None
        self._unopened = [(batches, paying.outer)]  # a copy shares the list
        self._open: list[Stretch] = []

    def __enter__(self) -> Any:
        try:
            batches, payer = self._unopened.pop()
        except IndexError:
            raise PrivacyError("A minibatches block was paid for once, and opens once") from None
        if payer is None or payer is not current_stretch():
            raise PrivacyError("A minibatches block opens only where it is made: with dp.minibatches(...) as batches")
        self._open.append(Stretch("analysis", payer.scope, batches._steps).__enter__())
        return batches

    def __exit__(self, *failure: object) -> None:
        self._open.pop().__exit__(*failure)

    def __repr__(self) -> str:
        return "<minibatches>"


def _check(rate: Amount, steps: int, epsilon: Amount, delta: Amount) -> None:
    check_limits(steps, rate=rate, **({"epsilon": epsilon, "delta": delta} if delta else {}))


@overload
def minibatches(
    table: Table[R, str] | UserTable[R], *, rate: Amount, steps: int, epsilon: Amount
) -> Costs[AbstractContextManager[Minibatches[R], None], Literal["epsilon"]]: ...
@overload
def minibatches(
    table: Table[R, str] | UserTable[R], *, rate: Amount, steps: int, epsilon: Amount, delta: Amount = 0
) -> Costs[AbstractContextManager[Minibatches[R], None], Literal["epsilon; delta = delta"]]: ...
@primitive(validate=_check)
def minibatches(
    table: Table[R, str] | UserTable[R], *, rate: Amount, steps: int, epsilon: Amount, delta: Amount = 0
) -> Any:
    """For `with`: pay once for up to `steps` calls of `noisy_sum`, each on a sample that has each person at `rate`.

    With a `delta` the noise is Gaussian, and vectors are limited in L2. Without, it is Laplace, and they are limited in
    L1. A Table in which a person may have several rows cannot be sampled by person. Its sums are over all rows, and
    are multiplied by `rate`, which is slower and no less accurate.

    Why: the samples are secret and independent, and the block's own account counts the sums. With a delta, see
    `typedp.noise.multiplier`. Without, each sum costs epsilon / steps, as in `Sample.run`. Over all rows the rate is 1,
    where it does not matter whether rows are added or removed, and the noise grows with the table's bound.
    """
    bound, is_gaussian = table._bound.value, bool(delta)
    is_sampled = isinstance(table, UserTable) or (bound <= 1 and table._rows.monotone)
    drawn = exact(rate) if is_sampled else Fraction(1)
    if is_gaussian:
        multiplier = Fraction(noise_multiplier(rate=drawn, steps=steps, epsilon=epsilon, delta=delta))
    else:
        multiplier = 1 / _before_sampling(drawn, exact(epsilon) / int(steps))
    noise = _Noise(drawn, multiplier * max(bound, Fraction(1)), is_gaussian, exact(rate) / drawn)
    rows = f"samples at rate {show(drawn)}" if drawn < 1 else "all rows"
    name = f"discrete {'Gaussian' if is_gaussian else 'Laplace'}, times max_norm, in {steps:,} sums over {rows}"
    describe_noise(name, scale=noise.multiplier)
    return _Block(inherit(Minibatches(table, noise, _Steps(int(steps))), [table]))


def _before_sampling(rate: Fraction, epsilon: Fraction) -> Fraction:
    """An epsilon that sampling at `rate` brings down to `epsilon`. Floats propose it, and intervals check it."""
    proposed = Fraction(math.log1p(math.expm1(min(epsilon, Fraction(600))) / rate) * (1 - 1e-12))
    return max(proposed, epsilon) if amplified_epsilon_bounds(rate, proposed)[1] <= epsilon else epsilon
