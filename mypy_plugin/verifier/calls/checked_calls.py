"""Calls to primitives and checked functions: their arguments must fit, their costs are spent, their bounds follow."""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import takewhile

from mypy.nodes import Context, Expression, NameExpr, RefExpr
from mypy.types import Instance, Type, TypeVarType, UnionType, get_proper_type

from typedp.algebra.formula import Formula
from typedp.algebra.measures import STEPS, Step
from typedp.contracts.costs import chosen, cost_of_runs, step_at
from typedp.contracts.matching import Fit
from typedp.contracts.shapes import PLAIN, Plain, Shape, Slot, slots_of

from ... import names
from ...findings import Finding, quote
from ...signatures.targets import Parameter, Target
from ...signatures.types import (
    ANY,
    checked_in,
    is_condition,
    mentions_private,
    opened,
    shape_of,
    unit_of,
    with_open_results,
)
from ..releases import noted
from ..rules.leaks import UNSEEN, UNSEEN_ADVICE, escape, is_unseen
from ..spent import costlier
from ..values.containers import allocate
from ..values.doubts import is_doubtful
from ..values.kinds import (
    PUBLIC,
    REPORTED,
    Bounded,
    Callee,
    Collection,
    Either,
    Function,
    Given,
    Number,
    Partial,
    Public,
    Record,
    Value,
    is_guarded,
    is_unknown,
    made_vague,
    parts_of,
)
from ..values.lattice import join_all
from ..values.records import as_receiver, class_in
from ..values.references import declared_type, described
from ..values.sharing import refreshed, run_unknown_code, share
from ..walk import Sites, Walk
from . import function_values
from .binding import AS_DECLARED, Argument, Binding, choose, fits, type_of_argument
from .charges import charge
from .filters import kept_argument
from .fitting import check_fit
from .side_effects import is_inert_analysis
from .stand_ins import check_vague, refuse_wrapped
from .stated_bounds import check_stated
from .substitution import AlreadyReported, Negative, NotKnown, Substitution

_SCALARS = ("builtins.int", "builtins.float")


def call(walk: Walk, callee: Callee, arguments: Sequence[Argument], where: Context) -> Value:
    """Verify a call that may go to any of the callee's choices, and take the costliest."""
    arguments = [
        replace(a, value=refreshed(walk, a.value)) if type(a.value) in (Collection, Record) else a for a in arguments
    ]
    if any(target.takes_clipped for overloads in callee.choices for target in overloads):
        arguments = [_with_clipped_columns(walk, _unnarrowed(walk, argument)) for argument in arguments]
    type_of = _type_getter(walk)
    bindings = [binding for overloads in callee.choices for binding in choose(overloads, arguments, type_of)]
    if not bindings:  # mypy reports the wrong arguments
        if walk.proves:
            walk.findings.append(_wrong_arguments(callee.choices[0][0], where))
        return REPORTED
    if walk.proves and is_unseen(walk, where) and (callee.spends or any(a.value.private for a in arguments)):
        return walk.report(where, "dp-unchecked", UNSEEN, UNSEEN_ADVICE)
    for binding in bindings:
        binding.receiver = as_receiver(walk, callee.receiver)
    if len(bindings) == 1:
        return _call_one(walk, bindings[0], where)
    before, results, after, certain = walk.spent, [], walk.spent, walk.certain
    for binding in bindings:
        walk.spent = before
        results.append(_call_one(walk, binding, where))
        after = costlier(after, walk.spent, walk.known)
        if results[-1] is REPORTED:
            break
    walk.spent, walk.certain = after, certain
    return join_all(results, walk.known)


def _unnarrowed(walk: Walk, argument: Argument) -> Argument:
    """mypy takes an attribute or a closure's variable for a condition even after other code has rebound it."""
    node = argument.where
    if not isinstance(node, RefExpr) or not is_condition(_type_getter(walk)(argument)):
        return argument
    if isinstance(node, NameExpr) and walk.names.key(node.name) not in walk.heap.volatile:
        inner = takewhile(partial(operator.is_not, walk.names.owner(node.name)), reversed(walk.names.stack))
        if not any(space.function for space in inner):
            return argument
    declared = get_proper_type(declared_type(walk, node))
    options = declared.items if isinstance(declared, UnionType) else [declared]
    return replace(argument, type=next(filter(_is_other_column, options), argument.type))


