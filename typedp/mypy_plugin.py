"""In a checkout, stands in for the `mypy_plugin/` folder, which wheels ship under this name."""

from importlib import import_module
from pathlib import Path

__path__ = [str(Path(__file__).resolve().parent.parent / "mypy_plugin")]

plugin = import_module(f"{__name__}.hooks.dispatch").plugin
