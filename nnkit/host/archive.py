"""Nested Python values as a zip of one JSON document and NumPy arrays. Nothing in it is code."""

import json
import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from nnkit.contracts.validation import is_sparse

DOCUMENT = "model.json"


class Encoder:
    """Encodes values for the document, and keeps their arrays to write beside it."""

    def __init__(self) -> None:
        self.arrays: dict[int, np.ndarray] = {}

    def encode(self, value: Any) -> Any:
        """JSON's own scalars and lists stay as they are; the rest becomes {kind: contents}."""
        if isinstance(value, np.generic):
            return {"scalar": [value.dtype.str, self.encode(value.item())]}
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": repr(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if type(value) is list:
            return [self.encode(item) for item in value]
        if type(value) is tuple:
            return {"tuple": self.encode(list(value))}
        if type(value) is dict:
            return {"dict": [self.encode([key, item]) for key, item in value.items()]}
        if isinstance(value, np.ndarray) and value.dtype == object:
            return {"objects": self.encode(value.tolist())}
        if isinstance(value, np.ndarray):
            self.arrays[id(value)] = value
            return {"array": list(self.arrays).index(id(value))}
        if is_sparse(value):
            rows = value.tocsr()
            return {"sparse": self.encode([rows.data, rows.indices, rows.indptr, rows.shape])}
        raise TypeError(f"a {type(value).__name__}")

    def write(self, document: dict[str, Any], path: Path) -> None:
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(zipfile.ZipInfo(DOCUMENT), json.dumps(document))
            for number, array in enumerate(self.arrays.values()):
                with archive.open(f"{number}.npy", "w", force_zip64=True) as member:
                    np.save(member, array, allow_pickle=False)


class Decoder:
    """The reverse of `Encoder`, on an open zip file."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        if any(member.compress_type != zipfile.ZIP_STORED for member in archive.infolist()):
            raise ValueError("its parts are compressed")  # and so could fill the memory
        self.archive = archive
        self.arrays: dict[int, np.ndarray] = {}
        self.document = json.loads(archive.read(DOCUMENT))

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        [(kind, contents)] = value.items()
        builders: dict[str, Any] = {
            "scalar": lambda parts: np.dtype(parts[0]).type(parts[1]),
            "float": float,
            "tuple": tuple,
            "dict": dict,
            "objects": lambda items: np.array(items, dtype=object),
            "array": self._array,
            "sparse": _sparse,
        }
        return builders[kind](self.decode(contents))

    def _array(self, number: int) -> np.ndarray:
        if number not in self.arrays:
            with self.archive.open(f"{number}.npy") as member:
                array = np.lib.format.read_array(member, allow_pickle=False)
                if member.read(1):  # reaching the end also verifies the checksum
                    raise ValueError(f"array {number} is longer than it says")
            self.arrays[number] = array.astype(array.dtype.newbyteorder("="), copy=False)
        return self.arrays[number]


def _sparse(parts: list[Any]) -> Any:
    from scipy.sparse import csr_array

    rows = csr_array(tuple(parts[:3]), shape=parts[3])
    rows.check_format(full_check=True)
    return rows
