"""Mixing matrices and communities as inline SVG. Their size does not grow with the network."""

import math
import textwrap
from collections.abc import Sequence
from itertools import combinations_with_replacement

from typedp.report.charts import Point, page_number
from typedp.report.formatting import counted, shortened
from typedp.report.markup import Html, tag

_WIDTH = 800
_MOST_GROUPS = 30
_MOST_COMMUNITIES, _IN_A_ROW, _MOST_DOTS = 12, 4, 240
_COLOURS = ("#2563a8", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#6a4c9c", "#8c5a3c")
_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))


def _figure(description: str, height: float, marks: Sequence[Html]) -> Html:
    caption = tag("text.across", description, at={"x": _WIDTH / 2, "y": height + 22})
    box = {"viewBox": f"0 0 {_WIDTH} {height + 30:.0f}", "role": "img", "aria-label": description}
    return tag("svg.plot", *marks, caption, at=box)


def mixing_chart(groups: Sequence[str], cells: Sequence[Point]) -> Html:
    """Darker cells have more edges. One whose interval holds 0 stays blank, so that noise draws no pattern."""
    size, left, top = min(len(groups), _MOST_GROUPS), 130, 22
    width, height = min(110.0, (_WIDTH - left) / size), max(18.0, min(40.0, 400 / size))
    pairs = combinations_with_replacement(range(len(groups)), 2)
    shown = [(pair, cell) for pair, cell in zip(pairs, cells, strict=True) if pair[1] < size]
    most, marks = max(cell.value for _, cell in shown), []
    for place, group in enumerate(groups[:size]):
        marks.append(tag("text.up", shortened(group, 18), at={"x": left - 8, "y": top + (place + 0.5) * height + 4}))
        at = {"x": left + (place + 0.5) * width, "y": top - 8}
        marks.append(tag("text.across", shortened(group, max(3, int(width / 7))), at=at))
    for (row, column), cell in shown:
        shade = math.sqrt(cell.value / most) if min(cell) > 0 else 0
        x, y, text = left + column * width, top + row * height, page_number(round(cell.value))
        box = {"x": x + 1, "y": y + 1, "width": width - 2, "height": height - 2, "fill-opacity": f"{shade:.2f}"}
        title = tag("title", f"{groups[row]} and {groups[column]}: {text}")
        marks.append(tag("rect.cell" if shade else "rect.unsure", title, at=box))
        if shade and 6.5 * len(text) < width:
            style = "text.across light" if shade > 0.65 else "text.across dark"
            marks.append(tag(style, text, at={"x": x + width / 2, "y": y + height / 2 + 4}))
    first = f", for the first {size} of {len(groups):,}" * (size < len(groups))
    return _figure(f"Edges between each two labels{first}; blank cells may be noise alone", top + size * height, marks)


def community_chart(nodes: Sequence[str], labels: Sequence[float]) -> Html:
    """A disc of dots for each of the largest communities, with its size and its first members."""
    members: dict[float, list[str]] = {}
    for node, label in zip(nodes, labels, strict=True):
        members.setdefault(label, []).append(node)
    largest = sorted(members, key=lambda label: -len(members[label]))[:_MOST_COMMUNITIES]
    per_dot, marks = math.ceil(len(members[largest[0]]) / _MOST_DOTS), []
    spacing = min(9.0, 54 / math.sqrt(len(members[largest[0]]) / per_dot))
    for place, label in enumerate(largest):
        x, y = (place % _IN_A_ROW + 0.5) * _WIDTH / _IN_A_ROW, place // _IN_A_ROW * 165 + 62.0
        turns = [(spacing * math.sqrt(dot), dot * _GOLDEN_ANGLE) for dot in range(-(-len(members[label]) // per_dot))]
        dots = "".join(f"M{x + far * math.cos(angle):.1f} {y + far * math.sin(angle):.1f}h0" for far, angle in turns)
        pen = {"stroke": _COLOURS[place % len(_COLOURS)], "stroke-width": 1.3 * spacing, "stroke-linecap": "round"}
        name = f"Community {label:.0f}: {counted(len(members[label]), 'node')}"
        marks += [
            tag("path.dots", at={"d": dots, **pen}),
            tag("text.across dark", name, at={"x": x, "y": y + 74}),
            tag(
                "text.across",
                textwrap.shorten(", ".join(members[label][:20]), 28, placeholder=" …"),
                at={"x": x, "y": y + 90},
            ),
        ]
    some = (
        f"The {len(largest)} largest of {len(members):,} communities" if len(largest) < len(members) else "Communities"
    )
    return _figure(f"{some}; a dot is {counted(per_dot, 'node')}", -(-len(largest) // _IN_A_ROW) * 165, marks)
