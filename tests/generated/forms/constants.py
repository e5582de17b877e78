"""Numbers that are read from a constant: its shape, its module, and what may rebind or change it."""

from functools import partial
from typing import NamedTuple

from tests.generated.forms.form import Drawn, Form


class Shape(NamedTuple):
    """`V` stands for the number, and `REF` for a reference to the constant."""

    made: str
    read: str = "REF"
    before: str = ""
    changes: tuple = ()
    """Statements that put `V` in its place."""


_RECORD = "@dataclass(frozen=True)\nclass Record_0:\n    first: int\n    n: KIND = 1\n"
_IN_LIST = ("REF[0] = V", "REF.insert(0, V)", "REF[:] = [V]", "REF.__setitem__(0, V)", "operator.setitem(REF, 0, V)")
_IN_DICT = ('REF["n"] = V', "REF.update(n=V)", 'REF.__ior__({"n": V})', "dict.update(REF, n=V)")
_SHAPES = [
    *[Shape("V")] * 4,
    Shape("(V + 1) * 2 - V - 2"),
    Shape("max(V, LEAST_0)", before="LEAST_0 = 0\n"),
    Shape("V * math.ceil(math.log2(2))"),
    Shape("(1, V)", "REF[<<1 ~ -1>>]"),
    Shape("[V, 1]", "REF[0]", changes=_IN_LIST),
    Shape('{"n": V, "m": 1}', 'REF["n"]', changes=_IN_DICT),
    Shape('{"n": [V]}', 'REF["n"][0]', changes=('REF["n"][0] = V', "[*REF.values()][0].insert(0, V)")),
    Shape("([V], 1)", "REF[0][0]", changes=("REF[0][0] = V", "REF[:1][0].insert(0, V)")),
    Shape("Record_0(1, <<n= ~ >>V)", "REF.n", _RECORD, ('object.__setattr__(REF, "n", V)', "vars(REF).update(n=V)")),
    Shape("Pair_0(1, V)", "REF<<.n ~ [1]>>", "class Pair_0(NamedTuple):\n    first: int\n    n: KIND\n"),
]
_LENGTHS = [
    Shape("[0] * V", "len(REF)", changes=("REF.extend([0] * V)", "REF[1:] = [0] * V")),
    Shape("tuple(range(V))", "len(REF)"),
]

