"""What a check finds and proves, as plain data that the plugin hands to the command."""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple, TypeAlias

Code: TypeAlias = Literal[
    "dp-budget", "dp-unknown-cost", "dp-leak", "dp-sensitivity", "dp-scope", "dp-unchecked", "dp-policy", "dp-argument"
]

MEANINGS: dict[Code, str] = {
    "dp-budget": "The cost exceeds what is declared",
    "dp-unknown-cost": "The cost cannot be bounded",
    "dp-leak": "A private value escapes, or steers control flow",
    "dp-sensitivity": "The bound is infinite, too large, or in the wrong norm",
    "dp-scope": "Spending, private data or a budget in the wrong place",
    "dp-unchecked": "Code that the checker cannot see, or was told to ignore",
    "dp-policy": "Something that the project's policy or lock does not allow",
    "dp-argument": "A call that is certain to fail, after the run has been charged",
}


class Span(NamedTuple):
    """Lines count from 1 and columns from 0, as in mypy's JSON output."""

    line: int
    column: int = 0
    end_line: int | None = None
    end_column: int | None = None


class Note(NamedTuple):
    span: Span
    message: str


@dataclass(frozen=True)
class Diagnostic:
    file: str
    span: Span
    code: str | None
    message: str
    notes: tuple[Note, ...] = ()
    severity: Literal["error", "note"] = "error"


class ProvedRelease(NamedTuple):
    """A call that spends, as the proof saw it. The amounts are text, and may be formulas."""

    span: Span
    mechanism: str
    bound: str
    cost: str
    times: str


@dataclass(frozen=True)
class Verdict:
    """One function whose body was verified, or one user-written mechanism, which is trusted."""

    file: str
    line: int
    """The line of its `def`."""
    fullname: str
    kind: Literal["analysis", "transform", "mechanism"]
    units: tuple[str, ...] = ()
    declared: str = ""
    proved: str | None = None
    """None if the verifier found a fault."""
    amounts: dict[str, Fraction | None] = field(default_factory=dict)
    """The declared epsilon, delta and rho, where there is one; None for a formula."""
    constants: dict[str, str] = field(default_factory=dict)
    """Each constant that the proof read, by the dotted name that the function uses, with its value as text."""
    users: tuple[str, ...] = ()
    """The user columns that the schemas of its UserTable parameters declare, as in "Visit.patient"."""
    releases: tuple[ProvedRelease, ...] = ()


@dataclass(frozen=True)
class Use:
    """A place that refers to an analysis."""

    fullname: str
    kind: Literal["call", "import", "start"]
    """Another analysis pays for a call. Any other reference, but an import, may start it."""
    file: str
    line: int
    costs: tuple[dict[str, Fraction], ...] = ()
    """For a run of a ready-made analysis whose arguments show its cost: the epsilon, delta and rho that it may have."""
    units: tuple[str, ...] = ()
    defined_at: tuple[str, int] | None = None
    """The file and line of its verdict. None for a ready-made analysis."""


@dataclass(frozen=True, order=True)
class PublicUse:
    """A call of `dp.public`, which is trusted as a user-written mechanism is."""

    file: str
    line: int
    fullname: str
    """The module, class and function around it, then the variable that it is assigned to, or else "public"."""
    reason: str
    """The text, or the expression if the source does not spell the text out."""


class MadeBudget(NamedTuple):
    file: str
    span: Span
    limit: str | None
    """None if it is no constant."""
    has_ledger: bool


class StartedRun(NamedTuple):
    """A call of `Budget.run`, with the places of its public arguments, and of the object whose method it starts."""

    file: str
    span: Span
    public: tuple[Span, ...]


@dataclass
class Outcome:
    diagnostics: list[Diagnostic] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    files: int = 0
    uses: list[Use] = field(default_factory=list)
    declarations: list[PublicUse] = field(default_factory=list)
    budgets: list[MadeBudget] = field(default_factory=list)
    runs: list[StartedRun] = field(default_factory=list)

    @property
    def errors(self) -> list[Diagnostic]:
        return [diagnostic for diagnostic in self.diagnostics if diagnostic.severity == "error"]
