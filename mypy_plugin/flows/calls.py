"""Calls of the project's own functions and classes. Each call gets a frame, so that a shared helper mixes nothing."""

from __future__ import annotations

import ast
from dataclasses import replace
from functools import partial

from ..constants.modules import parameters_of
from ..constants.values import External
from . import library_calls
from . import vocabulary as known
from .graph import ANY_KEY, Class, Frame, Function, Node, Object, Partial, Private, Site, Thing
from .model import Call, Model, Sink

_DEEPEST = 12


def dispatch(model: Model, call: Call, callee: Thing) -> None:
    if callee in call.done:
        return
    call.done.add(callee)
    if isinstance(callee, Function):
        _call_function(model, call, callee)
    elif isinstance(callee, Partial):
        inner = with_arguments(call, (*callee.args, *call.args), callee.keywords | call.keywords)
        inner.done = {thing for thing in call.done if isinstance(thing, Partial)}  # one may wrap itself, in a loop
        dispatch(model, inner, callee.callee)
    elif isinstance(callee, Class):
        _construct(model, call, callee)
    elif isinstance(callee, Object) and callee.of_class is not None:
        call_special(model, call, callee, "__call__")
    elif isinstance(callee, External):
        library_calls.call_external(model, call, callee.fullname)
    elif isinstance(callee, Private):
        library_calls.call_primitive(model, call, callee)
    else:
        library_calls.call_unknown(model, call)


def with_arguments(call: Call, args: tuple[Node, ...], keywords: dict[str, Node]) -> Call:
    return replace(call, args=args, keywords=keywords, receiver=None, method="", done=set())


def call_special(model: Model, call: Call, instance: Thing, name: str) -> None:
    """Call a method that Python calls by itself, if this is an instance that has it."""
    if isinstance(instance, Object) and (made := instance.of_class) is not None:
        method = Node(call.site)
        model.member([made, *made.bases], name, instance.node, method, lambda _: None)
        model.watch(method, lambda thing: dispatch(model, call, thing))


def call_implicitly(model: Model, at: Call, value: Node, result: Node) -> None:
    """A library or an operator may call the special methods of an instance, as `str` and `len` do."""

    def call_all(thing: Thing) -> None:
        if isinstance(thing, Object) and (made := thing.of_class) is not None:
            for name in dict.fromkeys(name for owner in (made, *made.bases) for name in owner.body.names):
                if name.startswith("__") and name.endswith("__") and name not in known.CALLED_BY_NAME:
                    call = Call(at.site, Node(at.site), at.before, Node(at.site), at.thrown, at.conditions)
                    result.read([model.whole(at.site, call.result)])
                    call_special(model, call, thing, name)

    model.watch(value, call_all)


def _call_function(model: Model, call: Call, function: Function) -> None:
    if function.kind is not None:
        if not call.site.inside:  # a transform that the data owner applies
            library_calls.call_primitive(model, call, Private.LOADED)
            enter(model, call, function, as_run=True)
            return
        library_calls.release(model, call)
    frame = enter(model, call, function)
    model.assign(call.result, frame.result)
    frame.start.read([call.before])
    call.after.read([frame.end])
    call.thrown.read([frame.raised])
    if function.kind is not None:
        model.work.append(call.after)


def enter(model: Model, call: Call, function: Function, *, as_run: bool = False) -> Frame:
    """A run's arguments are judged where it starts, so only what they refer to goes in."""
    inside = as_run or call.site.inside
    callers, site = list[Frame](), call.site
    while len(callers) <= _DEEPEST:
        callers.append(site.frame)
        if site.frame.caller is None:
            break
        site = site.frame.caller
    frame = next((item for item in callers if item.function is function and item.inside == inside), None)
    if frame is None and (model.frames_left <= 0 or len(callers) > _DEEPEST):
        key = (function, inside, as_run)
        frame = model.shared.get(key) or model.shared.setdefault(key, new_frame(model, function, call.site, inside, ()))
    frame = frame or new_frame(model, function, call.site, inside, () if as_run else call.conditions)
    for name, value in _bound(model, call, function):
        parameter = frame.parameters[name]
        if as_run and value is not function.defaults.get(name):
            _refer(model, parameter, value)
        else:
            model.assign(parameter, value)
    return frame


def _refer(model: Model, parameter: Node, value: Node) -> None:
    model.watch(value, lambda thing: model.add(parameter, Private.GIVEN if thing is Private.LOADED else thing))


def new_frame(
    model: Model, function: Function, caller: Site | None, inside: bool, conditions: tuple[Node, ...]
) -> Frame:
    home = function.site.frame
    frame = Frame(home.module, function.definition, home, caller, inside)
    frame.function, function.is_called = function, True
    frame.parameters = {item.arg: Node(Site(frame, item, inside)) for item in parameters_of(function.definition)}
    frame.is_root = frame.is_checked and (caller is None or not caller.inside)
    if frame.is_root:
        model.roots.append(frame)
    if function.site.inside:
        model.assign(function.results, frame.result)
    model.frames_left -= 1
    model.unwalked.append((frame, conditions))
    return frame


