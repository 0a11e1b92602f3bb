"""Markers, and the readings that look like them."""

import numpy as np
import pandas as pd
import pytest

import nnkit


@pytest.fixture
def places(rng):
    return pd.DataFrame(100 * rng.random((200, 2)), columns=["x", "y"])


def estimate(places, name, values, **settings):
    table = places.assign(**{name: values})
    return nnkit.grid(table, value=name, at={"x": [80], "y": [50]}, model="knn", **settings)[name]


@pytest.mark.parametrize(
    ("name", "low", "high", "top"),
    [
        ("humidity", 55, 70, 99.9),
        ("humidity", 55, 70, 99),
        ("visibility", 500, 4500, 9999),
        ("visibility", 100, 800, 9999),
        ("visibility", 100, 800, 10_000),
    ],
)
def test_a_saturated_reading_is_a_value(places, name, low, high, top):
    values = np.where(places["x"] < 30, (low + (high - low) * places["y"] / 100).round(1), top)
    result = estimate(places, name, values)
    assert (result.reports, result.item()) == (200, pytest.approx(top))


def test_the_same_number_at_random_is_a_marker(places):
    values = np.where(places.index % 5 < 3, 9999, 500 + 40 * places["y"])
    assert estimate(places, "visibility", values).reports == 80


@pytest.mark.parametrize(("name", "marker"), [("value", -999), ("value", 9999), ("temp", 99.9)])
def test_an_outage_over_a_region_is_no_saturation(places, name, marker):
    values = np.where(places["x"] < 30, marker, 10 + places["y"] / 10)
    assert estimate(places, name, values).reports == (places["x"] >= 30).sum()


@pytest.mark.parametrize("unit", [1e-6, 1, 1e25])
@pytest.mark.parametrize("markers", [[-998], [555.5], [-998, -997]])
def test_any_far_repeated_value_is_a_marker(places, markers, unit):
    values = np.where(places.index % 3, 10 + places["y"] / 10, np.resize(markers, 200))
    result = estimate(places, "value", unit * values)
    assert (result.reports, result.item() / unit) == (133, pytest.approx(15, abs=0.5))


def test_a_lone_filler_and_dry_gauges_reach_the_analysis(places):
    values = np.where(places.index % 3, 20 + places["y"] / 100, 0)
    assert estimate(places, "rain", values).reports == 200
    assert estimate(places, "rain", np.append(888.8, values[1:])).reports == 200


def test_huge_values_are_values_beside_a_fill_value(places):
    values = np.append(9.96921e36, 1e20 * (1 + places["x"][1:] / 100))
    result = estimate(places, "molecules", values)
    assert (result.reports, result.item()) == (199, pytest.approx(1.8e20, rel=0.03))
