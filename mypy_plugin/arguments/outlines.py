"""What mypy's types say of the library's values: a table's schema, a graph's unit, a column's kind."""

from __future__ import annotations

from mypy.nodes import TypeInfo, Var
from mypy.types import Instance, LiteralType, TupleType, Type, get_proper_type

from .. import names
from .terms import ANYTHING, SOMETHING, Term, shared_term

_TABLES = {
    names.TABLE: "table",
    names.USER_TABLE: "user table",
    "typedp.primitives.tables.joins.PublicTable": "public table",
}
_GRAPH = "typedp.primitives.graphs.graph.Graph"
_RELEASED = {
    "typedp.primitives.streams.online.RunningCounter": "counter",
    "typedp.accuracy.estimate.Estimate": "estimate",
}
_COLUMNS = {names.COLUMN: "column", names.CLIPPED: "clipped"}
_KINDS = ("builtins.bool", "builtins.int", "builtins.float", "builtins.str", "datetime.date", "datetime.datetime")
_CELLS = ("builtins.dict", "typing.Mapping", "numpy.ndarray")


class Outlines:
    def __init__(self, *, is_one_of_several: bool) -> None:
        """With a constrained type variable, mypy checks a body once for each choice, and keeps the last types."""
        self._is_one_of_several = is_one_of_several
        self._schemas: dict[TypeInfo, Term | None] = {}
        self._outlines: dict[tuple[TypeInfo, TypeInfo | None], Term | None] = {}

    def of(self, typ: Type | None) -> Term | None:
        proper = get_proper_type(typ)
        if type(proper) is not Instance or not proper.args:
            return None
        first = get_proper_type(proper.args[0])
        if (classes := (proper.type, first.type if type(first) is Instance else None)) not in self._outlines:
            self._outlines[classes] = self._outline(proper.type.fullname, classes[1])
        return self._outlines[classes]

    def _outline(self, name: str, inner: TypeInfo | None) -> Term | None:
        if name in _TABLES:
            schema = None if inner is None else self.schema(inner)
            return None if schema is None else shared_term("outline", _TABLES[name], schema)
        held = "" if inner is None or self._is_one_of_several else inner.fullname
        if name == _GRAPH:
            return shared_term("outline", "graph", held)
        if name in _COLUMNS:
            return shared_term("outline", _COLUMNS[name], held.partition(".")[2] if held in _KINDS else "")
        if name == names.SENSITIVE and (held in _KINDS or held in _CELLS):
            return shared_term("outline", "sensitive", held in _CELLS)
        return None

    def receiver(self, typ: Type | None) -> Term | None:
        """For a released value whose methods refuse arguments. Its own value is made up, so it is no argument."""
        proper = get_proper_type(typ)
        what = _RELEASED.get(proper.type.fullname) if type(proper) is Instance else None
        return None if what is None else shared_term("outline", what)

    def schema(self, info: TypeInfo) -> Term | None:
        """None unless the class statements alone say which columns it has."""
        if info not in self._schemas:
            self._schemas[info] = self._read(info) if info.fullname != names.SCHEMA else None
        return self._schemas[info]

    def _read(self, info: TypeInfo) -> Term | None:
        if not info.has_base(names.SCHEMA) or info.fallback_to_any or info.declared_metaclass or info.defn.decorators:
            return None
        bases = [self.schema(base.type) for base in info.bases if base.type.fullname != names.SCHEMA]
        if None in bases or "__init_subclass__" in info.names:
            return None
        columns = {}
        for name, symbol in info.names.items():
            if isinstance(variable := symbol.node, Var) and not variable.is_classvar and not variable.is_inferred:
                typ = get_proper_type(variable.type)
                if type(typ) is not Instance or typ.type.fullname != names.COLUMN:
                    return None
                if type(held := get_proper_type(typ.args[0])) is not Instance or held.type.fullname not in _KINDS:
                    return None
                columns[name] = held.type.name
        # The order of names is lost in mypy's cache, so the class statement's is known only by line.
        order = sorted(columns, key=lambda name: getattr(info.names[name].node, "line", 0))
        return Term("schema", info.module_name, info.name, bases, [(name, columns[name]) for name in order])


def unknown_of(typ: Type | None) -> Term:
    proper = get_proper_type(typ)
    if isinstance(proper, Instance):
        return ANYTHING if proper.type.fullname in ("builtins.object", "typing.Hashable") else SOMETHING
    return SOMETHING if isinstance(proper, TupleType | LiteralType) else ANYTHING


def may_be_of_the_library(typ: Type | None) -> bool:
    proper = get_proper_type(typ)
    return proper is None or (isinstance(proper, Instance) and names.in_library(proper.type.fullname))
