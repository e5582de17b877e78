"""Whose variable a name is: that of the verified function, of a helper that it calls, or of a comprehension."""

from __future__ import annotations

from collections.abc import Callable, Container
from dataclasses import dataclass, field

from mypy.nodes import Expression, FuncItem
from mypy.types import Type

from typedp.contracts.shapes import Shape

TypeOf = Callable[[Expression], Type | None]


@dataclass(eq=False, repr=False)
class Namespace:
    """The walk keeps all variables in one table. A name's key there is the name and the suffix of its namespace."""

    own: Container[str] | None = None
    """None in the verified function, which has every name that no inner scope has."""
    suffix: str = ""
    parent: Namespace | None = None
    """The scope that it is written in. None at the top level of the module."""
    function: FuncItem | None = None
    type_of: TypeOf | None = None
    alive: bool = True
    """Whether its variables are still in the table."""
    globals: set[str] = field(default_factory=set)
    imported: set[str] = field(default_factory=set)
    annotated: dict[str, Shape] = field(default_factory=dict)

    def owner(self, name: str) -> Namespace:
        """Where the name is bound. For a global, the outermost scope."""
        space = self
        while space.own is not None and name not in space.own and name not in space.globals and space.parent:
            space = space.parent
        return space

    def key(self, name: str) -> str:
        name = name.rstrip("'")
        if self.own is None:
            return name
        owner = self.owner(name)
        return name + (owner.suffix if owner.own is None or name in owner.own else "@module")
