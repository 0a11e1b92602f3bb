"""Zarr, in version 2 of the format, which the most programs read."""

import math
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import nnkit
from nnkit.contracts.gridded import Header, Summary
from nnkit.errors import require
from nnkit.numerics.statistics import ceil_div
from nnkit_plugins.writers._cubes import (
    Slots,
    StoredVariable,
    check_names,
    packed,
    stored_variables,
    unpacked,
)
from nnkit_plugins.writers._zarr_join import join, learnt_name

# Shuffling would save a fifth, but GDAL 3.10 cannot read that filter, and the lock of Blosc, which
# has its own, makes Python warn of a leak whenever a worker is stopped.
COMPRESSOR = {"id": "zstd", "level": 1}
CHUNK_CELLS = 1 << 20
CHUNK_TIMES = 8192  # of the time coordinate


class ZarrWriter(nnkit.Writer):
    """A Zarr store with the content of the netCDF file, to which workers write their own times."""

    folder_marks = (".zgroup", "zarr.json")

    @classmethod
    def check(cls, header: Header) -> None:
        require("zarr", "zarr")
        check_names(header)

    def __init__(self, path: Path, header: Header) -> None:
        super().__init__(path, header)
        self.group = require("zarr", "zarr").open_group(path, mode="w-", zarr_format=2)
        for stored in stored_variables(header):
            if (path / stored.name).exists():
                raise nnkit.InputError(
                    f"rename {stored.name}: a Zarr store on this disk cannot hold two variables "
                    "whose names differ only in case"
                )
            _create(self.group, stored, self._chunks(stored))

    def _chunks(self, stored: StoredVariable) -> tuple[int, ...]:
        """No two times of the result share a chunk, so that workers never write the same file."""
        if stored.values is not None and "time" in stored.sizes:
            return tuple(CHUNK_TIMES if dim == "time" else n for dim, n in stored.sizes.items())
        across = self.header.fixed["distance"].dims
        side = round(CHUNK_CELLS ** (1 / len(across)))
        return tuple(
            ceil_div(n, ceil_div(n, side)) if dim in across or stored.values is not None else 1
            for dim, n in stored.sizes.items()
        )

    def remote_write(self) -> Callable[[int, np.ndarray], None]:
        return partial(_write, self.path, Slots.of(self.header))

    def write(self, start: int, values: np.ndarray) -> None:
        self.remote_write()(start, values)

    def finish(self, summary: Summary) -> None:
        self.group.attrs.update(_as_json(self.header.attributes | summary.attributes))
        for name, figures in summary.layer_attributes.items():
            self.group[name].attrs.update(_as_json(figures))
        if summary.learnt:
            group = self.group.create_group(learnt_name(self.header.shape[0]))
            for stored in packed(summary.learnt):
                _create(group, stored, (max(len(stored.values), 1),))
        for unfinished in self.path.rglob("*.partial"):  # the chunks of a worker that died
            unfinished.unlink()
        require("zarr", "zarr").consolidate_metadata(self.path, zarr_format=2)

    @classmethod
    def reopen(cls, path: Path) -> Any:
        import xarray

        return xarray.open_dataset(path, engine="zarr")

    @classmethod
    def recall(cls, path: Path) -> dict[str, np.ndarray]:
        store = require("zarr", "zarr").open_group(path, mode="r")
        if "time" not in store or (name := learnt_name(store["time"].shape[0])) not in store:
            return {}
        packs = store[name].array_values()
        return {k: v for one in packs for k, v in unpacked(one[:], one.attrs["contents"]).items()}

    @classmethod
    def append(cls, path: Path, addition: Path) -> None:
        join(path, addition)


def _create(group: Any, stored: StoredVariable, chunks: tuple[int, ...]) -> None:
    array = group.create_array(
        stored.name,
        shape=tuple(stored.sizes.values()),
        dtype=stored.dtype,
        chunks=chunks,
        compressors=COMPRESSOR,
        fill_value=stored.fill,
        attributes=_as_json(stored.attributes) | {"_ARRAY_DIMENSIONS": list(stored.sizes)},
        config={"write_empty_chunks": True},  # without a fill value, zeros would be undefined
    )
    if stored.values is not None:
        array[...] = stored.values


def _write(path: Path, slots: Slots, start: int, values: np.ndarray) -> None:
    zarr, names = require("zarr", "zarr"), {name for name, _ in slots.places}
    arrays = {name: zarr.open_array(path / name, mode="r+", zarr_format=2) for name in names}
    slots.fill(arrays, start, values)


def _as_json(attributes: Mapping[str, Any]) -> dict[str, Any]:
    """JSON has no NaN, so a score that is unknown is left out."""
    plain = {k: v.tolist() if hasattr(v, "tolist") else v for k, v in attributes.items()}
    return {k: v for k, v in plain.items() if not isinstance(v, float) or math.isfinite(v)}


@nnkit.hookimpl
def nnkit_writer() -> type[nnkit.Writer]:
    return ZarrWriter
