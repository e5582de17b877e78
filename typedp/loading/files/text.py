"""Text files in one form: UTF-8, composed accents, plain spaces, and a line feed after each line."""

import codecs
import io
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from typedp.core.errors import InputError
from typedp.loading.files.source import Source

_BLOCK_BYTES = 1 << 23
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an Excel workbook. Unpack it, or save the sheet as CSV",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save the sheet as CSV",
    b"\x28\xb5\x2f\xfd": "compressed with Zstandard. Decompress it first",
    b"\x1f\x8b": "compressed twice. Decompress it first",
    b"%PDF-": "a PDF document, not a data file",
    b"SQLite format 3": "an SQLite database. Export the table as CSV or Parquet",
    b"ARROW1": "an Arrow file. Read it with polars.read_ipc and pass the frame",
}


@dataclass(frozen=True, repr=False)
class Text:
    path: str
    data: bytes

    def lines(self, offset: int = 0, first_number: int | None = None) -> Iterator[tuple[int, int, str]]:
        """The number, offset and content of each line from `offset` on."""
        stream = io.BytesIO(self.data)
        stream.seek(offset)
        for number, line in enumerate(stream, first_number or self.line_at(offset)):
            yield number, offset, line.decode().removesuffix("\n")
            offset += len(line)

    def line_at(self, offset: int) -> int:
        return self.data.count(b"\n", 0, offset) + 1

    def after_line(self, offset: int) -> int:
        """Where the line after the one at `offset` starts."""
        return self.data.find(b"\n", offset) + 1 or len(self.data)

    def error(self, line: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {line}: {problem}")


def read_text(source: Source, encoding: str | None) -> Text:
    for magic, what in _NOT_TEXT.items():
        if source.start.startswith(magic):
            raise InputError(f"{source.path} is {what}")
    data = source.read()
    if encoding := encoding or _stated_encoding(source.start):
        try:
            data = data.decode(encoding).encode()
        except LookupError:
            raise InputError(f"Unknown text encoding {encoding!r}") from None
        except UnicodeError as error:
            raise InputError(f"{source.path} is not {encoding} text ({error}). Set encoding=") from None
    data = data.removeprefix(codecs.BOM_UTF8)
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if data[:4096].count(b"\0") > max(8, len(data[:4096]) // 4) or re.search(rb"\0[\x01-\x08]", data[:4096]):
        raise InputError(f"{source.path} is not a text file. If it is, set encoding=")
    text = Text(source.path, data.removesuffix(b"\x1a"))
    return text if data.isascii() else Text(source.path, b"".join(_normalized_blocks(text)))


def shown(cell: object) -> str:
    """A cell as a message quotes it: on one line, and short."""
    text = repr(cell)
    return text if len(text) <= 60 else f"{text[:56]}...{text[-1]}"


def _stated_encoding(start: bytes) -> str | None:
    for mark, encoding in _MARKS.items():
        if start.startswith(mark):
            return encoding
    if re.match(rb"([^\0]\0){3}", start):
        return "utf-16-le"
    if re.match(rb"(\0[^\0]){3}", start):
        return "utf-16-be"
    declared = re.match(rb"""<\?xml[^>]*encoding=["'](?!(?i:utf))([\w-]+)""", start)
    return declared[1].decode() if declared else None


def _normalized_blocks(text: Text) -> Iterator[bytes]:
    start = 0
    while start < len(text.data):
        end = text.after_line(start + _BLOCK_BYTES)
        block = text.data[start:end]
        try:
            decoded = block.decode()
        except UnicodeDecodeError:
            lines = enumerate(block.split(b"\n"), text.line_at(start))
            decoded = "\n".join(_decode_line(text, number, line) for number, line in lines)
        decoded = decoded.replace("\xa0", " ").replace("\u202f", " ").replace("\ufeff", "")
        yield unicodedata.normalize("NFC", decoded).encode()
        start = end


def _decode_line(text: Text, number: int, line: bytes) -> str:
    """UTF-8, else Windows-1252. Each line decides for itself, so that one row cannot garble the others."""
    try:
        return line.decode()
    except UnicodeDecodeError:
        # Western text has no long runs of accents, and leaves five bytes unused.
        if re.search(rb"[\x80-\xff]{4}|[\x81\x8d\x8f\x90\x9d]", line):
            raise text.error(
                number, 'the text is neither UTF-8 nor Windows-1252. Set encoding=, as in "cp1251"'
            ) from None
        return line.decode("cp1252")
