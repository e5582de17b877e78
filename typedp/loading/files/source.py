"""The bytes of a file or of standard input, decompressed, within the size limits."""

import bz2
import glob
import gzip
import io
import lzma
import os
import pathlib
import re
import sys
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import islice
from mmap import ACCESS_READ, mmap
from os import PathLike
from typing import IO, Any, TypeAlias

from typedp.core.errors import InputError

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

Path: TypeAlias = str | PathLike[str]

MAX_TEXT_BYTES = 4 << 30
# Past this size, a compressed file may not expand faster than the ratio.
# Real data shrinks 3 to 30 times, and a bomb 1000 times or more.
FREE_EXPANSION_BYTES = 256 << 20
MAX_EXPANSION_RATIO = 200
MAX_PARTS = 100_000

opened_files: set[str] = set()
"""Those that this process has loaded, which no output may overwrite."""

_CHUNK_BYTES = 1 << 22
_COMPRESSIONS: dict[str, tuple[bytes, Callable[[IO[bytes]], Any]]] = {
    "gzip": (rb"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9]1AY&SY", bz2.open),
    "xz": (rb"\xfd7zXZ\0", lzma.open),
    "zstd": (rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18", zstd.open),
}
_DAMAGED = (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile, zipfile.BadZipFile, zstd.ZstdError)


class Source:
    """An open file.

    Attributes:
        path: what messages call it.
        name: its own name in lower case, without the suffix of its compression, as in "edges.csv".
        file: its bytes as they are stored. It can seek.
        start: the first bytes of its content.
    """

    def __init__(self, path: str, file: IO[bytes], member: str | None = None) -> None:
        self.path, self.file, self._stream = path, file, file
        self.name = _unpacked_name(os.path.basename(path).lower())
        self.compression: str | None = None
        self._size = file.seek(0, os.SEEK_END)
        file.seek(0)
        magic = file.read(10)
        file.seek(0)
        for compression, (pattern, decompress) in _COMPRESSIONS.items():
            if re.match(pattern, magic):
                self.compression, self._stream = compression, decompress(file)
        if magic.startswith(b"PK\x03\x04"):
            self._enter_archive(member)
        self.start = self._stream.read(4096)

    def chunks(self) -> Iterator[bytes]:
        """The content, which can be read once."""
        yield self.start
        total = len(self.start)
        while chunk := self._stream.read(_CHUNK_BYTES):
            total += len(chunk)
            self._check_expansion(total, self.file.tell())
            yield chunk

    def read(self, limit: int = MAX_TEXT_BYTES, kind: str = "a text file") -> bytes:
        """All of the content, which must fit in memory."""
        check_size(self.path, self._size, limit, kind)
        if self.compression:
            return joined(self.chunks(), partial(check_size, self.path, limit=limit, kind=kind))
        self.file.seek(0)
        return self.file.read()

    def mapped(self, limit: int, kind: str) -> bytes | mmap:
        """As `read`, but a plain file is not copied, which would take a third as long as parsing it."""
        if not self.compression and self._size <= limit:
            with suppress(OSError, ValueError):  # a pipe, an empty file, or a file system that maps none
                return mmap(self.file.fileno(), 0, access=ACCESS_READ)
        return self.read(limit, kind)

    def _enter_archive(self, member: str | None) -> None:
        try:
            archive = zipfile.ZipFile(self.file)
            if {"[Content_Types].xml", "mimetype"} & set(archive.namelist()):
                # A workbook is an archive too, which its own reader unpacks.
                self._check_expansion(sum(entry.file_size for entry in archive.infolist()), self._size)
                self.file.seek(0)
                return
            names = [name for name in archive.namelist() if not re.search(r"/$|(^|/)(\.[^./]|__MACOSX)", name)]
            if member not in names and (member or len(names) != 1):
                example = f"{self.path.removesuffix(f'/{member}')}/{names[0] if names else 'data.csv'}"
                raise InputError(f"{self.path}: the archive holds {names[:10]}. Name one file, as in {example}")
            entry = archive.getinfo(member or names[0])
            self._check_expansion(entry.file_size, entry.compress_size)
            self.compression, self._stream = "zip", archive.open(entry.filename)
            self.name, self._size = os.path.basename(entry.filename).lower(), entry.file_size
        except InputError:
            raise
        except (RuntimeError, ValueError) as error:  # a password, a method that Python lacks, or a broken index
            raise InputError(f"Cannot unpack {self.path}: {error}") from None

    def _check_expansion(self, size: int, stored: int) -> None:
        if size > max(FREE_EXPANSION_BYTES, MAX_EXPANSION_RATIO * stored):
            raise InputError(
                f"{self.path} expands to more than {FREE_EXPANSION_BYTES >> 20} MiB, at a ratio above "
                f"{MAX_EXPANSION_RATIO} to 1. If you trust it, decompress it first"
            )


def _unpacked_name(name: str) -> str:
    return re.sub(r"\.(gz|bz2|xz|zstd?)$", "", name)


def check_size(path: str, size: int, limit: int, kind: str) -> None:
    if size > limit:
        amount = f"{limit >> 30} GiB" if limit >> 30 else f"{limit >> 20} MiB"
        raise InputError(f"{path} is larger than {amount}, the limit for {kind}")


def path_text(path: Path) -> str:
    if not isinstance(path, str | PathLike):
        raise InputError(f"Expected a path, not {type(path).__name__}. Use dp.table or dp.graph for data in memory")
    if "\0" in (name := os.fsdecode(path)) or "\n" in name:
        raise InputError("Expected a path, not the content of a file")
    return name


def located(name: str) -> tuple[str, str | None]:
    """The file on disk, and for a path such as data.zip/people.csv the file in that archive."""
    name = os.path.expanduser(name)
    inside = re.fullmatch(r"(.*?\.zip)/(.+)", name, re.IGNORECASE)
    return (inside[1], inside[2]) if inside and os.path.isfile(inside[1]) else (name, None)


def parts_of(path: Path) -> dict[str, dict[str, str]]:
    """The files in a folder or under a pattern, with the keys of folders such as year=2024. Empty for a single file."""
    name = os.path.expanduser(path_text(path))
    if not (is_folder := os.path.isdir(name)) and (not re.search(r"[*?[]", name) or os.path.exists(located(name)[0])):
        return {}
    pattern = os.path.join(glob.escape(name), "**") if is_folder else name
    root = name if is_folder else os.path.dirname(re.split(r"[*?[]", name)[0]) or "."
    if os.path.isdir(os.path.join(root, "_delta_log")):
        raise InputError(f"{root} is a Delta table, whose files hold old rows too. Load polars.scan_delta of it")
    # Spark and others leave empty parts, and bookkeeping under names such as _SUCCESS.
    found = (part for part in glob.iglob(pattern, recursive=True) if os.path.isfile(part) and not _is_empty(part))
    listed = (part for part in found if not re.search(r"(^|/)_[^/=]*(/|$)", os.path.relpath(part, root)))
    if not 0 < len(parts := sorted(islice(listed, MAX_PARTS + 1))) <= MAX_PARTS:
        problem = f"more than the limit of {MAX_PARTS:,} parts" if parts else "no such file, or only empty ones"
        raise InputError(f"Cannot read {name}: {problem}")
    if len(suffixes := {os.path.splitext(part)[1].lower() for part in parts}) > 1 and is_folder:
        suffix = os.path.splitext(_unpacked_name(max(parts, key=os.path.getsize)))[1]
        # The pattern must not leave out the parts that are compressed.
        has_packed = any(_unpacked_name(part).endswith(suffix) and not part.endswith(suffix) for part in parts)
        example = os.path.join(name, "**", f"*{suffix}{'*' * has_packed}")
        raise InputError(f"{name} holds files of the kinds {sorted(suffixes)}. Choose with a pattern, as in {example}")
    if len({_unpacked_name(os.path.realpath(part)) for part in parts}) < len(parts):
        raise InputError(f"{name} leads to one file twice, as a link or a compressed copy does. Choose with a pattern")
    return {part: dict(re.findall(r"([^/=]+)=([^/]*)/", os.path.relpath(part, root))) for part in parts}


def _is_empty(path: str) -> bool:
    return os.path.getsize(path) < 8 and not pathlib.Path(path).read_bytes().strip(b"\xef\xbb\xbf\r\n")


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    """Open a file, or standard input for "-". Whatever goes wrong while it is read becomes an `InputError`."""
    name = "standard input" if path == "-" else path_text(path)
    on_disk, member = located(name)
    try:
        with ExitStack() as stack:
            file: IO[bytes] = sys.stdin.buffer if path == "-" else stack.enter_context(open(on_disk, "rb"))
            if path == "-" or not os.path.isfile(on_disk):
                check = partial(check_size, name, limit=MAX_TEXT_BYTES, kind="a pipe")
                file = io.BytesIO(joined(iter(partial(file.read, _CHUNK_BYTES), b""), check))
            else:
                opened_files.add(os.path.realpath(on_disk))
            yield Source(name, file, member)
    except FileNotFoundError:
        raise InputError(f"Cannot read {name}: no such file") from None
    except _DAMAGED as error:
        raise InputError(f"Cannot read {name}: the compressed data is damaged or cut short ({error})") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {(error.strerror or str(error)).lower()}") from None


def joined(chunks: Iterable[bytes], check: Callable[[int], object] = int) -> bytes:
    """Unlike `bytes.join`, this never holds the content twice. `check` is given its size as it grows."""
    content = io.BytesIO()
    for chunk in chunks:
        content.write(chunk)
        check(content.tell())
    return content.getvalue()
