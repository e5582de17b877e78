"""Before the charge: whether --out and --report can be written, and would destroy nothing."""

import argparse
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from functools import cache
from glob import glob
from typing import Any

from typedp.cli import Misuse
from typedp.loading.files.source import located
from typedp.report.outputs import endangered, require_writable, same_file

_FORMATS = ("json", "csv", "parquet")
_listeners: list[list[str]] = []


def out_format(path: str) -> str:
    if (suffix := os.path.splitext(path)[1].lower().removeprefix(".")) not in _FORMATS:
        raise Misuse(f"--out takes its format from the file's name, so {path} must end in .json, .csv or .parquet")
    return suffix


def check_destinations(options: argparse.Namespace, analysis_file: str) -> None:
    if sys.stdout is None:
        raise Misuse("Standard output is closed")
    spare(options, [analysis_file, *_named_files(options)])
    for flag, path in (("--out", options.out), ("--report", options.report)):
        for data in options.data:
            if path is not None and _would_be_part(path, data):
                raise Misuse(f"{flag} {path} would be read as a part of {data} by the next run. Write it elsewhere")
    if options.out is not None:
        out_format(options.out)
        if options.report is not None and same_file(options.out, options.report):
            raise Misuse(f"--out and --report are both {options.out}")
    for noun, path in (("result", options.out), ("report", options.report)):
        try:
            if path is not None:
                require_writable(path)
        except OSError as error:
            raise Misuse(f"Cannot write the {noun} {path}: {error.strerror}") from None


def spare(options: argparse.Namespace, inputs: Iterable[str]) -> None:
    inputs = list(inputs)
    for flag, path in (("--out", options.out), ("--report", options.report)):
        if path is not None and (lost := endangered(path, inputs)) is not None:
            raise Misuse(f"{flag} would overwrite {lost}")


def _would_be_part(path: str, data: str) -> bool:
    path, data = (os.path.realpath(os.path.expanduser(name)) for name in (path, data))
    if os.path.isdir(data):
        steps = os.path.relpath(path, data).split(os.sep)
        return not any(step.startswith((".", "_")) for step in steps)
    is_deep_enough = "**" in data or path.count(os.sep) == data.count(os.sep)
    is_listed = is_deep_enough and not os.path.basename(path).startswith((".", "_"))
    return is_listed and not os.path.exists(data) and fnmatch(path, data.replace(f"**{os.sep}", "*"))


def _named_files(options: argparse.Namespace) -> Iterator[str]:
    if options.ledger is not None:
        yield from (options.ledger, f"{options.ledger}-journal")
    for path in options.data:
        on_disk = "/dev/stdin" if path == "-" else located(path)[0]
        yield on_disk
        pattern = os.path.join(on_disk, "**") if os.path.isdir(on_disk) else on_disk
        yield from glob(pattern, recursive=True)
    for setting in (*options.read, *options.arg):
        value = setting.partition("=")[2]
        yield from filter(os.path.isfile, (located(value)[0], value.rpartition(":")[0]))  # also file.py:name


@contextmanager
def files_read() -> Iterator[list[str]]:
    """What Python opens for reading meanwhile, such as a module's settings, and then every module's source."""
    _listen()
    paths: list[str] = []
    _listeners.append(paths)
    try:
        yield paths
    finally:
        _listeners.pop()
    for module in list(sys.modules.values()):
        with suppress(AttributeError, KeyError):
            paths += filter(None, [module.__dict__["__file__"]])


@cache  # a hook cannot be removed
def _listen() -> None:
    def heard(event: str, details: tuple[Any, ...]) -> None:
        if event == "open" and _listeners and not isinstance(details[0], int) and not details[2] & os.O_WRONLY:
            _listeners[-1].append(os.path.abspath(os.fsdecode(details[0])))

    sys.addaudithook(heard)
