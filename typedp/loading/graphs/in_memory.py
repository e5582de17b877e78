"""Graphs from Python objects."""

from collections.abc import Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from itertools import chain, islice
from os import PathLike
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typedp.core.errors import InputError
from typedp.loading.files.columns import ARROW, Choice, is_a, is_missing, library_errors, named_columns
from typedp.loading.files.notices import warn
from typedp.loading.files.text import shown
from typedp.loading.graphs import misreads
from typedp.loading.graphs.end_columns import frame_columns, named_ends
from typedp.loading.graphs.id_columns import as_array, from_columns, from_ends
from typedp.loading.graphs.matrices import from_matrix
from typedp.loading.graphs.parsed import Options, ParsedGraph
from typedp.primitives.graphs.edge_set import MAX_EDGES, check_edge_count, integer_array, object_array, ranked
from typedp.primitives.graphs.node_ids import sort_key

_ACCEPTED = "Pass a networkx or igraph graph, pairs of ids, an (m, 2) array, a sparse matrix or a data frame"


def parse_object(data: Any, options: Options) -> ParsedGraph:
    if isinstance(data, str | bytes | PathLike):
        raise InputError("dp.graph takes data in memory. Use dp.read_graph for a file")
    if options.directed and hasattr(data, "is_directed") and not data.is_directed():
        raise InputError("This graph's edges have no direction. Leave directed=True out, or make it directed first")
    if is_edge_view(data) and not type(data).__name__.startswith(("Out", "In")):
        problem = "Which end of these edges comes first depends on the other edges. Pass the networkx graph itself"
        if options.directed or options.protect is not None:
            raise InputError(problem)
        if options.bipartite:
            warn(problem)
    if is_a(data, "networkx", "Graph"):
        ends = list(chain.from_iterable(data.edges()))
        ids, ranks = ranked(ends if options.nodes is None else [*ends, *data])
        ranks = ranks[: len(ends)]
        columns = {name: object_array([edge[2] for edge in data.edges(data=name)]) for name in options.other_columns}
        return ParsedGraph(ranks[0::2], ranks[1::2], ids, columns, [data.nodes[node] for node in ids.tolist()])
    if is_a(data, "igraph", "Graph"):
        return _from_igraph(data, options)
    if is_a(data, "scipy.sparse", "sparray", "spmatrix"):
        return from_matrix(data, options)
    if is_a(data, "pandas", "DataFrame") and options.columns is None:
        if len(data) > 1 and data.index.equals(data.columns) and data.shape != (2, 2):
            raise InputError("This frame looks like an adjacency matrix. Pass networkx.from_pandas_adjacency(frame)")
    if isinstance(data, np.ndarray) and (np.ma.is_masked(data) or not data.dtype.names):
        return _from_array(data, options)
    # networkx's view of the edges is a set and a mapping at once.
    if not isinstance(data, Set):
        if isinstance(data, Mapping) and options.columns is None and named_ends(list(map(str, data))) is None:
            raise InputError("A dict may hold columns or neighbours. Set columns=, or pass networkx.Graph(neighbours)")
        if found := named_columns(data, needed(options)):
            return from_frame(*found, options)
    if isinstance(data, Iterable):
        return _from_rows(data if isinstance(data, list) else list(islice(data, MAX_EDGES + 1)), options)
    raise InputError(f"Cannot make a graph from {type(data).__name__}. {_ACCEPTED}")


def is_edge_view(data: object) -> bool:
    """Whether it is `graph.edges` or `graph.edges(data=...)` of networkx."""
    return is_a(data, "networkx.classes.reportviews", "OutEdgeView", "OutEdgeDataView")


def needed(options: Options) -> Choice:
    """The columns that `from_frame` reads. The first few serve as evidence of a misreading."""
    return lambda names: {*frame_columns(names, options), *range(min(len(names), 4))}


def from_frame(names: Sequence[str], cells: Mapping[int, Any], options: Options, path: str = "The data") -> ParsedGraph:
    first, second, *others = wanted = frame_columns(names, options)
    with library_errors(path):
        parsed = from_columns(*(_ids(cells[at], options) for at in (first, second)))
        columns = {name: cells[at] for name, at in zip(options.other_columns, others, strict=True)}
    with suppress(TypeError):  # a column that cannot be sliced gives no evidence
        start = [map(str, as_array(cells[at][: misreads.SAMPLE_ROWS]).tolist()) for at in range(min(len(names), 4))]
        ids = [pl.Series(ends) for ends in (parsed.sources, parsed.targets)]
        sample = list(map(list, zip(*start, strict=False)))
        misreads.check_columns(path, names, sample, ids, wanted[:2], replace(options, columns=(first, second)))
    return replace(parsed, columns=columns)


