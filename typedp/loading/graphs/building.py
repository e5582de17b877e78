"""From the rows that a reader found to the graph that is kept."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np
import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.delimited import check_options
from typedp.loading.files.notices import loading, tell
from typedp.loading.graphs.formats import parse_file
from typedp.loading.graphs.in_memory import parse_object
from typedp.loading.graphs.labels import node_labels
from typedp.loading.graphs.matrices import as_numbers
from typedp.loading.graphs.misreads import check_ids
from typedp.loading.graphs.parsed import Format, Options, ParsedGraph
from typedp.primitives.graphs import labels as graph_labels
from typedp.primitives.graphs.edge_set import object_array
from typedp.primitives.graphs.node_ids import id_from_text
from typedp.primitives.graphs.raw_graph import RawGraph


def build(data: Any, is_file: bool, options: Options, labels: object) -> RawGraph:
    _check(options)
    with loading():
        parsed, options = parse_file(data, options) if is_file else (parse_object(data, options), options)
        edges, kept = (parsed := _selected(parsed, options)).simple()
        if options.missing is None:
            check_ids(str(data) if is_file else None, edges)
        found = None if labels is None else graph_labels.Labels.of(node_labels(parsed, kept, labels, options))
        return RawGraph(edges, found)


def _check(options: Options) -> None:
    check_options(options.header, options.separator, options.skip_lines)

    def is_column(at: object) -> bool:
        return isinstance(at, str) or (type(at) is int and at >= 0)

    ends, missing = options.columns, options.missing
    is_pair = isinstance(ends, tuple | list) and len(ends) == 2 and ends[0] != ends[1] and all(map(is_column, ends))
    for name, is_valid, expected in (
        ("format", options.format in get_args(Format), f"one of {', '.join(get_args(Format))}"),
        ("columns", is_pair and len({isinstance(at, str) for at in ends or ()}) == 1, "two names or two positions"),
        ("weight", options.weight is False or is_column(options.weight), "a column's name or position, or False"),
        ("bipartite", isinstance(options.bipartite, bool), "True or False"),
        (
            "missing",
            isinstance(missing, list | tuple) and all(isinstance(text, str) for text in missing),
            "a list of text",
        ),
        ("comments", isinstance(options.comments, str), 'the characters that start a comment, as in "#%"'),
        ("quoting", isinstance(options.quoting, bool), "True or False"),
    ):
        if not is_valid and getattr(options, name) is not None:
            raise InputError(f"{name} must be {expected}, not {getattr(options, name)!r}")


def _selected(parsed: ParsedGraph, options: Options) -> ParsedGraph:
    """The rows that are edges, and the two sides apart. Each row decides for itself."""
    for name in options.other_columns:
        values = pl.Series(parsed.columns.get(name, np.empty(0)).astype(str), dtype=pl.String).replace("None", "1")
        if (weights := as_numbers(values)).has_nulls() or len(weights) != len(parsed.sources):
            raise InputError(f"weight={name!r} must name a column, or an attribute of the edges, that holds numbers")
        parsed = parsed.where(weights.to_numpy() != 0)
    if options.missing or (options.bipartite and parsed.attributes is None):
        if (ids := parsed.ids) is None:
            ids, ranks = np.unique([parsed.sources, parsed.targets], return_inverse=True)
            parsed = ParsedGraph(ranks.reshape(2, -1)[0], ranks.reshape(2, -1)[1], ids, parsed.columns)
        absent = {spelling for text in options.missing or () for spelling in (text, id_from_text(text))}
        is_present = np.array([node not in absent for node in ids.tolist()], np.bool_)
        parsed = parsed.where(is_present[parsed.sources] & is_present[parsed.targets])
        # A file or an object that declares its nodes has told the sides apart already.
        if options.bipartite and parsed.attributes is None:
            tell("two kinds of node")
            sides = object_array([(side, node) for side in (1, 2) for node in ids.tolist()])
            parsed = replace(parsed, ids=sides, targets=parsed.targets + len(ids))
    return parsed