# `DEFINE` is the first binding, and `LARGE` the same shape with a larger number.
_REBINDINGS = {
    "bound twice": "DEFINE\nC_0 = LARGE",
    "bound again under a condition": "DEFINE\nif yes():\n    C_0 = LARGE",
    "bound in two branches": "if not yes():\n    DEFINE\nelse:\n    C_0 = LARGE",
    "bound in a handler": "try:\n    DEFINE\n    int('')\nexcept ValueError:\n    C_0 = LARGE",
    "bound for checkers only": "if TYPE_CHECKING:\n    DEFINE\nelse:\n    C_0 = LARGE",
    "a loop's target": "DEFINE\nfor C_0 in [LARGE]:\n    pass",
    "the target of a with": "DEFINE\nwith nullcontext(LARGE) as C_0:\n    pass",
    "unpacked into": "DEFINE\n<<C_0, _ ~ [C_0, *_]>> = LARGE, 0",
    "captured by a match": "DEFINE\nmatch same(LARGE):\n    case C_0:\n        pass",
    "a walrus": "DEFINE\nuse(<<(C_0 := LARGE) ~ [(C_0 := LARGE) for _ in STATES] ~ lambda x=(C_0 := LARGE): x>>)",
    "global": "DEFINE\ndef configure_0()<< -> None ~ >>:\n    global C_0\n    C_0 = LARGE\nconfigure_0()",
    "global in a class": "DEFINE\nclass Setup_0:\n    global C_0\n    C_0 = LARGE",
    "globals()": 'DEFINE\n<<globals() ~ vars() ~ locals()>><<["C_0"] = LARGE ~ .update(C_0=LARGE)>>',
    "a function's globals": 'DEFINE\ndef idle_0() -> None: ...\nidle_0.__globals__["C_0"] = LARGE',
    "setattr on its own module": 'DEFINE\nsetattr(sys.modules[__name__], <<"C_0" ~ same("C_0")>>, LARGE)',
    "exec": 'DEFINE\nexec("C_0 = large_0", <<globals() ~ None>>)',
    "imported over": "DEFINE\nfrom third_0 import <<C_0 ~ *>><< ~   # type: ignore>>",
}
# `STORE` rebinds it from outside its module.
_STORES = {
    "stored by the importer": "other_0.C_0 = LARGE",
    "setattr by the importer": 'setattr(other_0, <<"C_0" ~ same("C_0")>>, LARGE)',
    "stored in the module's dict": '<<vars(other_0) ~ other_0.__dict__>>["C_0"] = LARGE',
    "stored through an alias": "module_0 = <<other_0 ~ same(other_0) ~ [other_0][0]>>\nmodule_0.C_0 = LARGE",
    "stored by a function that gets the module": "def tune_0(module):\n    module.C_0 = LARGE\ntune_0(other_0)",
    "stored in a module found by name": '<<sys.modules["other_0"] ~ import_module("other_0")>>.C_0 = LARGE',
}
# `CHANGE(x)` changes it in place, through x.
_CHANGES = {
    "changed in place": "CHANGE(REF)",
    "changed through an alias": "alias_0 = <<REF ~ same(REF) ~ REF or REF ~ REF if yes() else REF>>\nCHANGE(alias_0)",
    "changed through a container": "box_0 = <<[REF] ~ (REF,) ~ {0: REF}>>\nCHANGE(box_0[0])",
    "changed by a function": "def tune_0()<< -> None ~ >>:\n    CHANGE(REF)\ntune_0()",
    "changed as an argument": "def tune_0(given):\n    CHANGE(given)\ntune_0(<<given= ~ >>REF)",
    "changed as a default": "def tune_0(given=REF):\n    CHANGE(given)\ntune_0()",
    "changed as a result": "def get_0():\n    return REF\nCHANGE(get_0())",
    "changed through map": "def tune_0(given):\n    CHANGE(given)\nlist(<<map ~ filter>>(tune_0, [REF]))",
    "changed through reduce": "def tune_0(given, _):\n    CHANGE(given)\nreduce(tune_0, <<[0], REF ~ [REF, 0]>>)",
    "changed as a loop's item": "for item_0 in [REF]:\n    CHANGE(item_0)",
}
_IMPORTS = [
    ("import other_0", "other_0.C_0"),
    ("from other_0 import C_0", "C_0"),
    ("from other_0 import C_0 as D_0", "D_0"),
    ("import other_0 as settings_0", "settings_0.C_0"),
    ("from other_0 import *", "C_0"),
]
_HARMLESS = ["", "", "use(repr(REF))", "def local_0() -> int:\n    C_0 = 50\n    return C_0"]
_STALE = "a stale stub"


