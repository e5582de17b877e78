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
    "Clipped",
    "Col",
    "Cost",
    "Costs",
    "DegreeDistribution",
    "Edge",
    "Estimate",
    "Graph",
    "Groups",
    "InputError",
    "LInf",
    "LedgerError",
    "Mechanism",
    "Node",
    "Partition",
    "Plan",
    "PrivacyError",
    "PublicTable",
    "Pure",
    "PureOrZCDP",
    "Receipt",
    "Release",
    "Run",
    "RunningCounter",
    "Sample",
    "Schema",
    "Sensitive",
    "Table",
    "Transform",
    "UserTable",
    "above_threshold",
    "analysis",
    "argmax",
    "argmin",
    "at_most",
    "bound_of",
    "column",
    "dot",
    "estimate_shares",
    "exponential",
    "gaussian",
    "generalized_exponential",
    "graph",
    "graphs",
    "laplace",
    "learn",
    "margin",
    "mechanism",
    "noise",
    "plan_cost",
    "plan_margin",
    "ptr_median",
    "randomized_response",
    "raw",
    "read_graph",
    "read_table",
    "release",
    "running_count",
    "running_counter",
    "select",
    "smooth_median",
    "sparse_vector",
    "stack",
    "stats",
    "table",
    "testing",
    "to_epsilon",
    "to_rho",
    "top_k",
    "transform",
    "untrusted",
    "write_report",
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
    "core.annotations": "Costs",
    "core.receipt": "Receipt Release Run",
    "core.sensitive": "Sensitive",
    "primitives.mechanisms.stack": "stack",
    "core.transform": "Transform transform",
    "core.units": "Edge Node",
    "graphs.degree_fit": "DegreeDistribution",
    "primitives.graphs.graph": "Graph",
    "loading.graphs.load": "graph read_graph",
    "primitives.mechanisms.above_threshold": "above_threshold sparse_vector",
    "primitives.mechanisms.estimate": "Estimate",
    "primitives.mechanisms.exponential": "exponential top_k",
    "primitives.mechanisms.gaussian": "gaussian",
    "primitives.mechanisms.generalized_exponential": "generalized_exponential",
    "primitives.mechanisms.laplace": "laplace",
    "primitives.mechanisms.margin": "margin",
    "primitives.mechanisms.median": "ptr_median smooth_median",
    "primitives.mechanisms.planning": "Plan plan_cost plan_margin",
    "primitives.mechanisms.randomized_response": "estimate_shares randomized_response",
    "primitives.mechanisms.release": "release select",
    "primitives.streams.batch": "running_count",
    "primitives.streams.online": "RunningCounter running_counter",
    "report.writing": "write_report",
    "primitives.tables.columns": "Clipped Col",
    "primitives.tables.groups": "Groups",
    "primitives.tables.public_table": "PublicTable",
    "loading.tables.load": "read_table table",
    "primitives.tables.schema": "Schema column",
    "primitives.tables.table": "Partition Sample Table",
    "primitives.tables.user_table": "UserTable",
    "primitives.tables.vectors": "argmax argmin dot",
}

if TYPE_CHECKING:
    from typedp import graphs, learn, noise, stats, testing, untrusted
    from typedp.algebra.amounts import Amount
    from typedp.algebra.conversion import to_epsilon, to_rho
    from typedp.core.allowance import Allowance, at_most
    from typedp.core.analysis import Analysis, analysis
    from typedp.core.annotations import Costs
    from typedp.core.budget import Budget
    from typedp.core.costs import ZCDP, Approx, Cost, Pure, PureOrZCDP
    from typedp.core.errors import BudgetExceeded, InputError, LedgerError, PrivacyError
    from typedp.core.mechanism import Mechanism, bound_of, mechanism, raw
    from typedp.core.norms import L1, L2, LInf
    from typedp.core.receipt import Receipt, Release, Run
    from typedp.core.sensitive import Sensitive
    from typedp.core.transform import Transform, transform
    from typedp.core.units import Edge, Node
    from typedp.graphs.degree_fit import DegreeDistribution
    from typedp.loading.graphs.load import graph, read_graph
    from typedp.loading.tables.load import read_table, table
    from typedp.primitives.graphs.graph import Graph
    from typedp.primitives.mechanisms.above_threshold import above_threshold, sparse_vector
    from typedp.primitives.mechanisms.estimate import Estimate
    from typedp.primitives.mechanisms.exponential import exponential, top_k
    from typedp.primitives.mechanisms.gaussian import gaussian
    from typedp.primitives.mechanisms.generalized_exponential import generalized_exponential
    from typedp.primitives.mechanisms.laplace import laplace
    from typedp.primitives.mechanisms.margin import margin
    from typedp.primitives.mechanisms.median import ptr_median, smooth_median
    from typedp.primitives.mechanisms.planning import Plan, plan_cost, plan_margin
    from typedp.primitives.mechanisms.randomized_response import estimate_shares, randomized_response
    from typedp.primitives.mechanisms.release import release, select
    from typedp.primitives.mechanisms.stack import stack
    from typedp.primitives.streams.batch import running_count
    from typedp.primitives.streams.online import RunningCounter, running_counter
    from typedp.primitives.tables.columns import Clipped, Col
    from typedp.primitives.tables.groups import Groups
    from typedp.primitives.tables.public_table import PublicTable
    from typedp.primitives.tables.schema import Schema, column
    from typedp.primitives.tables.table import Partition, Sample, Table
    from typedp.primitives.tables.user_table import UserTable
    from typedp.primitives.tables.vectors import argmax, argmin, dot
    from typedp.report.writing import write_report

    MYPY = False
    if not MYPY:  # mypy skips this block, and pyright takes the last declaration of a name
        from typedp.erased import ZCDP, Approx, Clipped, Groups, Partition, Pure, Sample, Sensitive, Table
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
