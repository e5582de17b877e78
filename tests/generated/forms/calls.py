"""Ways to reach a mechanism: helpers, lambdas, methods, transforms as values, and mechanisms of one's own."""

from tests.generated.forms.form import Form

_HELPER = """
def noisy_0(value: dp.Sensitive[int], eps: float = 7.0) -> int:
    return dp.laplace(value, epsilon=eps)
use(0)
"""
_COSTLY = (
    "def costly_0(value: dp.Sensitive[int], eps: float = 7.0) -> int:\n    return dp.laplace(value, epsilon=9 * eps)"
)
_CHECKED = """
@dp.analysis(epsilon="eps")
def count_0(rows: dp.Table[Person], eps: float) -> int:
    return dp.laplace(rows.count(), epsilon=eps)
"""

HELPERS = [
    Form("a mechanism", "dp.laplace(size, epsilon=AMOUNT)"),
    Form(
        "a plain helper",
        "noisy_0(size, <<eps= ~ >>AMOUNT)",
        top=_HELPER,
        misses={
            "its default": (", <<eps= ~ >>AMOUNT)", ") + use(AMOUNT)"),
            "it spends twice": ("return dp", "dp.laplace(value, epsilon=eps)\nreturn dp"),
            "it spends on its way out": ("return dp", "try:\n    return 0\nfinally:\n    for _ in STATES:\n        dp"),
            "it branches on the value": ("return dp", "if value > 3:\n    return 0\nreturn dp"),
            "it keeps the value": ("return dp", "use(<<bool(value) ~ int(same(value))>>)\nreturn dp"),
            "it is bound again": ("use(0)", f"{_COSTLY}\nif yes():\n    noisy_0 = costly_0"),
            "it is bound again by global": (
                "use(0)",
                f"{_COSTLY}\ndef switch_0():\n    global noisy_0\n    noisy_0 = costly_0\nswitch_0()",
            ),
            "it is decorated": (
                "def noisy_0",
                "F_0 = TypeVar('F_0')\ndef twice_0(call: F_0) -> F_0:\n"
                "    return same(lambda *a, **k: same(call)(*a, **k) + same(call)(*a, **k))\n@twice_0\ndef noisy_0",
            ),
            "it is hidden by a local": (
                *("use(0)", _COSTLY, "noisy_0(size", "noisy_0 = <<costly_0 ~ same(costly_0)>>\nnoisy_0(size"),
            ),
        },
    ),
    Form(
        "a helper that reads a global",
        "times_0 = 1\nscaled_0(size, AMOUNT * times_0)",
        top="""
        times_0 = 1.0
        def scaled_0(value: dp.Sensitive[int], eps: float) -> int:
            return dp.laplace(value, epsilon=eps * times_0)
        """,
        misses={"the caller has a local of that name": ("1.0", "3.0")},
    ),
    Form(
        "a helper with many kinds of parameter",
        "spread_0(size, AMOUNT, 1.0, times=1)",
        top="""
        def spread_0(value: dp.Sensitive[int], /, *rates: float, times: int = 3, **rest: float) -> None:
            for _ in range(times):
                dp.laplace(value, epsilon=rates[0] * rates[-1])
        """,
        misses={
            "its keyword goes to the rest": ("times=1", "time=1"),
            "one more is spread": ("1.0, ", "1.0, <<3.0 ~ *[3.0]>>, "),
        },
    ),
    Form(
        "a helper with a list as its default",
        "gather_0(size, AMOUNT)\ngather_0(size, AMOUNT)",
        "2",
        top="""
        def gather_0(value: dp.Sensitive[int], eps: float, rates: list[float] = []) -> None:
            rates = [*rates, eps]
            for rate in rates:
                dp.laplace(value, epsilon=rate)
        """,
        misses={"it keeps what it is given": ("rates = [*rates, eps]", "rates.append(eps)")},
    ),
    Form(
        "a helper that may raise",
        "try:\n    tried_0(size, AMOUNT)\nexcept KeyError:\n    use(0)",
        top="""
        def tried_0(value: dp.Sensitive[int], eps: float) -> None:
            dp.laplace(value, epsilon=eps)
            if yes():
                raise KeyError
        """,
        misses={
            "it is tried again": ("use(0)", "with suppress(KeyError):\n    tried_0(size, AMOUNT)"),
            "it raises the value": ("raise KeyError", "raise KeyError(str(value > 1))"),
        },
    ),
    Form(
        "a helper that yields",
        """
        rate_0 = AMOUNT
        def each_0() -> Any:
            yield dp.laplace(size, epsilon=rate_0)
        later_0 = each_0()
        list(later_0)
        """,
        misses={
            "it runs later": ("list(later_0)", "rate_0 *= 3\nlist(later_0)"),
            "it goes on after the yield": ("yield dp", "yield dp.laplace(size, epsilon=rate_0)\nyield dp"),
        },
    ),
    Form(
        "a plain method",
        "asker_0.ask(size, AMOUNT)",
        parameters="asker_0: Asker_0 = Asker_0()",
        top="""
        class Asker_0:
            def ask(self, value: dp.Sensitive[int], eps: float) -> int:
                return dp.laplace(value, epsilon=eps)
        class Eager_0(Asker_0):
            def ask(self, value: dp.Sensitive[int], eps: float) -> int:
                return dp.laplace(value, epsilon=eps * 1)
        """,
        misses={"a subclass spends more": ("= Asker_0()", "= Eager_0()", "eps * 1", "eps * 3")},
    ),
    Form(
        "a helper that changes its argument",
        "rates_0 = [AMOUNT]\nadjust_0(rates_0)\nfor rate_0 in rates_0:\n    SPEND(rate_0)",
        top="def adjust_0(rates: list[float]) -> None:\n    rates = rates + rates",
        misses={"in place": ("rates = rates + rates", "<<rates += rates ~ rates[0] *= 2 ~ rates.append(rates[0])>>")},
    ),
    Form(
        "a helper that gives the amount",
        "SPEND(half_0(AMOUNT) * 2)",
        top="def half_0(eps: float) -> float:\n    if not yes():\n        return eps / 4\n    return eps / 2",
        misses={"one way out gives more": ("not yes()", "yes()", "eps / 4", "eps")},
    ),
    Form(
        "a helper in another module",
        "other_0.noisy_0(size, AMOUNT)",
        top="import other_0",
        other='@dp.analysis(epsilon="eps")' + _HELPER,
        misses={
            "it overspends": ("epsilon=eps)", "epsilon=2 * eps)"),
            "it is plain, and overspends": ('@dp.analysis(epsilon="eps")', "", "epsilon=eps)", "epsilon=2 * eps)"),
            "it is replaced": (
                "use(0)",
                f'@dp.analysis(epsilon="9 * eps")\n{_COSTLY}\nif yes():\n    noisy_0 = <<costly_0 ~ same(costly_0)>>',
            ),
            "the importer replaces it": (
                *("use(0)", f'@dp.analysis(epsilon="9 * eps")\n{_COSTLY}'),
                *("import other_0", "import other_0\nother_0.noisy_0 = same(other_0.costly_0)"),
            ),
        },
    ),
    Form(
        "an imported analysis",
        "noisy_0(size, AMOUNT)",
        top='@dp.analysis(epsilon="eps")' + _HELPER,
        other=f'@dp.analysis(epsilon="9 * eps")\n{_COSTLY}'.replace("costly_0", "noisy_0"),
        misses={
            "an import rebinds it": ("use(0)", "if yes():\n    from other_0 import <<noisy_0 ~ *>>  # type: ignore")
        },
    ),
    Form(
        "a nested function",
        """
        rate_0 = AMOUNT
        def ask_0() -> int:
            SPEND(rate_0)
            return 0
        use(ask_0())
        """,
        misses={
            "it binds late": ("use(ask_0())", "rate_0 = rate_0 * 3\nuse(ask_0())"),
            "it is called twice": ("use(ask_0())", "ask_0()\n<<ask_0() ~ same(ask_0)() ~ [ask_0][0]()>>"),
            "it is defined again": (
                "use(ask_0())",
                "if yes():\n    def ask_0() -> int:\n        return dp.laplace(size, epsilon=3 * rate_0)\nuse(ask_0())",
            ),
            "it is called in a loop that raises the amount": (
                *("rate_0 = AMOUNT", "rate_0 = AMOUNT / 2"),
                *("use(ask_0())", "for _ in STATES:\n    ask_0()\n    rate_0 *= 2"),
            ),
            "it raises the amount": ("SPEND(", "nonlocal rate_0\nrate_0 *= 2\nSPEND("),
        },
    ),
    Form(
        "a lambda",
        "rate_0 = AMOUNT\nask_0 = lambda: dp.laplace(size, epsilon=rate_0)\nuse(ask_0())",
        misses={
            "it binds late": ("use(ask_0())", "rate_0 = 3 * rate_0\nuse(ask_0())"),
            "it is one of two": (
                "use(ask_0())",
                "if yes():\n    ask_0 = lambda: dp.laplace(size, epsilon=3 * rate_0)\nuse(ask_0())",
            ),
            "it is a key": ("use(ask_0())", "<<sorted ~ max>>(STATES, key=lambda _: ask_0())"),
            "it is mapped": ("use(ask_0())", "list(map(lambda _: ask_0(), STATES))"),
        },
    ),
    Form(
        "a lambda with a default",
        """
        rate_0 = AMOUNT
        ask_0 = lambda rate=rate_0: dp.laplace(size, epsilon=rate)
        rate_0 = rate_0 * 3
        use(ask_0())
        """,
        misses={"it binds early": ("rate_0 = AMOUNT", "rate_0 = AMOUNT * 3", "rate_0 * 3", "rate_0 / 3")},
    ),
    Form(
        "lambdas in a list",
        """
        asks_0 = [lambda n=n: dp.laplace(size, epsilon=AMOUNT * n) for n in (1, 3)]
        for ask_0 in asks_0:
            ask_0()
        """,
        "4",
        misses={"they bind late": ("lambda n=n", "lambda")},
    ),
    Form(
        "a closure that is returned",
        "first_0 = asker_0(AMOUNT)\nsecond_0 = asker_0(AMOUNT * 3)\nfirst_0(size)",
        top="""
        def asker_0(eps: float) -> Callable[[dp.Sensitive[int]], int]:
            return lambda value: dp.laplace(value, epsilon=eps)
        """,
        misses={"the earlier one costs more": ("asker_0(AMOUNT)", "asker_0(AMOUNT * 2)", "AMOUNT * 3", "AMOUNT")},
    ),
    Form(
        "partial",
        "rate_0 = AMOUNT\nask_0 = partial(dp.laplace, epsilon=rate_0)\nask_0(size)",
        misses={
            "its keyword is overridden": (
                "ask_0(size)",
                "<<ask_0(size, epsilon=3 * rate_0) ~ partial(ask_0, epsilon=3 * rate_0)(size)>>",
            ),
            "it binds early": ("= AMOUNT", "= AMOUNT * 3", "ask_0(size)", "rate_0 = AMOUNT\nask_0(size)"),
            "its keywords are changed": ("ask_0(size)", 'ask_0.keywords["epsilon"] = 3 * rate_0\nask_0(size)'),
        },
    ),
    Form(
        "a lambda on each part",
        "people.partition(Person.state, STATES).map(lambda part: dp.laplace(part.count(), epsilon=AMOUNT))",
        misses={
            "it reads the whole table": ("part.count()", "<<people.count() ~ size ~ part.count() + size>>"),
            "a person is in two parts": ("people.partition", "people.concat(people).partition"),
            "it returns the count": ("dp.laplace(part.count(), epsilon=AMOUNT)", "(part.count(), AMOUNT)"),
        },
    ),
    Form(
        "a function on each part",
        """
        rate_0 = AMOUNT
        def each_0(part: dp.Table[Person]) -> int:
            return count_0(part, rate_0)
        people.partition(Person.state, STATES).map(<<each_0 ~ partial(count_0, eps=rate_0)>>)
        """,
        top=_CHECKED,
        misses={
            "each part costs more than the last": (
                *("return count_0", "nonlocal rate_0\nrate_0 *= 2\nreturn count_0"),
                *(" ~ partial(count_0, eps=rate_0)", ""),
            ),
            "it is twice as much": ("rate_0 = AMOUNT", "rate_0 = 2 * AMOUNT"),
        },
    ),
]

