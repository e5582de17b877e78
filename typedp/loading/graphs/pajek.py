"""Pajek .net files: vertices, then edges and arcs as pairs, lists or a matrix."""

import re

from typedp.loading.files.text import Text, shown
from typedp.loading.graphs.parsed import DeclaredGraph, ParsedGraph

_CELL = re.compile(r'"([^"]*)"|(\S+)')
_SECTIONS = ("*network", "*vertices", "*edges", "*arcs", "*edgeslist", "*arcslist", "*matrix")
# Project files go on with these, which hold no edges.
_OTHER_SECTIONS = ("*partition", "*vector", "*permutation", "*cluster", "*hierarchy")


def read_pajek(text: Text) -> ParsedGraph:
    graph = DeclaredGraph(text.path)
    section = ""
    names: dict[str, str] = {}
    has_vertices = False
    row = first_mode = 0

    def vertex(cell: str) -> str:
        if cell.isascii() and cell.isdigit():
            return cell.lstrip("0") or "0"
        if cell not in names:
            raise text.error(number, f"{shown(cell)} is not the number or the name of a vertex")
        return names[cell]

    for number, _, line in text.lines():
        cells = [quoted or bare for quoted, bare in _CELL.findall(line)] if '"' in line else line.split()
        if not cells or cells[0].startswith(("%", "#")):
            continue
        if cells[0].startswith("*"):
            if section in _OTHER_SECTIONS and cells[0].lower() == "*vertices":
                continue
            section, row = cells[0].lower().partition(":")[0], 0
            if section not in _SECTIONS + _OTHER_SECTIONS:
                raise text.error(number, f"{shown(cells[0])} is not a Pajek section that can be read")
            if section == "*vertices":
                if has_vertices:
                    raise text.error(number, "a second graph starts here")
                has_vertices = True
                first_mode = int(cells[2]) if len(cells) > 2 and re.fullmatch("[0-9]{1,18}", cells[2]) else 0
        elif section == "*vertices":
            key, name = vertex(cells[0]), cells[1] if len(cells) > 1 else None
            graph.add_node(key, name, {})
            names[name or key] = key
        elif section in ("*edges", "*arcs"):
            if len(cells) < 2:
                raise text.error(number, f"an edge needs two vertices, but the line holds {shown(line)}")
            graph.add_edge(vertex(cells[0]), vertex(cells[1]))
        elif section in ("*edgeslist", "*arcslist"):
            for cell in cells[1:]:
                graph.add_edge(vertex(cells[0]), vertex(cell.removeprefix("-")))
        elif section == "*matrix":
            row += 1
            try:
                weights = [float(cell) for cell in cells]
            except ValueError:
                raise text.error(number, f"a row of the matrix holds {shown(line)}, not numbers") from None
            # In a two-mode network the columns are the vertices of the second mode.
            for column, weight in enumerate(weights, first_mode + 1):
                if weight:
                    graph.add_edge(str(row), str(column))
    return graph.parsed()
