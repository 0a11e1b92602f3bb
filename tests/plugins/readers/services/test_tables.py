"""The services whose files are delimited text."""

import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import nnkit

NAN = np.nan


@pytest.mark.parametrize(
    ("name", "column", "values", "units"),
    [
        ("ecad.txt", "TG", [-9.9, NAN, NAN], "degC"),
        ("knmi.txt", "T", [-0.1, 12.7], "degC"),
        ("knmi.txt", "RH", [0, 12.1], "mm"),
        ("knmi.txt", "P", [1013.2, NAN], "hPa"),
        ("knmi.txt", "DD", [990, 360], "degree"),
        ("knmi.txt", "N", [NAN, 8], None),
        ("knmi.txt", "elevation", [-2.4, 1.9], None),
        ("dwd.txt", "TT_TU", [17.5, NAN], "degC"),
        ("dwd.txt", "D", [990, 270], "degree"),
        ("ndbc.txt", "WDIR", [99, NAN], "degree"),
        ("ndbc.txt", "WSPD", [5, NAN], "m s-1"),
        ("ndbc.txt", "PRES", [999, NAN], "hPa"),
        ("ndbc.txt", "WTMP", [NAN, 21.9], "degC"),
        ("mesonet.mdf", "TS60", [NAN, 9.5], "degC"),
        ("mesonet.mdf", "TAIR", [21.8, NAN], "degC"),
        ("asos.csv", "tmpf", [57.2, NAN], "degF"),
        ("asos.csv", "p01i", [0, 0.02], "inch"),
        ("eccc.csv", "TOTAL_RAIN", [0, NAN, 2.5], "mm"),
        ("eccc.csv", "DIRECTION_MAX_GUST", [270, NAN, 360], "degree"),
        ("inmet.csv", "PRECIPITAÇÃO TOTAL, HORÁRIO (mm)", [0.2, NAN], "mm"),
        ("unidata.csv", "air_temperature", [9.9, NAN], "degC"),
    ],
)
def test_values_and_units(name, column, values, units):
    assert_array_equal((table := nnkit.read(name))[column], values)
    assert table.attrs["units"].get(column) == units


@pytest.mark.parametrize(
    ("name", "value", "first", "lon"),
    [
        ("knmi.txt", "T", "2020-05-02 00:00", 4.979),
        ("ndbc.txt", "WSPD", "2020-06-09 05:00", -71.732),
        ("asos.csv", "tmpf", "2020-05-23 01:54", -91.2),
        ("eccc.csv", "TOTAL_RAIN", "2020-07-01", -76.4),
        ("epa.csv", "Daily Mean PM2.5 Concentration", "2023-01-02", -91.2),
        ("inmet.csv", "precipitacao total horario", "2018-01-01", -48.25),
        ("unidata.csv", "air_temperature", "2020-01-15 23:50", 10.5),
    ],
)
def test_places_and_times_need_no_options(name, value, first, lon):
    result = nnkit.grid(name, value=value, resolution=0.25, time_step="none")
    assert result.indexes["time"][0] == pd.Timestamp(first)
    assert result["lon"].min() <= lon <= result["lon"].max()


def test_a_declared_kind_wins_over_the_name():
    result = nnkit.grid("knmi.txt", value="RH", resolution=0.25)["RH"]
    assert "precipitation" in result.standard_name and result.min() >= 0


def test_a_declared_direction_is_no_plain_number():
    rows = "".join(f"{n};20200101;{bearing}\n" for n, bearing in enumerate([350, 10]))
    Path("d.txt").write_text(f"STATIONS_ID;MESS_DATUM;D\n{rows}")
    listed, at = {"id": [0, 1], "x": [0, 2], "y": [0, 0]}, {"x": [1], "y": [0]}
    result = nnkit.grid("d.txt", value="D", stations=listed, at=at)
    assert np.cos(np.radians(result["D"].item())) > 0.99


