"""Other mypy plugins work beside ours, and take none of its hooks."""

import pytest

from tests.checker.harness import json_errors, run_module
from tests.faults.projects import HEAD, size, write
from typedp.mypy_plugin.gate import check

GREEDY = """
from mypy.plugin import Plugin

class Greedy(Plugin):
    def get_method_hook(self, fullname):
        return lambda context: context.default_return_type

    def get_function_hook(self, fullname):
        if fullname.endswith(".vague"):
            return lambda context: context.api.named_generic_type("builtins.int", [])
        return self.get_method_hook(fullname)

    def get_method_signature_hook(self, fullname):
        return lambda context: context.default_signature

    def get_customize_class_mro_hook(self, fullname):
        return lambda context: None

def plugin(version):
    return Greedy
"""
NEEDS_IT = """
def vague() -> object:
    return 1

@dp.analysis(epsilon=1)
def number(people: dp.Table[Person]) -> int:
    return vague()
"""
LOOSE = "dp.laplace(people.count(), epsilon=1)\n"
STUDY = HEAD + NEEDS_IT + size(2, 1) + LOOSE


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_plain_mypy_with_another_plugin_listed_first(tmp_path):
    write({"other.py": GREEDY, "mypy.ini": "[mypy]\nplugins = other.py, typedp.mypy_plugin\n", "study.py": STUDY})
    errors = json_errors(run_module(tmp_path, "mypy", "--output", "json", "study.py"))
    assert sorted(error["code"] for error in errors) == ["dp-budget", "dp-scope"]


def test_the_gate_loads_an_installed_plugin(tmp_path, monkeypatch):
    settings = "[tool.mypy]\nplugins = ['greedy_plugin', 'not_installed', 'typedp.mypy_plugin']\n"
    write({"site-packages/greedy_plugin.py": GREEDY, "pyproject.toml": settings, "study.py": STUDY})
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    assert [error.code for error in check(["study.py"]).errors] == ["dp-budget", "dp-scope"]


def test_the_gate_runs_no_plugin_of_the_project(tmp_path, monkeypatch):
    write({"own.py": "raise SystemExit\n", "mypy.ini": "[mypy]\nplugins = own.py, own\n", "study.py": HEAD + size(1)})
    monkeypatch.syspath_prepend(tmp_path)
    assert check(["study.py"]).errors == []
