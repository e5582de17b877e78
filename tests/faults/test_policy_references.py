"""Any reference to an analysis outside an analysis may start it, however it is spelled."""

import pytest

from tests.faults.projects import HEAD, errors_by_case, marks, places

START = "import importlib, sys, functools\nfrom typing import *\n" + HEAD + "budget = dp.Budget(epsilon=1000)\n"
HELPER = """
@dp.analysis(epsilon="eps")
def helper(people: dp.Table[Person], eps: float) -> int:{}
    return dp.laplace(people.count(), epsilon=eps)

@dp.analysis(epsilon=1)
def study(people: dp.Table[Person]) -> int:
    return helper(people, 1)
"""
METHOD = """
class Survey:
    @dp.analysis(epsilon="eps")
    def part_CASE(self, people: dp.Table[Person], eps: float) -> int:{}
        return dp.laplace(people.count(), epsilon=eps)

    @dp.analysis(epsilon=1)
    def whole(self, people: dp.Table[Person]) -> int:
        return self.part_CASE(people, 1)
"""
REFUSED = "  # E: dp-policy"

READY_MADE = {
    "wrapper": """
def release(analysis: dp.Analysis[..., Any, Any], **options: Any) -> Any:
    return budget.run(analysis, people, **options)

release(dp.stats.count, epsilon=50)  # E: dp-policy
""",
    "pool": """
from concurrent.futures import ThreadPoolExecutor
ThreadPoolExecutor().submit(budget.run, dp.stats.count, people, epsilon=50)  # E: dp-policy
""",
    "star": "from typedp.stats import *\nbudget.run(count, people, epsilon=50)  # E: dp-policy\n",
    "alias": "first = dp.stats.count\nsecond = first\nbudget.run(second, people, epsilon=50)  # E: dp-policy\n",
    "module_alias": "stats = dp.stats\nbudget.run(stats.count, people, epsilon=50)  # E: dp-policy\n",
    "container": "ALL = {'n': dp.stats.count}\nbudget.run(ALL['n'], people, epsilon=50)  # E: dp-policy\n",
    "class_attribute": "class Menu:\n    first = staticmethod(dp.stats.count)  # E: dp-policy\n",
    "computed_name": "go: Any = budget.run\ngo(getattr(dp.stats, sys.argv[1]), people, epsilon=50)  # E: dp-policy\n",
    "literal_name": "go: Any = budget.run\ngo(getattr(dp.stats, 'count'), people, epsilon=50)  # E: dp-policy\n",
    "namespace": "found = dp.stats.__dict__['count']  # E: dp-policy\n",
    "imported_by_name": "found = importlib.import_module('typedp.stats').count  # E: dp-policy\n",
    "partial": "later = functools.partial(cast(Any, budget.run), dp.stats.count)  # E: dp-policy\n",
    "default": "def go(what: Any = dp.stats.count) -> None: ...  # E: dp-policy\n",
    "unannotated": "def go(any_budget):\n    any_budget.run(dp.stats.count, people, epsilon=50)  # E: dp-policy\n",
    "unknown_amount": "budget.run(dp.stats.count, people, epsilon=float(input()))  # E: dp-policy\n",
    "loop": "for eps in (0.5, 50):\n    budget.run(dp.stats.count, people, epsilon=eps)  # E: dp-policy\n",
    "delta": "dp.Budget(rho=9).run(dp.stats.count, people, rho=0.001)  # E: dp-policy\n",
    "unit": "def go(g: dp.Graph[dp.Edge]) -> None:\n    budget.run(dp.graphs.edges, g, epsilon=1)  # E: dp-policy\n",
    "unreachable": "if not TYPE_CHECKING:\n    budget.run(dp.stats.count, people, epsilon=50)  # E: dp-policy\n",
    "ok_within_the_limit": "budget.run(dp.stats.count, people, epsilon=0.5)\n",
    "ok_star": "from typedp.stats import *\nbudget.run(count, people, epsilon=0.5)\n",
    "ok_alias": "first = dp.stats.count\nbudget.run(first, people, epsilon=1)\n",
    "ok_tested": "dp.testing.run_seeded(1, dp.stats.count, people, epsilon=50)\n",
    "ok_labels": "print(dp.stats.count.__name__, dp.__name__, getattr(dp, '__version__'), hasattr(dp, 'stats'))\n",
    "ok_used_inside": """
first = dp.stats.count

@dp.analysis(epsilon=1)
def study(people: dp.Table[Person]) -> float:
    return first(people, epsilon=1)

budget.run(study, people)
""",
}
STARTS_THE_HELPER = {
    "run": "budget.run(helper, people, 50)",
    "listed": "for each in [helper]:\n    budget.run(each, people, 50)",
    "returned": "def pick():\n    return helper",
    "by_globals": "found = globals()[sys.argv[1]]",
    "by_locals": "def pick():\n    step = helper\n    print(step.__name__)\n    return locals()",
    "by_own_module": "found = getattr(sys.modules[__name__], sys.argv[1])",
    "in_a_lambda": "later = lambda: budget.run(helper, people, 50)",
    "on_another_platform": "if sys.platform == 'nowhere':\n    budget.run(helper, people, 50)",
    "after_an_assertion": "assert sys.platform == 'nowhere'\nbudget.run(helper, people, 50)",
}
LEAVES_THE_HELPER = {
    "tested": "from typedp.testing import run_noiseless as plain\nplain(helper, people, 50)",
    "namesake": "def other(helper: int) -> int:\n    return helper",
    "documented": "print(helper.__doc__)",
}
STARTS_THE_METHOD = {
    "bound": "budget.run(Survey().part_CASE, people, 50)",
    "unbound": "found = Survey.part_CASE",
    "of_any": "def go(survey):\n    return survey.part_CASE",
    "computed": "found = getattr(Survey(), sys.argv[1])",
    "inherited": "class Later(Survey):\n    def go(self) -> object:\n        return super().part_CASE",
}
CASES = {
    **{name: START + text for name, text in READY_MADE.items()},
    **{f"helper_{name}": START + HELPER.format(REFUSED) + text for name, text in STARTS_THE_HELPER.items()},
    **{f"ok_helper_{name}": START + HELPER.format("") + text for name, text in LEAVES_THE_HELPER.items()},
    **{f"method_{name}": START + METHOD.format(REFUSED) + text for name, text in STARTS_THE_METHOD.items()},
    "from_a_module_without_analyses": {
        "CASE.py": "import CASE_jobs\n",
        "CASE_jobs.py": "from CASE_more import *\nbudget.run(renamed, people, 50)\n",
        "CASE_more.py": "from CASE_library import budget, people, helper as renamed\n",
        "CASE_library.py": START + HELPER.format(REFUSED),
    },
    "ok_patched_module": {
        "CASE.py": "from unittest import mock\nimport CASE_library\nmock.patch.object(CASE_library, 'budget', None)\n",
        "CASE_library.py": START + HELPER.format(""),
    },
    "ok_attribute_of_another_class": START
    + METHOD.format("")
    + "class Pie:\n    part_CASE = 1\nprint(Pie().part_CASE)\n",
}


@pytest.fixture(scope="module")
def errors(tmp_path_factory):
    cases = {f"case_{name}": case for name, case in CASES.items()}
    return errors_by_case(tmp_path_factory.mktemp("policy"), cases, "max_epsilon = 1\nallowed_units = ['row']")


@pytest.mark.parametrize("name", CASES)
def test_the_policy_refuses_the_marked_lines_only(errors, name):
    assert places(errors[f"case_{name}"]) == marks(f"case_{name}", CASES[name])
