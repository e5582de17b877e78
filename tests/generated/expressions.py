"""Random expressions, each with its value, its bound or its flow."""

from dataclasses import dataclass, field
from fractions import Fraction
from itertools import count
from random import Random

from tests.generated import flows
from tests.generated.flows import NOTHING, Source
from tests.generated.polynomials import ZERO, Polynomial, polynomial

STEP_DELTA = polynomial(1e-9)


@dataclass(frozen=True)
class Place:
    """Where in a program the next piece goes, which decides what that piece may use."""

    chance: Random
    rows: Polynomial
    """The bound of the table `people`."""
    symbolic: bool
    """Whether there are parameters `k`, `cuts` and `eps`. If not, variables may grow without a ceiling."""
    currency: str
    with_delta: bool
    callees: tuple
    transforms: tuple
    may_raise: bool
    may_return: bool = True
    in_loop: bool = False
    capped: bool = False
    depth: int = 0
    counters: tuple = ()
    rates: tuple = ()
    ceilings: dict = field(default_factory=dict)
    """For `total` and `share`: at least every value that is assigned."""
    names: count = field(default_factory=count)

    def fresh(self, stem):
        return f"{stem}_{next(self.names)}"

    def one_of(self, *options):
        """Each option is a weight, which may be 0, and a function of this place."""
        weights, makers = zip(*options, strict=True)
        return self.chance.choices(makers, weights)[0](self)


def amount(place, variables=True):
    """A positive public amount, and its value."""
    eps = polynomial("eps")
    options = [("0.1", 0.1), ("0.25", 0.25), ("0.05", 0.05), ("EIGHTH", 0.125), ("1 / 3", Fraction(1, 3))]
    options += [("1.1 / 7", Fraction(11, 70)), ("Fraction(1, 6)", Fraction(1, 6)), ("0.3 - 0.1", 0.2)]
    if place.symbolic:
        options += [("eps", eps)] * 5 + [("eps / 3", eps / 3), ("2 * eps", eps * 2), ("eps + 0.1", eps + 0.1)]
    if variables:
        options += [("share", "share")] * 2 + [(rate, rate) for rate in place.rates] * 3
        options += [(f"0.1 * ({name} + 1)", (polynomial(name) + 1) * 0.1) for name in place.counters]
    text, value = place.chance.choice(options)
    return text, polynomial(value)


def whole(place):
    """A public integer of at least 0, and its value."""
    options = [("1", 1), ("2", 2), ("3", 3), ("ROUNDS", 2), ("len(STATES)", 2)]
    if place.symbolic:
        options += [("k", "k")] * 4 + [("k + 1", polynomial("k") + 1), ("len(cuts)", "len(cuts)")]
    text, value = place.chance.choice(options)
    return text, polynomial(value)


def table(place):
    options = [("people", 1)] * 4 + [("adults", 1), ("people.where(Person.age < 60)", 1), ("people.concat(adults)", 2)]
    text, factor = place.chance.choice(options)
    return text, place.rows * factor


def private(place, variables=True, depth=0):
    """A private integer, and its bound."""
    chance = place.chance
    if depth > 1 or chance.random() < 0.6:
        rows, bound = table(place)
        options = [(f"{rows}.count()", bound), (f"{rows}.sum(Person.age.clip(-3, 2))", bound * 3)]
        options += [("size", place.rows), ("pair[0]", place.rows), ("pair[1]", place.rows * 2)]
        options += [(f'{rows}.count_by(Person.state, STATES)["CA"]', bound)]
        return chance.choice(options + [("total", polynomial("total"))] * 2 * variables)
    (a, a_bound), (b, b_bound) = (private(place, variables, depth + 1) for _ in range(2))
    factor, value = whole(place)
    options = [(f"({a} + {b})", a_bound + b_bound), (f"({a} - {b})", a_bound + b_bound), (f"abs({a} - 5)", a_bound)]
    options += [(f"(-2 * {a})", a_bound * 2), (f"({a} * ({factor}))", a_bound * value)]
    transform = chance.choice(place.transforms)
    for text, given in [("", transform.default), (f", {factor}", value), (f", factor={factor}", value)]:
        options.append((f"{transform.name}({a}{text})", transform.bound.substitute({"x": a_bound, "factor": given})))
    return chance.choice(options)


def pure_step(place, epsilon, delta=ZERO, divisor=2):
    return flows.pay(epsilon if place.currency == "epsilon" else epsilon * epsilon / divisor, delta)


def mechanism(place):
    (x, bound), (given, value) = private(place), amount(place)
    spread = place.chance.choice([3, 10, 12.5])
    counts = f"{table(place)[0]}.count_by(Person.state, STATES)"
    options = [(f"dp.laplace({x}, epsilon={given})", pure_step(place, value))] * 3
    options += [(f"dp.laplace({x}, scale={spread})", pure_step(place, bound / spread))] * 3
    options += [(f"dp.exponential({counts}, epsilon={given})", pure_step(place, value, divisor=8))]
    options += [(f"dp.above_threshold([size, {x}], 2, epsilon={given})", pure_step(place, value))]
    options += [(f"dp.laplace(dp.stack([{x}, {x}], norm=dp.L1), scale=20)", pure_step(place, bound / 10))]
    if place.with_delta:
        options += [(f"dp.gaussian({x}, epsilon={given}, delta=1e-9)", pure_step(place, value, STEP_DELTA))] * 3
    if place.currency == "rho":
        options += [(f"dp.gaussian({x}, rho={given})", flows.pay(value))] * 2
        options += [(f"dp.gaussian({x}, sigma={spread})", flows.pay(bound * bound / (2 * spread**2)))] * 3
    if place.capped:
        options += [(f"dp.laplace({x}, epsilon=some_amount())", NOTHING)] * 3
    return place.chance.choice(options)


