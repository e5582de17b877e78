"""The state of one walk through a body. The rules for each kind of node live in the modules that register them."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from typing import TYPE_CHECKING, Any, ClassVar, Literal, NamedTuple, TypeVar

from mypy.nodes import Context, Expression, MemberExpr, NameExpr, Node, Statement, SuperExpr
from mypy.types import Type

from typedp.algebra.formula import Formula
from typedp.algebra.measures import EPSILON, Measure
from typedp.algebra.order import at_most, rises_with, substitute
from typedp.contracts.shapes import Shape
from typedp.verdicts import Code

from ..constants.reading import Constants
from ..findings import Finding, TooComplex
from .facts import Fact, Facts, Symbols, either
from .namespaces import Namespace
from .spent import FREE, Spent, costlier
from .values.kinds import NOTHING, REPORTED, Number, Value, parts_of, thawed
from .values.lattice import join

if TYPE_CHECKING:
    from ..mypy_api.checker import Checker

MAX_STEPS = 200_000
MAX_DEPTH = 120
_THAWING = frozenset(["vars", "__dict__", "__setattr__", "__setstate__", "__init__"])
_NAMED = frozenset([NameExpr, MemberExpr, SuperExpr])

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

    def __init__(self, checked: Iterable[str] = (), bounded: Iterable[str] = (), fresh: Container[str] = ()) -> None:
        """`bounded` are the parameters and fields that have bounds. `fresh` are among the symbols that a walk makes."""
        self.checked, self.bounded, self.fresh = frozenset(checked), frozenset(bounded), fresh
        self.outermost = self
        """Without what a loop assumes because its body runs. What outlasts the loop is joined under these."""

    def __contains__(self, symbol: object) -> bool:
        if symbol in self.checked:
            return True
        if "#" in (text := str(symbol)):
            return symbol in self.fresh
        if text in self.bounded or text.startswith("len("):
            return True
        return text.partition("(")[0].rpartition(".")[0] in self.bounded  # a fact of one

    def including(self, symbols: Iterable[str]) -> Signs:
        more = Signs(self.checked.union(symbols), self.bounded, self.fresh)
        more.outermost = self.outermost
        return more


class State(NamedTuple):
    variables: dict[str, Value]
    spent: Spent
    facts: Facts = ()
    certain: Fraction = Fraction(0)


class Exit(NamedTuple):
    kind: Literal["return", "raise", "break", "continue"]
    state: State


@dataclass(eq=False, repr=False)
class Heap:
    """What may happen, anywhere in the body, to things that can change behind the walk's back.

    A walk that learns something new here about what it has already relied on is run again.
    """

    added: dict[Context, Value] = field(default_factory=dict)
    resized: set[Context] = field(default_factory=set)
    shared_in_loop: set[Context] = field(default_factory=set)
    """What loops iterate over, where their own bodies hand it to other code, or their own results go into it."""
    volatile: set[str] = field(default_factory=set)
    """Variables that a nested function or a generator can rebind."""
    places: dict[str, Context] = field(default_factory=dict)
    """A site for each container that is a parameter, or in one."""
    withdrawn: list[Finding] = field(default_factory=list)
    """The faults of the last attempt that was given up. They stand again if what they spoilt is used."""
    thawed: bool = False
    """Whether the body has a way to change a frozen record."""
    narrowed: bool = False
    """Whether a clipped column went to a target with a type of its own, so that inferred bounds may be too small."""
    rebound: bool = False
    """Whether such a target may have had a second value, so that its own type may be wrong."""
    doubted: set[object] = field(default_factory=set)
    """The targets whose types may be wrong for that reason, or were inferred from such a type. See `target_key`."""
    doubts_all: bool = False
    """Whether that may be so for any expression, since a value of such a type was added to a container."""
    repeated: bool = False
    """Whether earlier walks of this body have already added to it."""


@dataclass(eq=False, repr=False)
class Sites:
    """What this one walk has done with the containers that were made at each place."""

    shared: set[Context] = field(default_factory=set)
    """Other code has been given them so far."""
    handed_back: set[Context] = field(default_factory=set)
    """Those of the shared that may be the very container which other code has since returned."""
    relied_on: set[Context] = field(default_factory=set)
    changed: set[Context] = field(default_factory=set)
    counted: set[Context] = field(default_factory=set)
    """Their lengths are followed as they change."""
    outside: set[str] = field(default_factory=set)
    """The keys of the lengths and attributes that came from outside, which unknown code can change."""
    stale: bool = False
    """Whether the heap has changed in a way that any earlier step may have depended on."""

    @property
    def settled(self) -> bool:
        return not self.stale and self.changed.isdisjoint(self.relied_on)


@dataclass(eq=False, repr=False)
class Names:
    """What the walk has seen of each variable, on any path."""

    stack: list[Namespace] = field(default_factory=lambda: [Namespace()])
    """The verified function, and the helpers and comprehensions that the walk is in."""
    read: set[str] = field(default_factory=set)
    numbers: set[str] = field(default_factory=set)
    """Those that have held a number."""
    traces: list[dict[str, Value]] = field(default_factory=list)
    """For each enclosing `try` or `with`: every value that a variable has had inside it."""
    held: dict[str, list[tuple[object, Value]]] = field(default_factory=dict)
    """Each container or guarded value that a name was ever bound to, with mypy's variable for that binding."""
    captured: dict[str, list[NameExpr]] = field(default_factory=dict)
    """The names in nested functions and generators, which can be read at any later time."""
    deferred: list[Expression] = field(default_factory=list)
    """Every expression in those."""
    lost: dict[str, Value] = field(default_factory=dict)
    """A value without a known bound, if a name has had one since it was captured."""
    catching: int = 0
    """How many enclosing statements may catch BudgetExceeded."""

    def key(self, name: str) -> str:
        return self.stack[-1].key(name)

    def owner(self, name: str) -> Namespace:
        return self.stack[-1].owner(name.rstrip("'"))


