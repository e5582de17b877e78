"""Turning the analyst's function into bytes, without running it."""

import dis
import io
import marshal
import os
import sys
import threading
import types
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from typedp.core.errors import PrivacyError
from typedp.untrusted.confinement import installed_folders

MAX_SOURCE_BYTES = 2**20
# Parts that a package imports on first use, which would otherwise happen within each call's deadline.
_LAZY_PARTS = {"numpy": ("numpy.ma", "numpy.random")}
_registry = threading.Lock()  # cloudpickle keeps one list of the modules that it copies


@dataclass(frozen=True)
class Packed:
    code: bytes
    name: str | None
    """The function's name, if `code` is a compiled file. Otherwise `code` is a pickle."""
    imports: tuple[str, ...]
    """Installed modules that are worth importing once, ahead of the calls."""


def pack_file(reference: str) -> Packed:
    path, _, name = reference.rpartition(":")
    if not path or not name.isidentifier():
        raise ValueError(f'A function in a file is named as "file.py:name", not {reference!r}')
    with open(path, "rb") as file:
        source = file.read(MAX_SOURCE_BYTES + 1)
    if len(source) > MAX_SOURCE_BYTES:
        raise ValueError(f"{path} is longer than {MAX_SOURCE_BYTES:,} bytes")
    try:
        code = compile(source, os.path.basename(path), "exec", dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise ValueError(f"{path} is not valid Python: {error}") from None
    return Packed(marshal.dumps(code), name, _worth_importing(set(_imports_of(code))))


def pack_object(value: object, subject: str) -> Packed:
    """Pickle `value`. What it uses from modules that are not installed is copied, since no call can see their files."""
    cloudpickle = import_module("cloudpickle")
    installed = tuple(os.path.join(folder, "") for folder in installed_folders())
    imports: set[str] = set()
    copied: list[types.ModuleType] = []

    def note(name: object) -> None:
        if not isinstance(name, str) or name == "__main__" or (module := sys.modules.get(name)) is None:
            return
        if (getattr(module, "__file__", None) or installed[0]).startswith(installed):
            imports.add(name)
        elif module.__name__ not in cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(module)
            copied.append(module)

    class Pickler(cloudpickle.Pickler):  # type: ignore[name-defined,misc]
        def reducer_override(self, part: Any) -> Any:
            if isinstance(part, types.CodeType):
                imports.update(_imports_of(part))
            else:
                note(part.__name__ if isinstance(part, types.ModuleType) else getattr(part, "__module__", None))
            return super().reducer_override(part)

    with _registry, io.BytesIO() as stream:
        try:
            Pickler(stream).dump(value)
        except PrivacyError:
            raise PrivacyError(f"{subject} holds private data or a budget. A call may see only its own rows") from None
        except Exception as error:
            raise TypeError(
                f"{subject} cannot be sent to another process, together with the globals that it uses: {error}"
            ) from None
        finally:
            for module in copied:
                cloudpickle.unregister_pickle_by_value(module)
        return Packed(stream.getvalue(), None, _worth_importing(imports))


def _imports_of(code: types.CodeType) -> Iterator[str]:
    package = ""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "IMPORT_NAME":
            yield (package := instruction.argval)
        elif instruction.opname == "IMPORT_FROM":
            yield f"{package}.{instruction.argval}"
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _imports_of(constant)


def _worth_importing(names: set[str]) -> tuple[str, ...]:
    lazy = {part for name in names for part in _LAZY_PARTS.get(name.partition(".")[0], ())}
    return tuple(sorted(name for name in names | lazy if "__main__" not in name))
