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


class Visit(dp.Schema):
    user: dp.Col[int]
    page: dp.Col[int]


@dp.analysis(epsilon=1)
def views(visits: dp.UserTable[Visit]) -> object:
    measures = {"views": dp.stats.Count(), "user": dp.stats.Median(Visit.user.clip(0, 9))}
    return dp.stats.aggregate(visits.limit_rows(2), Visit.page, range(100_000), measures, epsilon=1)


@pytest.mark.parametrize("quiet_seconds", [0, 1000])
def test_work_on_tables_shows_once_it_is_long_and_alike_for_any_rows(quiet_seconds, monkeypatch):
    monkeypatch.setattr(progress, "SECONDS_PER_FRAME", 1000)
    monkeypatch.setattr(progress, "QUIET_SECONDS", quiet_seconds)
    seen = []
    for rows in (0, 5000):
        visits = dp.table({"user": list(range(rows)), "page": [1] * rows}, Visit, user=Visit.user)
        monkeypatch.setattr(sys, "stderr", Terminal())
        dp.Budget(epsilon=1).run(views, visits)
        seen.append(re.sub(r"\d+ s| {2,}", "", sys.stderr.getvalue()))
    assert seen[0] == seen[1] and not re.search(r"\d", seen[0])
    tasks = {"Sorting rows", "Going through the rows", "Choosing quantiles", "Drawing noise"}
    assert set(re.findall(r"\| (.*?) \(", seen[0])) == (set() if quiet_seconds else tasks)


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
