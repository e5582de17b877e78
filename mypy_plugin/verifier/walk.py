"""The state of one walk through a body. The rules for each kind of node live in the modules that register them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, TypeVar

from mypy.nodes import Context, Expression, NameExpr, Node, Statement
from mypy.types import Type

from typedp.algebra.formula import Formula
from typedp.algebra.measures import EPSILON, Measure
from typedp.algebra.order import at_most, rises_with, substitute
from typedp.algebra.parsing import split_symbol
from typedp.contracts.shapes import Shape
from typedp.verdicts import Code

from ..constants.reading import Constants
from ..findings import Finding, TooComplex
from .spent import FREE, Spent, costlier
from .values.kinds import NOTHING, REPORTED, Value
from .values.lattice import join

if TYPE_CHECKING:
    from ..mypy_api.checker import Checker

MAX_STEPS = 200_000
MAX_DEPTH = 120

Rule = TypeVar("Rule", bound=Callable[..., Any])
_RULES: dict[type, Callable[[Walk, Any], Any]] = {}


def rule(*kinds: type[Node]) -> Callable[[Rule], Rule]:
    """Say how nodes of these kinds are verified. A kind without a rule is rejected."""

    def register(function: Rule) -> Rule:
        _RULES.update(dict.fromkeys(kinds, function))
        return function

    return register


class Signs:
    """The symbols that are known to be non-negative: lengths, bounds, and what the runtime checks on entry."""

    def __init__(self, checked: Iterable[str] = (), bounded: Iterable[str] = ()) -> None:
        self.checked, self.bounded = frozenset(checked), frozenset(bounded)

    def __contains__(self, symbol: object) -> bool:
        if symbol in self.checked:
            return True
        parts = split_symbol(str(symbol))
        return parts.is_length or parts.name in self.bounded


class State(NamedTuple):
    variables: dict[str, Value]
    spent: Spent


class Exit(NamedTuple):
    kind: Literal["return", "raise", "break", "continue"]
    state: State


@dataclass
class Heap:
    """What may happen, anywhere in the body, to things that can change behind the walk's back.

    A walk that learns something new here about what it has already relied on is run again.
    """

    added: dict[Context, Value] = field(default_factory=dict)
    resized: set[Context] = field(default_factory=set)
    shared_in_loop: set[Context] = field(default_factory=set)
    """What loops iterate over, where their own bodies hand it to other code."""
    volatile: set[str] = field(default_factory=set)
    """Variables that a nested function or a generator can rebind."""
    repeated: bool = False
    """Whether earlier walks of this body have already added to it."""


@dataclass
class Sites:
    """What this one walk has done with the containers that were made at each place."""

    shared: set[Context] = field(default_factory=set)
    """Other code has been given them so far."""
    relied_on: set[Context] = field(default_factory=set)
    changed: set[Context] = field(default_factory=set)
    stale: bool = False
    """Whether the heap has changed in a way that any earlier step may have depended on."""

    @property
    def settled(self) -> bool:
        return not self.stale and self.changed.isdisjoint(self.relied_on)


@dataclass
class Names:
    """What the walk has seen of each name, on any path."""

    globals: set[str] = field(default_factory=set)
    imported: set[str] = field(default_factory=set)
    annotated: dict[str, Shape] = field(default_factory=dict)
    read: set[str] = field(default_factory=set)
    traces: list[dict[str, Value]] = field(default_factory=list)
    """For each enclosing `try` or `with`: every value that a variable has had inside it."""
    held: dict[str, list[tuple[object, Value]]] = field(default_factory=dict)
    """Each container or guarded value that a name was ever bound to, with mypy's variable for that binding."""
    captured: dict[str, list[NameExpr]] = field(default_factory=dict)
    """The names in nested functions and generators, which can be read at any later time."""


@dataclass
class Tactic:
    """How to walk loops, and whether another way could prove more. Each way is sound."""

    coarse: bool = False
    """Whether a loop that can be left early is charged as if its costliest pass came every time."""
    unroll: bool = False
    """Whether a loop over a few known items is followed item by item, which is slower and tighter."""
    left_loop_early: bool = False
    could_unroll: bool = False


@dataclass(frozen=True)
class Terms:
    """What the function's declaration sets for its body."""

    resolve: Callable[[Formula], Formula] = lambda formula: formula
    """Replaces the names of constants in a formula that the body writes in an annotation."""
    measure: Measure | None = EPSILON
    """None in a transform, which cannot spend."""
    result: Shape | None = None
    """For a transform: what it may return."""
    ceilings: Mapping[str, Formula] = field(default_factory=dict)
    """The declared bounds of the parameters that stand for their true bounds."""
    carried: Mapping[object, Formula] = field(default_factory=dict)
    """For each type variable that is the bound of parameters: the largest of their bounds."""
    checker: Checker | None = None
    constants: Constants | None = None


