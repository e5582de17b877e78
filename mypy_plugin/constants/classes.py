"""Classes whose instances can be constants: frozen dataclasses, named tuples and enums."""

from __future__ import annotations

import ast
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from .modules import Binding, Function, Module, last_name, parameters_of
from .operations import Unsupported, items_of
from .values import (
    Enumeration,
    External,
    Frozen,
    Member,
    NotConstant,
    Row,
    RowClass,
    Unknown,
    immutable_parts,
    is_plain,
    mutables_in,
    row,
)

if TYPE_CHECKING:
    from .evaluation import Evaluation, Locals
    from .table import Table

_NAMED_TUPLES = ("typing.NamedTuple", "typing_extensions.NamedTuple")
_ENUMS = ("enum.Enum", "enum.IntEnum", "enum.StrEnum")
_FLAGS = ("enum.Flag", "enum.IntFlag")
FUNCTIONAL = ("collections.namedtuple", *_NAMED_TUPLES, *_ENUMS)
"""Functions that make such a class."""
_INERT_BASES = ("builtins.object", "abc.ABC", "typing.Generic")
_INERT_DECORATORS = ("typing.final", "enum.unique", "functools.total_ordering")
_TAKE_OVER = ("__new__", "__init__", "__getattribute__", "__init_subclass__", "__class__", "__dict__")
"""Methods with which a class can give its instances other values than they were made with."""
_ENUM_HOOKS = ("__new__", "_generate_next_value_", "_ignore_", "__getattribute__", "__eq__", "__hash__", "__bool__")


@dataclass(eq=False, repr=False)
class Lineage:
    classes: list[Binding]
    """The class and its bases that have source, in the order of a search for an attribute."""
    outside: set[str]
    """Its other bases. "" stands for one that is not known, and for a metaclass."""
    is_chain: bool = True
    """Whether no class has two bases with source. Otherwise `classes` may be in another order than Python's."""

    def bindings(self, name: str) -> list[list[Binding]]:
        found = (cls.module.bindings(definition(cls)).get(name) for cls in self.classes)
        return [bindings for bindings in found if bindings]

    @property
    def is_enum(self) -> bool:
        return not self.outside.isdisjoint([*_ENUMS, *_FLAGS])

    @property
    def is_named_tuple(self) -> bool:
        return not self.outside.isdisjoint(_NAMED_TUPLES)


def definition(cls: Binding) -> ast.ClassDef:
    assert isinstance(cls.node, ast.ClassDef)
    return cls.node


def lineage(table: Table, cls: Binding) -> Lineage:
    found = Lineage([cls], set())
    for own in found.classes:
        bases = []
        for written in definition(own).bases:
            base = table.definition_at(own.module, written.value if isinstance(written, ast.Subscript) else written)
            if isinstance(base, Binding) and isinstance(base.node, ast.ClassDef):
                bases += [base] if base not in found.classes else []
            elif not isinstance(base, External) or base.fullname not in _INERT_BASES:
                found.outside.add(base.fullname if isinstance(base, External) else "")
        found.outside |= {""} if definition(own).keywords else set()
        found.classes += bases
        found.is_chain &= len(bases) < 2
    return found


def decorators(table: Table, cls: Binding) -> dict[str, dict[str | None, object]]:
    """Each decorator that does something, with those of its options that are literals."""
    found: dict[str, dict[str | None, object]] = {}
    for written in definition(cls).decorator_list:
        named = table.definition_at(cls.module, written.func if isinstance(written, ast.Call) else written)
        keywords = written.keywords if isinstance(written, ast.Call) else []
        found[named.fullname if isinstance(named, External) else ""] = {
            item.arg: item.value.value if isinstance(item.value, ast.Constant) else ... for item in keywords
        }
    return {name: options for name, options in found.items() if name not in _INERT_DECORATORS}


