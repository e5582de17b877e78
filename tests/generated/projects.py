"""Whole projects, put together from forms: each is sound, or has exactly one near miss."""

import re
from dataclasses import dataclass, field
from itertools import count
from random import Random
from textwrap import indent
from typing import NamedTuple

from tests.generated.forms import bounds, calls, constants, minibatches, numbers, raw, repeats

FAMILIES = {
    "constants": [*constants.AMOUNTS, *constants.COUNTS],
    "fields and guards": [*numbers.AMOUNTS, *numbers.COUNTS],
    "shares and weights": repeats.SPLITS,
    "loops and recursion": repeats.LOOPS,
    "lengths": repeats.LENGTHS,
    "helpers and lambdas": calls.HELPERS,
    "classes": calls.CLASSES,
    "overloaded mechanisms": calls.MECHANISMS,
    "transforms as values": bounds.TRANSFORMS,
    "Any and bare generics": bounds.LOOSE_TYPES,
    "user tables": bounds.USERS,
    "graphs": bounds.GRAPHS,
    "minibatches": minibatches.BLOCKS,
    "raw sources and the clock": raw.SOURCES,
}
UNDERSTATED = "a lower declaration"

_AMOUNTS = [*constants.AMOUNTS, *numbers.AMOUNTS]
_COUNTS = [*constants.COUNTS, *numbers.COUNTS]
_SPENDERS = [*repeats.SPLITS, *repeats.LOOPS, *repeats.LENGTHS, *calls.HELPERS, *calls.CLASSES, *calls.MECHANISMS]
_STEPS = [*_SPENDERS, *bounds.TRANSFORMS, *bounds.LOOSE_TYPES, *bounds.USERS, *bounds.GRAPHS, *minibatches.BLOCKS]
_LITERALS = {"AMOUNT": numbers.AMOUNTS[0], "COUNT": numbers.COUNTS[0]}
_MECHANISM, _RANGE = calls.HELPERS[0], repeats.LOOPS[0]

_IMPORTS = {
    None: "itertools logging math operator sys time",
    "collections.abc": "Callable Sequence",
    "contextlib": "nullcontext suppress",
    "dataclasses": "dataclass field replace",
    "datetime": "datetime",
    "enum": "Enum",
    "functools": "partial reduce",
    "importlib": "import_module",
    "tqdm": "tqdm trange",
    "types": "SimpleNamespace",
    "typing": "TYPE_CHECKING Any Final Literal NamedTuple TypeVar cast overload",
    "generated_world": "STATES Oops Person columns drew edges flip forgiving frame kept nx_graph "
    "pick risky same use yes",
}


class Data(NamedTuple):
    names: set
    parameter: str
    start: str
    loaded: str


_DATA = [
    Data({"people"}, "people: dp.Table[Person]", "size = people.count()", "dp.table(columns(), Person)"),
    Data(
        {"people", "users"},
        "users: dp.UserTable[Person]",
        "people = users.limit_rows(1)\nsize = users.count_users()",
        "dp.table(columns(), Person, user=Person.age)",
    ),
    Data({"graph"}, "graph: dp.Graph[dp.Edge]", "size = graph.edge_count()", "dp.graph(edges(), dp.Edge)"),
    Data(
        {"network"},
        "network: dp.Graph[dp.Node]",
        "size = network.node_count(max_degree=2)",
        "dp.graph(edges(), dp.Node)",
    ),
]


class Case(NamedTuple):
    """What a project is written to try."""

    family: str
    form: object
    miss: str | None

    def __str__(self):
        return f"{self.form.name}: {self.miss or 'sound'}"


@dataclass(frozen=True)
class Project:
    case: Case
    module: str
    """It has the analysis `study`, and a function `main` that runs it."""
    files: dict
    samples: dict
    """For each parameter of `main`, expressions to give it."""

    def __str__(self):
        return "\n".join(f"# {name}\n{text}" for name, text in self.files.items())


def every_case():
    return [
        Case(family, form, miss)
        for family, forms in FAMILIES.items()
        for form in forms
        for miss in (None, *form.misses)
    ]


def some_case(chance):
    family = chance.choice(list(FAMILIES))
    forms = FAMILIES[family]
    form = chance.choices(forms, [1 + len(form.misses) for form in forms])[0]
    miss = chance.choices([None, UNDERSTATED, chance.choice([*form.misses] or [None])], [4, 1, 5])[0]
    return Case(family, form, miss)


def write_project(seed, case=None):
    """The given case on its own, or a random one among other forms."""
    chance = Random(seed)
    variety, case = 0.0 if case else 0.45, case or some_case(chance)
    while (project := _Draft(chance, seed, case, variety).finished()) is None:
        pass
    return project


