"""How far the errors of forecasts overlap in time, and what that leaves of a jackknife's variance.

Forecasts that start within one span of each other share shocks. Their losses are taken to have a
correlation that falls in a line to zero at that span, as overlapping sums do. The bias of a block
jackknife and its degrees of freedom then follow as in Bell and McCaffrey (2002).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array, Indices

FEWEST_BLOCKS, MOST_BLOCKS = 4, 10
DRAWS, DRAWN_TIMES = 2000, 150
MANY_SPANS = 30  # from which Student's t needs no help


@dataclass(frozen=True)
class TimeBlocks:
    """The distinct origins of some forecasts, in blocks of consecutive ones."""

    times: Indices  # in steps, rising
    count: int

    @classmethod
    def of(cls, origins: Indices, span: int) -> Self:
        """Blocks of at least one span, where that leaves enough of them."""
        times = np.unique(origins)
        return cls(times, min(max(len(times) // span, FEWEST_BLOCKS), MOST_BLOCKS, len(times)))

    def block_of(self, origins: Indices) -> Indices:
        """The block of each origin. All the series at one time share one."""
        return np.searchsorted(self.times, origins) * self.count // len(self.times)

    def correction(self, span: int) -> tuple[float, float]:
        """The factor that unbiases the jackknife's variance, and its degrees of freedom."""
        places = np.cumsum(np.minimum(np.diff(self.times, prepend=self.times[0]), span))
        shares = np.zeros((self.count, places[-1] + 2 * span))
        shares[self.block_of(self.times), places + span] = 1
        sums = np.cumsum(shares / shares.sum(axis=1, keepdims=True), axis=1)
        shocks = sums[:, span:] - sums[:, :-span]  # each one's weight in each block's mean
        mean = shocks.mean(axis=0)
        scatter = (shocks - mean) @ (shocks - mean).T
        expected = np.trace(scatter) / self.count / (self.count - 1)
        return float(mean @ mean / expected), float(np.trace(scatter) ** 2 / np.sum(scatter**2))

    def worst_ratios(self, span: int) -> Array:
        """Simulated ratios of a mean to its jackknife error, for two equal forecasters.

        The higher wins by much the same amount for as long as both are too low. Within a few spans
        that looks far steadier than Student's t allows. Each is the worse of MAE's and RMSE's.
        """
        if len(self.times) >= MANY_SPANS * span:
            return np.zeros(1)
        times = self.times[evenly(len(self.times), DRAWN_TIMES)]
        correlations = np.maximum(1 - np.abs(times[:, None] - times) / span, 0)
        shocks = np.random.default_rng(0).standard_normal((len(times), DRAWS))
        kept = self.block_of(times) != np.arange(self.count)[:, None]
        means = np.vstack([np.ones(len(times)), kept])  # of all the times, and without each block
        means /= means.sum(axis=1, keepdims=True)
        errors = np.linalg.cholesky(correlations) @ shocks
        gaps = means @ np.sign(errors), means @ errors / np.sqrt(means @ errors**2)
        return np.maximum(*map(_sorted_ratios, gaps))


def _sorted_ratios(gaps: Array) -> Array:
    """From each draw's statistic in the first row, and its jackknife replicates in the others."""
    spread = np.maximum(gaps[1:].std(axis=0) * np.sqrt(len(gaps) - 2), 1e-300)
    return np.sort(np.where(spread > 1e-12, np.abs(gaps[0]) / spread, np.inf))


def lingering(errors: Array, origins: Indices, horizon: int) -> int:
    """By how many steps errors stay correlated past their horizon, as when a model misses a trend.

    Their correlation time is one plus twice the autocorrelations up to the first negative one.
    """
    _, time, counts = np.unique(origins, return_inverse=True, return_counts=True)
    means = np.bincount(time, errors) / counts
    if np.ptp(means) <= 1e-9 * np.abs(means).max():
        return 0
    spectrum = np.fft.rfft((means - means.mean()) / np.ptp(means), 2 * len(means))
    products = np.fft.irfft(np.abs(spectrum) ** 2)[: len(means)]
    excess = max(2 * products[: np.argmax(products <= 0)].sum() / products[0] - 1 - horizon, 0)
    return round(excess / max(1 - 6 * excess / len(means), 0.25))  # a short record hides much of it
