"""From text to formulas. The text is parsed as Python, and never run."""

import ast
from fractions import Fraction
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from typedp.algebra.formula import Formula, FormulaError, FormulaTooLarge
from typedp.algebra.order import EVERY_SYMBOL, Known, absolute, amplified, maximum

MAX_LENGTH = 1000
_MAX_EXPONENT = 400


class Symbol(NamedTuple):
    """The parts of `name`, `name.fact`, `name.fact(key)`, `len(name)`, `sum(name)` or `sum(name.values())`."""

    name: str
    fact: str | None = None
    """All that follows the name's dot: the fields that lead into a record, then perhaps a fact of a bounded value."""
    key: str | None = None
    is_length: bool = False
    sum_of: Literal["items", "values"] | None = None

    @property
    def path(self) -> tuple[str, ...]:
        return tuple(self.fact.split(".")) if self.fact else ()


@cache
def split_symbol(symbol: str) -> Symbol:
    head, _, inner = symbol.removesuffix(")").partition("(")
    if not inner or head not in ("len", "sum"):
        name, _, fact = head.partition(".")
        return Symbol(name, fact or None, inner or None)
    name, _, fact = inner.removesuffix(".values()").partition(".")
    if head == "len":
        return Symbol(name, fact or None, is_length=True)
    return Symbol(name, fact or None, sum_of="values" if inner.endswith(")") else "items")


@lru_cache(maxsize=4096)
def parse(text: str) -> Formula:
    """Read a formula whose symbols, outside `abs`, are non-negative."""
    if len(text) > MAX_LENGTH:
        raise FormulaTooLarge(f"it is longer than {MAX_LENGTH} characters")
    text = " ".join(text.split())
    try:
        return _convert(ast.parse(text, mode="eval").body, text.encode(), EVERY_SYMBOL)
    except FormulaError:
        raise
    except (RecursionError, MemoryError):
        raise FormulaTooLarge("it nests too deep") from None
    except (SyntaxError, ValueError):
        raise FormulaError("it is not an arithmetic expression") from None


def _convert(node: ast.expr, source: bytes, known: Known) -> Formula:
    def convert(child: ast.expr) -> Formula:
        return _convert(child, source, known)

    match node:
        case ast.Constant(value=int() as value) if not isinstance(value, bool):
            return Formula.of(value)
        case ast.Constant(value=float()):
            digits = source[node.col_offset : node.end_col_offset].decode().lower().replace("_", "")
            if abs(int(digits.partition("e")[2] or 0)) > _MAX_EXPONENT:
                raise FormulaTooLarge(f"it has an exponent above {_MAX_EXPONENT}")
            return Formula.of(Fraction(digits))
        case ast.UnaryOp(ast.USub(), operand):
            return -convert(operand)
        case ast.UnaryOp(ast.UAdd(), operand):
            return convert(operand)
        case ast.BinOp(left, ast.Add(), right):
            return convert(left) + convert(right)
        case ast.BinOp(left, ast.Sub(), right):
            return convert(left) - convert(right)
        case ast.BinOp(left, ast.Mult(), right):
            return convert(left) * convert(right)
        case ast.BinOp(left, ast.Div(), right):
            return convert(left) / convert(right)
        case ast.BinOp(left, ast.Pow(), right):
            if (power := convert(right).constant) is None:
                raise FormulaError("a power must be a number")
            return _raised(convert(left), power, known)
        case ast.Call(ast.Name("sqrt"), [argument], []):
            return _raised(convert(argument), Fraction(1, 2), known)
        case ast.Call(ast.Name("max"), [_, _, *_] as arguments, []):
            return maximum(map(convert, arguments), known)
        case ast.Call(ast.Name("abs"), [argument], []):
            return absolute(_convert(argument, source, ()), ())
        case ast.Call(ast.Name("amplified"), [rate, epsilon], []):
            return amplified(convert(rate), convert(epsilon))
        case ast.Call(ast.Name("len" | "sum"), [argument], []) if _is_dotted_name(argument):
            return Formula.atom(ast.unparse(node))
        case ast.Call(ast.Name("sum"), [ast.Call(ast.Attribute(owner, "values"), [], [])], []) if _is_dotted_name(
            owner
        ):
            return Formula.atom(ast.unparse(node))
        case ast.Call(ast.Attribute(owner), [ast.Name()], []) if _is_dotted_name(owner):
            return Formula.atom(ast.unparse(node))
        case _ if _is_dotted_name(node):
            return Formula.atom(ast.unparse(node))
    raise FormulaError(f'"{ast.unparse(node)}" is not allowed; use numbers, names, + - * / **, len, sum, max and sqrt')


def _raised(base: Formula, power: Fraction, known: Known) -> Formula:
    if power.denominator != 1 and any(symbol not in known for symbol in base.symbols):
        raise FormulaError("abs takes no root of a name, since its sign is not known there")
    return base**power


def _is_dotted_name(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) or (isinstance(node, ast.Attribute) and _is_dotted_name(node.value))
