"""What a call can go to: a primitive, an analysis, a transform or a user's mechanism, as its type states it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from mypy.nodes import ARG_POS, ARG_STAR2, ArgKind, Decorator, FuncDef, OverloadedFuncDef, SymbolNode, TypeInfo, Var
from mypy.types import AnyType, CallableType, FunctionLike, Instance, Parameters, Type, TypeOfAny, get_proper_type

from typedp.algebra.formula import ZERO, Formula, FormulaError
from typedp.algebra.measures import Step
from typedp.algebra.parsing import split_symbol
from typedp.contracts.costs import measures_of_class, stated_step
from typedp.contracts.matching import Fit
from typedp.contracts.overloads import Kind, Taken, refusals
from typedp.contracts.shapes import PLAIN, Input, Shape, Slot, slots_of
from typedp.contracts.statement import Statement

from .. import names
from ..mypy_api import fill_typevars
from .types import (
    checked_in,
    input_of,
    is_vague,
    kind_held,
    kind_of,
    mentions_cost,
    phantom,
    shape_of,
    statement_in,
    text_in,
)

_CACHE_SIZE = 20_000

Form = tuple[str | int, ...]
"""For each argument of a call: its keyword, or else its kind."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Parameter(Input):
    name: str | None
    kind: ArgKind
    keeps_cost: bool = False
    """Whether it is annotated as an Analysis, whose calls the callee then counts."""
    states_cost: bool = False
    """Whether that annotation has an amount, on which the callee's proof then rests."""
    expects: Target | None = None
    """If it takes a transform or an analysis, or a container of them: what the callee assumes of each."""
    classes: Kind | None = None
    """In an overloaded mechanism of a user's: what tells its overloads apart besides shapes."""

    def admits(self, type_of_argument: Callable[[], Type | None]) -> Fit:
        return Fit.YES if self.classes is None else self.classes.admits(kind_held(type_of_argument()))


@dataclass(eq=False, repr=False)
class Target:
    name: str
    kind: Literal["primitive", "analysis", "transform", "mechanism"]
    parameters: list[Parameter]
    result: Shape
    step: Step[Formula] | None = None
    either: bool = False
    """Whether the caller gives one of the amounts of `step`, and leaves the others 0."""
    trouble: Literal["open", "reported"] | None = None
    """Why there is no `step` although it spends."""
    refusal: str | None = None
    vague: bool = False
    """Whether the type of its result names no schema or unit."""
    statements: list[Statement] = field(default_factory=list)
    """Every text in its type that can carry defaults and positions."""
    layouts: dict[Form, tuple[int | None, ...] | None] = field(default_factory=dict, init=False)
    """For each form of call so far: the parameter of each argument."""

    @cached_property
    def spends(self) -> bool:
        step = self.step
        if self.kind in ("analysis", "mechanism"):
            return True
        return step is not None and any((*step.amounts.values(), step.delta))

    @cached_property
    def unverified(self) -> bool:
        return any("unverified" in statement.flags for statement in self.statements)

    @cached_property
    def wrapped(self) -> str | None:
        flags = {flag for statement in self.statements for flag in statement.flags}
        return next((flag for flag in ("repeated", "wrapped") if flag in flags), None)

    @cached_property
    def defaults(self) -> dict[str, Formula]:
        return {symbol: value for statement in self.statements for symbol, value in statement.defaults.items()}

    @cached_property
    def index(self) -> dict[str, int]:
        """Where each named parameter stands. mypy drops the names of positional-only ones."""
        found = {parameter.name: i for i, parameter in enumerate(self.parameters) if parameter.name is not None}
        unnamed = [i for i, parameter in enumerate(self.parameters) if parameter.name is None]
        for statement in self.statements:
            found |= {name: unnamed[at] for name, at in statement.positions.items() if -len(unnamed) <= at < 0}
        return found

    @cached_property
    def named(self) -> frozenset[str]:
        """The parameters that the bound of the result depends on."""
        stated = [slot.bound for slot in self.result_slots if isinstance(slot.bound, Statement)]
        parts = [split_symbol(symbol) for statement in stated for symbol in statement.symbols]
        keys = [*(part.key for part in parts), *(statement.by for statement in stated)]
        bounded = [parameter.name for parameter in self.parameters if slots_of(parameter.shape)]
        return frozenset(name for name in [*(part.name for part in parts), *keys, *bounded] if name is not None)

    @cached_property
    def runs_analysis(self) -> bool:
        return any(parameter.part is not None for parameter in self.parameters)

    @cached_property
    def is_linear(self) -> bool:
        """Whether it pays a multiple of what it runs, and so can pay as that goes."""
        return self.step is not None and not any("amplified" in str(formula) for formula in self.step.amounts.values())

    @cached_property
    def length(self) -> Formula | None:
        """The most items or cells that its result has."""
        stated = [*self.statements, *(slot.bound for slot in self.result_slots if isinstance(slot.bound, Statement))]
        return next((text.length for text in stated if text.length is not None and self.kind == "primitive"), None)

    @cached_property
    def takes_clipped(self) -> bool:
        return any(not slot.private for parameter in self.parameters for slot in slots_of(parameter.shape))

    @cached_property
    def result_slots(self) -> list[Slot]:
        return slots_of(self.result)


