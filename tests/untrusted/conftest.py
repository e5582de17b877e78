import time

import pytest

from tests.untrusted.releases import Clock
from typedp.untrusted import timetable
from typedp.untrusted.sandbox import Sandbox

PATIENCE = 60
STALLING = (b"sleeps", b"spins", b"endless")


@pytest.fixture
def patient_timetable(monkeypatch):
    """Real processes, however busy the machine is: the timetable's clock stands still while they run.

    Only calls with a row that is named in STALLING are held to the program's deadline.
    """
    clock, call = Clock(), Sandbox.call

    def patient_call(sandbox, request, size, deadline, give_up):
        if request:  # else it is a rehearsal or an empty turn
            now, stalls = time.monotonic(), any(name in request for name in STALLING)
            deadline = now + (deadline - clock.now if stalls else PATIENCE)
        return call(sandbox, request, size, deadline, time.monotonic() + 2 * PATIENCE)

    monkeypatch.setattr(timetable, "time", clock)
    monkeypatch.setattr(Sandbox, "call", patient_call)
