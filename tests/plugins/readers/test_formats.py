"""The readers of formats other than delimited text, and what holds for all readers."""

import netCDF4
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import nnkit
from nnkit.testing import check_reader

TABLE = pd.DataFrame({"name": ["Nice", "Le Puy", "Brest"], "x": [1.5, -999, 3], "n": [1, 2, 3]})
ARFF = """% a comment
@RELATION towns
@attribute name {Nice, 'Le Puy', Brest}
@Attribute x REAL
@attribute 'n' integer
@DATA
Nice,1.5,1
'Le Puy', -999, 2 % another
{0 Brest, 1 3, 2 3}
"""
FIXED = "name       x n\n------ ----- -\nNice     1.5 1\nLe Puy  -999 2\nBrest      3 3\n"
LIBSVM = "+1 1:0.5 2:1 7:-2e1 # first\n\n-1 qid:3 2:4\n2\n"


def write_netcdf(path, layout="orthogonal", form="NETCDF3_CLASSIC"):
    """Station A has 1 and 2 on the first two days of 2024; station B has 3 on the first."""
    by_station, flat = ("site", "obs"), ("obs",)
    time, value, extra = {
        "orthogonal": ((flat, [0, 24]), (by_station, [[1, 2], [3, -9]]), None),
        "transposed": ((flat, [0, 24]), (by_station[::-1], [[1, 3], [2, -9]]), None),
        "incomplete": ((by_station, [[0, 24], [0, -9]]), (by_station, [[1, 2], [3, -9]]), None),
        "contiguous": ((flat, [0, 24, 0]), (flat, [1, 2, 3]), (("site",), [2, 1])),
        "indexed": ((flat, [0, 0, 24]), (flat, [1, 3, 2]), (flat, [0, 1, 0])),
    }[layout]
    with netCDF4.Dataset(path, "w", format=form) as file:

        def add(name, dimensions, values, **attributes):
            variable = file.createVariable(name, "i4", dimensions, fill_value=-9)
            variable[:] = values
            variable.setncatts(attributes)

        for name, size in {"site": 2, "obs": np.shape(time[1])[-1], "letters": 2}.items():
            file.createDimension(name, size)
        names = file.createVariable("id", "S1", ("site", "letters"))
        names[:], names.cf_role = [[b"A", b""], [b"B", b" "]], "timeseries_id"
        add("x", ("site",), [5, 6], standard_name="longitude")
        add("y", ("site",), [45, 46], standard_name="latitude")
        add("t", *time, standard_name="time", units="hours since 2024-01-01 01:00 +01:00")
        add("rain", *value, units="mm", scale_factor=0.5)
        if layout == "contiguous":
            add("count", *extra, sample_dimension="obs")
        elif extra:
            add("index", *extra, instance_dimension="site")


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """A sample for each reader."""
    folder = tmp_path_factory.mktemp("samples")
    suffixes = {"fixed-width": "fwf", "netcdf": "nc", "libsvm": "svm"}
    paths = {name: folder / f"sample.{suffixes.get(name, name)}" for name in READERS}
    TABLE.to_csv(paths["csv"], index=False)
    TABLE.set_index("name").to_parquet(paths["parquet"])
    pytest.importorskip("openpyxl")
    TABLE.to_excel(paths["xlsx"], index=False, startrow=2, startcol=1)
    np.savez(paths["npz"], name=TABLE["name"].tolist(), x=TABLE["x"], n=TABLE["n"], version=2)
    write_netcdf(paths["netcdf"])
    for name, text in {"arff": ARFF, "fixed-width": FIXED, "libsvm": LIBSVM}.items():
        paths[name].write_text(text)
    return paths


READERS = ["csv", "fixed-width", "xlsx", "parquet", "npz", "arff", "netcdf", "libsvm"]


@pytest.mark.parametrize("reader", READERS)
def test_conformance(files, reader):
    check_reader(reader, files[reader])


@pytest.mark.parametrize("reader", ["function", "plant", "mackey-glass"])
def test_conformance_of_generators(reader):
    check_reader(reader)


@pytest.mark.parametrize("reader", READERS[:6])
def test_one_table_in_every_format(files, reader):
    assert nnkit.read(files[reader]).to_dict("list") == TABLE.to_dict("list")
    table = nnkit.read(files[reader], columns=["a", "b", "c"], missing=-999)
    assert table["b"].isna().tolist() == [False, True, False]
    assert table.attrs["path"] == str(files[reader])


@pytest.mark.parametrize("reader", READERS)
@settings(max_examples=40)
@given(st.floats(0, 1), st.integers(0, 30), st.text('0,;.: \n"#{}a', max_size=4))
def test_damage_gives_a_table_or_a_clear_error(files, reader, place, length, patch):
    data = files[reader].read_bytes()
    start = int(place * len(data))
    path = files[reader].with_stem("damaged")
    path.write_bytes(data[:start] + patch.encode() + data[start + length :])
    try:
        assert nnkit.read(path).columns.is_unique
    except nnkit.InputError as error:
        assert str(path) in str(error)
        if reader in ("csv", "fixed-width", "arff", "libsvm"):
            assert "cannot read" not in str(error)  # the words for an unforeseen failure


def test_fixed_widths_part_columns_that_touch(tmp_path):
    (path := tmp_path / "daily.txt").write_text("A00119610131-12.5\nA00219610201     \n")
    table = nnkit.read(path, "fixed-width", widths=[4, 8, 5], columns=["id", "day", "t"])
    assert table.fillna(0).values.tolist() == [["A001", 19610131, -12.5], ["A002", 19610201, 0]]


