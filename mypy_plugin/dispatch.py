"""The plugin's entry point: which hook goes to which rule."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from mypy.nodes import MypyFile, TypeInfo
from mypy.options import Options
from mypy.plugin import (
    AnalyzeTypeContext,
    FunctionContext,
    FunctionSigContext,
    MethodContext,
    MethodSigContext,
    Plugin,
    ReportConfigContext,
)
from mypy.types import FunctionLike, Instance, Type

import typedp.algebra

from . import budgets, definitions, names, refining
from .internals import Session, analyze_instance, applied_expression
from .targets import Target, checked_function, method, primitive

_CHECKED_CALLS = {f"{name}.__call__" for name in names.CHECKED_CLASSES}
_RUN = f"{names.BUDGET}.run"


@cache
def _source_digest() -> str:
    """mypy's cache fingerprints only a plugin's entry module."""
    folders = (Path(__file__).parent, Path(typedp.algebra.__file__).parent)
    sources = (path.read_bytes() for folder in folders for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"\0".join(sources)).hexdigest()


class TypedpPlugin(Plugin):
    def __init__(self, options: Options, session: Session | None = None) -> None:
        super().__init__(options)
        self.session = session or Session()

    def report_config_data(self, ctx: ReportConfigContext) -> object:
        return _source_digest()

    def get_additional_indirect_deps(self, file: MypyFile) -> set[str]:
        return self.session.indirect.get(file.fullname, set()) - {file.fullname}

    def get_type_analyze_hook(self, fullname: str) -> Callable[[AnalyzeTypeContext], Type] | None:
        symbol = self.lookup_fully_qualified(fullname) if names.in_library(fullname) else None
        if symbol is None or not isinstance(info := symbol.node, TypeInfo) or not info.type_vars:
            return None
        return lambda ctx: refining.respell(analyze_instance(ctx.api, info, ctx.type))

    def get_function_signature_hook(self, fullname: str) -> Callable[[FunctionSigContext], FunctionLike] | None:
        return _open_parameters if names.in_library(fullname) and self._primitive(fullname) else None

    def get_function_hook(self, fullname: str) -> Callable[[FunctionContext], Type] | None:
        if fullname == "builtins.sum":
            return refining.open_sum
        if fullname == names.BUDGET:
            return lambda ctx: budgets.on_budget(self.session.checker(ctx.api), ctx)
        if names.in_library(fullname) and (targets := self._primitive(fullname)):
            return lambda ctx: refining.on_call(self.session.checker(ctx.api), ctx, targets)
        return None

    def get_method_signature_hook(self, fullname: str) -> Callable[[MethodSigContext], FunctionLike] | None:
        if not names.in_library(fullname):
            return None
        if fullname in names.DECORATOR_CALLS:
            return lambda ctx: definitions.waive_plugin_keyword(ctx.default_signature)
        if fullname == _RUN:
            return lambda ctx: budgets.run_signature(self.session.checker(ctx.api), ctx)
        if fullname in _CHECKED_CALLS:
            return refining.open_analysis
        if fullname == f"{names.COLUMN}.__get__":
            return refining.column_of_its_schema
        targets = self._primitive(fullname)
        return _open_parameters if targets and any(p.part for target in targets for p in target.parameters) else None

    def get_method_hook(self, fullname: str) -> Callable[[MethodContext], Type] | None:
        return partial(self._on_method, fullname) if names.in_library(fullname) else None

    def _on_method(self, fullname: str, ctx: MethodContext) -> Type:
        checker = self.session.checker(ctx.api)
        owner, _, name = fullname.rpartition(".")
        if fullname in names.DECORATOR_CALLS:
            return definitions.on_decorator(checker, applied_expression(ctx))
        if owner == names.MARKER:
            if name == "fit":
                return definitions.on_fit(checker, ctx.args[0][0], ctx.arg_types[0][0])
            definitions.on_finish(checker)
        elif fullname == _RUN:
            budgets.on_run(checker, ctx)
        elif fullname in _CHECKED_CALLS:
            called = getattr(getattr(ctx.context, "callee", None), "name", "")
            if (targets := checked_function(ctx.type, called)) is not None:
                return refining.on_call(checker, ctx, targets)
        elif isinstance(ctx.type, Instance) and (targets := method(ctx.type.type, name)) is not None:
            return refining.on_call(checker, ctx, targets, is_method=True)
        return ctx.default_return_type

    def _primitive(self, fullname: str) -> tuple[Target, ...] | None:
        symbol = self.lookup_fully_qualified(fullname)
        return None if symbol is None else primitive(symbol.node)


def _open_parameters(ctx: FunctionSigContext | MethodSigContext) -> FunctionLike:
    return refining.open_parameters(ctx.default_signature)


def plugin(version: str) -> type[Plugin]:
    return TypedpPlugin
