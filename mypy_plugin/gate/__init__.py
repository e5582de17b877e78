"""`typedp check`: mypy under our own settings, compared with a list of what had to be verified."""

from .checking import check, module_of

__all__ = ["check", "module_of"]
