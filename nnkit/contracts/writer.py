"""The contract of a writer plugin."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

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

    #: For a format that is a folder: files, one of which an earlier output has at its top. No other
    #: folder is replaced.
    folder_marks: ClassVar[tuple[str, ...]] = ()

    def __init__(self, path: Path, header: Header) -> None:
        self.path, self.header = path, header

    @classmethod
    def check(cls, header: Header) -> None:
        """Optional: raise `nnkit.InputError` if the format cannot hold this. No fit has run yet."""

    def write(self, start: int, values: ndarray) -> None:
        """Take the read-only (layers, times, *header.map_shape) values from time number `start`.

        Blank cells are NaN. A result without a time axis comes as one time.
        """

    def remote_write(self) -> Callable[[int, ndarray], None] | None:
        """Optional: a function that is called in place of `write`, by the worker that has values.

        It is pickled. Several processes call it at once, in any order, and again for the same times
        if one dies.
        """
        return None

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
    def recall(cls, path: Path) -> dict[str, ndarray]:
        """Optional, with `append`: the `summary.learnt` that was last stored; empty if none was."""
        raise NotImplementedError

    @classmethod
    def append(cls, path: Path, addition: Path) -> None:
        """Optional, with `recall` and `reopen`: add the times of a finished file to the output.

        The output also takes its attributes, `distance` and what was learnt. A kill must leave the
        output either as it was or complete.
        """
        raise NotImplementedError

    @classmethod
    def reopens(cls) -> bool:
        """Whether the class has its own `reopen`."""
        return cls.implements("reopen")

    @classmethod
    def implements(cls, method: str) -> bool:
        """Whether the class has its own version of an optional method."""
        return any(method in vars(base) for base in cls.__mro__ if base is not Writer)
