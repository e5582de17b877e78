"""An analysis that is certain to ask for what its graph lacks is refused before the charge, and no other is."""

import pytest

import typedp as dp
from typedp import graphs

EDGES = [(0, 1), (1, 2), (2, 0), (2, 3)]
GROUPS = ["a", "b"]


class Tie(dp.Schema):
    sign: dp.Col[int]


def leaders(graph, k):
    return graphs.central_nodes(graph, k, epsilon=0.5)


@dp.analysis(epsilon=1)
def after_another_release(graph: dp.Graph[dp.Edge]) -> object:
    size = graphs.edges(graph, epsilon=0.5)
    return size, graphs.communities(graph, 2, epsilon=1 / 2)


@dp.analysis(epsilon=1)
def in_a_helper(graph: dp.Graph[dp.Edge], k: int = 2) -> object:
    return {"top": leaders(graph.among([0, 1, 2]), k)}


@dp.analysis(epsilon=1)
def by_a_query(graph: dp.Graph[dp.Edge]) -> object:
    degrees = graph.degrees()
    return dp.laplace(degrees, epsilon=1)


@dp.analysis(epsilon=1)
def labelled(graph: dp.Graph[dp.Edge]) -> object:
    return graphs.mixing_matrix(graph, GROUPS, epsilon=1)


@dp.analysis(epsilon=1)
def directed(graph: dp.Graph[dp.Edge]) -> object:
    return graphs.reciprocity(graph, epsilon=1)


@dp.analysis(epsilon=1)
def signed(graph: dp.Graph[dp.Edge]) -> object:
    return graphs.edges(graph.where(Tie.sign > 0), epsilon=1)


@pytest.mark.parametrize(
    ("analysis", "cause"),
    [
        (after_another_release, "nodes="),
        (in_a_helper, "nodes="),
        (by_a_query, "nodes="),
        (labelled, "labels="),
        (directed, "directed="),
        (signed, 'no column "sign"'),
    ],
)
def test_a_certain_lack_costs_nothing(analysis, cause):
    budget = dp.Budget(epsilon=1)
    with pytest.raises(ValueError, match=cause):
        budget.run(analysis, dp.graph(EDGES, dp.Edge))
    assert budget.spent.epsilon == 0


@dp.analysis(epsilon=1)
def in_a_branch(graph: dp.Graph[dp.Edge]) -> object:
    return leaders(graph, 2) if graph.outline().has_roster else "ran"


@dp.analysis(epsilon=1)
def after_a_return(graph: dp.Graph[dp.Edge]) -> object:
    if not graph.outline().has_roster:
        return "ran"
    return leaders(graph, 2)


@dp.analysis(epsilon=1)
def caught(graph: dp.Graph[dp.Edge]) -> object:
    try:
        leaders(graph, 2)
    except ValueError:
        return "ran"


@dp.analysis(epsilon=1)
def given_labels_first(graph: dp.Graph[dp.Edge]) -> object:
    graph = graph.with_labels({0: "a", 1: "b"})
    graphs.mixing_matrix(graph, GROUPS, epsilon=1)
    return "ran"


@dp.analysis(epsilon=1)
def rebound_in_a_branch(graph: dp.Graph[dp.Edge]) -> object:
    if not graph.outline().has_labels:
        graph = graph.with_labels({0: "a", 1: "b"})
    graphs.mixing_matrix(graph, GROUPS, epsilon=1)
    return "ran"


@dp.analysis(epsilon=1)
def under_another_name(graph: dp.Graph[dp.Edge]) -> object:
    def leaders(graph, k):
        return "ran"

    return leaders(graph, 2)


@pytest.mark.parametrize(
    "analysis", [in_a_branch, after_a_return, caught, given_labels_first, rebound_in_a_branch, under_another_name]
)
def test_a_step_that_may_not_run_refuses_nothing(analysis):
    roster = {"nodes": range(4)} if analysis in (given_labels_first, rebound_in_a_branch) else {}
    assert dp.Budget(epsilon=1).run(analysis, dp.graph(EDGES, dp.Edge, **roster)) == "ran"
