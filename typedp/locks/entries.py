"""From what a check found to the entries of a lock. No entry holds a line number."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from typedp.locks.definitions import SCOPES, Project, Reach, Source, written
from typedp.locks.file import MODULE, Entries, Entry, Key, Kind, LockedRelease, file_key
from typedp.verdicts import MadeBudget, Outcome, PublicUse, Span, StartedRun, Verdict

NOT_DECLARED = "not declared"
ANY_UNIT = "its caller's"
_LONGEST_CALL = 160


@dataclass
class Found:
    entries: Entries = field(default_factory=dict)
    places: dict[Key, tuple[str, int]] = field(default_factory=dict)
    """The file, as the check spells it, and the line."""
    unproved: set[Key] = field(default_factory=set)


def entries_of(outcome: Outcome, folder: Path) -> Found:
    project, found = Project(folder), Found()
    trusted = {
        *(_key("mechanism", item.file, item.line, project) for item in outcome.verdicts if item.kind == "mechanism"),
        *(_public_key(item, project) for item in outcome.declarations),
    }
    described = [
        *(_function(verdict, project, trusted) for verdict in outcome.verdicts),
        *(_public(use, project) for use in outcome.declarations),
        *(_budget(budget, project) for budget in outcome.budgets),
        *(_run(run, project) for run in outcome.runs),
    ]
    # Those that share a name are numbered by their content, not by their place.
    for key, entry, place in sorted(described, key=lambda item: (item[0], repr(item[1]))):
        name, number = key.name, 1
        while key in found.entries:
            key = key._replace(name=f"{name} #{(number := number + 1)}")
        found.entries[key], found.places[key] = entry, place
        found.unproved.update([key] * (entry.facts.get("proved") == "not proved"))
    return found


def _function(verdict: Verdict, project: Project, trusted: set[Key]) -> tuple[Key, Entry, tuple[str, int]]:
    source, key = project.source(verdict.file), _key(verdict.kind, verdict.file, verdict.line, project)
    reach = project.reach(source, name=key.name.partition(".")[0])
    facts, code = {}, reach.fingerprints()
    if verdict.kind == "analysis":
        facts["unit"] = ", ".join(verdict.units) or ANY_UNIT
        facts |= {"user": ", ".join(verdict.users) or NOT_DECLARED} if "user" in verdict.units else {}
        facts |= {"declared": verdict.declared, "proved": verdict.proved or "not proved"}
        used = (item for item in trusted if f"{item.file}:{item.name.partition('.')[0]}" in code)
        facts["trusts"] = ", ".join(sorted(map(str, used))) or "nothing"
    elif verdict.kind == "mechanism":
        facts["stated"] = verdict.declared
    elif verdict.proved is None:
        facts["proved"] = "not proved"
    releases = sorted(
        LockedRelease(_call_text(source, item.span, item.mechanism), item.bound, item.cost, item.times)
        for item in verdict.releases
    )
    return key, Entry(facts, tuple(releases), verdict.constants, code, _limits(reach)), (verdict.file, verdict.line)


def _limits(reach: Reach) -> tuple[str, ...]:
    """A release's bound does not tell which of them changed, nor show those that a ready-made analysis applies."""
    found = set()
    for node in (part for definition in reach.definitions for item in definition.statements for part in ast.walk(item)):
        if isinstance(node, ast.Call) and isinstance(method := node.func, ast.Attribute):
            if method.attr == "clip" or method.attr.startswith("limit_"):
                is_long = any(isinstance(part, ast.Call) for part in ast.walk(method.value))
                short = ast.Call(ast.Attribute(ast.Name("(…)"), method.attr), node.args, node.keywords)
                found.add(_cut(written(short if is_long else node)))
    return tuple(sorted(found))


def _public(use: PublicUse, project: Project) -> tuple[Key, Entry, tuple[str, int]]:
    source = project.source(use.file)
    calls = [node for node in source.calls if node.lineno == use.line and any(k.arg == "reason" for k in node.keywords)]
    facts = {"value": ", ".join(written(item) for call in calls for item in call.args), "reason": use.reason}
    return _public_key(use, project), Entry(facts), (use.file, use.line)


def _public_key(use: PublicUse, project: Project) -> Key:
    key, variable = _key("public", use.file, use.line, project), use.fullname.rpartition(".")[2]
    return key._replace(name=f"{key.name}.{variable}".removeprefix(f"{MODULE}."))


def _budget(budget: MadeBudget, project: Project) -> tuple[Key, Entry, tuple[str, int]]:
    source = project.source(budget.file)
    keywords = [item for call in _calls_at(source, budget.span) for item in call.keywords]
    given = {item.arg or "more": written(item.value) for item in keywords}
    amounts = ", ".join(f"{name} {given.pop(name)}" for name in ("epsilon", "rho", "delta") if name in given)
    facts = {"limit": budget.limit or amounts or "not known", "ledger": given.pop("ledger", "none")}
    options = ", ".join(f"{name}={text}" for name, text in sorted(given.items()))
    facts |= {"options": options} if options else {}
    code = project.reach(source, [item.value for item in keywords]).fingerprints()
    line = budget.span.line
    return _key("budget", budget.file, line, project), Entry(facts, code=code), (budget.file, line)


def _run(run: StartedRun, project: Project) -> tuple[Key, Entry, tuple[str, int]]:
    source = project.source(run.file)
    facts, public = {}, list[ast.AST]()
    starts = {span[:2] for span in run.public}
    for call in _calls_at(source, run.span):
        public += [
            item for item in call.args[1:] if _start(getattr(item, "value", item)) in starts or _start(item) in starts
        ]
        public += [item for item in call.keywords if _start(item.value) in starts]
        facts = {"analysis": written(call.args[0]) if call.args else "", "arguments": ", ".join(map(written, public))}
        public += [item.value for item in call.args[:1] if isinstance(item, ast.Attribute) and _start(item) in starts]
    code = project.reach(source, public).fingerprints()
    return _key("run", run.file, run.span.line, project), Entry(facts, code=code), (run.file, run.span.line)


def _start(node: object) -> tuple[int, int] | None:
    return (node.lineno, node.col_offset) if isinstance(node, ast.expr) else None


def _key(kind: Kind, file: str, line: int, project: Project) -> Key:
    """Named by the function around that line."""
    name = ".".join(_scopes_around(project.source(file).tree, line))
    return Key(kind, file_key(file, project.folder), name or MODULE)


def _scopes_around(node: ast.AST, line: int) -> Iterator[str]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, SCOPES) and child.lineno <= line <= (child.end_lineno or line):
            yield from (child.name, *_scopes_around(child, line))
        elif not isinstance(child, (*SCOPES, ast.expr)):
            yield from _scopes_around(child, line)


def _calls_at(source: Source, span: Span) -> list[ast.Call]:
    """One, or none where mypy's call is not written as one."""
    return [
        node for node in source.calls if (node.lineno, node.col_offset, node.end_lineno, node.end_col_offset) == span
    ]


def _call_text(source: Source, span: Span, mechanism: str) -> str:
    return _cut(next(map(written, _calls_at(source, span)), f"{mechanism}(…)"))


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_CALL else f"{text[: _LONGEST_CALL - 1]}…"
