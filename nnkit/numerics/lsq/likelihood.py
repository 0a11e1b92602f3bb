"""The restricted likelihood (REML; Patterson and Thompson, 1971) of kriging's settings.

Large samples are cut into blocks, which count as independent. Each output's amplitude in each block
is profiled out, so that one rough region cannot dictate the settings. Curvature is the average
information (Gilmour, Thompson and Cullis, 1995), which needs no more than the gradient does.

Repeated points that disagree more than the settings allow count as evidence of noise. Those that
agree better are ignored, since they may be copies of one reading.
"""

from typing import NamedTuple

import numpy as np

from nnkit.numerics.lsq.cholesky import inverse_in_place, log_determinant
from nnkit.numerics.lsq.design import LsqSamples, trend_columns
from nnkit.numerics.lsq.kriging import orthonormal, project
from nnkit.numerics.radial import RadialKernel, RadialLayer
from nnkit.numerics.types import Array, Indices

MOST_OUTPUTS = 10


class LikelihoodScore(NamedTuple):
    """Minus the log likelihood. Derivatives are by noise, by smoothness, then by metric terms."""

    loss: float
    #: The squared leave-one-out error, as a share of the variance, summed over blocks.
    error: float
    gradient: Array
    curvature: Array


class LikelihoodBlock:
    """Samples that are modelled jointly. Squared distance is a sum over `pairs` of axes."""

    def __init__(self, samples: LsqSamples, degree: int, pairs: tuple[Indices, Indices]) -> None:
        self.X = samples.points - samples.points.mean(axis=0)
        self.Q = orthonormal(trend_columns(self.X, degree))[0]
        Y = samples.values - self.Q @ (self.Q.T @ samples.values)
        # An output that the trend explains says nothing about the kernel.
        informative = np.sum(Y**2, axis=0) > 1e-24 * np.sum(samples.values**2, axis=0)
        self.Y = Y[:, informative][:, :MOST_OUTPUTS]
        sizes = np.linalg.norm(self.Y, axis=0)
        self.Y /= sizes  # against overflow; amplitude is profiled out
        self._repeats = float(samples.scatter.freedom.sum()) if samples.scatter else 0.0
        squares = (
            samples.scatter.squares.sum(axis=0) if samples.scatter else np.zeros(len(informative))
        )
        self._scatter = squares[informative][:MOST_OUTPUTS] / sizes**2
        self.noise = 1 / samples.weights
        self.freedom = len(self.X) - self.Q.shape[1]
        self._pairs = pairs
        products = self.X[:, pairs[0]] * self.X[:, pairs[1]]
        self._powers = np.column_stack([np.ones(len(self.X)), self.X, products])

    def score(self, kernel: RadialKernel, transform: Array, noise: float) -> LikelihoodScore:
        """Raises `LinAlgError` if the noise is too small for the arithmetic."""
        Z = self.X @ transform
        units = RadialLayer(kernel, Z)
        K, slopes = units.matrix(Z), units.matrix(Z, slopes=True)
        smoother = units.by_smoothness(Z)
        lower, _ = project(K, noise * self.noise, self.Q)
        determinant = log_determinant(lower)
        P = inverse_in_place(lower)
        P -= self.Q @ self.Q.T
        W = P @ self.Y
        misfit = np.einsum("ik,ik->k", self.Y, W)[:, None]
        if not (misfit > 0).all():
            raise np.linalg.LinAlgError("rounding errors dominate")
        # For each derivative D of K: the trace of P D, and D w as (output, sample, derivative).
        by_metric = self._by_pairs(P * slopes, np.ones((len(W), 1))).sum(axis=(0, 1))
        traces = np.append([P.diagonal() @ self.noise, np.vdot(P, smoother)], by_metric)
        pushes = [(self.noise[:, None] * W)[..., None], (smoother @ W)[..., None]]
        V = np.concatenate([*pushes, self._by_pairs(slopes, W)], axis=2).transpose(1, 0, 2)
        gains = np.einsum("ik,kip->kp", W, V) / misfit
        information = (V.transpose(0, 2, 1) @ (P @ V) / misfit[..., None]).sum(axis=0)
        left_out = W / np.maximum(P.diagonal(), 1e-100)[:, None]
        score = LikelihoodScore(
            float(self.freedom * np.log(misfit).sum() + len(misfit) * determinant) / 2,
            float(np.sum(left_out**2) / len(misfit)),
            (len(misfit) * traces - self.freedom * gains.sum(axis=0)) / 2,
            self.freedom * (information - gains.T @ gains) / 2,
        )
        return self._with_scatter(score, misfit[:, 0], gains, noise) if self._repeats else score

    def _with_scatter(
        self, score: LikelihoodScore, misfit: Array, gains: Array, noise: float
    ) -> LikelihoodScore:
        """Add the log likelihood ratio against one amplitude for both misfit and scatter."""
        n, m = self.freedom, self._repeats
        ratios = self._scatter / (noise * m) / (misfit / n)
        ratios, by_log = ratios[ratios > 1], gains[ratios > 1]
        by_log[:, 0] -= 1 / noise  # now the derivatives of each ratio's logarithm
        pulls = m * n * (ratios - 1) / (n + m * ratios)
        loss = (n + m) * np.log((n + m * ratios) / (n + m)) - m * np.log(ratios)
        return LikelihoodScore(
            score.loss + float(loss.sum()) / 2,
            score.error,
            score.gradient + pulls @ by_log / 2,
            score.curvature + m * n / (m + n) * by_log.T @ by_log / 2,
        )

    def _by_pairs(self, G: Array, W: Array) -> Array:
        """Sums over j of G[i, j] W[j, k] (x_i - x_j)[a] (x_i - x_j)[b], as (i, k, pair)."""
        (a, b), (n, d), X = self._pairs, self.X.shape, self.X[:, None]
        moments = G @ (W[:, :, None] * self._powers[:, None]).reshape(n, -1)
        moments = moments.reshape(n, W.shape[1], -1)
        total, first, second = moments[..., :1], moments[..., 1 : d + 1], moments[..., d + 1 :]
        return (X[..., b] * total - first[..., b]) * X[..., a] - X[..., b] * first[..., a] + second