_BLOCK = (Target("at_most", "mechanism", [Parameter(PLAIN, name=None, kind=ARG_STAR2)], PLAIN, trouble="open"),)
"""Opening a block spends, so it too is rejected outside an analysis. Inside one, the rule for `with` prices it."""

# Keyed by identity, and holding the key, since a changed signature is always a new object.
_cache: dict[int, tuple[object, tuple[Target, ...] | None]] = {}


def _remember(key: object, targets: tuple[Target, ...] | None) -> tuple[Target, ...] | None:
    if len(_cache) > _CACHE_SIZE:
        _cache.clear()
    _cache[id(key)] = (key, targets)
    return targets


def checked_function(typ: Type | None, name: str = "") -> tuple[Target, ...] | None:
    """The target in an Analysis, Transform or Mechanism type."""
    instance = get_proper_type(typ)
    if type(instance) is not Instance or instance.type.fullname not in names.CHECKED_CLASSES:
        return None
    if (hit := _cache.get(id(instance))) is not None and hit[1] and name in ("", hit[1][0].name):
        return hit[1]
    signature = get_proper_type(instance.args[0])
    parameters = _parameters(signature) if isinstance(signature, Parameters) and not signature.is_ellipsis_args else []
    target = Target(name or "this function", "transform", parameters, shape_of(instance.args[1]))
    target.vague = is_vague(instance.args[1])
    if instance.type.fullname != names.TRANSFORM:
        target.kind = "analysis" if instance.type.fullname == names.ANALYSIS else "mechanism"
        target.result = PLAIN
        read_cost(instance.args[2], target)
    for slot in [*target.result_slots, *(slot for parameter in parameters for slot in slots_of(parameter.shape))]:
        target.statements += [slot.bound] if isinstance(slot.bound, Statement) else []
    return _remember(instance, (target,))


def read_cost(typ: Type, target: Target) -> None:
    """Fill in a target from Pure[...], Approx[...], ZCDP[...], PureOrZCDP[...] or Stated[...]."""
    cost = get_proper_type(typ)
    arguments = cost.args if isinstance(cost, Instance) else (cost,)
    if any(isinstance(part, AnyType) and part.type_of_any == TypeOfAny.from_error for part in arguments):
        target.trouble = "reported"
        return
    try:
        target.statements = [statement for part in arguments if (statement := statement_in(part)) is not None]
        if isinstance(cost, Instance) and len(target.statements) == len(arguments):
            formulas = [statement.main for statement in target.statements if statement.main is not None]
            measures = measures_of_class(cost.type.name)
            if cost.type.name == "Stated":
                target.step = stated_step(target.statements[0])
            elif measures and len(formulas) == len(arguments):
                delta = formulas[len(measures) :] or [ZERO]
                target.step = Step(dict(zip(measures, formulas, strict=False)), delta[0])
                target.either = len(measures) > 1
    except FormulaError:
        pass
    if target.step is None:
        target.trouble = "open"


