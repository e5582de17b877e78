"""Operators and library functions on constants. Python itself computes them, within limits on size."""

from __future__ import annotations

import ast
import builtins
import itertools
import math
import operator
import string
from collections.abc import Callable, ItemsView, Iterable, Sequence
from fractions import Fraction
from typing import Any

from typedp.algebra import conversion

from ..verifier.values import arithmetic
from ..verifier.values.kinds import Number
from .values import CONTAINERS, Enumeration, Member, Row, Unknown, is_plain, number_of, rounded

MAX_SIZE = 100_000
"""The most items or characters in one constant."""
_MAX_BITS = 4096
_NUMBERS = (int, float, Fraction)
_ANY_ORDER = Unknown("The order of a set can differ from run to run. Sort it")

_OPERATORS: dict[type, tuple[str, Callable[[Any, Any], Any]]] = {
    ast.Add: ("+", operator.add),
    ast.Sub: ("-", operator.sub),
    ast.Mult: ("*", operator.mul),
    ast.Div: ("/", operator.truediv),
    ast.FloorDiv: ("//", operator.floordiv),
    ast.Mod: ("%", operator.mod),
    ast.Pow: ("**", operator.pow),
    ast.LShift: ("<<", operator.lshift),
    ast.RShift: (">>", operator.rshift),
    ast.BitOr: ("|", operator.or_),
    ast.BitAnd: ("&", operator.and_),
}
COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.In: lambda item, container: item in container,
    ast.NotIn: lambda item, container: item not in container,
}
NAMED_VALUES: dict[str, object] = {
    **{f"math.{name}": getattr(math, name) for name in ("e", "inf", "pi", "tau")},
    **{f"string.{name}": text for name in string.__all__ if isinstance(text := getattr(string, name), str)},
    "numpy.e": math.e,
    "numpy.pi": math.pi,
}
_MATH = ("ceil", "exp", "expm1", "fabs", "floor", "gcd", "isqrt", "log", "log10", "log1p", "log2", "pow", "sqrt")
_ON_PLAIN_VALUES: dict[str, Callable[..., object]] = {
    **{f"math.{name}": getattr(math, name) for name in _MATH},
    **{f"builtins.{name}": getattr(builtins, name) for name in ("abs", "bool", "divmod", "float", "int", "range")},
    **{f"builtins.{name}": getattr(builtins, name) for name in ("chr", "ord", "round")},
    "fractions.Fraction": Fraction,
    "numpy.sqrt": math.sqrt,
    **{
        f"{home}.{name}": getattr(conversion, name)
        for home in ("typedp", conversion.__name__)
        for name in ("to_rho", "to_epsilon")
    },
}
_ITERATORS: dict[str, Callable[..., Iterable[object]]] = {
    "builtins.zip": zip,
    "itertools.chain": itertools.chain,
    "itertools.pairwise": itertools.pairwise,
    "itertools.product": itertools.product,
}
_ITERATORS_WITH_A_NUMBER: dict[str, Callable[..., Iterable[object]]] = {
    "builtins.enumerate": enumerate,
    "builtins.reversed": reversed,
    "itertools.combinations": itertools.combinations,
    "itertools.permutations": itertools.permutations,
}
_TEXT_METHODS = ("capitalize", "lower", "split", "splitlines", "strip", "title", "upper")


class Unsupported(Exception):
    """The evaluator has no rule for this."""


class TooLarge(Exception):
    pass


class Once:
    """An iterator, which may be used only where it is written."""

    def __init__(self, items: Iterable[object]) -> None:
        self.items = list(itertools.islice(items, MAX_SIZE + 1))
        if len(self.items) > MAX_SIZE:
            raise TooLarge


def items_of(value: object, *, any_order: bool = False) -> list[Any]:
    """What iterating gives."""
    if isinstance(value, Unknown):
        value.fail()
    if isinstance(value, Once):
        return value.items
    if isinstance(value, Enumeration) and value.members is not None:
        return value.members
    if isinstance(value, set | frozenset) and not any_order and len(value) > 1:
        return [_ANY_ORDER] * len(value)
    if not isinstance(value, (*CONTAINERS, str, range)):
        raise Unsupported
    return Once(value).items


def hashed(value: object) -> object:
    """A value whose equality the evaluator knows, as it must for the size of a set or a dict."""
    if isinstance(value, Unknown):
        value.fail()
    if isinstance(value, tuple | frozenset):
        list(map(hashed, value))
    elif not is_plain(value) and not isinstance(value, Member):
        raise Unsupported
    return value


def binary(op: ast.operator, left: Any, right: Any) -> object:
    for side in (left, right):
        if isinstance(side, Unknown):
            side.fail()
    if type(op) not in _OPERATORS or isinstance(left, Row) or isinstance(right, Row):
        raise Unsupported
    symbol, compute = _OPERATORS[type(op)]
    if Number in (type(left), type(right)) and all(isinstance(side, (Number, *_NUMBERS)) for side in (left, right)):
        first, second = (side if type(side) is Number else number_of(side) for side in (left, right))
        if type(made := arithmetic.binary(symbol, first, second, ())) is not Number:
            raise Unsupported
        return made
    if isinstance(left, _NUMBERS) and isinstance(right, _NUMBERS):
        if symbol in ("**", "<<") and not -_MAX_BITS < right < _MAX_BITS:
            raise TooLarge
        result = checked_number(compute(left, right))
        if type(result) is not float:
            return result
        return rounded(result, arithmetic.binary(symbol, number_of(left), number_of(right), ()))
    sized = [side for side in (left, right) if isinstance(side, (*CONTAINERS, str))]
    if symbol == "*" and len(sized) == 1 and isinstance(times := right if sized[0] is left else left, int):
        if len(sized[0]) * times > MAX_SIZE:
            raise TooLarge
    elif len(sized) < 2 or symbol == "%":
        raise Unsupported
    for side in sized:
        if isinstance(side, ItemsView):  # as a set, it compares the values
            list(map(hashed, side))
    return compute(left, right)


