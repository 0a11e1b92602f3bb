"""The contract of a reader plugin, and how to get at a file's contents."""

from __future__ import annotations

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from nnkit.errors import InputError, listing
from nnkit.parameters import Configurable

if TYPE_CHECKING:
    from pandas import DataFrame

COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".xz": "lzma", ".zip": "zipfile"}
# A table holds too little prose to judge an encoding by, so take the first that decodes it.
DETECTION: dict[str, Any] = {
    "cp_isolation": ["utf_8", "utf_16", "utf_32", "cp1252"],
    "steps": 1,
    "chunk_size": 1,
}
ENCODING_DOC = "The text encoding, such as 'cp1251', if it is neither Unicode nor Western European."


class Reader(Configurable):
    """Turns a file into a table. Declare options with `nnkit.param` and implement `read`."""

    #: False for a reader that generates its data, which says so with `read(self, path=None)`.
    needs_file: ClassVar[bool] = True

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        cls.needs_file = cls.read.__defaults__ != (None,)

    def read(self, path: Path) -> DataFrame:
        """The file's rows, under unique text column names, with NaN for missing values.

        Name the index "line" if it holds the rows' line numbers: errors then cite them.
        """
        raise NotImplementedError


def read_bytes(path: Path) -> bytes:
    """A file's contents, decompressed if its name ends in .gz, .bz2, .xz or .zip."""
    suffix = path.suffix.lower()
    if suffix not in COMPRESSIONS:
        return path.read_bytes()
    library = import_module(COMPRESSIONS[suffix])
    if suffix != ".zip":
        return library.decompress(path.read_bytes())
    with library.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if not name.startswith("__MACOSX")]
        files = [name for name in names if not name.endswith("/")]
        if len(files) != 1:
            raise InputError(f"it holds {len(files)} files ({listing(files)}): extract the table")
        return archive.read(files[0])


def read_text(path: Path, encoding: str | None = None) -> str:
    """A file's text, decompressed and decoded, with its lines ending in "\\n"."""
    from charset_normalizer import from_bytes

    data = read_bytes(path)
    text = data.decode(encoding) if encoding else from_bytes(data, **DETECTION).best()
    if text is None:
        raise InputError("it is not Unicode or Western text: name its `encoding` or `reader`")
    text = str(text).removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
