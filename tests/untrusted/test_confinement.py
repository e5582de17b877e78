"""What a call can reach. Each probe also runs in a plain process, which shows that it would notice."""

import ctypes
import mmap
import os
import select
import shutil
import signal
import socket
import subprocess
import threading
import time
from pathlib import Path

import numpy as np
import pytest

import typedp as dp
from tests.untrusted.releases import Row, by_user, mean, named, needs_bubblewrap, program, sums
from typedp import untrusted
from typedp.untrusted import confinement
from typedp.untrusted import program as program_module
from typedp.untrusted.sandbox import _refuse_shared_memory

pytestmark = pytest.mark.usefixtures("patient_timetable")

HERE = __file__


def succeeds(probe):
    try:
        probe()
    except (OSError, KeyError, RuntimeError):
        return 0
    return 1


def wait_on_a_process_clock():
    """How long such a wait takes tells the processor time of whichever process the clock names."""
    own_clock, absolute = ~os.getpid() << 3 | 2, 1
    if code := ctypes.CDLL(None).clock_nanosleep(own_clock, absolute, (ctypes.c_long * 2)(0, 1), None):
        raise OSError(code, "refused")


@pytest.mark.parametrize("plain", [pytest.param(False, marks=needs_bubblewrap), True])
def test_a_confined_call_reaches_nothing(plain, tmp_path, monkeypatch):
    data, note = tmp_path / "data.csv", tmp_path / "note"
    data.write_text("secret")
    monkeypatch.setenv("TYPEDP_TEST_VALUE", "1")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        address = listener.getsockname()
        probes = {
            "data file": data.read_text,
            "file beside the function": lambda: Path(HERE).read_text(),
            "write": lambda: note.write_text("secret"),
            "network": lambda: socket.create_connection(address, 1).close(),
            "pipe": os.pipe,
            "shared memory": lambda: os.memfd_create("state"),
            "thread": lambda: threading.Thread().start(),
            "flags of a shared file": lambda: os.set_blocking(0, False),
            "clock of a process": wait_on_a_process_clock,
            "environment": lambda: os.environ["TYPEDP_TEST_VALUE"],
        }
        mapper = program(lambda rows: {k: succeeds(probe) for k, probe in probes.items()}, plain_processes=plain)
        arguments = {"low": 0, "high": 1, "keys_per_person": len(probes), "default": {"failed": 1}}
        found = sums(named("a"), mapper, keys=[*probes, "failed"], max_persons=1, **arguments)
        listener.setblocking(False)
        assert succeeds(lambda: listener.accept()[0].close()) == plain
    assert found == {**dict.fromkeys(probes, plain), "environment": 0, "failed": 0}
    assert note.exists() == plain


@needs_bubblewrap
def test_a_call_gets_the_rows_of_one_user_and_no_trace_of_the_others():
    def mapper(rows):
        import gc

        others = [item for item in gc.get_objects() if isinstance(item, list) and item is not rows]
        stray = sum(isinstance(part, dict) and set(part) == {"name", "value"} for item in others for part in item)
        return {rows[0]["name"]: sum(row["value"] for row in rows), "stray": stray}

    table = by_user([("a", 1), ("b", 10), ("a", 2), ("b", 20)])
    found = sums(table, program(mapper), keys=["a", "b", "stray"], low=0, high=99, keys_per_person=2, max_persons=3)
    assert found == {"a": 3, "b": 30, "stray": 0}


@needs_bubblewrap
def test_a_file_is_never_imported_by_the_owner(tmp_path):
    note, script = tmp_path / "imported", tmp_path / "analyst.py"
    script.write_text(
        f"import contextlib\nwith contextlib.suppress(OSError):\n    open({str(note)!r}, 'w')\n"
        "def size(rows):\n    return len(rows)\n"
    )
    estimator = program(f"{script}:size")
    script.unlink()
    assert mean(named("a", "b"), estimator, blocks=1, low=0, high=5) == 2
    assert not note.exists()


@needs_bubblewrap
def test_a_function_may_use_numpy():
    estimator = program(lambda rows: np.linalg.solve(np.eye(2), [np.median([row["value"] for row in rows]), 2]))
    assert mean(named("a", "b"), estimator, blocks=1, low=[0, 0], high=[5, 5]) == [1, 2]


@needs_bubblewrap
def test_a_function_may_sleep():
    assert mean(named("a"), program(lambda rows: time.sleep(0.001) or 1), blocks=1, low=0, high=5) == 1


def test_the_owners_default_timeout_for_sockets_does_not_matter():
    socket.setdefaulttimeout(30)
    try:
        assert mean(named("a"), program(len, plain_processes=True), blocks=1, low=0, high=5) == 1
    finally:
        socket.setdefaulttimeout(None)


