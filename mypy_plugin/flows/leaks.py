"""Judging the model: raw data in checked code or in a public argument, and a late clock in a result."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from typedp.verdicts import Code, PublicUse

from ..constants.modules import Function as Definition
from ..constants.modules import Module
from ..constants.program import Program
from .building import build
from .files import Files
from .graph import Frame, Node, Object, Private, Site
from .model import Call, Model, Sink

T = TypeVar("T")

_RAW_ADVICE = "Release what is needed with a mechanism. If it is public knowledge, write dp.public(value, reason=...)"
_CLOCK_ADVICE = "How long private work takes depends on the data. Only log the reading, or take it before that work"
_OWNER_ADVICE = "Only the data owner may. Do it before Budget.run, and pass private data to the analysis as an argument"


@dataclass(frozen=True)
class Leak:
    module: Module
    place: ast.AST
    code: Code
    message: str
    advice: str
    is_echo: bool = False
    """Whether it repeats, at a run, a leak that is reported in the analysis's own module."""


@dataclass
class Flows:
    leaks: list[Leak] = field(default_factory=list)
    declarations: list[PublicUse] = field(default_factory=list)


def follow(program: Program, modules: Sequence[Module]) -> Flows:
    model = build(program, modules)
    raw = _raw(model)
    clocks = _late_clocks(model)
    arguments = list(_argument_leaks(model, raw, clocks))
    refused = {run for run, _ in arguments}
    leaks = [*(leak for _, leak in arguments), *_read_leaks(model, raw, refused), *_clock_leaks(model, clocks)]
    by_line = {(leak.module, getattr(leak.place, "lineno", 0), leak.code): leak for leak in reversed(leaks)}
    declarations = {call.site.place: call for call in model.declarations}
    return Flows(list(by_line.values()), [_public_use(call) for call in declarations.values()])


def _reach(seeds: Mapping[Node, T], hidden: str = "", *, enters: bool = True) -> dict[Node, T]:
    """Each value that is computed from a seed, with what is known of that seed."""
    found = dict(seeds)
    for node in (pending := list(found)):
        for reader in node.readers if enters or not node.site.inside else ():
            if reader not in found and reader.hides != hidden:
                found[reader] = found[node]
                pending.append(reader)
    return found


def _sources(model: Model) -> dict[Node, Site]:
    """What was given to a loader, what that was cut from, and other readings of its file, with the loader's call."""
    found: dict[Node, Site] = {}
    seen: set[tuple[Object, bool]] = set()
    pending, paths = list(model.sources), list(model.private_files)
    cut: set[Node] = set()
    for value, loader, is_data in pending:
        for thing in value.things:
            if not isinstance(thing, Object) or (thing, is_data) in seen:
                continue
            if is_data and value in cut and _is_categories(thing):
                pending.append((thing.values, loader, True))  # whatever is added to them later
                continue
            seen.add((thing, is_data))
            if thing.kind == "document" and not is_data:
                continue
            if thing in model.read_files:
                paths.append((model.read_files[thing], loader))
            if thing.kind == "tool":
                continue
            is_origin = thing.kind == "foreign" and not thing.cut_from and not thing.mixed_with
            if is_origin or (is_data and thing.kind != "number"):
                for twin in (thing, *model.twins.get(thing.node.site.place, ())):
                    found.setdefault(twin.node, loader)
            pending += [(thing.made_of.node, loader, True)] if thing.made_of else []
            cut.update(thing.cut_from if thing.is_opaque else ())
            pending += [(part, loader, is_data) for part in (thing.values, *thing.cut_from)]
            pending += [(part, loader, False) for part in (thing.keys, *thing.mixed_with)]
    if paths and model.read_files:
        files = Files(model)
        private = {spelling: loader for path, loader in paths for spelling in files.spellings(path)}
        for made, path in model.read_files.items():
            for spelling in private.keys() & files.spellings(path):
                found.setdefault(made.node, private[spelling])
    return found


def _is_categories(thing: Object) -> bool:
    """Distinct texts that the source spells out. Made-up data may pick from an array of them, and they stay public."""
    if thing.kind != "list" or not isinstance(display := thing.node.site.place, ast.List | ast.Tuple):
        return False
    texts = {item.value for item in display.elts if isinstance(item, ast.Constant) and isinstance(item.value, str)}
    return 0 < len(texts) == len(display.elts)


def _raw(model: Model) -> dict[Node, Site]:
    """Checked code is not entered: the first read there is the fault."""
    sources = _sources(model)
    raw = _reach(sources, "rows", enters=False)
    matrices = [node for node, loader in sources.items() if loader in model.graph_loaders]  # a column for each node
    wide = _reach({node: raw[node] for node in (*model.pivots, *matrices) if node in raw}, enters=False)
    names_from_cells = {header: wide[owner] for owner, header in model.headers if owner in wide}
    return _reach(sources | names_from_cells, "rows", enters=False) if names_from_cells else raw


def _late_clocks(model: Model) -> dict[Node, Call]:
    late = _reach(dict.fromkeys(model.work)) if model.clocks else {}
    readings = [(call, is_dated) for call, is_dated in model.clocks if call.after in late]
    dated = _reach({call.result: call for call, is_dated in readings if is_dated}, "time of day")
    return dated | _reach({call.result: call for call, is_dated in readings if not is_dated})


