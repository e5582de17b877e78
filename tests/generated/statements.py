"""Random statements. Each is a list of lines with its flow."""

from tests.generated import flows
from tests.generated.expressions import (
    STEP_DELTA,
    amount,
    condition,
    moved,
    private,
    pure_step,
    released,
    source,
    whole,
)
from tests.generated.flows import NOTHING, Flow
from tests.generated.polynomials import ZERO, polynomial

SPOT = "pass  # spot"
"""Marks where a fault may be planted. Its number follows."""

_RISK = ["risky()"], flows.either(NOTHING, flows.jump("raise"))


def under(head, lines):
    return [head, *(f"    {line}" for line in lines)]


def joined(*pieces):
    return [line for lines, _ in pieces for line in lines], flows.chain(*(flow for _, flow in pieces))


def block(place, sizes=(1, 1, 2), may_jump=True):
    pieces = [statement(place) for _ in range(place.chance.choice(sizes))]
    if place.chance.random() < 0.3:
        pieces.insert(place.chance.randint(0, len(pieces)), spot(place))
    if may_jump and can_jump(place) and place.chance.random() < 0.25:
        pieces.append(jump(place))
    return joined(*pieces)


def spot(place):
    line = place.fresh(SPOT)

    def follow(values, points):
        values["reached"].add(line)
        return {"next": points}

    return [line], Flow(follow)


def can_jump(place):
    return place.may_return or place.in_loop or place.may_raise


def jump(place):
    way = place.chance.choice(
        ["return"] * place.may_return + ["break", "continue"] * 2 * place.in_loop + ["raise"] * 2 * place.may_raise
    )
    if way == "return":
        text, flow = released(place) if place.chance.random() < 0.6 else ("seen", NOTHING)
        return [f"return {text}"], flows.chain(flow, flows.jump(way))
    return ["raise Oops" if way == "raise" else way], flows.jump(way)


def early_exit(place):
    lines, flow = jump(place)
    return under("if flip():", lines), flows.either(flow, NOTHING)


def spending(place):
    text, flow = released(place)
    forms = [
        text,
        f"seen.append({text})",
        f"{place.fresh('result')} = {text}",
        f"use(({place.fresh('got')} := {text}))",
    ]
    return [place.chance.choice(forms)], flow


def even_split(place):
    lines = under(f"for {place.fresh('item')} in range(k):", ["dp.laplace(size, epsilon=eps / k)"])
    once = flows.Source("", lambda values: range(min(values["k"], 1)), polynomial(1))
    return lines, flows.loop("_", once, flows.pay(polynomial("eps")))


def assignment(place):
    variable = place.chance.choice(["total", "share"])
    text, value = (private if variable == "total" else amount)(place, variables=False)
    place.ceilings[variable] |= value
    return [f"{variable} = {text}"], flows.assign(variable, value)


def growth(place):
    alias, total, share, held = place.fresh("alias"), polynomial("total"), polynomial("share"), polynomial("held")
    lines, variable, value = place.chance.choice(
        [
            (["total = total + size"], "total", total + place.rows),
            (["total += pair[1]"], "total", total + place.rows * 2),
            (["share = share * 2"], "share", share * 2),
            (["share += 0.1"], "share", share + 0.1),
            (["held.append(size)"], "held", held + 1),
            ([f"{alias} = held", f"{alias}.append(size)"], "held", held + 1),
            (["held += [size, size]"], "held", held + 2),
        ]
    )
    return lines, flows.assign(variable, value)


def aliased(place):
    """A private value that reaches a mechanism through a local name or container."""
    (x, bound), name, other = private(place), place.fresh("local"), place.fresh("local")
    setup, read = place.chance.choice(
        [
            ([f"{name} = {x}", f"{other} = {name}"], other),
            ([f"{name}, {other} = {x}, size"], name),
            ([f"{name} = [{x}]", f"{other} = {name}"], f"{other}[0]"),
            ([f'{name} = {{"a": {x}}}'], f'{name}["a"]'),
            ([f"{name} = (3, {x})"], f"{name}[1]"),
            ([f"{name} = [{x} for {other} in STATES]"], f"{name}[-1]"),
        ]
    )
    return [*setup, f"dp.laplace({read}, scale=8)"], pure_step(place, bound / 8)


def branch(place):
    (test, tested), (body, taken) = condition(place), block(moved(place))
    rest, other = block(moved(place), may_jump=False) if place.chance.random() < 0.6 else ([], NOTHING)
    lines = under(f"if {test}:", body) + (under("else:", rest) if rest else [])
    return lines, flows.chain(tested, flows.either(taken, other))


def match(place):
    (test, tested), cases = condition(place), [block(moved(place), may_jump=index < 2) for index in range(3)]
    is_total = place.chance.random() < 0.5
    heads = ["case 0:", f"case 1 | 2 if {test}:", "case _:" if is_total else "case 2:"]
    lines = [line for head, (body, _) in zip(heads, cases, strict=True) for line in under(head, body)]
    later = [flow for _, flow in cases[1:]] + [NOTHING] * (not is_total)
    return under("match pick():", lines), flows.either(cases[0][1], flows.chain(tested, flows.either(*later)))


