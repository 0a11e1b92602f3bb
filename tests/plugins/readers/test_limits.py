"""Small files that would take all the memory, or a long time."""

import gzip
import zipfile

import numpy as np
import pandas as pd
import pytest

import nnkit
from nnkit import reader
from nnkit_plugins.readers import parquet


@pytest.fixture
def low_limit(monkeypatch):
    monkeypatch.setattr(reader, "ALWAYS_UNPACKED", 1 << 20)


def test_a_file_that_unpacks_to_too_much(tmp_path, low_limit):
    (tmp_path / "bomb.csv.gz").write_bytes(gzip.compress(b"1,2,3\n" * 500_000))
    np.savez_compressed(tmp_path / "bomb.npz", x=np.zeros(500_000))
    for path in tmp_path.iterdir():
        with pytest.raises(nnkit.InputError, match=f"{path.name}: it unpacks to over 1 MiB"):
            nnkit.read(path)


def test_a_large_file_of_real_numbers_is_unpacked(tmp_path, low_limit, rng):
    contents = rng.random(200_000).tobytes()
    (tmp_path / "large.gz").write_bytes(gzip.compress(contents, 1))
    assert reader.read_bytes(tmp_path / "large.gz") == contents


@pytest.mark.parametrize("suffix", ["csv", "fwf", "arff", "svm"])
def test_a_line_that_is_too_long(tmp_path, suffix):
    (path := tmp_path / f"long.{suffix}").write_text("x\n" + "1," * 4_000_001)
    with pytest.raises(nnkit.InputError, match="line 2 is over the limit of 8,000,000"):
        nnkit.read(path)


@pytest.mark.parametrize("separator", ", ")
def test_too_many_columns(tmp_path, separator):
    (path := tmp_path / "wide.csv").write_text(f"{separator.join('1' * 100_001)}\n" * 3)
    with pytest.raises(nnkit.InputError, match="100,001 columns, and the limit is 100,000"):
        nnkit.read(path)


def test_too_many_values(tmp_path, monkeypatch):
    monkeypatch.setattr(parquet, "MAX_VALUES", 5)
    pd.DataFrame({"x": range(6)}).to_parquet(tmp_path / "table.parquet")
    with pytest.raises(nnkit.InputError, match="6 values, and the limit is 5"):
        nnkit.read(tmp_path / "table.parquet")


def test_a_sheets_extent(tmp_path):
    pytest.importorskip("openpyxl")
    pd.DataFrame({"x": [1, 2]}).to_excel(tmp_path / "plain.xlsx", index=False)

    def with_rows(rows):
        with (
            zipfile.ZipFile(tmp_path / "plain.xlsx") as plain,
            zipfile.ZipFile(tmp_path / "far.xlsx", "w") as far,
        ):
            for name in plain.namelist():
                far.writestr(
                    name, plain.read(name).replace(b"</sheetData>", rows + b"</sheetData>")
                )
        return nnkit.read(tmp_path / "far.xlsx")

    styled = b"".join(b'<row r="%d"><c r="XFD%d" s="0"/></row>' % (n, n) for n in range(9, 99))
    assert with_rows(styled)["x"].tolist() == [1, 2]
    with pytest.raises(nnkit.InputError, match=r"far.xlsx.*limit of 1,048,576 rows"):
        with_rows(b'<row r="2000000000"><c r="A2000000000"><v>1</v></c></row>')
