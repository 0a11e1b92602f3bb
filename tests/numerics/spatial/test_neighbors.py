import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from nnkit import InputError
from nnkit.numerics.spatial.neighbors import NeighborIndex


@given(st.integers(1, 700), st.integers(1, 30), st.integers(1, 40), st.booleans())
def test_matches_brute_force(size, dims, k, lattice):
    rng = np.random.default_rng(size)
    points, queries = rng.normal(size=(size, dims)), rng.normal(size=(37, dims)) * 2
    if lattice:
        points, queries = points.round(), queries.round()
    k = min(k, size)
    distances, rows = NeighborIndex(points).query(queries, k)
    everything = cdist(queries, points)
    np.testing.assert_allclose(distances, np.sort(everything)[:, :k], rtol=1e-13)
    np.testing.assert_allclose(distances, np.take_along_axis(everything, rows, 1), rtol=1e-13)
    assert all(len(set(found)) == k for found in rows)


def test_a_tree_built_in_parts_matches_scipy(rng):
    points, queries = rng.random((70_000, 2)) ** 3, rng.random((5000, 2))
    _, rows = NeighborIndex(points).query(queries, 5)
    np.testing.assert_array_equal(rows, KDTree(points).query(queries, 5)[1])


def test_many_dimensions_where_the_tree_cannot_prune(rng):
    points, queries = rng.random((12_000, 30)), rng.random((301, 30))
    _, rows = NeighborIndex(points).query(queries, 5)
    np.testing.assert_array_equal(rows, cdist(queries, points).argsort()[:, :5])


def test_ties_do_not_depend_on_the_other_queries(rng):
    points = rng.integers(0, 12, (900, 2)).astype(float)
    index = NeighborIndex(points)
    singly = [index.query(point[None], 9)[1][0] for point in points]
    np.testing.assert_array_equal(index.query(points, 9)[1], singly)


def test_unfilled_places_are_marked():
    index = NeighborIndex([[0.0], [1.0], [5.0]])
    assert index.query([[0.75]], 4)[1].tolist() == [[1, 0, 2, -1]]
    assert index.query([[0.75]], 3, radius=1)[0].tolist() == [[0.25, 0.75, np.inf]]


def test_boxes(rng):
    points, lower = rng.random((500, 3)), rng.random((20, 3))
    upper = lower + 0.3
    lower[0, 1] = -np.inf
    gaps = points - np.clip(points, lower[:, None], upper[:, None])
    distances, _ = NeighborIndex(points).query_boxes(lower, upper, 30)
    np.testing.assert_allclose(distances, np.sort(np.linalg.norm(gaps, axis=2))[:, :30])


def test_bad_input_is_refused():
    with pytest.raises(InputError, match="finite"):
        NeighborIndex([[np.nan]])
    with pytest.raises(InputError, match="2 columns"):
        NeighborIndex([[0, 0]]).query([[0]], 1)
    with pytest.raises(InputError, match="at least 1"):
        NeighborIndex([[0]]).query([[0]], 0)


@pytest.mark.parametrize("count", [1, 40, 3000])
@pytest.mark.parametrize("bend", [np.positive, np.flip, np.square])
def test_cells_have_the_same_nearest_points_as_any_queries(rng, monkeypatch, count, bend):
    monkeypatch.setattr("nnkit.numerics.spatial.neighbors.CLAIMED_CELLS", 150)
    index = NeighborIndex(rng.normal(1, 0.4, (count, 2)))
    x, y = np.linspace(0.2, 3, 50), bend(np.linspace(0.5, 1.5, 31))
    distances, rows = index.nearest_to_cells(x, y)
    expected = index.query(np.dstack(np.meshgrid(x, y)).reshape(-1, 2), 1)
    np.testing.assert_allclose(distances.ravel(), expected[0][:, 0], rtol=1e-12)
    np.testing.assert_array_equal(rows.ravel(), expected[1][:, 0])
