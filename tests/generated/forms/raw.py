"""Public numbers and keys that are computed beside the private data, from a public source or from the raw one."""

from textwrap import indent

from tests.generated.forms.form import Drawn, Form

# How the source is made, how it is wrapped, a public one like it, and whole numbers that one more person changes.
_SOURCES = [
    (
        "<<columns() ~ dict(columns())>>",
        "dp.table(<<source_0 ~ source_0 ~ {**source_0}>>, Person)",
        '{"age": [1, 2], "state": [3, 4]}',
        ['len(S["age"])', 'max(S["age"])', 'len(set(S["state"]))', 'sum(1 for _ in S["age"])'],
    ),
    (
        "frame()",
        "dp.table(<<source_0 ~ data=source_0 ~ source_0.head(99) ~ source_0[:99]>>, schema=Person)",
        "same(frame)().clear(3).fill_null(1)",
        ["len(S)", "S.height", 'S["age"].max()', "S.shape[0]"],
    ),
    ("edges()", "dp.graph(source_0, dp.Edge)", "[(1, 2), (2, 3)]", ["len(S)", "max(b for _, b in S)"]),
    ("nx_graph()", "dp.graph(source_0, dp.Edge)", "same({1: 2, 2: 3})", ["len(S)", "max(S)"]),
]
# Each computes `Y` from `X`, and different numbers stay different.
_STEPS = [
    "Y = X",
    "Y = X * 2 + 1",
    "Y, _ = X, 0",
    "Y = [X][0]",
    'Y = {"n": X}["n"]',
    'Y = int(f"{X}")',
    "Y = same(X)",
    "Y = 1\nY += X",
    "Y = 1\nfor _ in range(X):\n    Y += 1",
    "Y = 1\nwhile Y < X:\n    Y += 1",
    "Y_list: list[int] = []\nY_list.append(X)\nY = Y_list[0]",
    "Y_list = [0]\nY_alias = Y_list\nY_alias[0] = X\nY = Y_list[0]",
    "Y_box = SimpleNamespace()\nY_box.n = X\nY = Y_box.n",
    "def Y_get() -> int:\n    return X\nY = Y_get()",
    "def Y_fill(into: list[int], n: int) -> None:\n    into.append(n)\nY_list = [0]\nY_fill(Y_list, X)\nY = Y_list[-1]",
    "Y = (lambda: X)()",
    "use(Y := X)",
    "match X:\n    case Y:\n        pass",
]
_USES = [
    "seen.append(N)",
    "seen.append(dp.laplace(size, epsilon=0.5) / N)",
    "seen.append([0 for _ in range(N)])",
    'seen.append(f"of {N}")',
]
_TABLE_USES = [
    "dp.laplace(people.count_by(Person.age, range(N)), epsilon=0.5)",
    "dp.laplace(people.sum(Person.age.clip(0, N)), epsilon=0.5)",
]
# What else is defined, and how the analysis then reads the number `X`.
_READS = {
    "a global": ("", "X"),
    "a helper": ("def read_0()<< -> int ~ >>:\n    return X", "read_0()"),
    "a helper's helper": ("def far_0() -> int:\n    return X\ndef read_0() -> int:\n    return far_0()", "read_0()"),
    "a helper's default": ("def read_0(n: int = X) -> int:\n    return n", "read_0()"),
    "a lambda": ("read_0 = lambda: X", "read_0()"),
    "a class's attribute": ("class Known_0:\n    n = X", "Known_0.n"),
    "a method": ("class Known_0:\n    def n(self) -> int:\n        return X", "Known_0().n()"),
    "a global that a function sets": (
        "known_0 = 0\ndef learn_0() -> None:\n    global known_0\n    known_0 = X\nlearn_0()",
        "known_0",
    ),
}
_ROUTES = (*_READS, "another module", "an argument", "an argument of a function that runs")


