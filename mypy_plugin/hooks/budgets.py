"""Hooks for `Budget`: its limit goes into its type, and its runs are added up in the scope that makes it.

This is an early warning. Runs that cannot be counted here pass, since the budget itself refuses them.
"""

from __future__ import annotations

from contextlib import suppress
from typing import cast

from mypy.nodes import ARG_POS, AssignmentStmt, CallExpr, Context, Expression, MemberExpr, NameExpr, RefExpr, Statement
from mypy.plugin import FunctionContext, MethodContext, MethodSigContext
from mypy.types import CallableType, Instance, Parameters, Type, UnionType, get_proper_type

from typedp.algebra.formula import ZERO, Formula, FormulaError
from typedp.algebra.measures import MEASURES, Step
from typedp.algebra.order import at_most
from typedp.contracts.shapes import PLAIN

from .. import names
from ..arguments.checking import check_run
from ..findings import Finding, TooComplex, amount, quote
from ..flows.reporting import report_flows
from ..mypy_api import map_actuals_to_formals
from ..mypy_api.checker import Checker
from ..mypy_api.inference import infer_quietly
from ..mypy_api.syntax import bindings_in, blocks_of
from ..signatures.declarations import outside_terms
from ..signatures.targets import Target, checked_function, read_cost
from ..signatures.types import ANY, any_unit, literal, or_condition
from ..verifier.calls.checked_calls import checked_steps
from ..verifier.calls.substitution import AlreadyReported, Negative, NotKnown
from ..verifier.judging import list_spends
from ..verifier.spent import FREE, Spent, spend
from ..verifier.values.kinds import Number
from ..verifier.walk import RunsWalk
from .argument_values import arguments, is_inside, peek
from .call_signatures import open_unless_too_large

_MAX_RUNS = 200


def on_budget(checker: Checker, ctx: FunctionContext) -> Type:
    budget = get_proper_type(ctx.default_return_type)
    if not isinstance(budget, Instance) or not isinstance(cost := get_proper_type(budget.args[0]), Instance):
        return budget
    walk, texts = peek(checker), {"delta": "0"}
    for name, sources, kinds in zip(ctx.callee_arg_names, ctx.args, ctx.arg_kinds, strict=True):
        if name in (*MEASURES, "delta") and sources:
            value = walk.evaluate(sources[0])
            known = type(value) is Number and value.exact and not kinds[0].is_star()
            texts[name] = str(value.formula) if known and type(value) is Number else ""
    string = checker.instance("builtins.str")
    parts = [next(filter(None, map(texts.get, MEASURES)), None), texts["delta"]][: len(cost.args)]
    return budget.copy_modified(args=[cost.copy_modified(args=[literal(part or None, string) for part in parts])])


def run_signature(checker: Checker, ctx: MethodSigContext) -> CallableType:
    """`run` takes the analysis's own parameters, with their bounds left to `on_run`."""
    analysis = get_proper_type(checker.infer(ctx.args[0][0])) if ctx.args and ctx.args[0] else None
    if not isinstance(analysis, Instance) or analysis.type.fullname != names.ANALYSIS:
        return ctx.default_signature
    own = get_proper_type(analysis.args[0])
    if not isinstance(own, Parameters):
        return ctx.default_signature
    truth = ctx.api.named_generic_type("builtins.bool", [])
    written = ctx.default_signature.copy_modified(
        arg_types=[ANY, *own.arg_types],
        arg_kinds=[ARG_POS, *own.arg_kinds],
        arg_names=[None, *own.arg_names],
        ret_type=analysis.args[1],
        variables=own.variables,
    )
    types = open_unless_too_large(checker, written, _by_parameter(checker, written, ctx.context)).arg_types
    return written.copy_modified(arg_types=[or_condition(any_unit(typ), truth) for typ in types])


def _by_parameter(checker: Checker, signature: CallableType, call: Context) -> list[list[Expression]]:
    args, kinds, keywords = (call.args, call.arg_kinds, call.arg_names) if isinstance(call, CallExpr) else ([], [], [])
    places = map_actuals_to_formals(
        kinds, keywords, signature.arg_kinds, signature.arg_names, lambda at: infer_quietly(checker, args[at])
    )
    return [[args[at] for at in given] for given in places]


