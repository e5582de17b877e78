"""Rules for expressions, other than calls, displays and comprehensions."""

from __future__ import annotations

from dataclasses import replace

from mypy import nodes
from mypy.nodes import Context, Expression, NameExpr
from mypy.types import Instance, LiteralType, Type, UnionType, get_proper_type

from ... import names
from ...findings import quote
from ...mypy_api import op_methods, reverse_op_methods
from ...signatures.targets import method
from ...signatures.types import is_integer
from ..calls.binding import Argument, type_of_argument
from ..calls.builtin_calls import REFLECTION
from ..calls.checked_calls import call
from ..calls.stated_bounds import check_operands
from ..values import arithmetic
from ..values.arrays import elementwise
from ..values.containers import MAX_ITEMS, concatenated, copied, frozen, item_at, length_of, sliced, view
from ..values.kinds import (
    NONE,
    NOTHING,
    PUBLIC,
    REPORTED,
    Bounded,
    Callee,
    Collection,
    Function,
    Given,
    Number,
    Public,
    Record,
    Test,
    Value,
    is_guarded,
    is_unknown,
    is_whole,
    made_vague,
)
from ..values.records import attribute_from_outside, has_own_code
from ..values.references import confirms, from_reference, from_type, member_values, text
from ..values.series import power_of_index
from ..values.sharing import current, run_unknown_code
from ..walk import Walk, rule
from .assignment import assign
from .conditions import as_test, negated, short_circuit
from .leaks import escape, evaluate_public, inspect, steer


@rule(nodes.IntExpr, nodes.FloatExpr)
def _number(walk: Walk, node: nodes.IntExpr | nodes.FloatExpr) -> Value:
    return arithmetic.constant(node.value)


@rule(nodes.StrExpr)
def _text(walk: Walk, node: nodes.StrExpr) -> Value:
    return text(node.value)


@rule(nodes.BytesExpr, nodes.ComplexExpr, nodes.EllipsisExpr)
@rule(
    nodes.EnumCallExpr,
    nodes.NamedTupleExpr,
    nodes.NewTypeExpr,
    nodes.ParamSpecExpr,
    nodes.TypedDictExpr,
    nodes.TypeVarExpr,
)
def _other_literal(walk: Walk, node: Expression) -> Value:
    return PUBLIC


@rule(NameExpr)
def _name(walk: Walk, node: NameExpr) -> Value:
    name, key = node.name.rstrip("'"), walk.names.key(node.name)
    walk.names.read.add(key)
    if key in walk.heap.volatile:
        return Public(f'"{name}" can be rebound by a nested function or a generator')
    if (value := walk.variables.get(key)) is not None:
        return value
    if (value := walk.recall(node)) is not None:
        return value
    if name == "None":
        return NONE
    if node.kind == nodes.LDEF and name not in walk.names.owner(name).imported and walk.proves:
        return NOTHING  # not bound on this path, where reading it fails
    return _reference(walk, node)


def _reference(walk: Walk, node: NameExpr | nodes.MemberExpr) -> Value:
    if node.fullname in REFLECTION:
        return walk.report(node, "dp-unchecked", f"{quote(node)} can reach every variable, so it cannot be verified")
    if node.fullname == names.AT_MOST or (node.fullname == names.MINIBATCHES and walk.proves):
        block = node.fullname.rpartition(".")[2]
        return walk.report(node, "dp-unchecked", f'"{block}" must be called in the head of a with statement')
    if node.fullname == names.BUDGET and walk.proves:
        message = f'A budget cannot be made or used inside "{walk.name}"'
        return walk.report(node, "dp-scope", message, "Call the other analysis directly: its cost then counts here")
    return from_reference(walk, node)


@rule(nodes.MemberExpr)
def _attribute(walk: Walk, node: nodes.MemberExpr) -> Value:
    if node.node is not None:  # a name in a module
        return _reference(walk, node)
    return attribute_of(walk, walk.evaluate(node.expr), node)


def attribute_of(walk: Walk, owner: Value, node: nodes.MemberExpr) -> Value:
    if owner is REPORTED:
        return REPORTED
    if type(owner) is Record and node.name in owner.fields:
        value = owner.fields[node.name]
        claimed = from_type(walk, node, walk.type_of(node)) if is_unknown(value) else PUBLIC
        return value if claimed is PUBLIC else claimed
    if type(owner) is Given and owner.enum and node.name == "value" and (found := member_values(walk, owner.enum)):
        return found
    if walk.proves and (found := attribute_from_outside(walk, owner, node)) is not None:
        return found
    if type(owner) in (Callee, Function) and node.name in ("__name__", "__qualname__", "__doc__"):
        return PUBLIC
    if escape(walk, owner, node.expr, f'is opened by reading its attribute "{node.name}"') is REPORTED:
        return REPORTED
    value = from_reference(walk, node)
    return replace(value, receiver=owner) if type(value) is Callee else value


