from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import nnkit

LAYOUTS = ["ghcn.dly", "ghcn-day.csv", "ghcn-year.csv"]


def edited(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))
    return name


@pytest.mark.parametrize("name", LAYOUTS)
def test_tenths_markers_and_flags(name):
    table = nnkit.read(name)
    assert_array_equal(table["TMAX"], [24.6, -1.8, np.nan])
    assert_array_equal(table["PRCP"], [0, np.nan, 5.3])
    assert table.attrs["units"] == {"TMAX": "degC", "PRCP": "mm"}
    assert nnkit.read(name, flags=False)["TMAX"].iloc[2] == 61.1


@pytest.mark.parametrize("name", LAYOUTS)
def test_flags_are_among_the_findings(name):
    settings = {"value": ["TMAX", "PRCP"], "at": {"lon": [-97.5], "lat": [35.5]}, "time": "date"}
    result = nnkit.grid(nnkit.read(name), stations="ghcn-list.txt", **settings)
    found = pd.read_csv(StringIO(result.attrs["quality_control"])).set_index("reason")
    assert found.loc["flagged X by GHCN's bounds check", "time"] == "2020-02-03"
    assert found.loc["a trace counts as 0", "action"] == "changed"
    assert found.loc["no value", "variable"] == "PRCP"
    assert result["TMAX"].values[0] == pytest.approx(24.6)


def test_the_list_of_stations_places_the_files_beside_it():
    listed = nnkit.read(Path("ghcn-list.txt").rename("ghcnd-stations.txt"))
    assert listed["name"].tolist() == ["FIRST PLACE", "SECOND"]
    assert_array_equal(listed["elevation"], [350, np.nan])
    assert nnkit.read("ghcn.dly")[["lon", "lat"]].iloc[0].tolist() == [-97.5, 35.5]


def test_an_order_of_whole_numbers_needs_its_units():
    Path("order.csv").write_text(
        "STATION,NAME,DATE,TMAX,TMAX_ATTRIBUTES\n"
        'XXC00000001,ONE,2020-02-01,76,",,7"\nXXC00000001,ONE,2020-02-02,99,",S,7"\n'
    )
    with pytest.raises(nnkit.InputError, match=r"may be tenths.*system='us'"):
        nnkit.read("order.csv")
    assert_array_equal((table := nnkit.read("order.csv", system="us"))["TMAX"], [76, np.nan])
    assert table.attrs["units"] == {"TMAX": "degF"}
    assert "units" not in nnkit.read("order.csv", tenths=False).attrs
    assert nnkit.read("order.csv", tenths=True)["TMAX"].iloc[0] == 7.6


@pytest.mark.parametrize(
    ("cells", "units"),
    [("76,0.27", ["degF", "inch"]), ("24.4,6.9", ["degC", "mm"]), ("75.9,0.27", [])],
)
def test_an_orders_decimals_show_its_units(cells, units):
    Path("order.csv").write_text(f"STATION,NAME,DATE,TMAX,PRCP\nXXC00000001,A,2020-02-01,{cells}\n")
    table = nnkit.read("order.csv")
    assert table[["TMAX", "PRCP"]].iloc[0].tolist() == [float(cell) for cell in cells.split(",")]
    assert list(table.attrs.get("units", {}).values()) == units


def test_renamed_keys_leave_the_tenths_known():
    Path("mine.csv").write_text("id,day,TMAX\nXXC00000001,2020-02-01,246\n")
    assert nnkit.read("mine.csv")["TMAX"].tolist() == [24.6]


def test_a_converted_file_is_not_scaled_again():
    assert nnkit.read(edited("ghcn-day.csv", "  246", "24.6"))["TMAX"].iloc[0] == 24.6


def test_trimmed_lines_and_chosen_elements():
    table = nnkit.read(edited("ghcn.dly", "   \n", "\n"), elements=["prcp"])
    assert (table["PRCP"].tolist(), "TMAX" in table) == ([0, 5.3], False)


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("ghcn.dly", "   53  7", "  53  7", "line 2 is not a .dly record"),
        ("ghcn.dly", "   53  7", "  5 3  7", "line 2 is not a .dly record"),
        ("ghcn.dly", "-9999   \n", "   10  7\n", "line 1 has a value after its month's end"),
        ("ghcn-year.csv", "20200202", "20200201", "line 1: a later line has another TMAX"),
        ("ghcn-list.txt", "  -6.0497", " -6.0497", "line 2 is not a row"),
    ],
)
def test_a_damaged_line_is_named(name, old, new, message):
    with pytest.raises(nnkit.InputError, match=message):
        nnkit.read(edited(name, old, new))