def _is_other_column(typ: Type | None) -> bool:
    column = get_proper_type(typ)
    if not isinstance(column, Instance) or column.type.fullname != names.COLUMN:
        return False
    return not is_condition(column) and not isinstance(column.args[0], TypeVarType)


def _with_clipped_columns(walk: Walk, argument: Argument) -> Argument:
    """A column that the walk lost track of is still clipped if its type says so, though to a bound that is open."""
    if type(argument.value) not in (Public, Given, Collection) or is_guarded(argument.value):
        return argument
    typ = _type_getter(walk)(argument)
    shape = PLAIN if typ is None else shape_of(typ)
    if type(shape) is Plain or mentions_private(typ) or fits(shape, argument.value) is not Fit.NO:
        return argument
    return replace(argument, value=described(opened(typ) if typ else None, walk))


def _wrong_arguments(target: Target, where: Context) -> Finding:
    return Finding(where, "dp-unchecked", f'The arguments do not match the parameters of "{target.name}"', echo=True)


def _type_getter(walk: Walk) -> Callable[[Argument], Type | None]:
    return partial(type_of_argument, walk.type_of)


def _call_one(walk: Walk, binding: Binding, where: Context) -> Value:
    target = binding.target
    if target.refusal is not None:
        if any(argument.value is REPORTED for given in binding.given for argument in given):
            return REPORTED
        fact, _, advice = target.refusal.partition(". ")
        return walk.report(where, "dp-sensitivity", fact, advice or None)
    if target.unverified:
        message = f'mypy skips the body of "{target.name}", so what it declares is not verified'
        return walk.report(where, "dp-unchecked", message, "Check its source file too, as typedp check does")
    if target.wrapped == "repeated" and walk.proves:
        message = f'A decorator above "{target.name}" may call it again, or with other arguments'
        return walk.report(
            where, "dp-unchecked", message, "Remove that decorator, or put it on the code that starts the run"
        )
    if walk.terms.block and target.step and STEPS in target.step.amounts:
        values = (argument.value for given in binding.given for argument in given)
        if any(type(value) is Bounded and value.private and value.block is not walk.terms.block for value in values):
            message = "These minibatches may come from another block, which this one does not pay for"
            return walk.report(where, "dp-scope", message, 'Use the name after this block\'s "as"')
    substitution = Substitution(binding, walk.known)
    found = len(walk.findings)
    check_arguments(walk, substitution, where)
    if len(walk.findings) > found:
        return REPORTED
    try:
        if target.spends:
            steps = partial(noted, walk, binding, where, partial(steps_of, walk, substitution, where))
            charge(walk, target.name, where, steps, substitution.is_exact)
        result = kept_argument(walk, binding, where) or substitution.result(target.result)
        if target.length is not None and walk.proves:
            result = _with_length(walk, result, substitution, where)
        if (
            walk.sites.outside
            and target.kind != "primitive"
            and not is_inert_analysis(walk, getattr(where, "callee", where))
        ):
            run_unknown_code(walk)
        vague = result is not PUBLIC and (
            target.vague or any(type(a.value) is Bounded and a.value.vague for given in binding.given for a in given)
        )
        return made_vague(result) if vague else result
    except Negative as negative:
        return walk.report(where, "dp-unknown-cost" if target.spends else "dp-sensitivity", str(negative))


def _with_length(walk: Walk, result: Value, substitution: Substitution, where: Context) -> Value:
    if type(result) is Bounded:
        return replace(result, length=substitution.length())
    info = class_in(walk.type_of(where)) if isinstance(where, Expression) else None
    length = None if info is not None and info.fullname in _SCALARS else substitution.length()
    if (
        result is not PUBLIC
        or length is None
        or info is None
        or info.fullname not in ("builtins.list", "builtins.dict")
    ):
        return result
    return allocate(walk, where, Collection("mapping" if info.name == "dict" else "sequence", PUBLIC, length))


