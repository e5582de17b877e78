import copy
import sys
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import pytest

from typedp.cli.main import main

_outcomes = {}


class Done(NamedTuple):
    status: int
    out: str
    err: str

    def is_misuse(self, words):
        """One line on standard error, and nothing else but how the files were read."""
        lines = [line for line in self.err.splitlines() if not line.startswith("typedp: read ")]
        return (self.status, self.out, len(lines)) == (2, "", 1) and words in lines[0]


@pytest.fixture
def typedp(tmp_path, monkeypatch, capfd):
    """Runs the command in this process, in an empty folder. The real gate sees each set of sources once."""
    gate = import_module("typedp.mypy_plugin.gate")
    check = gate.check

    def remembered(files, *, cache):
        key = (*files, cache, *((path, path.read_bytes()) for path in sorted(Path().rglob("*.py"))))
        if key not in _outcomes:
            _outcomes[key] = check(files, cache=cache)
        return copy.deepcopy(_outcomes[key])

    monkeypatch.setattr(gate, "check", remembered)
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setattr(sys, "meta_path", list(sys.meta_path))
    monkeypatch.chdir(tmp_path)
    yield lambda *arguments: Done(main(list(map(str, arguments))), *capfd.readouterr())
    for name, module in list(sys.modules.items()):
        if str(getattr(module, "__dict__", {}).get("__file__")).startswith(str(tmp_path)):
            del sys.modules[name]
