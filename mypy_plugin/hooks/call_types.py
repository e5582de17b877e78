"""Hooks for calls: bounds go into the result's type, and spending outside an analysis is rejected."""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache

from mypy.nodes import CallExpr, Context, Expression, IndexExpr, MemberExpr, OpExpr, TempNode, UnaryExpr
from mypy.plugin import FunctionContext, FunctionSigContext, MethodContext, MethodSigContext
from mypy.types import (
    AnyType,
    CallableType,
    Instance,
    LiteralType,
    TupleType,
    Type,
    TypeType,
    TypeVarType,
    UninhabitedType,
    UnionType,
    get_proper_type,
)

from typedp.algebra.formula import FormulaError
from typedp.contracts.shapes import NORM_OF_CLASS
from typedp.contracts.statement import Statement, read_statement

from .. import names
from ..findings import Finding, TooComplex
from ..mypy_api.checker import Checker
from ..signatures.helpers import private_helpers
from ..signatures.targets import Target, checked_function
from ..signatures.types import (
    ANY,
    any_unit,
    is_condition,
    literal,
    mentions_private,
    opened,
    or_condition,
    places,
    rewrite,
    with_argument,
)
from ..verifier.calls.binding import Argument, Binding, choose
from ..verifier.calls.substitution import Negative, Substitution
from ..verifier.values.kinds import PUBLIC, Bounded, Collection, Value
from ..verifier.values.lattice import join_all
from .argument_values import argument, arguments, is_inside, peek
from .call_signatures import is_bound_unused, open_parameters, open_unless_too_large

_CLASS_OF_NORM = {norm: name for name, norm in NORM_OF_CLASS.items()}

FOLDS = ("builtins.sum", "math.prod", "functools.reduce", "_functools.reduce", "itertools.accumulate")
"""Functions that combine items, and to which mypy gives the type of one item."""
_ARITHMETIC = {f"_operator.{prefix}{name}" for name in ("add", "sub", "mul") for prefix in ("", "i")}

CallContext = FunctionContext | MethodContext


def open_analysis(checker: Checker, ctx: MethodSigContext) -> CallableType:
    """`open_parameters` for a checked function, which mypy's messages should call by its own name."""
    signature = open_unless_too_large(checker, ctx.default_signature, ctx.args)
    name = getattr(getattr(ctx.context, "callee", None), "name", signature.name)
    spends = isinstance(ctx.type, Instance) and ctx.type.type.fullname == names.ANALYSIS
    types = [any_unit(typ) for typ in signature.arg_types] if spends else signature.arg_types
    truth = ctx.api.named_generic_type("builtins.bool", [])
    return signature.copy_modified(name=name, arg_types=[or_condition(typ, truth) for typ in types])


def open_helper(checker: Checker, ctx: FunctionSigContext, module: str) -> CallableType:
    """The same for a plain function that the verifier follows. It computes the bound of the result too."""
    signature = ctx.default_signature
    if module != checker.module or not (
        checker.session.muted or is_inside(checker) or checker.function in private_helpers(checker)
    ):
        return signature
    return open_parameters(signature).copy_modified(ret_type=opened(signature.ret_type))


def on_checked_call(checker: Checker, ctx: MethodContext) -> Type | None:
    targets = checked_function(ctx.type, getattr(getattr(ctx.context, "callee", None), "name", ""))
    return None if targets is None else on_call(checker, ctx, targets)


def on_call(checker: Checker, ctx: CallContext, targets: tuple[Target, ...], *, is_method: bool = False) -> Type:
    result = ctx.default_return_type
    if is_method and not isinstance(getattr(ctx, "type", None), Instance):
        return result  # called through its class, which the verifier does not follow
    if not (inside := is_inside(checker)) and names.in_library(checker.module):
        return result  # a primitive's own body
    if inside and _needs_no_bound(targets, result):
        return result
    if inside and is_bound_unused(checker, ctx.context):
        return _written(checker, result, PUBLIC)
    # mypy infers a nested call many times over, and each time the hook fires.
    key = (ctx.context, result, getattr(ctx, "type", None), *(typ for types in ctx.arg_types for typ in types))
    recent = checker.recent
    if not inside or not isinstance(refined := recent.get(key), Type):
        refined = recent[key] = _refined(checker, ctx, targets, inside=inside, is_method=is_method)
    return refined


