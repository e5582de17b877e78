"""An untrusted mapper with a trusted reducer, as in Airavat."""

from collections.abc import Hashable, Mapping, Sequence
from fractions import Fraction
from typing import Any, Literal, TypeVar, overload

from typedp.accuracy.estimate import Estimate
from typedp.algebra.amounts import Amount, whole
from typedp.contracts.statement import Costs
from typedp.core.primitive import primitive
from typedp.noise.source import randbelow
from typedp.primitives.tables.table import Table
from typedp.primitives.tables.user_table import UserTable
from typedp.untrusted.aggregation import Noise, Range
from typedp.untrusted.packing import pack_object
from typedp.untrusted.program import Program, count_of_calls, require_program
from typedp.untrusted.timetable import Rows, on_timetable, persons_of

K = TypeVar("K", bound=Hashable)

MAX_KEYS = 10_000
MAX_KEYS_PER_PERSON = 256  # an answer must be added up within the pause after its call


def _validate(
    program: object,
    keys: Sequence[Hashable],
    low: Amount,
    high: Amount,
    max_persons: int,
    keys_per_person: int,
    default: Mapping[Any, Amount] | None,
) -> None:
    require_program(program)
    count_of_calls(max_persons, "max_persons")
    if isinstance(keys, str | bytes) or not hasattr(keys, "__len__"):
        raise TypeError(f"keys must be a sequence of keys, such as a list, not {type(keys).__name__}")
    if not 1 <= len(keys) <= MAX_KEYS or len(set(keys)) < len(keys):
        raise ValueError(f"keys must be from 1 to {MAX_KEYS:,} different values")
    pack_object(list(keys), "A key")
    whole(keys_per_person, "keys_per_person", most=MAX_KEYS_PER_PERSON)
    allowed = Range.of(low, high)
    if default is not None:
        if not isinstance(default, Mapping) or len(default) > keys_per_person or not set(default) <= set(keys):
            raise ValueError("default must map at most keys_per_person of the keys to numbers")
        for value in default.values():
            allowed.default_cell(value)


@overload
def map_reduce(
    table: Table[Any, str] | UserTable[Any],
    program: Program,
    *,
    keys: Sequence[K],
    low: Amount,
    high: Amount,
    max_persons: int,
    keys_per_person: int = 1,
    default: Mapping[K, Amount] | None = None,
    epsilon: Amount,
) -> Costs[dict[K, Estimate], Literal["epsilon"]]: ...
@overload
def map_reduce(
    table: Table[Any, str] | UserTable[Any],
    program: Program,
    *,
    keys: Sequence[K],
    low: Amount,
    high: Amount,
    max_persons: int,
    keys_per_person: int = 1,
    default: Mapping[K, Amount] | None = None,
    rho: Amount,
) -> Costs[dict[K, Estimate], Literal["rho = rho"]]: ...
@primitive(validate=_validate)
def map_reduce(
    table: Table[Any, str] | UserTable[Any],
    program: Program,
    *,
    keys: Sequence[K],
    low: Amount,
    high: Amount,
    max_persons: int,
    keys_per_person: int = 1,
    default: Mapping[K, Amount] | None = None,
    epsilon: Amount = 0,
    rho: Amount = 0,
) -> Any:
    """For each key, the noisy sum of what the program gives it from each person's rows.

    The function returns a dict or (key, number) pairs. Its first `keys_per_person` declared keys count, each with its
    total clamped to [low, high]. A call that fails counts as `default`, or as nothing. There are always `max_persons`
    turns. If there are more persons, a random `max_persons` of them are counted.

    Why: persons get turns at random, so neighbours can be coupled to give everyone else the same turn, with the same
    rows. One more person then takes an empty turn, or takes one other person's, or gets none. So one contribution is
    at worst replaced by another, which `replacement_bounds` covers. A Table's bound counts such steps.
    """
    allowed = Range.of(low, high)
    places: dict[Hashable, int] = {key: place for place, key in enumerate(keys)}
    width = min(int(keys_per_person), len(places))
    fallback = {places[key]: allowed.default_cell(value) for key, value in (default or {}).items()}
    l1, squared_l2 = replacement_bounds(allowed, width, len(places))
    steps = table._bound.value
    noise = Noise.of(steps * l1, steps**2 * squared_l2, epsilon, rho)
    noise.describe(allowed.grid)

    totals = [0] * len(places)
    with on_timetable(
        program, lambda: seat(persons_of(table), int(max_persons)), width=width, places=places
    ) as answers:
        for answer in answers:
            cells = fallback if answer is None else {place: allowed.cell(value) for place, value in answer.items()}
            for place, cell in cells.items():
                totals[place] += cell
        return dict(zip(keys, noise.release(totals, allowed.grid), strict=True))


def replacement_bounds(allowed: Range, width: int, keys: int) -> tuple[Fraction, Fraction]:
    """The L1 and squared L2 distance between two contributions, each to at most `width` of `keys` keys.

    Why: a key in only one of them moves by at most `alone`, and a key in both by at most `shared`. The distances are
    linear in the number of shared keys, so they are largest where that is least or most.
    """
    alone = max(abs(allowed.low), abs(allowed.high))
    shared = max(allowed.high, 0) - min(allowed.low, 0)

    def largest(power: int) -> Fraction:
        overlaps = (max(0, 2 * width - keys), width)
        return Fraction(max(2 * (width - both) * alone**power + both * shared**power for both in overlaps))

    return largest(1), largest(2)


def seat(persons: list[Rows], turns: int) -> list[Rows | None]:
    """The first `turns` places of a uniform shuffle of the persons, who are first filled up with empty turns."""
    seated: list[Rows | None] = [*persons, *[None] * (turns - len(persons))]
    for turn in range(turns):
        other = turn + randbelow(len(seated) - turn)
        seated[turn], seated[other] = seated[other], seated[turn]
    return seated[:turns]
