from fractions import Fraction
from itertools import pairwise
from random import Random

import pytest

from tests.algebra.texts import SYMBOLS, formula_text, plain_value, some_values
from typedp.algebra.evaluation import interval, value_at_least
from typedp.algebra.formula import Formula, FormulaError, FormulaTooLarge
from typedp.algebra.order import EVERY_SYMBOL, absolute, at_most, maximum, rises_with, substitute
from typedp.algebra.parsing import parse
from typedp.contracts.statement import read_statement


def formulas(seed, count, depth=3):
    chance = Random(seed)
    for _ in range(count):
        text = formula_text(chance, depth)
        try:
            yield chance, text, parse(text)
        except FormulaError as error:
            assert "divides by zero" in str(error), text


def defined_values(chance, *texts, non_negative=SYMBOLS):
    """Some values of the symbols, with the plain value of each text there."""
    texts = [str(text) for text in texts]
    for _ in range(8):
        values = some_values(chance, non_negative)
        results = [plain_value(text, values) for text in texts]
        if None not in results:
            yield values, *results


def test_a_formula_has_the_value_of_its_text():
    for chance, text, formula in formulas(1, 300):
        for values, expected in defined_values(chance, text):
            assert value_at_least(formula, values.__getitem__) == expected, text
            assert interval(formula, values.__getitem__) == (expected, expected), text


def test_a_printed_formula_reads_back_with_the_same_value_and_spelling():
    for chance, text, formula in formulas(2, 300):
        again = parse(str(formula))
        assert parse(str(again)) == again, text
        for _, expected, printed, reprinted in defined_values(chance, text, formula, again):
            assert expected == printed == reprinted, text


@pytest.mark.parametrize("known", [SYMBOLS, ("a",), ()])
def test_at_most_and_maximum_claim_nothing_false(known):
    shown = 0
    drawn = list(formulas(3, 400, depth=2))
    for (chance, _, x), (_, _, y) in pairwise(drawn):
        larger, size = maximum([x, y], known), absolute(x, known)
        holds = at_most(x, y, known)
        shown += holds
        for _, a, b, most, magnitude in defined_values(chance, x, y, larger, size, non_negative=known):
            assert not holds or a <= b, (x, y)
            assert (most, magnitude) == (max(a, b), abs(a)), (x, y)
    assert shown > 20


@pytest.mark.parametrize(
    ("small", "large", "holds"),
    [
        ("k * eps", "(k + 1) * eps", True),
        ("(k + 1) * eps", "k * eps", False),
        ("0.001", "eps", False),
        ("eps", "eps**2", False),
        ("max(a, b)", "a + b", True),
        ("a + b", "max(a, b)", False),
        ("a + c", "max(a, b) + c", True),
        ("a / (a + b)", "1", True),
        ("1", "a / (a + b)", False),
        ("sqrt(2) * a", "1.4143 * a", True),
        ("sqrt(2) * a", "1.4142 * a", False),
        ("amplified(rate, eps)", "eps", True),
        ("amplified(rate, eps)", "rate * eps", False),
        ("amplified(rate, a - b)", "a - b", False),
        ("amplified(0.1, 1)", "0.1586", True),
        ("amplified(0.1, 1)", "0.1585", False),
    ],
)
def test_comparisons(small, large, holds):
    assert at_most(parse(small), parse(large), EVERY_SYMBOL) is holds


def test_substitution_replaces_all_symbols_at_once():
    replacements = {"a": "b + 1", "b": "a * c", "c": "max(a, 2)"}
    for chance, text, formula in formulas(4, 200):
        replaced = substitute(formula, lambda symbol: parse(replacements[symbol]), EVERY_SYMBOL)
        for values, result in defined_values(chance, replaced):
            inner = {symbol: plain_value(by, values) for symbol, by in replacements.items()}
            assert plain_value(text, inner) in (result, None), text


def test_what_rises_with_a_symbol_never_falls():
    chosen = ["max(a - 5, b - 5)**2", "a * max(a - 5, b - 5)", "max(a - 5, b - 5) * max(a - 7, c - 7)"]
    cases = [*formulas(5, 1000), *((Random(0), text, parse(text)) for text in chosen)]
    rising = [case for case in cases if "a" in case[2].symbols and rises_with(case[2], "a")]
    assert len(rising) > 100
    for chance, text, _ in rising:
        for values, before in defined_values(chance, text):
            after = plain_value(text, {**values, "a": values["a"] + 1})
            assert after is None or after >= before, text
    assert rises_with(parse("3 * b * max(a - 1, 0) + max(a - 5, b - 5)"), "a")


@pytest.mark.parametrize("number", [2, 3, Fraction(1, 3), 10**30 + 1, Fraction(7, 10**40)])
@pytest.mark.parametrize("degree", [2, 3, 7])
def test_a_root_is_rounded_up_and_barely(number, degree):
    for text in (f"a**(1/{degree})", f"({number})**(1/{degree})"):
        root = value_at_least(parse(text), lambda _: Fraction(number))
        assert number <= root**degree <= number * (1 + Fraction(1, 10**30))
    inverse = value_at_least(parse(f"a**(-1/{degree})"), lambda _: Fraction(number))
    assert inverse**degree * number >= 1


@pytest.mark.parametrize(
    "text", ["abs(a * a - b)", "abs(len(cuts) - 1)", "abs(max(a, b) - 2)", "abs(sqrt(2) - a)", "abs(a / b / b)"]
)
def test_whatever_abs_prints_reads_back(text):
    assert parse(str(parse(text))) == parse(text)


def test_abs_assumes_no_sign():
    assert value_at_least(parse("abs(max(a, 0) + 1)"), lambda _: Fraction(-5)) == 1
    with pytest.raises(FormulaError, match="root"):
        parse("abs(sqrt(a * a) - a)")


@pytest.mark.parametrize(
    "text",
    [
        "9**9**9",
        "1e999999999",
        "(a + b + c + d + e + f)**60",
        "((2**64)**64)**64",
        "((a**64)**64)",
        "a**(1/1000)",
        "+".join("a" * 2000),
        "-" * 990 + "a",
        "".join(f"max(x{i}, y * " for i in range(30)) + "z" + ")" * 30,
    ],
    ids=lambda text: text[:20],
)
def test_size_limits(text):
    with pytest.raises(FormulaTooLarge):
        parse(text)


def test_a_number_within_the_limits_can_be_printed():
    tiny = parse("(0.5**64)**64 * (0.5**64)**60")
    assert Fraction(str(tiny)) == tiny.constant


@pytest.mark.parametrize(
    "text",
    ["", "a b", "f(a)", "a[0]", "a**b", "a // 2", "True", "'1'", "1j", "1/0", "sqrt(-1)", "max(a)", "a\0", "print(1)"],
)
def test_what_is_no_formula_is_refused(text):
    with pytest.raises(FormulaError):
        parse(text)


def test_a_decimal_is_read_exactly():
    assert parse("0.1 + 0.2") == parse("3e-1") == Formula.of(Fraction(3, 10))


def test_a_statement_reads_back():
    text = "k * eps; by = key; l2 = 2**(1/2); default eps = 0.1; position k = -1; unverified"
    statement = read_statement(text)
    assert (statement.main, statement.by, statement.positions) == (parse("eps * k"), "key", {"k": -1})
    assert read_statement(statement.text).text == statement.text == text.replace("k * eps", "eps * k")
    with pytest.raises(FormulaError, match="name = formula"):
        read_statement("1; 2")
