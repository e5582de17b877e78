"""`Program`: an analyst's function, with the limits under which it runs."""

import time
from collections.abc import Callable, Hashable, Mapping
from typing import Any, final

from typedp.algebra.amounts import Amount, exact, whole
from typedp.untrusted.packing import pack_file, pack_object
from typedp.untrusted.sandbox import Sandbox

MAX_CALLS = 10**6
MAX_SECONDS = 3600
REHEARSAL_SECONDS = 20.0
CLOSING_SECONDS = 0.1  # for the noise
_PAUSE_SECONDS = 0.004  # to end a process that holds little memory
_MEGABYTES_FREED_PER_SECOND = 2000


@final
class Program:
    """A function from a list of rows, each a dict, to a result. It is never run in the owner's process.

    `function` is a callable, or "file.py:name" for a file that must not be imported. Either is copied now, and loaded
    once in the sandbox without rows. So make the Program before `Budget.run`: then a machine that cannot confine it,
    or a function that does not load, is refused before any charge.

    Each call has `seconds`, and `megabytes` of address space. `reading_seconds` is set aside for reading the table.
    With `plain_processes`, calls keep their deadline and memory limit but can reach whatever the owner can.
    """

    def __init__(
        self,
        function: Callable[[list[dict[str, Any]]], object] | str,
        *,
        seconds: Amount = 0.05,
        megabytes: int = 512,
        reading_seconds: Amount = 0.25,
        plain_processes: bool = False,
    ) -> None:
        self._seconds = _seconds(seconds, "seconds")
        self._reading_seconds = _seconds(reading_seconds, "reading_seconds")
        if (size := whole(megabytes, "megabytes", least=0, most=2**31 - 1)) < 64:
            raise ValueError(f"megabytes includes Python itself, so it must be at least 64, not {size}")
        if not isinstance(plain_processes, bool):
            raise TypeError(f"plain_processes is True or False, not {plain_processes!r}")
        if not isinstance(function, str) and not callable(function):
            raise TypeError(f'A Program takes a function or "file.py:name", not {type(function).__name__}')
        self._bytes = size * 2**20
        self._confined = not plain_processes
        # The pause lets the kernel free what the call took, which is quicker than taking it.
        self._turn = self._seconds + _PAUSE_SECONDS + min(self._seconds / 2, size / _MEGABYTES_FREED_PER_SECOND)
        self._packed = pack_file(function) if isinstance(function, str) else pack_object(function, "The function")
        self._rehearse()

    def duration(self, calls: int) -> float:
        """The seconds that a release takes with this many `blocks` or `max_persons`, once its sandbox has started."""
        return self._reading_seconds + count_of_calls(calls, "calls") * self._turn + CLOSING_SECONDS

    def __repr__(self) -> str:
        return f"<Program, {self._seconds:g} s a call, {'confined' if self._confined else 'in plain processes'}>"

    @property
    def _identity(self) -> object:
        """For the digest of a run's arguments."""
        return self._packed, self._seconds, self._bytes

    @staticmethod
    def _test_argument(value: object) -> bool:
        """The runtime calls this for a parameter that is annotated `Program`, before any charge."""
        require_program(value)
        return True

    def _start(self, width: int, places: Mapping[Hashable, int] | None, *, rehearsal: bool = False) -> Sandbox:
        keys = pack_object(places, "A key")
        job = {
            "code": self._packed.code,
            "name": self._packed.name,
            "imports": self._packed.imports + keys.imports,
            "bytes": self._bytes,
            "keys": keys.code,
            "width": width,
            "rehearsal": rehearsal,
        }
        return Sandbox(job, self._confined)

    def _rehearse(self) -> None:
        with self._start(0, None, rehearsal=True) as sandbox:
            deadline = time.monotonic() + REHEARSAL_SECONDS
            answer = sandbox.call(b"", 500, deadline, deadline + 1)
        if answer != b"+":
            cause = repr(answer[1:].decode(errors="replace")) if answer else "it crashed or took too long"
            raise ValueError(
                f"The function does not load in its own process: {cause}. "
                "There it can import only installed packages, and has a limit on memory"
            )


def require_program(program: object) -> None:
    if not isinstance(program, Program):
        raise TypeError(f"Expected a Program, not {type(program).__name__}. Make one: untrusted.Program(function)")


def count_of_calls(value: int, name: str) -> int:
    return whole(value, name, most=MAX_CALLS)


def _seconds(value: Amount, name: str) -> float:
    if not 0 < (amount := exact(value, name)) <= MAX_SECONDS:
        raise ValueError(f"{name} must be above 0 and at most {MAX_SECONDS}, not {value}")
    return float(amount)
