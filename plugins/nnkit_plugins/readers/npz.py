"""NumPy's .npz and .npy files."""

import io
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import nnkit
from nnkit import param
from nnkit.errors import suggestion
from nnkit.reader import check_archive, read_bytes
from nnkit.tables import Table
from nnkit_plugins.readers._table import MAX_COLUMNS, TableReader


class NpzReader(TableReader):
    """NumPy arrays of equal length. A 2-D array X gives columns X1, X2, ... No pickles."""

    arrays: list[str] | None = param(None, "The arrays to read. By default, all but the scalars.")

    def read(self, path: Path) -> Table:
        contents = read_bytes(path)
        if not contents.startswith((b"PK", b"\x93NUMPY")):
            raise nnkit.InputError("it is not a NumPy file")
        if contents.startswith(b"PK"):
            check_archive(contents)
        loaded = np.load(io.BytesIO(contents), allow_pickle=False)
        stored = {"column": loaded} if isinstance(loaded, np.ndarray) else loaded
        for name in self.arrays or []:
            if name not in stored:
                raise nnkit.InputError(f"it has no array {name!r}. {suggestion(name, stored)}")
        arrays = {name: array for name in self.arrays or stored if (array := stored[name]).ndim}
        if len({len(a) for a in arrays.values()}) != 1 or any(a.ndim > 2 for a in arrays.values()):
            shapes = ", ".join(f"{name} {array.shape}" for name, array in arrays.items())
            remedy = nnkit.Setting("arrays", of="reader")
            raise nnkit.InputError(
                f"its arrays make no table ({shapes}): choose some with ", remedy
            )
        columns = [column for name, array in arrays.items() for column in _columns(name, array)]
        return self.finished(pd.concat(columns, axis=1))


def _columns(name: str, array: np.ndarray) -> Iterator[pd.Series]:
    if array.dtype.names:
        for field in array.dtype.names:
            yield from _columns(field, array[field])
    elif array.ndim == 2:
        if array.shape[1] > MAX_COLUMNS:
            raise nnkit.InputError(f"array {name} has over {MAX_COLUMNS:,} columns: transpose it")
        for number, column in enumerate(array.T, 1):
            yield from _columns(f"{name}{number}" if array.shape[1] > 1 else name, column)
    elif array.dtype.kind == "S":
        yield pd.Series(np.char.decode(array), name=name)
    else:
        yield pd.Series(array.astype(array.dtype.newbyteorder("=")), name=name)


@nnkit.hookimpl
def nnkit_reader() -> type[nnkit.Reader]:
    return NpzReader
