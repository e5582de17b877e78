"""A form is one way to write a piece of a program soundly, with the near misses that make it wrong.

Its texts are Python, with these marks:

    name_0           a name that is made unique; `other_0` and `third_0` are the form's own modules
    <<a ~ b>>        either spelling, at random
    AMOUNT, COUNT    an epsilon and a whole number, which other forms supply
    SPEND(amount)    a line that spends so much, which another form may supply

A form can spend all that it claims, and does so with the first sample of each parameter. So any near miss, and any
lower declaration, makes the whole program wrong.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from textwrap import dedent
from typing import NamedTuple

_TEXTS = ("body", "claim", "value", "parameters", "top", "other", "stub", "third", "main", "data")


@dataclass(frozen=True)
class Form:
    name: str
    body: str = ""
    """Lines of the analysis. They may use `size`, a private integer, and add to the result `seen`."""
    claim: str = "1"
    """A formula. For a number, the most that it can be; with AMOUNT, the cost in AMOUNTs; otherwise the cost."""
    value: str = ""
    """For a number: the expression that reads it."""
    parameters: str = ""
    """A line for each: `name: type = sample; sample`."""
    top: str = ""
    other: str = ""
    stub: str = ""
    third: str = ""
    main: str = ""
    """Lines before the run."""
    data: str = ""
    """The private argument of the run, if the form loads it."""
    misses: dict = field(default_factory=dict)
    """By name: a text, what replaces it, and perhaps further such pairs."""

    def written(self, chance, miss):
        form, edits = self.edited(lambda text: dedent(text).strip("\n")), self.misses[miss] if miss else ()
        for old, new in zip(edits[::2], edits[1::2], strict=True):
            assert any(old in getattr(form, part) for part in _TEXTS), f"{self.name} has no {old!r}"
            form = form.edited(lambda text, old=old, new=new: _replaced(text, old, new))
        return form.edited(lambda text: _spelled(chance, text))

    def edited(self, edit):
        return replace(self, **{part: edit(getattr(self, part)) for part in _TEXTS})

    @property
    def text(self):
        return "\n".join(getattr(self, part) for part in _TEXTS)


class Drawn(NamedTuple):
    """A form that is put together at random."""

    name: str
    misses: tuple
    draw: Callable

    def written(self, chance, miss):
        return self.draw(chance, miss).written(chance, None)


def _spelled(chance, text):
    while found := re.search("<<((?:(?!<<).)*?)>>", text, flags=re.S):
        text = text[: found.start()] + chance.choice(found[1].split(" ~ ")) + text[found.end() :]
    return text


def _replaced(text, old, new):
    """Further lines of `new` are indented as the line that has `old`, if that is within one line."""
    if "\n" in old:
        return text.replace(old, new)
    lines = text.split("\n")
    return "\n".join(line.replace(old, new.replace("\n", "\n" + re.match(" *", line)[0])) for line in lines)