@dataclass
class _Draft:
    chance: Random
    seed: int
    case: Case
    variety: float
    """The chance that a hole is filled by any form, and not by the plainest."""
    placed: bool = False
    forms: list = field(default_factory=list)
    start: list = field(default_factory=list)
    suffixes: count = field(default_factory=count)

    def finished(self):
        """None if the forms that were drawn do not go together."""
        tried = self.case.form
        first = tried if tried in _STEPS or tried in raw.SOURCES else None
        if first is None or (first in _SPENDERS and self._varies()):
            first = self.chance.choice(_SPENDERS) if self._varies() else _RANGE if tried in _COUNTS else _MECHANISM
        steps = [self._step(first)] + [self._step(self.chance.choice(_STEPS)) for _ in range(1) if self._varies()]
        self.chance.shuffle(steps)
        body, cost = "\n".join(lines for lines, _ in steps), " + ".join(claim for _, claim in steps)
        needed = set(re.findall(r"\b(?:people|users|graph|network)\b(?!\()", body))
        own = next((form.data for form in self.forms if form.data), "")
        fitting = [data for data in (_DATA[::2] if own else _DATA) if needed <= data.names]
        if not self.placed or not fitting or (self.case.miss == UNDERSTATED and cost == "0"):
            return None
        data = self.chance.choice(fitting) if self._varies() else fitting[0]
        cost = f"0.9 * ({cost})" if self.case.miss == UNDERSTATED else "0.1" if cost == "0" else cost
        return self._project(data._replace(loaded=own or data.loaded), body, cost)

    def _varies(self):
        return self.chance.random() < self.variety

    def _written(self, form):
        is_tried = form is self.case.form and not self.placed
        self.placed |= is_tried
        miss = self.case.miss if is_tried and self.case.miss != UNDERSTATED else None
        suffix = f"_{self.seed}x{next(self.suffixes)}"
        written = form.written(self.chance, miss).edited(lambda text: re.sub(r"(?<=\w)_0(?![0-9])", suffix, text))
        self.forms.append(written)
        return written

    def _filler(self, forms, plainest):
        if not self.placed and any(form is self.case.form for form in forms):
            return self.case.form
        return self.chance.choice(forms) if self._varies() else plainest

    def _number(self, hole):
        number = self._written(self._filler(_AMOUNTS if hole == "AMOUNT" else _COUNTS, _LITERALS[hole]))
        self.start.append(number.body)
        return number.value, number.claim

    def _step(self, form, amount=None):
        """Its lines and its cost. If it is given the amount to spend, the cost is in such amounts."""
        step = self._written(form)
        body, claims, inner = step.body, [step.claim], []
        if "COUNT" in body:
            value, claim = self._number("COUNT")
            body, claims = body.replace("COUNT", _grouped(value)), [step.claim.replace("COUNT", _grouped(claim))]
        if "AMOUNT" in body:
            value, claim = (amount, "1") if amount else self._number("AMOUNT")
            body, claims = body.replace("AMOUNT", _grouped(value)), [*claims, claim]
        alone = body.count("SPEND(") == 1 and amount is None

        def spend(found):
            filler = self._filler(_SPENDERS, _MECHANISM) if alone else _MECHANISM
            lines, times = self._step(filler, found[2])
            inner.append(times)
            return indent(lines, found[1])

        body = re.sub(r"^( *)SPEND\((.*)\)$", spend, body, flags=re.M)
        return body, " * ".join(_grouped(claim) for claim in claims + inner if claim != "1") or "1"

    def _project(self, data, body, cost):
        lines = [line.partition(" = ") for form in self.forms for line in form.parameters.splitlines()]
        given = [head for head, _, samples in lines if samples]
        heads = [head for head, _, _ in lines]
        arguments = [data.loaded, *(head.partition(":")[0] for head in heads)]
        study = _joined(data.start, "seen: list[object] = []", *self.start, body, "return seen")
        main = _joined(*(form.main for form in self.forms), f"return budget.run(study, {', '.join(arguments)})")
        source = _joined(
            *(form.top for form in self.forms),
            f'@dp.analysis(epsilon="{cost}")\ndef study({", ".join([data.parameter, *heads])}) -> object:',
            indent(study, "    "),
            f"def main({', '.join(given)}) -> object:",
            indent(f"budget = dp.Budget(epsilon=10**6)\n{main}", "    "),
        )
        files = {f"study_{self.seed}.py": source}
        for number, form in enumerate(self.forms):
            suffix = f"_{self.seed}x{number}"
            files |= {f"other{suffix}.py": form.other, f"other{suffix}.pyi": form.stub, f"third{suffix}.py": form.third}
        samples = {head.partition(":")[0]: samples.split("; ") for head, _, samples in lines if samples}
        files = {name: _with_imports(text) for name, text in files.items() if text}
        return Project(self.case, f"study_{self.seed}", files, samples)


def _grouped(text):
    return text if re.fullmatch(r"[\w.]+", text) else f"({text})"


def _joined(*texts):
    return "\n".join(filter(None, texts))


def _with_imports(source):
    words = set(re.findall(r"(?<![\w.])\w+", source))
    lines = ["import numpy as np"] * ("np" in words) + ["import typedp as dp"] * ("dp" in words)
    for module, names in _IMPORTS.items():
        if used := [name for name in names.split() if name in words]:
            lines.append(f"from {module} " * bool(module) + f"import {', '.join(used)}")
    return _joined(*lines, source) + "\n"
