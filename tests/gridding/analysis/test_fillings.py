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
