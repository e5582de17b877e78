"""Writing a file without harm: never over a ledger or an input, never half, and elsewhere if it must be."""

import json
import os
import shutil
import tempfile
import uuid
from collections.abc import Iterable
from contextlib import suppress
from os import PathLike

from typedp.core.ledger_file import is_database
from typedp.loading.files.source import opened_files
from typedp.report.simple_values import json_data, simplified


def same_file(first: str, second: str) -> bool:
    """Also through a link, and for two names of a file that does not exist yet."""
    first, second = (os.path.realpath(os.path.expanduser(path)) for path in (first, second))
    return first == second or (os.path.exists(first) and os.path.exists(second) and os.path.samefile(first, second))


def endangered(path: str | PathLike[str], inputs: Iterable[str] = ()) -> str | None:
    """What a write to `path` would destroy: one of `inputs`, a file that this process has loaded, or any ledger."""
    path = os.path.expanduser(path)
    if os.path.exists(path) and not os.path.isfile(path):
        return None
    if found := next((name for name in dict.fromkeys((*inputs, *opened_files.copy())) if same_file(path, name)), None):
        return found
    owner = os.path.realpath(path).removesuffix("-journal")
    return f"{path}, which belongs to a ledger or another database" if _is_database(owner) else None


def _is_database(path: str) -> bool:
    return os.path.isfile(path) and is_database(path)


def require_writable(path: str) -> None:
    """Raises the OSError that a write would. The file stays as it is."""
    target = os.path.realpath(path := os.path.expanduser(path))
    if os.path.exists(path) and not os.path.isfile(path) and not os.path.isdir(path):
        return  # a device or a pipe, which a trial would disturb
    is_new = not os.path.lexists(target)
    with open(path, "ab"):
        pass
    if is_new:
        os.remove(target)
    with suppress(PermissionError), tempfile.TemporaryFile(dir=os.path.dirname(target), buffering=0) as trial:
        trial.write(b"\0")  # a full disk still takes an empty file


def write_whole(path: str | PathLike[str], content: bytes) -> None:
    """Replace the file in one step, where its folder allows that, so that a failure leaves the old one."""
    if (lost := endangered(path)) is not None:
        raise FileExistsError(f"Writing {os.fspath(path)} would overwrite {lost}")
    target = os.path.realpath(path := os.path.expanduser(path))
    folder, exists = os.path.dirname(target), os.path.exists(path)
    if not os.access(folder, os.W_OK) or (exists and not (os.path.isfile(path) and os.access(path, os.W_OK))):
        with open(path, "wb") as file:
            file.write(content)
        return
    draft = os.path.join(folder, f".typedp-{uuid.uuid4().hex}")
    try:
        with open(draft, "xb") as file:
            if exists:
                shutil.copymode(target, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    finally:
        with suppress(FileNotFoundError):
            os.remove(draft)


def rescue(result: object, folders: Iterable[str | PathLike[str]] = ()) -> str:
    """Save a result that is paid for in the first place that takes it. Returns a sentence that says where."""
    text = json.dumps({"result": json_data(simplified(result))})
    for folder in (*folders, os.curdir, None):
        with suppress(OSError):
            descriptor, path = tempfile.mkstemp(".json", "typedp-result-", folder and os.path.abspath(folder))
            os.close(descriptor)
            try:
                write_whole(path, f"{text}\n".encode())
            except OSError:
                os.remove(path)
            else:
                return f"The result is saved in {path}"
    return f"No folder would take the result, so here it is: {text}"