def checked_number(value: object) -> object:
    if isinstance(value, int | Fraction) and max(abs(value.numerator), value.denominator).bit_length() > _MAX_BITS:
        raise TooLarge
    if isinstance(value, complex):
        raise Unsupported
    return value


def negated(value: object) -> object:
    if isinstance(value, Unknown):
        value.fail()
    if not isinstance(value, _NUMBERS):
        raise Unsupported
    return rounded(-value, arithmetic.negate(number_of(value)))


def is_known(fullname: str) -> bool:
    """Whether `call_function` may have a rule for it."""
    others = ("math.fsum", "types.MappingProxyType")
    return fullname.startswith(("builtins.", "itertools.")) or fullname in _ON_PLAIN_VALUES or fullname in others


def call_function(fullname: str, arguments: Sequence[Any], options: dict[str, Any]) -> object:
    if fullname in _ON_PLAIN_VALUES:
        return _on_plain_values(fullname, arguments, options)
    if fullname in _ITERATORS and "repeat" not in options:
        return Once(_ITERATORS[fullname](*map(items_of, arguments), **options))
    if fullname in _ITERATORS_WITH_A_NUMBER and arguments:
        if any(isinstance(n, int) and n > 64 for n in [*arguments[1:], *options.values()]) and "itertools" in fullname:
            raise TooLarge
        return Once(_ITERATORS_WITH_A_NUMBER[fullname](items_of(arguments[0]), *arguments[1:], **options))
    match fullname.removeprefix("builtins."), arguments:
        case "len", [range() as steps]:
            return len(steps)
        case "len", [source] if not isinstance(source, Once):
            return len(items_of(source))
        case "tuple" | "list" | "set" | "frozenset" as name, [] | [_] if not options:
            items = items_of(arguments[0], any_order="set" in name) if arguments else []
            return getattr(builtins, name)(map(hashed, items) if "set" in name else items)
        case "sorted", [source]:
            items = items_of(source, any_order=True)
            if "key" in options or not is_plain([*items, *options.values()]):
                return [Unknown("The checker does not sort these items")] * len(items)
            return sorted(items, **options)
        case "min" | "max" as name, [_, *_] if not options:
            items = items_of(arguments[0], any_order=True) if len(arguments) == 1 else list(arguments)
            return getattr(builtins, name)(_plain(items))
        case "sum" | "math.fsum" as name, [source, *start] if not options:
            numbers = _plain([*start, *items_of(source)])
            total: Any = 0
            for number in numbers:
                total = binary(ast.Add(), total, number)
            actual = sum(numbers) if name == "sum" else math.fsum(numbers)  # both may round less than a loop
            return rounded(actual, arithmetic.reconciled(number_of(total), actual))
        case "dict" | "types.MappingProxyType", [] | [_]:
            source = arguments[0] if arguments else {}
            pairs = source.items() if isinstance(source, dict) else map(items_of, items_of(source))
            return {hashed(key): value for key, value in pairs} | options
        case "dict.fromkeys", [keys, *value]:
            return dict.fromkeys(map(hashed, items_of(keys)), *value)
        case "str", [int() | str() | float() as value]:
            return str(value)
    raise Unsupported


def _plain(values: list[Any]) -> list[Any]:
    for value in values:
        if isinstance(value, Unknown):
            value.fail()
    if not is_plain(values):
        raise Unsupported
    return values


def _on_plain_values(fullname: str, arguments: Sequence[Any], options: dict[str, Any]) -> object:
    for value in _plain([*arguments, *options.values()]):
        if isinstance(value, str) and (len(value) > 40 or len(value.lower().partition("e")[2]) > 4):
            raise TooLarge
    if fullname == "builtins.round" and any(abs(digits) > _MAX_BITS for digits in [*arguments[1:], *options.values()]):
        raise TooLarge
    result = checked_number(_ON_PLAIN_VALUES[fullname](*arguments, **options))
    if fullname in arithmetic.FUNCTIONS and not options and all(isinstance(value, _NUMBERS) for value in arguments):
        return rounded(result, arithmetic.function(fullname, list(map(number_of, arguments)), ()))
    return result


def call_method(owner: object, name: str, arguments: Sequence[Any]) -> object:
    if isinstance(owner, dict) and name in ("keys", "values", "items", "get", "copy"):
        return getattr(owner, name)(*arguments)
    if isinstance(owner, list | set) and name == "copy":
        return owner.copy()
    if isinstance(owner, str) and name in _TEXT_METHODS:
        return getattr(owner, name)(*_plain(list(arguments)))
    raise Unsupported
