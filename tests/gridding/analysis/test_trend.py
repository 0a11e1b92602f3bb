import numpy as np
import pandas as pd
import xarray as xr

import nnkit
from nnkit.gridding.analysis.trend import fillings, holes


def test_a_fixed_covariates_hole_is_filled_once_and_as_if_afresh(hours, slope, monkeypatch):
    holed, fits, fit = slope.where(abs(slope["lon"] - 3) > 1), [], holes.fit_spectrum
    monkeypatch.setattr(holes, "fit_spectrum", lambda *given: fits.append(1) or fit(*given))

    def grid():
        fits.clear()
        return nnkit.grid(hours, value="value", covariates=holed, resolution=0.5), len(fits)

    remembered, few = grid()
    monkeypatch.setattr(fillings.Fillings, "of", lambda _: fillings.Fillings())
    afresh, many = grid()
    xr.testing.assert_identical(remembered, afresh)
    assert few < many / 3


def test_a_radars_traces_change_nothing(rng):
    x, y = rng.random((2, 300))
    radar = np.maximum(4 * np.sin(23 * x) * np.cos(19 * y) + rng.normal(0, 1, 300), 0)
    rain = np.round(radar * np.exp(np.sin(5 * x) + np.sin(2 * radar) / 2), 1)

    def merged(radar):
        table = pd.DataFrame({"x": x, "y": y, "rain": rain, "radar": radar})
        return nnkit.grid(table[50:], value="rain", background="radar", at=table[:50])["rain"]

    traces = (radar == 0) * rng.uniform(0, 0.04, 300)
    np.testing.assert_allclose(merged(radar + traces), merged(radar))
