"""Numbers that come from parameters: as they are, as fields, and under guards."""

from tests.generated.forms.form import Form


def _forms(kind, limit, large, less):
    given = f"n_0: {kind} = {limit}; {large}; {less}"
    guard = f"if <<n_0 > {limit} ~ not 0 < n_0 <= {limit} ~ n_0 <= 0 or {limit} < n_0>>:"
    record = f"<<@dataclass(frozen=True)\nclass Config_0: ~ class Config_0(NamedTuple):>>\n    n: {kind}\n    m: {kind}"
    config = f"config_0: Config_0 = Config_0({limit}, {large}); Config_0({less}, {limit})"

    def guarded(name, body, misses, value="n_0", **others):
        return Form(name, body, claim=limit, value=value, parameters=given, misses=misses, **others)

    return [
        Form("a literal", value=limit, claim=limit),
        Form("a parameter", value="n_0", claim="n_0", parameters=given),
        guarded(
            "a guard",
            f"{guard}\n    <<raise Oops ~ return None>>",
            {
                "it only logs": ("<<raise Oops ~ return None>>", '<<use("too large") ~ Oops() ~ pass>>'),
                "it raises only at times": ("<<raise Oops ~ return None>>", "if not yes():\n    raise Oops"),
                "it has a second condition": (guard, f"if n_0 > {limit} and not yes():"),
                "it is the wrong way round": (guard, f"if <<n_0 < {limit} ~ not n_0 >= {limit}>>:"),
                "its chain holds for no number": (guard, f"if 0 >= n_0 > {limit}:"),
                "it tests an earlier value": (guard, f"old_0 = n_0\nn_0 = n_0 * 3\nif old_0 > {limit}:"),
                "it is in a loop that may not run": (guard, f"for _ in same([]):\n  {guard}"),
            },
        ),
        guarded(
            "an assertion",
            f"assert <<n_0 <= {limit} ~ 0 < n_0 <= {limit}>>",
            {
                "it is suppressed": ("assert", "with suppress(AssertionError):\n    assert"),
                "it is caught": (">>", ">>\nexcept AssertionError:\n    pass", "assert", "try:\n    assert"),
                "it has another way to hold": ("assert", "assert yes() or"),
                "it is in a function that is not called": ("assert", "def check_0() -> None:\n    assert"),
            },
        ),
        guarded(
            "a guard in a helper",
            "check_0(n_0)",
            {
                "it returns in place of raising": ("raise Oops", "return"),
                "it gets another number": ("check_0(n_0)", f"check_0(min(n_0, {limit}))"),
            },
            top=f"def check_0(n: {kind}) -> None:\n    if n > {limit}:\n        raise Oops",
        ),
        guarded(
            "a minimum",
            f"least_0 = <<min(n_0, {limit}) ~ max(min({limit}, n_0), {less}) ~ n_0 if n_0 < {limit} else {limit}>>",
            {
                "a maximum": ("min(", "max(", "n_0 < ", "n_0 > "),
                "with a key": ("least_0 = ", f"least_0 = min(n_0, {limit}, key=lambda n: -n)  # not "),
            },
            value="least_0",
        ),
        guarded(
            "a clamp",
            f"if n_0 > {limit}:\n    n_0 = {limit}\nuse(0)",
            {
                "it assigns another name": ("    n_0 = ", "    m_0 = "),
                "the number grows after it": ("use(0)", "<<n_0 *= 3 ~ n_0 = n_0 + n_0 ~ use(n_0 := 3 * n_0)>>"),
                "a nested function changes it": (
                    "use(0)",
                    f"def reset_0() -> None:\n    nonlocal n_0\n    n_0 = {large}\n<<reset_0() ~ same(reset_0)()>>",
                ),
            },
        ),
        Form(
            "a field",
            "use(0)",
            top=record,
            parameters=config,
            value="config_0.n",
            claim="config_0.n",
            misses={
                "another record": ("use(0)", "config_0 = Config_0(config_0.m, config_0.n)"),
                "another record at times": ("use(0)", f"if yes():\n    config_0 = same(Config_0({large}, {large}))"),
            },
        ),
        Form(
            "a field of a record that is made here",
            "made_0 = replace(config_0, m=config_0.m * 2)",
            top=f"@dataclass(frozen=True)\nclass Config_0:\n    n: {kind}\n    m: {kind}",
            parameters=config,
            value="made_0.n",
            claim="config_0.n",
            misses={
                "that field is replaced": ("m=config_0.m", "n=config_0.n"),
                "the fields are swapped": (
                    "replace(config_0, m=config_0.m * 2)",
                    "Config_0(m=config_0.n, n=config_0.m)",
                ),
            },
        ),
        Form(
            "a field that nothing sets",
            "use(config_0)",
            top=f"@dataclass(frozen=True)\nclass Config_0:\n    n: {kind}\n    m: {kind}",
            parameters=config,
            value="config_0.n",
            claim="config_0.n",
            misses={
                "it is set": ("(frozen=True)", "", "use(config_0)", "<<config_0 ~ same(config_0)>>.n = config_0.m"),
                "a method sets it": (
                    *("(frozen=True)", "", "use(config_0)", "config_0.widen()"),
                    *(f"m: {kind}", f"m: {kind}\ndef widen(self) -> None:\n    self.n = self.m"),
                ),
                "it is a property that grows": (
                    *(f"n: {kind}", f"start: {kind}"),
                    f"m: {kind}",
                    f"m: {kind}\n@property\ndef n(self) -> {kind}:\n"
                    "    kept.append(0)\n    return self.start * len(kept)",
                ),
            },
        ),
    ]


