"""The signatures that mypy checks a primitive's call against: open to any bound, and solved where that is quicker."""

from __future__ import annotations

import operator
from fractions import Fraction
from functools import lru_cache

from mypy.nodes import ARG_NAMED, ARG_POS, CallExpr, Context, Expression
from mypy.plugin import FunctionSigContext, MethodSigContext
from mypy.types import CallableType, Instance, ProperType, Type, TypeVarType, get_proper_type

from typedp.contracts.shapes import HAS_BOUND, Plain

from ..mypy_api import expand_type, is_subtype
from ..mypy_api.checker import Checker
from ..mypy_api.inference import infer_quietly, keep_inferred
from ..signatures.targets import Target
from ..signatures.types import constant_bounds, mentions_clipped, opened, shape_of

_BOUND_IS_UNUSED = "bound is unused"


@lru_cache(maxsize=4096)
def _opened_all(types: tuple[Type, ...], identities: tuple[int, ...]) -> list[Type] | None:
    """Keyed by identity too, since in the daemon an equal type can have another meaning."""
    new = list(map(opened, types))
    return None if all(map(operator.is_, new, types)) else new


def open_parameters(signature: CallableType) -> CallableType:
    """Let mypy accept any bound and norm, so that the verifier compares them and the user gets one message."""
    types = _opened_all(tuple(signature.arg_types), tuple(map(id, signature.arg_types)))
    return signature if types is None else signature.copy_modified(arg_types=types)


def open_unless_too_large(checker: Checker, written: CallableType, args: list[list[Expression]]) -> CallableType:
    """The verifier sees no clipped column inside a generic object. So mypy refuses one whose bound may be too large."""
    signature = open_parameters(written)
    if not (hidden := _hidden_bounds(tuple(written.arg_types), tuple(map(id, written.arg_types)))):
        return signature
    types = list(signature.arg_types)
    for place, stated in hidden.items():
        for given in args[place]:
            held = constant_bounds(infer_quietly(checker, given))
            pairs = zip(held, stated, strict=False)
            if len(held) != len(stated) or any(top is not None and (own is None or own > top) for own, top in pairs):
                types[place] = written.arg_types[place]
    return signature.copy_modified(arg_types=types)


@lru_cache(maxsize=4096)
def _hidden_bounds(types: tuple[Type, ...], identities: tuple[int, ...]) -> dict[int, list[Fraction | None]]:
    """The constant bounds in each parameter that is plain to the verifier."""
    found = {}
    for place, typ in enumerate(types):
        if (
            mentions_clipped(typ)
            and type(shape_of(typ)) is Plain
            and not isinstance(get_proper_type(typ), CallableType)
        ):
            found[place] = constant_bounds(typ)
    return {place: bounds for place, bounds in found.items() if any(bounds)}


def open_primitive(checker: Checker, ctx: FunctionSigContext, targets: tuple[Target, ...]) -> CallableType:
    if not any(target.result_slots for target in targets):
        checker.recent[ctx.context, _BOUND_IS_UNUSED] = True
    return _opened_generic(ctx.default_signature, id(ctx.default_signature)).solved(checker, ctx)


def solved_method(checker: Checker, ctx: MethodSigContext) -> CallableType:
    return _Generic(ctx.default_signature).solved(checker, ctx)


def is_bound_unused(checker: Checker, call: Context) -> bool:
    """Whether the call is written as the argument of a release, or of such a call. No name can then get its type."""
    return (call, _BOUND_IS_UNUSED) in checker.recent


class _Generic:
    """A primitive such as `laplace` or `sum`, whose one type variable can be read off its first argument.

    mypy would infer that argument four times over to solve for it, which costs as much as the whole verifier.
    """

    def __init__(self, signature: CallableType) -> None:
        self._signature, self._variable = signature, None
        self._required = [place for place, kind in enumerate(signature.arg_kinds) if kind in (ARG_POS, ARG_NAMED)]
        self._found: dict[Type, tuple[CallableType, bool]] = {}
        wanted = get_proper_type(signature.arg_types[0]) if signature.arg_types else None
        if isinstance(wanted, Instance) and wanted.type.has_base(HAS_BOUND) and wanted.args:
            variable = wanted.args[0]
            if isinstance(variable, TypeVarType) and [variable.id] == [own.id for own in signature.variables]:
                self._variable, self._wanted = variable, wanted.type

    def solved(self, checker: Checker, ctx: FunctionSigContext | MethodSigContext) -> CallableType:
        if not ctx.args or len(ctx.args[0]) != 1 or type(first := ctx.args[0][0]) is not CallExpr:
            return self._signature
        if is_bound_unused(checker, ctx.context):
            checker.recent[first, _BOUND_IS_UNUSED] = True
        if self._variable is None or not all(map(ctx.args.__getitem__, self._required)):
            return self._signature  # or an overload that does not apply
        signature, fits = self._for(get_proper_type(infer_quietly(checker, first)), self._variable)
        if fits:
            keep_inferred(checker, first, signature.arg_types[0])
        return signature

    def _for(self, actual: ProperType, variable: TypeVarType) -> tuple[CallableType, bool]:
        """The signature for a first argument of this type, and whether the argument fits it."""
        if type(actual) is not Instance or actual.type is not self._wanted:
            return self._signature, False
        if (found := self._found.get(actual)) is None:
            value, found = actual.args[0], (self._signature, False)
            if is_subtype(value, variable.upper_bound) and (not variable.values or value in variable.values):
                signature = expand_type(self._signature, {variable.id: value}).copy_modified(variables=[])
                found = signature, is_subtype(actual, signature.arg_types[0])
            # A program's own classes can change under the daemon.
            if type(value) is Instance and not value.args and value.type.module_name == "builtins":
                self._found[actual] = found
        return found


@lru_cache(maxsize=256)
def _opened_generic(signature: CallableType, identity: int) -> _Generic:
    return _Generic(open_parameters(signature))