def _bound(model: Model, call: Call, function: Function) -> list[tuple[str, Node]]:
    given = function.definition.args
    positional = [item.arg for item in (*given.posonlyargs, *given.args)]
    named = [*positional, *(item.arg for item in given.kwonlyargs)]
    pairs = dict(zip(positional, call.args, strict=False))
    pairs |= {name: value for name, value in call.keywords.items() if name in named}
    found = list(pairs.items())
    for name in (name for name in named if name not in pairs):
        found += [(name, value) for value in (function.defaults.get(name), *call.spread) if value is not None]
    if given.vararg is not None:
        rest = model.container(call.site, call.conditions, *call.args[len(positional) :], ordered=True)
        model.assign(model.field(rest, ANY_KEY), model.either(call.site, call.spread))
        found.append((given.vararg.arg, rest.node))
    if given.kwarg is not None:
        options = Object(call.site, "dict", call.conditions)
        for name, value in call.keywords.items():
            if name not in named:
                model.assign(model.field(options, name), value)
        model.assign(model.field(options, ANY_KEY), model.either(call.site, call.spread))
        found.append((given.kwarg.arg, options.node))
    return found


def instance_of(model: Model, made: Class, site: Site, conditions: tuple[Node, ...] = ()) -> Object:
    instance = Object(site, "instance", conditions)
    instance.of_class = made
    if not site.inside:
        for owner in (made, *made.bases):
            model.add(owner.instances, instance)
    return instance


def _construct(model: Model, call: Call, made: Class) -> None:
    instance, classes = instance_of(model, made, call.site, call.conditions), [made, *made.bases]
    model.assign(call.result, instance.node)
    if any("__init__" in owner.body.names for owner in classes):
        call_special(model, replace(call, result=Node(call.site), done=set()), instance, "__init__")
        return
    statements = [item for owner in reversed(classes) for item in getattr(owner.body.scope, "body", ())]
    targets = [item.target for item in statements if isinstance(item, ast.AnnAssign)]
    fields = list(dict.fromkeys(target.id for target in targets if isinstance(target, ast.Name)))
    for name, value in (*zip(fields, call.args, strict=False), *call.keywords.items()):  # a record
        model.assign(model.field(instance, name), value)
    for item in statements:
        if isinstance(item, ast.AnnAssign) and item.value in model.factories and isinstance(item.target, ast.Name):
            if item.target.id not in (*fields[: len(call.args)], *call.keywords):
                default = replace(with_arguments(call, (), {}), result=model.field(instance, item.target.id), spread=())
                model.watch(model.factories[item.value], partial(dispatch, model, default))
    for value in (*call.args[len(fields) :], *call.spread):
        model.assign(model.field(instance, ANY_KEY), value)
    for place, name in enumerate(fields):
        model.assign(model.field(instance, place), model.field(instance, name))
    finish = replace(with_arguments(call, (), {}), result=Node(call.site), spread=())
    call_special(model, finish, instance, "__post_init__")


def start_run(model: Model, call: Call) -> None:
    """`Budget.run`. Where the analysis is the project's, its own reads show which fields of a record it uses."""
    if "run" in call.done:
        return
    call.done.add("run")
    model.add(call.result, Object(call.site, "tool"))
    if call.site.inside:
        model.owners_steps.append((call.site, "starts a run"))
        return
    inner = with_arguments(call, call.args[1:], call.keywords)
    for value in inner.arguments:
        model.arguments.append(Sink(call.site, _judged(model, value), "a public argument of a run", value))

    def start(analysis: Thing) -> None:
        given = inner
        while isinstance(analysis, Partial):
            given, analysis = with_arguments(given, (*analysis.args, *given.args), given.keywords), analysis.callee
        if isinstance(analysis, Function) and analysis.kind is not None:
            enter(model, given, analysis, as_run=True)
        elif isinstance(analysis, External):
            library_calls.require_public(model, inner, "a public argument of a run")

    for analysis in call.argument(""):
        model.watch(analysis, start)


def _judged(model: Model, value: Node) -> Node:
    judged = Node(value.site, value)

    def include(thing: Thing) -> None:
        if isinstance(thing, Object) and thing.kind != "instance":
            judged.read([model.whole(value.site, thing.node)])

    model.watch(value, include)
    return judged


def is_analysis(thing: Thing) -> bool:
    while isinstance(thing, Partial):
        thing = thing.callee
    if isinstance(thing, External):
        return thing.fullname.startswith("typedp.")
    return isinstance(thing, Function) and thing.kind == "analysis"