def test_minutes_after_the_base_time():
    times = nnkit.read("mesonet.mdf")["TIME"].dt.strftime("%Y-%m-%d %H")
    assert times.tolist() == ["2020-05-04 23", "2020-05-05 00"]


def test_an_old_buoy_file_names_its_station():
    Path("4190xh1995.txt").write_text("YY MM DD hh WD  WSPD BAR\n95 01 02 03 999 4.0 1001.5\n")
    row = nnkit.read("4190xh1995.txt").iloc[0]
    assert (row["STN"], row["PRES"]) == ("4190X", 1001.5) and np.isnan(row["WDIR"])
    assert row["time"] == pd.Timestamp("1995-01-02 03:00Z")


def test_the_table_of_buoys():
    Path("list.txt").write_text(
        "# STATION_ID | OWNER | TTYPE | HULL | NAME | PAYLOAD | LOCATION | NOTE\n#\n"
        'abcd1|N|Buoy||"One, XX||12.500 S 70.250 W (12&#176;30\'0" S)|a|b\nshort|N\n'
    )
    table = nnkit.read("list.txt")
    assert table.iloc[0].tolist() == ["ABCD1", '"One, XX', -12.5, -70.25]


def test_an_impossible_date_is_named():
    Path("in.txt").write_text(Path("ndbc.txt").read_text().replace("09 05 20", "31 05 20"))
    with pytest.raises(nnkit.InputError, match="line 4: there is no date"):
        nnkit.read("in.txt")


def test_a_dwd_zip_follows_the_stations_moves():
    with zipfile.ZipFile("station.zip", "w") as archive:
        archive.write("dwd.txt", "produkt_tu_stunde_00044.txt")
        archive.writestr(
            "Metadaten_Geographie_00044.txt",
            "Stations_id;Stationshoehe;Geogr.Breite;Geogr.Laenge;von_datum;bis_datum;Stationsname\n"
            " 44; 45.00; 52.8900; 8.2300;19450801;20200630;Ort\n"
            " 44; 42.00; 52.9164; 8.2211;20200701;        ;Ort\n",
        )
    table = nnkit.read("station.zip")
    assert table["elevation"].tolist() == [45, 42]
    assert table["MESS_DATUM"].iloc[0] == pd.Timestamp("2020-06-30 23:00Z")


def test_an_ecad_zip_brings_its_stations(samples):
    with zipfile.ZipFile("all.zip", "w") as archive:
        for number in "78":
            archive.writestr(f"TG_{number}.txt", samples["ecad.txt"].replace(": 7", f": {number}"))
        archive.writestr(
            "stations.txt",
            "Synthetic\n\nSTAID,STANAME,CN,LAT,LON,HGHT\n\n"
            "7,ONE,XX,+46:30:00,-000:45:00, 600\n8,TWO,XX,+47:00:00,+001:00:00, 100\n",
        )
    table = nnkit.read("all.zip", flags=False)
    assert table["LON"].tolist() == [-0.75] * 3 + [1] * 3
    assert table["TG"].iloc[1] == 41.2


def test_names_without_rows():
    Path("in.txt").write_text("STN,YYYYMMDD,TG\n, \n")
    with pytest.raises(nnkit.InputError, match="no rows of data"):
        nnkit.read("in.txt")


def test_a_zip_that_unpacks_too_far_is_refused(monkeypatch):
    monkeypatch.setattr("nnkit.reader.MOST_UNPACKED", 1000)
    with zipfile.ZipFile("in.zip", "w") as archive:
        archive.write("dwd.txt")
        archive.writestr("more", bytes(1000))
    with pytest.raises(nnkit.InputError, match=r"in\.zip: it unpacks to over"):
        nnkit.read("in.zip")


