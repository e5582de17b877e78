import json
from fractions import Fraction
from html.parser import HTMLParser
from typing import Literal

import numpy as np
import pytest

import typedp as dp
from typedp.graphs import DegreeDistribution
from typedp.report.simple_values import Uncertain

MARKUP = '</style><script>alert(1)</script><img src="x">'
ROWS = 4321


class Person(dp.Schema):
    age: dp.Col[int]
    name: dp.Col[str]


@pytest.fixture(scope="module")
def people():
    return dp.table({"age": [n % 90 for n in range(ROWS)], "name": ["unreleased name"] * ROWS}, Person)


@dp.analysis(epsilon="2 * eps")
def size(people: dp.Table[Person], eps: float) -> int:
    return dp.laplace(people.count(), epsilon=eps)


@dp.analysis(epsilon=1)
def by_name(people: dp.Table[Person], name: str) -> dict[str, int]:
    return dp.laplace(people.count_by(Person.name, [name, "other"]), epsilon=1)


@dp.mechanism
def own_noise(count: dp.Sensitive[int], *, epsilon: float) -> dp.Costs[int, Literal["epsilon"]]:
    return dp.laplace(count, epsilon=epsilon)


@dp.analysis(epsilon=1)
def trusting(people: dp.Table[Person]) -> int:
    return own_noise(people.count(), epsilon=1)


@dp.analysis(epsilon=1)
def parts(people: dp.Table[Person]) -> dict[int, int]:
    return people.partition(Person.age, [1, 2]).map(trusting)


@dp.analysis(epsilon=3)
def many(people: dp.Table[Person]) -> object:
    count = people.count()
    alike = [dp.laplace(count, epsilon=0.0005) for _ in range(2000)]
    unlike = [dp.laplace(count, epsilon=(n + 1) / 10**6) for n in range(1200)]
    return alike, unlike, dp.laplace(people.count_by(Person.age, range(20_000)), epsilon=1)


class Page(HTMLParser):
    def __init__(self, source):
        super().__init__()
        self.source, self.tags, self.attributes, self.text = source, [], set(), ""
        self.feed(source)
        self.text = " ".join(self.text.split())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes |= dict(attributes).keys()

    def handle_data(self, data):
        self.text += f" {data}" * (self.tags[-1:] != ["style"])


@pytest.fixture
def report(tmp_path):
    def written(budget, result=None):
        dp.write_report(budget, tmp_path / "out.html", result=result)
        return Page((tmp_path / "out.html").read_text(encoding="utf-8"))

    return written


def test_the_page_has_the_guarantee_the_spending_and_the_error_bar(people, report):
    budget = dp.Budget(epsilon=4)
    count = budget.run(size, people, 0.5)
    text = report(budget, count).text
    for words in (
        "any one row",
        "with epsilon 1.",
        "at most 2.72 times",
        "at most 73.2% sure",
        "Declared and charged, but not used 0.5 12.5%",
        "Left 3 75.0%",
        f"{count:,} ({count - 6:,} to {count + 6:,})",
        "No user-written mechanism ran",
        "cannot tell whether the code also passed typedp check",
        f"numpy {np.__version__}",
    ):
        assert words in text


def test_the_guarantee_covers_the_whole_ledger(people, report, tmp_path):
    dp.Budget(rho=2, ledger=tmp_path / "own").run(size, people, 0.5)
    budget = dp.Budget(rho=2, ledger=tmp_path / "own")
    budget.run(size, people, 0.5)
    text = report(budget).text
    assert 7.76 < dp.to_epsilon(1, 1e-6) < 7.77
    assert "with rho 1. That implies differential privacy with epsilon 7.77 and delta 1e-6" in text
    assert "Other runs on the same ledger 0.5 25.0%" in text
    assert "% sure" not in text


@pytest.mark.parametrize(("eps", "words"), [(None, "No privacy has been spent"), (1e6, "very weak guarantee")])
def test_the_ends_of_the_scale_are_said_plainly(people, report, eps, words):
    budget = dp.Budget(epsilon=1e7)
    if eps:
        budget.run(size, people, eps)
    assert words in report(budget).text


def test_text_stays_text_and_nothing_is_loaded(people, report):
    budget = dp.Budget(epsilon=1)
    page = report(budget, {MARKUP: budget.run(by_name, people, MARKUP), "plot": {f"{MARKUP}{n}": n for n in range(30)}})
    for shown in (page, Page(budget.receipt._repr_html_())):
        assert MARKUP in shown.text
        assert not {"script", "img", "a", "link", "iframe"} & set(shown.tags)
        assert not {"src", "href"} & shown.attributes
    assert "url(" not in page.source