@rule(nodes.SuperExpr)
def _super(walk: Walk, node: nodes.SuperExpr) -> Value:
    for argument in node.call.args:
        evaluate_public(walk, argument, 'is passed to "super"')
    return from_type(walk, node, walk.type_of(node))


@rule(nodes.IndexExpr)
def _index(walk: Walk, node: nodes.IndexExpr) -> Value:
    if node.analyzed is not None:  # a type, such as list[int]
        return PUBLIC
    base = walk.evaluate(node.base)
    if type(base) is Record and base.is_tuple:
        base = view(walk, base, node.base)
    if isinstance(node.index, nodes.SliceExpr):
        if is_unknown(base) and _is_builtin_sequence(walk.type_of(node.base)):
            base = Collection("sequence", PUBLIC, foreign=True)
        if type(base) is Collection and base.kind == "sequence":
            return sliced(walk, base, _ends(walk, node.index), node)
    index = walk.evaluate(node.index)
    if type(base) is Bounded and (targets := method(base.info, "__getitem__")):
        return call(walk, Callee((targets,)), [Argument(base, node.base), Argument(index, node.index)], node)
    if inspect(walk, index, node.index, "is used as an index") is REPORTED:
        return REPORTED
    if type(base) is Collection:
        if type(index) is not Number and base.kind != "mapping" and not is_integer(walk.type_of(node.index)):
            return (
                escape(walk, base, node.base, "is indexed by what may be a slice")
                if is_guarded(base)
                else _lost(walk, base, node)
            )
        return item_at(walk, base, index)
    if inspect(walk, base, node.base, "is indexed") is REPORTED:
        return REPORTED
    escape(walk, index, node.index, "is used as an index")
    if walk.heap.narrowed:
        check_operands(walk, [Argument(base, node.base), Argument(index, node.index)])
    return _result(walk, node, Argument(base, node.base))


def _is_builtin_sequence(typ: Type | None) -> bool:
    proper = get_proper_type(typ)
    return isinstance(proper, Instance) and proper.type.fullname in ("builtins.list", "builtins.tuple")


def _lost(walk: Walk, container: Collection, node: Expression) -> Value:
    escape(walk, container if container.kind == "array" else current(walk, container).item, node, "is passed on")
    return PUBLIC


def _ends(walk: Walk, node: nodes.SliceExpr) -> list[Value | None]:
    ends = (node.begin_index, node.end_index, node.stride)
    return [None if end is None else evaluate_public(walk, end, "is used as an index") for end in ends]


@rule(nodes.SliceExpr)
def _slice(walk: Walk, node: nodes.SliceExpr) -> Value:
    _ends(walk, node)
    return PUBLIC


@rule(nodes.TemplateStrExpr)
def _template(walk: Walk, node: nodes.TemplateStrExpr) -> Value:
    for item in node.items:
        for part in item if isinstance(item, tuple) else (item,):
            if isinstance(part, Expression):
                evaluate_public(walk, part, "is formatted as text")
    return PUBLIC


@rule(nodes.UnaryExpr)
def _unary(walk: Walk, node: nodes.UnaryExpr) -> Value:
    operand = walk.evaluate(node.expr)
    if node.op == "not":
        test = negated(as_test(walk, steer(walk, operand, node.expr)))
        return PUBLIC if test == Test() else test
    if type(operand) is Bounded and node.op == "-" and (targets := method(operand.info, "__neg__")):
        return call(walk, Callee((targets,)), [Argument(operand, node.expr)], node)
    if type(operand) is Number and node.op != "~":
        return arithmetic.negate(operand) if node.op == "-" else operand
    if inspect(walk, operand, node.expr, f'is an operand of "{node.op}"') is REPORTED:
        return REPORTED
    return _result(walk, node, Argument(operand, node.expr))


@rule(nodes.OpExpr)
def _operation(walk: Walk, node: nodes.OpExpr) -> Value:
    if node.analyzed is not None:  # a union of types
        return PUBLIC
    # A long sum leans left. Walking down it in a loop keeps it clear of the depth limit.
    chain = [node]
    while type(inner := chain[-1].left) is nodes.OpExpr and inner.analyzed is None:
        chain.append(inner)
    value = walk.evaluate(chain[-1].left)
    for link in reversed(chain):
        if link.op in ("and", "or"):
            value = short_circuit(walk, link, value)
        else:
            value = operate(
                walk, link.op, Argument(value, link.left), Argument(walk.evaluate(link.right), link.right), link
            )
    return value


