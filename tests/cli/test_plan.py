import json
import os
from pathlib import Path

import pytest

from tests.cli.programs import program, write

STUDY = """
class Order(dp.Schema):
    buyer: dp.Col[int]
    price: dp.Col[int]

@dp.analysis(epsilon="2 * eps")
def sales(orders: dp.UserTable[Order], eps: float) -> dict[str, object]:
    few = orders.limit_rows(2)
    count = dp.laplace(few.count(), epsilon=eps)
    return {"<count>": count, "total": dp.laplace(few.sum(Order.price.clip(0, 10)), epsilon=eps), "many": count > 200}

@dp.analysis(epsilon=1)
def mistyped(people: dp.Table[Person]) -> int:
    return dp.laplace(people.count_by(Person.age, [30, 40]), epsilon=1)[50]

edges = dp.graphs.edges
"""


@pytest.fixture
def plan(typedp):
    program("study.py", STUDY)
    write("sample.csv", "buyer,price\n" + "".join(f"{row // 3},25\n" for row in range(300)))
    return lambda line: typedp("plan", *f"study.py:{line}".split())


def test_it_lists_the_releases_and_leaves_no_file(plan):
    before = os.listdir()
    status, out, _ = plan("sales --arg eps=0.5")
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert status == 0
    assert "study.py:15 laplace epsilon 0.5 20 discrete Laplace 40 120" in lines
    assert "Unit: user (Order.buyer)" in lines
    assert os.listdir() == before
    assert "edge" in plan("edges --unit edge --arg epsilon=1").out


def test_a_sample_shows_the_bias_and_the_noise(plan):
    done = plan("sales --arg eps=0.5 --user buyer --sample sample.csv --repeats 200 --output json --report plan.html")
    count, total, many = json.loads(done.out)["sample"]["results"]
    assert (count["exact"], count["bias"], total["exact"], total["bias"]) == (300, -100, 7500, -5500)
    assert total["mean_error"] == pytest.approx(-5500, abs=15)
    assert total["error_95"] == pytest.approx(5500 + 92, abs=40)
    assert (count["rms_error"] ** 2 - count["mean_error"] ** 2) ** 0.5 == pytest.approx(4 * 2**0.5, rel=0.25)
    assert many["exact"] is True and 0.3 < many["matching"] < 0.6
    page = Path("plan.html").read_text(encoding="utf-8")
    assert all(text in page for text in ("Release plan", "Errors in 200 runs on sample.csv", "&lt;count&gt;", "-5500"))
    assert "total 7500 -5500" in " ".join(plan("sales --arg eps=1 --user buyer --sample sample.csv").out.split())


def test_an_error_that_no_data_causes_is_shown_with_its_line(plan):
    status, _, err = plan("mistyped")
    assert status == 1
    assert '"mistyped" would fail after its charge: study.py:19: KeyError: 50' in err


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("sales", "needs --arg eps="),
        ("sales --arg eps=-1", "must not be negative"),
        ("sales --arg eps=1 --sample sample.csv", "--user COLUMN"),
        ("sales --arg eps=1 --sample gone.csv", "no data file gone.csv"),
        ("sales --arg eps=1 --sample sample.csv --report sample.csv", "would overwrite sample.csv"),
        ("sales --arg eps=1 --repeats 0", "--repeats must be"),
        ("sales sample.csv", "unrecognized arguments"),
    ],
)
def test_misuse(plan, line, words):
    assert plan(line).is_misuse(words)
