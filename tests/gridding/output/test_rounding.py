from pathlib import Path

import numpy as np
import pytest
import xarray as xr

import nnkit
from nnkit.gridding.output.layers import layers_of
from nnkit.gridding.output.rounding import round_layers
from nnkit_plugins.writers import netcdf

ASKED = {"value": "value", "resolution": 0.2, "quantiles": [0.1, 0.9], "thresholds": [16]}


def test_rounding_stays_far_below_the_error(hours):
    exact, rounded = (nnkit.grid(hours, members=2, rounding=one, **ASKED) for one in (False, True))
    assert "rounding" in rounded.attrs and "rounding" not in exact.attrs
    for name in "value", "value_standard_error", "value_quantile", "value_members":
        moved = abs(rounded[name] - exact[name]) / exact["value_standard_error"]
        assert 1 / 2000 < moved.max() <= 1 / 512
        assert rounded[name].isnull().equals(exact[name].isnull())
    assert rounded["value_exceedance"].equals(exact["value_exceedance"])


def test_each_layer_of_a_wind_is_rounded_by_its_own_error(hours):
    winds = hours.assign(u=hours["value"] - 15, v=hours["lon"] ** 0.5)
    asked = {"value": "u,v", "resolution": 0.2}
    exact, rounded = (nnkit.grid(winds, rounding=one, **asked) for one in (False, True))
    for name in "u", "v", "wind_speed":
        moved = abs(rounded[name] - exact[name]) / exact[f"{name}_standard_error"]
        assert 1 / 2000 < moved.max() <= 1 / 512
    assert rounded["wind_direction"].equals(exact["wind_direction"])


def test_a_value_without_an_error_is_not_rounded(prepared, hours):
    values = np.float32([[1 / 3, 1 / 3, 1 / 3, np.nan], [0, np.nan, 1e-44, 1]])
    found = values.copy()
    round_layers(found, layers_of(prepared(hours).observations.histories[0].variable))
    np.testing.assert_array_equal(found, values)


def test_by_default_only_large_cubes_in_files_are_rounded(prepared, hours, stations):
    def is_rounded(table, resolution, **more):
        return "rounding" in prepared(table, resolution=resolution, **more).header.attributes

    assert is_rounded(hours, 0.02, output="a.nc")
    assert not is_rounded(hours, 0.02, output="a.nc", rounding=False)
    assert not is_rounded(hours, 0.02)
    assert not is_rounded(hours, 0.1, output="a.nc")
    assert not is_rounded(stations, 0.02, output="a.nc", rounding=True)


@pytest.mark.parametrize("name", ["value", "기온"])
def test_chunks_compressed_on_threads_make_the_same_file(hours, monkeypatch, name):
    pytest.importorskip("h5py")
    hours, asked = hours.rename(columns={"value": name}), ASKED | {"value": name, "append": True}
    monkeypatch.setattr("nnkit.gridding.batches.BATCH_TIMES", 2)
    for path, many in ("plain.nc", 10**9), ("chunks.nc", 0):
        monkeypatch.setattr(netcdf, "MANY_VALUES", many)
        for table in hours[:180], hours:
            nnkit.grid(table, output=path, **asked).close()
    plain, chunks = map(xr.load_dataset, ["plain.nc", "chunks.nc"])
    assert plain.sizes["time"] == 4
    xr.testing.assert_identical(plain, chunks)
    assert sorted(path.name for path in Path().iterdir()) == ["chunks.nc", "plain.nc"]
