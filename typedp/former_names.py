"""A pickle names the module of each class and function in it. This keeps those names valid after a move.

They exist at run time only, so a type checker refuses a program that imports them.
"""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# The released modules, by package. Each answers for every public name, so those may move freely.
_RELEASED = {
    "algebra": "conversion",
    "core": "allowance analysis budget costs errors mechanism norms private receipt sensitive stack transform units",
    "graphs": "degree_fit generator graph mechanisms readers.load",
    "learn": "clustering components features regression synthetic_table",
    "mechanisms": "above_threshold estimate exponential gaussian generalized_exponential laplace "
    "margin median planning randomized_response tails",
    "noise": "choice coins gaussian laplace student",
    "report": "writing",
    "stats": "aggregates distributions measures",
    "streams": "batch online tree",
    "tables": "columns engines.polars_frame groups public_table readers.load schema table tree user_table vectors",
    "testing": "auditing marking peeking replaying running",
    "untrusted": "blocks confinement mapping program",
}
_MODULES = {
    f"typedp.{package}.{module}".rsplit(".", up)[0]
    for package, modules in _RELEASED.items()
    for module in modules.split()
    for up in range(module.count(".") + 2)
}
# A private class or function that pickles hold is added here when it moves.
_MOVED = {
    "core.private.Bound": "contracts.bounds.Bound",
    "learn.features.Box": "stats.features.Box",
    "mechanisms.estimate._KeptIntervals": "accuracy.estimate._KeptIntervals",
    "mechanisms.tails.gaussian_margin": "accuracy.tails.gaussian_margin",
    "mechanisms.tails.laplace_margin": "accuracy.tails.laplace_margin",
    "streams.tree.NodeNoise": "accuracy.totals.NodeNoise",
    "tables.engines.polars_frame.PolarsFrame": "primitives.tables.engines.polars_frame.PolarsFrame",
    "tables.schema.Field": "primitives.tables.schema.Field",
    "tables.tree.Node": "primitives.tables.expressions.Expression",
}


class _Hook:
    """Imports a module that is gone as an empty one, and lets each listed module answer for the names that left it."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: object = None) -> ModuleSpec | None:
        if name not in _MODULES:
            return None
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]
        spec = next(filter(None, (finder.find_spec(name, path) for finder in later)), None)
        spec = spec or ModuleSpec(name, None, is_package=True)
        spec.loader, spec.loader_state = self, spec.loader  # type: ignore[assignment]
        return spec

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        spec = module.__spec__
        assert spec is not None
        spec.loader = module.__loader__ = spec.loader_state
        if spec.loader is not None:
            spec.loader.exec_module(module)
        vars(module).setdefault("__getattr__", partial(_moved, spec.name))


def _moved(module: str, name: str) -> object:
    if (path := _MOVED.get(f"{module}.{name}".removeprefix("typedp."))) is not None:
        home, _, current = f"typedp.{path}".rpartition(".")
        return getattr(import_module(home), current)
    if module.count(".") > 1 and not name.startswith("_"):
        for package in map(import_module, (".".join(module.split(".")[:2]), "typedp")):
            if name in getattr(package, "__all__", ()):
                return getattr(package, name)
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


sys.meta_path.insert(0, _Hook())