def _takes(callee, place, rows):
    fits = callee.rows.constant is None or (rows.constant is not None and rows.constant <= callee.rows.constant)
    payable = (callee.currency == "epsilon" or place.currency == "rho") and (place.with_delta or not callee.delta.terms)
    return fits and payable and (place.may_raise or not callee.may_raise)


def call(place):
    """A call of an earlier analysis, directly or on each part of a partition."""
    chance, (text, rows) = place.chance, table(place)
    if not (callees := [callee for callee in place.callees if _takes(callee, place, rows)]):
        return mechanism(place)
    callee, arguments, values = chance.choice(callees), [], {"people": rows}
    if callee.symbolic:
        cuts = chance.choice([("(20, 40)", 2), ("()", 0), *[("cuts", "len(cuts)")] * 2 * place.symbolic])
        given = {"k": whole(place), "cuts": cuts, **({"eps": amount(place)} if chance.random() < 0.7 else {})}
        values |= {"k": given["k"][1], "len(cuts)": cuts[1], "eps": given.get("eps", ("", callee.default_eps))[1]}
        positional = chance.randint(0, len(given))
        keywords = [f"{name}={argument}" for name, (argument, _) in list(given.items())[positional:]]
        arguments = [text for text, _ in list(given.values())[:positional]] + chance.sample(keywords, len(keywords))
    cost, delta = callee.amount.substitute(values), callee.delta.substitute(values)
    flow = pure_step(place, cost, delta) if callee.currency == "epsilon" else flows.pay(cost, delta)
    if chance.random() < 0.3:
        text = f"{text}.partition(Person.state, STATES).map({', '.join([callee.name, *arguments])})"
        flow = flows.pay(flow.amount * rows, flow.delta * rows)
    else:
        text = f"{callee.name}({', '.join([text, *arguments])})"
    return text, flows.chain(flow, flows.either(NOTHING, flows.jump("raise"))) if callee.may_raise else flow


def source(place):
    """The variable of a loop, what it goes over, and the changes to the place for its body."""
    chance, name = place.chance, place.fresh("item")
    text, length = whole(place)
    counted = Source(f"range({text})", lambda values: range(int(length.at(values))), length, length)
    if chance.random() < 0.25:
        return name, counted, {"counters": (*place.counters, name)}
    if chance.random() < 0.15:
        rates = [Fraction(1, 10), Fraction(3, 10)]
        listed = Source(chance.choice(["(0.1, 0.3)", "[0.1, 0.3]"]), lambda _: rates, polynomial(2), polynomial(0.3))
        return name, listed, {"rates": (*place.rates, name)}
    options = [("STATES", 2), ("enumerate(STATES)", 2), ("range(1, 6, 2)", 3), ("range(4, 0, -2)", 2)]
    options += [("zip(STATES, range(5))", 2), ("reversed(range(2))", 2), ("sorted([3, 1, 2])", 3)]
    sources = [Source(text, lambda _, n=n: range(n), polynomial(n)) for text, n in options] + [counted] * 6
    if place.symbolic:
        k, cuts = polynomial("k"), polynomial("len(cuts)")
        sources += [Source("cuts", lambda values: range(values["len(cuts)"]), cuts)] * 4
        sources += [Source("cuts[1:]", lambda values: range(1, values["len(cuts)"]), cuts)]
        sources += [Source("range(k - 1)", lambda values: range(values["k"] - 1), k)]
        sources += [Source("range(0, k, 2)", lambda values: range(0, values["k"], 2), (k + 1) / 2)]
    return name, chance.choice(sources), {}


def moved(place, **changes):
    return Place(**{**vars(place), "depth": place.depth + 1, **changes})


def comprehension(place):
    name, over, changes = source(place)
    inside = moved(place, **changes)
    item, flow = released(inside)
    clause = f"for {name} in {over.text}"
    if place.chance.random() < 0.3:
        test, tested = condition(inside)
        clause, flow = f"{clause} if {test}", flows.chain(tested, flows.either(flow, NOTHING))
    forms = [f"[{item} {clause}]"] * 3 + [f"{{{name}: {item} {clause}}}", f"sum(use({item}) {clause})"]
    return place.chance.choice([*forms, f"{{use({item}) {clause}}}"]), flows.loop(name, over, flow)


def conditional(place):
    inside = moved(place)
    (test, tested), (a, first), (b, second) = condition(inside), released(inside), released(inside)
    return f"({a} if {test} else {b})", flows.chain(tested, flows.either(first, second))


def each_held(place):
    name = place.fresh("item")
    each = pure_step(place, place.rows / 10).amount
    return f"[dp.laplace({name}, scale=10) for {name} in held]", flows.pay(each * "held")


def released(place):
    """An expression that spends."""
    nested = place.depth < 3
    return place.one_of(
        (12, mechanism),
        (5, call),
        (3 * nested, comprehension),
        (nested, conditional),
        (0.3 * (not place.symbolic), each_held),
    )


def condition(place):
    if place.chance.random() < 0.75:
        return "flip()", NOTHING
    text, flow = released(moved(place))
    if place.chance.random() < 0.6:
        return f"flip({text})", flow
    return f"(flip() {place.chance.choice(['and', 'or'])} flip({text}))", flows.either(flow, NOTHING)
