"""Overrides. A caller's proof uses what the base class declares, so whatever runs in its place must keep to that.

mypy compares only annotated methods, and lets `Any` stand for anything.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from mypy.nodes import ARG_STAR, Context, Decorator, FuncDef, SymbolNode, SymbolTableNode, TypeInfo, Var
from mypy.plugin import ClassDefContext
from mypy.types import CallableType, Instance, Parameters, Type, get_proper_type

from typedp.algebra.order import at_most

from .. import names
from ..findings import Finding
from ..mypy_api import expand_type_by_instance, fill_typevars, is_subtype, map_instance_to_supertype
from ..mypy_api.checker import Checker, plant_in_class
from ..signatures.declarations import marking
from ..signatures.targets import Target, checked_function


def checked_type(node: SymbolNode | None) -> Instance | None:
    """The type of a name for an analysis, a transform or a mechanism."""
    typ = get_proper_type(node.type) if isinstance(node, Decorator | Var) else None
    return typ if type(typ) is Instance and typ.type.fullname in names.CHECKED_CLASSES else None


def own_classes(info: TypeInfo) -> list[TypeInfo]:
    return [base for base in info.mro if base.module_name not in ("builtins", "typing", "abc", "enum")]


def on_bases(ctx: ClassDefContext) -> None:
    """For plain mypy. The gate judges every class itself, once the whole project is checked."""
    members = (symbol.node for base in own_classes(ctx.cls.info)[1:] for symbol in base.names.values())
    if any(checked_type(node) or (isinstance(node, Decorator) and marking(node)) for node in members):
        plant_in_class(ctx)


def on_class(checker: Checker, info: TypeInfo) -> None:
    checker.report(replace(finding, echo=True) for finding in override_findings(info))


def override_findings(info: TypeInfo) -> Iterator[Finding]:
    """Each pair is judged in the first class that has both. `super()` can reach any of them, so all pairs count."""
    classes = own_classes(info)
    for place, base in enumerate(classes):
        for name, declared in base.names.items():
            if (wanted := checked_type(declared.node)) is None or (name.startswith("__") and not name.endswith("__")):
                continue
            for other_place, other in enumerate(classes):
                if other is base or (symbol := other.names.get(name)) is None:
                    continue
                met_before = any(other in parent.mro and base in parent.mro for parent in info.direct_base_classes())
                if met_before or not (other_place < place or _is_on_instances(symbol)):
                    continue
                if (fault := _fault(info, other, symbol, base, declared)) is not None:
                    kind = names.CHECKED_CLASSES[wanted.type.fullname]
                    message = f'"{other.name}.{name}" overrides the {kind} "{base.name}.{name}", but {fault}'
                    advice = f"Make it a @dp.{kind} that declares what the base declares, or give it another name"
                    yield Finding(_place(symbol) if other is info else _header(info), "dp-unchecked", message, advice)


def _is_on_instances(symbol: SymbolTableNode) -> bool:
    return symbol.implicit and checked_type(symbol.node) is None


def _place(symbol: SymbolTableNode) -> Context:
    node = symbol.node.func if isinstance(symbol.node, Decorator) else symbol.node
    assert node is not None
    return node if isinstance(node, FuncDef) else Context(node.line, node.column)


def _header(info: TypeInfo) -> Context:
    return Context(info.defn.line, info.defn.column)


def _fault(
    info: TypeInfo, owner: TypeInfo, symbol: SymbolTableNode, base: TypeInfo, declared: SymbolTableNode
) -> str | None:
    if isinstance(symbol.node, Decorator | Var) and symbol.node.type is None and not symbol.implicit:
        return None  # not inferred yet, in a cycle of imports. The gate asks when all is known
    given, wanted = _member(info, owner, symbol), _member(info, base, declared)
    assert wanted is not None
    if given is None or given[0].kind != wanted[0].kind:
        return "is not one itself"
    bounds = zip(given[0].result_slots, wanted[0].result_slots, strict=False)
    if (
        not is_subtype(given[1], wanted[1])
        or len(given[0].result_slots) < len(wanted[0].result_slots)
        or any(slot.bound is not None and type(own.bound) is not type(slot.bound) for own, slot in bounds)
    ):
        return "has other parameters, bounds or results"
    return None if _costs_no_more(given[0], wanted[0]) else "may cost more"


def _member(info: TypeInfo, owner: TypeInfo, symbol: SymbolTableNode) -> tuple[Target, Type] | None:
    """A member as an instance of `info` has it: its declaration, and the signature of a call."""
    if (written := checked_type(symbol.node)) is None:
        return None
    own = fill_typevars(info)
    instance = own if isinstance(own, Instance) else own.partial_fallback
    typ = get_proper_type(expand_type_by_instance(written, map_instance_to_supertype(instance, owner)))
    assert isinstance(typ, Instance)
    if not isinstance(parameters := get_proper_type(typ.args[0]), Parameters):
        return None
    node = symbol.node
    is_bound = (
        not node.var.is_staticmethod
        if isinstance(node, Decorator)
        else isinstance(node, Var)
        and node.has_explicit_value
        and not (symbol.implicit or "dataclass" in owner.metadata)
    )
    start = is_bound and ARG_STAR not in parameters.arg_kinds[:1]
    signature = CallableType(
        parameters.arg_types[start:],
        parameters.arg_kinds[start:],
        parameters.arg_names[start:],
        typ.args[1],
        Instance(info.mro[-1], []),
        variables=parameters.variables,
        is_ellipsis_args=parameters.is_ellipsis_args,
    )
    targets = checked_function(typ)
    return None if targets is None else (targets[0], signature)


def _costs_no_more(given: Target, wanted: Target) -> bool:
    own, most = given.step, wanted.step
    if most is None or given.trouble == "reported":
        return True  # a transform, or a declaration on which no caller can be proved
    if own is None or given.unverified or given.either != wanted.either or own.amounts.keys() != most.amounts.keys():
        return False
    formulas = [(own.delta, most.delta), *((own.amounts[measure], most.amounts[measure]) for measure in most.amounts)]
    used = {symbol for formula, _ in formulas for symbol in formula.symbols}
    # A caller that leaves an argument out is priced at the base's default, and runs with the override's.
    same_defaults = all(given.defaults.get(name) == value for name, value in wanted.defaults.items() if name in used)
    return same_defaults and all(at_most(formula, limit, ()) for formula, limit in formulas)
