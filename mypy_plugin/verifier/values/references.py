"""Values that the walk did not compute: constants, globals, attributes and the results of ordinary functions."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from dataclasses import replace
from fractions import Fraction
from functools import partial

from mypy.nodes import (
    LDEF,
    CallExpr,
    Context,
    Decorator,
    Expression,
    FuncBase,
    FuncDef,
    MemberExpr,
    MypyFile,
    NameExpr,
    RefExpr,
    TypeInfo,
    Var,
)
from mypy.types import CallableType, Instance, NoneType, TupleType, Type, UnionType, UnpackType, get_proper_type

from typedp.algebra.formula import ONE, Formula, FormulaError
from typedp.contracts.norms import NORMS, fill_norms
from typedp.contracts.shapes import Each, Slot
from typedp.contracts.statement import Statement

from ... import names
from ...constants.modules import Binding, Module
from ...constants.reading import NOT_READ, Constants
from ...constants.values import (
    CONTAINERS,
    Enumeration,
    External,
    Frozen,
    Member,
    Row,
    Unknown,
    held_by,
    immutable_parts,
    number_of,
)
from ...findings import Finding, quote
from ...signatures.helpers import may_be_helper, private_helpers, reached_by, spends, stands_for_other_code
from ...signatures.targets import checked_function, primitive
from ...signatures.types import class_of, mentions_private, shape_of, with_open_clips, with_open_results
from ..walk import Walk
from .arithmetic import count
from .doubts import is_doubtful
from .kinds import (
    NONE,
    PUBLIC,
    REPORTED,
    Bounded,
    Callee,
    Collection,
    Column,
    Function,
    Limit,
    Number,
    Public,
    Record,
    Value,
    parts_of,
)
from .lattice import join_all

_MAX_ITEMS = 64
_MAX_JOINED = 1000
_KEYWORDS = ("builtins.True", "builtins.False")
_NESTED = "A list or dict inside the result of a function is not followed. Return tuples"
_LENGTH_FROM_TYPE = "A tuple can be longer than its type says. Unpack it, or cap it with a slice such as [:2]"


def named_constant(constants: Constants, dotted: str) -> Value | None:
    """A constant that a formula names."""
    found = constants.named(dotted)
    return None if found is NOT_READ else _constant(found, lambda _: PUBLIC)


def computed_call(constants: Constants, node: CallExpr, numbers: Mapping[Context, object]) -> Value | None:
    """What a call on constants and numbers gives. Of its lists and dicts, only the outermost is followed."""
    found = constants.computed(node, numbers)
    if len(_formulas_in(found)) > _MAX_ITEMS:  # joining them takes time that grows with the cube of their number
        return None
    if isinstance(found, list | dict):
        parts = [immutable_parts(part, _NESTED) for part in held_by(found)]
        found = dict(zip(found, parts, strict=True)) if isinstance(found, dict) else parts
    else:
        found = immutable_parts(found, _NESTED)
    value = _constant(found, lambda _: PUBLIC)
    return value if type(value) in (Number, Collection, Record) else None


def _formulas_in(found: object) -> set[Formula]:
    return {found.formula} if type(found) is Number else {own for part in held_by(found) for own in _formulas_in(part)}


def _constant(found: object, other: Callable[[object], Value]) -> Value:
    """The verifier's view of a constant. `other` gives that of the functions and classes in it."""
    if isinstance(found, Unknown):
        return Public(found.why)
    if type(found) is Number:
        return found
    if isinstance(found, int | float | Fraction):
        return number_of(found)
    if isinstance(found, str):
        return text(found)
    if isinstance(found, Frozen | Row | Member):
        fields = {**found.fields, **getattr(found, "derived", {})}
        return Record({name: _constant(part, other) for name, part in fields.items()}, isinstance(found, Row))
    if isinstance(found, Enumeration):
        if found.members is None:
            return Collection("sequence", PUBLIC, Number(count(len(found.by_name)).formula, True, False, True))
        found = tuple(found.members)
    if not isinstance(found, (*CONTAINERS, range)):
        return NONE if found is None else other(found)
    if isinstance(found, range) and found[sys.maxsize - 1 :]:
        return Public("It is too long to count")
    # A list or dict is foreign, so that a copy of it is followed as one that can change.
    made = Collection("mapping" if isinstance(found, dict) else "sequence", PUBLIC, count(len(found)))
    made.foreign = not isinstance(found, tuple | range)
    if not found and made.foreign:
        return Public("It starts empty, so other code is taken to fill it. Write its items out")
    if len(found) <= _MAX_JOINED:
        items = tuple(_constant(part, other) for part in (found.values() if isinstance(found, dict) else found))
        made.item = join_all(items, ())
        if len(items) <= _MAX_ITEMS and not isinstance(found, set | frozenset):
            made.items = items
            made.keys = tuple(_constant(key, other) for key in found) if isinstance(found, dict) else ()
    return made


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
    symbol, owner = node.node, None
    if symbol is None and isinstance(node, MemberExpr):
        owner = _owner(walk, node.expr)
        member = None if owner is None else owner.get(node.name)
        if owner is not None and owner.has_base(names.SCHEMA) and isinstance(node.expr, RefExpr) and member:
            if isinstance(node.expr.node, TypeInfo) and _is_plain_column(member.type):
                return Column(f"{owner.name}.{node.name}")
    elif isinstance(symbol, MypyFile) or (isinstance(symbol, TypeInfo) and not symbol.is_enum):
        return PUBLIC
    targets = primitive(symbol)
    if targets is not None and isinstance(node, MemberExpr) and names.in_library(node.fullname):
        return Callee((targets,))
    typ = walk.type_of(node) or getattr(symbol, "type", None)
    value = Callee((targets,)) if targets is not None else from_type(walk, node, typ)
    is_function = type(value) is Public and isinstance(symbol, FuncBase | Decorator)
    if (constants := walk.terms.constants) is None or value is REPORTED or value.private or is_function:
        return module_function(walk, node) or value
    found = constants.referred_to(node) if _is_global(walk, node) else NOT_READ
    if isinstance(node, MemberExpr) and owner is not None and type(value) is not Callee:
        if isinstance(found, Unknown) and is_class_level(owner, node.name) and not _is_class(node.expr):
            found = constants.of_instance(owner, node.name)
    value = _with_type(walk, node, found, value, typ)
    is_fixed = found is not NOT_READ and _is_global(walk, node) and not getattr(found, "rebound", False)
    return _as_keys(walk, value, typ, node, node.fullname) if is_fixed and node.fullname else value