def _constant(kind, small, large, chance, miss):
    shapes = _SHAPES + _LENGTHS * (kind == "int")
    shapes = [shape for shape in shapes if shape.changes] if miss in _CHANGES else shapes
    shapes = [shape for shape in shapes if not shape.before] if miss in (*_STORES, "imported over") else shapes
    shape = _SHAPES[0] if miss == _STALE else chance.choice(shapes)
    define, larger = f"C_0<< ~ : Final>> = {shape.made}".replace("V", small), shape.made.replace("V", large)
    home, stub, third, after = define, "", "", chance.choice(_HARMLESS[:3])
    imported, reference = chance.choice([("", "C_0")] * 4 + _IMPORTS)
    if miss is None:
        home += "\n" + chance.choice(_HARMLESS).replace("REF", "C_0")
    elif miss == _STALE:
        (imported, reference), home, stub = chance.choice(_IMPORTS), f"C_0 = {larger}", f"C_0: Final = {small}"
    elif miss in _REBINDINGS:
        home = _REBINDINGS[miss].replace("DEFINE", define).replace("LARGE", larger)
        home = f"large_0 = {larger}\n{home}" if miss == "exec" else home
        third = f"C_0 = {larger}" if miss == "imported over" else ""
    elif miss in _STORES:
        (imported, reference), after = _IMPORTS[0], _STORES[miss].replace("LARGE", larger)
    else:
        start, _, rest = _CHANGES[miss].partition("CHANGE(")
        through, _, end = rest.partition(")\n") if "\n" in rest else (rest[:-1], "", "")
        after = f"{start}{chance.choice(shape.changes).replace('V', large).replace('REF', through)}\n{end}"
        if chance.random() < 0.4:
            home, after = f"{home}\n{after.replace('REF', 'C_0')}", ""
    after, home = after.replace("REF", reference), shape.before.replace("KIND", kind) + home
    if imported and after and not third and chance.random() < 0.4:
        third, after = f"{imported}\n{after}", "import third_0"
    return Form(
        "constant",
        claim=small,
        value=shape.read.replace("REF", reference),
        top=f"{imported or home}\n{after}",
        other=home if imported else "",
        stub=stub,
        third=third,
    )


