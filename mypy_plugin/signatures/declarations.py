"""Reading `@analysis(...)`, `@transform` and `@mechanism`, and putting what they declare into the function's type."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Literal, cast

from mypy.nodes import CallExpr, Context, Decorator, Expression, RefExpr, StrExpr
from mypy.types import AnyType, CallableType, Instance, Parameters, Type, TypeOfAny, get_proper_type

from typedp.algebra.formula import ZERO, Formula, FormulaError
from typedp.algebra.parsing import parse, split_symbol
from typedp.contracts.costs import Declaration, stated_step
from typedp.contracts.shapes import is_faithful
from typedp.contracts.statement import Statement
from typedp.verdicts import Code

from .. import names
from ..constants.reading import Constants
from ..findings import Finding, quote
from ..mypy_api.checker import Checker
from ..verifier.values.entry import bounded_paths
from ..verifier.values.kinds import Collection, Number, Public
from ..verifier.values.measuring import field_of, measured
from ..verifier.values.references import computed_call, named_constant
from ..verifier.walk import ExpressionWalk, Signs, Terms
from .parameters import Own, resolve
from .types import literal, mentions_private, phantom, places, rewrite, shape_of, statement_in, with_argument
from .wrappers import wrapping

Kind = Literal["analysis", "transform", "mechanism"]
_FAULTY = AnyType(TypeOfAny.from_error)


def marking(definition: Decorator | None) -> tuple[Kind, Expression] | None:
    """Which of our decorators a function has, written directly."""
    for decorator in reversed(definition.decorators) if definition else ():
        source = decorator.callee if isinstance(decorator, CallExpr) else decorator
        if isinstance(source, RefExpr) and source.fullname in names.DECORATORS:
            return cast(Kind, names.DECORATORS[source.fullname]), decorator
    return None


@dataclass(eq=False, repr=False)
class Declared:
    definition: Decorator
    kind: Kind
    checker: Checker
    resolve: Callable[[Formula], Formula]
    constants: Constants
    parameters: dict[str, Own] = field(default_factory=dict)
    result: Type = _FAULTY
    cost: Declaration | None = None
    stated: str = ""
    """For a mechanism: the text of its cost."""
    statements: list[Statement] = field(default_factory=list)
    """Every formula that it declares: the runtime checks their symbols on entry."""
    findings: list[Finding] = field(default_factory=list)
    verifiable: bool = True
    type: Type = _FAULTY

    @cached_property
    def named(self) -> frozenset[str]:
        """The symbols that its formulas mention."""
        return frozenset(symbol for statement in self.statements for symbol in statement.symbols)

    @cached_property
    def known(self) -> Signs:
        unsigned = (symbol for statement in self.statements for symbol in statement.unsigned)
        paths = (path for own in self.parameters.values() for path, _ in bounded_paths(own.name, own.shape))
        return Signs(unsigned, paths)

    @cached_property
    def terms(self) -> Terms:
        """For evaluating single expressions."""
        return Terms(self.resolve, constants=self.constants)

    def fail(self, where: Context, code: Code, message: str, advice: str | None = None) -> None:
        self.findings.append(Finding(where, code, message, advice))


def declared(checker: Checker, definition: Decorator) -> Declared:
    """What a marked function declares. In the daemon a constant can change under it, so there it is read anew."""
    found = checker.session.memo.get(definition)
    if not isinstance(found, Declared) or checker.in_daemon:
        found = _Reader(checker, definition).read()
        if not checker.deferred:
            checker.session.memo[definition] = found
    return found


def outside_terms(checker: Checker) -> Terms:
    """For code outside any marked function."""
    constants = checker.constants()
    return Terms(lambda formula: resolve(formula, {}, partial(named_constant, constants)), constants=constants)


class _Reader:
    def __init__(self, checker: Checker, definition: Decorator) -> None:
        marked = marking(definition)
        assert marked is not None
        self.checker, self.function = checker, definition.func
        self.decorator = marked[1]
        self.declared = Declared(definition, marked[0], checker, self._resolve, checker.constants(definition.func))
        self.string = checker.instance("builtins.str")
        self.unverified = checker.skips_bodies and not names.in_library(checker.module)
        self.walk = ExpressionWalk(self.function.name, checker.type_so_far, self.declared.terms)

    def _resolve(self, formula: Formula) -> Formula:
        return resolve(formula, self.declared.parameters, partial(named_constant, self.declared.constants))

    def read(self) -> Declared:
        declared, function = self.declared, self.function
        signature = function.type
        if not self._is_plain_function() or not isinstance(signature, CallableType):
            declared.verifiable = False
            return declared
        for argument, typ in zip(function.arguments, signature.arg_types, strict=True):
            name = argument.variable.name
            declared.parameters[name] = own = Own(
                name, typ, shape_of(typ), argument.kind, argument.initializer, argument.pos_only
            )
            if not is_faithful(own.shape) or (mentions_private(typ) and not own.is_bounded):
                advice = "Pass each private value by itself, or in a tuple, Sequence or Mapping"
                declared.fail(
                    argument, "dp-unchecked", f'The checker cannot follow the private data in "{name}"', advice
                )
                declared.verifiable = False
            elif own.default is not None and mentions_private(self.checker.type_so_far(own.default)):
                declared.fail(
                    own.default, "dp-scope", f'The default of "{name}" is private data', "Pass it as an argument"
                )
        types = [self._canonical(own.type) if own.is_bounded else own.type for own in declared.parameters.values()]
        for own, typ in zip(list(declared.parameters.values()), types, strict=True):
            if typ is not own.type:
                declared.parameters[own.name] = replace(own, type=typ, shape=shape_of(typ))
        declared.result = self._canonical(signature.ret_type)
        arguments = [
            Parameters(types, signature.arg_kinds, signature.arg_names, variables=signature.variables),
            declared.result,
        ]
        if declared.kind == "analysis":
            arguments.append(self._analysis_cost())
        elif declared.kind == "mechanism":
            arguments[1:] = [get_proper_type(declared.result), self._mechanism_cost(signature.ret_type)]
        elif self.unverified:
            arguments[0] = Parameters([], [], [], is_ellipsis_args=True)  # nothing private fits it
        declared.type = self.checker.instance(f"typedp.core.{declared.kind}.{declared.kind.title()}", *arguments)
        return declared

    def _is_plain_function(self) -> bool:
        declared, function = self.declared, self.function
        name, written = function.name, declared.definition.original_decorators
        unannotated = [
            a.variable.name
            for a in function.arguments[function.has_self_or_cls_argument and bool(function.info) :]
            if a.type_annotation is None
        ]
        if written[-1] is not self.decorator:
            declared.fail(
                written[-1],
                "dp-unchecked",
                f'A decorator beneath @{declared.kind} hides what "{name}" does',
                "Put it above",
            )
        elif function.is_generator or function.is_coroutine or function.is_async_generator:
            what = "a generator" if function.is_generator else "async"
            declared.fail(
                function,
                "dp-unchecked",
                f'"{name}" is {what}, so its body would run after its scope has ended',
                "Return a list instead" if function.is_generator else None,
            )
        elif function.is_class or function.is_property:
            declared.fail(function, "dp-unchecked", f'"{name}" must be a function, a method or a static method')
        elif function.type is None or unannotated:
            missing = f'the parameter "{unannotated[0]}"' if unannotated else "its result"
            declared.fail(function, "dp-unchecked", f'"{name}" cannot be verified, since {missing} has no annotation')
        return not declared.findings

    def _canonical(self, typ: Type) -> Type:
        """The type with each bound in its one spelling, and with the values of constants put in."""

        def change(instance: Instance) -> Instance:
            place = places(instance.type)[0]
            try:
                if place is None or (statement := statement_in(instance.args[place])) is None:
                    return instance
                if statement.main is None:
                    raise FormulaError("it has no formula")
                text = self._text(statement)
            except FormulaError as error:
                message = f'Cannot use a bound that "{self.function.name}" declares: {error}'
                self.declared.fail(self.function, "dp-sensitivity", message)
                self.declared.verifiable = False
                return with_argument(instance, place, self.string)
            same = get_proper_type(instance.args[place]) == (spelled := literal(text, self.string))
            return instance if same else with_argument(instance, place, spelled)

        return rewrite(typ, change)

    def _text(self, written: Statement, flags: frozenset[str] = frozenset()) -> str:
        """A statement for callers, with the defaults and positions that they cannot see in a cached signature."""
        if not written.symbols and not flags and not written.defaults:
            return written.text
        main = None if written.main is None else self._resolve(written.main)
        statement = Statement(
            main, {name: self._resolve(formula) for name, formula in written.facts.items()}, written.by
        )
        self.declared.statements.append(statement)
        unnamed = [own.name for own in self.declared.parameters.values() if own.positional_only]
        defaults, positions = {}, {}
        for symbol in statement.symbols:
            own = self.declared.parameters[split_symbol(symbol).name]
            if own.positional_only:
                positions[own.name] = unnamed.index(own.name) - len(unnamed)
            if own.default is not None and (default := self._default(symbol, own.default)) is not None:
                defaults[symbol] = default
        return str(replace(statement, defaults=defaults, positions=positions, flags=flags))

    def _default(self, symbol: str, source: Expression) -> Formula | None:
        parts = split_symbol(symbol)
        whole = field_of(self.walk.evaluate(source), parts.path)
        value = None if type(whole) is Collection and whole.sites else measured(whole, parts, ())
        return value.formula if value is not None and value.exact and not value.formula.symbols else None

    def _flags(self) -> frozenset[str]:
        """What callers must know, and cannot see from where they are."""
        above = self.declared.definition.original_decorators[:-1]
        return frozenset(filter(None, ["unverified" * self.unverified, wrapping(self.checker, above)]))

    def _analysis_cost(self) -> Type:
        call, name = self.decorator, self.function.name
        amounts: dict[str, Formula] = {}
        try:
            if not isinstance(call, CallExpr) or None in call.arg_names:
                raise FormulaError("write each amount out, as in epsilon=0.5")
            for keyword, source in zip(call.arg_names, call.args, strict=True):
                if keyword is not None and keyword not in ("composition", "validate"):
                    amounts[keyword] = self._resolve(self._amount(source))
            cost = Declaration.of(amounts, advanced="composition" in call.arg_names)
        except FormulaError as error:
            self.declared.fail(call, "dp-unknown-cost", f'Cannot use the cost that "{name}" declares: {error}')
            if self.unverified:  # nobody sees that finding, so callers must be told
                text = self._text(Statement(ZERO), self._flags())
                return self.checker.instance(f"{names.COSTS_MODULE}.Pure", literal(text, self.string))
            return self.checker.instance(f"{names.COSTS_MODULE}.Pure", _FAULTY)
        self.declared.cost = cost
        kind, formulas = cost.as_type()
        texts = [
            self._text(Statement(formula), frozenset() if index else self._flags())
            for index, formula in enumerate(formulas)
        ]
        return self.checker.instance(f"{names.COSTS_MODULE}.{kind}", *(literal(text, self.string) for text in texts))

    def _amount(self, source: Expression) -> Formula:
        if isinstance(source, StrExpr):
            return parse(source.value)
        value = self.walk.evaluate(source)
        if isinstance(source, CallExpr) and not (type(value) is Number and value.exact):
            value = computed_call(self.declared.constants, source, {}) or value
        if type(value) is Collection and value.text is not None:
            return parse(value.text)
        if type(value) is Number and value.exact:
            return value.formula
        why = value.why if type(value) is Public and value.why else "Write a number, a formula in quotes, or a constant"
        raise FormulaError(f"the value of {quote(source)} is not known. {why}")

    def _mechanism_cost(self, result: Type) -> Type:
        costs = phantom(result, names.COSTS_ALIAS)
        try:
            if costs is None and self.checker.is_overload_implementation(self.declared.definition):
                return _FAULTY
            if costs is None or (statement := statement_in(costs[1])) is None:
                raise FormulaError('annotate its result as dp.Costs[result, Literal["formula"]]')
            stated_step(statement, of_user=True)
            text = self._text(statement, self._flags() - {"unverified"})
        except FormulaError as error:
            self.declared.fail(
                self.function, "dp-unknown-cost", f'Cannot use the cost of "{self.function.name}": {error}'
            )
            return self.checker.instance(f"{names.COSTS_MODULE}.Stated", self.string) if self.unverified else _FAULTY
        self.declared.stated = text
        if mentions_private(result):
            self.declared.fail(
                self.function, "dp-leak", f'The mechanism "{self.function.name}" must return a released value'
            )
        return self.checker.instance(f"{names.COSTS_MODULE}.Stated", literal(text, self.string))