def module_function(walk: Walk, node: RefExpr) -> Function | None:
    """A plain function at the top level of this module."""
    checker, symbol = walk.terms.checker, node.node
    if type(symbol) is not FuncDef or checker is None or symbol.fullname != f"{checker.module}.{symbol.name}":
        return None
    if node.kind == LDEF or not walk.proves or stands_for_other_code(symbol):
        return None
    fault = None
    if may_be_helper(symbol) and symbol in private_helpers(checker) and any(map(spends, reached_by(symbol))):
        message = f"{quote(node)} spends privacy and is handed to other code, so its calls cannot be counted"
        fault = Finding(node, "dp-unknown-cost", message, "Call it directly, in a for loop or a comprehension")
    return Function(symbol, fault=fault)


def _as_keys(walk: Walk, value: Value, typ: Type | None, node: RefExpr, name: str) -> Value:
    """A constant column, or tuple of them, is the same key each time. In this module its expression tells which."""
    proper = get_proper_type(typ)
    if isinstance(proper, TupleType) and proper.items and all(map(_is_plain_column, proper.items)):
        if type(value) is not Collection or value.items is None or len(value.items) != len(proper.items):
            return value
        columns: list[Value] = [Column(f"{name}[{place}]") for place in range(len(proper.items))]
    elif _is_plain_column(proper) and type(value) is Public:
        columns = [Column(name)]
    else:
        return value
    written = walk.definition_of(node)
    for place, part in enumerate(written.items or () if type(written) is Collection else [written]):
        if type(part) is Column and "#" not in part.identity and place < len(columns):
            columns[place] = part
    return replace(value, items=tuple(columns), item=PUBLIC) if type(value) is Collection else columns[0]


def _is_global(walk: Walk, node: Expression) -> bool:
    while isinstance(node, MemberExpr):
        node = node.expr
    if not isinstance(node, NameExpr) or walk.names.key(node.name) in walk.variables or node.fullname in _KEYWORDS:
        return False
    return node.kind != LDEF or node.name in walk.names.owner(node.name).imported or "." in node.fullname


def member_values(walk: Walk, enum: TypeInfo) -> Value | None:
    """What covers the values of all members."""
    found = None if walk.terms.constants is None else walk.terms.constants.of_definition(enum)
    if not isinstance(found, Enumeration) or not found.members:
        return None
    return join_all((_constant(each.fields["value"], lambda _: PUBLIC) for each in found.members), ())


def _is_class(node: Expression) -> bool:
    return isinstance(node, RefExpr) and isinstance(node.node, TypeInfo)


def is_class_level(owner: TypeInfo, name: str) -> bool:
    variable = getattr(owner.get(name), "node", None)
    if not isinstance(variable, Var) or owner.is_enum or owner.is_named_tuple:
        return False
    if any(field["name"] == name for field in owner.metadata.get("dataclass", {}).get("attributes", [])):
        return False
    return variable.is_initialized_in_class and variable.has_explicit_value and not variable.is_property