def _ids(column: Any, options: Options) -> Any:
    """With `missing=[""]` a null is an empty id, as in a file."""
    column = import_module(ARROW).series(column) if is_a(column, "pyarrow", "ChunkedArray") else column
    if "" not in (options.missing or ()):
        return column
    if isinstance(column, pl.Series) and (column.dtype.is_integer() or column.dtype == pl.String):
        return column.cast(pl.String).fill_null("")
    return ["" if is_missing(node) else node for node in column]


def _from_igraph(graph: Any, options: Options) -> ParsedGraph:
    """A vertex's id is its name, or else its index. Namesakes stay separate nodes."""
    check_edge_count(graph.ecount())
    values = {name: graph.vs[name] for name in graph.vs.attributes()}
    names = values.get("name", range(graph.vcount()))
    order = sorted(range(len(names)), key=lambda index: sort_key(names[index]))
    ends = np.argsort(order)[np.fromiter(chain.from_iterable(graph.get_edgelist()), np.int64)]
    columns = {name: object_array(graph.es[name]) for name in options.other_columns if name in graph.es.attributes()}
    attributes = [{name: column[index] for name, column in values.items()} for index in order]
    return ParsedGraph(ends[0::2], ends[1::2], object_array(names)[order], columns, attributes)


def _from_array(array: NDArray[Any], options: Options) -> ParsedGraph:
    if np.ma.is_masked(array):
        raise InputError("The array has masked cells. Drop the edges that lack an end")
    array = np.asarray(array)
    if array.ndim == 1 and (array.dtype == object or not array.size):
        return _from_rows(array.tolist(), options)
    if array.ndim != 2 or (array.shape[1] != 2 and options.columns is None):
        raise InputError(
            f"An array of edges has shape (m, 2), not {array.shape}. Set columns=(0, 1) if it has more columns, "
            "transpose it if it has two rows, or pass an adjacency matrix as scipy.sparse.coo_array(matrix)"
        )
    return from_frame(list(map(str, range(array.shape[1]))), dict(enumerate(array.T)), options)


def _from_rows(rows: list[Any], options: Options) -> ParsedGraph:
    check_edge_count(len(rows))
    is_plain = options.columns is None and not options.other_columns
    if is_plain and rows and isinstance(rows[0], tuple | list):
        # Pairs of integers are the usual case, and unpacking them checks all that the slower way does.
        with suppress(TypeError, ValueError):
            firsts = integer_array([first for first, _ in rows])
            if firsts is not None and (seconds := integer_array([second for _, second in rows])) is not None:
                return ParsedGraph(firsts, seconds)
    kinds = set(map(type, rows))
    if rows and all(issubclass(kind, Mapping) for kind in kinds):
        keys = list(rows[0])
        wanted = frame_columns(list(map(str, keys)), options)
        rows = [[row.get(key) for key in keys] for row in rows]
    else:
        for kind in kinds:
            if not issubclass(kind, tuple | list | np.ndarray | set | frozenset):
                raise InputError(f"An edge is a pair of ids, not {kind.__name__}. {_ACCEPTED}")
            if options.directed and issubclass(kind, set | frozenset):
                raise InputError("A set of two ids has no direction. Pass pairs as tuples, or leave directed=True out")
        if (widths := set(map(len, rows))) <= {2} and is_plain:
            return from_ends(list(chain.from_iterable(rows)))
        if options.columns is None and len(rows) > 2 and widths == {len(rows)} and kinds == {list}:
            raise InputError("These rows may be an adjacency matrix. Set columns=(0, 1), or pass a sparse matrix")
        names = list(map(str, range(max(widths, default=3 + len(options.edge_fields)))))
        wanted = frame_columns(names, replace(options, columns=options.columns or (0, 1)))
    for position, row in enumerate(rows):
        if len(row) <= max(wanted) or isinstance(row, set | frozenset):
            raise InputError(f"Edge {position} is {shown(row)}, not a pair of ids")
    others = zip(options.other_columns, wanted[2:], strict=True)
    columns = {name: object_array([row[at] for row in rows]) for name, at in others}
    return replace(from_ends([row[at] for row in rows for at in wanted[:2]]), columns=columns)
