"""Text files in one form: UTF-8, with a line feed between lines."""

import codecs
import io
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

from typedp.core.errors import InputError
from typedp.loading.files.notices import tell, warn
from typedp.loading.files.source import MAX_TEXT_BYTES, Source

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


def read_text(source: Source, encoding: str | None, limit: int = MAX_TEXT_BYTES, kind: str = "a text file") -> Text:
    """The file's text as it stands. Call `normalized` on cells once they are split: it could make a separator."""
    for magic, what in _NOT_TEXT.items():
        if source.start.startswith(magic):
            raise InputError(f"{source.path} is {what}")
    if source.start.startswith((b"ustar\0", b"ustar  \0"), 257):
        raise InputError(f"{source.path} is a tar archive. Unpack it, and give the file or the folder")
    data = source.read(limit, kind)
    if encoding := encoding or next((name for name, marks in _MARKS.items() if data.startswith(marks)), None):
        try:
            data = data.decode(encoding).encode()
        except (LookupError, TypeError):
            raise InputError(f"Unknown text encoding {encoding!r}") from None
        except ValueError as error:
            raise InputError(f"{source.path} is not {encoding} text ({error}). Set encoding=") from None
        tell(encoding)
    if data[:4096].count(b"\0") > max(2, len(data[:4096]) // 4) or re.search(rb"\0[\x01-\x08]", data[:4096]):
        raise InputError(f'{source.path} is not a text file. If it is, set encoding=, as in "utf-16-le"')
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n")
        if b"\r" in data:
            data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    text = Text(source.path, data.removeprefix(codecs.BOM_UTF8).removesuffix(b"\x1a"))
    return text if text.data.isascii() else _as_utf8(text)


def normalized(cell: str) -> str:
    """A cell with composed accents and plain spaces, so that text which looks the same is the same."""
    return cell if cell.isascii() else unicodedata.normalize("NFC", cell.translate(str.maketrans(INVISIBLE)))


def shown(cell: object) -> str:
    """A cell as a message quotes it: on one line, and short."""
    text = repr(cell)
    return text if len(text) <= 60 else f"{text[:56]}...{text[-1]}"


def _as_utf8(text: Text) -> Text:
    """A line that is not UTF-8 is Windows-1252. Each decides for itself, so that one row cannot garble the others."""
    blocks: list[bytes | memoryview] = []
    start, first = 0, None
    while block := text.data[start : (end := text.after_line(start + _BLOCK_BYTES))]:
        try:
            block.decode()
            blocks.append(memoryview(text.data)[start:end])
        except UnicodeDecodeError as error:
            first = first or text.line_at(start + error.start)
            try:
                # Where no character is UTF-8, all lines decide alike.
                lines = [block] if block.decode(errors="ignore").isascii() else block.splitlines(keepends=True)
                blocks += map(_utf8_line, lines)
            except UnicodeDecodeError as unused:
                line = text.line_at(text.data.index(unused.object, start) + unused.start)
                raise text.error(line, "the text is neither UTF-8 nor Windows-1252. Set encoding=") from None
        start = end
    if first is None:
        return text
    tell("Windows-1252")
    warn(
        f"{text.path}, line {first} is not UTF-8, so such lines were read as Windows-1252. "
        'Set encoding="cp1252" if that is right, or else to the encoding that the file has'
    )
    return Text(text.path, b"".join(blocks))


def _utf8_line(line: bytes) -> bytes:
    with suppress(UnicodeDecodeError):
        line.decode()
        return line
    return line.decode("cp1252").encode()
