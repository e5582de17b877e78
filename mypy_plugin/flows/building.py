"""Building the model: each module, whatever it calls, and then each function that nothing in the project calls."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress

from ..constants.modules import Module, last_name, parameters_of
from ..constants.program import Program
from . import vocabulary as known
from .calls import new_frame
from .expressions import Evaluator
from .graph import Class, Function, Node, Object, Private, Thing
from .library_calls import call_unknown, typedp_name
from .model import Model
from .statements import walk


def build(program: Program, modules: Sequence[Module]) -> Model:
    model = Model(program, modules)
    seen: set[Module] = set()
    model.unwalked.extend((model.frame_of(item), ()) for module in modules for item in _imported(model, module, seen))
    standing: set[ast.AST] = set()
    while model.unwalked or model.functions or model.calls:
        if model.unwalked:
            walk(model, *model.unwalked.popleft())
        elif model.functions:  # the last first, since `main` tends to follow what it calls
            function = model.functions.pop()
            if function.kind is not None or not function.is_called:
                if function.definition not in standing or (function.site.inside and model.frames_left > 0):
                    _enter_alone(model, function)
                standing.add(function.definition)
        elif not (call := model.calls.popleft()).done:
            call_unknown(model, call)
        model.settle()
    return model


def _imported(model: Model, module: Module, seen: set[Module]) -> Iterator[Module]:
    """A module after those that it imports, so that its decorators and bases are known when it is walked."""
    if module not in seen:
        seen.add(module)
        for name in sorted(module.imported & model.project.keys()):
            yield from _imported(model, model.project[name], seen)
        yield module


def _enter_alone(model: Model, function: Function) -> None:
    """As code outside the project would call it. Only annotations tell what the arguments are."""
    home = function.site
    frame = new_frame(model, function, home if home.inside else None, home.inside or function.kind is not None, ())
    annotations = Evaluator(model, home.frame, ())
    for place, item in enumerate(parameters_of(function.definition)):
        parameter = frame.parameters[item.arg]
        if item.arg in function.defaults:
            model.assign(parameter, function.defaults[item.arg])
        if not place and function.owner is not None and function.binding != "staticmethod":
            if function.binding == "classmethod":
                model.add(parameter, function.owner)
            else:
                _give_instances(model, parameter, function.owner)
            continue
        is_scalar = item.annotation is not None and last_name(item.annotation) in known.SCALAR_TYPES
        model.assign(parameter, Object(parameter.site, "tool" if is_scalar else "foreign").node)
        for name in () if is_scalar else _names_in(item.annotation):
            _apply_annotation(model, annotations.value(name), parameter)
        if item.annotation is None and function.kind is not None:
            model.add(parameter, Private.GIVEN)


def _give_instances(model: Model, parameter: Node, made: Class) -> None:
    def give(instance: Thing) -> None:
        assert isinstance(instance, Object)
        model.assign(parameter, instance.node)

    model.watch(made.instances, give)


def _apply_annotation(model: Model, annotation: Node, parameter: Node) -> None:
    def apply(thing: Thing) -> None:
        if typedp_name(thing) in known.PRIVATE_CLASSES:
            model.add(parameter, Private.GIVEN)
        elif typedp_name(thing) == "Budget":
            model.add(parameter, thing)
        elif isinstance(thing, Class) and not parameter.site.inside:
            _give_instances(model, parameter, thing)

    model.watch(annotation, apply)


def _names_in(annotation: ast.AST | None) -> Iterator[ast.expr]:
    if isinstance(annotation, ast.Name | ast.Attribute):
        yield annotation
    elif isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
        with suppress(SyntaxError, ValueError):
            yield from _names_in(ast.parse(annotation.value, mode="eval"))
    elif annotation is not None and last_name(annotation) != "Literal":
        for part in ast.iter_child_nodes(annotation):
            yield from _names_in(part)
