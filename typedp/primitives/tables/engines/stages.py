"""Compiling expressions in stages, so that a part that is used twice is written and computed once."""

from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from typing import Final, TypeVar

from typedp.primitives.tables.tree import Node, count_uses, named

Expression = TypeVar("Expression")

# Spark's parser runs out of stack on deeply nested text.
_LONGEST_CHAIN: Final = 32


def compile_in_stages(
    roots: Sequence[Node], translate: Callable[..., Expression], repeating: Container[str]
) -> tuple[list[dict[str, Expression]], list[Expression]]:
    """The temporary columns to add, stage by stage, and then an expression for each root.

    `translate(node, *operands)` compiles one node. `repeating` names the operations in which it repeats an operand.
    """
    uses = count_uses(roots)
    shared = {node for node, count in uses.items() if count > 1}
    shared.update(operand for node in uses if node.op in repeating for operand in node.operands)
    stages: defaultdict[int, dict[str, Expression]] = defaultdict(dict)
    compiled: dict[Node, tuple[Expression, int]] = {}
    for node in sorted(uses, key=lambda node: node.depth):
        expression = translate(node, *(compiled[operand][0] for operand in node.operands))
        stage = max((compiled[operand][1] for operand in node.operands), default=0)
        if node.operands and (node in shared or node.depth % _LONGEST_CHAIN == 0):
            name = f"_shared{len(compiled)}"
            stages[stage][name] = expression
            expression, stage = translate(named(name, node.kind)), stage + 1
        compiled[node] = expression, stage
    return [stages[stage] for stage in sorted(stages)], [compiled[root][0] for root in roots]
