"""Graphs from Python objects. Other libraries' types are recognised without importing those libraries."""

import importlib
import sys
from collections.abc import Iterable, Mapping, Set
from contextlib import suppress
from itertools import chain, islice
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from typedp.core.errors import InputError
from typedp.loading.files.text import shown
from typedp.loading.graphs.end_columns import check_columns, frame_ends, named_ends
from typedp.loading.graphs.parsed import Columns, ParsedGraph
from typedp.primitives.graphs.edge_set import MAX_EDGES, EdgeSet, check_edge_count, integer_array
from typedp.primitives.graphs.node_ids import id_from_text

_ACCEPTED = "Pass a networkx graph, pairs of ids, an (m, 2) array, a sparse matrix or a data frame"


def parse_object(data: Any, columns: Columns | None) -> ParsedGraph:
    check_columns(columns)
    if isinstance(data, str | bytes | PathLike):
        raise InputError("dp.graph takes data in memory. Use dp.read_graph for a file")
    if _is_a(data, "networkx", "Graph"):
        edges = EdgeSet.from_ends(list(chain.from_iterable(data.edges())))
        nodes = dict(data.nodes(data=True))
        names = frozenset(chain.from_iterable(nodes.values()))
        return ParsedGraph(edges, [nodes[node] for node in edges.ids.tolist()], names)
    return ParsedGraph(_edges_from(data, columns))


def _edges_from(data: Any, columns: Columns | None) -> EdgeSet:
    if _is_a(data, "scipy.sparse", "sparray") or _is_a(data, "scipy.sparse", "spmatrix"):
        return _from_sparse(data)
    if _is_a(data, "polars", "LazyFrame"):
        data = data.collect()
    if _is_a(data, "polars", "DataFrame"):
        return _from_columns(*(data.to_series(end) for end in frame_ends(data.columns, columns)))
    if _is_a(data, "pandas", "DataFrame"):
        return _from_columns(*(data.iloc[:, end] for end in frame_ends(list(map(str, data.columns)), columns)))
    if _is_a(data, "pyarrow", "Table") or _is_a(data, "pyarrow", "RecordBatch"):
        return _from_columns(*(data.column(end) for end in frame_ends(data.column_names, columns)))
    if isinstance(data, np.ndarray):
        return _from_array(data, columns)
    # networkx's view of the edges is a set and a mapping at once.
    if isinstance(data, Mapping) and not isinstance(data, Set):
        names = list(map(str, data))
        if columns is None and named_ends(names) is None:
            raise InputError("A dict may hold columns or neighbours. Set columns=, or pass networkx.Graph(neighbours)")
        values = list(data.values())
        return _from_columns(*(values[end] for end in frame_ends(names, columns)))
    if isinstance(data, Iterable):
        return _from_rows(data if isinstance(data, list) else list(islice(data, MAX_EDGES + 1)), columns)
    raise InputError(f"Cannot make a graph from {type(data).__name__}. {_ACCEPTED}")


def _is_a(data: object, module: str, name: str) -> bool:
    return module in sys.modules and isinstance(data, getattr(sys.modules[module], name))


def _from_sparse(matrix: Any) -> EdgeSet:
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(f"An adjacency matrix is square, but this one has shape {matrix.shape}")
    check_edge_count(matrix.nnz)
    first, second = matrix.nonzero()
    return EdgeSet.from_integers(first.astype(np.int64), second.astype(np.int64))


def _from_array(array: NDArray[Any], columns: Columns | None) -> EdgeSet:
    if np.ma.is_masked(array):
        raise InputError("The array has masked cells. Drop the edges that lack an end")
    array = np.asarray(array)
    if array.dtype.names and array.ndim == 1:
        return _from_columns(*(array[array.dtype.names[end]] for end in frame_ends(array.dtype.names, columns)))
    if array.ndim == 1 and (array.dtype == object or not array.size):
        return _from_rows(array.tolist(), columns)
    if array.ndim != 2 or (array.shape[1] != 2 and columns is None):
        raise InputError(
            f"An array of edges has shape (m, 2), not {array.shape}. Set columns=(0, 1) if it has more columns, "
            "transpose it if it has two rows, or pass an adjacency matrix as scipy.sparse.coo_array(matrix)"
        )
    return _from_columns(*(array[:, end] for end in frame_ends(list(map(str, range(array.shape[1]))), columns)))


