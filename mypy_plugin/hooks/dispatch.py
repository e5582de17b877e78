"""The plugin's entry point: which hook goes to which rule."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

from mypy.nodes import MypyFile, TypeInfo
from mypy.options import Options
from mypy.plugin import (
    AnalyzeTypeContext,
    ClassDefContext,
    FunctionContext,
    FunctionSigContext,
    MethodContext,
    MethodSigContext,
    Plugin,
    ReportConfigContext,
)
from mypy.types import FunctionLike, Type

import typedp

from .. import names
from ..mypy_api.checker import Checker, Session, analyze_instance, applied_expression
from ..mypy_api.edits import code_digest, mark_fresh_trees, sources_in
from ..mypy_api.plugins import confine_others
from ..signatures.helpers import takes_private
from ..signatures.targets import Target, method, primitive
from . import budgets, definitions, overrides, user_columns
from . import call_types as refining
from .call_signatures import open_parameters, open_primitive, solved_method

_CHECKED_CALLS = {f"{name}.__call__" for name in names.CHECKED_CLASSES}
_RUN = f"{names.BUDGET}.run"
_COLUMN_GET = f"{names.COLUMN}.__get__"
_METHODS: dict[str, Callable[[Checker, MethodContext], Type | None]] = {
    **dict.fromkeys(
        names.DECORATOR_CALLS, lambda checker, ctx: definitions.on_decorator(checker, applied_expression(ctx))
    ),
    **dict.fromkeys(_CHECKED_CALLS, refining.on_checked_call),
    f"{names.MARKER}.fit": lambda checker, ctx: definitions.on_fit(checker, ctx.args[0][0], ctx.arg_types[0][0]),
    f"{names.MARKER}.finish": lambda checker, ctx: _on_finish(checker),
    _RUN: budgets.on_run,
}


def _on_finish(checker: Checker) -> None:
    if (info := checker.class_being_defined) is None:
        definitions.on_finish(checker)
    else:
        overrides.on_class(checker, info)


@cache
def _source_digest() -> str:
    """mypy's cache fingerprints only a plugin's entry module."""
    library = Path(typedp.__file__).parent
    files = sources_in(Path(__file__).parents[1], library / "algebra", library / "contracts")
    sources = (Path(file).read_bytes() for file in files)
    return hashlib.sha256(b"\0".join(sources)).hexdigest()


class TypedpPlugin(Plugin):
    def __init__(self, options: Options, session: Session | None = None) -> None:
        super().__init__(options)
        self.session = session or Session()
        self._primitives: dict[str, tuple[Target, ...] | None] = {}
        if not options.fine_grained_incremental:  # mypy asks for each call, and these go by the name alone
            for name in ("get_function_hook", "get_method_hook", "get_method_signature_hook"):
                setattr(self, name, cache(getattr(self, name)))
        self.others: list[Plugin] | None = None if len(options.plugins) > 1 else []
        """The other plugins. None until they are confined."""

    def get_customize_class_mro_hook(self, fullname: str) -> Callable[[ClassDefContext], None] | None:
        if self.session.outcome is not None or names.in_library(fullname):
            return None
        theirs = filter(None, (other.get_customize_class_mro_hook(fullname) for other in self.others or ()))
        first = next(theirs, None)

        def both(ctx: ClassDefContext) -> None:
            if first is not None:
                first(ctx)
            overrides.on_bases(ctx)

        return both

    def get_base_class_hook(self, fullname: str) -> Callable[[ClassDefContext], None] | None:
        base = self.lookup_fully_qualified(fullname) if "." in fullname else None
        is_schema = base is not None and isinstance(base.node, TypeInfo) and base.node.has_base(names.SCHEMA)
        return user_columns.on_schema if is_schema else None

    def report_config_data(self, ctx: ReportConfigContext) -> object:
        return _source_digest() + code_digest(ctx.path)

    def set_modules(self, modules: dict[str, MypyFile]) -> None:
        super().set_modules(modules)
        if self.others is None:
            self.others = confine_others(self)
        self.session.tables = None  # the daemon comes here after each edit
        if self.options.fine_grained_incremental:
            mark_fresh_trees(modules)

    def get_additional_indirect_deps(self, file: MypyFile) -> set[str]:
        return self.session.indirect.get(file.fullname, set()) - {file.fullname}

    def get_type_analyze_hook(self, fullname: str) -> Callable[[AnalyzeTypeContext], Type] | None:
        symbol = self.lookup_fully_qualified(fullname) if names.in_library(fullname) else None
        if symbol is None or not isinstance(info := symbol.node, TypeInfo) or not info.type_vars:
            return None
        return lambda ctx: refining.respell(analyze_instance(ctx.api, info, ctx.type))

    def get_function_signature_hook(self, fullname: str) -> Callable[[FunctionSigContext], FunctionLike] | None:
        if not names.in_library(fullname):
            symbol = None if names.is_known_library(fullname) else self.lookup_fully_qualified(fullname)
            if symbol is None or not takes_private(symbol.node):
                return None
            return lambda ctx: refining.open_helper(self.session.checker(ctx.api), ctx, fullname.rpartition(".")[0])
        if (targets := self._primitive(fullname)) is None:
            return None
        return lambda ctx: open_primitive(self.session.checker(ctx.api), ctx, targets)

    def get_function_hook(self, fullname: str) -> Callable[[FunctionContext], Type] | None:
        if not names.in_library(fullname):
            return refining.open_sum if fullname in refining.FOLDS else None
        if (hook := user_columns.FUNCTIONS.get(fullname)) is not None:
            return lambda ctx: hook(self.session.checker(ctx.api), ctx)
        if fullname == names.BUDGET:
            return lambda ctx: budgets.on_budget(self.session.checker(ctx.api), ctx)
        if (targets := self._primitive(fullname)) is not None:
            return lambda ctx: refining.on_call(self.session.checker(ctx.api), ctx, targets)
        return None

    def get_method_signature_hook(self, fullname: str) -> Callable[[MethodSigContext], FunctionLike] | None:
        if not names.in_library(fullname):
            return None
        if fullname in names.DECORATOR_CALLS and self.others is not None:  # or else each decorator is an error
            return lambda ctx: definitions.waive_plugin_keyword(ctx.default_signature)
        if fullname == _RUN:
            return lambda ctx: budgets.run_signature(self.session.checker(ctx.api), ctx)
        if fullname in _CHECKED_CALLS:
            return lambda ctx: refining.open_analysis(self.session.checker(ctx.api), ctx)
        if fullname == _COLUMN_GET:
            return refining.column_of_its_schema
        if (targets := self._primitive(fullname)) is None:
            return None
        if targets[0].runs_analysis:
            return lambda ctx: open_parameters(ctx.default_signature)
        if targets[0].takes_clipped:
            return lambda ctx: solved_method(self.session.checker(ctx.api), ctx)
        return None

    def get_method_hook(self, fullname: str) -> Callable[[MethodContext], Type] | None:
        if not names.in_library(fullname):
            return None
        if (handler := _METHODS.get(fullname)) is not None:
            return lambda ctx: _or_default(handler(self.session.checker(ctx.api), ctx), ctx)
        if (targets := self._primitive(fullname)) is not None:
            return lambda ctx: refining.on_call(self.session.checker(ctx.api), ctx, targets, is_method=True)
        return None

    def _primitive(self, fullname: str) -> tuple[Target, ...] | None:
        """mypy asks several times for each call. In the daemon a library function can change, if one edits typedp."""
        if fullname not in self._primitives or self.options.fine_grained_incremental:
            owner, _, name = fullname.rpartition(".")
            holder = self.lookup_fully_qualified(owner)
            if holder is not None and isinstance(holder.node, TypeInfo):
                self._primitives[fullname] = method(holder.node, name)
            else:
                symbol = self.lookup_fully_qualified(fullname)
                self._primitives[fullname] = None if symbol is None else primitive(symbol.node)
        return self._primitives[fullname]


def _or_default(result: Type | None, ctx: MethodContext) -> Type:
    return ctx.default_return_type if result is None else result


def plugin(version: str) -> type[Plugin]:
    return TypedpPlugin
