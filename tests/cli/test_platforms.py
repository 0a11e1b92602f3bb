"""What differs on Windows and macOS, tried everywhere."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import nnkit


@pytest.fixture
def stations(base):
    (x, y), value = base[0].T, base[1]
    return pd.DataFrame({"x": x, "y": y, "v": value})


def test_paths_may_be_in_any_script(stations, tmp_path):
    (folder := tmp_path / "José_気温").mkdir()
    stations.to_csv(source := folder / "観測.csv", index=False)
    options = {"value": "v", "resolution": 0.1}
    made = nnkit.grid(source, **options, output=(output := folder / "Plön.nc"))
    assert sorted(folder.iterdir()) == sorted([source, output])
    xr.testing.assert_equal(made, nnkit.grid(stations, **options))
    copied = nnkit.grid(source, value="v", template=output)
    np.testing.assert_array_equal(copied["x"], made["x"])


def test_output_survives_a_narrow_code_page(stations, tmp_path):
    stations.to_csv(tmp_path / "a.csv", index=False)
    config = "{data: {file: a.csv, target: v}, models: [{model: knn, name: 気温}], report: false}"
    (tmp_path / "a.yaml").write_text(config, encoding="utf-8")
    command = [sys.executable, "-m", "nnkit", "run", "a.yaml"]
    narrow = os.environ | {"PYTHONIOENCODING": "cp1252"}
    run = subprocess.run(command, cwd=tmp_path, env=narrow, capture_output=True)
    assert run.returncode == 0, run.stderr
    assert rb"\u6c17" in run.stdout


def test_names_that_differ_in_case_are_kept_apart_or_refused(stations, tmp_path):
    pytest.importorskip("zarr")
    (tmp_path / "a").touch()
    options = {"value": ["v", "V"], "resolution": 0.1, "output": tmp_path / "a.zarr"}
    stations["V"] = stations["v"] + 1
    if (tmp_path / "A").exists():
        with pytest.raises(nnkit.InputError, match="differ only in case"):
            nnkit.grid(stations, **options)
    else:
        made = nnkit.grid(stations, **options)
        np.testing.assert_allclose(made["V"], made["v"] + 1, atol=1e-3)
