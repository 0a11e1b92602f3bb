import csv

import numpy as np
import pandas as pd
import pytest

import nnkit
from nnkit.tables import Markers, Table, append_csv, as_times, write_csv
from nnkit.tables.clock import row_times


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (20241201060000, "2024-12-01 06:00"),
        (2024120106.0, "2024-12-01 06:00"),
        (19930501, "1993-05-01"),
        (199305, "1993-05-01"),
        (1961, "1961-01-01"),
        ("2024-02-01T06:00:00+02:00", "2024-02-01 04:00"),
        ("2024-02-01T06Z", "2024-02-01 06:00"),
        ("2024-02-01 06:00 UTC", "2024-02-01 06:00"),
        ("2024-01-31 24:00", "2024-02-01"),
        ("2024/2/1 6:30", "2024-02-01 06:30"),
        ("01.02.2024", "2024-02-01"),
        ("31/01/2024", "2024-01-31"),
        ("1/31/2024 6:00 PM", "2024-01-31 18:00"),
        ("02/2024", "2024-02-01"),
        ("1 Feb 2024", "2024-02-01"),
        ("February 1, 2024", "2024-02-01"),
        ("01-Feb-24", "2024-02-01"),
        (pd.Timestamp("2024-02-01 06:00", tz="Asia/Bangkok"), "2024-01-31 23:00"),
    ],
)
def test_times_as_people_write_them(written, meant):
    times = as_times(pd.Series([written, None]))
    assert times[0] == pd.Timestamp(meant)
    assert times.isna()[1]


def test_the_order_of_day_and_month_is_never_guessed(tmp_path):
    (path := tmp_path / "days.csv").write_text("day,x\n01/01/2024,1\n01/02/2024,2\n")
    with pytest.raises(nnkit.InputError, match=r"line 3: '01/02/2024'.*`day_first=True`"):
        as_times(nnkit.read(path)["day"])
    assert as_times(nnkit.read(path)["day"], day_first=False)[3].month == 1
    assert as_times(nnkit.read(path, day_first=True)["day"])[3].month == 2
    assert as_times(pd.Series(["01/02/2024", "13/02/2024"]))[0].month == 2
    with pytest.raises(nnkit.InputError, match="'02/14/2024'"):
        as_times(pd.Series(["13/02/2024", "02/14/2024"]))


@pytest.mark.parametrize(
    "written", ["2024-13-01", "30.02.2024", 45321, "12:00", "1 Feb", "now", 7, "24/01/31"]
)
def test_what_is_no_sure_date_is_refused(written):
    with pytest.raises(nnkit.InputError, match="row 0"):
        as_times(pd.Series([written]))


def test_numbers_from_any_kind_of_column():
    for cells in [[1.5, None], ["1.5", "NA"], ["1,5", " "], pd.array([1.5, None], "Float64")]:
        np.testing.assert_array_equal(Table.of({"x": cells}).numbers("x"), [1.5, np.nan])
    with pytest.raises(nnkit.InputError, match=r"row 1.*mixes decimal points and commas"):
        Table.of({"x": ["1.5", "2,5"]}).numbers("x")


def test_columns_are_found_in_any_letter_case():
    table = Table.of(pd.DataFrame(columns=["Rain", "t", "T"]))
    assert [table.find(name) for name in ["RAIN", "t", "T"]] == ["Rain", "t", "T"]
    with pytest.raises(nnkit.InputError, match="Did you mean 'Rain'"):
        table.find("rian")


def test_a_name_may_leave_out_its_units_but_not_change_them():
    table = Table.of(pd.DataFrame(columns=["Höhe (m)", "temp_c", "Wind (min)"]))
    assert [table.find(name) for name in ["hohe", "temp [°C]"]] == ["Höhe (m)", "temp_c"]
    for other in ["temp_f", "Wind (max)"]:
        with pytest.raises(nnkit.InputError, match="no column"):
            table.find(other)
    with pytest.raises(nnkit.InputError, match="no column"):
        table.find("temp", loosely=False)


