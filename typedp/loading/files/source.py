"""The bytes of a file, decompressed, within the size limits."""

import bz2
import gzip
import lzma
import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedIOBase, BufferedReader
from os import PathLike
from typing import TypeAlias

from typedp.core.errors import InputError

Path: TypeAlias = str | PathLike[str]

MAX_TEXT_BYTES = 4 << 30
# Past this size, a compressed file may not expand faster than the ratio.
# Real data shrinks 3 to 30 times, and a bomb 1000 times or more.
FREE_EXPANSION_BYTES = 256 << 20
MAX_EXPANSION_RATIO = 200

_CHUNK_BYTES = 1 << 22


class Source:
    """An open file. It is read once, from the start, so a pipe will do."""

    def __init__(self, path: str, file: BufferedReader) -> None:
        self.path = path
        self.file = file
        self._size = os.fstat(file.fileno()).st_size
        self._stream = _decompressed(file)
        self.is_compressed = self._stream is not file
        self.start = self._stream.read(4096)

    def chunks(self) -> Iterator[bytes]:
        yield self.start
        total = len(self.start)
        while chunk := self._stream.read(_CHUNK_BYTES):
            total += len(chunk)
            consumed = self.file.tell() if self.file.seekable() else 0
            if self.is_compressed and total > max(FREE_EXPANSION_BYTES, MAX_EXPANSION_RATIO * consumed):
                raise InputError(
                    f"{self.path} expands to more than {FREE_EXPANSION_BYTES >> 20} MiB, at a ratio above "
                    f"{MAX_EXPANSION_RATIO} to 1. If you trust it, decompress it first"
                )
            yield chunk

    def read(self) -> bytes:
        """All of the content, which must fit in memory as text."""
        self._check_size(self._size)
        if not self.is_compressed and self.file.seekable():
            self.file.seek(0)
            content = self.file.read(min(self._size or _CHUNK_BYTES, MAX_TEXT_BYTES))
            if not self.file.peek(1):
                return content
            self.file.seek(len(self.start))
        chunks, total = [], 0
        for chunk in self.chunks():
            total += len(chunk)
            self._check_size(total)
            chunks.append(chunk)
        return b"".join(chunks)

    def _check_size(self, size: int) -> None:
        if size > MAX_TEXT_BYTES:
            raise InputError(f"{self.path} is larger than {MAX_TEXT_BYTES >> 30} GiB, the limit for a text file")


@contextmanager
def open_source(path: Path) -> Iterator[Source]:
    """Open a file, and report whatever goes wrong while it is read as an `InputError`."""
    if not isinstance(path, str | PathLike):
        raise InputError(f"Expected a path, not {type(path).__name__}. Use dp.table or dp.graph for data in memory")
    name = os.fsdecode(path)
    if "\0" in name or "\n" in name:
        raise InputError("Expected a path, not the content of a file")
    try:
        with open(os.path.expanduser(name), "rb") as file:
            yield Source(name, file)
    except FileNotFoundError:
        raise InputError(f"Cannot read {name}: no such file") from None
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as error:
        raise InputError(f"Cannot read {name}: the compressed data is damaged or cut short ({error})") from None
    except OSError as error:
        raise InputError(f"Cannot read {name}: {(error.strerror or str(error)).lower()}") from None


def _decompressed(file: BufferedReader) -> BufferedIOBase:
    magic = file.peek(10)
    if magic.startswith(b"\x1f\x8b"):
        return gzip.GzipFile(fileobj=file)
    if re.match(rb"BZh[1-9]1AY&SY", magic):
        return bz2.BZ2File(file)
    if magic.startswith(b"\xfd7zXZ\0"):
        return lzma.LZMAFile(file)
    return file
