"""A pickle names the module of each class and function in it. This keeps those names valid after a move.

They exist at run time only, so a type checker refuses a program that imports them.
"""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType

# A released module, and where its classes and functions are now, each as a path below `typedp`. A public one is listed
# under its public name, and may move freely. A private one is added when it moves, and as `Old=path.New` if renamed.
_NOW = {
    "algebra.conversion": "to_epsilon to_rho",
    "core.allowance": "Allowance at_most",
    "core.analysis": "Analysis analysis",
    "core.budget": "Budget",
    "core.costs": "Approx Cost Pure PureOrZCDP ZCDP",
    "core.errors": "BudgetExceeded InputError LedgerError PrivacyError",
    "core.mechanism": "Mechanism bound_of mechanism raw",
    "core.norms": "L1 L2 LInf",
    "core.private": "contracts.bounds.Bound",
    "core.receipt": "Receipt Release Run",
    "core.sensitive": "Sensitive",
    "core.stack": "stack",
    "core.transform": "Transform transform",
    "core.units": "Edge Node",
    "graphs.degree_fit": "DegreeDistribution",
    "graphs.generator": "graphs.generate",
    "graphs.graph": "Graph",
    "graphs.mechanisms": "graphs.choose_bound",
    "graphs.readers.load": "graph read_graph",
    "learn.clustering": "learn.Clusters",
    "learn.components": "learn.Components",
    "learn.regression": "learn.LogisticModel",
    "learn.synthetic_table": "learn.SyntheticTable",
    "mechanisms.above_threshold": "above_threshold sparse_vector",
    "mechanisms.estimate": "Estimate accuracy.estimate._KeptIntervals",
    "mechanisms.exponential": "exponential top_k",
    "mechanisms.gaussian": "gaussian",
    "mechanisms.generalized_exponential": "generalized_exponential",
    "mechanisms.laplace": "laplace",
    "mechanisms.margin": "margin",
    "mechanisms.median": "ptr_median smooth_median",
    "mechanisms.planning": "Plan plan_cost plan_margin",
    "mechanisms.randomized_response": "estimate_shares randomized_response",
    "mechanisms.tails": "accuracy.tails.gaussian_margin accuracy.tails.laplace_margin",
    "noise.choice": "noise.weighted_index",
    "noise.coins": "noise.bernoulli noise.bernoulli_exp noise.uniform",
    "noise.gaussian": "noise.discrete_gaussian",
    "noise.laplace": "noise.discrete_laplace noise.geometric",
    "noise.student": "noise.rounded_student_t",
    "report.writing": "write_report",
    "stats.aggregates": "stats.Aggregates",
    "stats.distributions": "stats.Histogram",
    "stats.measures": "stats.Count stats.Mean stats.Measure stats.Sum",
    "streams.batch": "running_count",
    "streams.online": "RunningCounter running_counter",
    "streams.tree": "primitives.streams.tree.NodeNoise",
    "tables.columns": "Clipped Col",
    "tables.engines.polars_frame": "primitives.tables.engines.polars_frame.PolarsFrame",
    "tables.groups": "Groups",
    "tables.public_table": "PublicTable",
    "tables.readers.load": "read_table table",
    "tables.schema": "Schema column primitives.tables.schema.Field",
    "tables.table": "Partition Sample Table",
    "tables.tree": "Node=primitives.tables.expressions.Expression",
    "tables.user_table": "UserTable",
    "tables.vectors": "argmax argmin dot",
    "testing.auditing": "testing.Audit testing.audit",
    "testing.marking": "testing.graph testing.sensitive testing.table",
    "testing.peeking": "testing.peek",
    "testing.replaying": "testing.Replay testing.replay",
    "testing.running": "testing.run_noiseless testing.run_seeded",
    "untrusted.blocks": "untrusted.sample_and_aggregate",
    "untrusted.confinement": "untrusted.ConfinementError",
    "untrusted.mapping": "untrusted.map_reduce",
    "untrusted.program": "untrusted.Program",
}
_MODULES = {f"typedp.{module.rsplit('.', up)[0]}" for module in _NOW for up in range(module.count(".") + 1)}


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
    for entry in _NOW.get(module.removeprefix("typedp."), "").split():
        former, _, path = entry.rpartition("=")
        home, _, current = f"typedp.{path}".rpartition(".")
        if name == (former or current):
            return getattr(import_module(home), current)
    raise AttributeError(f"module {module!r} has no attribute {name!r}")


sys.meta_path.insert(0, _Hook())
