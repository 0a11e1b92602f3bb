"""The contract of a writer plugin."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from numpy import ndarray
    from xarray import Dataset

    from nnkit.contracts.gridded import Header, Summary


class Writer:
    """Writes one output file of gridding. Implement `write`, `finish` or both.

    nnkit makes an instance for each file, calls `write` for each run of times in order, then
    `finish`, and `close` in any case. `path` is a scratch file, which takes the output's name only
    if all of that succeeds.
    """

    def __init__(self, path: Path, header: Header) -> None:
        self.path, self.header = path, header

    @classmethod
    def check(cls, header: Header) -> None:
        """Optional: raise `nnkit.InputError` if the format cannot hold this. No fit has run yet."""

    def write(self, start: int, values: ndarray) -> None:
        """Take the read-only (layers, times, *header.map_shape) values from time number `start`.

        Blank cells are NaN. A result without a time axis comes as one time.
        """

    def finish(self, summary: Summary) -> None:
        """Take what is known only at the end: scores, findings and one time's map."""

    def close(self) -> None:
        """Optional: release whatever `__init__` opened."""

    @classmethod
    def reopen(cls, path: Path) -> Dataset:
        """Optional: the finished file, opened lazily, for `nnkit.grid` to return.

        The result then never has to fit in memory.
        """
        raise NotImplementedError

    @classmethod
    def reopens(cls) -> bool:
        """Whether the class has its own `reopen`."""
        return any("reopen" in vars(base) for base in cls.__mro__ if base is not Writer)
