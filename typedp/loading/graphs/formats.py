"""Telling graph formats apart by their content."""

import importlib
import re
from collections.abc import Callable
from types import ModuleType

from typedp.core.errors import InputError
from typedp.loading.files.delimited import check_options
from typedp.loading.files.source import Path, open_source
from typedp.loading.files.text import Text, read_text
from typedp.loading.graphs.end_columns import check_columns
from typedp.loading.graphs.parsed import Options, ParsedGraph

_SKIPPED = rb"(?:\s|[#%][^\n]*+)*+"
_FORMATS = {
    "matrix_market": rb"\s*%+\s*(?i:MatrixMarket)",
    "graphml": rb"\s*<(?:\?xml|!DOCTYPE|!--|(?:\w+:)?graphml|gexf|html)",
    "pajek": _SKIPPED + rb"\*(?i:network|vertices|edges|arcs)",
    "gml": _SKIPPED + rb'(?:\w++\s++(?:"[^"]*+"|[^\s\[]++)' + _SKIPPED + rb"){0,10}?(?i:graph)\s*+\[",
}
_OTHER_FORMATS = {
    "JSON": rb'\s*(?:\{\s*"|\[\s*[\[{])',
    "Graphviz DOT": rb"\s*(?:strict\s+)?(?:di)?graph\b[^\n{]*\s*\{\s*(?![\s'}])",
    "UCINET DL": rb"(?i)\s*dl[\s,]+n\s*=",
    "GDF": rb"nodedef>",
    "a Git LFS pointer": rb"version https://git-lfs",
}


def parse_file(path: Path, options: Options) -> ParsedGraph:
    check_options(options.header, options.separator, options.skip_lines)
    check_columns(options.columns)
    if options.comments is not None and not isinstance(options.comments, str):
        raise InputError(f'comments must be the characters that start a comment, as in "#%", not {options.comments!r}')
    with open_source(path) as source:
        if source.start.startswith(b"PAR1\x15"):
            raise InputError(
                f"{source.path} is Parquet. Read it with polars.read_parquet and pass the frame to dp.graph"
            )
        text = read_text(source, options.encoding)
    if (not text.data or text.data.isspace()) and options.header is not False:
        raise InputError(f"{text.path} is empty. If it is a graph without edges, set header=False")
    for name, pattern in _FORMATS.items():
        if re.match(pattern, text.data):
            # Each format brings its own libraries, so only the one that is needed gets loaded.
            read: Callable[[Text], ParsedGraph] = getattr(_module(name), f"read_{name}")
            return read(text)
    for name, pattern in _OTHER_FORMATS.items():
        if re.match(pattern, text.data):
            raise InputError(f"{text.path} is {name}, not an edge list, Matrix Market, GML, GraphML or Pajek file")
    if re.search(r"\.adjlist(\.\w+)?$", text.path, re.IGNORECASE):
        raise InputError(f"{text.path} is an adjacency list. Read it with networkx and pass the graph to dp.graph")
    read_edge_list: Callable[[Text, Options], ParsedGraph] = _module("edge_list").read_edge_list
    return read_edge_list(text, options)


def _module(name: str) -> ModuleType:
    return importlib.import_module(f"typedp.loading.graphs.{name}")
