"""Standard errors for any model, calibrated on its cross-validation.

The variance is a local factor times (floor + remoteness^power). The floor and the power maximise
the residuals' likelihood; the factor follows the size of the residuals nearby.
"""

import numpy as np

from nnkit.gridding.analysis.neighbours import StationNetwork, Surroundings
from nnkit.numerics.statistics import evenly
from nnkit.numerics.types import Array

FLOORS = np.geomspace(0.01, 30, 12)[:, None, None]
POWERS = np.array([0.75, 1.0, 1.5, 2.0])[:, None]
MOST_STATIONS = 20_000
HEAVY_TAILS = 1.33  # standard deviation over mean absolute error: normal 1.25, Laplace 1.41
FEW = 20  # with about this many stations, tuning to them hides nearly half the error variance


class ErrorModel:
    def __init__(self, network: StationNetwork, residuals: Array) -> None:
        sizes, some = np.abs(residuals), evenly(network.size, MOST_STATIONS)
        self._floor, self._power = _likeliest(network.own.remoteness[some], sizes[some].sum(axis=1))
        shape = self._shape(network.own)
        self._factors = HEAVY_TAILS * network.local_mean(sizes / shape)
        #: What to expect of each station's residual, going by the other stations.
        self.expected = self._factors * shape
        self._factors *= np.sqrt(1 + 1 / ((network.size / FEW) ** 2 + 0.25))

    def __call__(self, points: Surroundings) -> Array:
        return points.average(self._factors) * self._shape(points)

    def _shape(self, points: Surroundings) -> Array:
        return np.sqrt(self._floor + points.remoteness**self._power)[:, None]


def _likeliest(remoteness: Array, sizes: Array) -> tuple[float, float]:
    """Under Laplace errors, and a weak prior that is centred on a floor of 0.5 and a power of 1."""
    shapes = np.sqrt(FLOORS + remoteness**POWERS)
    loss = len(sizes) * np.log(np.mean(sizes / shapes, axis=2) + 1e-300) + np.log(shapes).sum(
        axis=2
    )
    loss += np.log(FLOORS[..., 0] / 0.5) ** 2 / 4 + 2 * (POWERS.T - 1) ** 2
    floor, power = np.unravel_index(loss.argmin(), loss.shape)
    return FLOORS.item(floor), POWERS.item(power)
