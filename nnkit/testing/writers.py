"""The checks of a writer. Each has the name of its function."""

import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory

import cloudpickle
import numpy as np
import pandas as pd

from nnkit.contracts.gridded import Header, Summary
from nnkit.contracts.writer import Writer
from nnkit.errors import InputError
from nnkit.files import claim
from nnkit.gridding import GridSettings, job
from nnkit.gridding.output import files, memory
from nnkit.testing.common import expect

STAMP_BYTES = 32  # more than timestamps and scratch names can sway a file's compressed size


@dataclass(frozen=True)
class SampleResult:
    """A small synthetic result, as a writer is given one."""

    header: Header
    values: np.ndarray
    summary: Summary


@dataclass
class WriterCase:
    """A writer, and those of a map, a cube and a series at points that it accepts."""

    writer: type[Writer]
    suffix: str

    @cached_property
    def accepted(self) -> list[SampleResult]:
        results = []
        for result in _sample_results():
            with suppress(InputError):
                self.writer.check(result.header)
                results.append(result)
        return results

    @contextmanager
    def written(self, result: SampleResult) -> Iterator[Path]:
        """The file, written one time at once."""
        with TemporaryDirectory(suffix=" é") as folder, ExitStack() as stack:
            path = Path(folder, f"result{self.suffix}")
            stack.enter_context(claim(path))  # which keeps whatever is written beside the file
            with files.opened(path, self.writer, result.header) as writer:
                steps, remote = range(result.values.shape[1]), writer.remote_write()
                write = cloudpickle.loads(cloudpickle.dumps(remote)) if remote else writer.write
                for start in reversed(steps) if remote else steps:
                    values = result.values[:, start : start + 1]
                    values.flags.writeable = False
                    write(start, values)
                writer.finish(result.summary)
            yield path

    def contents(self, result: SampleResult) -> bytes:
        with self.written(result) as path:
            parts = sorted(path.rglob("*")) if path.is_dir() else [path]
            return b"".join(part.read_bytes() for part in parts if part.is_file())


def _sample_results() -> Iterator[SampleResult]:
    lon, lat = np.random.default_rng(0).random((2, 30)) * [[3], [2]] + [[0], [45]]
    stations = pd.DataFrame({"lon": lon, "lat": lat, "temperature": 10 + lon + np.sin(lat)})
    days = stations.merge(pd.Series(pd.date_range("2024-01-01", periods=2), name="time"), "cross")
    on_grid = {"region": (-2, 3, 45, 47), "resolution": 0.25}  # with blank cells in the west
    for given, chosen in [
        ({"file": stations}, on_grid),
        ({"file": days}, on_grid),
        ({"file": days, "at": stations[["lon", "lat"]][:5]}, {}),
    ]:
        prepared = job.prepare(GridSettings.checked({"value": "temperature", **chosen}), given)
        values = memory.room_for(prepared.header)
        yield SampleResult(prepared.header, values, prepared.run(out=values))


def documented(case: WriterCase) -> None:
    """The class has a docstring."""
    expect(case.writer.__doc__, "the class has no docstring")


def writes_what_it_accepts(case: WriterCase) -> None:
    """Of a map, a cube and points, `check` accepts some, and each of those gives a file."""
    expect(case.accepted, "check refuses a map, a cube and points alike")
    for result in case.accepted:
        expect(case.contents(result), f"the file is empty for shape {result.header.shape}")


def holds_the_values(case: WriterCase) -> None:
    """Other values give another file, by more than a timestamp or a scratch name would."""
    rng = np.random.default_rng(0)
    for result in case.accepted[:1]:
        level = _changed(result, lambda values: 0 * values + 1)
        varied = _changed(result, lambda values: values * rng.uniform(0.5, 2, values.shape))
        before, other, after = (case.contents(one) for one in (level, varied, level))
        if before == after:
            expect(other != before, "other values give the same file")
        else:  # no two files are alike, so ask whether varied values take more room to describe
            sizes = [len(zlib.compress(contents)) for contents in (before, other, after)]
            gain = sizes[1] - max(sizes[0], sizes[2])
            expect(gain > STAMP_BYTES, "the file changes at each writing, but not with the values")


def _changed(result: SampleResult, change: Callable[[np.ndarray], np.ndarray]) -> SampleResult:
    snapshot = {name: change(layer) for name, layer in result.summary.snapshot.items()}
    values = change(result.values).astype(result.values.dtype)
    return SampleResult(result.header, values, replace(result.summary, snapshot=snapshot))


def leaves_one_file(case: WriterCase) -> None:
    """It writes to `path`, and nothing beside it."""
    for result in case.accepted[:1]:
        with case.written(result) as path, claim(path) as beside:
            others = [other.name for other in beside.iterdir()]
            expect(not others, f"it also wrote {others}")


def reopens_the_same(case: WriterCase) -> None:
    """`reopen`, if there is one, gives back each layer's values."""
    for result in case.accepted if case.writer.reopens() else ():
        with case.written(result) as path, case.writer.reopen(path) as dataset:
            for layer, values in zip(result.header.layers, result.values, strict=True):
                wanted = values.reshape(result.header.shape)
                same = np.allclose(dataset[layer.name], wanted, rtol=1e-5, equal_nan=True)
                expect(same, f"{layer.name} comes back with other values")


WRITER_CHECKS = {
    check.__name__: check
    for check in [
        documented,
        writes_what_it_accepts,
        holds_the_values,
        leaves_one_file,
        reopens_the_same,
    ]
}
