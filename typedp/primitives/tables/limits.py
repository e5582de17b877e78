"""Limiting each user's rows. What a user keeps is a function of that user's rows alone."""

from collections.abc import Mapping, Sequence
from typing import Final

from typedp.primitives.tables import operations
from typedp.primitives.tables.engines.frame import POSITION, SIZE, Frame
from typedp.primitives.tables.expressions import Expression, constant, named
from typedp.primitives.tables.keys import KeyColumns
from typedp.primitives.tables.rows import USER, RawRows

_PRIME: Final = 2**31 - 1


def limit_rows(rows: RawRows, per_user: int) -> RawRows:
    kept = _thin(rows.frame, rows.hidden[USER], [USER], [*rows.columns], per_user)
    return RawRows(kept.project(rows.columns).keep(), rows.schema)


def limit_by(rows: RawRows, key: KeyColumns, keys_per_user: int, rows_per_key: int) -> RawRows:
    user, keyed = rows.hidden[USER], rows.frame.project(rows.columns | rows.hidden | key.columns)
    columns: Mapping[str, Expression] = rows.columns | rows.hidden | key.references
    few_keys = _thin(keyed, user, [USER], [*key.columns], keys_per_user, dense=True).project(columns)
    kept = _thin(few_keys, user, [USER, *key.columns], [*rows.columns], rows_per_key)
    return RawRows(kept.project(rows.columns).keep(), rows.schema)


def leading_rows(rows: RawRows, by: KeyColumns, per_user: int, *, descending: bool) -> RawRows:
    order: dict[str, Expression] = {}
    for name, node in by.columns.items():
        order |= {f"{name}_is_null": operations.is_null(node), name: node}
    ranked = rows.frame.project(rows.columns | rows.hidden | order).rank(
        [USER], [*order, *rows.columns], dense=False, descending=by.columns if descending else ()
    )
    kept = ranked.filter(operations.compare("less", named(POSITION, "int"), constant(per_user, "int")))
    return RawRows(kept.project(rows.columns).keep(), rows.schema)


def _thin(
    frame: Frame, user: Expression, within: Sequence[str], order: Sequence[str], limit: int, *, dense: bool = False
) -> Frame:
    """Keep min(limit, n) of a group's n positions, evenly spread over their sorted order.

    Position i stays if (i * limit + offset) mod n < limit. For limit <= n that holds exactly when the quotient
    by n has just stepped up, which it does `limit` times. Keeping the first rows would favour small values; with
    an offset that varies from user to user, every row has about the same chance.
    """
    stride = operations.arithmetic("multiply", named(POSITION, "int"), constant(limit, "int"))
    phase = operations.modulo(operations.arithmetic("add", stride, _scrambled(user)), named(SIZE, "int"))
    return frame.rank(within, order, dense=dense).filter(operations.compare("less", phase, constant(limit, "int")))


def _scrambled(user: Expression) -> Expression:
    """A hash of the user's id that every engine computes alike. It need not be secret."""
    if user.kind == "str":
        number = Expression("last_bytes", "int", user)
    else:
        number = Expression("to_int" if user.kind in ("float", "bool") else "relabel", "int", user)
    state = operations.modulo(operations.fill_null(number, constant(0, "int")), constant(_PRIME, "int"))
    for step in (625_341_585, 413_577_707):
        shifted = Expression("small_add", "int", state, constant(step, "int"))
        state = operations.modulo(Expression("small_multiply", "int", shifted, shifted), constant(_PRIME, "int"))
    return state