def _argument_leaks(
    model: Model, raw: Mapping[Node, Site], clocks: Mapping[Node, Call]
) -> Iterator[tuple[ast.AST, Leak]]:
    for sink in model.arguments:
        value, module = sink.value, sink.site.frame.module
        if sink.unless_private and any(isinstance(thing, Private) for thing in sink.unless_private.things):
            continue
        place = value.site.place if _holds(sink.site.place, value.site.place) else sink.site.place
        if value in raw:
            message = f"{_quoted(module, place)} {_comes_from(raw[value])}, so it cannot be {sink.role}"
            yield sink.site.place, Leak(module, place, "dp-leak", message, _RAW_ADVICE)
        elif value in clocks:
            message = f"{_quoted(module, place)} depends on {_reading(clocks[value])}, so it cannot be {sink.role}"
            yield sink.site.place, Leak(module, place, "dp-leak", message, _CLOCK_ADVICE)


def _holds(outer: ast.AST, inner: ast.AST) -> bool:
    return any(part is inner for part in ast.walk(outer))


def _read_leaks(model: Model, raw: Mapping[Node, Site], refused: set[ast.AST]) -> Iterator[Leak]:
    faults: list[tuple[Site, Code, str, str]] = []
    for node, loader in raw.items():
        if node.site.inside:
            quoted = _quoted(node.site.frame.module, node.site.place)
            faults.append((node.site, "dp-leak", f"reads {quoted}, which {_comes_from(loader)}", _RAW_ADVICE))
    for node in dict.fromkeys(model.outer_reads):
        if Private.LOADED in node.things and not _is_verified(node.site.frame):
            action = f"reads the private data {_quoted(node.site.frame.module, node.site.place)}, which is no parameter"
            faults.append((node.site, "dp-scope", action, "Pass it as an argument of Budget.run, and on from there"))
    faults += [(at, "dp-scope", step, _OWNER_ADVICE) for at, step in model.owners_steps if not _is_verified(at.frame)]
    # What an analysis does wrong by itself is reported there, and what a run makes it do is reported at the run.
    at_home: set[ast.AST] = set()
    for site, code, action, advice in sorted(faults, key=lambda fault: _root(fault[0]).frame.caller is not None):
        here, run = _checked(site), _root(site).frame.caller
        through = "" if here is site else f' calls "{_name(site.frame)}" ({_place(site)}), which'
        message = f'"{_name(here.frame)}"{through} {action}'
        if run is None:
            at_home.add(site.place)
            yield Leak(here.frame.module, here.place, code, message, advice)
        elif run.place not in refused and not (site.place in at_home and run.frame.module is here.frame.module):
            message = f"In this run, at {_place(here)}, {message}"
            yield Leak(run.frame.module, run.place, code, message, advice, is_echo=site.place in at_home)


def _clock_leaks(model: Model, clocks: Mapping[Node, Call]) -> Iterator[Leak]:
    sinks = [*model.releases, *(Sink(root.site, root.raised, "error") for root in model.roots)]
    found: dict[ast.AST, tuple[tuple[bool, bool, int], Leak]] = {}
    for sink in (sink for sink in sinks if sink.value in clocks):
        reading, here = clocks[sink.value], _root(sink.site)
        name = _name(here.frame)
        subject = {"result": f'The result of "{name}"', "step": "This step", "error": f'An error of "{name}"'}[
            sink.role
        ]
        place = _root(reading.site).place if sink.role == "error" else here.place
        leak = Leak(here.frame.module, place, "dp-leak", f"{subject} depends on {_reading(reading)}", _CLOCK_ADVICE)
        # One error for each reading: in the analysis that takes it if it leaks there, and at the first place.
        rank = (_checked(reading.site).frame.scope is not here.frame.scope, sink.role == "error", _line(place))
        key = _checked(reading.site).place
        if key not in found or rank < found[key][0]:
            found[key] = rank, leak
    return (leak for _, leak in found.values())


def _is_verified(frame: Frame | None) -> bool:
    """Whether the code is written in a checked function, where the verifier looks for private data."""
    return frame is not None and (frame.is_checked or _is_verified(frame.parent))


def _checked(site: Site) -> Site:
    """The place in the nearest checked function that leads here."""
    while not site.frame.is_checked and site.frame.caller is not None:
        site = site.frame.caller
    return site


def _root(site: Site) -> Site:
    while not site.frame.is_root and site.frame.caller is not None:
        site = site.frame.caller
    return site


def _name(frame: Frame) -> str:
    return str(getattr(frame.scope, "name", "<lambda>"))


def _line(place: ast.AST) -> int:
    return int(getattr(place, "lineno", 1))


def _place(site: Site) -> str:
    return site.frame.module.place(site.place)


def _quoted(module: Module, place: ast.AST) -> str:
    if isinstance(place, ast.arg):
        return f'"{place.arg}"'
    return f'"{module.quote(place)[1:-1]}"' if isinstance(place, ast.expr) else "a value"


def _comes_from(loader: Site) -> str:
    return f"comes from the raw data that {_place(loader)} makes private"


def _reading(call: Call) -> str:
    quoted = _quoted(call.site.frame.module, call.site.place)
    return f"{quoted} ({_place(call.site)}), a clock that is read after private work has begun"


def _public_use(call: Call) -> PublicUse:
    module, place = call.site.frame.module, call.site.place
    around = list(module.around(place))
    path = [owner.name for owner in reversed(around) if isinstance(owner, Definition | ast.ClassDef)]
    match around[0]:
        case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
            path.append(name)
        case _:
            path.append("public")
    written = call.keywords["reason"].site.place if "reason" in call.keywords else None
    if isinstance(written, ast.Name):
        values = [
            getattr(getattr(at, "statement", None), "value", None) for at in module.bindings().get(written.id, ())
        ]
        written = values[0] if len(values) == 1 and module.home_of(written) is module.tree else written
    reason = str(written.value) if isinstance(written, ast.Constant) else ast.unparse(written or place)
    return PublicUse(module.path or module.name, _line(place), ".".join([module.name, *path]), reason)
