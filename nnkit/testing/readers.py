"""The checks of a reader. Each has the name of its function."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from nnkit.contracts.reader import Reader
from nnkit.errors import InputError
from nnkit.files import PathLike
from nnkit.host.reading import read
from nnkit.host.recognition import OPENING_BYTES
from nnkit.reader import read_bytes
from nnkit.tables import Table
from nnkit.testing.common import expect, expect_documented


@dataclass
class ReaderCase:
    """A reader with its options, and a file that it should read."""

    name: str
    reader: Reader
    sample: PathLike | None

    @contextmanager
    def copy(self, contents: bytes | None = None) -> Iterator[Any]:
        """The path of a copy of the sample, or of other contents under its name."""
        if self.sample is None:
            yield None
            return
        with TemporaryDirectory(suffix=" é") as folder:
            path = Path(folder, Path(self.sample).name)
            path.write_bytes(Path(self.sample).read_bytes() if contents is None else contents)
            yield path

    def table(self) -> pd.DataFrame:
        with self.copy() as path:
            found = self.reader.read(path)
        return found.frame if isinstance(found, Table) else found


def documented(case: ReaderCase) -> None:
    """The class has a docstring, and each option a sentence and a valid default."""
    expect_documented(case.reader)


def declares_file(case: ReaderCase) -> None:
    """`needs_file` is true if the reader is checked on a sample file, and false if on none."""
    given = "a sample" if case.sample else "no sample"
    expect(case.reader.needs_file == bool(case.sample), f"needs_file is wrong for {given}")


def recognises_only_its_own(case: ReaderCase) -> None:
    """`recognises` takes no empty, random or plain CSV file, and copes with a cut one."""
    for other in (b"", np.random.default_rng(0).bytes(2000), b"a,b\n1,2\n3,4\n"):
        expect(not case.reader.recognises(other), f"it takes a file that starts {other[:12]!r}")
    if case.sample:
        opening = read_bytes(Path(case.sample))[:OPENING_BYTES]
        case.reader.recognises(opening[: len(opening) // 2])


def returns_table(case: ReaderCase) -> None:
    """The result is a DataFrame or a `Table`, with rows."""
    table = case.table()
    expect(isinstance(table, pd.DataFrame), f"read returned {type(table).__name__}")
    expect(table.size, "the table is empty")


def column_names(case: ReaderCase) -> None:
    """Column names are distinct text, without blanks around them."""
    names = list(case.table().columns)
    tidy = all(isinstance(name, str) and name and name == name.strip() for name in names)
    expect(tidy and len(set(names)) == len(names), f"the columns are named {names}")


def numbers_are_numbers(case: ReaderCase) -> None:
    """Measurements are not left as text."""
    for name, column in case.table().select_dtypes(exclude="number").items():
        text = column.dropna().astype(str)
        decimals = len(text) and text.str.fullmatch(r"\s*-?\d+\.\d+\s*").all()
        expect(not decimals, f"column {name!r} holds numbers as text")


def line_numbers(case: ReaderCase) -> None:
    """An index named "line" rises, and counts from 1."""
    if (index := case.table().index).name == "line":
        rising = index.dtype.kind in "iu" and index.is_monotonic_increasing and index[0] >= 1
        expect(rising, f"the lines are numbered {list(index[:5])}")


def repeatable(case: ReaderCase) -> None:
    """Two reads give the same table."""
    expect(case.table().equals(case.table()), "two reads differ")


def keeps_file(case: ReaderCase) -> None:
    """The file is not changed, and nothing is left beside it."""
    with case.copy() as path:
        if path:
            contents = path.read_bytes()
            case.reader.read(path)
            expect([*path.parent.iterdir()] == [path], "read added or removed a file")
            expect(path.read_bytes() == contents, "read changed the file")


def refuses_rubbish(case: ReaderCase) -> None:
    """An empty file, or random bytes, gives an error and not a table."""
    for contents in (b"", np.random.default_rng(0).bytes(2000)) if case.sample else ():
        with case.copy(contents) as path:
            try:
                read(path, case.name, **case.reader.changed_params())
            except InputError:
                continue
        expect(False, f"it made a table of {len(contents)} random bytes")


READER_CHECKS = {
    check.__name__: check
    for check in [
        *(documented, declares_file, recognises_only_its_own, returns_table, column_names),
        *(numbers_are_numbers, line_numbers, repeatable, keeps_file, refuses_rubbish),
    ]
}