def _with_type(walk: Walk, node: RefExpr, found: object, claimed: Value, typ: Type | None) -> Value:
    """What the source shows of a name, and else what its type claims. That counts only if the name is bound once."""
    if found is NOT_READ or isinstance(found, Binding | External | Module):
        return claimed
    if isinstance(found, Unknown):
        guarded = any(type(part) is Callee for part in parts_of(claimed))
        if found.rebound and guarded and walk.proves:
            return walk.report(
                node, "dp-unchecked", f"The checker cannot tell which function {quote(node)} is", found.why
            )
        if found.rebound and type(claimed) is Bounded:
            return replace(claimed, limit=Limit(None, dict.fromkeys(claimed.limit.facts), why=found.why))
        if type(claimed) is Collection:
            return replace(claimed, why=found.why)
        return Public(found.why) if type(claimed) is Public else claimed
    value = _constant(found, partial(_function, walk))
    proper = get_proper_type(typ)
    if type(found) is tuple and type(value) is Collection and value.items and isinstance(proper, TupleType):
        if len(proper.items) == len(found) and not any(isinstance(item, UnpackType) for item in proper.items):
            parts = zip(found, proper.items, value.items, strict=True)
            items = tuple(
                _with_type(walk, node, part, _doubted(described(own, walk)), own) if isinstance(part, Unknown) else item
                for part, own, item in parts
            )
            return replace(value, item=join_all(items, ()), items=items)
    return value


def _function(walk: Walk, found: object) -> Value:
    constants = walk.terms.constants
    symbol = constants.symbol_of(found) if constants and isinstance(found, Binding | External) else None
    name = getattr(symbol, "name", "")
    targets = primitive(symbol) or checked_function(getattr(symbol, "type", None), name)
    if targets is None and type(symbol) is FuncDef:
        (reference := NameExpr(name)).node = symbol
        return module_function(walk, reference) or PUBLIC
    return PUBLIC if targets is None else Callee((targets,))


def _doubted(value: Value) -> Value:
    """Nothing checks that a tuple is as long as its type says. Nor that None is: mypy narrows to it across calls."""
    if value is NONE:
        return PUBLIC
    if type(value) is not Collection or value.items is None:
        return value
    item = join_all(map(_doubted, value.items), ())
    return Collection("sequence", item, foreign=True, why=_LENGTH_FROM_TYPE)


def _is_plain_column(typ: Type | None) -> bool:
    proper = get_proper_type(typ)
    return isinstance(proper, Instance) and proper.type.fullname == names.COLUMN


def _owner(walk: Walk, node: Expression) -> TypeInfo | None:
    if isinstance(node, RefExpr) and isinstance(node.node, TypeInfo):
        return node.node
    typ = get_proper_type(walk.type_of(node))
    return typ.type if isinstance(typ, Instance) else None


def from_type(walk: Walk, node: Expression, typ: Type | None, *, is_confirmed: bool = False) -> Value:
    """What a type says about a value from elsewhere. Private data must not come from there.

    mypy keeps a narrowed type across calls, in lambdas, and after a few passes of a loop, where it may no longer hold.
    So once it narrows a clipped column, an inferred bound counts only if the values that it came from confirm it.
    """
    if walk.heap.narrowed and typ is not None and not is_confirmed and typ != declared_type(walk, node):
        typ = with_open_results(with_open_clips(typ)) if not walk.proves or is_doubtful(walk, node) else typ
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
    return _doubted(described(proper, walk, getattr(node, "name", "")))


def declared_type(walk: Walk, node: Expression) -> Type | None:
    """That of a variable or attribute, or of the result of a function, as its definition has it."""
    source = node.callee if isinstance(node, CallExpr) else node
    symbol = source.node if isinstance(source, RefExpr) else None
    if symbol is None and isinstance(source, MemberExpr) and (owner := _owner(walk, source.expr)) is not None:
        symbol = getattr(owner.get(source.name), "node", None)
    function = symbol.func if isinstance(symbol, Decorator) else symbol
    if isinstance(function, FuncDef) and isinstance(function.type, CallableType):
        return function.type.ret_type
    return symbol.type if isinstance(symbol, Var) and source is node else None


def confirms(walk: Walk, value: Value, typ: Type | None) -> bool:
    """Whether the value keeps to the bound that its type states, if that is a clipped column's."""
    if type(claimed := described(typ, walk)) is not Bounded or claimed.limit.value is None:
        return True
    held = value.limit.value if type(value) is Bounded else None
    return held is not None and walk.shows_at_most(held, claimed.limit.value)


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