def _computed(chance, miss):
    route = miss or chance.choice(_ROUTES)
    made, wrapped, public, numbers = chance.choice(_SOURCES)
    number = chance.choice(numbers)
    lines = [f"source_0 = {made}", f"data_0 = {wrapped}"]
    if miss:
        lines.append(f"n0_0 = {number.replace('S', 'source_0')}")
    elif chance.random() < 0.3:
        lines.append(f'n0_0 = dp.public(min(2, {number.replace("S", "source_0")}), reason="It is known")')
    else:
        lines += [f"census_0 = {public}", f"n0_0 = {number.replace('S', 'census_0')}"]
    steps = chance.choice([0, 1, 1, 2, 3])
    for at in range(steps):
        step = chance.choice(_STEPS).replace("X", f"n{at}_0")
        lines.append(step.replace("Y_", f"n{at + 1}_0_").replace("Y", f"n{at + 1}_0"))
    last, loading = f"n{steps}_0", "\n".join(lines)
    use = chance.choice(_USES + _TABLE_USES * ("dp.table" in wrapped))
    parts = {"top": loading, "data": "data_0"}
    if route in _READS:
        more, read = (text.replace("X", last) for text in _READS[route])
        parts["top"] += f"\n{more}"
    elif route == "another module":
        imported, read = chance.choice([("import other_0", f"other_0.{last}"), (f"from other_0 import {last}", last)])
        parts |= {"other": loading, "top": f"{imported}\nfrom other_0 import data_0"}
    else:
        read, parts["top"], parts["parameters"] = "given_0", "", "given_0: int"
        parts["main"] = f"{loading}\ngiven_0 = {last}"
        if route != "an argument":
            parts["top"] = f"def load_0() -> tuple[Any, int]:\n{indent(loading, '    ')}\n    return data_0, {last}"
            parts["main"] = "data_0, given_0 = load_0()"
    body = f"use({'people' if 'dp.table' in wrapped else 'graph'} is None)\n{use.replace('N', read)}"
    return Form("computed", body, "0.5" if "laplace" in use else "0", **parts)


SOURCES = [
    Drawn("a number from a source", _ROUTES, _computed),
    Form(
        "keys from a source",
        "seen.append(dp.laplace(people.count_by(Person.state, STATES), epsilon=0.5))",
        "0.5",
        top="source_0 = <<frame() ~ columns()>>\ndata_0 = dp.table(source_0, Person)",
        data="data_0",
        misses={
            "the raw one": ("STATES", 'sorted(set(source_0["state"]))'),
            "the one that it was cut from": (
                *("STATES", 'sorted(set(whole_0["state"]))'),
                *("source_0 = ", "whole_0 = "),
                "data_0 = dp",
                'source_0 = {name: whole_0[name] for name in ("age", "state")}\ndata_0 = dp',
            ),
            "one that a helper wraps": (
                *("STATES", 'sorted(set(source_0["state"]))'),
                "data_0 = dp.table(source_0, Person)",
                "def wrap_0(rows: Any) -> dp.Table[Person]:\n    return dp.table(rows, Person)\n"
                "data_0 = wrap_0(source_0)",
            ),
            "one that is wrapped under another name": (
                *("STATES", 'sorted(set(source_0["state"]))'),
                *("data_0 = dp.table", "<<from typedp import table as wrap_0 ~ wrap_0 = dp.table>>\ndata_0 = wrap_0"),
            ),
            "a branch on the raw one": (
                *("STATES", "keys_0"),
                *(
                    "data_0 = dp",
                    'keys_0 = ["CA"]\nif "TX" in source_0["state"]:\n    keys_0 = ["CA", "TX"]\ndata_0 = dp',
                ),
            ),
        },
    ),
    Form(
        "the clock",
        """
        start_0 = time.<<perf_counter ~ monotonic_ns ~ time>>()
        dp.laplace(size, epsilon=0.5)
        took_0 = now_0() - start_0
        logging.debug("took %s", took_0)
        """,
        "0.5",
        top="from time import perf_counter as now_0",
        misses={
            "it is returned": ('logging.debug("took %s", took_0)', "seen.append(<<took_0 ~ str(took_0) ~ [took_0]>>)"),
            "a helper reads it": (
                *("from time import perf_counter as now_0", "def now_0() -> float:\n    return time.perf_counter()"),
                *('logging.debug("took %s", took_0)', "seen.append(now_0())"),
            ),
            "as a date": ('logging.debug("took %s", took_0)', "seen.append(datetime.now())"),
        },
    ),
]