def test_xlsx_sheets_dates_and_lines(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["Notes on the data"])
    sheet = book.create_sheet("Data")
    day = pd.Timestamp("2024-02-01")
    for row in [["Report"], [], ["id", "day", "t"], ["07005", day, 1.234], [], ["07015", day, "2"]]:
        sheet.append(row)
    book.save(path := tmp_path / "book.XLSX")
    table = nnkit.read(path)
    assert table.values.tolist() == [["07005", "2024-02-01", 1.234], ["07015", "2024-02-01", 2]]
    assert table.index.tolist() == [4, 6]
    assert nnkit.read(path, sheet=2).equals(nnkit.read(path, sheet="data"))
    with pytest.raises(nnkit.InputError, match="Did you mean 'Data'"):
        nnkit.read(path, sheet="Date")


def test_npz_matrices_and_refusals(tmp_path):
    np.savez(path := tmp_path / "a.npz", X=np.eye(2), y=[5, 6], other=[1], code=np.array([{}]))
    table = nnkit.read(path, arrays=["X", "y"])
    assert table.to_dict("list") == {"X1": [1, 0], "X2": [0, 1], "y": [5, 6]}
    with pytest.raises(nnkit.InputError, match=r"other \(1,\).*`arrays`"):
        nnkit.read(path, arrays=["X", "other"])
    with pytest.raises(nnkit.InputError, match="pickle"):
        nnkit.read(path)


@pytest.mark.parametrize("form", ["NETCDF3_CLASSIC", "NETCDF4"])
@pytest.mark.parametrize(
    "layout", ["orthogonal", "transposed", "incomplete", "contiguous", "indexed"]
)
def test_netcdf_layouts(tmp_path, layout, form):
    write_netcdf(path := tmp_path / "series.nc", layout, form)
    table = nnkit.read(path)
    assert table.attrs["units"]["rain"] == "mm"
    assert list(table) == ["station", "lon", "lat", "time", "rain"]
    first, second = pd.to_datetime(["2024-01-01", "2024-01-02"])
    assert table.dropna().sort_values("rain").values.tolist() == [
        ["A", 5, 45, first, 0.5],
        ["A", 5, 45, second, 1.0],
        ["B", 6, 46, first, 1.5],
    ]


def test_a_netcdf_grid_or_a_cut_file_is_refused(files, tmp_path):
    grid = pd.DataFrame({"lon": [1, 2], "lat": [3, 4], "t": 1.0}).set_index(["lon", "lat"])
    grid.to_xarray().to_netcdf(path := tmp_path / "grid.nc")
    with pytest.raises(nnkit.InputError, match="a grid is not a table"):
        nnkit.read(path)
    path.write_bytes(files["netcdf"].read_bytes()[:-8])
    with pytest.raises(nnkit.InputError):
        nnkit.read(path)


@pytest.mark.parametrize(
    ("row", "message"),
    [("Nice,1", "line 10 has 2 values"), ("Metz,1,1", "line 10: 'Metz'"), ("Nice,a,1", "line 10")],
)
def test_arff_refusals(tmp_path, row, message):
    (path := tmp_path / "towns.arff").write_text(ARFF + row)
    with pytest.raises(nnkit.InputError, match=message):
        nnkit.read(path)


def test_arff_missing_values_and_sparse_zeros(tmp_path):
    (path := tmp_path / "towns.arff").write_text(ARFF + "?,?,1\n{2 5}")
    table = nnkit.read(path)
    assert table.loc[10].isna().tolist() == [True, True, False]
    assert table.loc[11].tolist() == ["Nice", 0, 5]


def test_libsvm_is_sparse(files, tmp_path):
    table = nnkit.read(files["libsvm"])
    wanted = {"label": [1, -1, 2], "x1": [0.5, 0, 0], "x2": [1, 4, 0], "x7": [-20, 0, 0]}
    assert (table.to_dict("list"), table.index.tolist()) == (wanted, [1, 3, 4])
    assert table["x7"].sparse.npoints == 1
    (bare := tmp_path / "heart_scale").write_text("+1 1:1 2:1 3:1 \n-1 1:2 2:2 4:2 \n")
    assert list(nnkit.read(bare)) == ["label", "x1", "x2", "x3", "x4"]


@pytest.mark.parametrize(("row", "message"), [("1 2=3", "line 5 is not"), ("1 2:3 2:4", "line 5")])
def test_libsvm_refusals(tmp_path, row, message):
    (path := tmp_path / "rows.svm").write_text(LIBSVM + row)
    with pytest.raises(nnkit.InputError, match=message):
        nnkit.read(path)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "give the path"),
        ({"path": "."}, "is a folder"),
        ({"path": "sampel.csv"}, "does not exist. Did you mean 'sample.csv'"),
        ({"reader": "csv"}, "needs the path"),
        ({"path": "sample.csv", "reader": "function"}, "takes no file"),
        ({"path": "sample.csv", "mising": "mq"}, "Did you mean 'missing'"),
        ({"path": "sample.csv", "reader": "parquet"}, "parquet reader cannot read sample.csv"),
    ],
)
def test_read_says_what_is_wrong(files, monkeypatch, arguments, message):
    monkeypatch.chdir(files["csv"].parent)
    with pytest.raises(nnkit.InputError, match=message):
        nnkit.read(**arguments)