def _from_rows(rows: list[Any], columns: Columns | None) -> EdgeSet:
    """Ids are the same node if Python holds them equal, as in networkx."""
    check_edge_count(len(rows))
    if columns is None and rows and isinstance(rows[0], tuple | list):
        # Pairs of integers are the usual case, and unpacking them checks all that the slower way does.
        with suppress(TypeError, ValueError):
            firsts = integer_array([first for first, _ in rows])
            seconds = None if firsts is None else integer_array([second for _, second in rows])
            if firsts is not None and seconds is not None:
                return EdgeSet.from_integers(firsts, seconds)
    kinds = set(map(type, rows))
    if rows and all(issubclass(kind, Mapping) for kind in kinds):
        keys = list(rows[0])
        ends = [keys[end] for end in frame_ends(list(map(str, keys)), columns)]
        return EdgeSet.from_ends([row.get(end) for row in rows for end in ends])
    for kind in kinds:
        if not issubclass(kind, tuple | list | np.ndarray | set | frozenset):
            raise InputError(f"An edge is a pair of ids, not {kind.__name__}. {_ACCEPTED}")
    widths = set(map(len, rows))
    if widths <= {2} and columns is None:
        return EdgeSet.from_ends(list(chain.from_iterable(rows)))
    if columns is None and len(rows) > 2 and widths == {len(rows)} and kinds == {list}:
        raise InputError("These rows may be an adjacency matrix. Set columns=(0, 1), or pass a sparse matrix")
    first, second = frame_ends(list(map(str, range(max(widths, default=2)))), columns or (0, 1))
    for position, row in enumerate(rows):
        if len(row) <= max(first, second) or isinstance(row, set | frozenset):
            raise InputError(f"Edge {position} is {shown(row)}, not a pair of ids")
    return EdgeSet.from_pairs((row[first], row[second]) for row in rows)


def _from_columns(first: Any, second: Any) -> EdgeSet:
    """Text is read as in a file, since one id that is no number turns a whole column of numbers into text."""
    if _is_a(first, "polars", "Series") and _is_a(second, "polars", "Series"):
        is_text = str(first.dtype) == str(second.dtype) == "String"
        if is_text and not first.has_nulls() and not second.has_nulls():
            edges: EdgeSet = importlib.import_module("typedp.loading.graphs.text_ids").edges_from_text(first, second)
            return edges
    first, second = _as_array(first), _as_array(second)
    if len(first) != len(second):
        raise InputError(f"The two columns of ids have different lengths, {len(first):,} and {len(second):,}")
    check_edge_count(len(first))
    if _is_int64(first) and _is_int64(second):
        return EdgeSet.from_integers(first.astype(np.int64, copy=False), second.astype(np.int64, copy=False))
    ends = first.tolist() + second.tolist()
    try:
        codes = {node: code for code, node in enumerate(set(ends))}
    except TypeError as error:
        raise InputError(f"Node ids must be numbers, text, or tuples of them ({error})") from None
    coded = np.fromiter(map(codes.__getitem__, ends), np.int32, len(ends))
    nodes = [id_from_text(node) if isinstance(node, str) else node for node in codes]
    return EdgeSet.from_codes(nodes, coded[: len(first)], coded[len(first) :])


def _as_array(column: Any) -> NDArray[Any]:
    if hasattr(column, "__array__"):
        return np.asarray(column)
    if isinstance(column, str) or not isinstance(column, Iterable):
        raise InputError(f"A column of ids is a list or an array, not {type(column).__name__}")
    return np.fromiter(column, np.object_)


def _is_int64(ids: NDArray[Any]) -> bool:
    if ids.dtype.kind == "f":
        return bool(np.all((ids == np.trunc(ids)) & (np.abs(ids) < np.float64(2**63))))
    return ids.dtype.kind == "i" or (ids.dtype.kind == "u" and int(ids.max(initial=0)) < 2**63)
