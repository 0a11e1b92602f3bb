"""Fills a netCDF cube's chunks, compressed on every core.

netCDF's own library compresses on one, with a zlib that takes six times as long as ISA-L. Both make
the same format, so any reader opens the file.
"""

from pathlib import Path

import numpy as np

from nnkit.numerics.threads import map_blocks
from nnkit_plugins.writers._cubes import Slots


class ChunkFile:
    """A finished layout, whose arrays have a shuffled and deflated chunk for each map."""

    def __init__(self, path: Path, slots: Slots, times: int) -> None:
        import h5py

        self.file, self.slots = h5py.File(path, "r+"), slots
        self.arrays = {name: self.file[name] for name, _ in slots.places}
        for array in self.arrays.values():
            array.resize(times, array.ndim - 3)

    def write(self, start: int, values: np.ndarray) -> None:
        maps = list(np.ndindex(values.shape[:2]))
        chunks = map_blocks(lambda number, _: _deflated(values[maps[number]]), len(maps), 1)
        for (layer, time), chunk in zip(maps, chunks, strict=True):
            name, index = self.slots.places[layer]
            self.arrays[name].id.write_direct_chunk((*index, start + time, 0, 0), chunk)

    def close(self) -> None:
        self.file.close()


def _deflated(values: np.ndarray) -> bytes:
    from isal import isal_zlib

    words = np.ascontiguousarray(values, np.float32).reshape(-1, 1)
    return isal_zlib.compress(words.view(np.uint8).T.copy(), 1)
