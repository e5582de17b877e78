"""Living beside other plugins. mypy gives each hook to the first that asks for it, which must not cost a proof."""

from __future__ import annotations

import gc
import io
from collections.abc import Callable
from importlib.machinery import PathFinder
from typing import Any

from mypy.build import load_plugins_from_config
from mypy.config_parser import parse_config_file
from mypy.errors import Errors
from mypy.nodes import MypyFile
from mypy.options import Options
from mypy.plugin import Plugin, ReportConfigContext
from mypy.plugins.default import DefaultPlugin

from .. import names
from ..constants.modules import is_installed

_HOOKS = [name for name in vars(Plugin) if name.startswith("get_") and "_hook" in name]
_Hook = Callable[[Any], Any] | None


class Confined(Plugin):
    """Another plugin, without a say on typedp's names. On any other name, `ours` has the first say."""

    def __init__(self, other: Plugin, ours: Plugin) -> None:
        super().__init__(other.options)
        self.other, self.ours = other, ours

    def set_modules(self, modules: dict[str, MypyFile]) -> None:
        self.other.set_modules(modules)

    def report_config_data(self, ctx: ReportConfigContext) -> Any:
        return self.other.report_config_data(ctx)

    def get_additional_deps(self, file: MypyFile) -> list[tuple[int, str, int]]:
        return self.other.get_additional_deps(file)

    def get_additional_indirect_deps(self, file: MypyFile) -> set[str]:
        return self.other.get_additional_indirect_deps(file)


def _confined(hook: str) -> Callable[[Confined, str], _Hook]:
    def find(plugin: Confined, fullname: str) -> _Hook:
        if names.in_library(fullname) or getattr(plugin.ours, hook)(fullname) is not None:
            return None
        found: _Hook = getattr(plugin.other, hook)(fullname)
        return found

    return find


for _hook in _HOOKS:
    setattr(Confined, _hook, _confined(_hook))


def confine_others(ours: Plugin) -> list[Plugin] | None:
    """Confine the plugins that are chained with ours, and list them. mypy does not show a plugin its chain."""
    for chain in gc.get_referrers(ours):
        if type(chain) is list and isinstance(chain[-1], DefaultPlugin):
            chain[:-1] = [
                plugin if isinstance(plugin, Confined | type(ours)) else Confined(plugin, ours) for plugin in chain[:-1]
            ]
            return [plugin.other for plugin in chain if isinstance(plugin, Confined)]
    return None


def installed_plugins() -> tuple[list[Plugin], dict[str, str]]:
    """Those of the project's mypy settings, and their versions. A check runs none of the project's own code."""
    options, unheard = Options(), io.StringIO()
    parse_config_file(options, lambda: None, None, unheard, unheard)
    specs = {name: PathFinder.find_spec(name.partition(":")[0].partition(".")[0]) for name in options.plugins}
    options.plugins = [
        name
        for name, spec in specs.items()
        if spec
        and is_installed(spec.origin or "")
        and not (names.in_library(name) or ".py" in name[-3:] or "/" in name)
    ]
    return load_plugins_from_config(options, Errors(options), unheard)
