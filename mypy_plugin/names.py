"""The few names of the library that the plugin knows. Primitives are not among them: their signatures say it all."""

import sys
from typing import Final

ANALYSIS: Final = "typedp.core.analysis.Analysis"
TRANSFORM: Final = "typedp.core.transform.Transform"
MECHANISM: Final = "typedp.core.mechanism.Mechanism"
CHECKED_CLASSES: Final = {ANALYSIS: "analysis", TRANSFORM: "transform", MECHANISM: "mechanism"}
DECORATORS: Final = {f"typedp.core.{kind}.{kind}": kind for kind in CHECKED_CLASSES.values()}
DECORATOR_CALLS: Final = {
    "typedp.core.analysis._Declared.__call__",
    "typedp.core.transform._Marks.__call__",
    "typedp.core.mechanism._Marks.__call__",
}
MARKER: Final = "typedp.core.checked._Marker"

BUDGET: Final = "typedp.core.budget.Budget"
AT_MOST: Final = "typedp.core.allowance.at_most"
MINIBATCHES: Final = "typedp.primitives.tables.minibatches.minibatches"
COSTS_MODULE: Final = "typedp.core.costs"

SENSITIVE: Final = "typedp.core.sensitive.Sensitive"
SCHEMA: Final = "typedp.primitives.tables.schema.Schema"
TABLE: Final = "typedp.primitives.tables.table.Table"
USER_TABLE: Final = "typedp.primitives.tables.user_table.UserTable"
GRAPH: Final = "typedp.primitives.graphs.graph.Graph"
ALLOWANCE: Final = "typedp.core.allowance.Allowance"
CLIPPED: Final = "typedp.primitives.tables.columns.Clipped"
COLUMN: Final = "typedp.primitives.tables.columns.Col"

BOUNDED_ALIAS: Final = "typedp.contracts.statement.Bounded"
COSTS_ALIAS: Final = "typedp.contracts.statement.Costs"
UNBOUNDED_ALIAS: Final = "typedp.contracts.statement.Unbounded"


def in_library(fullname: str) -> bool:
    return fullname.startswith("typedp.")


def is_known_library(fullname: str) -> bool:
    """Whether it is of a package that changes nothing of the caller's but what it is given."""
    package = fullname.partition(".")[0]
    return package in sys.stdlib_module_names or package in ("typedp", "numpy", "scipy", "polars", "pandas", "tqdm")
