"""How a reader gets at a file's contents."""

from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO, Any

from nnkit.errors import InputError, Setting, listing

__all__ = ["ENCODING_DOC", "read_bytes", "read_text"]

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zip": "zipfile"}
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
    """A file's contents, decompressed if its name ends in .gz, .bz2, .xz or .zip."""
    with open_bytes(path) as stream:
        return stream.read()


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