AMOUNTS = [
    *_forms("float", "0.5", "4.0", "0.125"),
    Form(
        "a branch that a guard rules out",
        "if not x_0 <= 1:\n    raise Oops\nrate_0 = 0.5 if x_0 <= 1 else 4.0",
        parameters="x_0: float = 0.5; float('nan'); 2.0",
        value="rate_0",
        claim="0.5",
        misses={"not a number passes it": ("not x_0 <= 1", "x_0 > 1")},
    ),
    Form(
        "a branch that arithmetic rules out",
        "if not 0 < x_0 < 1e6:\n    raise Oops\nrate_0 = 0.5 if x_0 + 1 > x_0 else 4.0",
        parameters="x_0: float = 0.5; 1e17",
        value="rate_0",
        claim="0.5",
        misses={"floats absorb the step": ("1e6", "1e20")},
    ),
    Form(
        "a guard on a product",
        "if x_0 <= 0 or y_0 < 2 or x_0 * y_0 > 1:\n    raise Oops",
        parameters="x_0: float = 0.5; 4.0\ny_0: float = 2.0; -3.0",
        value="x_0",
        claim="0.5",
        misses={"a factor may be negative": ("y_0 < 2", "<<abs(y_0) < 2 ~ y_0 * y_0 < 4 ~ y_0 ** 2 < 4>>")},
    ),
    Form(
        "a guard in each pass",
        """
        rate_0 = 0.25
        for x_0 in xs_0:
            if x_0 > 0.5:
                <<continue ~ break>>
            rate_0 = x_0
        """,
        parameters="xs_0: Sequence[float] = [0.5]; [0.5, 4.0]; []",
        value="rate_0",
        claim="0.5",
        misses={
            "it comes too late": ("if x_0", "rate_0 = x_0\nif x_0"),
            "it tests the first item": ("if x_0", "if xs_0[0]"),
            "it tests the pass before": ("if x_0", "if rate_0"),
        },
    ),
]
COUNTS = [
    *_forms("int", "3", "8", "1"),
    Form(
        "a rounded quotient",
        "if not 0 < x_0 <= 2.1:\n    raise Oops\nsteps_0 = math.ceil(x_0 / 0.32)",
        parameters="x_0: float = 2.1; 1.0",
        value="steps_0",
        claim="7",
        misses={"floats round up": ("0.32", "0.3")},
    ),
    Form(
        "a number that is rounded down",
        "steps_0 = <<int(x_0) ~ math.floor(x_0) ~ int(x_0 // 1)>>",
        parameters="x_0: float = 3.0; 1.6; 0.0",
        value="steps_0",
        claim="x_0",
        misses={
            "it is rounded up": ("steps_0 = ", "steps_0 = <<round(x_0) ~ math.ceil(x_0) ~ -int(-x_0 // 1)>>  # not ")
        },
    ),
    Form(
        "a remainder",
        "steps_0 = n_0 % 4",
        parameters="n_0: int = 3; -1; 8",
        value="steps_0",
        claim="3",
        misses={"of a negative divisor": ("n_0 % 4", "<<-(n_0 % -7) ~ 3 - n_0 % -4>>")},
    ),
    Form(
        "the length of a field",
        "use(0)",
        top="@dataclass(frozen=True)\nclass Plan_0:\n    cuts: tuple[int, ...]",
        parameters="plan_0: Plan_0 = Plan_0((1, 2)); Plan_0(())",
        value="len(plan_0.cuts)",
        claim="len(plan_0.cuts)",
        misses={
            "it is a list that grows": (
                *("tuple[int, ...]", "list[int]", "(1, 2)", "[1, 2]", "Plan_0(())", "Plan_0([])"),
                *("use(0)", "<<plan_0 ~ same(plan_0)>>.cuts.append(0)"),
            )
        },
    ),
    Form(
        "a strict guard",
        "if n_0 >= 4:\n    raise Oops",
        parameters="n_0: int = 3; 4; 0",
        value="n_0",
        claim="3",
        misses={"off by one": (">=", ">")},
    ),
    Form(
        "a guard on a length",
        "if len(xs_0) > 3:\n    raise Oops\nuse(0)",
        parameters="xs_0: list[int] = [1, 2, 3]; [1] * 8; []",
        value="len(xs_0)",
        claim="3",
        misses={"the list grows after it": ("use(0)", "<<xs_0.append(0) ~ xs_0 += [0] ~ same(xs_0).append(0)>>")},
    ),
]
