"""Station lists with a row for each place that a station has had."""

import pandas as pd
import pytest

import nnkit
from nnkit.gridding import GridSettings, job

DAYS = ["2004-12-31", "2005-01-01 12:00", "2006-01-01"]


def places(periods, names=("start", "end")):
    """The longitude of station A on each of the days, and the findings' reasons."""
    rows = [("A", lon, 45, *dates) for lon, dates in enumerate(periods, 1)]
    listed = pd.DataFrame(
        [*rows, ("B", 0, 46, "1900", "1901")], columns=["nr", "lon", "lat", *names]
    )
    reports = {"nr": list("AAABBB"), "date": DAYS * 2, "value": [1, 2, 3, 1, 2, 3]}
    settings = GridSettings(value="value", resolution=1, time_step="none")
    prepared = job.prepare(settings, {"file": reports, "stations": listed})
    rows = prepared.observations.histories[0].rows
    reasons = [reason for part in prepared.findings for reason in part["reason"]]
    assert (rows["station"] == "B").sum() == 3  # with one place, its dates do not matter
    return rows[rows["station"] == "A"].sort_values("time")["x"].tolist(), reasons


@pytest.mark.parametrize(
    "periods",
    [
        [("1990-01-01", "2004-12-31"), ("2005-01-01", "9999-12-31")],
        [("19900101", "20050101"), ("20050101", None)],
        [("1990", "2004"), ("2005", "present")],
        [("1990-01", "2004-12"), ("2005-01", None)],
        [("1990-01-01", None), ("2005-01-01", None)],
        [(None, "2004-12-31"), (None, None)],
    ],
)
def test_each_report_is_where_its_station_stood(periods):
    assert places(periods) == ([1, 2, 2], [])
    assert places(periods[::-1], ("von_datum", "bis_datum")) == ([2, 1, 1], [])


@pytest.mark.parametrize(
    ("periods", "kept", "reason"),
    [
        ([("1990", "2004"), ("2006", None)], [1, 2], "no place at that time"),
        ([("1990", "2005-06"), ("2005", None)], [1, 2], "more than one place"),
    ],
)
def test_gaps_and_overlaps_are_dropped_and_listed(periods, kept, reason):
    assert places(periods) == (kept, [f"the station list gives it {reason}"])


def test_an_unknown_column_of_flags_is_pointed_out(stations, caplog):
    nnkit.grid(stations.assign(value_qc=[0] * 57 + [1] * 3), value="value", resolution=1)
    assert "1 in 3 rows" in caplog.text and "where={'value_qc': '0'}" in caplog.text
