"""The operations of `tables.tree` in Spark SQL. None of them raises, whether or not ANSI mode is on.

Names and texts are written in hexadecimal, so nothing that a user supplies is ever read as SQL.
"""

from collections.abc import Sequence
from typing import Any, Final

from typedp.primitives.tables.expressions import FLOAT_PATTERN, INT_PATTERN, WHITESPACE, Expression
from typedp.primitives.tables.kinds import Kind, Stored

STORAGE: Final[dict[Kind, str]] = {
    "int": "BIGINT",
    "float": "DOUBLE",
    "str": "STRING",
    "bool": "BOOLEAN",
    "date": "BIGINT",
    "datetime": "BIGINT",
}

REPEATING: Final = frozenset(
    {"floor_divide", "modulo", "floor", "clip", "steps", "bins", "if", "to_int", "parse_int", "parse_float"}
)


def identifier(name: str) -> str:
    """A column's name in Spark, which would otherwise take `age` and `Age` for one column."""
    return f"c{name.encode().hex()}"


def literal(value: Stored) -> str:
    match value:
        case None:
            return "NULL"
        case bool():
            return str(value).upper()
        case int():
            return f"CAST('{value}' AS BIGINT)"
        case float():
            return f"CAST('{value!r}' AS DOUBLE)"
        case str():
            return f"CAST(X'{value.encode().hex()}' AS STRING)"


# Spark's remainder takes the sign of the dividend, and Python's that of the divisor.
_SIGNS_DIFFER: Final = "try_mod({0}, {1}) <> 0 AND ({0} < 0) <> ({1} < 0)"

_CLIP: Final = "(CASE WHEN {0} < {1} THEN {1} WHEN {0} > {2} THEN {2} ELSE {0} END)"

_ON_INTS: Final = {
    "add": "try_add({0}, {1})",
    "subtract": "try_subtract({0}, {1})",
    "multiply": "try_multiply({0}, {1})",
    "negate": "try_subtract(0L, {0})",
}

# The operands come first, then the settings.
_TEMPLATES: Final = {
    "add": "({0} + {1})",
    "subtract": "({0} - {1})",
    "multiply": "({0} * {1})",
    "negate": "(- {0})",
    "small_add": "try_add({0}, {1})",
    "small_multiply": "try_multiply({0}, {1})",
    "magnitude": "abs({0})",
    "nan_to_null": "nanvl({0}, CAST(NULL AS DOUBLE))",
    "divide": "try_divide({0}, {1})",
    "floor_divide": (
        "IF({1} = -1, try_subtract(0L, {0}), "
        "try_subtract({0} div IF({1} IN (0, -1), NULL, {1}), IF(" + _SIGNS_DIFFER + ", 1L, 0L)))"
    ),
    "modulo": "try_add(try_mod({0}, {1}), IF(" + _SIGNS_DIFFER + ", {1}, 0L))",
    "floor": "IF(abs({0}) < 4503599627370496D, CAST(floor({0}) AS DOUBLE), {0})",
    "exp": "exp({0})",
    "log": "ln({0})",
    "sqrt": "sqrt({0})",
    "clip": _CLIP,
    "steps": f"try_cast({_CLIP} * {{3}} AS BIGINT)",
    "equal": "({0} = {1})",
    "less": "({0} < {1})",
    "less_or_equal": "({0} <= {1})",
    "not": "(NOT {0})",
    "and": "({0} AND {1})",
    "or": "({0} OR {1})",
    "is_null": "({0} IS NULL)",
    "fill_null": "coalesce({0}, {1})",
    "if": "(CASE WHEN {0} THEN {1} WHEN NOT {0} THEN {2} END)",
    "to_float": "CAST({0} AS DOUBLE)",
    # Spark alone would take 2**63 for the largest int.
    "to_int": "IF(CAST({0} AS DOUBLE) < 9223372036854775808D, try_cast({0} AS BIGINT), NULL)",
    "to_text": "CAST({0} AS STRING)",
    "relabel": "{0}",
    "lower": "lower({0})",
    "upper": "upper({0})",
    "strip": f"btrim({{0}}, {literal(WHITESPACE)})",
    "length": "CAST(char_length({0}) AS BIGINT)",
    "join": "concat({0}, {1})",
    "slice": "substring({0}, CAST({1} + 1 AS INT), CAST({2} AS INT))",
    "starts_with": "startswith({0}, {1})",
    "ends_with": "endswith({0}, {1})",
    "contains": "contains({0}, {1})",
    "replace": "replace({0}, {1}, {2})",
    "parse_int": f"IF({{0}} RLIKE {literal(INT_PATTERN)}, try_cast({{0}} AS BIGINT), NULL)",
    "parse_float": f"IF({{0}} RLIKE {literal(FLOAT_PATTERN)}, try_cast({{0}} AS DOUBLE), NULL)",
    "last_bytes": "try_cast(conv(right(hex(right({0}, 7)), 14), 16, 10) AS BIGINT)",
    "year": "CAST(year(date_from_unix_date(try_cast({0} AS INT))) AS BIGINT)",
    "month": "CAST(month(date_from_unix_date(try_cast({0} AS INT))) AS BIGINT)",
    "day": "CAST(day(date_from_unix_date(try_cast({0} AS INT))) AS BIGINT)",
}


def translate(node: Expression, *operands: str) -> str:
    if node.kind == "int" and node.op in _ON_INTS:
        return _ON_INTS[node.op].format(*operands)
    if node.op in _TEMPLATES:
        return _TEMPLATES[node.op].format(*operands, *map(literal, node.settings))
    match node.op, node.settings:
        case "column", (name,):
            return identifier(name)
        case "constant", (value,):
            return literal(value)
        case "list", _:
            return f"filter(array({', '.join(operands)}), item -> item IS NOT NULL)"
        case "split", (separator,):
            return f"array_remove({_split(operands[0], separator)}, '')"
        case "part", (separator, index):
            return f"try_element_at({_split(operands[0], separator)}, {index + 1})"
        case "bins", (edges,):
            return f"IF({operands[0]} IS NULL, NULL, {_search(operands[0], edges, 0, len(edges))})"
        case "is_in", (values,):
            return is_in(operands[0], node.operands[0].kind, values)
        case "lookup", (keys, values):
            entries = ", ".join(f"{literal(key)}, {literal(value)}" for key, value in zip(keys, values, strict=True))
            return f"try_element_at(map({entries}), {_as_key(operands[0], node.operands[0].kind)})"
    raise AssertionError(f"Spark has no translation of {node.op}")


def is_in(value: str, kind: Kind, values: Sequence[Stored]) -> str:
    if not values:
        return f"IF({value} IS NULL, NULL, FALSE)"
    return f"({_as_key(value, kind)} IN ({', '.join(map(literal, values))}))"


def _as_key(value: str, kind: Kind) -> str:
    """Spark's hash sets tell -0.0 from 0.0."""
    return f"({value} + 0D)" if kind == "float" else value


def _split(text: str, separator: str) -> str:
    pattern = "".join(f"\\x{{{ord(character):x}}}" for character in separator)
    return f"split({text}, {literal(pattern)}, -1)"


def _search(value: str, edges: Sequence[Any], start: int, stop: int) -> str:
    if start == stop:
        return f"{start}L"
    middle = (start + stop) // 2
    below, above = _search(value, edges, start, middle), _search(value, edges, middle + 1, stop)
    return f"IF({value} < {literal(edges[middle])}, {below}, {above})"
