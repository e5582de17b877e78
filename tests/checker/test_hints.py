"""Following a hint ends in a pass. In each program, <<this ~ that>> is the change that its hint asks for."""

import re
from collections import defaultdict
from pathlib import Path

import pytest

from tests.checker.harness import CASE_FILES, cases_in, write
from typedp.mypy_plugin.gate import check

HEAD = """
import functools, itertools, math, os, random, time
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from typing import Final, Literal, cast
import polars as pl
import typedp as dp
from common import *
import plain
"""
PLAIN = """
import typedp as dp
from common import *
{}
def noisy(people: dp.Table[Person], eps: float) -> int:
    return dp.laplace(people.count(), epsilon=eps)
"""


def program(body, cost="epsilon=1", more="", top=""):
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    return f"{top}\n@dp.analysis({cost})\ndef study(people: dp.Table[Person]{more}) -> object:\n{lines}"


RATINGS = ", ratings: dp.UserTable[Rating]"
HINTS = {
    "can use no private data but that part": program(
        "return people.partition(Person.age, [1, 2]).map(lambda part: count_at(<<people ~ part>>, 1))"
    ),
    "keep them in a tuple": program(
        "return [f(g, epsilon=0.5) for f in <<[dp.graphs.edges, dp.graphs.clustering] ~ "
        "(dp.graphs.edges, dp.graphs.clustering)>>]",
        more=", g: dp.Graph[dp.Edge]",
    ),
    "only columns of the schema that its table has": program(
        "return dp.stats.mean(people, <<Rating.stars ~ Person.age>>.clip(0, 5), epsilon=1)"
    ),
    "dp.stack takes norm=": program(
        "return dp.laplace(dp.stack([people.count(), people.count()]<< ~ , norm=dp.L1>>), epsilon=1)"
    ),
    "if any(item.share < 0 for item in parts): raise": program(
        "<< ~ if any(item.share < 0 for item in parts): raise ValueError>>\n"
        "total = sum(part.share for part in parts)\n"
        "return [count_at(people, part.share / total) for part in parts]",
        more=", parts: Sequence[Part]",
        top="@dataclass(frozen=True)\nclass Part:\n    share: float",
    ),
    "Give the block and its loop one number": program(
        "with dp.minibatches(people, rate=0.1, steps=n, epsilon=1) as batches:\n"
        "    <<while True ~ for _ in range(n)>>:\n"
        "        if batches.noisy_sum([Person.age], max_norm=1)[0] > 0:\n"
        "            break\nreturn 0",
        more=", n: int",
    ),
    "Move it before or after the block": program(
        "with dp.minibatches(people, rate=0.1, steps=1, epsilon=0.5):\n"
        "    pass\n<<    count_at ~ count_at>>(people, 0.5)\nreturn 0"
    ),
    "Release it with dp.laplace(n, epsilon=...) and use": program(
        "n = people.count()\nreturn <<n ~ dp.laplace(n, epsilon=1)>>"
    ),
    "and test the result": program("n = people.count()\nreturn 1 if <<n ~ dp.laplace(n, epsilon=1)>> else 0"),
    "annotate the list where it is made: list[dp.Col[float, ": program(
        "columns<< ~ : list[dp.Col[float, Person]]>> = [dp.constant(1.0), Person.income / 9]\n"
        "return dp.gaussian(people.sum_vectors(columns, max_norm=1), rho=1)",
        "rho=1",
    ),
    "dict[str, tuple[dp.Col[object, Person], Sequence[object]]]": program(
        "domain<< ~ : dict[str, tuple[dp.Col[object, Person], Sequence[object]]]>> = "
        "{'state': (Person.state, ['CA']), 'age': (Person.age, [1, 2])}\n"
        "return dp.learn.synthesize(people, domain, epsilon=1)"
    ),
    ".tolist()": program(
        "return dp.stats.quantiles(people, Person.age.clip(0, 9), np.linspace(0, 1, 5)<< ~ .tolist()>>, epsilon=1)",
        top="import numpy as np",
    ),
    "Write .clip(low, high).sum()": program("print(Person.age<< ~ .clip(0, 9)>>.sum())\nreturn 0"),
    "Its type is Any. Put the column in a variable": program(
        "column<< ~ : dp.Col[float, Person]>> = getattr(Person, name)\n"
        "return dp.stats.mean(people, column.clip(0, 99), epsilon=1)",
        more=", name: str",
    ),
    "or call it from a function under @dp.analysis": program(
        "return [step(people) for step in STEPS.values()]",
        top="<< ~ @dp.analysis(epsilon=1)>>\ndef size(people: dp.Table[Person]) -> float:\n"
        "    return dp.stats.count(people, epsilon=1)\nSTEPS = {'size': size}",
    ),
    "Make it a @dataclass(frozen=True) whose fields are known": program(
        "return Releaser(1).count(people)",
        top="@dataclass<< ~ (frozen=True)>>\nclass Releaser:\n    eps: float\n"
        "    @dp.analysis(epsilon='self.eps')\n    def count(self, people: dp.Table[Person]) -> int:\n"
        "        return dp.laplace(people.count(), epsilon=self.eps)",
    ),
    "Limit it with .clip": program("return dp.laplace(people.sum(Person.age<< ~ .clip(0, 99)>>), epsilon=1)"),
    "Limit them first with .limit_rows": program(
        "return dp.laplace(ratings<< ~ .limit_rows(5)>>.count(), epsilon=1)", more=RATINGS
    ),
    "with limit_by, and then use count_by": program(
        "return dp.gaussian(ratings.<<count_users_by"
        " ~ limit_by(Rating.book, keys_per_user=3, rows_per_key=1).count_by>>(Rating.book, STATES), rho=1)",
        "rho=1",
        RATINGS,
    ),
    ".partition(key, keys).map(...)": program(
        "return <<[count_at(people.where(Person.state == s), 1) for s in STATES]"
        " ~ people.partition(Person.state, STATES).map(lambda part: count_at(part, 1))>>"
    ),
    "Declare rho=": program("return dp.gaussian(people.count(), rho=1)", "<<epsilon ~ rho>>=1"),
    "spend inside dp.at_most": program(
        "<<if True ~ with dp.at_most(epsilon=1)>>:\n    return count_at(people, random.random())"
    ),
    "Count the passes": program(
        "<<while True ~ for _ in range(2)>>:\n    if half_count(people) > 0:\n        break\nreturn 0"
    ),
    "Cap it, as in range(min(n, 10))": program(
        "n = random.randrange(99)\nreturn [count_at(people, 0.1) for _ in range(<<n ~ min(n, 10)>>)]"
    ),
    "if min(weights) < 0: raise ValueError": program(
        "<<pass ~ if min(weights) < 0: raise ValueError>>\n"
        "return [count_at(people, w / sum(weights)) for w in weights]",
        more=", weights: Sequence[float]",
    ),
    "Annotate it as a Sequence": program(
        "cuts = tuple(cuts)\nreturn [count_at(people, 0.1) for _ in cuts]",
        'epsilon=<<1 ~ "0.1 * len(cuts)">>',
        ", cuts: <<Iterable ~ Sequence>>[int]",
    ),
    "Use a tuple or a range": program(
        "cuts = <<[1, 2] ~ (1, 2)>>\nplain.__dict__.get('f', print)(cuts)\nreturn [half_count(people) for _ in cuts]"
    ),
    "cap it with a slice such as [:2]": program("return [half_count(people) for _ in os.path.split('a/b')<< ~ [:2]>>]"),
    "Use a list comprehension": program("return <<( ~ [>>half_count(people) for _ in 'ab'<<) ~ ]>>"),
    "Call it directly": program(
        "return <<sorted('ab', key=lambda _: half_count(people)) ~ sorted([(half_count(people), s) for s in 'ab'])>>"
    ),
    "Put it at the top level, under @dp.analysis": program(
        "return again(people, 2)",
        top='<< ~ @dp.analysis(epsilon="0.5 * k")>>\ndef again(people: dp.Table[Person], k: int) -> int:\n'
        "    return half_count(people) + again(people, k - 1) if k > 0 else 0",
    ),
    'Put @dp.analysis(epsilon="eps") on "plain.noisy"': program("return plain.noisy(people, 1)"),
    "Bind it once": program("return count_at(people, EPS)", top="EPS = 0.5\n<<EPS = 1.0 ~ >>"),
    "Write its value out, or pass it as a parameter": program(
        "return dp.gaussian(people.count(), rho=RHO)",
        'rho=<<1 ~ "RHO">>',
        "<< ~ , RHO: float>>",
        top="RHO: Final = float(os.environ['RHO'])",
    ),
    "Write it whole, or change a copy": program(
        "return [half_count(people) for _ in CUTS]", top="CUTS = [1<< ~ , 2>>]\n<<CUTS.append(2) ~ >>"
    ),
    "Hand on a copy of it": program(
        "return [half_count(people) for _ in CUTS], <<CUTS ~ list(CUTS)>>", top="CUTS = [1, 2]"
    ),
    "Make it a @dataclass(frozen=True)": program(
        "return count_at(people, PLAN.eps)",
        top="@dataclass<< ~ (frozen=True)>>\nclass Plan:\n    eps: float\nPLAN = Plan(1)",
    ),
    "Use dataclasses.asdict": program(
        "return <<vars ~ asdict>>(plan), count_at(people, plan.eps)",
        'epsilon="plan.eps"',
        ", plan: Plan",
        top="@dataclass(frozen=True)\nclass Plan:\n    eps: float",
    ),
    "Use epsilon= or rho=": program(
        "return dp.laplace(both(people).count(), <<scale ~ epsilon>>=1)",
        top="@dp.transform\ndef both(rows: dp.Table[Person]) -> dp.Table[Person, str]:\n    return rows.concat(rows)",
    ),
    "Declare a larger bound": program(
        "return half_count(people)",
        top='@dp.transform\ndef twice(x: dp.Sensitive[int, Literal["1"]]) -> dp.Sensitive[int, Literal["<<1 ~ 2>>"]]:\n'
        "    return x + x",
    ),
    "Remove the annotation": program("n<<: object ~ >> = people.count()\nreturn half_count(people)"),
    "Remove the cast": program("return half_count(<<cast(dp.Table[Person], people.where(Person.age > 1)) ~ people>>)"),
    "catch dp.BudgetExceeded": program(
        "try:\n    with dp.at_most(epsilon=0.4):\n        return half_count(people)\n"
        "except <<KeyError ~ dp.BudgetExceeded>>:\n    return None"
    ),
    "dp.public(value, reason=...)": program(
        "return half_count(people) / SIZE",
        top="frame = pl.DataFrame()\ntable = dp.table(frame, Person)\n"
        "SIZE = <<len(frame) ~ dp.public(len(frame), reason='published')>>",
    ),
    "Only log the reading": program("half_count(people)\n<<return  ~ print>>(time.time())\nreturn 0"),
}