@dataclass(eq=False, repr=False)
class Tactic:
    """How to walk loops, and whether another way could prove more. Each way is sound."""

    coarse: bool = False
    """Whether a loop that can be left early is charged as if its costliest pass came every time."""
    unroll: bool = False
    """Whether a loop over a few known items is followed item by item, which is slower and tighter."""
    left_loop_early: bool = False
    could_unroll: bool = False
    has_fixed_cap: bool = False
    """Whether an `at_most` block has a constant cap, and nothing to catch its failure."""
    outcomes: Mapping[Context, bool] = field(default_factory=dict)
    """The tests of which this walk follows one outcome only. Another walk must follow the other."""
    forks: list[Context] = field(default_factory=list)
    """The tests that could be treated so, since they run at most once."""


@dataclass(frozen=True, eq=False, repr=False)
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
    returns: Type | None = None
    block: object = None
    """Stands for this pass through a minibatches block, whose steps pay only for its own batches."""


@dataclass(eq=False, repr=False)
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
    facts: Facts = ()
    certain: Fraction = Fraction(0)
    """The least that this path has spent in the innermost `at_most` block."""
    reachable: bool = True
    exits: list[Exit] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    releases: list[tuple[Context, Any, Any]] = field(default_factory=list)
    """See `releases.noted`."""
    cap: Measure | None = None
    """The measure of the innermost `at_most` block."""
    used_up: Expression | None = None
    """The expression that is being evaluated only to be iterated over at once."""
    evaluated: dict[Expression, Value] = field(default_factory=dict)
    """The parts of the target of `+=`, which run once although the target is both read and set."""
    symbols: Symbols | None = None
    """Only a walk that keeps facts has them."""
    repeats: int = 0
    """How many loops and helpers the walk is in, whose code may run more than once."""
    call_site: Context | None = None
    """In a helper: the call in the verified function that led there."""
    steps: int = 0
    depth: int = 0

    def recall(self, node: NameExpr) -> Value | None:
        """The value of a variable that this walk did not bind."""
        return None

    def cost_of_run(self, node: Expression) -> Spent | None:
        return None

    def definition_of(self, node: Expression) -> Value | None:
        """The value of the expression that a constant of this module is bound to, if this walk looks there."""
        return None

    def value_seen(self, node: Expression) -> Value | None:
        """What an expression last came to, if this walk keeps that."""
        return None

    def evaluate(self, node: Expression) -> Value:
        if self.evaluated and node in self.evaluated:
            return self.evaluated[node]
        value: Value = self._visit(node)
        if self.heap.withdrawn and not self.findings and any(part is REPORTED for part in parts_of(value)):
            self.findings += self.heap.withdrawn
        if type(node) in _NAMED:
            self.notice_thawing(node)
        return thawed(value) if self.heap.thawed else value

    def notice_thawing(self, node: Expression) -> None:
        if getattr(node, "name", None) in _THAWING and not self.heap.thawed:
            self.heap.thawed = self.sites.stale = True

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

    def bind(self, key: str, value: Value) -> None:
        self.variables[key] = value
        if type(value) is Number:
            self.names.numbers.add(key)
        for trace in self.names.traces:
            trace[key] = join(trace.get(key, NOTHING), value, self.known.outermost)

    def learn(self, *facts: Fact) -> None:
        self.facts += facts

    @contextmanager
    def repeating(self) -> Iterator[None]:
        self.repeats += 1
        try:
            yield
        finally:
            self.repeats -= 1

    @contextmanager
    def inside(self, own: Container[str], parent: Namespace | None, **more: Any) -> Iterator[Namespace]:
        """Go into a scope with variables of its own, which are dropped at its end."""
        space, outer = Namespace(own, f"@{len(self.names.stack)}", parent, **more), self.type_of
        self.names.stack.append(space)
        self.type_of = space.type_of = space.type_of or outer
        try:
            yield space
        finally:
            self.names.stack.pop()
            self.type_of, space.alive = outer, False
            self.variables = {key: value for key, value in self.variables.items() if not key.endswith(space.suffix)}

    def report(self, where: Context, code: Code, message: str, advice: str | None = None) -> Value:
        self.findings.append(Finding(where, code, message, advice))
        return REPORTED

    def withdraw(self, start: int) -> None:
        """Drop the findings from `start` on, since the code that they are about is walked again."""
        self.heap.withdrawn = self.findings[start:] or self.heap.withdrawn
        del self.findings[start:]

    def shows_at_most(self, small: Formula, large: Formula) -> bool:
        return at_most(small, large, self.known) or at_most(self.ceiling(small, keep=large), large, self.known)

    def ceiling(self, formula: Formula, keep: Formula | None = None) -> Formula:
        """The formula with declared bounds in the place of true ones, other than those that `keep` names."""
        kept = keep.symbols if keep is not None else frozenset()
        tops = {}
        for symbol in formula.symbols - kept:
            path = symbol.partition("(")[0]
            top = self.terms.ceilings.get(path) or self.terms.ceilings.get(path.rpartition(".")[0])
            if top is not None and "#" not in symbol and rises_with(formula, symbol):
                tops[symbol] = top
        return (
            substitute(formula, lambda symbol: tops.get(symbol, Formula.atom(symbol)), self.known) if tops else formula
        )

    def snapshot(self) -> State | None:
        return State(dict(self.variables), self.spent, self.facts, self.certain) if self.reachable else None

    def resume(self, *states: State | None) -> None:
        """Go on from the point where these paths meet."""
        state = self.merge(states)
        self.reachable = state is not None
        if state is not None:
            self.variables, self.spent, self.facts, self.certain = state
            self.variables = dict(self.variables)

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
            spent = costlier(merged.spent, state.spent, self.known)
            merged = State(variables, spent, either(merged.facts, state.facts), min(merged.certain, state.certain))
        return merged

    def leave(self, kind: Literal["return", "raise", "break", "continue"]) -> None:
        self.exits.append(Exit(kind, State(self.variables, self.spent, self.facts, self.certain)))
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


@dataclass(eq=False, repr=False)
class ExpressionWalk(Walk):
    """Evaluates single expressions for the hooks, while mypy is in the middle of a body. It keeps no total."""

    proves = False
    trusts_types = True

    value_of: Callable[[Walk, NameExpr], Value | None] = lambda walk, node: None

    def recall(self, node: NameExpr) -> Value | None:
        return self.value_of(self, node)


@dataclass(eq=False, repr=False)
class RunsWalk(Walk):
    """Adds up calls of `Budget.run`, and nothing else."""

    proves = False

    runs: Mapping[Context, Spent] = field(default_factory=dict)

    def cost_of_run(self, node: Expression) -> Spent | None:
        return self.runs.get(node)
