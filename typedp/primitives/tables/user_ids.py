"""Whose row it is: the user column that a schema declares or a loader is given, and ids of several columns."""

from functools import reduce
from typing import Final

from typedp.core.errors import PrivacyError
from typedp.core.private import UserColumn
from typedp.primitives.tables import operations
from typedp.primitives.tables.expressions import Expression, named
from typedp.primitives.tables.rows import expression_of
from typedp.primitives.tables.schema import Schema, fields, user_text

_MIXED_BELOW: Final = 9_999_991


def user_of(schema: type[Schema], given: object) -> tuple[Expression, UserColumn] | None:
    """The id of each row and its name, or None where each row is one person."""
    person = None if given is None else expression_of(given, schema)
    if not schema._user_columns:
        return None if person is None else (person, UserColumn(schema.__name__, _name(person)))
    parts = [named(field.name, field.kind) for field in fields(schema) if field.name in schema._user_columns]
    if person is not None and [person] != parts:
        raise PrivacyError(
            f"{schema.__name__} declares that its user is {user_text(schema)}, not {_name(person)}. Leave user= out"
        )
    parts.sort(key=_name)
    return parts[0] if len(parts) == 1 else _compound(parts), UserColumn(schema.__name__, user_text(schema))


def _name(person: Expression) -> str:
    return str(person.settings[0]) if person.op == "column" else f"<expression {person.digest[:8]}>"


def _compound(parts: list[Expression]) -> Expression:
    """A text that is equal for two rows exactly if all parts are, and null if any is.

    Why: each part is its length, a colon and its text, so the parts can be read back. The digits at the end mix all
    parts, since a limit starts its choice of rows from the end of the id.
    """
    pieces, mixed = [], operations.literal(0)
    for part in parts:
        is_text = part.kind == "str"
        number = Expression("last_bytes" if is_text else "to_int" if part.kind == "bool" else "relabel", "int", part)
        text = part if is_text else _digits(number)
        pieces += [_digits(operations.text("length", "int", text)), operations.literal(":"), text]
        spread = operations.arithmetic("multiply", mixed, operations.literal(7919))
        mixed = _reduced(operations.arithmetic("add", spread, _reduced(number)))
    return reduce(lambda first, second: Expression("join", "str", first, second), [*pieces, _digits(mixed)])


def _digits(number: Expression) -> Expression:
    return Expression("to_text", "str", number)


def _reduced(number: Expression) -> Expression:
    return operations.modulo(number, operations.literal(_MIXED_BELOW))
