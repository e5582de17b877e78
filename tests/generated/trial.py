"""Check generated modules with the gate, run what it accepts, and compare both with the generator's reckoning."""

import re
import shutil
import sys
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from random import Random
from unittest import mock

import typedp as dp
from tests.generated import world
from tests.generated.programs import HEADER, Analysis, write_module
from typedp.core.account import Account
from typedp.mypy_plugin.gate import check

MODULE_SIZE = 25
_RUNS = 3


@dataclass
class Tally:
    counts: Counter = field(default_factory=Counter)
    causes: Counter = field(default_factory=Counter)
    """Why sound analyses were rejected."""
    examples: dict = field(default_factory=dict)
    """The shortest program for each cause."""
    failures: list = field(default_factory=list)
    """Broken promises, each with its program."""


def try_modules(seeds, folder, tally):
    """One batch: a module of `MODULE_SIZE` analyses for each seed."""
    shutil.copy(world.__file__, folder / "generated_world.py")
    modules = {folder / f"generated_{seed}.py": write_module(seed, MODULE_SIZE) for seed in seeds}
    for path, programs in modules.items():
        path.write_text("\n\n".join([HEADER, *("\n".join(program.lines) + "\n" for program in programs)]))
    outcome = check([str(path) for path in modules])
    proved = {verdict.fullname: verdict.proved for verdict in outcome.verdicts}
    for path, programs in modules.items():
        errors = [error for error in outcome.errors if error.file.endswith(path.name)]
        namespace, last = _load(path), HEADER.count("\n")
        for program in programs:
            first, last = last + 3, last + 2 + len(program.lines)
            own = [error for error in errors if first <= error.span.line <= last]
            if failures := list(_judge(program, proved.get(f"{path.stem}.{program.name}"), own, namespace, tally)):
                tally.failures.append("\n".join([f"{path.name}:{first}: {failures[0]}", *program.lines]))


def _load(path):
    namespace = {"__name__": path.stem}
    sys.modules["generated_world"] = world
    exec(compile(path.read_text(), str(path), "exec"), namespace)
    return namespace


def _judge(program, proved, errors, namespace, tally):
    if (proved is None) != bool(errors):
        yield f"the verdict is {proved!r}, but the errors are {errors}"
    if any("internal error" in error.message.lower() or "not verified" in error.message for error in errors):
        yield f"the plugin failed: {errors}"
    if program.fault is not None and proved is not None:
        yield f"accepted with a planted fault ({program.fault})"
    if not isinstance(program, Analysis):
        if program.fault is None and errors:
            yield f"a sound transform was rejected: {errors[0].message}"
        return
    kind = program.fault or ("sound, tight" if program.tight else "sound")
    tally.counts[kind, "rejected" if proved is None else "accepted"] += 1
    if program.fault is None and errors:
        cause = (kind, errors[0].code, _without_particulars(errors[0].message))
        tally.causes[cause] += 1
        example = "\n".join([*program.lines, f"# {errors[0].message}"])
        tally.examples[cause] = min(tally.examples.get(cause, example), example, key=len)
    elif program.fault is None and proved is not None:
        chance = Random("\n".join(program.lines))
        for _ in range(_RUNS):
            tally.counts["runs"] += 1
            yield from _run(program, namespace[program.name], proved, chance)


def _without_particulars(message):
    message = re.sub(r" spends (epsilon|rho|delta) .*", " spends more than it declares", message)
    return re.sub(r'"[^"]*"', "_", re.sub(r'", .*, is not', '" is not', message))


@cache
def _people(rows):
    if rows > 1:
        return _people(rows - 1).concat(_people(1))
    return dp.table({"age": [5, 30, 70, 41], "state": ["CA", "NY", "CA", "TX"]}, world.Person)


def _run(program, analysis, proved, chance):
    values = program.some_values(chance)
    cuts = list(range(values["len(cuts)"]))
    arguments = (values["k"], cuts, float(values["eps"])) if program.symbolic else ()
    world.chance.seed(chance.random())
    cost = {program.currency: program.amount.at(values), "delta": program.delta.at(values)}
    with watching() as (accounts, refusals), suppress(world.Oops, dp.PrivacyError, dp.BudgetExceeded):
        dp.Budget(**cost).run(analysis, _people(values["people"]), *arguments)
    if refusals := [text for text in refusals if "in this at_most block" not in text]:
        yield f"with {values} it raised: {refusals[0]}"
        return
    spent = [limit - left for limit, left in zip(accounts[0].limit, accounts[0].left, strict=True)]
    slack = 1 + (1e-5 if "about" in proved else 1e-9)
    parts = zip(spent, program.worst_case(values), _evaluate(proved, values, cuts), strict=True)
    for charged, worst, promised in parts:
        if max(charged, worst) > promised * slack:
            yield f"with {values} it spent {float(charged)} and can spend {float(worst)}, but the proof is {proved}"
        if charged > worst * (1 + 1e-9):
            yield f"with {values} it spent {float(charged)}, above the generator's worst case, {float(worst)}"


@contextmanager
def watching():
    """Collect each scope's account, and each refusal as it is made: a program may swallow one."""
    accounts, refusals = [], []

    def open_account(*arguments):
        accounts.append(Account(*arguments))
        return accounts[-1]

    def record(error, message):
        refusals.append(message)

    with (
        mock.patch.object(sys.modules["typedp.core.analysis"], "Account", open_account),
        mock.patch.object(dp.PrivacyError, "__init__", record),
        mock.patch.object(dp.BudgetExceeded, "__init__", record),
    ):
        yield accounts, refusals


def _evaluate(proved, values, cuts):
    """Python reads the proved formulas, so that typedp's own evaluator has no say."""
    amount, _, delta = proved.replace("about ", "").split(" ", 1)[1].partition(", delta ")
    return [eval(text or "0", {**values, "cuts": cuts}) for text in (amount, delta)]
