"""The process inside the sandbox. Its text is run with `python -c`, so it imports nothing from typedp.

It forks one child for each call. It never reads a row, runs the analyst's code or learns how a child ended, so every
child starts from memory that no earlier call has touched.
"""

import contextlib
import ctypes
import datetime  # noqa: F401 (rows may hold dates, and a child should not spend its time on the import)
import gc
import importlib
import marshal
import numbers
import os
import pickle
import resource
import signal
import socket
import struct
import sys
import types
from collections.abc import Callable, Mapping
from typing import Any, cast

_CHANNEL = 3
_OPEN_FILES = 64
_PR_SET_DUMPABLE, _PR_SET_SECCOMP, _PR_SET_NO_NEW_PRIVS, _SECCOMP_MODE_FILTER = 4, 22, 38, 2
_libc = ctypes.CDLL(None, use_errno=True)


class _Filter(ctypes.Structure):
    _fields_ = (("length", ctypes.c_ushort), ("instructions", ctypes.c_char_p))


def serve(control: socket.socket) -> None:
    os.dup2(1, 2)  # from here on, nothing that is printed reaches the owner
    with control.makefile("rb") as stream:
        job = marshal.loads(stream.read(int.from_bytes(stream.read(8), "little")))
    sys.path[:] = job["path"]
    for name in job["imports"]:
        with contextlib.suppress(BaseException):
            importlib.import_module(name)
    gc.freeze()  # a collection in a child would copy every page
    control.sendall(b".")
    while channels := socket.recv_fds(control, 1, 1)[1]:
        child = os.fork()
        if not child:
            try:
                control.close()
                _call(job, channels[0])
            finally:
                os._exit(0)
        os.close(channels[0])
        try:
            control.recv(1)
        finally:
            os.kill(child, signal.SIGKILL)
            with contextlib.suppress(OSError):
                os.killpg(child, signal.SIGKILL)  # only a plain process can have forked
            _libc.waitpid(child, None, 0)  # os.waitpid would leave the status where the next child could find it
        control.sendall(b".")


def _call(job: dict[str, Any], channel: int) -> None:
    os.dup2(channel, _CHANNEL)
    os.closerange(_CHANNEL + 1, 2**16)
    if job["rehearsal"]:
        try:
            _restrict(job)
            _require_one_parameter(_load(job))
            answer = b"+"
        except BaseException as error:
            answer = f"-{type(error).__name__}: {error}".encode(errors="replace")
    else:
        _restrict(job)
        rows = pickle.loads(b"".join(iter(lambda: os.read(_CHANNEL, 2**16), b"")))
        result = _load(job)(rows)
        answer = _encode(result, pickle.loads(job["keys"]), job["width"])
    while answer:
        answer = answer[os.write(_CHANNEL, answer) :]


def _restrict(job: dict[str, Any]) -> None:
    os.setpgid(0, 0)
    limits = {resource.RLIMIT_AS: job["bytes"], resource.RLIMIT_CORE: 0, resource.RLIMIT_NOFILE: _OPEN_FILES}
    for kind, limit in limits.items():
        resource.setrlimit(kind, (limit, limit))
    if job["filter"] is not None:
        _control(_PR_SET_DUMPABLE, 0)  # a system that pipes core dumps to a collector ignores RLIMIT_CORE
        _control(_PR_SET_NO_NEW_PRIVS, 1)
        program = _Filter(len(job["filter"]) // 8, job["filter"])
        _control(_PR_SET_SECCOMP, _SECCOMP_MODE_FILTER, ctypes.addressof(program))


def _control(option: int, first: int, second: int = 0) -> None:
    if _libc.prctl(option, *map(ctypes.c_ulong, (first, second, 0, 0))):
        raise OSError(ctypes.get_errno(), "the kernel refused to restrict the process")


def _load(job: dict[str, Any]) -> Callable[[object], object]:
    if job["name"] is None:
        function = pickle.loads(job["code"])
    else:
        module = sys.modules["untrusted"] = types.ModuleType("untrusted")
        exec(marshal.loads(job["code"]), vars(module))
        function = getattr(module, job["name"])
    if not callable(function):
        raise TypeError(f"{type(function).__name__} is not callable")
    return cast(Callable[[object], object], function)


def _require_one_parameter(function: Callable[..., object]) -> None:
    import inspect  # only a rehearsal needs it

    try:
        signature = inspect.signature(function, follow_wrapped=False)
    except (TypeError, ValueError):  # some built-in functions state none
        return
    try:
        signature.bind([])
    except TypeError as error:
        raise TypeError(f"it must take one argument, the list of rows ({error})") from None


def _encode(result: Any, places: Mapping[object, int] | None, width: int) -> bytes:
    """`width` pairs of a place and a number. The owner's side trusts none of this."""
    cells: dict[int, float] = {}
    if places is None:
        cells.update(enumerate(map(_number, [result] if _is_scalar(result) else result)))
        if len(cells) != width:
            raise ValueError("wrong length")
    else:
        for key, value in result.items() if isinstance(result, Mapping) else result:
            place = places.get(key)
            if place is not None and (place in cells or len(cells) < width):
                cells[place] = cells.get(place, 0.0) + _number(value)
    pairs = [*cells.items(), *[(-1, 0.0)] * (width - len(cells))]
    return b"".join(struct.pack("<qd", *pair) for pair in pairs)


def _is_scalar(value: object) -> bool:
    return isinstance(value, numbers.Number | str | bytes | Mapping) or getattr(value, "ndim", None) == 0


def _number(value: Any) -> float:
    if isinstance(value, str | bytes):
        raise TypeError("text is no number")
    return float(value)


if __name__ == "__main__":
    serve(socket.socket(fileno=int(sys.argv[1])))