@lru_cache(maxsize=4096)
def _result_kind(targets: tuple[Target, ...]) -> str:
    slots = [slot for target in targets for slot in target.result_slots]
    carried = all(target.kind == "primitive" and len(target.result_slots) == 1 for target in targets)
    return (
        "public" if not slots else "carried" if carried and all(isinstance(s.bound, str) for s in slots) else "stated"
    )


def _needs_no_bound(targets: tuple[Target, ...], result: Type) -> bool:
    """Whether there is no bound in the result, or a type variable has already carried a plain one into it."""
    kind = _result_kind(targets)
    if kind != "carried":
        return kind == "public"
    instance = get_proper_type(result)
    written = instance.args if isinstance(instance, Instance) else ()
    return any(isinstance(part, LiteralType) and str(part.value).replace(".", "", 1).isdecimal() for part in written)


def _refined(checker: Checker, ctx: CallContext, targets: tuple[Target, ...], *, inside: bool, is_method: bool) -> Type:
    walk = peek(checker)
    try:
        given = arguments(walk, ctx, lambda name: any(name is None or name in target.named for target in targets))
        if is_method:
            assert isinstance(ctx, MethodContext)
            source = _receiver(ctx.context, given) or TempNode(ctx.type)
            given.insert(0, Argument(argument(walk, source, ctx.type, needed=True), source, type=ctx.type))
        bindings = choose(targets, given, lambda given: given.type)
        if not inside and not checker.deferred and bindings and (findings := _outside(bindings[0], given, ctx)):
            checker.report(() if checker.function in private_helpers(checker) else findings)
        results = [Substitution(b, walk.known).result(b.target.result) for b in bindings if b.target.refusal is None]
        result = join_all(results, walk.known)
    except (Negative, FormulaError, TooComplex):
        result = PUBLIC
    return (
        _written(checker, ctx.default_return_type, result)
        if any(t.result_slots for t in targets)
        else ctx.default_return_type
    )


def _receiver(call: Context, given: list[Argument]) -> Expression | None:
    match call:
        case CallExpr(callee=MemberExpr(expr=source)) | IndexExpr(base=source) | UnaryExpr(expr=source):
            return source
        case OpExpr():
            return call.left if not given or given[0].where is not call.left else call.right
    return None


def _outside(binding: Binding, given: list[Argument], ctx: CallContext) -> list[Finding]:
    target = binding.target
    if any(type(a.value) is Bounded and a.value.has_norms and isinstance(a.where, CallExpr | OpExpr) for a in given):
        return []  # reported where that argument is computed
    if target.spends:
        advice = "Move this into a function under @dp.analysis"
        if target.kind == "analysis":
            advice = "Start it with Budget.run, or call it from a function under @dp.analysis"
        return [Finding(ctx.context, "dp-scope", f'"{target.name}" spends privacy outside any analysis', advice)]
    if any(slot.norm is not None for slot in target.result_slots):
        message = "This computes an un-noised value outside any analysis"
        return [
            Finding(ctx.context, "dp-scope", message, "Move it into a function under @dp.analysis or @dp.transform")
        ]
    if target.refusal is not None:
        fact, _, advice = target.refusal.partition(". ")
        return [Finding(ctx.context, "dp-sensitivity", fact, advice or None)]
    return []


