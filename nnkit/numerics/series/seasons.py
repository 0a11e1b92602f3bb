"""Classical decomposition: what is left by a centred moving average, averaged over the cycles.

Each harmonic is tested and shrunk by how much it varies from cycle to cycle. That needs no model
of the noise, and rejects a wave whose phase drifts.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, fdtrc

from nnkit.numerics.types import Array, Indices

FEWEST_CYCLES, MOST_CYCLES = 1.75, 200
DECAYS = (1.0, 0.85, 0.6)  # how much a cycle counts beside the next
USUAL_PERIODS = (4, 7, 12, 24, 52)
LONGEST_GUESS = 400
# Without a calendar, a season must explain so much of the detrended variance.
USUAL_STRENGTH, UNUSUAL_STRENGTH, GUESS_LEVEL = 0.5, 0.9, 1e-3


@dataclass(frozen=True)
class Season:
    """A pattern that repeats every `period` steps, and is added to a series or multiplies it."""

    period: float
    pattern: Array  # about zero; logarithms if it multiplies
    multiplies: bool
    p_value: float  # of so steady a pattern, if there were none
    strength: float  # the share of the detrended variance that it explains

    def at(self, steps: Indices) -> tuple[Array, Array]:
        """The factors and the offsets at these steps."""
        effect, zeros = self.pattern[_phases(steps, self.period)], np.zeros(len(steps))
        return (np.exp(effect), zeros) if self.multiplies else (zeros + 1, effect)

    def removed(self, steps: Indices, values: Array) -> Array:
        """The values without it."""
        factors, offsets = self.at(steps)
        return (values - offsets) / factors


def fit_season(steps: Indices, values: Array, period: float) -> Season | None:
    """The season of finite values at rising steps, if they fill about two cycles."""
    recent = steps > steps.max(initial=0) - MOST_CYCLES * period
    steps, values = steps[recent], values[recent]
    if len(steps) < max(FEWEST_CYCLES * period, period + 4) or not np.ptp(values):
        return None
    kinds = (False, True) if values.min() > 0 else (False,)
    fits = [_decompose(steps, values, period, multiplies) for multiplies in kinds]
    return min(fits, key=lambda fit: fit[0])[1]


def guess_season(steps: Indices, values: Array) -> Season | None:
    """For a series with no dates: the plain season, if any, that leaves it smoothest."""
    if not len(values):
        return None
    found = [fit_season(steps, values, p) for p in sorted({*USUAL_PERIODS, _likeliest(values)})]
    plain = [season for season in found if season and _is_plain(season)]

    def roughness(season: Season) -> float:
        changes = np.diff(season.removed(steps, values)) / (np.ptp(values) or 1)
        return float(changes.var() + 1e-20) * (1 + 4 * season.period / len(values))

    return min(plain, key=roughness, default=None)


def _is_plain(season: Season) -> bool:
    least = USUAL_STRENGTH if season.period in USUAL_PERIODS else UNUSUAL_STRENGTH
    return season.p_value < GUESS_LEVEL and season.strength > least


def _likeliest(values: Array) -> int:
    """The lag at which the changes are most correlated, after they have first been opposed."""
    changes = np.diff(values[-20 * LONGEST_GUESS :]) / (np.ptp(values) or 1)
    lags = np.arange(1, min(len(changes) // 6, LONGEST_GUESS))
    if len(lags) < 2:
        return USUAL_PERIODS[0]
    changes -= changes.mean()
    products = np.array([changes[lag:] @ changes[:-lag] for lag in lags])
    return max(int(lags[np.argmax(products * (np.cumsum(products < 0) > 0))]), 2)


def _phases(steps: Indices, period: float) -> Indices:
    return (steps % period * int(period) / period + 1e-9).astype(np.intp) % int(period)


def _decompose(
    steps: Indices, values: Array, period: float, multiplies: bool
) -> tuple[float, Season]:
    """The mean absolute residual, and the season."""
    scaled = np.log(values) if multiplies else values
    trend, phases = _trend(steps, scaled, round(period)), _phases(steps, period)
    unit = np.abs(scaled - trend).max() or 1
    table = np.full((int((steps[-1] - steps[0]) / period) + 1, int(period)), np.nan)
    table[-1 - ((steps[-1] - steps) / period).astype(np.intp), phases] = (scaled - trend) / unit
    pattern, p_value = _pattern(table)
    fitted = trend + unit * pattern[phases]
    strength = 1 - np.var((scaled - fitted) / unit) / (np.var((scaled - trend) / unit) or 1)
    if unit < 1e-9 * np.abs(scaled).max():  # only rounding is left
        p_value = 1.0
    error = np.abs(values - (np.exp(fitted) if multiplies else fitted)).mean()
    return error, Season(period, unit * pattern, multiplies, p_value, float(strength))


def _trend(steps: Indices, values: Array, period: int) -> Array:
    """The centred mean over one period, extended to the ends by straight lines."""
    grid = np.arange(steps[0], steps[-1] + 1)
    sums = np.cumsum(np.append(0, np.interp(grid, steps, values - values[0])))
    means = (sums[period:] - sums[:-period]) / period
    centres = grid[: len(means)] + (period - 1) / 2
    reach = min(period, len(means) - 1)
    first, last = (means[reach] - means[0]) / reach, (means[-1] - means[-1 - reach]) / reach
    beyond = first * np.minimum(steps - centres[0], 0) + last * np.maximum(steps - centres[-1], 0)
    return values[0] + np.interp(steps, centres, means) + beyond


def _pattern(table: Array) -> tuple[Array, float]:
    """From (cycles, phases) with gaps: the shrunken mean cycle, and its p-value."""
    mean = _running_means(table, 1.0)[-1]
    cycles = max(np.isfinite(table).sum() / table.shape[1], 1.5)
    scatter = np.abs(np.fft.rfft(np.nan_to_num(table - mean))[:, 1:]) ** 2
    noise = scatter.sum(axis=0) / (cycles - 1) / cycles + 1e-24
    ratios = np.abs(np.fft.rfft(mean)[1:]) ** 2 / noise
    parts = np.where(2 * np.arange(1, len(ratios) + 1) == len(mean), 1, 2)  # a sine and a cosine
    p_values = np.maximum(fdtrc(parts, parts * (cycles - 1), ratios), 1e-300)
    # Fisher's combination finds many weak harmonics, and Bonferroni's a single strong one.
    fisher = chdtrc(2 * len(ratios), -2 * np.log(p_values).sum())
    recent = min(
        (_running_means(table, decay) for decay in DECAYS),
        key=lambda means: np.nansum((table[1:] - means[:-1]) ** 2),
    )[-1]
    threshold = max(np.log(len(ratios)) / 2, 1)
    kept = np.append(0, 1 - threshold / np.maximum(ratios, threshold))
    pattern = np.fft.irfft(kept * np.fft.rfft(recent), len(mean))
    return pattern, 2 * min(fisher, p_values.min() * len(ratios))


def _running_means(table: Array, decay: float) -> Array:
    """The weighted mean of the cycles so far, after each one."""
    weights = np.isfinite(table) * decay ** -np.arange(len(table), dtype=float)[:, None]
    totals = np.cumsum(weights, axis=0)
    return np.cumsum(weights * np.nan_to_num(table), axis=0) / np.where(totals, totals, 1)