def instance(
    evaluation: Evaluation, cls: Binding | RowClass, arguments: Sequence[object], options: Mapping[str, object]
) -> object:
    if isinstance(cls, RowClass):
        return row(cls.cls, _filled(dict.fromkeys(cls.fields), cls.fields, arguments, options, {}))
    table, family = evaluation.table, lineage(evaluation.table, cls)
    if family.is_named_tuple:
        if len(family.classes) > 1 or len(family.outside) > 1 or decorators(table, cls):
            raise Unsupported
    else:
        _require_frozen(table, cls, family)
    declared: dict[str, object] = {}
    defaults: dict[str, object] = {}
    by_keyword: set[str] = set()
    for own in reversed(family.classes):
        marks = decorators(table, own).get("dataclasses.dataclass")
        if marks is not None or family.is_named_tuple:
            _add_fields(evaluation, own, bool(marks and marks.get("kw_only")), declared, defaults, by_keyword)
    fields = _filled(declared, [name for name in declared if name not in by_keyword], arguments, options, defaults)
    methods = [item for own in family.classes for item in definition(own).body if isinstance(item, Function)]
    if evaluation.whole and family.bindings("__post_init__") and mutables_in(tuple(fields.values())):
        raise Unsupported  # it may change a list that the caller still holds
    for name, value in fields.items():
        if any(method.name == name for method in methods):
            raise Unsupported
        if (store := table.stores.in_class(cls, name, instances=not family.is_named_tuple, frozen=True)) is not None:
            why = f'The field "{name}" of "{cls.name}" can be set at {store.place}. Remove that, or use a NamedTuple'
            fields[name] = Unknown(why, rebound=True)
        elif methods:
            fields[name] = immutable_parts(value, f'The methods of "{cls.name}" can change "{name}". Make it a tuple')
    if family.is_named_tuple:
        return row(cls, fields)
    made = Frozen(cls, fields)
    for own in family.classes:
        for method in definition(own).body:
            if isinstance(method, ast.FunctionDef) and _is_property(table, own, family, method):
                with suppress(NotConstant, Unsupported):
                    value = evaluation.result_of(own.module, method, [made], {})
                    made.derived[method.name] = immutable_parts(value, f'Make "{method.name}" a tuple')
    return made


def _is_property(table: Table, own: Binding, family: Lineage, method: ast.FunctionDef) -> bool:
    if [table.definition_at(own.module, item) for item in method.decorator_list] != [External("builtins.property")]:
        return False
    return sum(map(len, family.bindings(method.name))) == 1 and table.stores.in_class(own, method.name) is None


def method_of(table: Table, record: Frozen | Row, name: str) -> Binding | None:
    """The one plain method of this name, if no code can put another in its place."""
    if not isinstance(record.cls.node, ast.ClassDef) or table.stores.in_class(record.cls, name, instances=True):
        return None
    match lineage(table, record.cls).bindings(name):
        case [[Binding(node=ast.FunctionDef(decorator_list=[]), blocks=()) as method], *_]:
            return method
    return None


def _require_frozen(table: Table, cls: Binding, family: Lineage) -> None:
    marks = [decorators(table, own) for own in family.classes]
    if family.outside or not family.is_chain or any(set(own) - {"dataclasses.dataclass"} for own in marks):
        raise Unsupported
    options = marks[0].get("dataclasses.dataclass")
    if options is None or options.get("frozen") is not True:
        raise NotConstant(f'The fields of "{cls.name}" can change. Make it a @dataclass(frozen=True), at {cls.place}')
    every = [options for own in marks for options in own.values()]
    if any(None in options or options.get("init", True) is not True or ... in options.values() for options in every):
        raise Unsupported
    for name in _TAKE_OVER:
        if found := family.bindings(name):
            fault = f'"{name}" at {found[0][0].place} decides what the fields of "{cls.name}" hold'
            raise NotConstant(f"{fault}. Remove it, and give each field its value in the call")


