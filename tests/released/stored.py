"""All that a user can read from a stored object, as data for JSON."""

import dataclasses
import inspect
import pickle
import re
import subprocess
import sys
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path

import numpy as np

import typedp as dp
from typedp import learn, stats, testing, untrusted


class Person(dp.Schema):
    """Stored column expressions name this class and its module."""

    id: dp.Col[int]
    age: dp.Col[int]
    income: dp.Col[float]
    state: dp.Col[str]


class State(dp.Schema):
    state: dp.Col[str]
    coastal: dp.Col[bool]


class PersonInState(Person, State):
    pass


ROWS = {
    "id": list(range(300)),
    "age": [20 + i % 60 for i in range(300)],
    "income": [i * 2.5 for i in range(300)],
    "state": ["CA", "NY", "UT"] * 100,
}
LEVELS = (0.5, 0.95, 0.9991)
RELEASES = sorted(file.parent for file in Path(__file__).parent.glob("*/surface.txt"))


@dp.transform
def _coastal(people: dp.Table[Person], states: dp.PublicTable[State]) -> dp.Sensitive[int]:
    joined = people.join_public(states, PersonInState, on=Person.state, other_on=State.state)
    return joined.where(PersonInState.coastal).count()


def _points(width):
    return np.array([[25.0] * width, [70.0] * width])


def _noiseless(analysis, *args):
    return testing.run_noiseless(analysis, testing.table(ROWS, Person), *args, epsilon=1)


USES = {
    dp.Estimate: lambda x: {
        "value": float(x),
        "intervals": [x.interval(c) for c in LEVELS],
        **{name: getattr(x, name) for name in ("bound", "covers", "bias")},
        "p_value": None if x.covers == "noise" else x.p_value(float(x) + 1),
    },
    dp.Keys: lambda x: {"keys": list(x)},
    dp.Release: lambda x: {"margins": [x.margin(c) for c in LEVELS]},
    dp.Receipt: lambda x: {"as_dict": x.as_dict(), "len": len(x), "html": "<table" in x._repr_html_()},
    dp.Cost: lambda x: {"as_dict": x.as_dict(), "str": str(x)},
    dp.Plan: lambda x: {"epsilon": x.epsilon, "rho": x.rho},
    dp.Budget: lambda x: {"limit": x.limit, "spent": x.spent, "remaining": x.remaining, "receipt": x.receipt},
    dp.Col: lambda x: {"sum": _noiseless(stats.sum, x.clip(0, 1000))},
    dp.Clipped: lambda x: {"ends": (x.low, x.high), "mean": _noiseless(stats.mean, x)},
    stats.Measure: lambda x: {"by state": _noiseless(stats.aggregate, Person.state, ["CA"], {"x": x}).to_dict()},
    stats.Aggregates: lambda x: {"rows": dict(x), "to_dict": x.to_dict(0.9), "to_polars": x.to_polars().rows()},
    stats.LinearModel: lambda x: {"predict": x.predict(_points(len(x.weights)))},
    learn.LogisticModel: lambda x: {
        "probability": x.probability(_points(len(x.weights))),
        "predict": x.predict(_points(len(x.weights))),
    },
    learn.Clusters: lambda x: {"predict": x.predict(_points(x.centres.shape[1]))},
    learn.Components: lambda x: {"transform": x.transform(_points(len(x.mean)))},
    learn.SyntheticTable: lambda x: {"len": len(x), "rows": sorted(x.to_polars().group_by("*").len().rows())},
    testing.Audit | testing.Replay: lambda x: {"passed": x.passed, "bool": bool(x)},
    dp.PublicTable: lambda x: {"joined": testing.peek(_coastal, testing.table(ROWS, Person), x)},
    untrusted.Program: lambda x: {"duration": x.duration(10)},
    Exception: lambda x: {"args": x.args},
    dp.AlreadyReleased: lambda x: {"result": x.result, "finished": x.finished},
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module, name):
        if name == "PosixPath":
            return lambda *parts: Path(*parts).resolve()
        return super().find_class(module, name)


def opened(file):
    """As `pickle.load`, but a stored budget finds its ledger in the working folder."""
    with file.open("rb") as stream:
        return _Unpickler(stream).load()


def monthly_job(project, *arguments):
    """What the job of a copy of examples/clinic prints. It runs under that copy's lock and ledger."""
    (project / "visits.csv").write_text("patient,day,clinic,bill\n1,2026-01-05,east,20\n")
    return output_of(project, "job.py", *arguments, "visits.csv")


def output_of(folder, *command):
    done = subprocess.run([sys.executable, "-B", *command], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def contents(value):
    """Its public name, repr and fields, and the results of its methods, to any depth."""
    if inspect.isclass(value) or inspect.isfunction(value):
        return public_name(value)
    if hasattr(value, "_asdict") and type(value) not in public_names().values():
        return contents(value._asdict())
    if type(value).__module__.startswith("typedp."):
        fields = dataclasses.fields(value) if dataclasses.is_dataclass(value) else ()
        found = {field.name: getattr(value, field.name) for field in fields if not field.name.startswith("_")}
        for kind, use in USES.items():
            found |= use(value) if isinstance(value, kind) else {}
        return {"class": public_name(type(value)), "repr": _repr(value), **contents(found)}
    if isinstance(value, np.ndarray | np.generic):
        return contents(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): contents(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [contents(item) for item in value]
    if isinstance(value, float):
        return f"{value:.10g}"  # the last digits differ between machines
    return str(value) if isinstance(value, Fraction) else value


def _repr(value):
    return re.sub(r"<[\w.]+ object at 0x\w+>", "<object>", repr(value))


def public_names():
    modules = [dp, *filter(inspect.ismodule, (getattr(dp, name) for name in dp.__all__))]
    return {f"{module.__name__}.{name}": getattr(module, name) for module in modules for name in module.__all__}


def public_name(value):
    return next(name for name, public in public_names().items() if public is value)
