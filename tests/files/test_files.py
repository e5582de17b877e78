import bz2
import gzip
import lzma
import os
import threading

import pytest

from typedp.core.errors import InputError
from typedp.loading.files import source
from typedp.loading.files.source import open_source
from typedp.loading.files.text import read_text

CLEAN = "name,city\nZoë,Besançon €\n"


def read(tmp_path, content, encoding=None):
    path = tmp_path / "data"
    path.write_bytes(content)
    with open_source(path) as opened:
        return read_text(opened, encoding).data.decode()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r", "\r\r\n"])
def test_encodings_and_line_ends_give_the_same_text(tmp_path, encoding, end):
    assert read(tmp_path, CLEAN.replace("\n", end).encode(encoding)) == CLEAN


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_compression_is_told_by_content(tmp_path, compress):
    assert read(tmp_path, compress((CLEAN * 1000).encode())) == CLEAN * 1000


def test_accents_are_composed_and_spaces_made_plain(tmp_path):
    assert read(tmp_path, "Zoe\u0308\xa0B".encode()) == "Zoë B"


def test_one_windows_line_does_not_garble_the_others(tmp_path):
    assert read(tmp_path, CLEAN.encode() + "José\n".encode("cp1252")) == CLEAN + "José\n"


def test_other_encodings_must_be_named(tmp_path):
    content = "city\nМосква\n".encode("cp1251")
    with pytest.raises(InputError, match=r"line 2.*encoding="):
        read(tmp_path, content)
    assert read(tmp_path, content, "cp1251") == "city\nМосква\n"
    with pytest.raises(InputError, match="Unknown text encoding"):
        read(tmp_path, content, "klingon")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"PK\x03\x04rest", "Excel"),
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


def test_a_compression_bomb_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(source, "FREE_EXPANSION_BYTES", 1 << 20)
    with pytest.raises(InputError, match="expands to more than"):
        read(tmp_path, gzip.compress(b"1 2\n" * 2_000_000))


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
