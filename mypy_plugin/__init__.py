"""The mypy plugin: types from formulas, and the verifier. It ships as `typedp.mypy_plugin`."""

from .hooks.dispatch import plugin

__all__ = ["plugin"]