_BASE = """
class Base_0:
    @dp.analysis(epsilon="eps")
    def ask(self, value: dp.Sensitive[int], eps: float) -> int:
        return dp.laplace(value, epsilon=eps)

    @dp.analysis(epsilon="eps")
    def report(self, value: dp.Sensitive[int], eps: float) -> int:
        return self.ask(value, eps)
"""
_ASK = "def ask(self, value: dp.Sensitive[int], eps: float) -> int:\n        return dp.laplace(value, epsilon="
_SAME = f'class Child_0(Base_0):\n    @dp.analysis(epsilon="eps")\n    {_ASK}eps)'
_DEARER = f'    @dp.analysis(epsilon="3 * eps")\n    {_ASK}3 * eps)'
_OVERRIDES = {
    "a costlier override": f"class Child_0(Base_0):\n{_DEARER}",
    "an override under an ignore comment": f"class Child_0(Base_0):\n{_DEARER}".replace("int:", "int:  # type: ignore"),
    "a plain override": f"class Child_0(Base_0):\n    {_ASK}3 * eps)",
    "an override without annotations": "class Child_0(Base_0):\n    def ask(self, value, eps):\n"
    "        return dp.laplace(value, epsilon=3 * eps)",
    "a costlier mixin": f"class Precise_0:\n{_DEARER}\nclass Child_0(Precise_0, Base_0):\n    pass",
    "an override by assignment": "class Child_0(Base_0):\n"
    "    ask = same(lambda self, value, eps: dp.laplace(value, epsilon=3 * eps))",
    "an override on the instance": "class Child_0(Base_0):\n    def __init__(self):\n"
    "        self.ask = lambda value, eps: dp.laplace(value, epsilon=3 * eps)",
    "a method that is stored later": f"class Precise_0:\n{_DEARER}\nclass Child_0(Base_0):\n    pass\n"
    "Child_0.ask = same(Precise_0.ask)",
}

