"""From two columns of ids to the rows of a graph. Text is read as in a file, where 7 and "7" are one node."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from typedp.core.errors import InputError
from typedp.loading.graphs.parsed import ParsedGraph
from typedp.primitives.graphs.edge_set import check_edge_count, integer_array, object_array, ranked
from typedp.primitives.graphs.node_ids import DIGITS, id_from_text


def from_ends(ends: Sequence[Hashable]) -> ParsedGraph:
    """From both ends of each edge in turn. These ids are one node if Python holds them equal, as in networkx."""
    ids, ranks = (None, numbers) if (numbers := integer_array(ends)) is not None else ranked(ends)
    return ParsedGraph(ranks[0::2], ranks[1::2], ids)


def from_columns(first: Any, second: Any) -> ParsedGraph:
    if all(isinstance(ids, pl.Series) and ids.dtype == pl.String and not ids.has_nulls() for ids in (first, second)):
        check_edge_count(len(first))
        return _from_text(first, second)
    first, second = as_array(first), as_array(second)
    if len(first) != len(second):
        raise InputError(f"The two columns of ids have different lengths, {len(first):,} and {len(second):,}")
    check_edge_count(len(first))
    if _is_int64(first) and _is_int64(second):
        return ParsedGraph(first.astype(np.int64, copy=False), second.astype(np.int64, copy=False))
    ends = first.tolist() + second.tolist()
    try:
        codes = {node: code for code, node in enumerate(set(ends))}
    except TypeError as error:
        raise InputError(f"Node ids must be numbers, text, or tuples of them ({error})") from None
    ids, ranks = ranked([id_from_text(node) if isinstance(node, str) else node for node in codes])
    ranks = ranks[np.fromiter(map(codes.__getitem__, ends), np.int32, len(ends))]
    return ParsedGraph(ranks[: len(first)], ranks[len(first) :], ids)


def as_array(column: Any) -> NDArray[Any]:
    if isinstance(column, str) or not isinstance(column, Iterable):
        raise InputError(f"A column of ids is a list or an array, not {type(column).__name__}")
    if (array := np.asarray(column) if hasattr(column, "__array__") else np.fromiter(column, np.object_)).ndim != 1:
        raise InputError("A column of ids holds one id in each row")
    return array


def _is_int64(ids: NDArray[Any]) -> bool:
    if ids.dtype.kind == "f":
        return bool(np.all((ids == np.trunc(ids)) & (np.abs(ids) < np.float64(2**63))))
    return ids.dtype.kind == "i" or (ids.dtype.kind == "u" and int(ids.max(initial=0)) < 2**63)


def _from_text(first: pl.Series, second: pl.Series) -> ParsedGraph:
    cell = pl.all()
    is_padded = cell.str.starts_with("0") & (cell.str.len_bytes() > 1)
    is_plain = ~(is_padded | cell.str.starts_with("+") | cell.str.starts_with("-0"))
    numbers = pl.DataFrame({"a": first, "b": second}).select(pl.when(is_plain).then(cell.cast(pl.Int64, strict=False)))
    if not any(column.has_nulls() for column in numbers):
        return ParsedGraph(numbers["a"].to_numpy(), numbers["b"].to_numpy())
    del numbers
    coded = pl.concat([first, second.alias(first.name)]).cast(pl.Categorical(pl.Categories.random()))
    distinct, text = coded.unique(), pl.col("text")
    spellings = pl.DataFrame({"text": distinct.cast(pl.String), "code": distinct.to_physical()})
    numeric = spellings.filter(text.str.contains(r"^-?[0-9][0-9.eE+]*$"))
    values = {code: node for cell, code in numeric.iter_rows() if isinstance(node := id_from_text(cell), int)}
    # The order of `sort_key`. Code points sort as their UTF-8 bytes do.
    integers = {node: rank for rank, node in enumerate(sorted(set(values.values())))}
    texts = spellings.filter(~pl.col("code").is_in(list(values)))
    texts = texts.sort(text.str.strip_chars_end(DIGITS), text.str.len_bytes(), text)
    codes = coded.to_physical().to_numpy()
    ranks = np.zeros(int(codes.max()) + 1, np.int32)
    ranks[list(values)] = [integers[node] for node in values.values()]
    ranks[texts["code"].to_numpy()] = np.arange(len(integers), len(integers) + texts.height)
    ids = object_array([*integers, *texts["text"].to_list()])
    return ParsedGraph(ranks[codes[: len(first)]], ranks[codes[len(first) :]], ids)
