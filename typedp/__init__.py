"""Differential privacy that the type checker proves.

The imports below are the one list of public names. Type checkers read them as they stand. At run time each loads on
first use, since mypy imports this module to reach the plugin.
"""

from functools import cache as _cache
from importlib import import_module as _import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    # isort: off
    from typedp import (
        graphs as graphs,
        learn as learn,
        noise as noise,
        stats as stats,
        testing as testing,
        untrusted as untrusted,
    )
    from typedp.accuracy.estimate import Estimate as Estimate
    from typedp.accuracy.planning import Plan as Plan, plan_cost as plan_cost, plan_margin as plan_margin
    from typedp.algebra.amounts import Amount as Amount, exact as exact, whole as whole
    from typedp.algebra.conversion import to_epsilon as to_epsilon, to_rho as to_rho
    from typedp.core.allowance import Allowance as Allowance, at_most as at_most
    from typedp.core.analysis import Analysis as Analysis, analysis as analysis
    from typedp.contracts.statement import Costs as Costs
    from typedp.core.budget import Budget as Budget
    from typedp.core.costs import ZCDP as ZCDP, Approx as Approx, Cost as Cost, Pure as Pure, PureOrZCDP as PureOrZCDP
    from typedp.core.errors import (
        AlreadyReleased as AlreadyReleased,
        BudgetExceeded as BudgetExceeded,
        InputError as InputError,
        LedgerError as LedgerError,
        PrivacyError as PrivacyError,
    )
    from typedp.core.mechanism import Mechanism as Mechanism, bound_of as bound_of, mechanism as mechanism, raw as raw
    from typedp.contracts.norms import L1 as L1, L2 as L2, LInf as LInf
    from typedp.core.private import Outline as Outline
    from typedp.core.raw_sources import public as public
    from typedp.core.receipt import Receipt as Receipt, Release as Release, Run as Run
    from typedp.core.sensitive import Sensitive as Sensitive
    from typedp.core.transform import Transform as Transform, transform as transform
    from typedp.contracts.units import Edge as Edge, Node as Node
    from typedp.graphs.degree_fit import DegreeDistribution as DegreeDistribution
    from typedp.loading.graphs.load import graph as graph, read_graph as read_graph
    from typedp.loading.tables.load import read_table as read_table, table as table
    from typedp.primitives.graphs.graph import Graph as Graph
    from typedp.primitives.mechanisms.above_threshold import (
        above_threshold as above_threshold,
        sparse_vector as sparse_vector,
    )
    from typedp.primitives.mechanisms.exponential import exponential as exponential, top_k as top_k
    from typedp.primitives.mechanisms.additive import gaussian as gaussian
    from typedp.primitives.mechanisms.generalized_exponential import generalized_exponential as generalized_exponential
    from typedp.primitives.mechanisms.additive import laplace as laplace
    from typedp.primitives.mechanisms.additive import error_bar as error_bar, margin as margin
    from typedp.primitives.mechanisms.median import ptr_median as ptr_median, smooth_median as smooth_median
    from typedp.primitives.mechanisms.exponential import quantile_scores as quantile_scores
    from typedp.primitives.mechanisms.quantile_cuts import quantile_cuts as quantile_cuts
    from typedp.primitives.mechanisms.randomized_response import (
        estimate_shares as estimate_shares,
        randomized_response as randomized_response,
    )
    from typedp.primitives.mechanisms.stack import stack as stack
    from typedp.primitives.streams.batch import running_count as running_count
    from typedp.primitives.streams.online import RunningCounter as RunningCounter, running_counter as running_counter
    from typedp.primitives.tables.columns import Clipped as Clipped, Col as Col, constant as constant
    from typedp.primitives.tables.groups import Groups as Groups
    from typedp.primitives.tables.public_keys import Keys as Keys, check_columns as check_columns, product as product
    from typedp.primitives.tables.key_selection import release_keys as release_keys
    from typedp.primitives.tables.minibatches import Minibatches as Minibatches, minibatches as minibatches
    from typedp.primitives.tables.joins import PublicTable as PublicTable
    from typedp.primitives.tables.schema import Schema as Schema, column as column
    from typedp.primitives.tables.table import Partition as Partition, Sample as Sample, Table as Table
    from typedp.primitives.tables.user_table import UserTable as UserTable
    from typedp.primitives.tables.vectors import argmax as argmax, argmin as argmin, dot as dot
    from typedp.report.writing import write_report as write_report
    from typedp.stats.releases import release as release, select as select
    from typedp.testing.planning import plan as plan

    MYPY = False
    if not MYPY:  # mypy skips this block, and pyright takes the last declaration of a name
        from typedp.erased import (
            ZCDP as ZCDP,
            Approx as Approx,
            Clipped as Clipped,
            Groups as Groups,
            Partition as Partition,
            Pure as Pure,
            Sample as Sample,
            Sensitive as Sensitive,
            Table as Table,
        )
else:
    _import_module(f"{__name__}.former_names")

    @_cache
    def _homes() -> dict[str, str]:
        import ast

        block = next(node for node in ast.parse(__loader__.get_source(__name__)).body if isinstance(node, ast.If))
        return {name.name: node.module for node in block.body if type(node) is ast.ImportFrom for name in node.names}

    def __getattr__(name: str) -> object:
        if name == "__all__":
            return __dir__()
        if (home := _homes().get(name)) is None:
            raise AttributeError(f"module 'typedp' has no attribute {name!r}")
        found = _import_module(f"{home}.{name}") if home == __name__ else getattr(_import_module(home), name)
        return globals().setdefault(name, found)

    def __dir__() -> list[str]:
        return sorted(_homes())
