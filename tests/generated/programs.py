"""Whole modules of random analyses and transforms, each known to be sound or known to be wrong."""

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from random import Random

from tests.generated import flows
from tests.generated.expressions import Place, amount, private
from tests.generated.faults import DISGUISED, LEAKS, UNBOUNDED
from tests.generated.flows import NOTHING, Flow, Point
from tests.generated.polynomials import ZERO, Polynomial, polynomial
from tests.generated.statements import SPOT, block, joined, spot, under

HEADER = """\
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from typing import Literal

import typedp as dp
from generated_world import EIGHTH, ROUNDS, STATES, Oops, Person
from generated_world import flip, forgiving, kept, pick, risky, some_amount, use
"""

_LONGEST_FORMULA = 500
_CONVERSION_DELTA = Fraction(1, 10**6)


@dataclass(frozen=True)
class Transform:
    name: str
    lines: list
    fault: str | None
    bound: Polynomial
    default: int


@dataclass(frozen=True)
class Analysis:
    name: str
    lines: list
    fault: str | None
    tight: bool
    """Whether it declares its exact worst case, and not its ceiling."""
    flow: Flow
    rows: Polynomial
    symbolic: bool
    default_eps: float
    may_raise: bool
    currency: str
    """With `amount` and `delta`: what a caller pays."""
    amount: Polynomial
    delta: Polynomial

    def worst_case(self, values, reached=None):
        """The most that any path spends, in the measure that the body adds up, and the most delta."""
        ends = self.flow.follow({**values, "reached": set() if reached is None else reached}, [Point()])
        points = [point for points in ends.values() for point in points]
        return max(point.amount for point in points), max(point.delta for point in points)

    def some_values(self, chance):
        eps = Fraction(chance.choice(["0.01", "0.1", "0.7", "1.1", "30"]))
        rows = int(self.rows.constant or chance.randint(1, 3))
        return {"k": chance.randint(0, 3), "len(cuts)": chance.randint(0, 3), "eps": eps, "people": rows}


def write_module(seed, size):
    """`size` analyses, after the transforms that they call."""
    chance = Random(seed)
    transforms = [_transform(chance, f"transform_{index}", understated=index == 3) for index in range(4)]
    analyses = []
    while len(analyses) < size:
        callees = [item for item in analyses if item.fault is None and len(str(item.amount)) < 50]
        if made := _analysis(chance, f"analysis_{len(analyses)}", tuple(callees), tuple(transforms[:3])):
            analyses.append(made)
    return [*transforms, *analyses]


def _transform(chance, name, understated):
    x, default = polynomial("x"), chance.randint(1, 3)
    parts = [("x * factor", x * "factor"), ("abs(x - 7)", x), ("3 * x", x * 3), ("(x if flip() else -2 * x)", x * 2)]
    (a, a_bound), (b, b_bound) = parts[0], chance.choice(parts)
    body = chance.choice(
        [
            [f"return {a} - {b}"],
            [f"first = {a}", f"second = {b}", "return second + first"],
            [*under("if flip():", [f"return {b}"]), f"return {a} + {b}"],
        ]
    )
    bound = (a_bound + b_bound) * (0.9 if understated else 1)
    head = f'def {name}(x: dp.Sensitive[int], factor: int = {default}) -> dp.Sensitive[int, Literal["{bound}"]]:'
    return Transform(name, ["@dp.transform", *under(head, body)], "bound" if understated else None, bound, default)


def _body(place):
    (x, bound), (share, value) = private(place, variables=False), amount(place, variables=False)
    place.ceilings.update(total=bound, share=value)
    lines = [
        "adults = people.where(Person.age >= 18)",
        "size = people.count()",
        "pair = (size, size + size)",
        "held = [size]",
        "seen: list[object] = []",
        f"total: dp.Sensitive[int] = {x}",
        f"share: float | Fraction = {share}",
    ]
    start = [flows.assign("total", bound), flows.assign("share", value), flows.assign("held", polynomial(1))]
    if place.may_raise:  # so that a caller can count on both ways out
        lines += ["risky()", *under("if flip():", ["return None"])]
        start.append(flows.either(NOTHING, flows.jump("raise"), flows.jump("return")))
    body = block(place, sizes=(1, 2, 2, 3), may_jump=False)
    return joined((lines, flows.chain(*start)), body, spot(place), (["return seen"], NOTHING))


