"""plugins/example, made visible through the entry points that its pyproject.toml declares."""

import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest

import nnkit
from nnkit.testing import check_metric, check_model, check_reader, check_writer

EXAMPLE = Path(__file__).parents[2] / "plugins" / "example"
PROJECT = tomllib.loads((EXAMPLE / "pyproject.toml").read_text())["project"]


@pytest.fixture(autouse=True)
def installed(install, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLE)
    sections = [
        f"[{group}]\n" + "".join(f"{name} = {module}\n" for name, module in entries.items())
        for group, entries in PROJECT["entry-points"].items()
    ]
    install(PROJECT["name"], "".join(sections))


def test_conformance():
    check_model("nnkit-example:grnn")
    check_reader("nnkit-example:geojson", EXAMPLE / "synthetic.geojson")
    check_writer("nnkit-example:ascii-grid")
    check_metric("nnkit-example:within_one")


def test_the_extension_picks_the_reader():
    assert list(nnkit.read(EXAMPLE / "synthetic.geojson")) == ["lon", "lat", "temperature"]


def test_gdal_reads_the_ascii_grid_back(tmp_path):
    rasterio, path = pytest.importorskip("rasterio"), tmp_path / "map.ASC"
    settings = {"value": "temperature", "region": (3, 10, 46, 49), "resolution": 0.25}
    field = nnkit.grid(EXAMPLE / "synthetic.geojson", output=path, **settings)["temperature"]
    with rasterio.open(path) as image:
        assert tuple(image.bounds) == (2.875, 45.875, 10.125, 49.125)
        found = image.read(1, masked=True).filled(np.nan)
    assert field.isnull().any()
    np.testing.assert_allclose(found, field[::-1], rtol=1e-6)


def test_installing_it_fetches_no_package_named_nnkit():
    assert not any("nnkit" in requirement for requirement in PROJECT["dependencies"])


@pytest.mark.parametrize(
    "name",
    [
        *(f"nnkit_example/{name}.py" for name in ("grnn", "geojson", "ascii_grid", "within")),
        "pyproject.toml",
    ],
)
def test_the_tutorial_shows_the_real_files(name):
    tutorial = (EXAMPLE.parents[1] / "docs" / "plugins.md").read_text(encoding="utf-8")
    assert (EXAMPLE / name).read_text() in tutorial


def test_it_runs_from_yaml(nnkit_cli):
    shutil.copytree(EXAMPLE, "example")
    result = nnkit_cli("run example/study.yaml -o results")
    assert result.exit_code == 0
    assert "grnn" in result.output
    results = nnkit.load_results("results")
    first = results.trials.query("model == 'grnn'")[:1]
    close = results.predictions(first).eval("abs(predicted - observed) <= 1")
    assert first["within_one"].item() == close.mean() > 0
