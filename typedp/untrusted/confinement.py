"""The two walls: bubblewrap around the template process, and a filter of system calls around each call."""

import ctypes
import errno
import functools
import os
import shutil
import site
import sys
import sysconfig
import tempfile

_WAY_OUT = "Or pass plain_processes=True, which stops only accidents"
_LIBRARIES = ("/usr/lib", "/usr/lib64", "/lib", "/lib64", "/etc/ld.so.cache")
_NOBODY = "65534"

# Enough to compute and to import. Nothing here makes a process, a thread, a socket, a pipe, a lock or a signal to
# another process, or reads a figure of the whole system, such as its load, that an earlier call could have moved.
_ALLOWED = (
    "read readv pread64 write writev close lseek open openat stat lstat fstat newfstatat statx access faccessat "
    "getdents64 readlink readlinkat getcwd mmap munmap mremap mprotect brk futex rt_sigaction rt_sigprocmask "
    "rt_sigreturn sigaltstack restart_syscall gettimeofday time nanosleep getrandom getpid gettid "
    "getuid geteuid getgid getegid uname sched_getaffinity exit exit_group"
)
# Calls with the largest value of one argument: no clock of another process, and no flag on a file that calls share.
_ALLOWED_UP_TO = {"clock_gettime": (0, 7), "clock_getres": (0, 7), "clock_nanosleep": (0, 7), "fcntl": (1, 3)}
_ALLOW, _FAIL, _AT_MOST = 0x7FFF0000, 0x00050000 | errno.EPERM, 3


class ConfinementError(RuntimeError):
    """Untrusted code cannot be confined on this machine."""


def cannot_confine(cause: str) -> ConfinementError:
    return ConfinementError(f"Cannot confine untrusted code: {cause}. {_WAY_OUT}")


def interpreter() -> str:
    return os.path.realpath(getattr(sys, "_base_executable", sys.executable))


def installed_folders() -> list[str]:
    """Where Python's own and installed modules are. The script's folder and editable installs are not among them."""
    base = {"base": sys.base_prefix, "platbase": sys.base_exec_prefix}
    standard = [sysconfig.get_path(name, vars=base) for name in ("stdlib", "platstdlib")]
    folders = [*standard, os.path.join(standard[1], "lib-dynload")]
    folders += [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
    return [folder for folder in dict.fromkeys([*folders, *site.getsitepackages()]) if os.path.isdir(folder)]


def bubblewrap() -> list[str]:
    """The start of a command that sees only libraries, can write nowhere, and has no network."""
    if (program := shutil.which("bwrap")) is None:
        raise cannot_confine("bubblewrap (bwrap) is not installed. Install it, on Linux")
    command = [program, "--unshare-all", "--unshare-user", "--uid", _NOBODY, "--gid", _NOBODY, "--cap-drop", "ALL"]
    command += ["--die-with-parent", "--new-session", "--hostname", "sandbox", "--chdir", "/"]
    # Without /proc, the loader must be told where the interpreter is, to find libraries that it names by $ORIGIN.
    command += ["--setenv", "LD_ORIGIN_PATH", os.path.dirname(interpreter())]
    own = os.path.join(os.path.dirname(os.path.dirname(interpreter())), "lib")
    for path in dict.fromkeys([*_LIBRARIES, own, *installed_folders(), interpreter()]):
        command += ["--ro-bind-try", path, path]
    return [*command, "--remount-ro", "/"]


class _Comparison(ctypes.Structure):
    _fields_ = (
        ("argument", ctypes.c_uint),
        ("operator", ctypes.c_int),
        ("value", ctypes.c_uint64),
        ("unused", ctypes.c_uint64),
    )


@functools.cache
def system_call_filter() -> bytes:
    """A seccomp program under which every call that is not listed fails."""
    try:
        library = ctypes.CDLL("libseccomp.so.2")
    except OSError:
        raise cannot_confine("libseccomp is not installed. Install it (libseccomp2 on Debian)") from None
    library.seccomp_init.restype = ctypes.c_void_p
    context = ctypes.c_void_p(library.seccomp_init(ctypes.c_uint32(_FAIL)))
    try:
        for name in (*_ALLOWED.split(), *_ALLOWED_UP_TO):
            if (number := library.seccomp_syscall_resolve_name(name.encode())) >= 0:  # else this processor has none
                limit = _ALLOWED_UP_TO.get(name)
                test = None if limit is None else ctypes.byref(_Comparison(limit[0], _AT_MOST, limit[1], 0))
                if library.seccomp_rule_add_array(context, ctypes.c_uint32(_ALLOW), number, int(bool(limit)), test):
                    raise cannot_confine(f"libseccomp refused the rule for {name}")
        with tempfile.TemporaryFile() as file:
            if library.seccomp_export_bpf(context, file.fileno()):
                raise cannot_confine("libseccomp could not build the filter")
            file.seek(0)
            return file.read()
    finally:
        library.seccomp_release(context)
