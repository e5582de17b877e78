"""Building HTML. Whatever text it is given stays text."""

import html
from collections.abc import Iterable, Mapping, Sequence
from functools import cache

from typedp.report.formatting import printable, shortened

_LONGEST_HTML_TEXT = 2000


class Html(str):
    """Markup that was built here. Any other text is escaped, even if it claims to be safe."""

    def __html__(self) -> str:
        return self


def escaped(value: object) -> Html:
    if isinstance(value, Html):
        return value
    text = shortened(str(value), _LONGEST_HTML_TEXT)
    return Html(html.escape(text if text.isprintable() else "\n".join(map(printable, text.split("\n")))))


def tag(name: str, *children: str | None, at: Mapping[str, object] | None = None) -> Html:
    """`name` may end in ".class"."""
    start, end = _brackets(name, at) if at else _plain_brackets(name)
    return Html(start + "".join([escaped(child) for child in children if child]) + end)


def _brackets(name: str, at: Mapping[str, object] | None = None) -> tuple[str, str]:
    name, _, style = name.partition(".")
    values = {key: f"{value:.1f}" if isinstance(value, float) else str(value) for key, value in (at or {}).items()}
    attributes = "".join(f' {key}="{html.escape(text)}"' for key, text in {"class": style, **values}.items() if text)
    return f"<{name}{attributes}>", f"</{name}>"


_plain_brackets = cache(_brackets)


def html_table(titles: Sequence[str], rows: Iterable[Sequence[str]], *, style: str = "") -> Html:
    """A cell is text, which gets the CSS in `style`, or a `td` of its own."""

    def row(name: str, cells: Sequence[str]) -> Html:
        return tag("tr", *(cell if isinstance(cell, Html) else tag(name, cell, at={"style": style}) for cell in cells))

    head = tag("thead", row("th", titles)) if any(titles) else None
    return tag("div.scroll", tag("table", head, tag("tbody", *(row("td", cells) for cells in rows))))
