import bz2
import gzip
import io
import lzma
import os
import re
import threading
import unicodedata
import zipfile

import polars as pl
import pytest

from typedp.core.errors import InputError
from typedp.loading.files import source
from typedp.loading.files.delimited import CHANGEABLE, normalized_column, parse_block
from typedp.loading.files.notices import loading
from typedp.loading.files.source import open_source
from typedp.loading.files.text import normalized, read_text

CLEAN = "name,city\nZoë,Besançon €\n"


def read(tmp_path, content, encoding=None):
    path = tmp_path / "data"
    path.write_bytes(content)
    with open_source(path) as opened:
        return read_text(opened, encoding).data.decode()


def zipped(content, names=("folder/", "folder/data.csv", "__MACOSX/folder/._data.csv")):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in names:
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_encodings_and_line_ends_give_the_same_text(tmp_path, encoding, end):
    assert read(tmp_path, CLEAN.replace("\n", end).encode(encoding)) == CLEAN


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, source.zstd.compress, zipped])
def test_compression_is_told_by_content(tmp_path, compress):
    assert read(tmp_path, compress((CLEAN * 1000).encode())) == CLEAN * 1000


def test_one_file_of_an_archive_can_be_named(tmp_path):
    (path := tmp_path / "all.zip").write_bytes(zipped(b"1", ["a/B.csv", "c.csv"]))
    with pytest.raises(InputError, match="Name one file, as in ") as refusal, open_source(path):
        pass
    with open_source(str(refusal.value).rpartition("as in ")[2]) as opened:
        assert (opened.name, opened.read()) == ("b.csv", b"1")


def test_a_dash_is_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(zipped(b"1 2"))))
    with open_source("-") as opened:
        assert (opened.path, opened.read()) == ("standard input", b"1 2")


def test_accents_are_composed_and_spaces_made_plain():
    cells, plain = ["\ufeffZoe\u0308\xa0B", "é"], ["Zoë B", "é"]
    assert list(map(normalized, cells)) == normalized_column(pl.Series(cells)).to_list() == plain


def test_polars_takes_no_block_for_compressed():
    assert parse_block(b"x^2,1\ny,2\n").rows() == [("x^2", 1), ("y", 2)]


@pytest.mark.parametrize("copies", [1, 10_000])
def test_one_windows_line_does_not_garble_the_others(tmp_path, copies):
    with pytest.warns(UserWarning, match='line 3 is not UTF-8.*encoding="cp1252"') as caught:
        text = read(tmp_path, CLEAN.encode() + CLEAN[10:].encode("cp1252") * copies + CLEAN.encode())
    assert text == CLEAN + CLEAN[10:] * copies + CLEAN
    assert [warning.filename for warning in caught] == [__file__]


def test_other_encodings_must_be_named(tmp_path):
    with pytest.raises(InputError, match=r"line 2.*encoding="), loading():
        read(tmp_path, "city\nŤ\n".encode("cp1250"))
    with pytest.raises(InputError, match='encoding=, as in "utf-16-le"'):
        read(tmp_path, CLEAN.encode("utf-16-le"))
    assert read(tmp_path, CLEAN.encode("utf-16-le"), "utf-16-le") == CLEAN
    content = "city\nМосква\n".encode("cp1251")
    assert read(tmp_path, content, "cp1251") == "city\nМосква\n"
    with pytest.raises(InputError, match="Unknown text encoding"):
        read(tmp_path, content, "klingon")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (zipped(b"", ["[Content_Types].xml"]), "Excel"),
        (gzip.compress(os.urandom(9000))[:-100], "cut short"),
        (b"\x1f\x8bnot gzip at all", "damaged"),
        (bytes(range(256)), "not a text file"),
    ],
    ids=["zip", "cut", "damaged", "binary"],
)
def test_what_is_no_text_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_paths_that_cannot_be_read(tmp_path):
    for path, message in [(tmp_path / "absent", "no such file"), (tmp_path, "directory"), (3, "Expected a path")]:
        with pytest.raises(InputError, match=message), open_source(path):
            pass


@pytest.mark.parametrize("compress", [gzip.compress, source.zstd.compress, zipped])
def test_a_compression_bomb_is_refused(tmp_path, monkeypatch, compress):
    monkeypatch.setattr(source, "FREE_EXPANSION_BYTES", 1 << 20)
    with pytest.raises(InputError, match="expands to more than"):
        read(tmp_path, compress(b"1 2\n" * 2_000_000))


def test_an_oversized_file_is_refused_unread(tmp_path):
    path = tmp_path / "sparse"
    with path.open("wb") as file:
        file.truncate(source.MAX_TEXT_BYTES + 1)
    with pytest.raises(InputError, match="larger than 4 GiB"), open_source(path) as opened:
        opened.read()


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_can_be_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=[CLEAN.encode() * 1000])
    writer.start()
    with open_source(pipe) as opened:
        assert opened.read() == CLEAN.encode() * 1000
    writer.join()


def test_text_that_is_not_looked_at_is_normal_already():
    letters = re.sub(CHANGEABLE, "", "".join(map(chr, range(0x10000))))
    parts = [unicodedata.decomposition(chr(code)).split() for code in range(0x20000)]
    joining = {chr(int(pair[1], 16)) for pair in parts if len(pair) == 2 and not pair[0].startswith("<")}
    assert normalized(letters) == letters
    assert not any(letter in joining or unicodedata.combining(letter) for letter in letters)
