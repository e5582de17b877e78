import io
import re
import sys
import threading

import networkx as nx
import pytest

import typedp as dp
from typedp.report import progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def shown(graph, monkeypatch):
    monkeypatch.setattr(sys, "stderr", Terminal())
    dp.Budget(epsilon=1).run(dp.graphs.triangles, dp.graph(graph, dp.Node), epsilon=1)
    return sys.stderr.getvalue()


def test_a_terminal_sees_the_same_whatever_the_graph(monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_PER_FRAME", 1000)
    small, large = (re.sub(r"\d+ s", "", shown(graph, monkeypatch)) for graph in ([], nx.complete_graph(30)))
    assert small == large
    assert "Choosing a bound" in small and not re.search(r"\d", small)
    assert small.endswith(" \r")


def test_a_terminal_sees_that_a_file_loads(tmp_path, monkeypatch):
    class Pair(dp.Schema):
        source: dp.Col[int]

    (path := tmp_path / "pairs.csv").write_text("source,target\n1,2\n")
    for load in (lambda: dp.read_table(path, Pair), lambda: dp.read_graph(path, dp.Edge)):
        monkeypatch.setattr(sys, "stderr", Terminal())
        load()
        assert "Loading" in sys.stderr.getvalue() and sys.stderr.getvalue().endswith(" \r")


def test_the_spinner_turns_and_stops_on_an_error(monkeypatch):
    turned = threading.Event()

    class Watched(Terminal):
        def write(self, text):
            if text.startswith("\r-"):
                turned.set()
            return super().write(text)

    monkeypatch.setattr(progress, "SECONDS_PER_FRAME", 0.001)
    monkeypatch.setattr(sys, "stderr", Watched())
    with pytest.raises(KeyError), progress.spinner("Working"):
        assert turned.wait(30)
        raise KeyError
    assert sys.stderr.getvalue().endswith(" \r")


def test_a_pipe_sees_nothing(capfd):
    dp.Budget(epsilon=1).run(dp.graphs.triangles, dp.graph(nx.complete_graph(5), dp.Edge), epsilon=1)
    assert capfd.readouterr() == ("", "")


def test_a_padded_run_does_not_show_when_its_work_ends(monkeypatch):
    graph = dp.graph(nx.complete_graph(5), dp.Edge)
    monkeypatch.setattr(sys, "stderr", Terminal())
    dp.Budget(epsilon=1, pad_to=0.01).run(dp.graphs.triangles, graph, epsilon=1)
    assert sys.stderr.getvalue() == ""
