"""Every row operation, beside what it means in plain Python."""

import bisect
import math
import re
from datetime import date, datetime, timedelta

import typedp as dp
from tests.tables.samples import Mixed as M
from typedp.primitives.tables.kinds import store


def _int(value):
    return value if -(2**63) <= value < 2**63 else None


def _floor(value):
    return float(math.floor(value)) if math.isfinite(value) else value


def _exp(value):
    return math.inf if value > 709.782712893384 else math.exp(value)


def _parse_float(text):
    return float(text) if re.fullmatch(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d{1,4})?", text.strip()) else None


EDGES = [-7, 0, 2, 2**62]
MANY = [float(n) for n in range(20)]

# A function's parameters name the columns that it reads. It is not called if one of them is null.
STRICT = {
    "int add": (M.i + M.j, lambda i, j: _int(i + j)),
    "int subtract": (M.i - M.j, lambda i, j: _int(i - j)),
    "int multiply": (M.i * M.j, lambda i, j: _int(i * j)),
    "int floor divide": (M.i // M.j, lambda i, j: _int(i // j)),
    "int modulo": (M.i % M.j, lambda i, j: i % j),
    "int modulo zero": (M.i % 0, lambda i: None),
    "int by constants": (M.i // 7 + M.i % 7, lambda i: i // 7 + i % 7),
    "int by minus one": (M.i // -1, lambda i: _int(-i)),
    "reflected": (3 - M.i, lambda i: _int(3 - i)),
    "reflected modulo": (100 % M.i, lambda i: 100 % i),
    "int negate": (-M.i, lambda i: _int(-i)),
    "int abs": (abs(M.i), lambda i: _int(abs(i))),
    "int power": (M.i**3, lambda i: _int(i**3)),
    "int divide": (M.i / M.j, lambda i, j: float(i) / float(j)),
    "mixed add": (M.i + M.x, lambda i, x: i + x),
    "float chain": (M.x * M.y - M.x + 1, lambda x, y: x * y - x + 1),
    "float divide": (M.x / M.y, lambda x, y: x / y),
    "float divide by constant": (M.x / 10, lambda x: x / 10),
    "reflected divide": (1 / M.x, lambda x: 1 / x),
    "float floor divide": (M.x // M.y, lambda x, y: _floor(x / y)),
    "float modulo": (M.x % 2, lambda x: x - 2 * _floor(x / 2)),
    "float abs": (abs(M.x), lambda x: abs(x)),
    "floor": (M.x.floor(), lambda x: _int(math.floor(x))),
    "to_int": (M.x.to_int(), lambda x: _int(int(x))),
    "sqrt": (M.x.sqrt(), lambda x: math.sqrt(x)),
    "int clip": (M.i.clip(-5, 2**62), lambda i: min(max(i, -5), 2**62)),
    "int clip to reals": (M.i.clip(0.5, 1.5), lambda i: min(max(float(i), 0.5), 1.5)),
    "float clip": (M.x.clip(-1, 0.2), lambda x: min(max(x, -1.0), 0.2)),
    "minimum": (M.x.minimum(M.y), lambda x, y: min(x, y)),
    "maximum": (M.i.maximum(0), lambda i: max(i, 0)),
    "less": (M.x < M.y, lambda x, y: x < y),
    "equal": (M.x == M.y, lambda x, y: x == y),
    "not equal": (M.i != M.j, lambda i, j: i != j),
    "mixed at least": (M.i >= M.x, lambda i, x: float(i) >= x),
    "text order": (M.s > "\uffff", lambda s: s > "\uffff"),
    "between": (M.i.between(-1, 2), lambda i: -1 <= i <= 2),
    "date against moment": (M.d <= M.t, lambda d, t: d <= t.date()),
    "not": (~M.b, lambda b: not b),
    "bool as number": (M.b * 2.5, lambda b: b * 2.5),
    "if_else or null": (M.b.if_else(2.5, None), lambda b: 2.5 if b else None),
    "if_else null or a date": (M.b.if_else(None, date(2024, 1, 1)), lambda b: None if b else date(2024, 1, 1)),
    "if_else": (M.b.if_else("yes", "no"), lambda b: "yes" if b else "no"),
    "is_in": (M.s.is_in(["a", "'; DROP --", "${x}\\"]), lambda s: s in ("a", "'; DROP --", "${x}\\")),
    "is_in floats": (M.x.is_in(MANY), lambda x: x in MANY),
    "is_in nothing": (M.i.is_in([]), lambda i: False),
    "lookup": (M.s.lookup({"a": 1, "": 2.5}), lambda s: {"a": 1.0, "": 2.5}.get(s)),
    "lookup floats": (M.x.lookup({0.0: "zero", math.inf: "top"}), lambda x: {0.0: "zero", math.inf: "top"}.get(x)),
    "lookup bools": (M.b.lookup({True: date.max}), lambda b: date.max if b else None),
    "bins": (M.i.bins(EDGES), lambda i: bisect.bisect_right(EDGES, i)),
    "bins floats": (M.x.bins([0, 0.3]), lambda x: bisect.bisect_right([0, 0.3], x)),
    "bins dates": (M.t.bins([date(1970, 1, 1)]), lambda t: int(t.year >= 1970)),
    "lower": (M.s.lower(), lambda s: s.lower()),
    "upper": (M.s.upper(), lambda s: s.upper()),
    "strip": (M.s.strip(), lambda s: s.strip()),
    "length": (M.s.length(), lambda s: len(s)),
    "join": ("<" + M.s + M.s, lambda s: "<" + s + s),
    "slice": (M.s.slice(1, 2), lambda s: s[1:3]),
    "starts_with": (M.s.starts_with("%"), lambda s: s.startswith("%")),
    "ends_with": (M.s.ends_with("\\"), lambda s: s.endswith("\\")),
    "contains": (M.s.contains(".*"), lambda s: ".*" in s),
    "replace": (M.s.replace("aa", "$0"), lambda s: s.replace("aa", "$0")),
    "part": (M.s.part("|", 1), lambda s: s.split("|")[1]),
    "first part": (M.s.part("|", 0), lambda s: s.split("|")[0]),
    "parse int": (M.s.to_int(), lambda s: _int(int(s))),
    "parse float": (M.s.to_float(), lambda s: _parse_float(s)),
    "calendar": (M.d.year() * 10_000 + M.d.month() * 100 + M.d.day(), lambda d: int(d.isoformat().replace("-", ""))),
    "weekday": (M.t.weekday(), lambda t: t.weekday()),
    "clock": (M.t.hour() * 10_000 + M.t.minute() * 100 + M.t.second(), lambda t: int(t.strftime("%H%M%S"))),
    "to_date": (M.t.to_date(), lambda t: t.date()),
    "days_since": (M.t.days_since(M.d), lambda t, d: (t.date() - d).days),
    "later day": (M.d + timedelta(weeks=1), lambda d: d + timedelta(weeks=1)),
    "earlier day": (M.d - timedelta(days=1), lambda d: d - timedelta(days=1)),
    "later moment": (timedelta(hours=1.5) + M.t, lambda t: t + timedelta(hours=1.5)),
    "beyond every moment": (M.t + timedelta.max, lambda t: None),
    "labelled bins": (
        M.x.bins([0, 0.3], ["low", "mid", "top"]),
        lambda x: ["low", "mid", "top"][(x >= 0) + (x >= 0.3)],
    ),
    "constant": (dp.constant("a"), lambda: "a"),
    "constants alone": (dp.constant(2).bins([1]) * dp.constant(0.5), lambda: 0.5),
    "dot": (dp.dot([M.x, M.i], [0.1, -3]), lambda x, i: x * 0.1 + i * -3.0),
    "argmin": (dp.argmin([M.x, M.y, M.i]), lambda x, y, i: [x, y, float(i)].index(min(x, y, float(i)))),
    "argmax": (dp.argmax([M.i, M.j]), lambda i, j: int(j > i)),
    "argmin of one": (dp.argmin([M.x]), lambda x: 0),
}
# Engines may differ in the last bit of these.
ROUNDED = {
    "exp": (M.x.exp(), lambda x: _exp(x)),
    "log": (M.x.log(), lambda x: math.log(x)),
    "sigmoid": (M.x.sigmoid(), lambda x: 1 / (1 + _exp(-x))),
    "seconds_since": (M.t.seconds_since(date(2000, 1, 1)), lambda t: (t - datetime(2000, 1, 1)).total_seconds()),
}
# These functions see nulls.
LENIENT = {
    "is_null": (M.x.is_null(), lambda x: x is None),
    "fill_null": (M.i.fill_null(0.5), lambda i: 0.5 if i is None else float(i)),
    "and": (M.b & (M.i > 0), lambda b, i: False if b is False or (i is not None and i <= 0) else b and i and True),
    "or": (M.b | M.i.is_null(), lambda b, i: True if i is None else b),
    "NaN is null": ((M.x - M.x).is_null(), lambda x: x is None or math.isinf(x)),
}
CASES = STRICT | ROUNDED | LENIENT
COLUMNS = [column for column, _ in CASES.values()]


def expected(name, row):
    column, function = CASES[name]
    cells = {key: None if cell != cell else cell for key, cell in zip("ijxysbdt", row, strict=True)}
    arguments = [cells[key] for key in function.__code__.co_varnames[: function.__code__.co_argcount]]
    if None in arguments and name not in LENIENT:
        return None
    try:
        value = function(*arguments)
    except (ArithmeticError, ValueError, IndexError):
        return None
    return None if value != value else store(value, column._node.kind)


def mismatches(rows, results):
    """Where `results`, one tuple for each of `rows`, differ from plain Python."""
    found = {}
    for row, result in zip(rows, results, strict=True):
        for name, got in zip(CASES, result, strict=True):
            wanted = expected(name, row)
            close = name in ROUNDED and None not in (got, wanted) and math.isclose(got, wanted, rel_tol=1e-14)
            if not close and (got != wanted or type(got) is not type(wanted)):
                found.setdefault(name, (row, got, wanted))
    return found
