"""Building HTML and SVG as a tree, so that text is escaped by construction."""

from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from xml.etree.ElementTree import Element

from typedp.report.terminal import printable

_LONGEST_TEXT = 2000


def tag(name: str, *children: Element | str | None, at: Mapping[str, object] | None = None) -> Element:
    """`name` may end in ".class"."""
    name, _, style = name.partition(".")
    values = {key: f"{value:.1f}" if isinstance(value, float) else str(value) for key, value in (at or {}).items()}
    element = Element(name, {**({"class": style} if style else {}), **values})
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child is not None and len(element):
            element[-1].tail = (element[-1].tail or "") + _text(child)
        elif child is not None:
            element.text = (element.text or "") + _text(child)
    return element


def _text(text: str) -> str:
    return "\n".join(map(printable, shortened(text, _LONGEST_TEXT).split("\n")))


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def table(titles: Sequence[str], rows: Iterable[Sequence[Element | str]]) -> Element:
    """A cell is text, or a `td` of its own."""
    head = tag("thead", tag("tr", *(tag("th", title) for title in titles))) if any(titles) else None
    body = (tag("tr", *(tag("td", cell) if isinstance(cell, str) else cell for cell in row)) for row in rows)
    return tag("div.scroll", tag("table", head, tag("tbody", *body)))


def figure_text(number: float) -> str:
    """A number for a reader: thousands apart, and no more digits than noise leaves meaningful."""
    if isinstance(number, int):
        return f"{number:,}" if abs(number) < 10**18 else f"{Decimal(number):.4e}"
    return f"{number:,.0f}" if 1e4 <= abs(number) < 1e18 else f"{number:,.5g}"
