"""The bounded classes as checkers other than mypy see them: a formula may be written, and is ignored.

Only the plugin can tell that "1" fits where "2" is declared, or that "2.0" is "2".
"""

from typing import Any

from typing_extensions import TypeAliasType, TypeVar

from typedp.contracts.norms import L1, LInf
from typedp.core import costs, sensitive
from typedp.primitives.tables import columns, groups, table
from typedp.primitives.tables.schema import Schema

T = TypeVar("T")
K = TypeVar("K")
R = TypeVar("R", bound=Schema)
Bound = TypeVar("Bound", bound=str, default=str)
Delta = TypeVar("Delta", bound=str, default=str)
Norm = TypeVar("Norm", bound=LInf, default=L1)
Of = TypeVar("Of", default=Any)

Sensitive = TypeAliasType("Sensitive", sensitive.Sensitive[T, Any, Norm], type_params=(T, Bound, Norm))
Clipped = TypeAliasType("Clipped", columns.Clipped[T, Any, Of], type_params=(T, Bound, Of))
Table = TypeAliasType("Table", table.Table[R, Any], type_params=(R, Bound))
Sample = TypeAliasType("Sample", table.Sample[R, Any], type_params=(R, Bound))
Partition = TypeAliasType("Partition", table.Partition[K, R, Any], type_params=(K, R, Bound))
Groups = TypeAliasType("Groups", groups.Groups[K, R, Any], type_params=(K, R, Bound))
Pure = TypeAliasType("Pure", costs.Pure[Any], type_params=(Bound,))
Approx = TypeAliasType("Approx", costs.Approx[Any, Any], type_params=(Bound, Delta))
ZCDP = TypeAliasType("ZCDP", costs.ZCDP[Any, Any], type_params=(Bound, Delta))