def _written(checker: Checker, typ: Type, value: Value) -> Type:
    """The type with the value's bounds in it, and the open bound wherever those are not known."""
    proper, string = get_proper_type(typ), checker.instance("builtins.str")
    if (
        isinstance(proper, TupleType)
        and type(value) is Collection
        and value.items
        and len(value.items) == len(proper.items)
    ):
        return proper.copy_modified(
            items=[_written(checker, *pair) for pair in zip(proper.items, value.items, strict=True)]
        )
    while type(value) is Collection:
        value = value.item

    def write(instance: Instance) -> Instance:
        bound, norm = places(instance.type)
        if bound is not None and isinstance(instance.args[bound], TypeVarType):
            return instance
        if type(value) is not Bounded or value.info is not instance.type:
            return with_argument(instance, bound, string)
        if norm is not None and isinstance(get_proper_type(instance.args[norm]), Instance | AnyType | UninhabitedType):
            instance = with_argument(instance, norm, checker.instance(_CLASS_OF_NORM[value.limit.largest_norm]))
        return with_argument(instance, bound, literal(_text(value), string))

    return rewrite(typ, write)


def _text(value: Bounded) -> str | None:
    limit = value.limit
    if limit.value is None or value.has_norms:
        return None if limit.value is None else str(limit.value)
    facts = {name: fact for name, fact in limit.facts.items() if fact is not None and fact != limit.value}
    if limit.by is None and None in limit.facts.values():
        return None
    return str(Statement(limit.value, facts, str(limit.by) if limit.by and facts else None))


def column_of_its_schema(ctx: MethodSigContext) -> CallableType:
    """`Person.age` is a column of Person, whatever the context wants. A mismatch is then reported where it is used."""
    signature = ctx.default_signature
    owner = get_proper_type(ctx.args[1][0].type) if ctx.args[1:] and isinstance(ctx.args[1][0], TempNode) else None
    column = get_proper_type(signature.ret_type)
    if not isinstance(owner, TypeType) or not isinstance(column, Instance):
        return signature
    result = with_argument(column, 1, owner.item)
    return signature.copy_modified(arg_types=[signature.arg_types[0], ANY], ret_type=result, variables=[])


def open_sum(ctx: FunctionContext) -> Type:
    """For one of FOLDS: the bound of one item is too small, and arithmetic on conditions gives no condition."""
    string, integer = (ctx.api.named_generic_type(f"builtins.{name}", []) for name in ("str", "int"))
    result = ctx.default_return_type
    named = zip(ctx.callee_arg_names, ctx.args, strict=True)
    is_reduce = getattr(getattr(ctx.context, "callee", None), "fullname", "").endswith(".reduce")
    functions = ctx.args[0] if is_reduce else [arg for name, args in named if name == "func" for arg in args]
    if all(getattr(function, "fullname", "") in _ARITHMETIC for function in functions):
        result = _counted(result, integer)
    if isinstance(union := get_proper_type(result), UnionType) and mentions_private(union):
        # The verifier sees whether it can be the plain 0 of an empty sum.
        result = UnionType.make_union(
            [item for item in union.items if not isinstance(get_proper_type(item), LiteralType)]
        )
    return rewrite(result, lambda instance: with_argument(instance, places(instance.type)[0], string))


def _counted(typ: Type, integer: Instance) -> Type:
    """With columns of int for the conditions in a union, or in the iterator that `accumulate` gives."""
    proper = get_proper_type(typ)
    if isinstance(proper, UnionType) and any(map(is_condition, proper.items)):
        return UnionType([_counted(item, integer) for item in proper.items])
    if isinstance(proper, Instance) and proper.type.fullname == "itertools.accumulate":
        return with_argument(proper, 0, _counted(proper.args[0], integer))
    return with_argument(proper, 0, integer) if isinstance(proper, Instance) and is_condition(proper) else typ


def respell(typ: Type) -> Type:
    """An annotation with its formulas in their one spelling, so that "2.0" and "2" are the same type."""
    instance = get_proper_type(typ)
    if not isinstance(instance, Instance):
        return typ
    for place, (variable, written) in enumerate(zip(instance.type.defn.type_vars, instance.args, strict=False)):
        is_formula = isinstance(limit := get_proper_type(variable.upper_bound), Instance) and limit.type.name == "str"
        if is_formula and isinstance(written, LiteralType) and isinstance(written.value, str):
            with suppress(FormulaError):
                if (text := read_statement(written.value).text) != written.value:
                    instance = with_argument(instance, place, LiteralType(text, written.fallback))
    return instance