def _analysis(chance, name, callees, transforms):
    """None if this attempt does not give a program whose status is certain."""
    rule = chance.choice(["pure"] * 3 + ["approximate", "zcdp", "zcdp", "advanced"])
    symbolic = rule != "advanced" and chance.random() < 0.55
    rows = polynomial(chance.choice([1, 1, 2, "people" if symbolic else 1]))
    currency = "epsilon" if rule in ("pure", "approximate") else "rho"
    with_delta = rule == "approximate" or (rule != "pure" and chance.random() < 0.4)
    place = Place(chance, rows, symbolic, currency, with_delta, callees, transforms, chance.random() < 0.15)
    lines, flow = _body(place)
    fault = chance.choice([None] * 6 + ["overspend"] * 2 + ["leak", "leak", "unbounded"])
    grows = not symbolic and any(word in line for line in lines for word in ("+=", "= total +", "= share *", "held]"))
    tight = grows or (not symbolic and chance.random() < 0.5)
    default_eps = chance.choice([0.1, 0.5])
    made = Analysis(name, lines, fault, tight, flow, rows, symbolic, default_eps, place.may_raise, currency, ZERO, ZERO)

    reached = set()
    samples = [made.some_values(chance) | ({"k": 3, "len(cuts)": 3} if index else {}) for index in range(1 + symbolic)]
    worst = [made.worst_case(values, reached) for values in samples]
    cost = [polynomial(part) for part in worst[0]] if tight else [part.substitute(place.ceilings) for part in flow[1:]]
    if not cost[0].terms or len(str(cost[0])) > _LONGEST_FORMULA:
        return None
    if fault == "overspend":
        part = chance.choice([0, 0, 1]) if cost[1].terms else 0
        cost[part] = _lowered(chance, cost[part], slightly=rule != "advanced")
        if all(cost[part].at(values) >= most[part] for values, most in zip(samples, worst, strict=True)):
            return None
    elif fault is not None:
        if not reached:
            return None
        planted = chance.choice(LEAKS if fault == "leak" else UNBOUNDED + DISGUISED)
        lines = _planted(lines, chance.choice(sorted(reached)), planted.replace("X", private(place)[0]))
    return _declared(replace(made, lines=[line for line in lines if SPOT not in line]), rule, *cost)


def _lowered(chance, cost, slightly):
    product = chance.choice(sorted(cost.terms))
    return Polynomial({**cost.terms, product: cost.terms[product] * Fraction("0.999" if slightly else "0.95")})


def _planted(lines, marker, fault):
    index = next(index for index, line in enumerate(lines) if line.strip() == marker)
    indent = lines[index].removesuffix(marker)
    return [*lines[:index], *(indent + line for line in fault.split("\n")), *lines[index + 1 :]]


def _declared(made, rule, cost, delta):
    keywords = f'{made.currency}="{cost}"' + f', delta="{delta}"' * bool(delta.terms)
    if rule == "advanced":
        if not 1e-3 < cost.constant < 1e3:
            return None
        epsilon, step_delta = round(_converted(float(cost.constant)) * 1.001, 5), Fraction(delta.constant)
        made, cost, delta = replace(made, currency="epsilon"), polynomial(epsilon), delta + _CONVERSION_DELTA
        keywords = f'epsilon={epsilon}, delta={delta.constant!r}, composition="advanced", step_delta={step_delta!r}'
    rows = "str" if made.rows.constant is None else f'Literal["{made.rows}"]'
    others = f", k: int, cuts: Sequence[int], eps: float | Fraction = {made.default_eps}" * made.symbolic
    lines = under(f"def {made.name}(people: dp.Table[Person, {rows}]{others}) -> object:", made.lines)
    return replace(made, lines=[f"@dp.analysis({keywords})", *lines], amount=cost, delta=delta)


def _converted(rho):
    """Canonne, Kamath and Steinke's epsilon, by a plain search over the order."""
    orders = (1 + 1.01**step for step in range(-400, 700))
    return min(a * rho + math.log(1 - 1 / a) - math.log(a * _CONVERSION_DELTA) / (a - 1) for a in orders)
