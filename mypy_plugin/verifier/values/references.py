"""Values that the walk did not compute: constants, globals, attributes and the results of ordinary functions."""

from __future__ import annotations

from dataclasses import replace

from mypy.nodes import Expression, MemberExpr, RefExpr, SymbolNode, TypeInfo, Var
from mypy.types import Instance, LiteralType, NoneType, TupleType, Type, UnionType, UnpackType, get_proper_type

from typedp.algebra.formula import ONE, Formula, FormulaError
from typedp.contracts.norms import NORMS, fill_norms
from typedp.contracts.shapes import Each, Slot
from typedp.contracts.statement import Statement

from ... import names
from ...findings import quote
from ...signatures.targets import checked_function, primitive
from ...signatures.types import class_of, mentions_private, shape_of
from ..walk import Walk
from .arithmetic import constant, count
from .kinds import NONE, PUBLIC, Bounded, Callee, Collection, Column, Limit, Number, Public, Value
from .lattice import join_all

_LOST_ITEM = Public("mypy keeps only the ints and strings of a Final tuple. Write the tuple inside the function")


def final_value(node: SymbolNode | None) -> Value | None:
    """The value of a bare `Final` constant. The daemon tracks its type, but not mypy's `final_value`."""
    if not isinstance(node, Var) or not node.is_final or node.final_unset_in_class:
        return None
    if node.info and not node.is_classvar and (node.info.is_enum or "dataclass" in node.info.metadata):
        return None  # a member, or a field whose default each instance can replace
    return _literal(node.type)


def _literal(typ: Type | None) -> Value | None:
    proper = get_proper_type(typ)
    if isinstance(proper, TupleType):
        return _tuple(proper, tuple(_literal(item) or _LOST_ITEM for item in proper.items))
    if isinstance(proper, Instance):
        proper = proper.last_known_value
    if isinstance(proper, LiteralType) and not proper.fallback.type.is_enum:
        value = proper.value
        if isinstance(value, str):
            return text(value) if proper.fallback.type.fullname == "builtins.str" else None
        return constant(value) if isinstance(value, int | float) else None
    return None


def text(value: str) -> Value:
    return Collection("sequence", PUBLIC, count(len(value)), text=value)


def _tuple(typ: TupleType, items: tuple[Value, ...]) -> Value | None:
    if (
        any(isinstance(item, UnpackType) for item in typ.items)
        or typ.partial_fallback.type.fullname != "builtins.tuple"
    ):
        return None
    return Collection("sequence", join_all(items, ()), count(len(items)), items)


def from_reference(walk: Walk, node: RefExpr) -> Value:
    """A global, or an attribute of a module, class or object."""
    symbol = node.node
    if symbol is None and isinstance(node, MemberExpr):
        owner = _owner(walk, node.expr)
        member = None if owner is None else owner.get(node.name)
        if owner is not None and owner.has_base(names.SCHEMA) and isinstance(node.expr, RefExpr) and member:
            if isinstance(node.expr.node, TypeInfo) and _is_plain_column(member.type):
                return Column(f"{owner.name}.{node.name}")
        if member is not None and (value := final_value(member.node)) is not None:
            return value
    elif isinstance(symbol, Var):
        if (value := final_value(symbol)) is not None:
            return value
    elif isinstance(symbol, TypeInfo):
        return Collection("sequence", PUBLIC, _members(symbol)) if symbol.is_enum else PUBLIC
    elif (targets := primitive(symbol)) is not None:
        return Callee((targets,))
    value = from_type(walk, node, walk.type_of(node) or getattr(symbol, "type", None))
    if value is PUBLIC and isinstance(symbol, Var):
        return Public(
            f'"{symbol.name}" is not a constant that the checker can read. '
            f"Write it as one literal number or tuple, with a bare Final: {symbol.name}: Final = ..."
        )
    return value


def _members(enumeration: TypeInfo) -> Number:
    """Aliases are not iterated, so this is an upper bound unless the values are seen to differ."""
    members = enumeration.enum_members
    types = [get_proper_type(enumeration.names[name].type) for name in members]
    values = {typ.last_known_value.value for typ in types if isinstance(typ, Instance) and typ.last_known_value}
    numbered = {name.lower() for name, typ in zip(members, types, strict=True) if str(typ) == "enum.auto"}
    own = [base for base in enumeration.mro if base.module_name not in ("enum", "builtins", "typing")]
    custom = any("__new__" in base.names or "_generate_next_value_" in base.names for base in own)
    if len(members) in (len(values), len(numbered)) and not custom and not enumeration.has_base("enum.Flag"):
        return count(len(members))
    return Number(count(len(members)).formula, True, False, True)


