"""The mypy plugin: types from formulas, and the verifier. It ships as `typedp.mypy_plugin`."""

from .dispatch import plugin

__all__ = ["plugin"]
