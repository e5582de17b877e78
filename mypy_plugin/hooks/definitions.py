"""Hooks for a marked function: its decorator gives its type, and its planted marker runs the verifier."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction

from mypy.nodes import AssignmentStmt, Decorator, Expression, NameExpr, ReturnStmt, TempNode
from mypy.types import AnyType, CallableType, Type, TypeOfAny, TypeVarType, get_proper_type

from typedp.contracts.shapes import UNIT_OF_CLASS, Slot, slots_of
from typedp.contracts.units import Unit
from typedp.verdicts import Verdict

from .. import names
from ..arguments.checking import check_uses, uses_in
from ..arguments.expressions import Use
from ..findings import Finding, amount
from ..flows.reporting import report_flows
from ..mypy_api import is_subtype, is_trivial_body
from ..mypy_api.checker import Checker
from ..mypy_api.postponing import each_in_its_scope, postpone, postponed
from ..mypy_api.syntax import statements_in
from ..signatures.declarations import Declared, declared, marking
from ..signatures.parameters import Own
from ..signatures.types import ANY, class_of, opened, shape_of
from ..verifier.judging import Proof
from ..verifier.proof import verify
from ..verifier.releases import listed
from .rebinding import widen_rebound
from .user_columns import declared_users


def waive_plugin_keyword(signature: CallableType) -> CallableType:
    """The plugin is here, so the decorator needs only the function. Its result is built by `on_decorator`."""
    first = signature.arg_kinds[:1]
    return signature.copy_modified(
        arg_types=[ANY], arg_kinds=first, arg_names=[None], ret_type=ANY, variables=[], unpack_kwargs=False
    )


def on_decorator(checker: Checker, decorator: Expression) -> Type:
    definition = checker.definition(decorator)
    marked = marking(definition)
    if definition is None or marked is None or marked[1] is not decorator:
        if not names.in_library(checker.module):
            message = "The checker sees only a decorator that is written directly on a top-level function or a method"
            checker.report(
                [
                    Finding(
                        decorator, "dp-unchecked", message, "Move the function out, and write @dp.analysis(...) on it"
                    )
                ]
            )
        return AnyType(TypeOfAny.from_error)
    own = declared(checker, definition)
    if checker.deferred or checker.skips_bodies:
        if own.kind == "mechanism":
            _record(checker, own, Proof([]))
        return own.type
    checker.report(own.findings)
    if own.kind == "mechanism" or not own.verifiable:
        _record(checker, own, Proof(own.findings))
    elif is_trivial_body(definition.func.body):  # as in a protocol; mypy treats these apart, so they stay as they are
        _verify(checker, own, checker.type_so_far)
    else:
        checker.plant(definition.func, lambda loosen: _loosen(own, loosen))
    return own.type


def _loosen(own: Declared, loosen: Callable[[Expression], Expression]) -> None:
    """A smaller bound fits where a larger one is declared. mypy cannot tell, so the verifier compares them."""
    bounded = {name for name, parameter in own.parameters.items() if parameter.is_bounded}
    loose_result = own.kind == "transform" and opened(own.result) is not own.result
    for statement in statements_in(own.definition.func.body.body):
        if type(statement) is ReturnStmt and loose_result and statement.expr is not None:
            statement.expr = loosen(statement.expr)
        elif type(statement) is AssignmentStmt and type(target := statement.lvalues[-1]) is NameExpr:
            if (
                statement.unanalyzed_type is not None
                and statement.type
                and opened(statement.type) is not statement.type
            ):
                bounded.add(target.name)
            if target.name in bounded and len(statement.lvalues) == 1 and not isinstance(statement.rvalue, TempNode):
                statement.rvalue = loosen(statement.rvalue)


def on_fit(checker: Checker, value: Expression, actual: Type) -> Type:
    expected = checker.expected_type
    if expected is None:
        return actual
    loose = opened(expected)
    if type(shape_of(expected)) is not Slot:  # a display takes its type from its context
        actual = checker.infer(value, loose)
    return expected if is_subtype(actual, loose) and not is_subtype(actual, expected) else actual


def on_finish(checker: Checker) -> None:
    definition = checker.enclosing_definition()
    if definition is None:
        _verify_together(checker, postponed(checker))
    elif not checker.deferred and checker.first_finish():
        own = declared(checker, definition)
        if own.verifiable and not widen_rebound(checker, definition.func) and not postpone(checker, definition):
            _verify(checker, own, checker.body_types(definition.func))


def _verify_together(checker: Checker, definitions: list[Decorator]) -> None:
    """As `_verify` on each, but stage by stage."""
    proofs, uses = [], []
    for definition in each_in_its_scope(checker, definitions):
        proofs.append(_proof(checker, declared(checker, definition), checker.body_types(definition.func)))
    for definition in each_in_its_scope(checker, definitions):
        uses.append(uses_in(checker, definition.func, checker.body_types(definition.func)))
    for definition, proof, used in zip(each_in_its_scope(checker, definitions), proofs, uses, strict=True):
        _conclude(checker, declared(checker, definition), proof, used)


def _verify(checker: Checker, own: Declared, type_of: Callable[[Expression], Type | None]) -> None:
    _conclude(checker, own, _proof(checker, own, type_of), uses_in(checker, own.definition.func, type_of))


def _proof(checker: Checker, own: Declared, type_of: Callable[[Expression], Type | None]) -> Proof:
    try:
        return verify(own, type_of)
    except Exception as error:  # one body that trips the checker must not hide the verdicts on the others
        if checker.shows_traceback:
            raise
        message = f'The checker failed on "{own.definition.name}" with {type(error).__name__}, so it is not verified'
        return Proof([Finding(own.definition.func, "dp-unchecked", message, "Report it, with mypy --show-traceback")])


def _conclude(checker: Checker, own: Declared, proof: Proof, uses: Sequence[Use]) -> None:
    check_uses(checker, uses)
    checker.report(proof.findings)
    _record(checker, own, Proof([*own.findings, *proof.findings], proof.cost, walks=proof.walks))


def _record(checker: Checker, own: Declared, proof: Proof) -> None:
    report_flows(checker, own.definition.func)
    if (outcome := checker.session.outcome) is None:
        return
    given = {} if own.cost is None else {measure.name: formula for measure, formula in own.cost.amounts.items()}
    text = own.stated or " or ".join(f"{name} {amount(formula)}" for name, formula in given.items())
    if own.cost is not None and own.cost.delta is not None:
        given["delta"] = own.cost.delta
        text += f", delta {amount(own.cost.delta)}"
    if own.cost is not None and own.cost.step_delta is not None:
        text += " (advanced)"
    units = sorted({str(unit) for parameter in own.parameters.values() for unit in _units(parameter)})
    amounts: dict[str, Fraction | None] = {name: formula.constant for name, formula in given.items()}
    function = own.definition.func
    used = dict(sorted(own.constants.used.items()))
    proved = None if proof.findings else proof.cost
    users = declared_users(slot for parameter in own.parameters.values() for slot in slots_of(parameter.shape))
    place = checker.path, function.line, function.fullname
    releases = listed(proof.walks)
    outcome.verdicts.append(Verdict(*place, own.kind, tuple(units), text, proved, amounts, used, users, releases))


def _units(parameter: Own) -> list[Unit]:
    """The units under which a parameter's annotation lets it run. A Sensitive has its caller's."""
    units = []
    for slot in slots_of(parameter.shape):
        options = [
            value
            for variable in class_of(slot).defn.type_vars
            if isinstance(variable, TypeVarType)
            for value in variable.values
        ]
        markers = [UNIT_OF_CLASS[name] for option in options if (name := str(get_proper_type(option))) in UNIT_OF_CLASS]
        if slot.private and slot.norm is None:
            units += [slot.unit] if slot.unit else markers or [Unit.ROW if slot.has_bound else Unit.USER]
    return units
