"""Finding a schema's columns among the names in the data."""

from collections.abc import Sequence
from difflib import get_close_matches

from typedp.core.errors import InputError
from typedp.loading.files.delimited import plain_name
from typedp.loading.files.text import shown
from typedp.primitives.tables.schema import Field


def matches(names: Sequence[str], fields: Sequence[Field]) -> dict[Field, list[int]]:
    """The positions that each field could have. An exact name wins over one that differs in case or spaces."""
    exact = {field.source for field in fields}
    plain = [None if name in exact else plain_name(name) for name in names]
    found = {}
    for field in fields:
        wanted = plain_name(field.source)
        found[field] = [at for at, name in enumerate(names) if name == field.source] or [
            at for at, name in enumerate(plain) if name and name == wanted
        ]
    return found


def positions(names: Sequence[str], fields: Sequence[Field], where: str) -> dict[Field, int]:
    found = matches(names, fields)
    if absent := [field for field in fields if not found[field]]:
        raise InputError(f"{where} {describe_absent(names, absent)}")
    for field, candidates in found.items():
        if len(candidates) > 1:
            raise InputError(
                f"{where} has {len(candidates)} columns that could be {field.source!r}: "
                f"numbers {', '.join(str(at + 1) for at in candidates[:5])}. Rename all but one"
            )
    return {field: candidates[0] for field, candidates in found.items()}


def describe_absent(names: Sequence[str], absent: Sequence[Field]) -> str:
    wanted = ", ".join(repr(field.source) for field in absent)
    present = ", ".join(map(shown, names[:30])) + (", ..." if len(names) > 30 else "")
    close = get_close_matches(absent[0].source, [name for name in names[:1000] if len(name) < 100], n=1)
    hint = f"dp.column({close[0]!r})" if close else 'dp.column("...")'
    return (
        f"has no column {wanted}. It has {present or 'none'}. "
        f"If {absent[0].name} has another name there, declare it with = {hint}"
    )