def check_arguments(walk: Walk, substitution: Substitution, where: Context) -> None:
    binding, target = substitution.binding, substitution.target
    runs_analysis, found = target.runs_analysis, len(walk.findings)
    for argument in binding.unpacked:
        escape(
            walk, argument.value, argument.where, f'is unpacked into "{target.name}"', "Pass each argument by itself"
        )
    unseen = binding.unpacked and not any(is_guarded(argument.value) for argument in binding.unpacked)
    for parameter, given in zip(target.parameters, binding.given, strict=True):
        if not given and unseen and parameter.kind.is_required() and slots_of(parameter.shape):
            walk.report(where, "dp-unchecked", f'Cannot see what is unpacked into "{target.name}"', "Pass it by itself")
        for argument in given:
            if parameter.part is not None or (
                runs_analysis and parameter.kind.is_star() and not argument.value.private
            ):
                continue  # checked against the analysis that it goes to
            if type(argument.value) is Number and type(parameter.shape) is Plain and parameter.expects is None:
                continue
            subject = (
                f'"{parameter.name}" of "{target.name}"' if parameter.name not in (None, "self") else f'"{target.name}"'
            )
            if type(parameter.shape) is Plain:
                _pass_public(walk, argument, parameter, target, subject)
                _check_function(walk, argument, parameter.expects, substitution, subject)
            else:
                check_fit(
                    walk,
                    parameter.shape,
                    argument.value,
                    argument.where,
                    subject,
                    partial(substitution.limit, required=True),
                )
                _check_unit(walk, parameter.shape, argument, subject)
                _share_public_parts(walk, argument.value)
    if len(walk.findings) == found:
        check_vague(walk, binding)


def _check_function(walk: Walk, argument: Argument, expected: Target | None, outer: Substitution, subject: str) -> None:
    """The callee will use the result of a transform as its annotation says, so the result must fit that."""
    if expected is None or not expected.result_slots:
        return
    for part in parts_of(refreshed(walk, argument.value)):
        if is_unknown(part) and _type_getter(walk)(argument) is not None:
            typ = _type_getter(walk)(argument) or ANY
            is_sure = not walk.heap.narrowed or not is_doubtful(walk, argument.where)
            part = described(checked_in(typ if is_sure else with_open_results(typ)), walk)
        if type(part) is Callee:
            inputs = [
                Argument(
                    outer.result(p.shape), argument.where, name=p.name if p.kind.is_named() else None, type=AS_DECLARED
                )
                for p in expected.parameters
            ]
            trial = replace(walk, findings=[], sites=Sites())
            result = call(trial, part, inputs, argument.where)
            limit = partial(outer.limit, required=True)
            check_fit(trial, expected.result, result, argument.where, f"The result of {subject}", limit)
            walk.findings += trial.findings
        elif is_unknown(part) or type(part) in (Function, Partial, Either):
            message = (
                f"{subject} takes a transform with a stated bound, but that of {quote(argument.where)} is not known"
            )
            walk.report(argument.where, "dp-sensitivity", message, "Pass the transform by its own name")


def _check_unit(walk: Walk, shape: Shape, argument: Argument, subject: str) -> None:
    if type(shape) is not Slot or shape.unit is None or type(argument.value) is not Bounded:
        return
    if argument.type is not AS_DECLARED and (unit := unit_of(_type_getter(walk)(argument))) != shape.unit:
        held = f"is under {unit} privacy" if unit else "may be under another unit"
        message = f"{subject} needs {shape.unit} privacy, but {quote(argument.where)} {held}"
        walk.report(argument.where, "dp-sensitivity", message, unit and unit.why_not_others)


def _pass_public(walk: Walk, argument: Argument, parameter: Parameter, target: Target, subject: str) -> None:
    value = argument.value
    is_open = type(value) is Callee and any(choice[0].trouble == "open" for choice in value.choices)
    if (
        parameter.states_cost
        and (is_open or is_unknown(value) or type(value) in (Function, Partial, Either))
        and walk.proves
    ):  # Any fits, to mypy
        message = f"{subject} takes an analysis of a stated cost, but that of {quote(argument.where)} is not known"
        walk.report(argument.where, "dp-unknown-cost", message, "Pass the analysis by its own name")
    if type(value) is Callee and parameter.keeps_cost:
        return
    if is_guarded(value):
        escape(walk, value, argument.where, f"is passed as {subject}, which is public")
    elif target.kind != "primitive":  # the library changes no argument
        if walk.heap.narrowed and type(value) not in (Bounded, Callee) and parameter.expects is None:
            if is_doubtful(walk, argument.where):
                check_stated(walk, value, argument.where)
        if type(value) is Collection and parameter.is_sequence:  # the callee gets a snapshot
            value = value.item
        escape(walk, value, argument.where, "is passed on")


