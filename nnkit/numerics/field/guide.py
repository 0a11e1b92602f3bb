"""A field for each output of a model: what a network follows, and where its errors come from."""

from functools import cached_property

import numpy as np

from nnkit.numerics.field.anchors import MAP_DIMS, anchor_points
from nnkit.numerics.field.field import RESOLVED, Estimate, RandomField
from nnkit.numerics.field.layout import Frame, Layout
from nnkit.numerics.field.observations import GuideSamples
from nnkit.numerics.field.readings import ABSENT, Readings
from nnkit.numerics.field.search import fit_spectrum
from nnkit.numerics.field.simulation import Randomness, Simulator
from nnkit.numerics.field.spectrum import Spectrum
from nnkit.numerics.field.stencil import stencil_at
from nnkit.numerics.types import Array

UNALIKE = 3.0  # axes whose scales differ by more have other nearest neighbours
MOST_OUTPUTS = 4  # that decide those scales
NEGLIGIBLE = 0.1  # noise variance, as a share of the error between samples
EXCUSED = 0.2  # of the noise variance
TOO_QUIET = 0.5  # neighbours that differ by this share of the noise show a signal in it
BLOCK = 1 << 16  # targets


class Guide:
    """The fields of some observations, on one layout."""

    def __init__(self, observations: GuideSamples) -> None:
        self.observations = observations.pooled()
        points, values = self.observations[:2]
        self._varying = np.ptp(points, axis=0) > 0
        self._outputs = np.flatnonzero(np.ptp(values, axis=0) > 0)
        #: One for each output that varies.
        self.fields: list[RandomField] = []
        if not self._outputs.size:
            return
        axes = np.eye(points.shape[1])[:, self._varying]
        map_axes = axes.shape[1] if axes.shape[1] <= MAP_DIMS else 0
        series = self._lay_out(axes)
        spectrum = fit_spectrum(series[:MOST_OUTPUTS], map_axes)
        if np.linalg.cond(spectrum.transform) > UNALIKE:
            series = self._lay_out(axes @ spectrum.transform)
        elif len(series) == 1:
            self.fields = [_field(series[0], spectrum, map_axes)]
        self.fields = self.fields or [
            _field(one, fit_spectrum([one], map_axes), map_axes) for one in series
        ]

    def _lay_out(self, axes: Array) -> list[Readings]:
        points, values, weights, steps = self.observations
        assert weights is not None and steps is not None
        self._frame = Frame.around(points, axes)
        self._layout, order = Layout.of(self._frame(points), axes.shape[1])
        shares = 1 / np.maximum(weights[order], 1 / ABSENT)
        self._order = order
        return [
            Readings.of(self._layout, values[order, o], steps[o], shares) for o in self._outputs
        ]

    def at(self, X: Array) -> Estimate:
        """The mean and the variance of a new observation, each as (points, outputs)."""
        mean = np.tile(self.observations.values[0], (len(X), 1))
        variance = np.zeros_like(mean)
        for start in range(0, len(X) if self.fields else 0, BLOCK):
            rows = slice(start, start + BLOCK)
            stencil = stencil_at(self._layout, self._frame(X[rows]))
            for output, field in zip(self._outputs, self.fields, strict=True):
                mean[rows, output], variance[rows, output] = field.at(stencil)
        return Estimate(mean, variance)

    def deviations(self, X: Array, predicted: Array) -> Array:
        """The standard deviation of a new observation about any model's predictions."""
        mean, variance = self.at(X)
        return np.hypot(np.sqrt(variance), predicted - mean)

    def scores(self, X: Array, count: int, seed: int) -> np.ndarray:
        """Joint draws of new observations' errors, in deviations, as (points, outputs, count)."""
        scores = np.zeros((len(X), self.observations.values.shape[1], count), np.float32)
        if self.fields and len(X):
            simulator = Simulator(self._layout, self._frame(X))
            for output, field in zip(self._outputs, self.fields, strict=True):
                randomness = Randomness([seed, int(output)])
                found = simulator.scores(field, count, randomness)
                scores[:, output] = found.with_noise(randomness)
        return scores

    def straying(self, X: Array, predicted: Array, least_noise: float = 0.0) -> float:
        """The mean squared distance of the first output's predictions from its field.

        It is in variances of the surface, with a little of the noise, beside which a miss is small.
        """
        field, stencil = self.fields[0], stencil_at(self._layout, self._frame(X))
        mean, variance = field.at(stencil)
        noise = (stencil.local(field.locality.noise[:, None])[:, 0] * field.readings.scale) ** 2
        allowed = variance / field.flattery - noise + EXCUSED * np.maximum(noise, least_noise)
        return float(np.mean((predicted - mean) ** 2 / (allowed + 1e-300)))

    @property
    def leave_one_out(self) -> Estimate:
        """Each observation from the others."""
        mean, variance = self.observations.values.copy(), np.zeros(self.observations.values.shape)
        for output, field in zip(self._outputs, self.fields, strict=True):
            mean[self._order, output], variance[self._order, output] = field.leave_one_out()
        return Estimate(mean, variance)

    @cached_property
    def exact(self) -> np.ndarray:
        """Marks the outputs whose noise is negligible."""
        exact = np.ones(self.observations.values.shape[1], bool)
        for output, field in zip(self._outputs, self.fields, strict=True):
            noise = np.maximum(field.noise - RESOLVED, 0)
            shares = noise / (noise + field.others.variance + RESOLVED)
            exact[output] = shares.mean() <= NEGLIGIBLE
        return exact

    @property
    def noise_std(self) -> Array:
        """Each output's noise in a typical row, over the whole area."""
        noise = np.zeros(len(self.exact))
        for output, field in zip(self._outputs, self.fields, strict=True):
            noise[output] = np.sqrt(np.mean(field.locality.noise**2)) * field.readings.scale
        return noise

    def bands(self, output: int) -> tuple[Array, Array]:
        """A varying output's levels: their widths, and the logarithms of signal over noise."""
        field = self.fields[np.searchsorted(self._outputs, output)]
        stretch = np.linalg.svd(self._frame.matrix @ field.spectrum.transform, compute_uv=False)
        widths = 0.5 ** np.arange(len(field.spectrum.amplitudes)) / np.exp(np.log(stretch).mean())
        return widths, field.spectrum.amplitudes - np.log(
            field.spectrum.noise + field.readings.floor
        )

    def nodes(self) -> tuple[Array, Array]:
        """The observations' points and then anchors in the gaps, with values free of noise."""
        points, values = self.observations[:2]
        anchors = anchor_points(points, self.observations.pooled_from)
        nodes, exact = np.vstack([points, anchors]), self.exact
        means = self.at(nodes).mean
        means[: len(points), exact] = values[:, exact]
        return nodes, means


def _field(readings: Readings, spectrum: Spectrum, map_axes: int) -> RandomField:
    """A search that starts from a power law may take fine ripples for noise. Then it starts again,
    with that variance at every scale.
    """
    values, shares, nearest = readings.values, readings.shares, readings.layout.others.rows[:, 0]
    contrasts = (values - values[nearest]) ** 2 / (shares + shares[nearest])
    if contrasts.mean() < TOO_QUIET * spectrum.noise:
        variables, levels = spectrum.variables.copy(), len(spectrum.amplitudes)
        variables[:levels] = np.maximum(spectrum.amplitudes, np.log(spectrum.noise / levels))
        spectrum = fit_spectrum([readings], map_axes, spectrum._replace(variables=variables))
    return RandomField.fit(readings, spectrum)