def operate(walk: Walk, op: str, left: Argument, right: Argument, node: Context) -> Value:
    a, b = left.value, right.value
    if type(a) is Number and type(b) is Number:
        return (op == "**" and power_of_index(walk, a, b)) or arithmetic.binary(op, a, b, walk.known)
    if a is REPORTED or b is REPORTED:
        return REPORTED
    if is_whole(a) and is_whole(b):
        return arithmetic.binary(op, a, b, walk.known)
    if (made := elementwise(walk, op, a, b, node)) is not None:
        return made
    forward = op_methods[op]
    if type(a) is Bounded and a.private and (targets := method(a.info, forward)):
        return call(walk, Callee((targets,)), [left, right], node)
    if type(b) is Bounded and b.private and not a.private and (targets := method(b.info, reverse_op_methods[forward])):
        if _defers(walk, left):
            return call(walk, Callee((targets,)), [right, left], node)
        fate = f"is given to {quote(left.where)}, which is not known to be a number"
        return escape(walk, b, right.where, fate, "Convert that with float(...), or put the private value first")
    if op == "*" and type(a) is Number and type(b) is Collection:
        return operate(walk, op, right, left, node)
    if type(a) is Collection and a.kind == "sequence":
        if op == "+" and type(b) is Collection and b.kind == "sequence":
            made = concatenated(walk, [view(walk, a, node), view(walk, b, node)])
            return copied(walk, a, made, node)
        if op == "*" and type(b) is Number:
            placed = view(walk, a, node).placed
            if placed is not None and isinstance(b.actual, int) and 0 < b.actual <= MAX_ITEMS:
                return copied(walk, a, frozen(walk, placed * b.actual), node)
            item, length = view(walk, a, node).item, arithmetic.binary("*", length_of(walk, a), b, walk.known)
            return copied(walk, a, Collection("sequence", item, length if type(length) is Number else None), node)
    fate = "is formatted as text" if op == "%" and type(a) is Collection else f'is an operand of "{op}"'
    if any(escape(walk, side.value, side.where, fate) is REPORTED for side in (left, right)):
        return REPORTED
    return _result(walk, node, left, right)


def _defers(walk: Walk, left: Argument) -> bool:
    """Whether a public left operand leaves the operation to the private one, and does not take it as an argument."""
    if type(left.value) is Number:
        return True
    typ = get_proper_type(walk.type_of(left.where)) if isinstance(left.where, Expression) else None
    options = map(get_proper_type, typ.items) if isinstance(typ, UnionType) else [typ]
    instances = [option.fallback if isinstance(option, LiteralType) else option for option in options]
    return all(
        isinstance(instance, Instance) and instance.type.fullname.partition(".")[0] in _NUMBER_MODULES
        for instance in instances
    )


_NUMBER_MODULES = ("builtins", "fractions", "numpy", "typedp")


def _result(walk: Walk, node: Context, *operands: Argument) -> Value:
    if walk.sites.outside and any(has_own_code(type_of_argument(walk.type_of, operand)) for operand in operands):
        run_unknown_code(walk)
    if walk.heap.narrowed:
        check_operands(walk, operands)
    sure = walk.heap.narrowed and not isinstance(node, nodes.IndexExpr)
    sure = sure and all(confirms(walk, side.value, type_of_argument(walk.type_of, side)) for side in operands)
    result = from_type(walk, node, walk.type_of(node), is_confirmed=sure) if isinstance(node, Expression) else PUBLIC
    return arithmetic.unknown([operand.value for operand in operands]) if result is PUBLIC else result


@rule(nodes.AssignmentExpr)
def _walrus(walk: Walk, node: nodes.AssignmentExpr) -> Value:
    value = walk.evaluate(node.value)
    assign(walk, node.target, value, node.value)
    return value


@rule(nodes.CastExpr)
def _cast(walk: Walk, node: nodes.CastExpr) -> Value:
    value = walk.evaluate(node.expr)
    if is_guarded(value):
        return escape(walk, value, node.expr, "is cast, which would hide what it is", "Remove the cast")
    claimed = from_type(walk, node, node.type)
    if isinstance(claimed, Bounded | Callee):
        return walk.report(node, "dp-unchecked", "A cast cannot vouch for a bound or a cost", "Remove the cast")
    return REPORTED if claimed is REPORTED else made_vague(value)


@rule(nodes.AssertTypeExpr, nodes.RevealExpr)
def _type_query(walk: Walk, node: nodes.AssertTypeExpr | nodes.RevealExpr) -> Value:
    return PUBLIC if node.expr is None else walk.evaluate(node.expr)
