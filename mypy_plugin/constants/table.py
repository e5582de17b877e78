"""Which names of a program are constants, and their values."""

from __future__ import annotations

import ast
import builtins
from collections.abc import Callable
from typing import TypeVar

from . import classes
from .aliases import Aliases
from .evaluation import Evaluation, unpacked
from .modules import Binding, Function, Module
from .operations import NAMED_VALUES, TooLarge, Unsupported
from .program import Origin, Program, Trail
from .stores import Store, Stores
from .values import (
    AS_PARAMETER,
    Enumeration,
    External,
    Frozen,
    Member,
    NotConstant,
    Row,
    Unknown,
    immutable_parts,
    mutables_in,
    without,
)

T = TypeVar("T")


class Table:
    """Each lookup gives a value, raises NotConstant, or raises Unsupported for an attribute that it cannot follow."""

    def __init__(self, program: Program, is_library_method: Callable[[str], bool]) -> None:
        self.program, self.stores, self._is_library_method = program, Stores(program), is_library_method
        self._origins: dict[tuple[Module, str], Origin | Unknown] = {}
        self._values: dict[Binding, object] = {}
        self._attributes: dict[tuple[Binding, str, bool], Origin | Unknown] = {}

    def origin(self, module: Module, name: str) -> Origin:
        """The one thing that a module-level name ever refers to."""
        if (found := self._origins.get((module, name))) is None:
            found = self._origins[module, name] = _or_unknown(lambda: self._only_origin(module, name))
        return found.fail() if isinstance(found, Unknown) else found

    def _only_origin(self, module: Module, name: str) -> Origin:
        trail: Trail = []
        found = self.program.origins(module, name, trail)
        for holder, word in trail:
            bindings = self.program.bindings(holder, word) if holder.path else []
            self._require_one(bindings, word)
            if holder.name != "builtins" and (store := self.stores.in_module(holder, word)) is not None:
                raise _stored(word, store)
        if not found and len(trail) > 1:
            raise NotConstant(f'"{name}" is not a constant, since no `.py` file binds it. Bind it in one')
        if (shadows := self._shadows(module, name)) and all(bound.blocks for bound in shadows):
            raise _may_be_builtin(name, shadows[0])
        if found and isinstance(found[0], Binding) and isinstance(found[0].node, Function):
            self.require_unchanged(found[0].module, found[0].node)
        return found[0] if found else External(f"builtins.{name}")

    def _shadows(self, module: Module, name: str) -> list[Binding]:
        """The bindings that hide a builtin. Until one of them has run, the name means the builtin."""
        return self.program.bindings(module, name) if module.path and hasattr(builtins, name) else []

    def require_unchanged(self, module: Module, function: Function) -> None:
        if not function.decorator_list and (store := self.stores.in_function(module, function)) is not None:
            raise _stored(function.name, store)

    def _require_one(self, bindings: list[Binding], name: str) -> None:
        """Several imports of one thing count as one binding."""
        origins = [set(self.program.followed(bound, name, [])) for bound in bindings] if bindings[1:] else []
        for bound, own in zip(bindings[1:], origins[1:], strict=True):
            if own != origins[0]:
                fault = f'"{name}" is not a constant, since it is bound at {bindings[0].place} and at {bound.place}'
                raise NotConstant(f"{fault}. Bind it once, or {AS_PARAMETER}", rebound=True)
        if bindings and all(bound.only_for_checkers for bound in bindings):
            fault = f'"{name}" is not a constant, since only type checkers see it at {bindings[0].place}'
            raise NotConstant(f"{fault}. Move it out of that branch", rebound=True)
        for bound in bindings:
            if isinstance(bound.node, ast.alias):
                continue
            repeats = any(isinstance(block, ast.For | ast.While) for block in (*bound.blocks, bound.statement))
            if repeats or (isinstance(bound.scope, Function) and not isinstance(bound.node, ast.arg)):
                fault = f'"{name}" is not a constant, since {bound.place} can bind it many times'
                raise NotConstant(f"{fault}. Bind it once, or {AS_PARAMETER}", rebound=True)

    def _origin_at(self, module: Module, node: ast.Name) -> Origin:
        scope = module.home_of(node)
        if scope is module.tree:
            return self.origin(module, node.id)
        if scope is None:
            raise Unsupported
        if isinstance(scope, ast.ClassDef):  # code in the class body runs before any other can reach the class
            self._require_one(bindings := module.bindings(scope)[node.id], node.id)
            return self._through_import(bindings[0])
        imports = [bound for bound in module.bindings(scope)[node.id] if isinstance(bound.node, ast.alias)]
        if not imports:
            raise Unsupported
        self._require_one(imports, node.id)
        return self._through_import(imports[0])

    def _through_import(self, bound: Binding) -> Origin:
        if not isinstance(alias := bound.node, ast.alias):
            return bound
        if isinstance(bound.statement, ast.Import):
            return self.program.module(alias.name if alias.asname else bound.name)
        return self.origin(self.program.source_of(bound), alias.name)

    def at(self, module: Module, node: ast.Name) -> object:
        """The value of a name where it is written. In a function, that is what the function imports under it."""
        for bound in self._shadows(module, node.id)[:1] if module.home_of(node) is module.tree else ():
            if node.lineno <= getattr(bound.statement, "end_lineno", 0):
                raise _may_be_builtin(node.id, bound)
        return self.value_of(self._origin_at(module, node))

    def is_only_imported(self, module: Module, node: ast.Name) -> bool:
        """False for a variable of a function that anything but an import can bind."""
        if not isinstance(scope := module.home_of(node), Function):
            return True
        is_shared = any(node.id in getattr(statement, "names", ()) for statement in module.statements(ast.Nonlocal))
        return not is_shared and all(isinstance(bound.node, ast.alias) for bound in module.bindings(scope)[node.id])

    def definition_at(self, module: Module, node: ast.expr) -> Origin | None:
        """The module, function or class that a dotted name always means."""
        try:
            if isinstance(node, ast.Name):
                return self._origin_at(module, node)
            if isinstance(node, ast.Attribute) and isinstance(owner := self.definition_at(module, node.value), Module):
                return self.origin(owner, node.attr)
        except (NotConstant, Unsupported):
            pass
        return None

    def value_of(self, origin: Origin) -> object:
        if isinstance(origin, External):
            return NAMED_VALUES.get(origin.fullname, origin)
        if isinstance(origin, Module) or isinstance(origin.node, Function):
            return origin
        if origin not in self._values:
            self._values[origin] = Unknown(f'"{origin.name}" is not a constant, since it depends on itself')
            self._values[origin] = _or_unknown(lambda: self._evaluated(origin))
        value = self._values[origin]
        return value.fail() if isinstance(value, Unknown) else value

    def _evaluated(self, bound: Binding) -> object:
        statement, evaluation = bound.statement, Evaluation(self, bound.name)
        if isinstance(bound.node, ast.ClassDef):
            family = classes.lineage(self, bound)
            return classes.enumeration(evaluation, bound, family) if family.is_enum else bound
        fault = f'"{bound.name}" is not a constant, since {bound.place} does not simply assign it'
        if not isinstance(statement, ast.Assign | ast.AnnAssign) or statement.value is None:
            raise NotConstant(f"{fault}. Give it a line of its own, or {AS_PARAMETER}")
        if bound.blocks and not bound.is_annotated("Final"):
            fault = f'"{bound.name}" is not a constant, since {bound.place} binds it only under a condition'
            raise NotConstant(f"{fault}. Move it out of that block, or {AS_PARAMETER}")
        targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
        value = evaluation.value(bound.module, statement.value, {}, lazy=not isinstance(targets[0], ast.Name))
        if targets == [bound.node]:
            if not any(True for _ in mutables_in(value)):
                return value
            return without(value, Aliases(self.stores, bound, self._is_library_method).lost(value))
        try:
            found = {name: part for target in targets for name, part in unpacked(target, value).items()}[bound.name]
        except (Unsupported, TooLarge, ValueError, KeyError):
            raise NotConstant(f"{fault}. Give it a line of its own") from None
        return immutable_parts(found, f"{fault}. Give it a line of its own")

    def attribute(self, owner: object, name: str) -> object:
        if isinstance(owner, Module):
            return self.value_of(self.origin(owner, name))
        if isinstance(owner, External):
            return self.value_of(External(f"{owner.fullname}.{name}"))
        if isinstance(owner, Frozen | Row | Member) and name in owner.fields:
            return owner.fields[name]
        if isinstance(owner, Frozen) and name in owner.derived:
            return owner.derived[name]
        if isinstance(owner, Enumeration) and name in owner.by_name:
            return owner.by_name[name]
        if isinstance(owner, Frozen | Row) and isinstance(owner.cls.node, ast.ClassDef):
            return self.of_class(owner.cls, name, through_instance=True)
        if isinstance(owner, Binding) and isinstance(owner.node, ast.ClassDef):
            return self.of_class(owner, name, through_instance=False)
        raise Unsupported

    def of_class(self, cls: Binding, name: str, *, through_instance: bool) -> object:
        """A class-level name. An instance may be of a subclass, and may have its own attribute of that name."""
        if (found := self._attributes.get(key := (cls, name, through_instance))) is None:
            found = self._attributes[key] = _or_unknown(lambda: self._class_origin(*key))
        if isinstance(found, Unknown):
            found.fail()
        if through_instance and isinstance(found, Binding) and isinstance(found.node, Function):
            raise Unsupported
        return self.value_of(found)

    def _class_origin(self, cls: Binding, name: str, through_instance: bool) -> Origin:
        family = classes.lineage(self, cls)
        found = family.bindings(name)
        if not found or (len(found) > 1 and not family.is_chain and found[0][0].scope is not cls.node):
            raise Unsupported
        self._require_one(found[0], name)
        bound = found[0][0]
        if (store := self.stores.in_class(cls, name, instances=through_instance)) is not None:
            raise _stored(name, store)
        if isinstance(bound.node, ast.Name):
            self._require_no_field(family, bound, through_instance)
        if through_instance:
            kin = self.stores.family(cls) - {own.name for own in family.classes}
            others = [module.bindings(node) for module, node in self.stores.classes if node.name in kin]
            rivals = [own[word][0] for own in others for word in (name, "__getattribute__") if word in own]
            for rival in [*rivals, *(own[0] for own in family.bindings("__getattribute__"))]:
                fault = f'"{name}" is not a constant, since {rival.place} can give an instance another value'
                raise NotConstant(f"{fault}. Read it from the class, as {cls.name}.{name}")
        return self._through_import(bound)

    def _require_no_field(self, family: classes.Lineage, bound: Binding, through_instance: bool) -> None:
        """Dataclasses, pydantic and their like take a class-level value for a default."""
        marks = {mark for own in family.classes for mark in classes.decorators(self, own)}
        if bound.is_annotated("ClassVar") and "typing.Protocol" not in family.outside:
            return
        if marks <= {"dataclasses.dataclass"} and family.outside <= {"typing.NamedTuple"}:
            is_field = (marks or family.outside) and isinstance(bound.statement, ast.AnnAssign)
            if not is_field or not (through_instance or family.outside):
                return
        elif bound.is_annotated("Final") and not (marks and through_instance):
            return
        fault = f'"{bound.name}" is not a constant, since at {bound.place} it may be only a default'
        raise NotConstant(f"{fault}. Annotate it as a ClassVar, or {AS_PARAMETER}")


def _stored(name: str, store: Store) -> NotConstant:
    fault = f'"{name}" is not a constant, since {store.place} can set it'
    return NotConstant(f"{fault}. Remove that, or {AS_PARAMETER}", rebound=True)


def _may_be_builtin(name: str, bound: Binding) -> NotConstant:
    fault = f'"{name}" is not a constant, since it is a builtin until {bound.place} has run'
    return NotConstant(f"{fault}. Give it another name", rebound=True)


def _or_unknown(compute: Callable[[], T]) -> T | Unknown:
    try:
        return compute()
    except NotConstant as reason:
        return Unknown(reason.why, reason.rebound)
