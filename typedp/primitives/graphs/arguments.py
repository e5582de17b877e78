"""Checks of public arguments, which run before anything is charged."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any

from typedp.algebra.amounts import exact, whole
from typedp.core.analysis import Analysis
from typedp.core.call import Call
from typedp.primitives.graphs.labels import check_labels

MAX_CELLS = 1 << 24
MAX_STAR = 10
MAX_MIXED_LABELS = 1000


def star_size(k: int) -> int:
    return whole(k, "k", least=2, most=MAX_STAR)


def last_cell(max_degree: int) -> int:
    return whole(max_degree, "max_degree", most=MAX_CELLS)


def check_starts(starts: Sequence[int], max_degree: int) -> None:
    firsts = [whole(start, "Each of starts", most=max_degree) for start in starts]
    if not firsts or firsts[0] != 1 or any(first >= second for first, second in pairwise(firsts)):
        raise ValueError("starts must begin with 1 and rise")


def check_choice(value: object, name: str, choices: Sequence[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} must be {' or '.join(map(repr, choices))}, not {value!r}")


def check_analysis_arguments(analysis: Analysis[..., Any, Any], call: Call) -> None:
    """The ready-made analyses give a parameter's name the same meaning throughout, so one check serves them all."""
    arguments = call.named()
    graph = arguments["graph"]
    is_node_private = "node" in graph._units
    optional = {name for name, default in analysis._signature.defaults.items() if default is None}
    given = {name: value for name, value in arguments.items() if value is not None or name not in optional}
    if "k" in arguments:
        star_size(arguments["k"])
    for name in ("epsilon", "delta"):
        if name in arguments and not exact(arguments[name], name):
            raise ValueError(f"{name} must be above 0")
    if "max_degree" in given:
        whole(given["max_degree"], "max_degree", least=given.get("k", 1), most=MAX_CELLS)
    for name in given.keys() & {"bound", "max_triangles"}:
        whole(given[name], name)
    if "labels" in arguments:
        check_labels(arguments["labels"], most=MAX_MIXED_LABELS)
        graph._raw.required_labels()
    if "method" in arguments:
        check_choice(arguments["method"], "method", ("ladder", "smooth"))
        if arguments["method"] == "smooth" and (is_node_private or "max_degree" in given):
            raise ValueError('method="smooth" needs edge privacy, and takes no max_degree')
    if "max_triangles" in given and not is_node_private:
        raise ValueError("max_triangles is for node privacy. Under edge privacy, give max_degree or no bound")
    if "max_triangles" in arguments and "max_degree" in given and is_node_private:
        raise ValueError("Under node privacy, triangles are limited by max_triangles, not by max_degree")


def check_arguments_of(exported: Iterable[object]) -> None:
    for item in exported:
        if isinstance(item, Analysis):
            item._validate = partial(check_analysis_arguments, item)
