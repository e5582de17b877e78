"""Schemas: the names and types of a table's columns."""

import sys
from dataclasses import dataclass
from typing import Any, ClassVar, Self, get_args, get_origin

from typedp.core.annotations import unaliased
from typedp.core.written import Unresolved, evaluated, types_in, written_annotations
from typedp.primitives.tables.columns import Col
from typedp.primitives.tables.expressions import named
from typedp.primitives.tables.kinds import KIND_OF_TYPE, Kind


@dataclass(frozen=True)
class Field:
    name: str  # the attribute, and the column's name inside an engine
    source: str  # the column's name in the owner's file or frame
    kind: Kind


@dataclass(frozen=True)
class _Source:
    name: str | None = None
    is_user: bool = False


def column(name: str | None = None, *, user: bool = False) -> Any:
    """Give a column's name in the data, where it is not the attribute's: `hours: Col[int] = column("hours/week")`.

    With `user=True`, the schema loads only as a UserTable on this column. Several such columns make one compound id.
    """
    if name is not None and not isinstance(name, str):
        raise TypeError(f"column takes the column's name as text, not {type(name).__name__}")
    if not isinstance(user, bool):
        raise TypeError(f"user is True or False, not {type(user).__name__}")
    return _Source(name, user)


class Schema:
    """Subclass this and annotate each column as `Col[int]`, `Col[float]`, `Col[str]`, `Col[bool]`,
    `Col[date]` or `Col[datetime]`. A subclass of a schema has its columns too.
    """

    _fields: ClassVar[tuple[Field, ...]] = ()
    _user_columns: ClassVar[tuple[str, ...]] = ()

    @classmethod
    def _exactly(cls, row: Self, /) -> Self:
        """For type checkers: see `ThisTablesSchema`."""
        return row

    def __init_subclass__(cls) -> None:
        found: dict[str, Field] = {}
        inherited = [field for base in cls.__bases__ if issubclass(base, Schema) for field in base._fields]
        for field in (*inherited, *_declared_fields(cls)):
            earlier = found.get(field.name, field)
            if earlier.kind != field.kind:
                raise TypeError(f"{cls.__name__}.{field.name} is declared as both {earlier.kind} and {field.kind}")
            found[field.name] = field
        cls._fields = tuple(found.values())
        cls._user_columns = _user_columns(cls)
        for field in cls._fields:
            setattr(cls, field.name, Col(named(field.name, field.kind), cls))


def fields(schema: type[Schema]) -> tuple[Field, ...]:
    """The columns of a schema, in the order of their declaration."""
    if not (isinstance(schema, type) and issubclass(schema, Schema)):
        shown = schema.__name__ if isinstance(schema, type) else f"an instance of {type(schema).__name__}"
        raise TypeError(f"A schema is a subclass of dp.Schema, not {shown}")
    if not schema._fields:
        raise TypeError(f"{schema.__name__} has no columns. Declare them like this: age: dp.Col[int]")
    return schema._fields


def user_text(schema: type[Schema]) -> str:
    """The declared user, as in "patient" or "day+patient". Empty if there is none."""
    return "+".join(schema._user_columns)


def _user_columns(schema: type[Schema]) -> tuple[str, ...]:
    """A subclass passes for its bases, so it must protect whom they protect."""
    own = tuple(sorted(name for name, value in vars(schema).items() if isinstance(value, _Source) and value.is_user))
    declared = {own, *(base._user_columns for base in schema.__bases__ if issubclass(base, Schema))} - {()}
    if len(declared) > 1:
        both = " and ".join(sorted(map("+".join, declared)))
        raise TypeError(f"{schema.__name__} would have two users, {both}. A subclass keeps the user of its base")
    columns = next(iter(declared), ())
    for field in schema._fields:
        if len(columns) > 1 and field.name in columns and field.kind == "float":
            raise TypeError(f"{schema.__name__}.{field.name} is part of a compound id, so it cannot be a float")
    return columns


def _declared_fields(schema: type) -> list[Field]:
    annotations = written_annotations(schema)
    for name, value in vars(schema).items():
        if isinstance(value, _Source) and name not in annotations:
            raise TypeError(f"{schema.__name__}.{name} needs an annotation, such as dp.Col[int]")
    declared = []
    for name, written in annotations.items():
        label = f"{schema.__name__}.{name}"
        annotation = _resolve(written, schema)
        if ClassVar in (annotation, get_origin(annotation)):
            continue
        cell = unaliased(get_args(annotation)[0]) if get_origin(annotation) is Col else annotation
        if isinstance(cell, Unresolved):
            raise TypeError(
                f"The annotation of {label} cannot be read at run time: name '{cell.__name__}' is not defined"
            )
        if get_origin(annotation) is not Col or cell not in KIND_OF_TYPE:
            raise TypeError(
                f"{label} must be annotated as dp.Col of int, float, str, bool, date or datetime. "
                "Any column may hold nulls"
            )
        if name.startswith("_"):
            raise TypeError(f'{label} starts with an underscore. Rename it and add = dp.column("{name}")')
        source = vars(schema).get(name, _Source())
        if not isinstance(source, _Source):
            raise TypeError(f'{label} can only be assigned dp.column("its name in the data")')
        declared.append(Field(name, name if source.name is None else source.name, KIND_OF_TYPE[cell]))
    return declared


def _resolve(annotation: object, schema: type) -> Any:
    """Evaluate a postponed annotation where its class was written, but not among the class's own columns."""
    frame = sys._getframe()
    while frame.f_back and frame.f_globals.get("__name__") != schema.__module__:
        frame = frame.f_back
    return unaliased(evaluated(annotation, frame.f_globals, {**frame.f_locals, **types_in(schema)}))