def on_run(checker: Checker, ctx: MethodContext) -> None:
    call = ctx.context
    if checker.deferred or names.in_library(checker.module) or is_inside(checker) or checker.session.muted:
        return
    if not isinstance(call, CallExpr) or not isinstance(ctx.type, Instance) or not ctx.args or not ctx.args[0]:
        return
    report_flows(checker, call)
    source = ctx.args[0][0]
    targets = checked_function(checker.type_so_far(source) or ctx.arg_types[0][0], getattr(source, "name", ""))
    if targets is None or targets[0].kind != "analysis":
        if not _are_analyses(ctx.arg_types[0][0]):
            message = f"Budget.run takes only an @analysis, and {quote(source)} is not known to be one"
            checker.report(
                [Finding(source, "dp-scope", message, "Mark it @dp.analysis(...), and pass it by its own name")]
            )
        return
    walk = peek(checker)
    steps = []
    with suppress(AlreadyReported, NotKnown, Negative, FormulaError, TooComplex):
        steps = checked_steps(walk, targets[0], arguments(walk, ctx, lambda name: True)[1:], call)
    checker.report(finding for finding in walk.findings if not finding.echo)
    if checker.session.outcome is not None:
        checker.session.runs[call] = steps
    check_run(checker, call)
    limit = Target("", "analysis", [], PLAIN)
    read_cost(ctx.type.args[0], limit)
    if steps and limit.step is not None:
        checker.report(_add_up(checker, call, targets[0].name, steps[0], limit.step))


def _are_analyses(typ: Type) -> bool:
    proper = get_proper_type(typ)
    options = map(get_proper_type, proper.items) if isinstance(proper, UnionType) else ()
    return isinstance(proper, UnionType) and all(
        isinstance(o, Instance) and o.type.fullname == names.ANALYSIS for o in options
    )


def _add_up(checker: Checker, call: CallExpr, name: str, step: Step[Formula], limit: Step[Formula]) -> list[Finding]:
    measure = limit.measure
    if (price := step.price(measure)) is None:
        message = f'"{name}" costs {step.measure}, but this budget adds up {measure}'
        return [Finding(call, "dp-budget", message, f"Make it with Budget({step.measure}=...)")]
    earlier: dict[Context, Spent] = {}
    block = None
    if isinstance(call.callee, MemberExpr) and isinstance(variable := call.callee.expr, NameExpr):
        if (found := _creation(checker.scope_body()[1], variable.name, call)) is not None:
            recorded = cast("dict[Context, Spent]", checker.session.memo.setdefault(("runs", found[0]), {}))
            recorded[call] = spend(call, price, step.delta)
            earlier = {run: cost for run, cost in recorded.items() if (run.line, run.column) < (call.line, call.column)}
            block = found[1]
    runs = {**earlier, call: spend(call, price, step.delta)}
    for of_delta, label, most in ((False, measure.name, limit.price(measure) or ZERO), (True, "delta", limit.delta)):
        total = runs[call] if block is None or len(runs) > _MAX_RUNS else _total(checker, block, runs)
        if _exceeds(total.part(of_delta), most):
            if block is not None and earlier and _exceeds(_total(checker, block, earlier).part(of_delta), most):
                return []  # reported at the run that crossed the limit
            _, notes = list_spends(total, of_delta, lambda so_far: True)
            message = f"The runs spend {label} {amount(total.part(of_delta))} of {amount(most)}"
            return [Finding(call, "dp-budget", message, None, notes)]
    return []


def _exceeds(spent: Formula, limit: Formula) -> bool:
    return not spent.symbols and not at_most(spent, limit, ())


def _total(checker: Checker, block: list[Statement], runs: dict[Context, Spent]) -> Spent:
    walk = RunsWalk("", checker.type_so_far, outside_terms(checker), runs=runs)
    last = max(run.line for run in runs)
    try:
        walk.execute([statement for statement in block if statement.line <= last])
    except (TooComplex, FormulaError):
        return FREE
    return walk.total()


def _creation(statements: list[Statement], name: str, call: CallExpr) -> tuple[Statement, list[Statement]] | None:
    """The assignment that made the budget of this call, and its block, if nothing can have rebound the name."""
    holder = next((s for s in reversed(statements) if (s.line, s.column) <= (call.line, call.column)), None)
    if holder is None:
        return None
    for block in blocks_of(holder):
        if block.body and block.body[0].line <= call.line <= (block.body[-1].end_line or call.line):
            if (found := _creation(block.body, name, call)) is not None:
                return found
    for statement in reversed(statements[: statements.index(holder) + 1]):
        if name in bindings_in([statement], ()):
            made = statement.rvalue if isinstance(statement, AssignmentStmt) and statement is not holder else None
            fresh = (
                isinstance(made, CallExpr) and isinstance(made.callee, RefExpr) and made.callee.fullname == names.BUDGET
            )
            return (statement, statements) if fresh else None
    return None