def _add_fields(
    evaluation: Evaluation,
    cls: Binding,
    keyword_only: bool,
    declared: dict[str, object],
    defaults: dict[str, object],
    by_keyword: set[str],
) -> None:
    for statement in definition(cls).body:
        if not isinstance(statement, ast.AnnAssign | ast.Assign | ast.Expr | ast.Pass | ast.ClassDef | Function):
            raise Unsupported
        if not isinstance(statement, ast.AnnAssign) or not isinstance(statement.target, ast.Name):
            continue
        name, default, annotation = statement.target.id, statement.value, ast.unparse(statement.annotation)
        if "InitVar" in annotation or len(cls.module.bindings(definition(cls)).get(name, [])) > (default is not None):
            raise Unsupported
        if "KW_ONLY" in annotation or "ClassVar" in annotation:
            keyword_only = keyword_only or "KW_ONLY" in annotation
            continue
        declared[name] = None
        own_keyword_only = keyword_only
        if isinstance(default, ast.Call) and last_name(default) == "field":
            given = {keyword.arg: keyword.value for keyword in default.keywords}
            if evaluation.table.definition_at(cls.module, default.func) != External("dataclasses.field"):
                raise Unsupported
            if "init" in given or None in given:
                raise Unsupported
            if "kw_only" in given:
                own_keyword_only = bool(evaluation.value(cls.module, given["kw_only"], {}))
            if "default_factory" in given:
                defaults[name] = _from_factory(evaluation, cls.module, given["default_factory"])
            default = given.get("default")
        if default is not None:
            defaults[name] = evaluation.shared_part(cls.module, default)
            if isinstance(default, ast.Call) and isinstance(defaults[name], Unknown):
                declared[name] = defaults[name]  # it may be a descriptor, which also decides what a given value becomes
        by_keyword.add(name) if own_keyword_only else by_keyword.discard(name)


def _from_factory(evaluation: Evaluation, module: Module, factory: ast.expr) -> object:
    """Each instance gets a value of its own, so a list in it is followed as a part of that instance."""
    if isinstance(factory, ast.Lambda) and not parameters_of(factory):
        return evaluation.part(module, factory.body, {})
    return evaluation.part(module, ast.copy_location(ast.Call(factory, [], []), factory), {})


def _filled(
    declared: Mapping[str, object],
    positional: Sequence[str],
    arguments: Sequence[object],
    options: Mapping[str, object],
    defaults: Mapping[str, object],
) -> dict[str, object]:
    """The fields in their order. One whose entry in `declared` is not None has that, whatever is given."""
    given = {**defaults, **dict(zip(positional[: len(arguments)], arguments, strict=True)), **options}
    if given.keys() != declared.keys():
        raise Unsupported
    return {name: given[name] if fixed is None else fixed for name, fixed in declared.items()}


def made_by_call(evaluation: Evaluation, module: Module, call: ast.Call, local: Locals, maker: str) -> object:
    """`namedtuple("Split", "first second")`, or `Enum("Region", "WEST EAST")`."""
    statement = module.parent(call)
    if len(call.args) != 2 or call.keywords or not isinstance(statement, ast.Assign):
        raise Unsupported
    listed = evaluation.value(module, call.args[1], local)
    listed = listed.replace(",", " ").split() if isinstance(listed, str) else listed
    entries = list(listed.items()) if isinstance(listed, dict) else items_of(listed)
    pairs = [(entry, _AUTO) if isinstance(entry, str) else tuple(items_of(entry)) for entry in entries]
    if not all(isinstance(name, str) and not name.startswith("_") for name, _ in pairs):
        raise Unsupported
    if maker in _ENUMS:
        return _members(pairs, {maker}, sure=True)
    cls = Binding(module, module.tree, last_name(statement.targets[0]) or "", statement.targets[0], statement, ())
    return RowClass(cls, [name for name, _ in pairs])


_AUTO = object()


