"""Telling graph formats apart by the options, the file's name and its head."""

import io
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.notices import tell, warn
from typedp.loading.files.source import MAX_TEXT_BYTES, Path, Source, check_size, open_source
from typedp.loading.files.text import Text, read_text, shown
from typedp.loading.graphs.edge_list import read_edge_list
from typedp.loading.graphs.gml import read_gml
from typedp.loading.graphs.in_memory import from_polars
from typedp.loading.graphs.matrices import read_adjacency_list, read_matrix, read_matrix_market
from typedp.loading.graphs.pajek import read_pajek
from typedp.loading.graphs.parsed import DeclaredGraph, Options, ParsedGraph
from typedp.loading.graphs.xml_graphs import read_xml

# Each cell of a matrix or an adjacency list is a Python object while the file loads.
MAX_ROWS_BYTES = 256 << 20

_READERS: dict[str, tuple[str, Callable[[Text, Options], ParsedGraph | DeclaredGraph]]] = {
    "edgelist": ("an edge list", read_edge_list),
    "adjlist": ("an adjacency list", read_adjacency_list),
    "sif": ("SIF", read_adjacency_list),
    "matrix": ("an adjacency matrix", read_matrix),
    "mtx": ("Matrix Market", read_matrix_market),
    "gml": ("GML", read_gml),
    "graphml": ("GraphML", read_xml),
    "gexf": ("GEXF", read_xml),
    "pajek": ("Pajek", read_pajek),
}
_PAJEK = ("net", "paj")
_SKIPPED = rb"(?:\s|[#%][^\n]*+)*+"
_HEADS = {
    "mtx": rb"\s*%+\s*(?i:MatrixMarket)",
    "gexf": rb"(?s)\s*(?:<[?!].{0,2000}?)?<gexf",
    "graphml": rb"\s*<(?:\?xml|!DOCTYPE|!--|(?:\w+:)?graphml|html)",
    "pajek": _SKIPPED + rb"\*(?i:network|vertices|edges|arcs|partition|vector)\b",
    "gml": _SKIPPED + rb'(?:\w++\s++(?:"[^"]*+"|[^\s\[]++)' + _SKIPPED + rb"){0,10}?(?i:graph)\s*+\[",
    "JSON": rb'\s*(?:\{\s*"|\[\s*[\[{(])',
    "Graphviz DOT": rb"\s*(?:strict\s+)?(?:di)?graph\b[^\n{]*\s*\{\s*(?![\s'}])",
    "UCINET DL": rb"(?i)\s*dl[\s,]+n\s*=",
    "DIMACS": rb"(?:c\b.*\n)*+p (?:edge|col|sp) +\d+ +\d+",
    "GDF": rb"nodedef>",
    "a Git LFS pointer": rb"version https://git-lfs",
}


def parse_file(path: Path, options: Options) -> tuple[ParsedGraph, Options]:
    """The rows, and the options with what the file itself states."""
    with open_source(path) as source:
        if options.format == "parquet" or source.start.startswith(b"PAR1\x15"):
            tell("Parquet")
            return read_parquet(source, lambda scan: from_polars(scan, options, source.path)), options
        suffix = source.name.rpartition(".")[2]
        text = read_text(source, options.encoding)
    if (not text.data or text.data.isspace()) and options.header is not False:
        raise InputError(f"{text.path} is empty. If it is a graph without edges, set header=False")
    form = options.format or (suffix if suffix in ("adjlist", "sif") else "")
    form = form or next((name for name, head in _HEADS.items() if re.match(head, text.data)), "")
    if not form and re.search(rb"(?im)^\*vertices\s+\d", text.data[:4096]):
        if suffix not in _PAJEK:
            raise InputError(f'{text.path} looks like Pajek under a title. Set format="pajek" or format="edgelist"')
        form = "pajek"
    if form and form not in _READERS:
        raise InputError(f"{text.path} is {form}. Read it with networkx or polars, and pass the result to dp.graph")
    if form in ("adjlist", "sif", "matrix"):
        check_size(text.path, len(text.data), MAX_ROWS_BYTES, _READERS[form][0])
    stated: dict[str, Any] = {"format": form} if form == "sif" or (form == "pajek" and suffix in _PAJEK) else {}
    if options.bipartite is None and options.comments != "" and re.match(rb"%\s*bip\b", text.data):
        stated["bipartite"] = True
    title, read = _READERS[form or "edgelist"]
    tell(title)
    if isinstance(found := read(text, options := replace(options, **stated)), ParsedGraph):
        return found, options
    if options.missing is None and found.nodes and (keys := found.undeclared()[:5]):
        problem = f"{text.path} has an edge to {shown(keys[0])}, which it does not declare as a node"
        warn(f"{problem}. Set missing={keys} to drop such edges, or else missing=[]")
    return found.parsed(), options


def read_parquet(source: Source, read: Callable[[pl.LazyFrame], Any]) -> Any:
    source.file.seek(0, io.SEEK_CUR if source.compression else io.SEEK_SET)
    file = io.BytesIO(source.read(MAX_TEXT_BYTES, "a compressed Parquet file")) if source.compression else source.file
    try:
        return read(pl.scan_parquet(file))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise InputError(f"{source.path} cannot be read as Parquet: {str(error).splitlines()[0]}") from None
