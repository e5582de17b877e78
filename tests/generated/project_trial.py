"""Check generated projects with the gate, and run them to see what they really do.

Each run is made twice, without and with one person, and the second is handed the releases of the first. So whatever
differs between the two has come from the data by another way.
"""

import math
import shutil
import sys
from collections import Counter
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import typedp as dp
import typedp.graphs  # loaded now, or they would import the recorded mechanisms and keep them
import typedp.stats
from tests.generated import trial, world

_RUNS = 3
_RELEASES = ("laplace", "exponential", "top_k", "sparse_vector")
_SLACK = 1 + 1e-5


@dataclass
class ProjectTally:
    counts: Counter = field(default_factory=Counter)
    """By family, "sound" or "faulty", and "accepted" or "rejected"."""
    runs: int = 0
    rejections: list = field(default_factory=list)
    """Each rejected project, with its first error."""
    failures: list = field(default_factory=list)
    """Each project that broke a promise, with how."""


def try_projects(projects, folder, tally):
    """One batch. Only each project's main module is given to the gate, which must find the others."""
    write_out(projects, folder)
    outcome = trial.check([str(folder / f"{project.module}.py") for project in projects])
    proofs = {verdict.fullname: verdict.proved for verdict in outcome.verdicts}
    errors = {}
    for error in outcome.errors:
        errors.setdefault(Path(error.file).name, []).append(error)
    for project in projects:
        own = [error for name in project.files for error in errors.pop(name, [])]
        tally.counts[
            project.case.family, "faulty" if project.case.miss else "sound", "rejected" if own else "accepted"
        ] += 1
        if own:
            tally.rejections.append((project, own[0]))
        if failure := _judge(project, folder, proofs.get(f"{project.module}.study"), own, tally):
            tally.failures.append((project, failure))
    assert not errors, f"errors outside the projects: {errors}"


def write_out(projects, folder):
    shutil.copy(world.__file__, folder / "generated_world.py")
    for project in projects:
        for name, text in project.files.items():
            compile(text, name, "exec")
            (folder / name).write_text(text)
    invalidate_caches()


def _judge(project, folder, proved, errors, tally):
    if crashes := [error.message for error in errors if "internal error" in error.message.lower()]:
        return f"the plugin failed: {crashes[0]}"
    if errors:
        return None
    if proved is None:
        return "it passed without a proof"
    tally.runs += 2 * _RUNS
    broken = broken_promise(project, folder, proved)
    if project.case.miss:
        return f"accepted with a planted fault, and proved at {proved}; when run, {broken or 'nothing showed'}"
    return broken


def broken_promise(project, folder, proved=None, runs=_RUNS):
    """What went wrong in its runs, if anything did."""
    refusals = []
    for number in range(runs):
        first = _run(project, folder, number, [], None)
        if first.refusal and not first.charged:
            refusals.append(first.refusal)
            continue
        given = f"with {first.arguments} " * bool(first.arguments)
        if first.refusal:
            return f"{given}it failed after the charge: {first.refusal}"
        if first.spent > first.charged * _SLACK:
            return f"{given}it spent {first.spent}, but was charged {first.charged}"
        if proved and first.spent > _evaluate(proved, first.names) * _SLACK:
            return f"{given}it spent {first.spent}, but the proof is {proved}"
        second = _run(project, folder, number, [97], first.releases)
        if second.shown != first.shown:
            return f"{given}one person changes {first.shown} to {second.shown}, though the releases are the same"
    return f"no run began: {refusals[0]}" if len(refusals) == runs else None


class _Run(NamedTuple):
    arguments: dict
    names: dict
    """What a formula can name, as it was on entry."""
    charged: float
    spent: float
    refusal: str | None
    releases: list
    shown: tuple
    """The result, and all that is public about each release."""


def _run(project, folder, number, joined, replayed):
    world.chance.seed(number)
    world.kept[:], world.drawn[:], world.joined[:] = [], [], joined
    arguments, names, result, failure = {}, {}, None, None
    with _importing(project, folder), trial.watching() as (accounts, refusals), _recording(replayed) as record:
        try:
            module = import_module(project.module)
            texts = {name: samples[number % len(samples)] for name, samples in project.samples.items()}
            names = vars(module) | {"kept": world.kept}
            names, arguments = (names | {name: eval(text, names) for name, text in texts.items()}), texts
            result = module.main(**{name: eval(text, names) for name, text in texts.items()})
        except (world.Oops, AssertionError):
            pass
        except Exception as error:
            failure = refusals[0] if refusals else repr(error)
    runs = [run for budget in record.budgets for run in budget.receipt.runs]
    charged = sum(float(run.cost.epsilon) for run in runs)
    spent = float(accounts[0].limit.amount - accounts[0].left.amount) if accounts else 0
    bounds = [(release.cost.epsilon, release.bound) for run in runs for release in run.releases]
    shown = (repr(result), record.shapes, bounds)
    refusal = failure or next(iter(refusals), None)
    return _Run(arguments, names, charged, max(spent, sum(world.drawn)), refusal, record.releases, shown)


@contextmanager
def _importing(project, folder):
    """Each run imports the project anew."""
    with mock.patch.object(sys, "path", [str(folder), *sys.path]), mock.patch.object(sys, "dont_write_bytecode", True):
        sys.modules["generated_world"] = world
        try:
            yield
        finally:
            for name in project.files:
                sys.modules.pop(Path(name).stem, None)


class _Record(NamedTuple):
    budgets: list
    releases: list
    shapes: list


@contextmanager
def _recording(replayed):
    record, waiting, run = _Record([], [], []), iter(replayed or ()), dp.Budget.run

    def recorded(mechanism):
        def release(*args, **kwargs):
            result = mechanism(*args, **kwargs)
            record.shapes.append(list(result) if isinstance(result, dict) else None)
            record.releases.append(result := next(waiting, result))
            return list(result) if isinstance(result, list) else result

        return release

    def running(budget, *args, **kwargs):
        record.budgets.append(budget)
        return run(budget, *args, **kwargs)

    with ExitStack() as patches:
        patches.enter_context(mock.patch.object(dp.Budget, "run", running))
        for name in _RELEASES:
            patches.enter_context(mock.patch.object(dp, name, recorded(getattr(dp, name))))
        yield record


def _evaluate(proved, names):
    """Python reads the proved formula, so that typedp's own evaluator has no say."""
    return eval(proved.replace("about ", "").removeprefix("epsilon "), {"sqrt": math.sqrt, **names})