@pytest.mark.parametrize(
    "cells",
    [
        [1.5, -999.9, 7],
        np.float32([1.5, -999.9, 7]),
        ["1.5", "-999.90", "7"],
        ["1,5", "-999,9", "7"],
        ["1.5", " MQ ", "7"],
    ],
)
def test_a_marker_matches_however_it_is_stored(cells, tmp_path):
    declared, frame = ["mq", -999.9], pd.DataFrame({"n": range(3), "x": cells})
    frame.to_csv(tmp_path / "x.csv", sep=";", index=False)
    frame.to_parquet(tmp_path / "x.parquet")
    tables = [Table.of(nnkit.read(path, missing=declared)) for path in tmp_path.iterdir()]
    for table in [Table(frame, missing=Markers.of(declared)), *tables]:
        np.testing.assert_array_equal(table.numbers("x"), [1.5, np.nan, 7])


def test_what_a_file_says_of_itself_survives_a_script(tmp_path):
    (path := tmp_path / "de.csv").write_text("Tag;T\n-;K\n01/02/2024;280,5\n01/03/2024;281,5\n")
    frame = nnkit.read(path, day_first=True)
    table = Table.of(frame[frame["T"] > 281])
    assert frame.attrs["subheadings"]["T"] == table.units_of("T") == "K"
    assert (table.times("Tag").month[0], table.where(0)) == (3, f"{path}, line 4")
    assert table.frame.attrs == {}


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    texts = ["=1+1", "+a", "-a", "@a", " =a", "\ta", "-1.5", 'say "a;=b"', None]
    write_csv(pd.DataFrame({"=name": texts, "x": -0.1}), path := tmp_path / "out.csv")
    with path.open(newline="") as file:
        names, numbers = zip(*csv.reader(file), strict=True)
    assert names == ("'=name", *(f"'{text}" for text in texts[:6]), *texts[6:8], "")
    assert set(numbers[1:]) == {"-0.1"}


def test_appended_rows_share_one_header(tmp_path):
    with (path := tmp_path / "out.csv").open("wb") as file:
        for day in ["2024-01-01 06:00", "2024-01-02 06:00"]:
            append_csv(pd.DataFrame({"time": [pd.Timestamp(day)], "x": [np.nan]}), file)
    assert path.read_text() == "time,x\n2024-01-01 06:00:00,\n2024-01-02 06:00:00,\n"


@pytest.mark.parametrize(
    "columns",
    [
        {"date": ["2024-01-02", "mq"]},
        {"date": [20240102, -999]},
        {"date": ["2024-01-02"] * 2, "hour": ["0", "MQ"]},
        {"date": ["2024-01-02"] * 2, "hour": [0, -999]},
        {"date": ["2024-01-02"] * 2, "clock": ["00:00", "mq"]},
        {"year": ["2024", "mq"], "month": [1, 1], "day": [2, 2]},
        {"year": [2024, 2024], "month": [1, 1], "day": [2, -999]},
    ],
)
def test_a_marker_is_a_missing_time(columns):
    table = Table(pd.DataFrame(columns), missing=Markers.of(["mq", -999]))
    assert row_times(table, list(columns)).tolist() == [pd.Timestamp("2024-01-02"), pd.NaT]


def test_a_marker_is_a_missing_id_or_step():
    frame = pd.DataFrame({"id": ["07005", "mq"], "step": ["3", "mq"]})
    table = Table(frame, missing=Markers.of("mq"))
    assert table.texts("id").dropna().tolist() == ["07005"]
    np.testing.assert_array_equal(row_times(table, ["step"]), [3, np.nan])


def test_gridding_drops_a_report_whose_date_is_a_marker():
    reports = {"x": [0, 1, 0], "y": [0, 1, 1], "v": [5, 5, 9], "date": ["2024-01-02"] * 2 + ["mq"]}
    assert nnkit.grid(reports, value="v", missing="mq", resolution=0.5)["v"].max() == 5


@pytest.mark.parametrize("key", ["path", "units", "subheadings", "decimal", "day_first"])
@pytest.mark.parametrize("value", [["K"], {"v": 1}, 3, "K"])
def test_attrs_of_other_programs_are_ignored(key, value):
    frame = pd.DataFrame({"x": [0, 1], "y": [0, 1], "v": [5, 6]})
    plain, frame.attrs = Table.of(frame), {key: value}
    if (key, value) != ("path", "K"):
        assert getattr(Table.of(frame), key) == getattr(plain, key)
    assert "units" not in nnkit.grid(frame, value="v", resolution=0.5)["v"].attrs
