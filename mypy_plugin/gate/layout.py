"""Which file each import would load. Python's own finders say so, and no module is run. docs/ci.md has the order."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from importlib import invalidate_caches
from importlib.machinery import ModuleSpec, PathFinder
from itertools import islice
from pathlib import Path

from ..constants.modules import is_installed
from .inventory import Import, Inventory

_PROJECT_MARKS = ("pyproject.toml", "setup.py", "setup.cfg", ".git")
_SMALL_PACKAGE = 200

InventoryOf = Callable[[str], Inventory]


@dataclass(frozen=True)
class Roots:
    first: tuple[str, ...]
    """Searched before what is installed, as a script's folder is."""
    last: tuple[str, ...]
    """Searched for what is not installed."""

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: object = None) -> ModuleSpec | None:
        """For the end of `sys.meta_path`."""
        return PathFinder.find_spec(name, self.last) if path is None else None

    def resolve(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        """`path` is that of the module's package."""
        # By its last part, since a namespace package looks for its parent among the imported modules.
        spec = PathFinder.find_spec(name.rpartition(".")[2], [*self.first, *sys.path] if path is None else path)
        later = [finder for finder in sys.meta_path[sys.meta_path.index(PathFinder) + 1 :] if type(finder) is not Roots]
        return spec or next(filter(None, (finder.find_spec(name, path) for finder in (*later, self))), None)


@dataclass(eq=False, repr=False)
class Program:
    """Files that can be checked together, and what they import."""

    roots: Roots
    entries: dict[str, str] = field(default_factory=dict)
    """The given files, by the names of their modules."""
    imported: dict[str, str] = field(default_factory=dict)
    """The files, and folders without `__init__.py`, that are read with them."""
    libraries: set[str] = field(default_factory=set)
    """Modules that exist, and are left to mypy."""

    @property
    def modules(self) -> dict[str, str]:
        """mypy reads a file under one name only. That is the name by which it is imported."""
        names: dict[str, tuple[str, str]] = {}
        for name, path in (*self.imported.items(), *self.entries.items()):
            names.setdefault(os.path.realpath(path), (name, path))
        return dict(names.values())

    def admits(self, other: Program) -> bool:
        paths = {name: os.path.realpath(path) for name, path in (self.imported | self.entries).items()}
        names = {paths[name]: name for name in self.imported}
        real = {name: os.path.realpath(path) for name, path in (other.imported | other.entries).items()}
        return (
            self.roots == other.roots
            and all(paths.get(name, path) == path for name, path in real.items())
            and all(names.get(real[name], name) == name for name in other.imported)
        )


def programs(files: Sequence[str], inventory_of: InventoryOf) -> list[Program]:
    """Files from different roots are kept apart, so that each `import common` finds its own neighbour."""
    invalidate_caches()
    finders = cache(lambda roots: _Finder(roots, inventory_of))
    tops = {item.module.partition(".")[0] for file in files for item in inventory_of(file).imports if not item.level}
    found: list[Program] = []
    for file in files:
        name, roots = locate(file, inventory_of(file).imports, tops)
        own = finders(roots).program(name, file)
        if (host := next((program for program in found if program.admits(own)), None)) is None:
            found.append(own)
        else:
            host.entries |= own.entries
            host.imported |= own.imported
            host.libraries |= own.libraries
    return found


def locate(file: str, imports: Sequence[Import], tops: set[str]) -> tuple[str, Roots]:
    """The name of a file's module, and where its imports are found. `tops` are the first words of known imports."""
    path = Path(os.path.abspath(file))
    marked = (folder for folder in path.parents if any(os.path.exists(folder / mark) for mark in _PROJECT_MARKS))
    project, here = next(marked, Path.cwd()), Path.cwd()
    bases = list(dict.fromkeys([project / "src", here / "src", project, here]))
    # A folder without __init__.py is a package inside another, or if an import takes it for one.
    chain = list(_packages_above(path))
    root = max((folder for folder in chain if (folder / "__init__.py").is_file()), key=chain.index, default=None)
    root = path.parent if root is None else root.parent
    depth = max((item.level for item in imports), default=0)
    is_relative = depth > len(path.parent.relative_to(root).parts)
    above = [base for base in bases if base in root.parents and base in (folder.parent for folder in chain)]
    last = tuple(str(base) for base in bases if base.is_dir())
    for base in [*above, *(folder.parent for folder in chain[depth - 1 : depth] if is_relative)]:
        parts = path.relative_to(base).parts
        roots = Roots(tuple(dict.fromkeys([str(base if is_relative else root), str(here)])), last)
        if len(parts) > depth and (is_relative or (parts[0] in tops and _holds(roots, base / parts[0]))):
            return _module_name(path, base), roots
    return _module_name(path, root), Roots(tuple(dict.fromkeys([str(root), str(here)])), last)


def _packages_above(path: Path) -> Iterator[Path]:
    for folder in path.parents:
        if not folder.name.isidentifier():
            return
        yield folder


def _module_name(path: Path, root: Path) -> str:
    parts = path.relative_to(root).with_suffix("").parts
    return ".".join(parts[:-1] if parts[-1] == "__init__" and len(parts) > 1 else parts)


def _holds(roots: Roots, package: Path) -> bool:
    spec = None if package.name in sys.stdlib_module_names else roots.resolve(package.name, None)
    return spec is not None and str(package) in list(spec.submodule_search_locations or ())


class _Finder:
    def __init__(self, roots: Roots, inventory_of: InventoryOf) -> None:
        self._roots, self._inventory_of = roots, inventory_of
        self._specs: dict[str, ModuleSpec | None] = {}
        self._read: dict[str, bool] = {}

    def program(self, name: str, file: str) -> Program:
        program = Program(self._roots, {name: file})
        pending, seen = [*_with_parents(name.rpartition(".")[0]), *self._imports(name, file)], set()
        while pending:
            if (module := pending.pop()) in seen:
                continue
            seen.add(module)
            if (spec := self._spec(module)) is None:
                continue
            path = spec.origin or next(iter(spec.submodule_search_locations or ()), "")
            if not self._is_read(module, path):
                program.libraries.add(module)
            elif spec.origin is None:
                program.imported[module] = path
            elif not self._inventory_of(path).fatal:
                program.imported[module] = path
                pending += self._imports(module, path)
        if name in program.imported and not os.path.samefile(program.imported[name], file):
            program.entries = {f"__{name}__": file}
        return program

    def _imports(self, name: str, path: str) -> Iterator[str]:
        package = name.split(".") if Path(path).stem == "__init__" else name.split(".")[:-1]
        for item in self._inventory_of(path).imports:
            if item.level <= len(package):
                start = package[: len(package) + 1 - item.level] if item.level else []
                module = ".".join(filter(None, [*start, item.module]))
                yield from (*_with_parents(module), *(f"{module}.{member}" for member in item.members))

    def _spec(self, name: str) -> ModuleSpec | None:
        if name not in self._specs:
            parent = name.rpartition(".")[0]
            package = self._spec(parent) if parent else None
            if name == "typedp" or name in sys.stdlib_module_names:
                self._specs[name] = None
            elif not parent:
                self._specs[name] = self._roots.resolve(name, None)
            else:
                path = list(package.submodule_search_locations or ()) if package else []
                self._specs[name] = self._roots.resolve(name, path) if path else None
        return self._specs[name]

    def _is_read(self, name: str, path: str) -> bool:
        """The project's own code is. A library is if it uses typedp; mypy follows one with py.typed by itself."""
        if not path.endswith(".py") and not os.path.isdir(path):
            return False
        if (top := name.partition(".")[0]) not in self._read:
            spec = self._spec(top)
            places = [Path(place) for place in (spec and spec.submodule_search_locations) or [path]]
            files = (file for place in places for file in (place.rglob("*.py") if place.is_dir() else [place]))
            if any(str(place.parent) in (*self._roots.first, *self._roots.last) for place in places):
                self._read[top] = True
            elif any(is_installed(str(place)) and (place / "py.typed").is_file() for place in places):
                self._read[top] = False
            elif len(few := list(islice(files, _SMALL_PACKAGE + 1))) <= _SMALL_PACKAGE:
                self._read[top] = any(not is_installed(str(file)) or _uses_typedp(file) for file in few)
            else:
                self._read[top] = False
        return self._read[top] or _uses_typedp(Path(path))


def _uses_typedp(file: Path) -> bool:
    return file.is_file() and b"typedp" in file.read_bytes()


def _with_parents(name: str) -> list[str]:
    parts = name.split(".") if name else []
    return [".".join(parts[:length]) for length in range(1, len(parts) + 1)]