def test_nothing_unreleased_is_shown(people, report):
    budget = dp.Budget(epsilon=1)
    source = report(budget, budget.run(by_name, people, "ann")).source
    assert not any(secret in source for secret in ("unreleased", str(ROWS), f"{ROWS:,}", __file__))
    with pytest.raises(TypeError, match="must be released"):
        report(budget, [people])


def test_a_user_written_mechanism_is_listed_from_inside_a_partition(people, report):
    budget = dp.Budget(epsilon=1)
    text = report(budget, budget.run(parts, people)).text
    assert "each needs a review. Mechanism Where Stated cost own_noise Called at test_page.py" in text
    assert "own_noise (user-written)  (2 x epsilon 1)" in str(budget.receipt)
    assert [part["user_written"] for part in budget.receipt.as_dict()["runs"][0]["releases"][0]["parts"]] == [True] * 2


def test_histograms_and_degrees_are_plotted(people, report):
    budget = dp.Budget(epsilon=1)
    ages = budget.run(dp.stats.histogram, people, Person.age.clip(0, 90), 9, epsilon=1)
    text = report(budget, [ages, DegreeDistribution(np.array([0, 50, 20, 9, 4, 2.0]), 3)]).text
    assert "Count in each bin; lines are 95% intervals" in text
    assert "80 to 90" in text
    assert "on logarithmic axes; dashes are an extrapolation" in text


def test_a_judged_synthetic_table_is_plotted(report):
    test = dp.testing.table({"age": [1, 1, 2, 7], "name": [MARKUP, MARKUP, "b", "b"]}, Person)
    domain = {"age": (Person.age, [(0, 5), (5, 10)]), "name": (Person.name, [MARKUP, "b"])}
    budget = dp.Budget(epsilon=1)
    page = report(budget, dp.testing.judge(budget.run(dp.learn.mwem, test, domain, epsilon=1), test, domain))
    assert page.text.count("Synthetic shares as columns, and test shares as a line") == 2
    assert "worst_pairs" in page.text and MARKUP in page.text


def test_thousands_of_releases_and_cells_make_a_small_page_and_a_short_receipt(people, report):
    budget = dp.Budget(epsilon=3)
    page = report(budget, budget.run(many, people))
    assert len(page.source) < 1_000_000
    assert "2,000 × epsilon 0.0005" in page.text
    assert "The first 1,000 of 20,000 values" in page.text
    assert len(repr(budget.receipt).splitlines()) < 60
    assert "Not shown: 1,162 more releases" in str(budget.receipt)
    assert len(json.loads(json.dumps(budget.receipt.as_dict()))["runs"][0]["releases"]) == 3201


def test_the_dict_rounds_to_the_safe_side(people):
    budget = dp.Budget(epsilon=1)
    budget.run(size, people, Fraction(1, 6))
    found = budget.receipt.as_dict()
    assert Fraction(str(found["spent"]["epsilon"])) > Fraction(1, 3)
    assert Fraction(str(found["remaining"]["epsilon"])) < Fraction(2, 3)


class Order(dp.Schema):
    shop: dp.Col[int]


@pytest.mark.parametrize("groups", [0, 1, 3, 200])
def test_aggregates_in_columns_show_as_their_rows_would(groups, report):
    budget, shop = dp.Budget(epsilon=1), Order.shop.clip(0, 9)
    measures = {"n": dp.stats.Count(), "mean": dp.stats.Mean(shop), "median": dp.stats.Median(shop)}
    orders = dp.table({"shop": [0, 1, 1, 2]}, Order)
    result = budget.run(dp.stats.aggregate, orders, Order.shop, range(groups), measures, epsilon=1)
    assert report(budget, {"x": result, "y": 1}).source == report(budget, {"x": dict(result), "y": 1}).source


def test_the_page_reads_only_the_groups_that_it_shows(report, monkeypatch):
    budget, orders = dp.Budget(epsilon=1), dp.table({"shop": [0]}, Order)
    result = budget.run(dp.stats.aggregate, orders, Order.shop, range(100_000), {"n": dp.stats.Count()}, epsilon=1)
    made, make = [], Uncertain.__init__
    monkeypatch.setattr(Uncertain, "__init__", lambda *arguments: made.append(1) or make(*arguments))
    assert "The first 1,000 of 100,000 values" in report(budget, result).text
    assert 1000 <= len(made) < 2000
