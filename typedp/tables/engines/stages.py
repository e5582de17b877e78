"""Compiling expressions in stages, so that a part that is used twice is written and computed once."""

from collections import defaultdict
from collections.abc import Callable, Container, Sequence
from typing import TypeVar

from typedp.tables.tree import Node, count_uses, named

Expression = TypeVar("Expression")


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

    def visit(node: Node) -> tuple[Expression, int]:
        if node not in compiled:
            operands = [visit(operand) for operand in node.operands]
            expression = translate(node, *(operand for operand, _ in operands))
            stage = max((stage for _, stage in operands), default=0)
            if node in shared and node.operands:
                name = f"_shared{len(compiled)}"
                stages[stage][name] = expression
                expression, stage = translate(named(name, node.kind)), stage + 1
            compiled[node] = expression, stage
        return compiled[node]

    results = [visit(root)[0] for root in roots]
    return [stages[stage] for stage in sorted(stages)], results
