import numpy as np
import pandas as pd
import pytest

from nnkit.gridding.stations.places import numbered, order_if_distinct, reordered, repeated


@pytest.mark.parametrize("levels", [1, 5, 300, 10**9])
def test_places_are_numbered_by_x_and_then_y(rng, levels):
    x, y = rng.integers(levels, size=(2, 500)) / 7
    places, expected = np.unique(x + 1j * y, return_inverse=True)
    numbers, own_x, own_y = numbered(x, y)
    np.testing.assert_array_equal(numbers, expected)
    np.testing.assert_array_equal(own_x + 1j * own_y, places)


@pytest.mark.parametrize("step", [1, 1000])
def test_only_distinct_keys_have_an_order(step):
    assert order_if_distinct(step * np.array([5, 0, 2])).tolist() == [1, 2, 0]
    assert order_if_distinct(step * np.array([5, 0, 5])) is None


@pytest.mark.parametrize("step", [1, 1000])
def test_repeated_keys_are_marked(step):
    assert repeated(step * np.array([5, 0, 5])).tolist() == [True, False, True]
    assert repeated(step * np.array([5, 0, 2])).tolist() == [False] * 3


def test_rows_are_reordered_alike_on_threads(hours, rng, monkeypatch):
    monkeypatch.setattr("nnkit.gridding.stations.places.THREADED_ROWS", 0)
    rows = hours.assign(local=hours["time"].dt.tz_localize("CET"), kept=True)[::2]
    order = rng.permutation(len(rows))
    pd.testing.assert_frame_equal(reordered(rows, order), rows.take(order))
