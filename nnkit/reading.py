"""Chooses a reader for a file and runs it."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nnkit import host

if TYPE_CHECKING:
    from pandas import DataFrame


def read(
    path: str | PathLike[str] | None = None, reader: str | None = None, **options: Any
) -> DataFrame:
    """A file as a table. A reader that generates its data takes no path."""
    instance = host.find(reader or "csv", "reader").cls.configured(options)
    return instance.read(path and Path(path))
