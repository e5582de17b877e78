"""Calls of code that is not read: typedp's own, clocks, built-in containers, and any other library."""

from __future__ import annotations

import ast
from dataclasses import replace

from ..constants.modules import last_name, parameters_of
from ..constants.values import External
from . import calls
from . import vocabulary as known
from .graph import ANY_KEY, Function, Kind, Node, Object, Partial, Private, Thing
from .model import Call, Model, Sink


def typedp_name(thing: Thing) -> str | None:
    """A name of typedp's, without the modules that hold it. Test data is not private."""
    if isinstance(thing, External) and thing.fullname.startswith("typedp.") and ".testing." not in thing.fullname:
        return thing.fullname.rpartition(".")[2]
    return None


def call_external(model: Model, call: Call, fullname: str) -> None:
    home, _, name = fullname.rpartition(".")
    if typedp_name(External(fullname)) is not None:
        _call_typedp(model, call, name, of_budget=home.endswith(".Budget"))
    elif home == "builtins" and _call_builtin(model, call, name):
        pass
    elif fullname == "functools.partial" and call.args:
        model.watch(call.args[0], lambda thing: model.add(call.result, Partial(thing, call.args[1:], call.keywords)))
    elif fullname in ("typing.cast", "copy.copy", "copy.deepcopy", "builtins.staticmethod") and call.args:
        model.assign(call.result, call.args[-1])
    elif fullname == "dataclasses.field":
        model.assign(call.result, model.either(call.site, call.argument("default")))
        for factory in call.argument("default_factory"):
            model.watch(factory, lambda thing: calls.dispatch(model, calls.with_arguments(call, (), {}), thing))
    elif fullname != "functools.wraps":
        call_unknown(model, replace(call, receiver=None, method=name), fullname)
        if name in known.CHANGES_FIRST_ARGUMENT or "out" in call.keywords:
            for target in call.argument("out"):
                _change(model, call, target)


def _call_typedp(model: Model, call: Call, name: str, *, of_budget: bool) -> None:
    if of_budget and name == "run":
        calls.start_run(model, call)
    elif name == "Budget" or (of_budget and name == "once"):
        model.add(call.result, External("typedp.Budget"))
        model.owners_steps += [(call.site, "makes a budget")] * call.site.inside
    elif name in known.CHECKED:
        model.add(call.result, External(f"typedp.{name}"))
    elif name == "public":
        model.declarations.append(call)
        model.add(call.result, Object(call.site, "tool", call.conditions))
        model.assign(call.result, Object(call.site, "list", call.conditions).node)
        reasons = [call.keywords["reason"]] if "reason" in call.keywords else []
        model.arguments += [Sink(call.site, reason, "a reason, which reports show") for reason in reasons]
    elif name in known.LOADERS:
        _load(model, call, known.LOADERS[name])
    else:
        release(model, call)
        for value in call.arguments:
            model.watch(value, lambda thing: _note_work(model, call, thing))
        call_unknown(model, replace(call, receiver=None, method=name), "typedp")


def _note_work(model: Model, call: Call, argument: Thing) -> None:
    if isinstance(argument, Private) and call.site.inside:
        model.work.append(call.after)


def _load(model: Model, call: Call, loader: known.Loader) -> None:
    model.add(call.result, Private.LOADED)
    if call.site.inside:
        model.owners_steps.append((call.site, "loads data"))
        return
    model.sources += [(data, call.site, True) for data in call.argument(loader.data or "") if loader.data]
    if loader.data is None and (path := _file(model, call, "")) is not None:
        model.private_files.append((path, call.site))
    if loader.public_for_edges:
        model.graph_loaders.add(call.site)

    def apply(unit: Thing) -> None:
        for name, value in call.keywords.items():
            if name in loader.public_for_edges and (typedp_name(unit) != "Node" or "protect" in call.keywords):
                when = "with protect=" if "protect" in call.keywords else "under edge privacy"
                role = f'"{name}=", which is public {when}'
                model.arguments.append(Sink(call.site, model.whole(value.site, value), role))
            elif typedp_name(unit) == "Node" and name in loader.private_for_nodes:
                model.sources.append((value, call.site, True))
            elif name in loader.public_with_roster and "nodes" in call.keywords:
                role = f'"{name}=", which is public beside "nodes=" under edge privacy'
                model.arguments.append(Sink(call.site, model.whole(value.site, value), role))

    for unit in [call.keywords["unit"]] if "unit" in call.keywords else call.args[1:2] or call.spread:
        model.watch(unit, apply)


