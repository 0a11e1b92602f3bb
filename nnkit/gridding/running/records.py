"""Gridding's records as a zip of JSON and array contents. Nothing in it is code."""

import io
import json
import sys
import zipfile
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any

import numpy as np

from nnkit.numerics.threads import map_blocks

BLOCK = 1 << 20  # bytes
WORD = 4  # of single precision, whose like bytes are compressed together


def write_record(record: Any, path: Path) -> None:
    """A record is a dataclass or named tuple of nnkit's, of arrays, plain values and records."""
    contents: list[Any] = []
    document = json.dumps(_encode(record, contents))
    joined = b"".join([*contents, bytes(-sum(map(len, contents)) % WORD)])
    words = np.frombuffer(joined, np.uint8).reshape(-1, WORD)
    blocks = map_blocks(lambda start, stop: _packed(words[start:stop]), len(words), BLOCK // WORD)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("record.json", document)
        archive.writestr("blocks", str(len(blocks)))
        for number, block in enumerate(blocks):
            archive.writestr(str(number), block)


def read_record(path: Path) -> Any:
    """Raises `zipfile.BadZipFile` if it was damaged."""
    with zipfile.ZipFile(path) as archive:
        blocks = (archive.read(str(number)) for number in range(int(archive.read("blocks"))))
        joined = io.BytesIO(b"".join(map(_unpacked, blocks)))
        return _decode(json.loads(archive.read("record.json")), joined)


def _packed(words: np.ndarray) -> bytes:
    from isal import isal_zlib

    return isal_zlib.compress(words.T.copy(), 1)


def _unpacked(block: bytes) -> bytes:
    from isal import isal_zlib

    return np.frombuffer(isal_zlib.decompress(block), np.uint8).reshape(WORD, -1).T.tobytes()


def _encode(value: Any, contents: list[Any]) -> Any:
    if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
        contents.append(np.ravel(value).view(np.uint8))
        return {"array": [value.dtype.str, value.shape, value.nbytes]}
    if value is None or isinstance(value, int | float | str):
        return value
    if _is_record(cls := type(value)):
        names = [f.name for f in fields(value) if f.init] if is_dataclass(value) else value._fields
        parts = {name: getattr(value, name) for name in names}
        return {"record": [cls.__module__, cls.__name__, _encode(parts, contents)]}
    if isinstance(value, dict):
        return {"dict": _encode(list(value.items()), contents)}
    if isinstance(value, tuple):
        return {"tuple": _encode(list(value), contents)}
    if isinstance(value, list):
        return [_encode(item, contents) for item in value]
    raise TypeError(f"a record cannot hold a {cls.__name__}")


def _decode(value: Any, contents: Any) -> Any:
    match value:
        case list():
            return [_decode(item, contents) for item in value]
        case {"array": [dtype, shape, size]}:
            return np.frombuffer(contents.read(size), dtype).reshape(shape)[()]
        case {"dict": items}:
            return dict(_decode(items, contents))
        case {"tuple": items}:
            return tuple(_decode(items, contents))
        case {"record": [module, name, parts]}:
            cls: Any = vars(sys.modules.get(module, sys)).get(name)
            if not _is_record(cls):
                raise zipfile.BadZipFile(f"{module}.{name} is not a record")
            return cls(**_decode(parts, contents))
    return value


def _is_record(cls: Any) -> bool:
    ours = isinstance(cls, type) and cls.__module__.startswith("nnkit.")
    return ours and (is_dataclass(cls) or hasattr(cls, "_fields"))