def enumeration(evaluation: Evaluation, cls: Binding, family: Lineage) -> Enumeration:
    table, node = evaluation.table, definition(cls)
    simple = ast.Assign | ast.AnnAssign | ast.Expr | ast.Pass | ast.ClassDef | Function
    if "" in family.outside or decorators(table, cls) or not all(isinstance(item, simple) for item in node.body):
        raise NotConstant(f'The members of "{cls.name}" are known only when it runs. List them plainly, at {cls.place}')
    if (store := table.stores.in_class(cls, "_member_names_")) is not None:
        raise NotConstant(f'"{cls.name}" can gain members at {store.place}. List them all in the class')
    sure = not any(map(family.bindings, _ENUM_HOOKS)) and family.outside.isdisjoint(_FLAGS)
    sure = sure and table.stores.in_class(cls, "_value_", instances=True) is None
    pairs: list[tuple[str, object]] = []
    for name, (bound, *_) in cls.module.bindings(node).items():
        statement = bound.statement
        if name.startswith("__") or (name.startswith("_") and name.endswith("_")):
            continue
        if isinstance(statement, Function):
            known = ("property", "classmethod", "staticmethod", "cached_property", "setter")
            if all(last_name(decorator) in known for decorator in statement.decorator_list):
                continue
        source = statement.value if isinstance(statement, ast.Assign | ast.AnnAssign) else None
        if source is None or bound.node not in getattr(statement, "targets", [bound.node]):
            value: object = Unknown(f'The value of "{cls.name}.{name}" is known only when it runs')
        elif isinstance(source, ast.Call) and table.definition_at(cls.module, source.func) == External("enum.auto"):
            value = _AUTO if len(getattr(statement, "targets", [])) < 2 else Unknown(f'Give "{name}" its own line')
        elif isinstance(source, ast.Name) and source.id in dict(pairs):
            value = Unknown(f'"{cls.name}.{name}" is an alias. Give it the value itself')
        else:
            value = evaluation.shared_part(cls.module, source)
        pairs.append((name, value))
    made = _members(pairs, family.outside, sure=sure)
    for member in made.by_name.values():
        for name in ("name", "value"):
            if family.bindings(name):
                member.fields[name] = Unknown(f'"{cls.name}" has its own "{name}"')
    return made


def _members(pairs: Sequence[tuple[str, object]], bases: set[str], *, sure: bool) -> Enumeration:
    """`sure` says that each value is kept as it is written, and that only equal values make aliases."""
    kinds = {"enum.IntEnum": int, "builtins.int": int, "enum.StrEnum": str, "builtins.str": str}
    mixed = [{**kinds, "builtins.float": float}.get(base) for base in bases - {"enum.Enum"}]
    by_name: dict[str, Member] = {}
    members: list[Member] = []
    values: list[object] = []
    for name, value in pairs:
        if value is _AUTO:
            whole = [earlier for earlier in values if type(earlier) is int]
            counted = max(whole, default=0) + 1 if len(whole) == len(values) and whole == sorted(whole) else None
            value = name.lower() if "enum.StrEnum" in bases else counted or Unknown(f'Give "{name}" its value')
            value = str(value) if "builtins.str" in bases and type(value) is int else value
        if float in mixed and type(value) is int:
            value = float(value)
        if not sure or not all(kind is not None and isinstance(value, kind) for kind in mixed):
            value = Unknown(f'The class of "{name}" decides its value. Use a plain Enum')
        values.append(value)
        same = [m for m in members if is_plain(value) and is_plain(m.fields["value"]) and m.fields["value"] == value]
        by_name[name] = same[0] if same else Member({"name": name, "value": value}, bool(mixed))
        members += [] if same else [by_name[name]]
    if all(map(is_plain, values)):
        return Enumeration(by_name, members)
    for member in members:  # it may be an alias, under another's name
        member.fields["name"] = Unknown("The enum has values that are not known")
    return Enumeration(by_name, None)
