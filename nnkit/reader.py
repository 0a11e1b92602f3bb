"""How a reader gets at a file's contents."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from nnkit.errors import InputError, Setting, listing

__all__ = ["ENCODING_DOC", "check_archive", "read_bytes", "read_lines", "read_text"]

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zip": "zipfile"}
#: A compressed file may unpack to the first size, or to so many times its own up to the second.
ALWAYS_UNPACKED, MOST_RATIO, MOST_UNPACKED = 256 << 20, 200, 2 << 30
CHUNK = 1 << 22
LONGEST_LINE = 8_000_000
# A table holds too little prose to judge an encoding by, so take the first that decodes it.
DETECTION: dict[str, Any] = {
    "cp_isolation": ["utf_8", "utf_16", "utf_32", "cp1252"],
    "steps": 1,
    "chunk_size": 1,
    "threshold": 100,  # or a first character such as "#" would count as garbled
}
#: The sentence for a reader's `encoding` option.
ENCODING_DOC = "The text encoding, such as 'cp1251', if it is neither Unicode nor Western European."


@contextmanager
def open_bytes(path: Path) -> Iterator[IO[bytes]]:
    """A file as a stream, decompressed if its name ends in .gz, .bz2, .xz or .zip."""
    suffix = path.suffix.lower()
    library = import_module(COMPRESSIONS.get(suffix, "io"))
    if suffix != ".zip":
        with library.open(path, "rb") as stream:
            yield stream
        return
    with library.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        files = [name for name in names if not name.endswith("/")]
        if len(files) != 1:
            raise InputError(f"it holds {len(files)} files ({listing(files)}): extract the table")
        with archive.open(files[0]) as stream:
            yield stream


def read_bytes(path: Path) -> bytes:
    """A file's contents, decompressed if its name ends in .gz, .bz2, .xz or .zip.

    One that would be too large is refused before it takes the memory.
    """
    with open_bytes(path) as stream:
        if path.suffix.lower() not in COMPRESSIONS:
            return stream.read()
        chunks, size = [], 0
        while chunk := stream.read(CHUNK):
            check_unpacked(size := size + len(chunk), path.stat().st_size)
            if size <= ALWAYS_UNPACKED:
                chunks.append(chunk)
    if size <= ALWAYS_UNPACKED:
        return b"".join(chunks)
    chunks.clear()
    with open_bytes(path) as stream:
        return stream.read()


def check_unpacked(size: int, packed: int) -> None:
    """Refuse contents of `size` bytes that are too many for a file of `packed` bytes to hold."""
    if size > (limit := min(max(MOST_RATIO * packed, ALWAYS_UNPACKED), MOST_UNPACKED)):
        raise InputError(
            f"it unpacks to over {limit >> 20:,} MiB, the limit for a compressed file of its size. "
            "If it is really a table, unpack it first or split it"
        )


def check_archive(contents: bytes) -> None:
    """Refuse a zip, such as a workbook, whose files would together be too large."""
    from zipfile import ZipFile

    with ZipFile(io.BytesIO(contents)) as archive:
        check_unpacked(sum(member.file_size for member in archive.infolist()), len(contents))


def read_lines(path: Path, encoding: str | None = None) -> str:
    """What `read_text` gives, for a format of lines. One that is too long is refused."""
    text, start = read_text(path, encoding), 0
    while len(text) - start > LONGEST_LINE:
        if (end := text.rfind("\n", start, start + LONGEST_LINE + 1)) < 0:
            line = text.count("\n", 0, start) + 1
            raise InputError(f"line {line:,} is over the limit of {LONGEST_LINE:,} characters")
        start = end + 1
    return text


def read_text(path: Path, encoding: str | None = None) -> str:
    """A file's text, decompressed and decoded, with its lines ending in "\\n"."""
    from charset_normalizer import from_bytes

    data = read_bytes(path)
    text = data.decode(encoding) if encoding else from_bytes(data, **DETECTION).best()
    if text is None:
        remedy = Setting("encoding", of="reader"), ", or its format with ", Setting("reader")
        raise InputError("it is not Unicode or Western text: name its encoding with ", *remedy)
    text = str(text).removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
