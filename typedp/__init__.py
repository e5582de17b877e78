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
    "core.phantoms": "Costs",
    "core.receipt": "Receipt Release Run",
    "core.sensitive": "Sensitive",
    "core.stack": "stack",
    "core.transform": "Transform transform",
    "core.units": "Edge Node",
    "graphs.degree_fit": "DegreeDistribution",
    "graphs.graph": "Graph",
    "graphs.readers.load": "graph read_graph",
    "mechanisms.above_threshold": "above_threshold sparse_vector",
    "mechanisms.estimate": "Estimate",
    "mechanisms.exponential": "exponential top_k",
    "mechanisms.gaussian": "gaussian",
    "mechanisms.generalized_exponential": "generalized_exponential",
    "mechanisms.laplace": "laplace",
    "mechanisms.margin": "margin",
    "mechanisms.median": "ptr_median smooth_median",
    "mechanisms.planning": "Plan plan_cost plan_margin",
    "mechanisms.randomized_response": "estimate_shares randomized_response",
    "mechanisms.release": "release select",
    "streams.batch": "running_count",
    "streams.online": "RunningCounter running_counter",
    "report.writing": "write_report",
    "tables.columns": "Clipped Col",
    "tables.groups": "Groups",
    "tables.public_table": "PublicTable",
    "tables.readers.load": "read_table table",
    "tables.schema": "Schema column",
    "tables.table": "Partition Sample Table",
    "tables.user_table": "UserTable",
    "tables.vectors": "argmax argmin dot",
}

if TYPE_CHECKING:
    from typedp import graphs, learn, noise, stats, testing, untrusted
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
    from typedp.graphs.degree_fit import DegreeDistribution
    from typedp.graphs.graph import Graph
    from typedp.graphs.readers.load import graph, read_graph
    from typedp.mechanisms.above_threshold import above_threshold, sparse_vector
    from typedp.mechanisms.estimate import Estimate
    from typedp.mechanisms.exponential import exponential, top_k
    from typedp.mechanisms.gaussian import gaussian
    from typedp.mechanisms.generalized_exponential import generalized_exponential
    from typedp.mechanisms.laplace import laplace
    from typedp.mechanisms.margin import margin
    from typedp.mechanisms.median import ptr_median, smooth_median
    from typedp.mechanisms.planning import Plan, plan_cost, plan_margin
    from typedp.mechanisms.randomized_response import estimate_shares, randomized_response
    from typedp.mechanisms.release import release, select
    from typedp.report.writing import write_report
    from typedp.streams.batch import running_count
    from typedp.streams.online import RunningCounter, running_counter
    from typedp.tables.columns import Clipped, Col
    from typedp.tables.groups import Groups
    from typedp.tables.public_table import PublicTable
    from typedp.tables.readers.load import read_table, table
    from typedp.tables.schema import Schema, column
    from typedp.tables.table import Partition, Sample, Table
    from typedp.tables.user_table import UserTable
    from typedp.tables.vectors import argmax, argmin, dot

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
