import pytest

from nnkit import host
from nnkit.testing import check_writer


@pytest.mark.parametrize("name", [plugin.name for plugin in host.plugins("writer")])
def test_conformance(name):
    if name == "geotiff":
        pytest.importorskip("rasterio")
    if name == "zarr":
        pytest.importorskip("zarr")
    check_writer(name)
