import numpy as np
import pytest

from nnkit.numerics.series.seasons import fit_season, guess_season

STEPS = np.arange(120)
PATTERN = np.array([3, -1, 0, 4, 8, 2, -5, -7, 1, 0, -2, -3])[STEPS % 12]


@pytest.mark.parametrize("multiplies", [False, True])
def test_a_season_is_recovered_through_a_trend_and_gaps(rng, multiplies):
    trend, kept = 100 + 3.0 * STEPS, rng.random(120) < 0.95
    values = trend * (1 + PATTERN / 40) if multiplies else trend + 5 * PATTERN
    season = fit_season(STEPS[kept], (values + rng.normal(size=120))[kept], 12)
    assert season.multiplies == multiplies and season.p_value < 1e-6
    np.testing.assert_allclose(season.removed(STEPS, values), trend, rtol=0.03)


@pytest.mark.parametrize("integrated", [False, True])
def test_noise_rarely_has_a_season(rng, integrated):
    noise = rng.normal(size=(100, 120))
    series = noise.cumsum(axis=1) if integrated else noise
    assert np.mean([fit_season(STEPS, values, 12).p_value < 0.02 for values in series]) < 0.06
    assert not any(guess_season(STEPS, values) for values in series[:30])


def test_a_year_of_weeks_keeps_its_phase():
    weeks = np.arange(2000)
    values = np.sin(2 * np.pi * weeks / 52.1775)
    assert np.abs(fit_season(weeks, values, 52.1775).removed(weeks, values)).max() < 0.1


@pytest.mark.parametrize("period", [4, 7, 9, 12])
def test_a_period_is_guessed_without_dates(rng, period):
    values = STEPS / 5 + 5 * rng.normal(size=period)[STEPS % period] + rng.normal(0, 0.3, 120)
    assert guess_season(STEPS, values).period == period


@pytest.mark.parametrize("values", [np.ones(120), 0.1 * STEPS, STEPS[:3] ** 2.0, np.empty(0)])
def test_lines_and_scraps_have_none(values):
    assert guess_season(STEPS[: len(values)], values) is None