def _is_plain_column(typ: Type | None) -> bool:
    proper = get_proper_type(typ)
    return isinstance(proper, Instance) and proper.type.fullname == names.COLUMN


def _owner(walk: Walk, node: Expression) -> TypeInfo | None:
    if isinstance(node, RefExpr) and isinstance(node.node, TypeInfo):
        return node.node
    typ = get_proper_type(walk.type_of(node))
    return typ.type if isinstance(typ, Instance) else None


def from_type(walk: Walk, node: Expression, typ: Type | None) -> Value:
    """What a type says about a value from elsewhere. Private data must not come from there."""
    proper = get_proper_type(typ)
    if type(proper) is Instance and not proper.args and not names.in_library(proper.type.fullname):
        return PUBLIC
    if mentions_private(proper):
        if walk.trusts_types:
            return described(proper, walk)
        if isinstance(proper, Instance) and proper.type.fullname.startswith("collections."):
            message = f"The checker cannot follow private values in a {proper.type.name}"
            return walk.report(node, "dp-leak", message, "Keep them in a list, a tuple or a dict")
        return walk.report(
            node,
            "dp-scope",
            f'The private data in {quote(node)} is no parameter of "{walk.name}"',
            "Load it outside, and pass it as an argument of Budget.run",
        )
    return described(proper, walk, getattr(node, "name", ""))


def described(typ: Type | None, walk: Walk, name: str = "") -> Value:
    """Take a type at its word. A symbol in a bound belongs to some other function, so that bound is open."""
    proper = get_proper_type(typ)
    if isinstance(proper, TupleType):
        return _tuple(proper, tuple(described(item, walk) for item in proper.items)) or PUBLIC
    if isinstance(proper, NoneType):
        return NONE
    if isinstance(proper, UnionType):
        options = [described(item, walk, name) for item in proper.items]
        return join_all(options, ()) if any(isinstance(option, Bounded | Callee) for option in options) else PUBLIC
    if not isinstance(proper, Instance):
        return PUBLIC
    if (targets := checked_function(proper, name)) is not None:
        return Callee((targets,))
    shape = shape_of(proper)
    if isinstance(shape, Slot):
        stated = shape.bound if isinstance(shape.bound, Statement) else None if shape.has_bound else Statement(ONE)
        if stated is not None and stated.symbols and walk.trusts_types:
            return replace(bounded(shape, None), limit=declared_limit(walk, shape))
        return bounded(shape, stated if stated and not stated.symbols else None)
    if isinstance(shape, Each) and shape.faithful:
        return Collection("mapping" if shape.mapping else "sequence", described(proper.args[-1], walk), foreign=True)
    return PUBLIC


def bounded(slot: Slot, stated: Statement | None, parameter: str | None = None) -> Bounded:
    """A value of a slot's class, with the bound that is stated, or else the open one."""
    main = None if stated is None else stated.main
    facts: dict[str, Formula | None] = {} if stated is None else dict(stated.facts)
    if slot.norm is not None:
        facts = fill_norms({**facts, slot.norm if slot.norm in NORMS else "linf": main}, lambda _, own: own)
    limit = Limit(main, facts, None if stated is None else stated.by, frozenset([parameter] if parameter else []))
    return Bounded(class_of(slot), limit, slot.private, slot.norm is not None)


def declared_limit(walk: Walk, slot: Slot) -> Limit:
    """The bound that the function under verification declares for its result or for a local."""
    if not isinstance(slot.bound, Statement):
        return bounded(slot, Statement(walk.terms.carried.get(slot.bound))).limit
    try:
        main = None if slot.bound.main is None else walk.terms.resolve(slot.bound.main)
        facts = {name: walk.terms.resolve(formula) for name, formula in slot.bound.facts.items()}
    except FormulaError as error:
        return Limit(None, bounded(slot, None).limit.facts, why=f"Cannot use the declared bound: {error}")
    return bounded(slot, Statement(main, facts, slot.bound.by)).limit
