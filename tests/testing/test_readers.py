"""Each check fires on a reader with the fault that it looks for, and not on a sound one."""

import numpy as np
import pandas as pd
import pytest

import nnkit
from nnkit import testing

pytestmark = pytest.mark.usefixtures("registry")


class Pairs(nnkit.Reader):
    """Two numbers a line."""

    def read(self, path):
        rows = [line.split() for line in path.read_text().splitlines()]
        lines = pd.RangeIndex(1, len(rows) + 1, name="line")
        return pd.DataFrame(rows, lines, ["x", "y"], dtype=float)


def changed(change):
    return {"read": lambda self, path: change(Pairs.read(self, path), path)}


READER_FAULTS = {
    "documented": {"__annotations__": {"sheet": int}, "sheet": 1},
    "declares_file": {"needs_file": False},
    "recognises_only_its_own": {"recognises": staticmethod(lambda opening: b"," in opening)},
    "returns_table": changed(lambda table, path: table.to_numpy()),
    "column_names": changed(lambda table, path: table.set_axis(["x", "x"], axis=1)),
    "numbers_are_numbers": changed(lambda table, path: table.astype(str)),
    "line_numbers": changed(lambda table, path: table.set_axis(table.index - 1)),
    "repeatable": changed(lambda table, path: table + np.random.default_rng().random()),
    "keeps_file": changed(lambda table, path: path.with_suffix(".cache").touch() or table),
    "refuses_rubbish": {"read": lambda self, path: pd.DataFrame({"x": [1]})},
}


@pytest.fixture
def sample(tmp_path):
    (tmp_path / "sample.pairs").write_text("1.5 2\n3 4\n")
    return tmp_path / "sample.pairs"


def test_a_sound_reader_passes(sample):
    nnkit.register("pairs", Pairs)
    testing.check_reader("pairs", sample)


@pytest.mark.parametrize("check", testing.READER_CHECKS)
def test_each_reader_check_fires(check, sample):
    nnkit.register(
        "faulty", type("Faulty", (Pairs,), {"__doc__": "Faulty.", **READER_FAULTS[check]})
    )
    with pytest.raises(testing.ConformanceError, match=f"  {check}: "):
        testing.check_reader("faulty", sample, only=[check])
