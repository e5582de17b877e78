"""The Python blocks of each page, joined, pass the gate and run. Blocks marked `rejected CODE` get that code."""

import inspect
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import typedp
from typedp.mypy_plugin.gate import check

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```python(?: rejected (\S+))?\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def programs(page):
    """The page's own program, then each rejected block after the accepted ones that come before it."""
    accepted, rejected = [], []
    for code, source in BLOCK.findall(page.read_text()):
        if code:
            rejected.append((code, "\n".join([*accepted, source])))
        else:
            accepted.append(source)
    return "\n".join(accepted), rejected


def module_name(page, suffix=""):
    return f"page_{page.stem.replace('-', '_')}{suffix}.py"


def test_every_block_gets_the_verdict_that_it_claims(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    expected = set()
    for page in PAGES:
        assert page.read_text().count("```python") == len(BLOCK.findall(page.read_text())), page.name
        program, rejected = programs(page)
        Path(module_name(page)).write_text(program)
        for number, (code, source) in enumerate(rejected):
            Path(module_name(page, f"_{number}")).write_text(source)
            if code != "dp-policy":  # it needs a policy, which the command's tests give it
                expected.add((module_name(page, f"_{number}"), code))
    errors = check([file.name for file in tmp_path.glob("*.py")]).errors
    assert [error for error in errors if (error.file, error.code) not in expected] == []
    assert {(error.file, error.code) for error in errors} == expected


@pytest.mark.parametrize("page", [page for page in PAGES if programs(page)[0]], ids=lambda page: page.stem)
def test_the_page_runs(page, tmp_path):
    for topic, tool in (("untrusted", "bwrap"), ("spark", "java")):
        if page.stem == topic and shutil.which(tool) is None:
            pytest.skip(f"{tool} is not installed")
    (tmp_path / module_name(page)).write_text(programs(page)[0])
    done = subprocess.run([sys.executable, module_name(page)], cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_links_lead_somewhere():
    links = [
        (page, link)
        for page in PAGES
        for link in re.findall(r"\]\((?!https?:)([^)#\s]+)", BLOCK.sub("", page.read_text()))
    ]
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
    assert {page.name for page in PAGES[1:]} <= {Path(link).name for page, link in links if page == PAGES[0]}


def test_links_lead_to_a_heading():
    def anchors(page):
        headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text()), re.MULTILINE)
        return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = [(page, *link) for page in PAGES for link in re.findall(r"\]\(([\w./-]*)#([^)]+)\)", page.read_text())]
    assert [link for link in links if link[2] not in anchors(link[0].parent / (link[1] or link[0].name))] == []


def test_every_public_name_is_documented():
    reference = (ROOT / "docs" / "api.md").read_text()
    modules = [typedp, *(module for _, module in inspect.getmembers(typedp, inspect.ismodule))]
    public = [(module, name) for module in modules for name in module.__all__]
    assert [name for _, name in public if not re.search(rf"`{name}\b", reference)] == []
    assert [name for module, name in public if not getattr(module, name).__doc__] == []
