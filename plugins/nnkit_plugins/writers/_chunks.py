"""Fills a netCDF cube's chunks, compressed on every core.

netCDF's own library compresses on one, with a zlib that takes six times as long as ISA-L. Both make
the same format, so any reader opens the file.
"""

from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np

from nnkit.numerics.threads import thread_count
from nnkit_plugins.writers._cubes import Slots


class ChunkFile:
    """A finished layout, whose arrays have a shuffled and deflated chunk for each map.

    With a core to spare, a run of times is compressed while the next is being analysed.
    """

    def __init__(self, path: Path, slots: Slots, times: int) -> None:
        import h5py

        self.file, self.slots = h5py.File(path, "r+"), slots
        self.arrays = {name: self.file[name] for name, _ in slots.places}
        for array in self.arrays.values():
            array.resize(times, array.ndim - 3)
        self.threads = ThreadPoolExecutor(max(thread_count() - 1, 1))
        self.waiting: list[tuple[str, tuple[int, ...], Future[bytes]]] = []

    def write(self, start: int, values: np.ndarray) -> None:
        values = values.copy() if values.flags.writeable else values  # they are read later
        earlier, self.waiting = self.waiting, []
        for (name, index), maps in zip(self.slots.places, values, strict=True):
            for time, one in enumerate(maps, start):
                chunk = self.threads.submit(_deflated, one)
                self.waiting.append((name, (*index, time, 0, 0), chunk))
        self._store(earlier)
        if thread_count() == 1:
            self._flush()

    def _flush(self) -> None:
        chunks, self.waiting = self.waiting, []
        self._store(chunks)

    def _store(self, chunks: list[tuple[str, tuple[int, ...], Future[bytes]]]) -> None:
        for name, corner, chunk in chunks:
            self.arrays[name].id.write_direct_chunk(corner, chunk.result())

    def close(self) -> None:
        try:
            self._flush()
        finally:
            self.threads.shutdown(cancel_futures=True)
            self.file.close()


def _deflated(values: np.ndarray) -> bytes:
    from isal import isal_zlib

    words = np.ascontiguousarray(values, np.float32).reshape(-1).view("<u4")
    shuffled = np.empty((4, len(words)), np.uint8)
    for byte, plane in enumerate(shuffled):  # twice as quick as transposing
        np.right_shift(words, 8 * byte, out=plane, casting="unsafe")
    return isal_zlib.compress(shuffled.data, 1)
