import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nnkit.numerics.spatial.sphere import arc_length, longitude_span, on_sphere, wrapped

degrees = st.tuples(st.floats(-180, 360), st.floats(-90, 90))


@given(degrees, degrees)
def test_distances_match_the_haversine_formula(a, b):
    (lon, lat), points = np.radians([a, b]).T, on_sphere(*np.array([a, b]).T)
    half = np.sin(np.diff(lat) / 2) ** 2 + np.cos(lat).prod() * np.sin(np.diff(lon) / 2) ** 2
    expected = 2 * 6371.0088 * np.arcsin(np.sqrt(min(half[0], 1)))
    assert arc_length(np.linalg.norm(points[0] - points[1])) == pytest.approx(expected, abs=1e-3)


@given(st.lists(st.integers(-180, 360), min_size=1, max_size=8))
def test_the_span_is_the_narrowest_band(lon):
    lon = np.array(lon, dtype=float)
    west, east = longitude_span(lon)
    assert wrapped(lon, west).max() == east
    assert east - west == min(((lon - start) % 360).max() for start in lon)
