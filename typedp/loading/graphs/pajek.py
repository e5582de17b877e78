"""Pajek networks and projects. networkx's parser knows neither lists, projects nor vertices without a line."""

import re

from typedp.core.errors import InputError
from typedp.loading.files.text import Text, normalized, shown
from typedp.loading.graphs.parsed import DeclaredGraph, Options

_CELL = re.compile(r'"([^"]*)"|(\S+)')
_EDGE_SECTIONS = ("*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")
# A project also has these, which hold a value for each vertex.
_VALUE_SECTIONS = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")


def read_pajek(text: Text, options: Options) -> DeclaredGraph:
    graph = DeclaredGraph(text.path, options)
    keys: dict[str, str] = {}
    values: dict[str, list[str]] = {}
    sizes: list[int] | None = None
    section, title, row, has_edges = "", "", 0, False

    def vertex(cell: str) -> str:
        if cell.isascii() and cell.isdigit():
            return cell.lstrip("0") or "0"
        if cell not in keys:
            raise text.error(number, f"{shown(cell)} is not the number or the name of a vertex")
        return keys[cell]

    for number, _, line in text.lines():
        cells = [quoted or bare for quoted, bare in _CELL.findall(line)] if '"' in line else line.split()
        cells = cells if line.isascii() else list(map(normalized, cells))
        if not cells or cells[0].startswith(("%", "#")):
            continue
        if cells[0].startswith("*"):
            if section in _VALUE_SECTIONS and cells[0].lower() == "*vertices":
                continue
            section, title, row = cells[0].lower().partition(":")[0], " ".join(cells[1:]), 0
            has_edges |= section in _EDGE_SECTIONS
            if section not in ("*network", "*vertices", *_EDGE_SECTIONS, *_VALUE_SECTIONS):
                raise text.error(number, f"{shown(cells[0])} is not a Pajek section that can be read")
            if section == "*vertices":
                if sizes is not None:
                    raise text.error(number, "a second graph starts here. Save each in a file of its own")
                sizes = [int(cell) for cell in cells[1:] if re.fullmatch("[0-9]{1,18}", cell)]
        elif section in _VALUE_SECTIONS:
            values.setdefault(re.sub(r"\.(clu|vec)$", "", title), []).append(cells[0])
        elif section == "*vertices":
            key, name = vertex(cells[0]), cells[1] if len(cells) > 1 else None
            graph.add_node(key, name and name.replace("&#34;", '"'), {})  # as igraph writes a quote
            keys[name or key] = key
        elif section in ("*edges", "*arcs"):
            # "2: 1 3" is an edge of the second relation.
            if len(cells := cells[1:] if cells[0].endswith(":") else cells) < 2:
                raise text.error(number, f"an edge needs two vertices, but the line holds {shown(line)}")
            graph.add_edge(vertex(cells[0]), vertex(cells[1]), {"weight": cells[2] if len(cells) > 2 else 1})
        elif section in ("*edgeslist", "*arcslist"):
            for cell in cells[1:]:
                graph.add_edge(vertex(cells[0]), vertex(cell.removeprefix("-")), {"weight": 1})
        elif section == "*matrix":
            row += 1
            try:
                weights = [float(cell) for cell in cells]
            except ValueError:
                raise text.error(number, f"a row of the matrix holds {shown(line)}, not numbers") from None
            # In a two-mode network the columns are the vertices of the second mode.
            for column, weight in enumerate(weights, 1 + sum((sizes or [])[1:2])):
                if weight:
                    graph.add_edge(str(row), str(column), {"weight": weight})
    if not has_edges and options.format is None:
        raise InputError(f'{text.path} has no *Edges or *Arcs. Set format="pajek" or format="edgelist"')
    for key in graph.undeclared():
        if sizes and len(key) < 19 and 0 < int(key) <= sizes[0]:
            graph.add_node(key, None, {})
    for key, (name, _) in graph.nodes.items() if values else ():
        at = int(key[:19]) - 1
        graph.nodes[key] = (name, {title: cells[at] for title, cells in values.items() if 0 <= at < len(cells)})
    for key, (name, attributes) in graph.nodes.items() if options.bipartite and sizes and sizes[1:] else ():
        graph.nodes[key] = (name, {**attributes, "bipartite": int(key[:19]) > (sizes or [])[1]})
    return graph
