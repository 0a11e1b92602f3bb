"""`quantiles`, `trust` and `quality_control`, from Python, a config and the command line."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from click.testing import CliRunner

import nnkit
from nnkit.cli import main


def coarse(table, **settings):
    return nnkit.grid(table, **{"value": "value", "resolution": 0.5, **settings})


@pytest.fixture
def spiked(stations):
    """Station 010 reports 40 among 13 to 17."""
    stations.loc[10, "value"] = 40
    table = stations.assign(station=[f"{number:03}" for number in stations.index])
    table.to_csv("in.csv", index=False)
    return table


@pytest.mark.parametrize("timed", [False, True])
@pytest.mark.parametrize("targets", [{"resolution": 1}, {"at": {"lon": [2, 3], "lat": [45, 46]}}])
def test_quantiles_have_a_dimension(stations, hours, timed, targets):
    table, settings = hours if timed else stations, {"quantiles": np.array([0.9, 0.5]), **targets}
    result = nnkit.grid(table, value="value", **settings)
    quantiles = result["value_quantile"]
    assert quantiles.dims == ("quantile", *result["value"].dims)
    assert quantiles["quantile"].values.tolist() == [0.5, 0.9]
    errors = (quantiles - result["value"]) / result["value_standard_error"]
    np.testing.assert_allclose(errors.mean(result["value"].dims), [0, 1.28], atol=0.2)
    with nnkit.grid(table, value="value", output="out.nc", **settings) as stored:
        xr.testing.assert_equal(stored, result)


def test_quantiles_are_columns_and_bands(stations):
    rasterio = pytest.importorskip("rasterio")
    result = coarse(stations, quantiles=[0.1, 0.9], output=["q.csv", "q.tif", "q.html"])
    highest = pytest.approx(float(result["value_quantile"].max()))
    assert pd.read_csv("q.csv")["value_quantile_0.9"].max() == highest
    with rasterio.open("q.tif") as image:
        assert image.descriptions[2:] == ("value_quantile_0.1", "value_quantile_0.9")
        assert np.nanmax(image.read(4)) == highest


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"quantiles": 1}, "less than 1"),
        ({"quantiles": [0.5, 0]}, "greater than 0"),
        ({"quality_control": "lsit"}, "true, false or 'list', not 'lsit'$"),
        ({"trust": "Lyon"}, "names no station"),
        ({"trust": 7, "station": "none"}, "needs station ids"),
    ],
)
def test_wrong_settings_are_named(spiked, setting, message):
    with pytest.raises(nnkit.InputError, match=message) as caught:
        coarse(spiked, **setting)
    assert caught.value.setting == next(iter(setting))


@pytest.mark.parametrize("trust", [10, "010", [np.int64(10), 3]])
def test_a_trusted_station_is_never_rejected(spiked, findings, trust):
    assert findings(coarse("in.csv"))["action"].tolist() == ["rejected"]
    assert "010" not in findings(coarse("in.csv", trust=trust))["station"].tolist()


@pytest.mark.parametrize("setting", [{"trust": "twin"}, {"quality_control": "list"}])
def test_a_contradicted_twin_can_be_kept(spiked, findings, setting):
    table = pd.concat([spiked.drop(10), spiked[:1].assign(station="twin", value=30)])
    assert "dropped" in findings(coarse(table))["action"].tolist()
    assert not {"dropped", "rejected"} & {*findings(coarse(table, **setting))["action"]}


def test_listing_keeps_every_possible_value(spiked, findings):
    spiked.loc[:1, "value"] = -999, 9999
    result = coarse(spiked, kind="speed", quality_control="list")
    assert result["value"].reports == 59
    assert findings(result).query("action != 'suspect'")["reason"].item().startswith("-999 is")


@pytest.mark.parametrize(
    ("words", "actions"),
    [
        ("--quality-control in.csv", ["rejected"]),
        ("in.csv --no-quality-control", []),
        ("--quality-control list in.csv", ["suspect"]),
        ("in.csv --quality-control=list", ["suspect"]),
        ("in.csv --trust 10 --trust 3", []),
    ],
)
def test_the_command_line(spiked, findings, words, actions):
    rest = "--value value --resolution 1 --quantile 0.1 --quantile 0.9 -o out.nc"
    done = CliRunner().invoke(main, f"grid {words} {rest}".split())
    assert done.exit_code == 0, done.output
    with xr.open_dataset("out.nc") as result:
        assert (findings(result)["action"].tolist(), result.sizes["quantile"]) == (actions, 2)


def test_a_config(spiked, findings):
    keys = "file: in.csv, value: value, output: out.nc, resolution: 1"
    new = "trust: [010], quantiles: 0.5, quality_control: list"
    Path("job.yaml").write_text(f"grid: {{{keys}, {new}}}")
    nnkit.run("job.yaml")
    with xr.open_dataset("out.nc") as result:
        assert "010" not in findings(result)["station"].tolist()
        assert result.sizes["quantile"] == 1
