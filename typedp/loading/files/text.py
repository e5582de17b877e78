"""Text files in one form: UTF-8, with a line feed between lines."""

import codecs
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from mmap import mmap
from threading import Lock

import numpy as np

from typedp.core.errors import InputError
from typedp.loading.files.notices import tell, warn
from typedp.loading.files.source import MAX_TEXT_BYTES, Source, joined

# No-break spaces, and the byte-order marks that joining files leaves behind.
INVISIBLE = {"\xa0": " ", "\u202f": " ", "\ufeff": ""}

_BLOCK_BYTES = 1 << 16
_MARKS = {
    "utf-32": (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE),
    "utf-16": (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE),
}
_NOT_TEXT = {
    (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"): "an Excel workbook. Read it with polars.read_excel and pass the frame",
    (b"\x1f\x8b", b"\x28\xb5\x2f\xfd"): "compressed twice. Decompress it first",
    (b"%PDF-",): "a PDF document, not a data file",
    (b"SQLite format 3",): "an SQLite database. Query it, and pass the result to dp.table or dp.graph",
    (b"ARROW1",): "an Arrow file. Read it with polars.read_ipc and pass the frame",
    (b"<stata_dta>", b"$FL2@(#)", b"$FL3@(#)"): "a Stata or SPSS file. Read it as a table, from a .dta or .sav file",
}


@dataclass(frozen=True, repr=False)
class StoredText:
    """Offsets count the bytes as they are stored. A line that is not UTF-8 is Windows-1252.

    Each line decides for itself, so that one row cannot garble the others.
    """

    path: str
    data: bytes | mmap
    _unwarned: Lock = field(default_factory=Lock, init=False)

    def lines(self, offset: int = 0, first_number: int | None = None) -> Iterator[tuple[int, int, str]]:
        """The number, offset and content of each line from `offset` on."""
        stored = (line for block in _blocks(self.data, offset) for line in io.BytesIO(block))
        for number, line in enumerate(stored, first_number or self.line_at(offset)):
            yield number, offset, (line if line.isascii() else self._utf8(line)).decode().removesuffix("\n")
            offset += len(line)

    def line_at(self, offset: int) -> int:
        return (self.data if isinstance(self.data, bytes) else self.data[:offset]).count(b"\n", 0, offset) + 1

    def after_line(self, offset: int) -> int:
        """Where the line after the one at `offset` starts."""
        return self.data.find(b"\n", offset) + 1 or len(self.data)

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {problem}")

    def as_utf8(self, lines: bytes) -> bytes:
        """Given whole lines of this text."""
        is_utf8 = lines.isascii() or _first_not_utf8(lines) is None
        return lines if is_utf8 else joined(map(self._utf8, _blocks(lines)))

    def _utf8(self, lines: bytes) -> bytes:
        with suppress(UnicodeDecodeError):
            lines.decode()
            return lines
        # The bytes from 0xC0 on make no UTF-8 by themselves, and Latin-1 has the same letters there and is quicker.
        is_letters = np.frombuffer(lines, np.int8).min() >= 0xC0 - 0x100
        # Where no character is UTF-8, all lines decide alike.
        if not is_letters and lines.find(b"\n", 0, -1) >= 0 and not lines.decode(errors="ignore").isascii():
            return b"".join(map(self._utf8, io.BytesIO(lines)))
        if self._unwarned.acquire(blocking=False):
            tell("Windows-1252")
            warn(
                f"{self.path}, line {self.line_at(_first_not_utf8(self.data) or 0)} is not UTF-8, so such lines were "
                'read as Windows-1252. If the whole file has one encoding, state it, as in encoding="cp1252"'
            )
        try:
            return lines.decode("latin-1" if is_letters else "cp1252").encode()
        except UnicodeDecodeError as unused:
            start = lines.rfind(b"\n", 0, unused.start) + 1
            line = self.line_at(self.data.find(next(io.BytesIO(lines[start:]))))
            raise self.error(line, "the text is neither UTF-8 nor Windows-1252. Set encoding=") from None


@dataclass(frozen=True, repr=False)
class Text(StoredText):
    """All of it is UTF-8, and in memory."""

    data: bytes


def read_text(source: Source, encoding: str | None, limit: int = MAX_TEXT_BYTES, kind: str = "a text file") -> Text:
    stored = open_text(source, encoding, limit, kind)
    return Text(stored.path, stored.as_utf8(stored.data[:]))


def open_text(
    source: Source, encoding: str | None, limit: int = MAX_TEXT_BYTES, kind: str = "a text file"
) -> StoredText:
    """The file's text as it stands. Call `normalized` on cells once they are split: it could make a separator."""
    for magic, what in _NOT_TEXT.items():
        if source.start.startswith(magic):
            raise InputError(f"{source.path} is {what}")
    if source.start.startswith((b"ustar\0", b"ustar  \0"), 257):
        raise InputError(f"{source.path} is a tar archive. Unpack it, and give the file or the folder")
    data = source.mapped(limit, kind)
    if encoding := encoding or next((name for name, marks in _MARKS.items() if data[:4].startswith(marks)), None):
        try:
            data = str(data, encoding).encode()
        except (LookupError, TypeError):
            raise InputError(f"Unknown text encoding {encoding!r}") from None
        except ValueError as error:
            raise InputError(f"{source.path} is not {encoding} text ({error}). Set encoding=") from None
        tell(encoding)
    if data[:4096].count(b"\0") > max(2, len(data[:4096]) // 4) or re.search(rb"\0[\x01-\x08]", data[:4096]):
        raise InputError(f'{source.path} is not a text file. If it is, set encoding=, as in "utf-16-le"')
    if data.find(b"\r") >= 0:
        data = joined(map(_with_line_feeds, _blocks(data)))
    if data[:3] == codecs.BOM_UTF8 or data[-1:] == b"\x1a":
        data = data[:].removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a")
    return StoredText(source.path, data)


def normalized(cell: str) -> str:
    """A cell with composed accents and plain spaces, so that text which looks the same is the same."""
    return cell if cell.isascii() else unicodedata.normalize("NFC", cell.translate(str.maketrans(INVISIBLE)))


def shown(cell: object) -> str:
    """A cell as a message quotes it: on one line, and short."""
    text = repr(cell)
    return text if len(text) <= 60 else f"{text[:56]}...{text[-1]}"


def _blocks(data: bytes | mmap, start: int = 0) -> Iterator[bytes]:
    """Whole lines, few enough to stay in the processor's cache."""
    while block := data[start : data.find(b"\n", start + _BLOCK_BYTES) + 1 or len(data)]:
        yield block
        start += len(block)


def _with_line_feeds(lines: bytes) -> bytes:
    codes = np.frombuffer(lines + b" ", np.uint8)
    if ((codes[:-1] == ord("\r")) & (codes[1:] != ord("\n"))).any():
        return lines.replace(b"\r\n", b"\n").replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    return lines.replace(b"\r", b"")  # four times as quick as replacing both characters


def _first_not_utf8(data: bytes | mmap) -> int | None:
    offset = 0
    try:
        for block in _blocks(data):
            block.decode()
            offset += len(block)
    except UnicodeDecodeError as error:
        return offset + error.start
    return None
