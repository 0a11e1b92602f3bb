"""A network's settings as unbounded variables, with a normal prior on each.

They are the logarithms of the noise, of the odds of a Matern of order 1.5 against one of 0.5, and
of the metric: a multiple of the identity, then one for each entry that is free.
"""

from typing import NamedTuple

import numpy as np

from nnkit.numerics.lsq.kriging import NOISE_FLOOR
from nnkit.numerics.lsq.likelihood import Likelihood, LikelihoodScore
from nnkit.numerics.radial import RadialKernel
from nnkit.numerics.types import Array

# Standard deviations: noise, smoothness, overall width, a map's entry, and any other axis.
VAGUE, INFORMED = (5.0, 2.0, 3.0, 0.5, 2.5), (2.0, 1.2, 1.2, 0.35, 1.5)


class KernelSettings(NamedTuple):
    """A kernel, the metric that it measures distance by, and the noise beside it."""

    kernel: RadialKernel
    #: r = |(x - centre) @ transform|.
    transform: Array
    noise: float


class FreeSettings(NamedTuple):
    """Which of the kernel's settings a search may change."""

    kernel: bool
    smoothness: bool
    width: bool
    noise: bool
    #: Whether each axis has a width of its own.
    per_axis: bool
    #: The leading axes that form a map: their widths stay alike, and their ellipse may turn.
    map_axes: int
    #: Whether the start comes from similar data, and deserves some trust.
    informed: bool


class Posterior:
    """The prior is centred on `start`. A kernel of None is a Matern whose smoothness varies."""

    def __init__(self, start: KernelSettings, free: FreeSettings, typical_weight: float) -> None:
        self._start, self._free, self._weight = start, free, typical_weight
        d = len(start.transform)
        axes = [(a, a) for a in range(d)]
        turns = [(a, b) for a in range(min(free.map_axes, d)) for b in range(a)]
        entries = axes + turns if free.width and free.per_axis else []
        first, second = np.array(entries or axes, np.intp).T
        self.pairs = first, second
        self._bases = np.zeros((len(entries) + 1, d, d))
        self._bases[0] = np.eye(d)
        for basis, (a, b) in zip(self._bases[1:], entries, strict=True):
            basis[a, b] = basis[b, a] = 1
        *shared, on_map, other = INFORMED if free.informed else VAGUE
        # A diagonal entry's variance is doubled, so that a map's prior has no favourite direction.
        own = [
            on_map * np.sqrt(2 if a == b else 1) if a < free.map_axes else other for a, b in entries
        ]
        self._precision = np.array([*shared, *own]) ** -2
        share = np.clip(start.kernel.smoothness - 0.5, 0.05, 0.98)
        self.centre = np.zeros(len(self._precision))
        self.centre[:2] = np.log([start.noise + NOISE_FLOOR, share / (1 - share)])

    def settings(self, x: Array, kernel: RadialKernel | None) -> KernelSettings:
        transform = self._start.transform
        return KernelSettings(
            kernel or RadialKernel("matern", 0.5 + _share(x)),
            transform @ self._metric(x)[0] if self._free.width else transform,
            self._noise(x) if self._free.noise else self._start.noise,
        )

    def narrowed(self, x: Array, by: float) -> Array:
        """The variables with ln(1 / width^2) raised by this much, if the width is free."""
        x = x.copy()
        if self._free.width:
            x[2] += by
        return x

    def score(
        self, likelihood: Likelihood, x: Array, kernel: RadialKernel | None
    ) -> LikelihoodScore:
        """Minus the log posterior. The likelihood holds points times the starting transform."""
        (root, rates), share, (a, b) = self._metric(x), _share(x), self.pairs
        noise = self._noise(x) if self._free.noise else max(self._start.noise, NOISE_FLOOR)
        try:
            shape = kernel or RadialKernel("matern", 0.5 + share)
            loss, error, gradient, curvature = likelihood.score(shape, root, noise)
        except np.linalg.LinAlgError:
            return LikelihoodScore(np.inf, np.inf, x, x)
        chain = np.zeros((len(x), len(gradient)))
        if self._free.noise:
            chain[0, 0] = self._weight * np.exp(x[0])
        if kernel is None:
            chain[1, 1] = share * (1 - share)
        if self._free.width:
            chain[2:, 2:] = rates[:, a, b] * np.where(a == b, 1, 2)
        offset = x - self.centre
        return LikelihoodScore(
            loss + self._precision @ offset**2 / 2,
            error,
            chain @ gradient + self._precision * offset,
            chain @ curvature @ chain.T + np.diag(self._precision),
        )

    def _noise(self, x: Array) -> float:
        return self._weight * (NOISE_FLOOR + float(np.exp(x[0])))

    def _metric(self, x: Array) -> tuple[Array, Array]:
        """The square root of the metric, and the metric's derivatives by its variables."""
        logs, axes = np.linalg.eigh(self._bases.T @ x[2:])
        roots, gaps = np.exp(logs / 2), np.abs(logs[:, None] - logs) / 2 + 1e-9
        rates = roots[:, None] * roots * np.sinh(gaps) / gaps
        return (axes * roots) @ axes.T, axes @ (axes.T @ self._bases @ axes * rates) @ axes.T


def _share(x: Array) -> float:
    return float(1 / (1 + np.exp(-x[1])))
