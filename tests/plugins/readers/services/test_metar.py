from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import nnkit

BULLETIN = """\x01
455

SAXX70 KXXX 010000

METAR
KAAA 312355Z AUTO 00000KT 10SM CLR 21/20 A3005 RMK AO2

     T02120201= KBBB 312355Z 18004KT 10SM 24/22 A3004 RMK AO2 P0000=
METAR CCCC NIL=
TAF EDDD 312300Z 0100/0124 24008KT 9999 TX30/0114Z=
METAR EDDD 010000Z 27005 CAVOK 35/08
Q1009=
METAR COR KBBB 312355Z 18004KT 10SM 23/22 A3004 RMK AO2 P0000=
\x03"""


def test_groups_remarks_and_the_month():
    first, second = (table := nnkit.read("metar.txt")).iloc[:, 2:11].to_numpy(float)
    assert_allclose(first, [-1.7, -3.9, 240, 12, 20, 2414, 1013.2, 1013.4, 2.54], rtol=1e-4)
    assert_allclose(second, [12, 7, 990, 3.89, np.nan, np.nan, 1013, np.nan, np.nan], rtol=1e-3)
    assert table["time"].dt.strftime("%m-%d %H:%M").tolist() == ["02-29 23:53", "03-01 00:00"]


def test_bulletins_and_corrections():
    Path("in.txt").write_text(BULLETIN)
    table = nnkit.read("in.txt").set_index("station").sort_index()
    assert table["temperature"].to_dict() == {"EDDD": 35, "KAAA": 21.2, "KBBB": 23}
    assert table.loc["EDDD", "altimeter"] == 1009
    assert_allclose(table["wind_speed"], [np.nan, 0, 4])  # a speed without units is no speed
    assert_allclose(table["precipitation_1h"], [np.nan, 0, 0])
    assert "time" not in table
    days = nnkit.read("in.txt", last_day="2024-01-01")["time"].dt.strftime("%Y-%m-%d")
    assert set(days) == {"2023-12-31", "2024-01-01"}


def test_several_times_need_the_month():
    Path("in.txt").write_text("KAAA 150000Z 18004KT 24/22\nKAAA 160000Z 18004KT 20/18\n")
    with pytest.raises(nnkit.InputError, match=r"no month.*last_day"):
        nnkit.read("in.txt")
    assert nnkit.read("in.txt", last_day="2024-02")["time"].dt.day.tolist() == [15, 16]
    with pytest.raises(nnkit.InputError, match="must be like"):
        nnkit.read("in.txt", last_day="2024-13")


def test_a_garbled_report_is_named(caplog):
    Path("in.txt").write_text("202401150000 KAAA 150000Z 18004KT 24/22\nKBB 18004KT 20/18\n")
    assert len(nnkit.read("in.txt")) == 1
    assert "line 2" in caplog.text
