"""The expression tree that engines compile. Every operation is total and reads one row.

Unless noted, a null operand gives null. Operands have equal kinds: the builders in `operations` see to that.

  column(name)  constant(value)
  add subtract multiply negate    int: null on overflow. float: IEEE, so it may give NaN
  nan_to_null                     guards every float that may be NaN, before anything but arithmetic reads it
  divide                          floats; null for a zero divisor
  floor_divide modulo             ints, rounding down as Python does; null for a zero divisor or on overflow
  small_add small_multiply        ints that the builder has shown cannot overflow; likewise magnitude
  floor exp log sqrt              floats; log and sqrt are null outside their domains
  clip(low, high)  bins(edges)
  steps(low, high, factor)        a float clipped, multiplied and rounded toward zero, to at most 2**40
  equal less less_or_equal  not  and or (three-valued)  is_null (never null)  fill_null
  if                              null where the condition is null
  is_in(values)  lookup(keys, values)
  to_float  to_int                to_int rounds toward zero, and is null outside 64 bits
  relabel                         the same stored value under another kind
  lower upper strip length join slice(start, length) starts_with(text) ends_with(text) contains(text)
  replace(old, new)  part(separator, index)  parse_int  parse_float
  to_text                         an int's decimal digits
  last_bytes                      the last 7 bytes of a text, as an integer
  year month day                  of a date
  list  split(separator)          several values for one row; only `Frame.explode` takes these
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable, Sequence
from typing import Any, Final, TypeVar

from typedp.primitives.tables.kinds import Kind, Stored

Compiled = TypeVar("Compiled")

MAX_DEPTH: Final = 256
_LONGEST_CHAIN: Final = 32  # Spark's parser runs out of stack on deeply nested text

WHITESPACE: Final = " \t\n\r\x0b\x0c\xa0"
INT_PATTERN: Final = r"\A[+-]?[0-9]{1,19}\z"
FLOAT_PATTERN: Final = r"\A[+-]?([0-9]{1,400}(\.[0-9]{0,400})?|\.[0-9]{1,400})([eE][+-]?[0-9]{1,4})?\z"


class Expression:
    """One operation on its operands. Two of the same structure are equal, and comparing them takes constant time."""

    __slots__ = ("depth", "digest", "kind", "op", "operands", "settings")

    def __init__(self, op: str, kind: Kind, *operands: "Expression", settings: tuple[Any, ...] = ()) -> None:
        self.op = op
        self.kind: Kind = kind
        self.operands = operands
        self.settings = settings
        self.depth: int = 1 + max((operand.depth for operand in operands), default=0)
        if self.depth > MAX_DEPTH:
            raise ValueError(
                f"An expression may nest {MAX_DEPTH} operations. "
                "For a long sum use dp.dot, and for a long list of alternatives use .is_in or .lookup"
            )
        text = repr((op, kind, settings, [operand.digest for operand in operands]))
        self.digest: str = hashlib.blake2b(text.encode(), digest_size=16).hexdigest()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Expression) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)


def named(name: str, kind: Kind) -> Expression:
    return Expression("column", kind, settings=(name,))


def constant(value: Stored, kind: Kind) -> Expression:
    return Expression("constant", kind, settings=(value,))


def _count_uses(roots: Iterable[Expression]) -> Counter[Expression]:
    """How many times each node is a root or an operand of a distinct node."""
    uses: Counter[Expression] = Counter()
    pending = list(roots)
    while pending:
        node = pending.pop()
        uses[node] += 1
        if uses[node] == 1:
            pending.extend(node.operands)
    return uses


def compile_in_stages(
    roots: Sequence[Expression], translate: Callable[..., Compiled], repeating: Container[str]
) -> tuple[list[dict[str, Compiled]], list[Compiled]]:
    """The temporary columns to add, stage by stage, and then an expression for each root.

    A part that is used twice is thus written and computed once.
    `translate(node, *operands)` compiles one node. `repeating` names the operations in which it repeats an operand.
    """
    uses = _count_uses(roots)
    shared = {node for node, count in uses.items() if count > 1}
    shared.update(operand for node in uses if node.op in repeating for operand in node.operands)
    stages: defaultdict[int, dict[str, Compiled]] = defaultdict(dict)
    compiled: dict[Expression, tuple[Compiled, int]] = {}
    for node in sorted(uses, key=lambda node: node.depth):
        expression = translate(node, *(compiled[operand][0] for operand in node.operands))
        stage = max((compiled[operand][1] for operand in node.operands), default=0)
        if node.operands and (node in shared or node.depth % _LONGEST_CHAIN == 0):
            name = f"_shared{len(compiled)}"
            stages[stage][name] = expression
            expression, stage = translate(named(name, node.kind)), stage + 1
        compiled[node] = expression, stage
    return [stages[stage] for stage in sorted(stages)], [compiled[root][0] for root in roots]
