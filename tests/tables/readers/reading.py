from typedp.loading.tables.formats import read_file
from typedp.loading.tables.options import Options
from typedp.primitives.tables.schema import Field


def fields(text):
    """Fields from "age:int name:str"."""
    return [Field(name, name, kind) for name, kind in (item.split(":") for item in text.split())]


def read(folder, content, columns_and_kinds, **options):
    path = folder / "table.csv"
    path.write_bytes(content.encode(errors="surrogateescape"))
    return read_file(path, fields(columns_and_kinds), Options(**options)).rows()
