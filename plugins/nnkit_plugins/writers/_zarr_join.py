"""Adds one Zarr store's times to another, at a cost that does not depend on the other's length.

New chunks lie beyond the arrays' ends, where no reader looks. Replacing the one file of
consolidated metadata then shows them all at once.
"""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

import nnkit
from nnkit.errors import require
from nnkit.files import flush
from nnkit.numerics.statistics import ceil_div
from nnkit_plugins.writers._cubes import LEARNT

CONSOLIDATED = ".zmetadata"
Metadata = dict[str, Any]  # the contents of each metadata file, by its path in the store


def learnt_name(times: int) -> str:
    """Named for the cube's length, so that the next can be put beside it."""
    return f"{LEARNT}_{times}"


def join(cube: Path, addition: Path) -> None:
    old, new = (
        json.loads((store / CONSOLIDATED).read_bytes())["metadata"] for store in (cube, addition)
    )
    count, added = old["time/.zarray"]["shape"][0], new["time/.zarray"]["shape"][0]
    moves = {key: key for key in _chunk_keys("distance", new)}
    changed = {".zattrs": old[".zattrs"] | new[".zattrs"]}
    for name, axis in _timed(new):
        changed[f"{name}/.zarray"] = _grown(name, axis, old, new, cube)
        changed[f"{name}/.zattrs"] = old[f"{name}/.zattrs"] | new[f"{name}/.zattrs"]
        if new[f"{name}/.zarray"]["chunks"][axis] == 1:
            moves |= {key: _shifted(key, axis, count) for key in _chunk_keys(name, new)}
        else:
            _prepend(name, axis, cube, addition)
            moves |= {key: key for key in _chunk_keys(name, changed)}
    before, after = learnt_name(added), learnt_name(count + added)
    whole = {key: one for key, one in old.items() if not key.startswith(LEARNT)} | changed
    whole |= {k.replace(before, after): one for k, one in new.items() if k.startswith(before)}
    documents = changed | {CONSOLIDATED: {"metadata": whole, "zarr_consolidated_format": 1}}
    for key, document in documents.items():
        (addition / key).write_text(json.dumps(document, indent=2), encoding="utf-8")
    flush(addition)
    shutil.rmtree(cube / after, ignore_errors=True)  # of a run that was killed
    for source, target in (moves | {before: after} | {key: key for key in documents}).items():
        _move(addition / source, cube / target)
    for earlier in set(cube.glob(f"{LEARNT}_*")) - {cube / after}:
        shutil.rmtree(earlier)


def _timed(metadata: Metadata) -> Iterator[tuple[str, int]]:
    """The arrays that have times, each with the number of that axis."""
    for key, attributes in metadata.items():
        if "time" in (dims := attributes.get("_ARRAY_DIMENSIONS", ())):
            yield key.removesuffix("/.zattrs"), dims.index("time")


def _grown(name: str, axis: int, old: Metadata, new: Metadata, cube: Path) -> dict[str, Any]:
    ours, theirs = new[f"{name}/.zarray"], old.get(f"{name}/.zarray", {})
    if any(theirs.get(key) != ours[key] for key in ("chunks", "compressor", "dtype", "filters")):
        raise nnkit.InputError(f"cannot append to {cube}: another program has rewritten {name}")
    shape = list(theirs["shape"])
    shape[axis] += ours["shape"][axis]
    return theirs | {"shape": shape}


def _chunk_keys(name: str, metadata: Metadata) -> list[str]:
    array = metadata[f"{name}/.zarray"]
    counts = map(ceil_div, array["shape"], array["chunks"])
    return [f"{name}/{'.'.join(map(str, index))}" for index in np.ndindex(*counts)]


def _shifted(key: str, axis: int, count: int) -> str:
    name, _, chunk = key.rpartition("/")
    index = chunk.split(".")
    index[axis] = str(int(index[axis]) + count)
    return f"{name}/{'.'.join(index)}"


def _prepend(name: str, axis: int, cube: Path, addition: Path) -> None:
    """Make the addition's coordinate the whole one, since many times share each of its chunks."""
    zarr = require("zarr", "zarr")
    array = zarr.open_array(addition / name, mode="r+", zarr_format=2)
    values = np.concatenate([zarr.open_consolidated(cube, mode="r")[name][:], array[:]], axis)
    array.resize(values.shape)
    array.with_config({"write_empty_chunks": True})[:] = values


def _move(source: Path, target: Path) -> None:
    """A chunk that is all blank has no file, so one that a killed run left there must go."""
    if source.exists():
        source.replace(target)
    else:
        target.unlink(missing_ok=True)