def primitive(node: SymbolNode | None) -> tuple[Target, ...] | None:
    """The overloads of a library function that states a bound or a cost, or of an overloaded `@mechanism`."""
    if not isinstance(node, FuncDef | OverloadedFuncDef | Decorator | Var):
        return None
    if node.fullname == names.AT_MOST:
        return _BLOCK
    user_written = not names.in_library(node.fullname)
    if user_written and not _is_overloaded_mechanism(node):
        return None
    if (hit := _cache.get(id(node.type))) is not None:
        return hit[1]
    signatures = get_proper_type(node.type)
    if not isinstance(signatures, FunctionLike) or signatures.is_type_obj():
        return None
    targets = tuple(_overload(node.name, item, node.info or None, user_written) for item in signatures.items)
    if user_written:
        _tell_apart(targets, signatures.items)
    takes_private = any(slot.private for t in targets for p in t.parameters for slot in slots_of(p.shape))
    states_something = all(
        target.step or target.refusal or any(takes_private or not slot.private for slot in target.result_slots)
        for target in targets
    )
    hidden = node.name.startswith("_") and not node.name.endswith("__")
    return _remember(node.type, targets if states_something and not hidden else None)


def _tell_apart(targets: Sequence[Target], signatures: Sequence[CallableType]) -> None:
    overloads = []
    for target, signature in zip(targets, signatures, strict=True):
        kinds = list(map(kind_of, signature.arg_types))
        target.parameters = [replace(old, classes=kind) for old, kind in zip(target.parameters, kinds, strict=True)]
        taken = [
            Taken(
                own.name, place if own.kind.is_positional() else None, own.kind.is_required(), own.kind.is_star(), kind
            )
            for place, (own, kind) in enumerate(zip(target.parameters, kinds, strict=True))
        ]
        overloads.append((taken, target.step))
    for target, refusal in zip(targets, refusals(targets[0].name, overloads), strict=True):
        target.refusal = target.refusal or refusal


def method(info: TypeInfo, name: str) -> tuple[Target, ...] | None:
    symbol = info.get(name)
    return None if symbol is None else primitive(symbol.node)


def _is_overloaded_mechanism(node: SymbolNode) -> bool:
    if not isinstance(node, OverloadedFuncDef) or not isinstance(node.impl, Decorator):
        return False
    marked = get_proper_type(node.impl.var.type)
    return isinstance(marked, Instance) and marked.type.fullname == names.MECHANISM


def _overload(name: str, signature: CallableType, owner: TypeInfo | None, user_written: bool) -> Target:
    parameters = _parameters(signature)
    if owner is not None and parameters:
        own = parameters[0].shape if slots_of(parameters[0].shape) else shape_of(fill_typevars(owner))
        parameters[0] = Parameter(own, name="self", kind=ARG_POS)
    target = Target(name, "mechanism" if user_written else "primitive", parameters, shape_of(signature.ret_type))
    if (refused := phantom(signature.ret_type, names.UNBOUNDED_ALIAS)) is not None:
        target.refusal = text_in(refused[1])
    elif (costs := phantom(signature.ret_type, names.COSTS_ALIAS)) is not None:
        target.result = PLAIN
        try:
            statement = statement_in(costs[1])
            target.step = None if statement is None else stated_step(statement)
            target.statements += filter(None, [statement])
        except FormulaError:
            target.step = None
    _name_the_operand(target)
    return target


def _name_the_operand(target: Target) -> None:
    """mypy drops the names of positional-only parameters. If there is one, it is the name that the formula lacks."""
    texts = [slot.bound for slot in target.result_slots if isinstance(slot.bound, Statement)]
    formulas = [formula for text in texts for formula in text.formulas()]
    formulas += target.step.amounts.values() if target.step else []
    named = {parameter.name for parameter in target.parameters}
    missing = {split_symbol(symbol).name for formula in formulas for symbol in formula.symbols} - named
    if len(missing) == 1 and sum(parameter.name is None for parameter in target.parameters) == 1:
        target.statements.append(Statement(None, positions={missing.pop(): -1}))


def _parameters(signature: CallableType | Parameters) -> list[Parameter]:
    found = []
    for name, kind, typ in zip(signature.arg_names, signature.arg_kinds, signature.arg_types, strict=True):
        called = get_proper_type(typ)
        read = input_of(typ)
        priced = type(called) is Instance and called.type.fullname in (names.ANALYSIS, names.MECHANISM)
        states_cost = priced and any(target.step for target in checked_function(called) or ())
        found.append(
            Parameter(
                read.shape,
                read.is_sequence,
                read.part,
                name=name,
                kind=kind,
                keeps_cost=mentions_cost(typ),
                states_cost=states_cost,
                expects=expected[0] if (expected := checked_function(checked_in(typ))) else None,
            )
        )
    return found