def for_loop(place):
    name, over, changes = source(place)
    body, flow = block(moved(place, in_loop=True, **changes), sizes=(1, 2, 2))
    rest, otherwise = block(moved(place), may_jump=False) if place.chance.random() < 0.25 else ([], NOTHING)
    lines = under(f"for {name} in {over.text}:", body) + (under("else:", rest) if rest else [])
    return lines, flows.loop(name, over, flow, otherwise)


def counted_while(place):
    (limit, length), name = whole(place), place.fresh("counter")
    start, test, step = place.chance.choice(
        [("0", f"< {limit}", "+= 1"), ("1", f"<= {limit}", "+= 1"), (limit, "> 0", "-= 1")]
    )
    body, flow = block(moved(place, in_loop=True), sizes=(1, 2, 2))
    rest, otherwise = block(moved(place), may_jump=False) if place.chance.random() < 0.25 else ([], NOTHING)
    lines = [f"{name} = {start}", *under(f"while {name} {test}:", [f"{name} {step}", *body])]
    over = flows.Source("", lambda values: range(int(length.at(values))), length)
    return lines + (under("else:", rest) if rest else []), flows.loop(name, over, flow, otherwise)


def nested_function(place):
    name, calls = place.fresh("helper"), place.chance.choice([1, 1, 2])
    body, flow = block(moved(place, in_loop=False, may_return=True), sizes=(1, 2), may_jump=False)
    lines = under(f"def {name}() -> object:", ["nonlocal total, share, held", *body, "return None"])
    return lines + [f"use({name}())"] * calls, flows.chain(*[flows.called(flow)] * calls)


def while_loop(place):
    """Only under a cap, where its flow does not count."""
    return under("while flip():", block(moved(place, in_loop=True))[0]), NOTHING


def _risky_block(place):
    inside = moved(place, may_raise=True)
    return joined(block(inside, may_jump=False), _RISK, *[block(inside)] * (place.chance.random() < 0.4))


def attempt(place):
    chance, inside = place.chance, moved(place)
    if handled := chance.random() < 0.75:
        (body, flow), (handler, handling) = _risky_block(place), block(inside)
        rest, otherwise = block(inside, may_jump=False) if chance.random() < 0.3 else ([], NOTHING)
        lines = under("try:", body) + under(chance.choice(["except Oops:", "except (KeyError, Oops):"]), handler)
        lines, flow = lines + (under("else:", rest) if rest else []), flows.catching(flow, handling, otherwise)
    else:
        body, flow = block(inside)
        lines = under("try:", body)
    if not handled or chance.random() < 0.3:
        last, final = block(inside, may_jump=chance.random() < 0.3)
        lines, flow = lines + under("finally:", last), flows.finishing(flow, final)
    return lines, flow


def swallowing(place):
    body, flow = _risky_block(place)
    return under(place.chance.choice(["with suppress(Oops):", "with forgiving():"]), body), flows.catching(flow)


def capped(place):
    """Nothing after the optional first exit jumps out or assigns, so it does not matter where the cap strikes."""
    chance, (cap, value) = place.chance, amount(place)
    currency, with_delta = chance.choice(["epsilon", place.currency]), place.with_delta and chance.random() < 0.5
    delta = STEP_DELTA * 2 if with_delta else ZERO
    charge = pure_step(place, value, delta) if currency == "epsilon" else flows.pay(value, delta)
    inside = moved(place, currency=currency, with_delta=with_delta, capped=True, may_return=False, in_loop=False)
    body, _ = block(moved(inside, may_raise=True, depth=inside.depth))
    first, leaving = [], NOTHING
    if place.in_loop and chance.random() < 0.5:
        way = chance.choice(["break", "continue"])
        first, leaving = under("if flip():", [way]), flows.either(flows.jump(way), NOTHING)
    head = f"with dp.at_most({currency}={cap}{', delta=2e-9' * with_delta}):"
    return under(head, first + under("with suppress(Oops, dp.BudgetExceeded):", body)), flows.chain(charge, leaving)


def statement(place):
    nested = (1.5, 0.8, 0.3, 0)[min(place.depth, 3)]
    return place.one_of(
        (7, spending),
        (1.5, aliased),
        (0.5 * (place.symbolic and place.currency == "epsilon"), even_split),
        (1.5 * (not place.capped), assignment),
        (0.7 * (not place.capped and not place.symbolic), growth),
        (2 * can_jump(place), early_exit),
        (3 * nested, branch),
        (nested, match),
        (5 * nested, for_loop),
        (nested, counted_while),
        (nested * (not place.capped), nested_function),
        (4 * nested * place.capped, while_loop),
        (2 * nested, attempt),
        (nested, swallowing),
        (nested, capped),
    )
