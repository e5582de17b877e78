"""Loading a data file as a parameter's annotation says."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from typing import Any, cast, get_args, get_origin, get_type_hints

from typedp.cli import Misuse
from typedp.cli.value_parsing import parse_value
from typedp.contracts.shapes import Shape, slots_of
from typedp.contracts.units import UNITS
from typedp.core.annotations import class_of
from typedp.core.errors import InputError
from typedp.loading.files.notices import loading
from typedp.loading.graphs import parsed
from typedp.loading.graphs.load import read_graph
from typedp.loading.tables.load import read_table
from typedp.loading.tables.options import Options
from typedp.primitives.graphs.graph import Graph
from typedp.primitives.tables.joins import PublicTable
from typedp.primitives.tables.schema import Schema, fields, user_text
from typedp.primitives.tables.table import Table
from typedp.primitives.tables.user_table import UserTable
from typedp.report.formatting import printable

_TABLE_OPTIONS = {**get_type_hints(Options), "missing": Sequence[str]}
_GRAPH_TEXTS = ("labels", "nodes", "attributes", "edge_schema", "node_schema", "merge")
_GRAPH_OPTIONS = {**get_type_hints(parsed.Options), **dict.fromkeys(_GRAPH_TEXTS, str)}
_NAMED_OPTION = re.compile(rf"(?<![\w'\"-])({'|'.join({**_TABLE_OPTIONS, **_GRAPH_OPTIONS})})=(\(.*?\)|\[.*?\])?")
_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": " "}


@dataclass
class DataFile:
    parameter: str
    kind: type
    schema: type[Schema] | None = None
    unit: str | None = None
    path: str = ""
    user: str | None = None
    options: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    def wanted_by(parameter: str, annotation: Any, shape: Shape) -> DataFile | None:
        """None for a public argument."""
        if (get_origin(annotation) or annotation) is PublicTable:
            wanted = DataFile(parameter, PublicTable, next(iter(get_args(annotation)), None))
        elif not (slots := slots_of(shape)):
            return None
        elif len({str(slot) for slot in slots}) > 1 or class_of(slots[0].info) not in (Table, UserTable, Graph):
            kinds = " or ".join(map(str, slots))
            raise Misuse(f'"{parameter}" takes a {kinds}, which no file can give. Call the analysis from another one')
        else:
            wanted = DataFile(
                parameter,
                class_of(slots[0].info),
                class_of(slots[0].schema) if slots[0].schema else None,
                slots[0].unit,
            )
        if wanted.kind is not Graph and not getattr(wanted.schema, "_fields", None):
            raise Misuse(f'The annotation of "{parameter}" names no schema with columns, so its file cannot be read')
        return wanted

    @property
    def known_options(self) -> Mapping[str, Any]:
        return _GRAPH_OPTIONS if self.kind is Graph else _TABLE_OPTIONS

    def load(self, *, alone: bool) -> object:
        """Say on standard error how the file was read, and what is in doubt."""
        prefix = "" if alone else f"{self.parameter}."
        try:
            with loading(warns=False) as notices:
                data = self._read()
        except InputError as error:
            raise Misuse(_with_flags(str(error), prefix)) from None
        name = "standard input" if self.path == "-" else self.path
        lines = [f"read {name} as {', '.join(notices.facts)}"] if notices.facts else []
        for line in lines + [f"warning: {doubt}" for doubt in notices.doubts]:
            print(printable(f"typedp: {_with_flags(line, prefix)}"), file=sys.stderr)
        return data

    def stand_in(self) -> object:
        if self.schema is None:
            return UNITS[self.unit or ""].marker
        return self.schema if self.user is None else getattr(self.schema, self.user)

    def _read(self) -> object:
        if self.schema is None:
            return read_graph(self.path, cast(Any, UNITS[self.unit or ""].marker), **self.options)
        if self.kind is PublicTable:
            columns = fields(self.schema)
            read_file = import_module("typedp.loading.tables.formats").read_file
            frame = read_file(self.path, columns, Options(**self.options))
            return PublicTable(frame.select(**{column.source: column.name for column in columns}), self.schema)
        user = {} if self.user is None else {"user": getattr(self.schema, self.user)}
        return read_table(self.path, self.schema, **user, **self.options)


def set_units(files: Sequence[DataFile], unit: str | None) -> None:
    graphs = [file for file in files if file.kind is Graph]
    for file in graphs:
        if file.unit is None and unit is None:
            raise Misuse(
                f'"{file.parameter}" may be under edge or node privacy. Choose with --unit edge or --unit node'
            )
        file.unit = file.unit or unit
    if unit is not None and not any(file.unit == unit for file in graphs):
        fixed = (
            f'"{graphs[0].parameter}" is under {graphs[0].unit} privacy' if graphs else "the analysis takes no graph"
        )
        raise Misuse(f"--unit {unit} does not apply: {fixed}")


def set_users(files: Sequence[DataFile], given: Sequence[str]) -> None:
    for file in files:
        if file.schema is not None and file.schema._user_columns and file.kind is not UserTable:
            raise Misuse(
                f"{file.schema.__name__} declares that its user is {user_text(file.schema)}, "
                f'so "{file.parameter}" must be a dp.UserTable to be read from a file'
            )
    tables = [file for file in files if file.kind is UserTable]
    if given and not tables:
        raise Misuse("--user needs a dp.UserTable parameter. In a dp.Table, each row is protected on its own")
    columns: dict[str | None, str] = {}
    for text in given:
        parameter, _, column = text.partition(".")
        key = parameter if column and any(file.parameter == parameter for file in tables) else None
        if key in columns:
            raise Misuse("--user is given twice. For several tables, write --user PARAMETER.COLUMN")
        columns[key] = text if key is None else column
    for file in tables:
        assert file.schema is not None
        known = fields(file.schema)
        choices = f"one of {', '.join(column.name for column in known)}"
        if (wanted := columns.get(file.parameter, columns.get(None))) is None:
            if file.schema._user_columns:
                continue
            raise Misuse(f'"{file.parameter}" is a UserTable. Say whose row each is with --user COLUMN, {choices}')
        names = [column.name for column in known if column.name == wanted]
        names = names or [
            column.name for column in known if _loose(wanted) in map(_loose, (column.name, column.source))
        ]
        if len(names) != 1:
            raise Misuse(f"--user {wanted} must be a column of {file.schema.__name__}: {choices}")
        if file.schema._user_columns not in ((), (names[0],)):
            declared = f"{file.schema.__name__} declares that its user is {user_text(file.schema)}"
            raise Misuse(f"{declared}, not {names[0]}. Leave --user out")
        file.user = names[0]


def set_options(files: Sequence[DataFile], given: Mapping[str, str], names: Mapping[str, object]) -> None:
    """`names` are those of the analysis's module, among which a graph's schemas are."""
    for key in sorted(given, key=lambda key: "." in key):  # an option for one file overrides an option for all
        parameter, _, name = key.rpartition(".")
        addressed = [file for file in files if parameter in ("", file.parameter)]
        if not addressed:
            raise Misuse(f"--read {key} addresses no data file")
        if not (takers := [file for file in addressed if name in file.known_options]):
            known = ", ".join(dict.fromkeys(option for file in addressed for option in file.known_options))
            raise Misuse(f"--read has no option {name!r} here. The options are {known}")
        text = _SEPARATORS.get(given[key], given[key]) if name == "separator" else given[key]
        for file in takers:
            file.options[name] = parse_value(f"--read {key}", text, file.known_options[name])
            if name.endswith("_schema"):
                file.options[name] = _schema_named(key, text, names)
            elif name == "merge" and ":" in text:
                file.options[name] = {column: rule for column, _, rule in (x.partition(":") for x in text.split(","))}


def _schema_named(key: str, name: str, names: Mapping[str, object]) -> object:
    schemas = {title: item for title, item in names.items() if isinstance(item, type) and issubclass(item, Schema)}
    if name not in schemas:
        known = ", ".join(title for title, item in schemas.items() if item is not Schema) or "none"
        raise Misuse(f"--read {key}={name} must name a schema in the file of the analysis, which has {known}")
    return schemas[name]


def _loose(name: str) -> str:
    return re.sub(r"[\s._-]", "", name).casefold()


def _with_flags(message: str, prefix: str) -> str:
    """A reader names its options as Python keywords."""

    def flag(match: re.Match[str]) -> str:
        items = re.sub(r"""[\s"']""", "", (match[2] or "")[1:-1])
        return f"--read {prefix}{match[1]}={'A,B,...' if items == '...' else items}"

    return _NAMED_OPTION.sub(flag, message)