CLASSES = [
    Form(
        "an override",
        "Child_0().report(size, AMOUNT)",
        top=_BASE + _SAME,
        misses={name: (_SAME, text) for name, text in _OVERRIDES.items()},
    ),
    Form(
        "an override in another module",
        "job_0.<<report ~ ask>>(size, AMOUNT)",
        parameters="job_0: Base_0 = Child_0()",
        top="from other_0 import Child_0\nfrom third_0 import Base_0",
        other=f"from third_0 import Base_0\n{_SAME}",
        third=_BASE,
        misses={name: (_SAME, text) for name, text in _OVERRIDES.items()},
    ),
    Form(
        "a field of self",
        "Study_0(AMOUNT).run(size)",
        top="""
        @dataclass(frozen=True)
        class Study_0:
            eps: float

            @dp.analysis(epsilon="self.eps")
            def run(self, value: dp.Sensitive[int]) -> int:
                return dp.laplace(value, epsilon=self.eps)
        """,
        misses={
            "another instance": ("return dp", "self = Study_0(self.eps * 2)\nreturn dp"),
            "it is scaled in __post_init__": (
                "eps: float",
                'eps: float\ndef __post_init__(self) -> None:\n    object.__setattr__(self, "eps", 3 * self.eps)',
            ),
        },
    ),
    Form(
        "an attribute of self",
        "study_0 = Study_0(AMOUNT)\nstudy_0.run(size)",
        top="""
        class Study_0:
            def __init__(self, eps: float) -> None:
                self.eps = eps

            def widen(self) -> None:
                use(0)

            @dp.analysis(epsilon="self.eps")
            def run(self, value: dp.Sensitive[int]) -> int:
                return dp.laplace(value, epsilon=self.eps)
        """,
        misses={
            "it is set in the body": ("return dp", "self.eps *= 2\nreturn dp"),
            "a method sets it": ("use(0)", "self.eps *= 2", "return dp", "self.widen()\nreturn dp"),
            "it is set before the call": ("study_0.run", "<<study_0 ~ same(study_0)>>.eps *= 2\nstudy_0.run"),
            "__init__ scales it": ("self.eps = eps", "self.eps = 2 * eps"),
        },
    ),
    Form(
        "a record that holds a table",
        "both_0 = Both_0(people, people.concat(people))\ndp.laplace(both_0.one.count(), scale=1 / AMOUNT)",
        top="""
        @dataclass(frozen=True)
        class Both_0:
            one: dp.Table[Person]
            two: dp.Table[Person, Literal["2"]]
        """,
        misses={
            "the other table": ("both_0.one", "both_0.two"),
            "it is taken apart": ("dp.laplace(", "use(len(<<vars(both_0) ~ both_0.__dict__>>['one']))\ndp.laplace("),
        },
    ),
]

