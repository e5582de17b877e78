"""Rules for simple statements and for branches."""

from __future__ import annotations

from dataclasses import replace

from mypy import nodes
from mypy.nodes import Expression, FuncDef, NameExpr, Statement
from mypy.patterns import AsPattern, OrPattern, Pattern, ValuePattern
from mypy.types import CallableType, UninhabitedType, get_proper_type

from typedp.contracts.shapes import Plain

from ...mypy_api.checker import fitted
from ...mypy_api.syntax import pattern_parts
from ...signatures.types import is_immutable, shape_of
from ..calls.binding import Argument
from ..calls.fitting import check_fit
from ..calls.stated_bounds import check_operands, check_stated, check_stored
from ..values.containers import at_most_as_long, change, view
from ..values.kinds import NONE, NOTHING, PUBLIC, REPORTED, Collection, Value, is_unknown
from ..values.lattice import join
from ..values.records import has_own_code
from ..values.references import declared_limit
from ..values.sharing import filling, resized, run_unknown_code
from ..walk import Walk, rule
from .assignment import assign, set_variable
from .conditions import condition
from .expressions import operate
from .leaks import escape, evaluate_public, steer


@rule(nodes.Block)
def _block(walk: Walk, node: nodes.Block) -> None:
    walk.execute(node.body)


@rule(nodes.PassStmt, nodes.TypeAliasStmt)
def _nothing(walk: Walk, node: Statement) -> None:
    pass


@rule(nodes.ExpressionStmt)
def _expression(walk: Walk, node: nodes.ExpressionStmt) -> None:
    walk.evaluate(node.expr)
    if _never_returns(node.expr):
        walk.leave("raise")


def _never_returns(node: Expression) -> bool:
    """Such as sys.exit(). Only a declared NoReturn counts, since mypy also infers it where it knows nothing."""
    function = node.callee.node if isinstance(node, nodes.CallExpr) and isinstance(node.callee, nodes.RefExpr) else None
    if not isinstance(function, FuncDef) or not isinstance(function.type, CallableType):
        return False
    return isinstance(get_proper_type(function.type.ret_type), UninhabitedType) and not function.is_coroutine


@rule(nodes.Import, nodes.ImportFrom)
def _import(walk: Walk, node: nodes.Import | nodes.ImportFrom) -> None:
    for name, alias in node.ids if isinstance(node, nodes.Import) else node.names:
        bound, constants = alias or name.partition(".")[0], walk.terms.constants
        if (
            walk.names.key(bound) in walk.variables
            or constants is None
            or constants.has_other_bindings(bound, node.line)
        ):
            set_variable(walk, bound, PUBLIC)
        walk.names.owner(bound).imported.add(bound)


@rule(nodes.GlobalDecl)
def _global(walk: Walk, node: nodes.GlobalDecl) -> None:
    walk.names.stack[-1].globals.update(node.names)


@rule(nodes.NonlocalDecl)
def _nonlocal(walk: Walk, node: nodes.NonlocalDecl) -> None:
    """The helper's namespace already leaves these names to the scope around it."""


@rule(nodes.AssignmentStmt)
def _assignment(walk: Walk, node: nodes.AssignmentStmt) -> None:
    first = node.lvalues[0]
    if node.unanalyzed_type is not None and node.type is not None and isinstance(first, NameExpr):
        if type(shape := shape_of(node.type)) is not Plain:
            walk.names.owner(first.name).annotated[first.name] = shape
    if isinstance(node.rvalue, nodes.TempNode):
        return
    unpacked = len(node.lvalues) == 1 and isinstance(first, nodes.TupleExpr | nodes.ListExpr)
    value = PUBLIC if node.is_alias_def else (walk.use_up if unpacked else walk.evaluate)(node.rvalue)
    for target in node.lvalues:
        assign(walk, target, value, fitted(node.rvalue) or node.rvalue)


@rule(nodes.OperatorAssignmentStmt)
def _augmented(walk: Walk, node: nodes.OperatorAssignmentStmt) -> None:
    parts = {part: walk.evaluate(part) for part in _operands_of(node.lvalue)}
    outer, walk.evaluated = walk.evaluated, parts
    _update(walk, node)
    walk.evaluated = outer


def _operands_of(target: Expression) -> list[Expression]:
    if isinstance(target, nodes.IndexExpr) and isinstance(span := target.index, nodes.SliceExpr):
        return [target.base, *filter(None, (span.begin_index, span.end_index, span.stride))]
    if isinstance(target, nodes.IndexExpr):
        return [target.base, target.index]
    return [target.expr] if isinstance(target, nodes.MemberExpr) else []


def _update(walk: Walk, node: nodes.OperatorAssignmentStmt) -> None:
    target = node.lvalue
    old = walk.evaluate(target)
    own_list = type(old) is Collection and bool(old.sites) and not old.foreign
    with filling(walk, old, node.rvalue):
        more = walk.use_up(node.rvalue) if own_list and node.op == "+" else walk.evaluate(node.rvalue)
    if type(old) is Collection and (old.sites or old.foreign):  # a list grows in place
        if node.op == "+" and old.kind != "array":
            extra = view(walk, more, node.rvalue)
            growth = at_most_as_long(walk, extra.length)
            change(walk, old, added := extra.item, node.rvalue, "resize", growth)
            if walk.heap.narrowed and old.foreign:
                check_stored(walk, added, node.rvalue, target)
        elif (added := escape(walk, more, node.rvalue, fate := f'is an operand of "{node.op}="')) is not REPORTED:
            added = REPORTED if escape(walk, old, target, fate) is REPORTED else PUBLIC
            resized(walk, old, None)
            if walk.heap.narrowed and node.op != "*":
                check_stated(walk, more, node.rvalue, walk.type_of(target))
        new: Value = replace(old, item=join(old.item, added, walk.known), length=None, items=None, series=None)
    else:
        if is_unknown(old) and not is_immutable(walk.type_of(target)):
            run_unknown_code(walk)
            if walk.heap.narrowed and not has_own_code(walk.type_of(target)):
                check_stated(walk, more, node.rvalue)
        new = operate(walk, node.op, Argument(old, target), Argument(more, node.rvalue), node)
    assign(walk, target, new, node.rvalue)


