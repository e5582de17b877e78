"""An edge set from two polars columns of ids, in which text is read as in a file."""

import numpy as np
import polars as pl

from typedp.primitives.graphs.edge_set import EdgeSet, object_array
from typedp.primitives.graphs.node_ids import id_from_text


def plain_integers(cells: pl.Expr) -> pl.Expr:
    """The cells that are written as Python prints an int64, and null for all others."""
    is_padded = cells.str.starts_with("0") & (cells.str.len_bytes() > 1)
    is_odd = is_padded | cells.str.starts_with("+") | cells.str.starts_with("-0")
    return pl.when(~is_odd).then(cells.cast(pl.Int64, strict=False))


def edges_from_text(first: pl.Series, second: pl.Series) -> EdgeSet:
    """Both columns hold text, and no nulls."""
    cells = pl.DataFrame({"first": first, "second": second})
    numbers = cells.select(first=plain_integers(pl.col("first")), second=plain_integers(pl.col("second")))
    if not any(column.has_nulls() for column in numbers):
        return EdgeSet.from_integers(numbers["first"].to_numpy(), numbers["second"].to_numpy())
    del numbers
    coded = pl.concat([first, second.alias(first.name)]).cast(pl.Categorical(pl.Categories.random()))
    distinct = coded.unique()
    spellings = pl.DataFrame({"text": distinct.cast(pl.String), "code": distinct.to_physical()}).sort("text")
    # The order of `sort_key`: numbers by value, then text by code point, which is the order of its UTF-8 bytes.
    numeric = spellings.filter(pl.col("text").str.contains(r"^-?[0-9][0-9.eE+]*$"))
    values = {code: node for text, code in numeric.iter_rows() if isinstance(node := id_from_text(text), int)}
    integers = sorted(set(values.values()))
    texts = spellings.filter(~pl.col("code").is_in(list(values)))
    codes = coded.to_physical().to_numpy()
    rank_of_integer = {node: rank for rank, node in enumerate(integers)}
    ranks = np.zeros(int(codes.max()) + 1, np.int32)
    ranks[list(values)] = [rank_of_integer[node] for node in values.values()]
    ranks[texts["code"].to_numpy()] = np.arange(len(integers), len(integers) + texts.height)
    ids = object_array(integers + texts["text"].to_list())
    return EdgeSet.from_ranks(ids, ranks[codes[: len(first)]], ranks[codes[len(first) :]])