_OVERLOADS = """
@overload
def noisy_0(value: dp.Sensitive[int], {}, *, epsilon: float) -> dp.Costs[Any, Literal["epsilon"]]: ...
@overload
def noisy_0(value: dp.Sensitive[{}], {}, *, epsilon: float) -> dp.Costs[Any, Literal["90 * epsilon"]]: ...
@dp.mechanism
def noisy_0(value: dp.Sensitive[Any], how: Any, *, epsilon: float) -> Any:
    drew(epsilon if {} else 90 * epsilon)
    return 0
"""


def _overloaded(name, first, value, second, is_first, cheap, dear):
    top = _OVERLOADS.format(f"how: {first}", value, f"how: {second}", is_first)
    return Form(name, f"noisy_0({cheap}, epsilon=AMOUNT)", top=top, misses={miss: (cheap, text) for miss, text in dear})


MECHANISMS = [
    _overloaded(
        "overloads by a public type",
        *("None", "int", "int", "how is None", "size, None"),
        [("the dear one", "size, 3"), ("the dear one behind Any", "size, same(3)")],
    ),
    _overloaded(
        "overloads by a literal",
        *('Literal["once"]', "int", "str", 'how == "once"', 'size, "once"'),
        [("the dear one", 'size, "often"'), ("either one", 'size, "often" if yes() else "once"')],
    ),
    _overloaded(
        "overloads by the private type",
        *("int", "dict[str, int]", "int", "isinstance(dp.raw(value), int)", "size, 0"),
        [("the dear one", "people.count_by(Person.state, STATES), 0")],
    ),
]
