"""All use of mypy's internals. Other folders import only mypy's tree, its types and its interface for plugins."""

from mypy.argmap import map_actuals_to_formals
from mypy.erasetype import erase_typevars
from mypy.expandtype import expand_type, expand_type_by_instance
from mypy.maptype import map_instance_to_supertype
from mypy.operators import op_methods, reverse_op_methods
from mypy.semanal import is_trivial_body
from mypy.subtypes import is_subtype
from mypy.typevars import fill_typevars

__all__ = [
    "erase_typevars",
    "expand_type",
    "expand_type_by_instance",
    "fill_typevars",
    "is_subtype",
    "is_trivial_body",
    "map_actuals_to_formals",
    "map_instance_to_supertype",
    "op_methods",
    "reverse_op_methods",
]
