"""The outcome of a check as text, as mypy's JSON lines, as GitHub annotations and as SARIF."""

import json
import linecache
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from urllib.parse import quote

from typedp.cli.explain import as_plain_text, section_of
from typedp.cli.policy import Policy
from typedp.report.formatting import counted, printable, shortened, text_table
from typedp.verdicts import MEANINGS, Diagnostic, Outcome, Span, Verdict


def as_text(outcome: Outcome, policies: Sequence[Policy] = ()) -> Iterator[str]:
    yield from diagnostic_lines(outcome.diagnostics)
    if outcome.diagnostics:
        yield ""
    yield from _summary(outcome, policies)


def diagnostic_lines(diagnostics: Sequence[Diagnostic]) -> Iterator[str]:
    for found in diagnostics:
        code = f"  [{found.code}]" if found.code and found.severity == "error" else ""
        yield printable(f"{found.file}:{found.span.line}: {found.severity}: {found.message}{code}")
        yield from (printable(f"{found.file}:{note.span.line}: note: {note.message}") for note in found.notes)


def _summary(outcome: Outcome, policies: Sequence[Policy]) -> Iterator[str]:
    analyses = [verdict for verdict in outcome.verdicts if verdict.kind == "analysis"]
    trusted = [verdict for verdict in outcome.verdicts if verdict.kind == "mechanism"]
    if analyses:
        rows = [(item.fullname, _units(item), item.declared, item.proved or "not proved") for item in analyses]
        yield from (*text_table(("Analysis", "Unit", "Declared", "Proved"), rows), "")
    if trusted:
        places = [(item.fullname, f"{item.file}:{item.line}", item.declared) for item in trusted]
        yield from (*text_table(("Trusted mechanism", "Where", "Stated cost, not checked"), places), "")
    if outcome.declarations:
        places = [(item.fullname, f"{item.file}:{item.line}", item.reason) for item in outcome.declarations]
        yield from (*text_table(("Declared public", "Where", "Stated reason, not checked"), places), "")
    yield from (f"Policy: {policy}" for policy in policies)
    files = counted(outcome.files, "file")
    if errors := outcome.errors:
        code = next((error.code for error in errors if error.code in MEANINGS), None)
        failed = counted(len({error.file for error in errors}), "file")
        advice = f". For help: typedp explain {code}" if code else ""
        yield f"Found {counted(len(errors), 'error')} in {failed} (checked {files}){advice}"
    elif analyses:
        yield f"Success: proved {counted(len(analyses), 'analysis', 'analyses')} (checked {files})"
    else:
        yield f"Success: no errors, but no analysis either (checked {files})"


def _units(verdict: Verdict) -> str:
    columns = f" ({', '.join(verdict.users)})" if verdict.users else ""
    return ", ".join(unit + columns * (unit == "user") for unit in verdict.units) or "its caller's"


def as_json(outcome: Outcome, policies: Sequence[Policy] = ()) -> Iterator[str]:
    """As in mypy, a note on the error's own line is its hint, and any other note is a line of its own."""

    def line(found: Diagnostic, span: Span, message: str, hint: str | None, severity: str) -> str:
        text = {"message": message, "hint": hint, "code": found.code, "severity": severity}
        return json.dumps({"file": found.file, **span._asdict(), **text})

    for found in outcome.diagnostics:
        hint = "\n".join(note.message for note in found.notes if note.span.line == found.span.line)
        yield line(found, found.span, found.message, hint or None, found.severity)
        others = (note for note in found.notes if note.span.line != found.span.line)
        yield from (line(found, note.span, note.message, None, "note") for note in others)


def as_github(outcome: Outcome, policies: Sequence[Policy] = ()) -> Iterator[str]:
    for found in outcome.diagnostics:
        fields = {
            "file": Path(found.file).as_posix(),
            "line": found.span.line,
            "col": _column(found.file, *found.span[:2]),
        }
        fields["title"] = f"typedp {found.code or found.severity}"
        place = ",".join(f"{name}={_escaped(str(value), '%:,')}" for name, value in fields.items())
        level = "error" if found.severity == "error" else "notice"
        yield f"::{level} {place}::{_escaped(_with_notes(found), '%')}"
    # The runner obeys "::" at the start of a line and "##[" anywhere in one, and a file can have any name.
    yield from (line.replace("::", ": :").replace("##[", "## [") for line in _summary(outcome, policies))


def _escaped(text: str, marks: str) -> str:
    return "".join(f"%{ord(mark):02X}" if mark in f"{marks}\r\n" else printable(mark) for mark in text)


def _with_notes(found: Diagnostic) -> str:
    return "\n".join([found.message, *(f"line {note.span.line}: {note.message}" for note in found.notes)])


def as_sarif(outcome: Outcome, policies: Sequence[Policy] = ()) -> Iterator[str]:
    from importlib.metadata import version

    meanings: dict[str, str] = {code: meaning for code, meaning in MEANINGS.items()}  # noqa: C416 - widens the keys
    for found in outcome.diagnostics:
        meanings.setdefault(found.code or "misc", f"mypy's error {found.code or 'misc'}")
    rules = [_rule(code, meaning) for code, meaning in meanings.items()]
    results = [
        {
            "ruleId": found.code or "misc",
            "ruleIndex": list(meanings).index(found.code or "misc"),
            "level": found.severity,
            "message": {"text": _with_notes(found)},
            "locations": [_location(found.file, found.span)],
            "relatedLocations": [
                {"id": index, **_location(found.file, note.span), "message": {"text": note.message}}
                for index, note in enumerate(found.notes)
            ],
        }
        for found in outcome.diagnostics
    ]
    driver = {"name": "typedp", "version": version("typedp"), "rules": rules}
    run = {"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    yield json.dumps({"$schema": schema, "version": "2.1.0", "runs": [run]}, indent=2)


def _rule(code: str, meaning: str) -> dict[str, object]:
    """With the fields that GitHub requires. It allows a full description 1,024 characters."""
    if code in MEANINGS:
        page = section_of(code).partition("\n")[2].strip()
        full = " ".join(page.partition("\n\n")[0].split())
    else:
        page = full = f"{meaning}. It fails the check because a proof could rest on the code that it is about."
    markdown = re.sub(r"^```python.*$", "```python", page, flags=re.MULTILINE)
    return {
        "id": code,
        "shortDescription": {"text": meaning},
        "fullDescription": {"text": shortened(full, 1000)},
        "help": {"text": as_plain_text(page), "markdown": markdown},
    }


def _column(file: str, line: int, offset: int) -> int:
    """mypy counts the bytes of UTF-8 from 0. SARIF and GitHub count characters from 1."""
    linecache.checkcache(file)
    text = linecache.getline(file, line).encode("utf-8", "replace")
    return len(text[: max(offset, 0)].decode(errors="ignore")) + max(offset - len(text), 0) + 1


def _location(file: str, span: Span) -> dict[str, object]:
    path = Path(file)
    uri = path.as_uri() if path.is_absolute() else quote(path.as_posix(), errors="surrogateescape")
    region = {"startLine": max(span.line, 1), "startColumn": _column(file, span.line, span.column)}
    if span.end_line is not None and span.end_column is not None and span[2:] > span[:2]:
        region |= {"endLine": span.end_line, "endColumn": _column(file, span.end_line, span.end_column)}
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


FORMATS: dict[str, Callable[[Outcome, Sequence[Policy]], Iterator[str]]] = {
    "text": as_text,
    "json": as_json,
    "github": as_github,
    "sarif": as_sarif,
}
