"""The owner's end of a template process: starting it, making one call, and ending it."""

import contextlib
import marshal
import socket
import struct
import subprocess
import time
from collections.abc import Mapping
from importlib import resources
from typing import Self

from typedp.untrusted import confinement

STARTING_SECONDS = 60.0
# A call cannot start a thread, so numerical libraries must not try.
_ENVIRONMENT = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
_CREDENTIALS = struct.Struct("3i")
_NO_SIGNAL = getattr(socket, "MSG_NOSIGNAL", 0)  # a call that dies must not end an owner who has restored SIGPIPE


class Sandbox:
    """Nothing that a call does makes a method raise: a call that fails has only a shorter answer."""

    def __init__(self, job: Mapping[str, object], confined: bool) -> None:
        command = confinement.bubblewrap() if confined else []
        allowed = confinement.system_call_filter() if confined else None
        message = marshal.dumps({**job, "path": confinement.installed_folders(), "filter": allowed})
        source = resources.files("typedp.untrusted").joinpath("template.py").read_text(encoding="utf-8")
        self._control, theirs = _channel()
        self._broken = False
        with theirs:
            self._process = subprocess.Popen(
                [*command, confinement.interpreter(), "-I", "-S", "-B", "-c", source, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                pass_fds=[theirs.fileno()],
                env=_ENVIRONMENT,
                cwd="/",
                start_new_session=True,
            )
        try:
            self._start(message, confined)
        except BaseException:
            self.__exit__()
            raise

    def _start(self, message: bytes, confined: bool) -> None:
        self._control.settimeout(STARTING_SECONDS)
        if confined:
            self._control.setsockopt(socket.SOL_SOCKET, socket.SO_PASSCRED, 1)
        try:
            self._control.sendall(len(message).to_bytes(8, "little") + message, _NO_SIGNAL)
            ready, sender, _, _ = self._control.recvmsg(1, socket.CMSG_SPACE(_CREDENTIALS.size))
        except OSError:
            ready, sender = b"", []
        if not ready:
            self._process.kill()
            said = self._process.communicate()[1].decode(errors="replace").strip()[-500:] or "it gave no reason"
            if confined:
                raise confinement.cannot_confine(f"the sandbox did not start ({said})")
            raise RuntimeError(f"The process for untrusted code did not start ({said})")
        if confined:
            _refuse_shared_memory(_CREDENTIALS.unpack(sender[0][2])[0])

    def call(self, request: bytes, size: int, deadline: float, give_up: float) -> bytes:
        """At most `size` bytes that a new process answered by `deadline`. That process is gone on return.

        If it is still there at `give_up`, no further call is made.
        """
        answer = bytearray()
        if self._broken:
            return b""
        try:
            ours, theirs = _channel()
            with ours:
                with theirs:
                    handed = (socket.SOL_SOCKET, socket.SCM_RIGHTS, struct.pack("i", theirs.fileno()))
                    self._control.sendmsg([b"."], [handed], _NO_SIGNAL)  # socket.send_fds drops its flags
                with contextlib.suppress(OSError):
                    ours.settimeout(_until(deadline))
                    ours.sendall(request, _NO_SIGNAL)
                    ours.shutdown(socket.SHUT_WR)
                with contextlib.suppress(OSError):  # also if sending failed: a rehearsal may have answered and gone
                    while len(answer) < size:
                        ours.settimeout(_until(deadline))
                        if not (part := ours.recv(size - len(answer))):
                            break
                        answer += part
                self._control.sendall(b".", _NO_SIGNAL)
            self._control.settimeout(_until(give_up))
            self._broken = not self._control.recv(1)
        except OSError:
            self._broken = True
        return bytes(answer)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *failure: object) -> None:
        self._control.close()  # the template then ends its child, and itself
        try:
            self._process.wait(1)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        if self._process.stderr is not None:
            self._process.stderr.close()


def _channel() -> tuple[socket.socket, socket.socket]:
    ours, theirs = socket.socketpair()
    theirs.setblocking(True)  # whatever socket.setdefaulttimeout says
    return ours, theirs


def _until(moment: float) -> float:
    return max(0.0, moment - time.monotonic())


def _refuse_shared_memory(template: int) -> None:
    """A fork keeps shared mappings shared, so one that an imported module made would carry state between calls."""
    try:
        with open(f"/proc/{template}/maps", "rb") as maps:
            modes = [line.split()[1] for line in maps]
    except OSError as error:
        raise confinement.cannot_confine(f"the sandbox's memory cannot be inspected ({error})") from None
    if any(b"w" in mode and b"s" in mode for mode in modes):
        raise confinement.cannot_confine("a module that the function imports sets up shared memory. Do without it")