@rule(nodes.DelStmt)
def _delete(walk: Walk, node: nodes.DelStmt) -> None:
    _delete_target(walk, node.expr)


def _delete_target(walk: Walk, target: Expression) -> None:
    if isinstance(target, nodes.TupleExpr | nodes.ListExpr):
        for item in target.items:
            _delete_target(walk, item)
    elif isinstance(target, nodes.IndexExpr):
        base = walk.evaluate(target.base)
        index = evaluate_public(walk, target.index, "is used as an index")
        if walk.heap.narrowed:
            check_operands(walk, [Argument(base, target.base), Argument(index, target.index)])
        if type(base) is Collection:
            change(walk, base, NOTHING, target, "resize")
        else:
            escape(walk, base, target.base, "is changed in place")
            run_unknown_code(walk)
    elif isinstance(target, nodes.MemberExpr):
        evaluate_public(walk, target.expr, "has an attribute deleted")
        run_unknown_code(walk)


@rule(nodes.ReturnStmt)
def _return(walk: Walk, node: nodes.ReturnStmt) -> None:
    if (space := walk.names.stack[-1]).function is not None:
        walk.bind(f"return{space.suffix}", NONE if node.expr is None else walk.evaluate(node.expr))
    elif node.expr is not None:
        source = fitted(node.expr) or node.expr
        value = walk.evaluate(source)
        if walk.terms.result is None or type(walk.terms.result) is Plain:
            if escape(walk, value, source, f'is returned from "{walk.name}"') is not REPORTED and walk.heap.narrowed:
                check_stated(walk, value, source, walk.terms.returns)
        else:
            subject = f'The result of "{walk.name}"'
            check_fit(walk, walk.terms.result, value, source, subject, lambda slot: declared_limit(walk, slot))
    walk.leave("return")


@rule(nodes.RaiseStmt)
def _raise(walk: Walk, node: nodes.RaiseStmt) -> None:
    for part in (node.expr, node.from_expr):
        if part is not None:
            evaluate_public(walk, part, "is raised")
    walk.leave("raise")


@rule(nodes.BreakStmt, nodes.ContinueStmt)
def _jump(walk: Walk, node: nodes.BreakStmt | nodes.ContinueStmt) -> None:
    walk.leave("break" if isinstance(node, nodes.BreakStmt) else "continue")


@rule(nodes.AssertStmt)
def _assert(walk: Walk, node: nodes.AssertStmt) -> None:
    """`python -O` skips it. The runtime then refuses any run that can reach it."""
    skipped = None if walk.proves else walk.snapshot()
    test = condition(walk, node.expr)
    passed = walk.snapshot()
    if node.msg is not None or test.if_true or test.truth is False:
        walk.facts += test.if_false
        if node.msg is not None:
            evaluate_public(walk, node.msg, "is the message of an assertion")
        walk.leave("raise")
    walk.resume(skipped, passed)
    if passed is not None:
        walk.facts = passed.facts + test.if_true


@rule(nodes.IfStmt)
def _if(walk: Walk, node: nodes.IfStmt) -> None:
    ends = []
    rest: list[Statement] = [node]
    while (
        len(rest) == 1 and isinstance(link := rest[0], nodes.IfStmt) and walk.reachable
    ):  # an elif chain, without nesting
        for source, body in zip(link.expr, link.body, strict=True):
            test = condition(walk, source, may_split=True)
            otherwise = None if test.truth else walk.snapshot()
            if test.truth is not False:
                walk.facts += test.if_true
                walk.execute(body.body)
                ends.append(walk.snapshot())
            walk.resume(otherwise)
            walk.facts += test.if_false
        rest = [] if link.else_body is None else link.else_body.body
    walk.execute(rest)
    walk.resume(*ends, walk.snapshot())


@rule(nodes.MatchStmt)
def _match(walk: Walk, node: nodes.MatchStmt) -> None:
    subject = walk.evaluate(node.subject)
    if subject.private and type(subject) is not Collection:
        subject = steer(walk, subject, node.subject)
    subject = escape(walk, subject, node.subject, "is matched against patterns")
    ends = []
    for pattern, guard, body in zip(node.patterns, node.guards, node.bodies, strict=True):
        missed = walk.snapshot()
        for part in pattern_parts(pattern):
            if isinstance(part, ValuePattern):
                evaluate_public(walk, part.expr, "is matched against")
            elif isinstance(part, NameExpr):
                assign(walk, part, REPORTED if subject is REPORTED else PUBLIC, part)
        if guard is not None:
            condition(walk, guard)
        # A pattern or guard that fails has still spent, and may have bound its names.
        going_on = None if guard is None and _always_matches(pattern) else walk.merge([missed, walk.snapshot()])
        walk.execute(body.body)
        ends.append(walk.snapshot())
        walk.resume(going_on)
        if not walk.reachable:
            break
    walk.resume(*ends, walk.snapshot())


def _always_matches(pattern: Pattern) -> bool:
    if isinstance(pattern, OrPattern):
        return any(map(_always_matches, pattern.patterns))
    return isinstance(pattern, AsPattern) and (pattern.pattern is None or _always_matches(pattern.pattern))