def errors_in(folder, files):
    write(folder, files)
    found = defaultdict(list)
    for error in check([str(folder / name) for name in files]).errors:
        found[Path(error.file).name].append(error)
    return found


@pytest.fixture(scope="module")
def sides(tmp_path_factory):
    results = []
    for side, mark in ((1, ""), (2, '@dp.analysis(epsilon="eps")')):
        texts = (re.sub("<<(.*?) ~ (.*?)>>", rf"\{side}", text) for text in HINTS.values())
        files = {f"hint_{place}.py": HEAD + text for place, text in enumerate(texts)}
        results.append(errors_in(tmp_path_factory.mktemp("hints"), {**files, "plain.py": PLAIN.format(mark)}))
    return results


@pytest.mark.parametrize("hint", HINTS)
def test_the_hint_is_given_and_leads_to_a_pass(hint, sides):
    before, after = (side[f"hint_{list(HINTS).index(hint)}.py"] for side in sides)
    assert hint in " ".join(map(repr, before))
    assert after == []


def test_each_formula_that_a_hint_offers_is_accepted(tmp_path):
    sources = [file for file in CASE_FILES if file.stem in ("symbols", "facts", "counted_loops", "flow", "everyday")]
    files = {file.name: file.read_text() for file in sources}
    before, changed = errors_in(tmp_path, files), []
    for file in sources:
        lines = files[file.name].split("\n")
        for name, span, _ in cases_in(file):
            own = [repr(error) for error in before[file.name] if error.span.line in span]
            if len(own) == 1 and (offer := re.search(r'Declare what it may spend: (\w+)=("[^"]*")', own[0])):
                lines[span[0] - 1] = re.sub(
                    rf'{offer[1]}=("[^"]*"|[^,)]*)', f"{offer[1]}={offer[2]}", lines[span[0] - 1]
                )
                changed.append((file.name, name, span))
        files[file.name] = "\n".join(lines)
    after = errors_in(tmp_path, files)
    assert len(changed) > 30
    assert [(name, e.message) for file, name, span in changed for e in after[file] if e.span.line in span] == []
