"""The operations of `tables.tree` in polars."""

import operator
from collections.abc import Callable
from typing import Final

import polars as pl

from typedp.primitives.tables.expressions import FLOAT_PATTERN, INT_PATTERN, WHITESPACE, Expression
from typedp.primitives.tables.kinds import Kind

STORAGE: Final[dict[Kind, type[pl.DataType]]] = {
    "int": pl.Int64,
    "float": pl.Float64,
    "str": pl.String,
    "bool": pl.Boolean,
    "date": pl.Int64,
    "datetime": pl.Int64,
}

REPEATING: Final = frozenset({"nan_to_null", "divide", "log", "if", "parse_int", "parse_float"})

_ARITHMETIC: Final[dict[str, Callable[..., pl.Expr]]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "negate": operator.neg,
    "floor_divide": operator.floordiv,
    "modulo": operator.mod,
}

# Each takes the operands, then the settings.
_DIRECT: Final[dict[str, Callable[..., pl.Expr]]] = {
    "column": pl.col,
    "small_add": operator.add,
    "small_multiply": operator.mul,
    "magnitude": pl.Expr.abs,
    "nan_to_null": lambda x: x.fill_nan(None),
    # Polars divides by a scalar through its reciprocal, unless the batch has one row. A row's result would then
    # depend on the other rows, so the divisor is made a full column.
    "divide": lambda x, y: pl.when(y != 0).then(x / (y + x.clip(0.0, 0.0))),
    "steps": lambda x, low, high, factor: (x.clip(low, high) * factor).cast(pl.Int64, wrap_numerical=True),
    "floor": pl.Expr.floor,
    "exp": pl.Expr.exp,
    "log": lambda x: pl.when(x > 0).then(x.log()),
    "sqrt": pl.Expr.sqrt,
    "equal": operator.eq,
    "less": operator.lt,
    "less_or_equal": operator.le,
    "not": pl.Expr.not_,
    "and": operator.and_,
    "or": operator.or_,
    "is_null": pl.Expr.is_null,
    "fill_null": pl.coalesce,
    "if": lambda test, then, otherwise: pl.when(test).then(then).when(~test).then(otherwise),
    "to_float": lambda x: x.cast(pl.Float64),
    "to_int": lambda x: x.cast(pl.Int64, strict=False),
    "to_text": lambda x: x.cast(pl.String),
    "relabel": lambda x: x,
    "lower": lambda x: x.str.to_lowercase(),
    "upper": lambda x: x.str.to_uppercase(),
    "strip": lambda x: x.str.strip_chars(WHITESPACE),
    "length": lambda x: x.str.len_chars().cast(pl.Int64),
    "join": operator.add,
    "slice": lambda x, start, length: x.str.slice(start, length),
    "starts_with": lambda x, text: x.str.starts_with(text),
    "ends_with": lambda x, text: x.str.ends_with(text),
    "contains": lambda x, text: x.str.contains(text, literal=True),
    "replace": lambda x, old, new: x.str.split(old).list.join(new),
    "part": lambda x, separator, index: x.str.split(separator).list.get(index, null_on_oob=True),
    "parse_int": lambda x: pl.when(x.str.contains(INT_PATTERN)).then(x.cast(pl.Int64, strict=False)),
    "parse_float": lambda x: pl.when(x.str.contains(FLOAT_PATTERN)).then(x.cast(pl.Float64, strict=False)),
    "last_bytes": lambda x: x.str.slice(-7).str.encode("hex").str.slice(-14).str.to_integer(base=16, strict=False),
    "year": lambda x: _date(x).dt.year().cast(pl.Int64),
    "month": lambda x: _date(x).dt.month().cast(pl.Int64),
    "day": lambda x: _date(x).dt.day().cast(pl.Int64),
    "list": lambda *items: pl.concat_list(items).list.drop_nulls(),
    "split": lambda x, separator: x.str.split(separator).list.filter(pl.element() != ""),
}


def translate(node: Expression, *operands: pl.Expr) -> pl.Expr:
    if node.op in _DIRECT:
        return _DIRECT[node.op](*operands, *node.settings)
    if node.op in _ARITHMETIC:
        return _arithmetic(node, *operands)
    storage = STORAGE[node.kind]
    if node.op == "constant":
        return pl.lit(node.settings[0], storage)
    (value,) = operands
    if node.op == "clip":
        return value.clip(*(pl.lit(end, storage) for end in node.settings))
    known = pl.Series(node.settings[0], dtype=STORAGE[node.operands[0].kind])
    match node.op:
        case "is_in":
            return value.is_in(known.implode())
        case "lookup":
            entries = pl.Series(node.settings[1], dtype=storage)
            return value.replace_strict(known, entries, default=None, return_dtype=storage)
        case "bins":
            return value.map_batches(lambda batch: _bins(batch, known), pl.Int64, is_elementwise=True)
    raise AssertionError(f"polars has no translation of {node.op}")


def _arithmetic(node: Expression, *operands: pl.Expr) -> pl.Expr:
    compute = _ARITHMETIC[node.op]
    divisor = node.operands[-1]
    safe_division = node.op in ("floor_divide", "modulo") and divisor.op == "constant" and divisor.settings[0] > 0
    if node.kind == "float" or safe_division:
        return compute(*operands)
    wide = [operand.cast(pl.Int128) for operand in operands]
    exact = pl.lit(0, pl.Int128) - wide[0] if node.op == "negate" else compute(*wide)
    return exact.cast(pl.Int64, strict=False)


def _date(days: pl.Expr) -> pl.Expr:
    return days.cast(pl.Int32, strict=False).cast(pl.Date)


def _bins(batch: pl.Series, edges: pl.Series) -> pl.Series:
    return edges.search_sorted(batch, side="right").cast(pl.Int64).set(batch.is_null(), None)
