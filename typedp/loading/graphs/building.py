"""From the rows that a reader found to the graph that is kept."""

from dataclasses import replace
from typing import Any, get_args

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typedp.core.errors import InputError
from typedp.loading.files.delimited import check_options
from typedp.loading.files.notices import loading, tell, warn
from typedp.loading.graphs.attributes import for_cells, node_attributes, with_attributes
from typedp.loading.graphs.formats import parse_file
from typedp.loading.graphs.in_memory import is_edge_view, parse_object
from typedp.loading.graphs.labels import node_labels
from typedp.loading.graphs.matrices import as_numbers
from typedp.loading.graphs.misreads import check_ids
from typedp.loading.graphs.parsed import Format, Options, ParsedGraph
from typedp.loading.graphs.roster import node_sides, with_nodes
from typedp.primitives.graphs.assembly import assemble
from typedp.primitives.graphs.attributes import ENDS, Attributes, check_merge
from typedp.primitives.graphs.edge_set import object_array
from typedp.primitives.graphs.labels import Labels
from typedp.primitives.graphs.node_ids import id_from_text
from typedp.primitives.graphs.raw_graph import RawGraph
from typedp.primitives.graphs.tabulation import fields_read
from typedp.primitives.tables.schema import fields


def build(data: Any, is_file: bool, options: Options) -> RawGraph:
    options = _with_ends_of_schema(options)
    _check(options)
    with loading():
        parsed, options = parse_file(data, options) if is_file else (parse_object(data, options), options)
        has_rows = len(parsed.sources) > 0
        parsed = _selected(with_attributes(parsed, options, data if is_file else "The data"), options)
        if has_rows and not len(parsed.sources):
            warn("missing= or weight= dropped every row, so the graph has no edges. Check columns= and separator=")
        if options.protect is not None and not options.bipartite:
            raise InputError("protect= needs a two-mode graph. Set bipartite=True")
        is_plain = not (options.directed or options.bipartite or options.edge_fields or options.node_fields)
        if is_plain and options.nodes is None:
            edges, kept = parsed.simple()
            raw = RawGraph(edges, _labels(parsed, kept, options))
        else:
            is_by_node = parsed.attributes is not None or options.format == "matrix" or is_edge_view(data)
            parsed = with_nodes(parsed, options)
            raw = _assembled(_lower_source_first(parsed) if is_by_node else parsed, options)
        if options.missing is None and options.nodes is None:
            check_ids(str(data) if is_file else None, raw.edges)
        return raw


def _lower_source_first(parsed: ParsedGraph) -> ParsedGraph:
    """For an input that lists its arcs node by node: of a pair's two arcs, that from the lower id is the first row.

    Why: nodes stand in the order in which edges first named them. One more edge can move a node to the front, and would
    then change the first row of all its pairs, and with it their merged attributes.
    """
    if parsed.edge_cells is None:
        return parsed
    order = np.argsort(parsed.sources > parsed.targets, kind="stable")
    return replace(
        parsed, sources=parsed.sources[order], targets=parsed.targets[order], edge_cells=parsed.edge_cells[order]
    )


def _assembled(parsed: ParsedGraph, options: Options) -> RawGraph:
    assert parsed.ids is not None
    raw = assemble(
        parsed.ids,
        parsed.sources,
        parsed.targets,
        has_roster=options.nodes is not None,
        directed=options.directed,
        sides=node_sides(parsed, options) if options.bipartite else None,
        protected_side=options.protect,
        labels=_labels(parsed, np.arange(len(parsed.ids)), options),
        node_attributes=node_attributes(parsed, options, bool(options.bipartite) and parsed.attributes is None),
        edge_attributes=Attributes.of(options.edge_fields, parsed.edge_cells),
        merge=options.merge or "first",
    )
    if options.edge_fields and options.merge is None:
        if len(raw.ends[0]) < np.count_nonzero(np.minimum(parsed.sources, parsed.targets) >= 0):
            apart = ", or directed=True to keep two directions apart" * (not options.directed and not options.bipartite)
            problem = "Some edges have several rows, and the first gave their attributes"
            warn(f'{problem}. Set merge="first" or another rule{apart}')
    return raw


def _labels(parsed: ParsedGraph, kept: NDArray[Any], options: Options) -> Labels | None:
    return None if options.labels is None else Labels.of(node_labels(parsed, kept, options.labels, options))


def _with_ends_of_schema(options: Options) -> Options:
    """`source: Col[int] = column("rater")` says which column holds that end."""
    for schema in (options.edge_schema, options.node_schema):
        if schema is not None:
            fields(schema)
            fields_read(schema)
    named = {item.name: item.source for item in options.edge_schema._fields} if options.edge_schema else {}
    ends = named.get("source", "source"), named.get("target", "target")
    return replace(options, columns=ends) if options.columns is None and ends != ENDS else options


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
        ("directed", isinstance(options.directed, bool), "True or False"),
        ("protect", type(options.protect) is int and options.protect in (1, 2), "the side 1 or 2"),
        ("quoting", isinstance(options.quoting, bool), "True or False"),
    ):
        if not is_valid and getattr(options, name) is not None:
            raise InputError(f"{name} must be {expected}, not {getattr(options, name)!r}")
    if options.protect is not None and options.directed:
        raise InputError("protect= takes no directed=True, since each edge leads from one side to the other")
    if options.attributes is not None and not options.node_fields:
        raise InputError("attributes= needs a node_schema= that declares the columns to read from it")
    check_merge("first" if options.merge is None else options.merge, options.edge_fields)
    for_cells(options)


def _selected(parsed: ParsedGraph, options: Options) -> ParsedGraph:
    """The rows that are edges, and the two sides apart. Each row decides for itself."""
    for name in options.weights:
        values = pl.Series(parsed.columns.get(name, np.empty(0)).astype(str), dtype=pl.String).replace("None", "1")
        if (weights := as_numbers(values)).has_nulls() or len(weights) != len(parsed.sources):
            raise InputError(f"weight={name!r} must name a column, or an attribute of the edges, that holds numbers")
        parsed = parsed.where(weights.to_numpy() != 0)
    if options.missing or (options.bipartite and parsed.attributes is None):
        ids = (parsed := parsed.with_ids()).ids
        assert ids is not None
        absent = {spelling for text in options.missing or () for spelling in (text, id_from_text(text))}
        is_present = np.array([node not in absent for node in ids.tolist()], np.bool_)
        parsed = parsed.where(is_present[parsed.sources] & is_present[parsed.targets])
        # A file or an object that declares its nodes has told the sides apart already.
        if options.bipartite and parsed.attributes is None:
            tell("two kinds of node")
            sides = object_array([(side, node) for side in (1, 2) for node in ids.tolist()])
            parsed = replace(parsed, ids=sides, targets=parsed.targets + len(ids))
    return parsed
