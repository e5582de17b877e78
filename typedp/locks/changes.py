"""What differs between a lock and the project, in words."""

from __future__ import annotations

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from difflib import SequenceMatcher
from typing import TypeVar

from typedp.locks.definitions import DIGEST
from typedp.locks.file import MODULE, Entry, Key, LockedRelease

T = TypeVar("T")

_FACTS = {
    "user": "the user column",
    "declared": "the declared cost",
    "proved": "the proved cost",
    "stated": "the stated cost",
    "trusts": "what it takes on trust",
    "arguments": "the public arguments",
}
_LONGEST = 100
_FURTHER_BOUNDS = re.compile(r" \((l2|linf|parts) [^;]*\)")


def subject(key: Key) -> str:
    if key.kind in ("analysis", "transform", "mechanism"):
        return f'the {key.kind} "{key.name}"'
    if key.kind == "public":
        return f'the dp.public of "{key.name}"'
    return f"the {key.kind} in " + (key.name.replace(MODULE, key.file) if MODULE in key.name else f'"{key.name}"')


def sentences(key: Key, old: Entry | None, new: Entry | None) -> list[str]:
    """Empty if the two agree."""
    if old is None or new is None:
        entry = old or new
        assert entry is not None
        shown = (f"{name}: {_short(text)}" for name, text in entry.facts.items() if name not in ("proved", "trusts"))
        facts = f" ({text})" if (text := "; ".join(shown)) else ""
        return [f"{subject(key)} {'is new' if old is None else f'is gone from {key.file}'}{facts}"]
    return [f"in {subject(key)}, {change}" for change in _changes(old, new)]


def _changes(old: Entry, new: Entry) -> list[str]:
    found = [
        _changed(_FACTS.get(name, f"the {name}"), before or "none", after or "none")
        for name, before, after in _differing(old.facts, new.facts)
    ]
    found += _release_changes(old.releases, new.releases)
    for was, now in _paired(old.limits, new.limits, str):
        found.append(
            _changed("a limit", was, now) if was and now else f"the limit {was or now} is {'gone' if was else 'new'}"
        )
    said = set()
    for name, before, after in _differing(old.constants, new.constants):
        if before is None or after is None:
            found.append(f"the proof {'no longer' if before else 'now'} reads {name} = {_short(before or after or '')}")
        else:
            found += _value_changes(f"the constant {name}", before, after)
        said.update(name.split("."))
    return found + code_changes(old.code, new.code, said)


def code_changes(old: Mapping[str, str], new: Mapping[str, str], said: set[str] | None = None) -> list[str]:
    """`said` are the names whose values need no second sentence."""
    found, groups = [], dict[str, list[str]]()
    for label, before, after in _differing(old, new):
        if label.rpartition(":")[2] in (said or ()):
            continue
        if before and after and not before.startswith(DIGEST) and not after.startswith(DIGEST):
            found += _value_changes(label, before, after)
        else:
            form = (
                "the code of {} changed" if before and after else "it no longer uses {}" if before else "it now uses {}"
            )
            groups.setdefault(form, []).append(label)
    return found + [form.format(", ".join(labels)) for form, labels in groups.items()]


def _value_changes(name: str, before: str, after: str) -> list[str]:
    """Field by field, where both are records or dicts of the same form."""
    (form, old), (other_form, new) = _fields(before), _fields(after)
    if not old or (form, list(old)) != (other_form, list(new)):
        return [_changed(name, before, after)]
    found = (_value_changes(name + part, old[part], new[part]) for part in old if old[part] != new[part])
    return [text for texts in found for text in texts] or [_changed(name, before, after)]


def _fields(text: str) -> tuple[str, dict[str, str]]:
    with suppress(SyntaxError, ValueError, RecursionError):
        match ast.parse(text, mode="eval").body:
            case ast.Call(func=kind, args=[], keywords=fields) if ast.unparse(kind) != "member":
                return ast.unparse(kind), {f".{item.arg}": ast.unparse(item.value) for item in fields}
            case ast.Dict(keys=keys, values=values) if all(keys):
                pairs = zip(filter(None, keys), values, strict=True)
                return "dict", {f"[{ast.unparse(key)}]": ast.unparse(value) for key, value in pairs}
    return "", {}


def _release_changes(old: Sequence[LockedRelease], new: Sequence[LockedRelease]) -> Iterator[str]:
    for before, after in _paired(old, new, lambda release: release.call):
        if before and after:
            if len(mains := dict.fromkeys(_FURTHER_BOUNDS.sub("", item.bound) for item in (before, after))) > 1:
                before, after = (item._replace(bound=main) for item, main in zip((before, after), mains, strict=True))
            parts = zip(("the bound of", "the cost of", "the number of runs of"), before[1:], after[1:], strict=True)
            found = [_changed(f"{what} {after.call}", was, now) for what, was, now in parts if was != now]
            yield from found or [_changed("a release", before.call, after.call)]
        elif item := before or after:
            yield f"the release {item.call} is {'gone' if before else 'new'} (bound {item.bound}; {item.cost})"


def _paired(old: Sequence[T], new: Sequence[T], call: Callable[[T], str]) -> Iterator[tuple[T | None, T | None]]:
    """Those that differ. Of the calls of one function, the two that are most alike are taken for the same one."""
    gone, come = list((Counter(old) - Counter(new)).elements()), list((Counter(new) - Counter(old)).elements())
    pairs = [(before, after) for before in gone for after in come if _callee(call(before)) == _callee(call(after))]
    for before, after in sorted(pairs, key=lambda pair: -SequenceMatcher(None, call(pair[0]), call(pair[1])).ratio()):
        if before in gone and after in come:
            gone.remove(before)
            come.remove(after)
            yield before, after
    yield from (*((item, None) for item in gone), *((None, item) for item in come))


def _callee(call: str) -> list[str]:
    return re.findall(r"(\w+)\(", call)[:1]


def _differing(old: Mapping[str, str], new: Mapping[str, str]) -> Iterator[tuple[str, str | None, str | None]]:
    return ((name, old.get(name), new.get(name)) for name in {**new, **old} if old.get(name) != new.get(name))


def _changed(what: str, before: str, after: str) -> str:
    """Of two long texts, the part where they start to differ."""
    if max(len(before), len(after)) > _LONGEST:
        start = next((at for at, pair in enumerate(zip(before, after, strict=False)) if pair[0] != pair[1]), None)
        if (start := (min(len(before), len(after)) if start is None else start) - _LONGEST // 2) > 0:
            before, after = f"…{before[start:]}", f"…{after[start:]}"
    return f"{what} changed from {_short(before)} to {_short(after)}"


def _short(text: str) -> str:
    return text if len(text) <= _LONGEST else f"{text[: _LONGEST - 1]}…"