def test_dwd_s_rain_at_midnight_belongs_to_the_day_before():
    hours = pd.date_range("2020-06-01 01:00", periods=48, freq="h")
    rows = "".join(f"44;{hour:%Y%m%d%H};{24 * (n == 23)};eor\n" for n, hour in enumerate(hours))
    Path("in.txt").write_text(f"STATIONS_ID;MESS_DATUM;R1;eor\n{rows}")
    place = {"lon": [8.0], "lat": [52.0]}
    for given in "in.txt", nnkit.read("in.txt"):
        days = nnkit.grid(
            given, value="R1", stations={"station": [44], **place}, at=place, time_step="1D"
        )
        assert days["R1"].values.ravel().tolist() == pytest.approx([24, 0], abs=1e-3)


def test_dwd_s_ten_minutes_were_in_mez():
    rows = "44;199912312350;1.5;eor\n44;200001010000;1.4;eor\n"
    Path("in.txt").write_text(f"STATIONS_ID;MESS_DATUM;TT_10;eor\n{rows}")
    assert nnkit.read("in.txt")["MESS_DATUM"].dt.strftime("%H:%M").tolist() == ["22:50", "00:00"]


def dwd_file(name, column, stamps):
    rows = "".join(f"44;{stamp};1.0;eor\n" for stamp in stamps)
    Path(name).write_text(f"STATIONS_ID;MESS_DATUM;{column};eor\n{rows}")
    return name


def test_dwds_minutes_are_in_mez_before_2000():
    name = dwd_file("ten.txt", "TT_10", [199912311200, 200001011200])
    assert nnkit.read(name)["MESS_DATUM"].dt.hour.tolist() == [11, 12]
    assert nnkit.read(name, mez=False)["MESS_DATUM"].dt.hour.tolist() == [12, 12]


def test_dwds_hours_follow_their_metadata(caplog):
    name = "produkt_tu_stunde_19900101_19970101_00044.txt"
    dwd_file(name, "TT_TU", [1990010112, 1997010112])
    assert nnkit.read(name)["MESS_DATUM"].dt.hour.tolist() == [12, 12]
    assert "may be in MEZ" in caplog.text
    Path("Metadaten_Parameter_tu_stunde_00044.txt").write_text(
        "Stations_ID;Von_Datum;Bis_Datum;Stationsname;Parameter;Text;Einheit;Quelle;Zusatz-Info;eor\n"
        "44;19800101;19961001;Ort;TT_TU;Luft;°C;Archiv;Stundenwerte in MEZ;eor\n"
        "44;19961001;20200101;Ort;TT_TU;Luft;°C;Termine in MEZ;Stundenwerte in UTC;eor\n",
        encoding="cp1252",
    )
    assert nnkit.read(name)["MESS_DATUM"].dt.hour.tolist() == [11, 12]


def test_dwds_rain_ends_its_hour():
    hours = pd.date_range("2020-07-01 01:00", periods=24, freq="h").strftime("%Y%m%d%H")
    table = nnkit.read(dwd_file("rain.txt", "R1", hours)).assign(lon=8.0, lat=52.0)
    result = nnkit.grid(table, value="R1", time_step="1D", at={"lon": [8], "lat": [52]})
    assert result["R1"].item() == pytest.approx(24)


@pytest.mark.parametrize(
    ("text", "time"),
    [
        ("station,valid,lon,lat,tmpf\nA,43974.07917,8,52,57\n", "2020-05-23 01:54"),
        (
            "REGIAO:;CO\nLATITUDE:;52,0\nLONGITUDE:;8,0\nData;Hora UTC;tmpf\n43974;0100 UTC;20,5\n",
            "2020-05-23 01:00",
        ),
    ],
)
def test_dates_that_a_spreadsheet_saved_as_days(text, time):
    Path("saved.csv").write_text(text)
    result = nnkit.grid("saved.csv", value="tmpf", at={"lon": [8], "lat": [52]})
    assert result["time"].values.ravel()[0] == pd.Timestamp(time)


@pytest.mark.parametrize("separator", ",;\t")
def test_ndbc_saved_with_separators(samples, separator):
    lines = (separator.join(line.split()) for line in samples["ndbc.txt"].splitlines())
    Path("saved.csv").write_text("\n".join(lines))
    assert nnkit.read("saved.csv").equals(nnkit.read("ndbc.txt"))