def _share_public_parts(walk: Walk, value: Value) -> None:
    """The runtime copies only the containers that hold bounded values."""
    for part in parts_of(value):
        if type(part) is Collection and not any(type(inner) is Bounded for inner in parts_of(part)):
            share(walk, part)


def steps_of(walk: Walk, substitution: Substitution, where: Context) -> list[Step[Formula]]:
    """The cost of the call, for each analysis that it may be given to run."""
    target = substitution.target
    if target.step is None:
        if target.trouble == "reported":
            raise AlreadyReported
        raise NotKnown(f'The type of "{target.name}" states no cost', 'Give it one, such as dp.Pure[Literal["0.5"]]')
    stated = target.step
    if walk.cap is not None and stated.price(walk.cap) is None:
        return [stated]  # whatever its amount, the block cannot pay for it
    place = next((index for index, parameter in enumerate(target.parameters) if parameter.part), None)
    if place is None:
        step = step_at(stated, substitution)
        if (own := chosen(step) if target.either else step) is None:
            raise NotKnown(f'"{target.name}" is given both an epsilon and a rho', "Give one, and leave the other 0")
        return [own]

    def evaluate(formula: Formula, given: Mapping[str, Formula]) -> Formula:
        substitution.extra = given
        return substitution(formula)

    name = next(name for name, at in target.index.items() if at == place)
    steps = []
    for each in _runs(walk, substitution, place, where):
        if (total := cost_of_runs(stated, name, each, evaluate)) is None:
            walk.report(where, "dp-budget", f'"{target.name}" takes only an analysis that declares an epsilon')
            raise AlreadyReported
        steps.append(total)
    return steps


def _runs(walk: Walk, outer: Substitution, place: int, where: Context) -> list[Step[Formula]]:
    """The cost of one run of the analysis that a primitive such as Partition.map is given."""
    target, given = outer.target, outer.binding.given
    analysis = given[place][0].value if given[place] else PUBLIC
    if analysis is REPORTED:
        raise AlreadyReported
    part = target.parameters[place].part
    assert part is not None
    starred = (arguments for p, arguments in zip(target.parameters, given, strict=True) if p.kind.is_star())
    rest = [*(argument for arguments in starred for argument in arguments), *outer.binding.unpacked]
    whole = given[0][0].value
    piece = made_vague(outer.result(part)) if type(whole) is Bounded and whole.vague else outer.result(part)
    if type(analysis) in (Function, Partial, Either) and target.is_linear and walk.proves:
        for argument in rest:
            escape(walk, argument.value, argument.where, "goes to the run on every part")
        return [function_values.cost_on_a_part(walk, given[place][0], piece, rest, where)]
    if type(analysis) is not Callee or any(choice[0].kind != "analysis" for choice in analysis.choices):
        message = f'"{target.name}" takes only an @analysis, since nothing else has a known cost'
        walk.report(where, "dp-unknown-cost", message, "Write it as a top-level function under @dp.analysis")
        raise AlreadyReported
    if refuse_wrapped(walk, analysis, where, target.name):
        raise AlreadyReported
    if walk.sites.outside and not is_inert_analysis(walk, given[place][0].where):
        run_unknown_code(walk)
    steps = []
    for (inner,) in analysis.choices:
        steps += checked_steps(walk, inner, [Argument(piece, where), *rest], where, analysis.receiver)
    return steps


def checked_steps(
    walk: Walk, target: Target, arguments: Sequence[Argument], where: Context, receiver: Value | None = None
) -> list[Step[Formula]]:
    """Check the arguments of an analysis that something else calls, and give its cost."""
    found = len(walk.findings)
    if not (bindings := choose([target], arguments, _type_getter(walk))):
        walk.findings.append(_wrong_arguments(target, where))
        raise AlreadyReported
    (binding,) = bindings
    binding.receiver = as_receiver(walk, receiver)
    if target.unverified:
        _call_one(walk, binding, where)
    substitution = Substitution(binding, walk.known)
    check_arguments(walk, substitution, where)
    if len(walk.findings) > found:
        raise AlreadyReported
    return steps_of(walk, substitution, where)
