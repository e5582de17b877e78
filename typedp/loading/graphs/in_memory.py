"""Graphs from Python objects. Other libraries' types are recognised without importing those libraries."""

import sys
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from os import PathLike
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typedp.core.errors import InputError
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
    if is_a(data, "networkx", "Graph"):
        ids, ranks = ranked(list(chain.from_iterable(data.edges())))
        columns = {name: object_array([edge[2] for edge in data.edges(data=name)]) for name in options.other_columns}
        return ParsedGraph(ranks[0::2], ranks[1::2], ids, columns, [data.nodes[node] for node in ids.tolist()])
    if is_a(data, "igraph", "Graph"):
        return _from_igraph(data, options)
    if is_a(data, "scipy.sparse", "sparray") or is_a(data, "scipy.sparse", "spmatrix"):
        return from_matrix(data, options)
    if is_a(data, "pandas", "DataFrame"):
        if options.columns is None and len(data) > 1 and data.index.equals(data.columns) and data.shape != (2, 2):
            raise InputError("This frame looks like an adjacency matrix. Pass networkx.from_pandas_adjacency(frame)")
        return _from_table(list(map(str, data.columns)), lambda at: data.iloc[:, at], options)
    if isinstance(data, pl.DataFrame | pl.LazyFrame):
        return from_polars(data.lazy(), options)
    if is_a(data, "pyarrow", "Table") or is_a(data, "pyarrow", "RecordBatch"):
        return _from_table(data.column_names, data.column, options)
    if hasattr(data, "__arrow_c_stream__") and not hasattr(data, "__array__"):
        return from_polars(pl.scan_arrow_c_stream(data).head(MAX_EDGES + 1).collect().lazy(), options)
    if isinstance(data, np.ndarray):
        return _from_array(data, options)
    # networkx's view of the edges is a set and a mapping at once.
    if isinstance(data, Mapping) and not isinstance(data, Set):
        if options.columns is None and named_ends(list(map(str, data))) is None:
            raise InputError("A dict may hold columns or neighbours. Set columns=, or pass networkx.Graph(neighbours)")
        return _from_table(list(map(str, data)), list(data.values()).__getitem__, options)
    if isinstance(data, Iterable):
        return _from_rows(data if isinstance(data, list) else list(islice(data, MAX_EDGES + 1)), options)
    raise InputError(f"Cannot make a graph from {type(data).__name__}. {_ACCEPTED}")


def is_a(data: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(data, getattr(sys.modules[module], name))


def from_polars(scan: pl.LazyFrame, options: Options, path: str = "The data") -> ParsedGraph:
    names = scan.collect_schema().names()
    wanted = frame_columns(names, options)
    check_edge_count(scan.select(pl.len()).collect().item())
    frame = scan.select(pl.nth(sorted({*wanted, *range(min(len(names), 4))}))).collect()
    if "" in (options.missing or ()):
        frame = frame.drop_nulls([names[at] for at in wanted[:2]])
    return _from_table(names, lambda at: frame[names[at]], options, path)


def _from_table(
    names: Sequence[str], column: Callable[[int], Any], options: Options, path: str = "The data"
) -> ParsedGraph:
    first, second, *others = wanted = frame_columns(names, options)
    parsed = from_columns(column(first), column(second))
    with suppress(TypeError):  # a column that cannot be sliced gives no evidence
        start = [map(str, as_array(column(at)[: misreads.SAMPLE_ROWS]).tolist()) for at in range(min(len(names), 4))]
        ids = [pl.Series(ends) for ends in (parsed.sources, parsed.targets)]
        sample = list(map(list, zip(*start, strict=False)))
        misreads.check_columns(path, names, sample, ids, wanted[:2], replace(options, columns=(first, second)))
    return replace(
        parsed, columns={name: as_array(column(at)) for name, at in zip(options.other_columns, others, strict=True)}
    )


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
    if (names := array.dtype.names) and array.ndim == 1:
        return _from_table(names, lambda at: array[names[at]], options)
    if array.ndim == 1 and (array.dtype == object or not array.size):
        return _from_rows(array.tolist(), options)
    if array.ndim != 2 or (array.shape[1] != 2 and options.columns is None):
        raise InputError(
            f"An array of edges has shape (m, 2), not {array.shape}. Set columns=(0, 1) if it has more columns, "
            "transpose it if it has two rows, or pass an adjacency matrix as scipy.sparse.coo_array(matrix)"
        )
    return _from_table(list(map(str, range(array.shape[1]))), lambda at: array[:, at], options)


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
        if (widths := set(map(len, rows))) <= {2} and is_plain:
            return from_ends(list(chain.from_iterable(rows)))
        if options.columns is None and len(rows) > 2 and widths == {len(rows)} and kinds == {list}:
            raise InputError("These rows may be an adjacency matrix. Set columns=(0, 1), or pass a sparse matrix")
        names = list(map(str, range(max(widths, default=3))))
        wanted = frame_columns(names, replace(options, columns=options.columns or (0, 1)))
    for position, row in enumerate(rows):
        if len(row) <= max(wanted) or isinstance(row, set | frozenset):
            raise InputError(f"Edge {position} is {shown(row)}, not a pair of ids")
    others = zip(options.other_columns, wanted[2:], strict=True)
    columns = {name: object_array([row[at] for row in rows]) for name, at in others}
    return replace(from_ends([row[at] for row in rows for at in wanted[:2]]), columns=columns)
