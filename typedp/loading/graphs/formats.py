"""Telling graph formats apart by the options, the file's name and its head."""

import re
from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from typing import Any

import numpy as np
import polars as pl

from typedp.core.errors import InputError
from typedp.loading.files.columns import ARROW, Choice, Columns
from typedp.loading.files.notices import check_parts_agree, tell, warn
from typedp.loading.files.source import Path, Source, check_size, open_source, parts_of
from typedp.loading.files.text import Text, read_text, shown
from typedp.loading.graphs.attributes import with_attributes
from typedp.loading.graphs.edge_list import read_edge_list
from typedp.loading.graphs.gml import read_gml
from typedp.loading.graphs.id_columns import from_columns
from typedp.loading.graphs.in_memory import from_frame, needed
from typedp.loading.graphs.matrices import read_adjacency_list, read_matrix, read_matrix_market
from typedp.loading.graphs.pajek import read_pajek
from typedp.loading.graphs.parsed import DeclaredGraph, Options, ParsedGraph
from typedp.loading.graphs.xml_graphs import read_xml
from typedp.primitives.graphs.edge_set import check_edge_count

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
# Formats whose lines of nodes would pass for edges.
_LISTS_OF_NODES = {"tgf": rb"\A[^#]++(?<=\n)#", "lgl": rb"\A# "}
_UNDIRECTED = {
    "gml": rb"(?s)\A(?!.*\bdirected\s+1\b)",
    "graphml": rb"""<(?:\w+:)?graph\b[^>]*edgedefault=.undirected|<(?:\w+:)?edge\b[^>]*\sdirected=.false""",
    "gexf": rb"""<graph\b(?![^>]*defaultedgetype=.directed)|<edge\b[^>]*\stype=.(?:undirected|mutual)""",
    "mtx": rb"(?i)\A\s*%[^\n]*(?:symmetric|hermitian)",
    "pajek": rb"(?im)^\s*\*edges.*\n\s*[^*%\s]",
}


def parse_file(path: Path, options: Options) -> tuple[ParsedGraph, Options]:
    """The rows, and the options with what the file itself states. Each part is read as a file of its own."""
    if not (parts := parts_of(path)):
        return _parse_part(path, options)
    if options.columns is None and any(parts.values()):
        raise InputError(f"The folders of {path} hold a column, which might be an end of the edges. Set columns=")
    found: list[ParsedGraph] = []
    for part in parts:
        found.append(with_attributes((read := _parse_part(part, options))[0], options, part))
        check_parts_agree(path)
        check_edge_count(sum(len(rows.sources) for rows in found))
        if read[1] != options or found[-1].attributes is not None:
            raise InputError(f"{part} declares its nodes, so it is a whole graph and not a part of one")
    tell("in parts")
    ends = [(p.sources, p.targets) if p.ids is None else (p.ids[p.sources], p.ids[p.targets]) for p in found]
    columns = {name: np.concatenate([rows.columns[name] for rows in found]) for name in options.weights}
    cells = pl.concat([rows.edge_cells for rows in found]) if options.edge_fields else None
    return replace(
        from_columns(*map(np.concatenate, zip(*ends, strict=True))), columns=columns, edge_cells=cells
    ), options


def _parse_part(path: Path, options: Options) -> tuple[ParsedGraph, Options]:
    with open_source(path) as source:
        if options.format == "parquet" or source.start.startswith(b"PAR1\x15"):
            tell("Parquet")
            return from_frame(*read_parquet(source, needed(options)), options, source.path), options
        suffix = source.name.rpartition(".")[2]
        text = read_text(source, options.encoding)
    if (not text.data or text.data.isspace()) and options.header is not False:
        raise InputError(f"{text.path} is empty. If it is a graph without edges, set header=False")
    form = options.format or (suffix if suffix in ("adjlist", "sif") else "")
    form = form or next((name for name, head in _HEADS.items() if re.match(head, text.data)), "")
    if not form and suffix in _LISTS_OF_NODES and re.search(_LISTS_OF_NODES[suffix], text.data):
        form = suffix.upper()
    if not form and re.search(rb"(?im)^\*vertices\s+\d", text.data[:4096]):
        if suffix not in _PAJEK:
            raise InputError(f'{text.path} looks like Pajek under a title. Set format="pajek" or format="edgelist"')
        form = "pajek"
    if form and form not in _READERS:
        raise InputError(f"{text.path} is {form}. Save it as GraphML, or load it yourself and pass it to dp.graph")
    if form in ("adjlist", "sif", "matrix"):
        check_size(text.path, len(text.data), MAX_ROWS_BYTES, _READERS[form][0])
    if options.directed and form in _UNDIRECTED and re.search(_UNDIRECTED[form], text.data):
        raise InputError(f"{text.path} says that its edges have no direction. Leave directed=True out")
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


def read_parquet(source: Source, choose: Choice) -> Columns:
    with import_module(ARROW).open_parquet(source) as file:
        check_edge_count(file.metadata.num_rows)
        chosen = list(choose(names := file.schema_arrow.names))
        table = file.read(sorted({names[at] for at in chosen}))
        return names, {at: table[names[at]] for at in chosen}