def test_a_call_that_dies_before_reading_its_rows_sends_the_owner_no_signal():
    signals = []
    before = signal.signal(signal.SIGPIPE, lambda number, frame: signals.append(number))
    try:
        with program(len, megabytes=64, plain_processes=True)._start(1, None) as sandbox:
            assert sandbox.call(bytes(2**27), 16, 0, 0) == b""
    finally:
        signal.signal(signal.SIGPIPE, before)
    assert signals == []


@needs_bubblewrap
@pytest.mark.skipif(shutil.which("cc") is None, reason="there is no C compiler")
def test_a_relocatable_interpreter_finds_its_libraries(tmp_path, monkeypatch):
    def build(source, output, *flags):
        (tmp_path / output).parent.mkdir()
        subprocess.run(["cc", "-xc", "-", "-o", output, *flags], input=source, text=True, cwd=tmp_path, check=True)

    build("int answer(void) { return 7; }", "lib/libown.so", "-shared", "-fPIC")
    main = "int answer(void); int main(void) { return answer(); }"
    build(main, "bin/python", "-Llib", "-lown", "-Wl,-rpath,$ORIGIN/../lib")
    monkeypatch.setattr(confinement, "interpreter", lambda: str(tmp_path / "bin/python"))
    assert subprocess.run([*confinement.bubblewrap(), confinement.interpreter()], env={}, check=False).returncode == 7


def test_an_answer_counts_though_its_process_has_gone_before_the_owner_wakes(monkeypatch):
    send = socket.socket.sendall

    def send_late(channel, data, *flags):
        if not data:  # the request of a rehearsal
            hang_up = select.poll()
            hang_up.register(channel, select.POLLHUP)
            assert hang_up.poll(60_000)
        send(channel, data, *flags)

    monkeypatch.setattr(socket.socket, "sendall", send_late)
    assert mean(named("a"), program(len, plain_processes=True), blocks=1, low=0, high=5) == 1


def test_without_bubblewrap_only_plain_processes_run(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(untrusted.ConfinementError, match=r"not installed.*plain_processes=True"):
        untrusted.Program(len)
    assert mean(named("a"), program(len, plain_processes=True), blocks=1, low=0, high=5) == 1


def test_a_bubblewrap_that_fails_is_reported(tmp_path, monkeypatch):
    broken = tmp_path / "bwrap"
    broken.write_text("#!/bin/sh\necho 'no user namespaces' >&2\nexit 1\n")
    broken.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(untrusted.ConfinementError, match="no user namespaces"):
        untrusted.Program(len)


def test_a_template_with_shared_memory_is_refused():
    with mmap.mmap(-1, 4096), pytest.raises(untrusted.ConfinementError, match="shared memory"):
        _refuse_shared_memory(os.getpid())


@needs_bubblewrap
@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("def other(rows): ...", "has no attribute 'f'"),
        ("def f(rows, extra): ...", "must take one argument"),
        ("f = 3", "int is not callable"),
        ("import neighbour", "No module named 'neighbour'"),
        ("def f(:", "not valid Python"),
    ],
)
def test_a_file_that_does_not_load_is_refused(source, message, tmp_path):
    (tmp_path / "neighbour.py").write_text("")
    (tmp_path / "analyst.py").write_text(source)
    with pytest.raises(ValueError, match=message):
        untrusted.Program(f"{tmp_path}/analyst.py:f")


@needs_bubblewrap
def test_a_file_that_stalls_on_loading_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(program_module, "REHEARSAL_SECONDS", 0.2)
    (tmp_path / "analyst.py").write_text("while True: pass")
    with pytest.raises(ValueError, match="took too long"):
        untrusted.Program(f"{tmp_path}/analyst.py:f")


def test_a_function_cannot_take_a_private_table_along():
    table = dp.table({"name": ["a"], "value": [1]}, Row)
    with pytest.raises(dp.PrivacyError, match="holds private data"):
        untrusted.Program(lambda rows: table)


@pytest.mark.parametrize(
    ("function", "limits", "message"),
    [
        ("analyst.py", {}, "file.py:name"),
        (3, {}, "takes a function"),
        (len, {"seconds": 0}, "seconds must be above 0"),
        (len, {"megabytes": 1}, "at least 64"),
        (len, {"plain_processes": "no"}, "True or False"),
        (threading.Lock().locked, {}, "cannot be sent"),
    ],
)
def test_bad_arguments_of_a_program(function, limits, message):
    with pytest.raises((TypeError, ValueError), match=message):
        untrusted.Program(function, **limits)
