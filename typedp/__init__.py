"""Differential privacy that the type checker proves.

Names load on first use, since mypy imports this module to reach the plugin. To export a name, add it
to `_HOMES` and `__all__`, and import it for type checkers below.
"""

from importlib import import_module as _import_module
from typing import TYPE_CHECKING

__all__ = [
    "L1",
    "L2",
    "ZCDP",
    "Allowance",
    "Amount",
    "Analysis",
    "Approx",
    "Budget",
    "BudgetExceeded",
    "Cost",
    "Costs",
    "Edge",
    "InputError",
    "LInf",
    "LedgerError",
    "Mechanism",
    "Node",
    "PrivacyError",
    "Pure",
    "PureOrZCDP",
    "Receipt",
    "Release",
    "Run",
    "Sensitive",
    "Transform",
    "analysis",
    "at_most",
    "bound_of",
    "mechanism",
    "raw",
    "stack",
    "to_epsilon",
    "to_rho",
    "transform",
]

_MODULES = ("graphs", "learn", "noise", "stats", "testing", "untrusted")
_HOMES = {
    "algebra.amounts": "Amount",
    "algebra.conversion": "to_epsilon to_rho",
    "core.allowance": "Allowance at_most",
    "core.analysis": "Analysis analysis",
    "core.budget": "Budget",
    "core.costs": "Approx Cost Pure PureOrZCDP ZCDP",
    "core.errors": "BudgetExceeded InputError LedgerError PrivacyError",
    "core.mechanism": "Mechanism bound_of mechanism raw",
    "core.norms": "L1 L2 LInf",
    "core.phantoms": "Costs",
    "core.receipt": "Receipt Release Run",
    "core.sensitive": "Sensitive",
    "core.stack": "stack",
    "core.transform": "Transform transform",
    "core.units": "Edge Node",
}

if TYPE_CHECKING:
    from typedp.algebra.amounts import Amount
    from typedp.algebra.conversion import to_epsilon, to_rho
    from typedp.core.allowance import Allowance, at_most
    from typedp.core.analysis import Analysis, analysis
    from typedp.core.budget import Budget
    from typedp.core.costs import ZCDP, Approx, Cost, Pure, PureOrZCDP
    from typedp.core.errors import BudgetExceeded, InputError, LedgerError, PrivacyError
    from typedp.core.mechanism import Mechanism, bound_of, mechanism, raw
    from typedp.core.norms import L1, L2, LInf
    from typedp.core.phantoms import Costs
    from typedp.core.receipt import Receipt, Release, Run
    from typedp.core.sensitive import Sensitive
    from typedp.core.stack import stack
    from typedp.core.transform import Transform, transform
    from typedp.core.units import Edge, Node
else:

    def __getattr__(name: str) -> object:
        if name in _MODULES:
            return _import_module(f"typedp.{name}")
        for home, names in _HOMES.items():
            if name in names.split():
                return globals().setdefault(name, getattr(_import_module(f"typedp.{home}"), name))
        raise AttributeError(f"module 'typedp' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
