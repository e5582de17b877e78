"""Rows of a new schema: one for each row, several for each row, or one for each group."""

from collections.abc import Mapping, Sequence
from typing import Any

from typedp.primitives.tables import operations
from typedp.primitives.tables.engines.frame import Frame
from typedp.primitives.tables.expressions import Expression, constant, named
from typedp.primitives.tables.keys import KeyColumns
from typedp.primitives.tables.kinds import common_kind
from typedp.primitives.tables.recipes import Aggregate, Assignment, Expansion, Summary, _Target
from typedp.primitives.tables.rows import RawRows, check_source, whole_limit
from typedp.primitives.tables.schema import Schema, fields


def select(rows: RawRows, into: type[Schema], assignments: Sequence[Assignment[Any, Any]]) -> RawRows:
    columns = fill(into, _assigned(rows, into, assignments), rows.columns)
    return rows.having(rows.frame.project(columns | rows.hidden), into)


def flat_map(
    rows: RawRows,
    into: type[Schema],
    each: Expansion[Any, Any],
    assignments: Sequence[Assignment[Any, Any]],
    limit: int,
) -> RawRows:
    if not isinstance(each, Expansion):
        raise TypeError("flat_map needs one column that is set with .set_to_each(...)")
    _check_targets(into, [each, *assignments])
    check_source(each._schema, rows.schema)
    columns = fill(into, {**_assigned(rows, into, assignments), each._name: each._node}, rows.columns)
    del columns[each._name]
    pieces = rows.frame.explode(columns | rows.hidden, each._name, each._node, whole_limit(limit, "max_rows"))
    return rows.having(pieces, into)


def summarise(
    rows: RawRows,
    keys: Mapping[str, Expression],
    labels: Sequence[Expression],
    into: type[Schema],
    summaries: Sequence[Summary[Any, Any]],
) -> RawRows:
    """One row for each value of `keys`. Where a label is a plain column, a column of that name gets the key."""
    groups, results = _grouped(rows, keys, into, summaries)
    return RawRows(groups.project(fill(into, results, _copies(keys, labels))).keep(), into)


def summarise_for_users(
    rows: RawRows, key: KeyColumns, into: type[Schema], summaries: Sequence[Summary[Any, Any]]
) -> RawRows:
    """As `summarise`, within each user's rows. The user stays attached."""
    assert rows.user is not None
    keys = rows.hidden | key.columns
    groups, results = _grouped(rows, keys, into, summaries)
    columns = fill(into, results, _copies(keys, [rows.user, *key.nodes]))
    return rows.having(groups.project(columns | rows.hidden).keep(), into)


def beside_user_summary(rows: RawRows, into: type[Schema], summaries: Sequence[Summary[Any, Any]]) -> RawRows:
    rows = rows.having(rows.frame.keep())  # they are read twice
    groups, results = _grouped(rows, rows.hidden, into, summaries)
    found = {name: named(f"_found_{name}", node.kind) for name, node in results.items()}
    summary = groups.project({f"_found_{name}": node for name, node in results.items()} | rows.hidden)
    joined = rows.frame.join(summary, [*rows.hidden], keep_unmatched=False)
    return rows.having(joined.project(fill(into, found, rows.columns) | rows.hidden), into)


def _grouped(
    rows: RawRows, keys: Mapping[str, Expression], into: type[Schema], summaries: Sequence[Summary[Any, Any]]
) -> tuple[Frame, dict[str, Expression]]:
    """The groups, and each summary's column in terms of them."""
    if not all(isinstance(summary, Summary) for summary in summaries):
        raise TypeError("Each column of a group is set to an aggregate, such as .set_to(Rating.stars.max())")
    _check_targets(into, summaries)
    inputs: dict[str, Expression] = {}
    aggregates: dict[str, tuple[str, str]] = {}
    results: dict[str, Expression] = {}
    for summary in summaries:
        aggregate, name = summary._aggregate, f"_of_{summary._name}"
        check_source(aggregate._schema, rows.schema)
        inputs[name] = aggregate._node
        functions, result = _plan(aggregate, name)
        aggregates |= {output: (function, name) for output, function in functions.items()}
        results[summary._name] = operations.widen(result, summary._kind)
    return rows.frame.project({**keys, **inputs}).group([*keys], aggregates), results


def _copies(keys: Mapping[str, Expression], labels: Sequence[Expression]) -> dict[str, Expression]:
    pairs = zip(keys, labels, strict=True)
    return {label.settings[0]: named(name, label.kind) for name, label in pairs if label.op == "column"}


def fill(
    into: type[Schema], given: Mapping[str, Expression], available: Mapping[str, Expression]
) -> dict[str, Expression]:
    """An expression for each column of `into`: the given one, or else the available one of the same name."""
    columns = {}
    for field in fields(into):
        label = f"{into.__name__}.{field.name}"
        node = given.get(field.name) or available.get(field.name)
        if node is None:
            raise TypeError(f"Nothing fills {label}: it is not set, and there is no column of that name to copy")
        if common_kind(node.kind, field.kind) != field.kind:
            raise TypeError(f"{label} holds {field.kind}, but the column of that name holds {node.kind}")
        columns[field.name] = operations.widen(node, field.kind)
    return columns


def _plan(aggregate: Aggregate[object, Any], name: str) -> tuple[dict[str, str], Expression]:
    """The engine's functions by the names of their outputs, and the aggregate in terms of those."""
    total, count = f"_total{name}", f"_count{name}"
    if aggregate._function != "mean" and aggregate._grid is None:
        return {total: aggregate._function}, named(total, aggregate._kind)
    value = operations.real("multiply", named(total, "float"), constant(float(aggregate._grid or 1), "float"))
    if aggregate._function == "sum":
        return {total: "sum_as_float"}, value
    return {total: "sum_as_float", count: "count"}, operations.real("divide", value, named(count, "int"))


def _assigned(rows: RawRows, into: type[Schema], assignments: Sequence[Assignment[Any, Any]]) -> dict[str, Expression]:
    for assignment in assignments:
        if not isinstance(assignment, Assignment):
            raise TypeError("Each new column is set to a row-wise expression, as in New.column.set_to(Old.column + 1)")
        check_source(assignment._schema, rows.schema)
    _check_targets(into, assignments)
    return {assignment._name: assignment._node for assignment in assignments}


def _check_targets(into: type[Schema], targets: Sequence[_Target]) -> None:
    fields(into)
    seen = set()
    for target in targets:
        if not issubclass(into, target._into):
            raise TypeError(f"{target._into.__name__}.{target._name} is not a column of {into.__name__}")
        if target._name in seen:
            raise ValueError(f"{into.__name__}.{target._name} is set twice")
        seen.add(target._name)
