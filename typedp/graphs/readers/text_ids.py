"""An edge set from two polars columns of ids, in which text is read as in a file."""

import polars as pl

from typedp.graphs.readers.edge_set import EdgeSet
from typedp.graphs.readers.node_ids import id_from_text


def plain_integers(cells: pl.Expr) -> pl.Expr:
    """The cells that are written as Python prints an int64, and null for all others."""
    is_padded = cells.str.starts_with("0") & (cells.str.len_bytes() > 1)
    is_odd = is_padded | cells.str.starts_with("+") | cells.str.starts_with("-0")
    return pl.when(~is_odd).then(cells.cast(pl.Int64, strict=False))


def edges_from_text(first: pl.Series, second: pl.Series) -> EdgeSet:
    """Both columns hold trimmed text, and no nulls."""
    cells = pl.DataFrame({"first": first, "second": second})
    numbers = cells.select(first=plain_integers(pl.col("first")), second=plain_integers(pl.col("second")))
    if not any(column.has_nulls() for column in numbers):
        return EdgeSet.from_integers(numbers["first"].to_numpy(), numbers["second"].to_numpy())
    del numbers
    spellings = pl.concat([cells["first"].unique(), cells["second"].unique()]).unique()
    nodes = [id_from_text(spelling) for spelling in spellings.to_list()]
    codes = cells.select(pl.all().cast(pl.Enum(spellings)).to_physical())
    return EdgeSet.from_codes(nodes, codes["first"].to_numpy(), codes["second"].to_numpy())