def call_primitive(model: Model, call: Call, receiver: Private) -> None:
    if call.site.inside:
        model.work.append(call.after)
        release(model, call)
        call_unknown(model, call, "typedp")
    else:
        model.add(call.result, receiver)
        require_public(model, call, "used to transform private data")


def require_public(model: Model, call: Call, role: str) -> None:
    model.arguments += [Sink(call.site, model.whole(value.site, value), role, value) for value in call.arguments]


def release(model: Model, call: Call) -> None:
    """A step that the receipt may show, whether or not its result is returned."""
    if call.site.inside:
        inputs = Node(call.site, *call.conditions, *(model.whole(call.site, value) for value in call.arguments))
        model.releases.append(Sink(call.site, inputs, "step"))


def _call_builtin(model: Model, call: Call, name: str) -> bool:
    site, args, conditions = call.site, call.args, call.conditions
    if call.spread:
        return False
    if name in known.COPIES or name in ("enumerate", "zip"):
        items = [model.elements(site, value) for value in args]
        if name in ("enumerate", "zip"):
            parts = items if name == "zip" else [Node(site, *args, *call.keywords.values()), *items[:1]]
            items = [model.container(site, conditions, *parts, ordered=True).node]
        if name in ("sorted", "set", "frozenset"):  # the order or the length depends on the items
            call_unknown(model, replace(call, receiver=None, method=name))
        made = model.container(site, conditions, *items)
        made.node.read(args)
        made.cut_from += args
        model.assign(call.result, made.node)
    elif name == "dict" and not args:
        made = Object(site, "dict", conditions)
        for key, value in call.keywords.items():
            model.assign(model.field(made, key), value)
        model.assign(call.result, made.node)
    elif name == "dict" and not call.keywords and last_name(args[0].site.place) == "zip":
        made, pairs = Object(site, "dict", conditions), model.elements(site, args[0])
        model.store(made.node, ANY_KEY, model.item(site, pairs, 1), (), model.item(site, pairs, 0))
        model.assign(call.result, made.node)
    elif name == "setattr" and len(args) == 3:
        model.store(args[0], _constant(args[1]), args[2], conditions, None)
    elif name == "getattr" and len(args) > 1 and isinstance(wanted := _constant(args[1]), str):
        model.assign(call.result, model.either(site, args[2:])).read(args)
        getter = calls.with_arguments(call, (), {})
        model.watch(
            args[0],
            lambda owner: model.attribute(owner, wanted, call.result, lambda it: calls.dispatch(model, getter, it)),
        )
    elif name == "getattr" and args:
        model.watch(args[0], lambda owner: owner == External("time") and model.add(call.result, External("time.time")))
        return False
    elif name == "print" and "file" in call.keywords:
        _change(model, call, call.keywords["file"])
    elif name in ("globals", "vars") and not args:
        module = site.frame.module
        names, namespace = [*module.bindings(), *module.global_bindings], Object(site, "dict")
        namespace.node.site = namespace.values.site = model.frame_of(module).site
        for key in names:
            model.assign(model.field(namespace, key), model.cell(model.frame_of(module), key))
        model.assign(call.result, namespace.node)
    else:
        return False
    return True


def _constant(value: Node) -> object:
    return place.value if isinstance(place := value.site.place, ast.Constant) else ANY_KEY


