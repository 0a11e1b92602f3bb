"""Chooses a kernel, its metric and the noise: the most probable ones, under weak priors."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from nnkit.numerics.lsq.cholesky import SMALL, threads_for
from nnkit.numerics.lsq.design import Samples
from nnkit.numerics.lsq.likelihood import Block, Score
from nnkit.numerics.radial import Kernel
from nnkit.numerics.types import Array, Indices

NOISE_FLOOR = 1e-13  # of the kernel's amplitude: about what a Cholesky factor can resolve
MOST_STEPS, LONGEST_STEP = 40, 2.5
SMOOTH, EVIDENCE = 1.3, 3.0  # smoother kernels are tried past SMOOTH, and must gain EVIDENCE
# Priors, on logarithms: of the noise, of the odds of a smooth Matern, and of 1 / width^2.
NOISE_PRIOR, SMOOTHNESS_PRIOR = (-4.5, 5.0), (1.0, 2.0)
OVERALL_SPREAD, AXIS_SPREAD, MAP_SPREAD = 3.0, 2.5, 0.5


class Settings(NamedTuple):
    kernel: Kernel
    #: r = |(x - centre) @ transform|.
    transform: Array
    noise: float


@dataclass
class Search:
    """What is given, and what is to be found."""

    start: Settings
    degree: int
    free_kernel: bool
    free_smoothness: bool
    free_width: bool
    free_noise: bool
    #: Whether each axis has a width of its own.
    per_axis: bool
    #: The leading axes that form a map: their widths stay alike, and their ellipse may turn.
    map_axes: int

    def run(self, samples: Samples, rng: np.random.Generator) -> Settings:
        if not (self.free_kernel or self.free_smoothness or self.free_width or self.free_noise):
            return self.start
        self._lay_out(float(samples.weights.mean()))
        with threads_for(SMALL):
            self._blocks = self._cut(samples.moved(samples.points @ self.start.transform), rng)
            if not self._blocks:
                return self.start._replace(noise=self._settings(self._prior, False).noise)
            return self._best_kernel()

    def _lay_out(self, typical_weight: float) -> None:
        """The variables: noise, smoothness, then the entries of the metric's logarithm."""
        d, m = len(self.start.transform), self.map_axes
        turning = [(a, b) for a in range(m * self.per_axis) for b in range(a)]
        pairs = [(a, a) for a in range(d)] + turning if self.free_width and self.per_axis else []
        first, second = np.array(pairs or [(a, a) for a in range(d)], np.intp).T
        self._pairs = first, second
        self._bases = np.zeros((len(pairs) + 1, d, d))
        self._bases[0] = np.eye(d)
        for basis, (a, b) in zip(self._bases[1:], pairs, strict=True):
            basis[a, b] = basis[b, a] = 1
        own = [MAP_SPREAD * (1.4 if a == b else 1) if a < m else AXIS_SPREAD for a, b in pairs]
        self._precision = (
            np.array([NOISE_PRIOR[1], SMOOTHNESS_PRIOR[1], OVERALL_SPREAD, *own]) ** -2
        )
        self._prior = np.array([NOISE_PRIOR[0], SMOOTHNESS_PRIOR[0], *[0.0] * len(self._bases)])
        self._weight, self._kernel = typical_weight, self.start.kernel

    def _cut(self, samples: Samples, rng: np.random.Generator) -> list[Block]:
        """All samples together if they are few; else compact blocks, and one from everywhere."""
        parts = [samples]
        if len(samples.points) > SMALL:
            size, most = (128, 24) if samples.points.shape[1] <= 4 else (SMALL, 3)
            boxes = _boxes(samples.points, np.arange(len(samples.points)), size, most, rng)
            parts = [samples.at_most(size, rng), *map(samples.take, boxes)]
        blocks = [Block(part, self.degree, self._pairs) for part in parts]
        return [block for block in blocks if block.Y.size]

    def _best_kernel(self) -> Settings:
        loss, x = self._descend(self._prior, self.free_smoothness)
        best = self._settings(x, self.free_smoothness)
        smoother = [Kernel("matern", 2.5)] * self.free_smoothness
        smoother += [Kernel("gaussian")] * self.free_kernel
        for self._kernel in smoother if best.kernel.smoothness > SMOOTH else []:
            x = x + np.eye(len(x))[2] * (self.free_width and LONGEST_STEP / 2)  # they are narrower
            rival, x = self._descend(x, False)
            if rival < loss - EVIDENCE:
                loss, best = rival, self._settings(x, False)
        return best

    def _descend(self, x: Array, blend: bool) -> tuple[float, Array]:
        """Damped Newton steps."""
        free = np.array([self.free_noise, blend, *[self.free_width] * len(self._bases)])
        enough = 0.03 * len(self._blocks)
        now, reach = self._score(x, blend, free), LONGEST_STEP
        for _ in range(MOST_STEPS if free.any() and np.isfinite(now.loss) else 0):
            step = np.zeros(len(x))
            step[free] = _newton_step(now, reach)
            if -now.gradient @ step[free] < 2 * enough:
                break
            trial = self._score(x + step, blend, free)
            if trial.loss < now.loss:
                x, now, reach = x + step, trial, min(2 * reach, LONGEST_STEP)
            else:
                reach = float(np.abs(step).max()) / 3
        return now.loss, x

    def _settings(self, x: Array, blend: bool) -> Settings:
        kernel, (_, transform, noise) = self._kernel, self.start
        if self.free_noise:
            noise = self._weight * (NOISE_FLOOR + float(np.exp(x[0])))
        if self.free_width:
            transform = transform @ self._metric(x)[0]
        if blend:
            kernel = Kernel("matern", 0.5 + float(1 / (1 + np.exp(-x[1]))))
        return Settings(kernel, transform, noise)

    def _metric(self, x: Array) -> tuple[Array, Array]:
        """The square root of the metric, and the metric's derivatives by each variable."""
        logs, axes = np.linalg.eigh(np.einsum("p,pab->ab", x[2:], self._bases))
        roots, gaps = np.exp(logs / 2), np.abs(logs[:, None] - logs) / 2 + 1e-9
        rates = roots[:, None] * roots * np.sinh(gaps) / gaps
        return (axes * roots) @ axes.T, axes @ (axes.T @ self._bases @ axes * rates) @ axes.T

    def _score(self, x: Array, blend: bool, free: np.ndarray) -> Score:
        """Minus the log posterior, with derivatives by the free variables."""
        root, rates = self._metric(x)
        share = 1 / (1 + np.exp(-x[1]))
        kernel = Kernel("matern", 0.5 + share) if blend else self._kernel
        excess = self._weight * np.exp(x[0])
        noise = (excess if self.free_noise else self.start.noise) + self._weight * NOISE_FLOOR
        try:
            scores = [block.score(kernel, root, noise) for block in self._blocks]
        except np.linalg.LinAlgError:
            return Score(np.inf, x, x)
        loss, gradient, curvature = (np.sum(terms, axis=0) for terms in zip(*scores, strict=True))
        a, b = self._pairs
        chain = np.zeros((len(x), len(gradient)))
        chain[0, 0], chain[1, 1] = excess, share * (1 - share)
        chain[2:, 2:] = rates[:, a, b] * np.where(a == b, 1, 2)
        chain, precision, offset = chain[free], self._precision[free], (x - self._prior)[free]
        return Score(
            loss + precision @ offset**2 / 2,
            chain @ gradient + precision * offset,
            chain @ curvature @ chain.T + np.diag(precision),
        )


def _newton_step(now: Score, reach: float) -> Array:
    """The least damped step that moves no variable by more than `reach`."""
    sizes, axes = np.linalg.eigh(now.curvature)
    damping = np.concatenate(
        [[1e-9], np.abs(now.gradient).sum() / reach * 0.7 ** np.arange(20)[::-1]]
    )
    steps = -(now.gradient @ axes / (np.abs(sizes) + damping[:, None])) @ axes.T
    return steps[np.argmax(np.abs(steps).max(axis=1) <= reach)]


def _boxes(
    X: Array, rows: Indices, size: int, most: int, rng: np.random.Generator
) -> list[Indices]:
    """At most `most` compact groups of about `size` rows, from all parts of the data."""
    count = -(-len(rows) // size)
    if count == 1 or not most:
        return [rows] * bool(most)
    points = X[rows]
    cut = len(rows) * (count // 2) // count
    order = rows[np.argpartition(points[:, points.var(axis=0).argmax()], cut)]
    first = int(most * cut / len(rows) + rng.random()) if most < count else count // 2
    return _boxes(X, order[:cut], size, first, rng) + _boxes(
        X, order[cut:], size, most - first, rng
    )