@dataclass(eq=False)
class Walk:
    """A walk that proves a body. Its subclasses use the same rules for less."""

    proves: ClassVar[bool] = True
    trusts_types: ClassVar[bool] = False
    """Whether a private value may come from anywhere, with the bound in its type."""

    name: str
    type_of: Callable[[Expression], Type | None]
    terms: Terms = field(default_factory=Terms)
    known: Signs = field(default_factory=Signs)
    tactic: Tactic = field(default_factory=Tactic)
    heap: Heap = field(default_factory=Heap)
    sites: Sites = field(default_factory=Sites)
    names: Names = field(default_factory=Names)

    variables: dict[str, Value] = field(default_factory=dict)
    spent: Spent = FREE
    reachable: bool = True
    exits: list[Exit] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    cap: Measure | None = None
    """The measure of the innermost `at_most` block."""
    used_up: Expression | None = None
    """The expression that is being evaluated only to be iterated over at once."""
    steps: int = 0
    depth: int = 0

    def recall(self, node: NameExpr) -> Value | None:
        """The value of a variable that this walk did not bind."""
        return None

    def cost_of_run(self, node: Expression) -> Spent | None:
        return None

    def evaluate(self, node: Expression) -> Value:
        value: Value = self._visit(node)
        return value

    def use_up(self, node: Expression) -> Value:
        """Evaluate what is iterated over where it is written, so that a generator there is not lazy."""
        self.used_up = node
        return self.evaluate(node)

    def execute(self, statements: Sequence[Statement]) -> None:
        for statement in statements:
            if not self.reachable:
                return
            self._visit(statement)

    def _visit(self, node: Expression | Statement) -> Any:
        self.steps += 1
        self.depth += 1
        if self.steps > MAX_STEPS or self.depth > MAX_DEPTH:
            raise TooComplex(
                f"it nests more than {MAX_DEPTH} deep" if self.depth > MAX_DEPTH else f"it takes over {MAX_STEPS} steps"
            )
        handler = _RULES.get(type(node))
        if handler is None:
            what = type(node).__name__.removesuffix("Expr").removesuffix("Stmt")
            result = self.report(node, "dp-unchecked", f'The checker does not support "{what}" in "{self.name}"')
        else:
            result = handler(self, node)
        self.depth -= 1
        return result

    def report(self, where: Context, code: Code, message: str, advice: str | None = None) -> Value:
        self.findings.append(Finding(where, code, message, advice))
        return REPORTED

    def shows_at_most(self, small: Formula, large: Formula) -> bool:
        return at_most(small, large, self.known) or at_most(self.ceiling(small, keep=large), large, self.known)

    def ceiling(self, formula: Formula, keep: Formula | None = None) -> Formula:
        """The formula with declared bounds in the place of true ones, other than those that `keep` names."""
        kept = keep.symbols if keep is not None else frozenset()
        tops = {
            symbol: self.terms.ceilings[name]
            for symbol in formula.symbols - kept
            if (name := split_symbol(symbol).name) in self.terms.ceilings
            and not split_symbol(symbol).is_length
            and rises_with(formula, symbol)
        }
        return (
            substitute(formula, lambda symbol: tops.get(symbol, Formula.atom(symbol)), self.known) if tops else formula
        )

    def snapshot(self) -> State | None:
        return State(dict(self.variables), self.spent) if self.reachable else None

    def resume(self, *states: State | None) -> None:
        """Go on from the point where these paths meet."""
        state = self.merge(states)
        self.reachable = state is not None
        if state is not None:
            self.variables, self.spent = dict(state.variables), state.spent

    def merge(self, states: Iterable[State | None]) -> State | None:
        merged = None
        for state in states:
            if merged is None or state is None:
                merged = merged or state
                continue
            variables = dict(merged.variables)
            for name, value in state.variables.items():
                if (old := variables.get(name, NOTHING)) is not value:
                    variables[name] = join(old, value, self.known)
            merged = State(variables, costlier(merged.spent, state.spent, self.known))
        return merged

    def leave(self, kind: Literal["return", "raise", "break", "continue"]) -> None:
        self.exits.append(Exit(kind, State(self.variables, self.spent)))
        self.variables, self.reachable = {}, False

    @contextmanager
    def own_exits(self) -> Iterator[list[Exit]]:
        """Collect the exits of a stretch of code apart from the others."""
        outer, self.exits = self.exits, []
        try:
            yield self.exits
        finally:
            self.exits = outer

    def total(self) -> Spent:
        """The most that any path through the finished walk spends."""
        total = self.spent if self.reachable else FREE
        for _, state in self.exits:
            total = costlier(total, state.spent, self.known)
        return total


@dataclass(eq=False)
class ExpressionWalk(Walk):
    """Evaluates single expressions for the hooks, while mypy is in the middle of a body. It keeps no total."""

    proves = False
    trusts_types = True

    value_of: Callable[[Walk, NameExpr], Value | None] = lambda walk, node: None

    def recall(self, node: NameExpr) -> Value | None:
        return self.value_of(self, node)


@dataclass(eq=False)
class RunsWalk(Walk):
    """Adds up calls of `Budget.run`, and nothing else."""

    proves = False

    runs: Mapping[Context, Spent] = field(default_factory=dict)

    def cost_of_run(self, node: Expression) -> Spent | None:
        return self.runs.get(node)