def call_method(model: Model, call: Call, receiver: Thing) -> None:
    """On a built-in container, or on an object from a library."""
    if not isinstance(receiver, Object) or receiver.of_class is not None:
        return
    site, name = call.site, call.method
    call.done.add(receiver)
    if receiver.is_opaque:
        call_unknown(model, call, f"{receiver.maker}.{name}")
        changes = (call.is_statement or name in known.CHANGES) and name not in known.SHOWS
        if changes and receiver.kind != "tool" and not (name == "run" and call.args):
            _change(model, call, receiver.node)
            receiver.mixed_with += call.arguments if known.ADDS_DATA.fullmatch(name) else []
        return
    if name in known.ADDS_ONE and call.args:
        index = call.args[0] if name in ("add", "insert", "setdefault") else Node(site)
        model.store(receiver.node, ANY_KEY, call.args[-1], call.conditions, index)
    elif name in known.ADDS_MANY:
        for value in (*call.args, *call.spread):
            model.store(receiver.node, ANY_KEY, model.item(site, value, ANY_KEY), call.conditions, Node(site, value))
        for key, value in call.keywords.items():
            model.store(receiver.node, key, value, call.conditions, Node(site))
    elif call.is_statement or name == "pop":
        _change(model, call, receiver.node)
    if name in ("get", "pop", "setdefault"):
        wanted = _constant(call.args[0]) if call.args and receiver.kind == "dict" else ANY_KEY
        model.assign(call.result, model.either(site, [model.item(site, receiver.node, wanted), *call.args[1:]]))
        call.result.read(call.args)
    elif name in ("items", "keys", "values"):
        pair = model.container(site, (), receiver.keys, receiver.values, ordered=True).node
        made = model.container(site, (), {"items": pair, "keys": receiver.keys, "values": receiver.values}[name])
        model.assign(call.result, made.node)
    elif name == "copy":
        model.assign(call.result, receiver.node)
    elif not call.is_statement:
        call_unknown(model, call)


def _change(model: Model, call: Call, target: Node) -> None:
    def change(thing: Thing) -> None:
        if isinstance(thing, Object) and thing.kind != "tool":
            thing.node.read(model.whole(call.site, value) for value in call.arguments)
            thing.node.read(condition for condition in call.conditions if condition not in thing.conditions)

    model.watch(target, change)


def call_unknown(model: Model, call: Call, fullname: str = "") -> None:
    """The result may depend on every input, and any function among them may be called on the others."""
    site, name = call.site, call.method
    if site.inside:
        _note_clock(model, call, fullname)
    if "unknown" in call.done:
        return
    call.done.add("unknown")
    inputs = [*([call.receiver] if call.receiver else []), *call.arguments]
    made = Object(site, _kind_of(call, fullname), call.conditions)
    made.maker = fullname if fullname.count(".") < 4 else ""
    made.node.read(model.whole(site, value) for value in inputs)
    model.assign(call.result, made.node)
    _trace(model, call, made)
    if name in known.JOINS_PATHS or fullname == "os.path.join":
        model.forms[made.node] = "path", (*inputs[: bool(call.receiver)], *call.args)
    elif known.READS_FILE.fullmatch(name) and (path := _file(model, call, name)) is not None:
        model.read_files[made] = path
        if name in known.READS_ITSELF:  # what parses it reads the same file
            model.forms[made.node] = "path", (path,)
    for value in call.arguments:
        calls.call_implicitly(model, call, value, made.node)
    if name in known.PIVOTS and (name != "dropna" or "axis" in call.keywords):
        model.pivots.append(made.node)
    if name == "run" and call.receiver and call.args:
        model.watch(call.args[0], lambda thing: calls.start_run(model, call) if calls.is_analysis(thing) else None)
    elif name in known.FORWARDS_ARGUMENTS and call.args:
        inner = replace(calls.with_arguments(call, call.args[1:], call.keywords), result=model.field(made, ANY_KEY))
        model.watch(call.args[0], lambda thing: calls.dispatch(model, inner, thing))
    else:
        for value in call.arguments:
            _call_back(model, call, value, [other for other in inputs if other is not value], made)


