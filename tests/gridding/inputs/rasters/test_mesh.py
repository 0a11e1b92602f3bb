import numpy as np

from nnkit.gridding.inputs.rasters import Mesh, Sampler
from nnkit.gridding.space import SPHERE, Space


def test_a_curved_mesh_finds_its_own_cells_with_or_without_a_search(rng):
    x, y = np.meshgrid(np.arange(7.0), np.arange(5.0))
    lon, lat = 10 + x + 0.2 * y, 50 + y - 0.02 * x**2
    mesh = Mesh("radar", x[0], y[:, 0], Space(geographic=False), (lon, lat))
    values, some = rng.random((1, 5, 7)), np.array([0, 6, 17, 28, 34])
    assert mesh.has_cells(lon, lat) and not mesh.has_cells(lon, lat[::-1])
    for sampler, cells in [
        (Sampler.of(mesh, lon.ravel(), lat.ravel(), SPHERE), slice(None)),
        (Sampler.of(mesh, lon.flat[some], lat.flat[some], SPHERE), some),
        (Sampler.between(*mesh.at_cells(some)), some),
    ]:
        found = sampler(lambda *window: values[window], slice(0, 1))
        np.testing.assert_array_equal(found[0], values.ravel()[cells])