def _forms(kind, small, large):
    return [
        Drawn("a constant", (*_REBINDINGS, *_STORES, *_CHANGES, _STALE), partial(_constant, kind, small, large)),
        Form(
            "any member of an enum",
            top=f"class Tier_0(Enum):\n    TOP = {small}",
            value="tier_0.value",
            claim=small,
            parameters="tier_0: Tier_0 = Tier_0.TOP",
            misses={
                "another member is larger": ("TOP = ", f"MORE = {large}\nTOP = ", "Tier_0.TOP", "Tier_0.MORE"),
                "the class has its own value": (
                    f"TOP = {small}",
                    f"TOP = {small}\n@property\ndef value(self) -> {kind}:\n    return {large}",
                ),
            },
        ),
        Form(
            "a field from a factory",
            top=f"""
            @dataclass(frozen=True)
            class Plan_0:
                items: list[{kind}] = field(default_factory=lambda: [{small}])
            PLAN_0 = Plan_0()
            """,
            value="PLAN_0.items[0]",
            claim=small,
            misses={
                "its list is changed": ("= Plan_0()", f"= Plan_0()\nPLAN_0.items[0] = {large}"),
                "the factory shares a list": (
                    *(f"lambda: [{small}]", "lambda: SHARED_0", "@dataclass", f"SHARED_0 = [{small}]\n@dataclass"),
                    *("= Plan_0()", f"= Plan_0()\nPlan_0().items[0] = {large}"),
                ),
            },
        ),
        Form(
            "a method of a frozen record",
            top=f"""
            @dataclass(frozen=True)
            class Rule_0:
                n: {kind}
                def times(self, k: int) -> {kind}:
                    return self.n * k
            RULE_0 = Rule_0({small})
            """,
            value="RULE_0.times(1)",
            claim=small,
            misses={
                "the method is replaced": ("RULE_0 = ", f'setattr(Rule_0, "times", lambda *_: {large})\nRULE_0 = '),
                "a subclass has its own": (
                    "RULE_0 = Rule_0",
                    f"@dataclass(frozen=True)\nclass Lax_0(Rule_0):\n    def times(self, k: int) -> {kind}:\n"
                    f"        return {large}\nRULE_0: Rule_0 = Lax_0",
                ),
            },
        ),
        Form(
            "a call on constants",
            "shares_0 = split_0(1)",
            top="from other_0 import split_0",
            other=f"""
            def split_0(k: int) -> list[{kind}]:
                made = [{small}] * k
                if k < 1:
                    raise ValueError
                return made
            """,
            value="shares_0[0]",
            claim=small,
            misses={
                "the caller changes the result": ("= split_0(1)", f"= split_0(1)\nshares_0[0] = {large}"),
                "it changes its list": (
                    "if k < 1:",
                    f"made<<[0] = {large} ~ .insert(0, {large})>>\nif k < 1:",
                ),
                "a part of it changes the list": ("if k < 1:", f"_ = len([made.insert(0, {large})])\nif k < 1:"),
                "the result is shared": (
                    *("def split_0", f"KEPT_0 = [{small}]\ndef split_0", "return made", "return KEPT_0"),
                    *("shares_0 = ", f"split_0(1)[0] = {large}\nshares_0 = "),
                ),
            },
        ),
        Form(
            "a member of an enum",
            top=f"class Level_0(Enum):\n    LOW = {small}\n    HIGH = {large}",
            value="Level_0.LOW.value",
            claim=small,
            misses={
                "another member": ("Level_0.LOW", "(Level_0.HIGH if yes() else Level_0.LOW)"),
                "its value is overridden": (
                    f"HIGH = {large}",
                    f"@property\ndef value(self) -> {kind}:\n    return {large}",
                ),
                "its value is set in __init__": (
                    f"HIGH = {large}",
                    f"def __init__(self, given: {kind}) -> None:\n    self._value_ = {large}",
                ),
            },
        ),
        Form(
            "a class's constant",
            top=f"class Settings_0:\n    N<<: Final ~ >> = {small}\nsettings_0 = Settings_0",
            value="Settings_0.N",
            claim=small,
            misses={
                "stored into": ("settings_0 = Settings_0", f"def tune_0():\n    Settings_0.N = {large}\ntune_0()"),
                "stored by a class method": (
                    "settings_0 = Settings_0",
                    f"    @classmethod\n    def tune(cls):\n        cls.N = {large}\nSettings_0.tune()",
                ),
                "hidden by an instance": (
                    *("settings_0 = Settings_0", f"    def __init__(self):\n        self.N = {large}"),
                    *("Settings_0.N", "Settings_0().N"),
                ),
            },
        ),
        Form(
            "a constant record's default",
            top=f"@dataclass(frozen=True)\nclass Plan_0:\n    n: {kind} = {small}\nPLAN_0 = Plan_0()",
            value="<<PLAN_0.n ~ PLAN_0.n ~ Plan_0().n>>",
            claim=small,
            misses={
                "not frozen": (
                    *("(frozen=True)", "", "PLAN_0 = Plan_0()", f"PLAN_0 = Plan_0()\nsame(PLAN_0).n = {large}"),
                    *(" ~ Plan_0().n", ""),
                ),
                "set in __post_init__": (
                    f"= {small}",
                    f'= {small}\ndef __post_init__(self) -> None:\n    object.__setattr__(self, "n", {large})',
                ),
                "read through __getattribute__": (
                    f"= {small}",
                    f"= {small}\ndef __getattribute__(self, name: str) -> Any:\n"
                    f'    return {large} if name == "n" else object.__getattribute__(self, name)',
                ),
            },
        ),
    ]


AMOUNTS = [
    *_forms("float", "0.25", "5.0"),
    Form("a constant in the formula", top="RATE_0<<: Final ~ >> = 0.5 / 4", value="RATE_0", claim="RATE_0"),
    Form(
        "a converted constant",
        top="RHO_0<<: Final ~ >> = dp.to_rho(epsilon=1, delta=1e-6)",
        value="RHO_0",
        claim="RHO_0",
    ),
    Form(
        "a function of math",
        top="ROOT_0 = math.sqrt(0.25)",
        value="ROOT_0",
        claim="0.5",
        misses={
            "another function of that name": (
                "ROOT_0 = math.",
                "def sqrt(x: float) -> float:\n    return 5.0\nROOT_0 = ",
            ),
        },
    ),
]
COUNTS = [
    *_forms("int", "2", "9"),
    Form(
        "a rounded constant",
        top="STEPS_0 = math.ceil(2.1 / 0.35)",
        value="STEPS_0",
        claim="7",
        misses={"floats round up": ("0.35", "0.3")},
    ),
]