def _file(model: Model, call: Call, reader: str) -> Node | None:
    """The file that a call reads, or the table in it."""
    given = [*call.args[:1], *(value for name, value in call.keywords.items() if name in known.PATH_KEYWORDS)]
    given = [call.receiver] if call.receiver and reader in known.READS_ITSELF else given
    if not given:
        return None
    parts = [value for name, value in call.keywords.items() if name in known.PART_KEYWORDS]
    parts += call.args[1:2] if reader in known.READS_A_PART else ()
    path = Node(call.site)
    model.forms[path] = "part" if parts else "path", (given[0], *parts)
    return path


def _call_back(model: Model, call: Call, callback: Node, others: list[Node], made: Object) -> None:
    site = call.site

    def invoke(thing: Thing) -> None:
        function = thing
        while isinstance(function, Partial):
            function = function.callee
        if isinstance(function, External) and typedp_name(function) not in known.LOADERS:
            if site.inside:
                _note_clock(model, replace(call, args=(), method=""), function.fullname)
        elif isinstance(function, External) or (
            isinstance(function, Function) and (function.kind is None or site.inside)
        ):
            given = model.either(site, [part for other in others for part in (other, model.elements(site, other))])
            result = Node(site)
            inner = Call(site, result, call.after, call.after, call.thrown, call.conditions)
            inner.spread = (given,) * (isinstance(function, External) or bool(parameters_of(function.definition)))
            calls.dispatch(model, inner, thing)
            made.node.read([model.whole(site, result)])
            model.assign(model.field(made, ANY_KEY), result)

    model.watch(callback, invoke)


def _kind_of(call: Call, fullname: str) -> Kind:
    if known.MAKES_TOOL.fullmatch(call.method) or known.MAKES_TOOL.fullmatch(fullname):
        return "tool"
    if known.MAKES_DOCUMENT.fullmatch(fullname):
        return "document"
    return "number" if call.method in known.MAKES_NUMBER and call.receiver is None else "foreign"


def _trace(model: Model, call: Call, made: Object) -> None:
    """Note whose data the result holds."""
    name, frame = call.method, call.site.frame
    if known.MAKES_DATA.fullmatch(name) or name == "len":
        if not frame.parameters and frame.parent is not None and frame.parent.parent is None:
            model.twins.setdefault(call.site.place, []).append(made)
        return
    made.cut_from += [call.receiver] if call.receiver else []
    data = [*call.args, *call.spread, *(value for key, value in call.keywords.items() if key in known.DATA_KEYWORDS)]
    if name in known.HOLDS_ALL_ARGUMENTS and call.receiver is None:
        made.cut_from += data
    elif name in known.MIXES_IN_ARGUMENTS and not (call.receiver and name in ("where", "filter", "map")):
        is_list = name in ("concat", "vstack", "hstack") and call.receiver is None
        given = call.arguments if name in ("assign", "with_columns") else data
        picks = name in ("choice", "choices", "sample", "repeat", "tile", "resize") or (
            call.receiver and name == "join"
        )
        (made.cut_from if is_list else made.mixed_with).extend(given[:1] if picks else given)
    elif call.receiver is None or name in known.CONVERTS_ITS_ARGUMENT:
        made.cut_from += call.argument("data")


def _note_clock(model: Model, call: Call, fullname: str) -> None:
    first = _constant(call.args[0]) if call.args else None
    is_dated = bool(known.CALENDAR_CLOCK.fullmatch(fullname)) or (fullname in known.PARSES_NOW and first == "now")
    is_dated |= call.method in known.CALENDAR_METHODS
    if len(call.args) == known.CLOCK_BY_DEFAULT.get(fullname):
        is_dated = not (isinstance(first, str) and known.DAY_FORMAT.fullmatch(first))
    if is_dated or known.CLOCK.fullmatch(fullname):
        model.clocks.append((call, is_dated))
