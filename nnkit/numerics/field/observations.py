"""A model's samples, kept for its field, and pooled where they are far denser than the signal."""

from typing import Any, NamedTuple, Self

import numpy as np

from nnkit.errors import InputError
from nnkit.numerics.field.readings import HEAVIEST, rounding_step
from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.spatial.ordering import spatial_order
from nnkit.numerics.spatial.sites import Sites, merge_groups
from nnkit.numerics.types import Array, Indices

LEAF = 8  # the shortest run that spatial order makes compact
FEWEST_CELLS = 1000  # fewer would save no time
# Chance gives neither one contrast of five deviations, nor twice the noise over a stretch.
LONE, SHARED, STRETCH = 25.0, 2.0, 32
FLANK = 6.0  # diagonals from a lone contrast stay unpooled: at 3, faint peaks lost a quarter more
TIED = 0.05  # of neighbours: with fewer ties, rounding is independent noise, which is learnt


class DraftRest(NamedTuple):
    """What a smooth first fit leaves of the values, and the size of its finest detail."""

    rest: Array
    detail: float


class GuideSamples(NamedTuple):
    """Distinct points with their values, as (points, outputs)."""

    points: Array
    values: Array
    #: As multiples of a typical row's, or None if all are that.
    weights: Array | None = None
    #: What each output was rounded to. It is None until they are pooled.
    steps: Array | None = None

    @classmethod
    def of(cls, sites: Sites) -> Self:
        """The sites, whose weights count against that of a typical row."""
        rows = np.bincount(sites.labels, minlength=len(sites.weights))
        if len(rows) == len(sites.labels) and not np.ptp(sites.weights):
            return cls(sites.points, sites.values)
        return cls(sites.points, sites.values, sites.weights / np.median(sites.weights / rows))

    @classmethod
    def restored(cls, state: dict[str, Any]) -> Self:
        """From `_asdict`, by way of a file that may be damaged."""
        points, values, weights, steps = found = cls(**state)
        shapes: list[tuple[Array, tuple[int, ...]]] = [
            (values, (len(points), values.shape[-1])),
            (points, (len(values), points.shape[-1])),
        ]
        shapes += [(weights, (len(points),))] if weights is not None else []
        shapes += [(steps, values.shape[1:])] if steps is not None else []
        if any(part.shape != shape or not np.isfinite(part).all() for part, shape in shapes):
            raise InputError("the model's samples do not fit together")
        return found

    @property
    def pooled_from(self) -> float:
        """How many samples these stand for, if most were pooled; or else infinity."""
        total = 0.0 if self.weights is None else float(self.weights.sum())
        return total if FEWEST_CELLS <= len(self.points) < total / 2 else np.inf

    def take(self, rows: Indices | slice) -> "GuideSamples":
        weights = None if self.weights is None else self.weights[rows]
        return GuideSamples(self.points[rows], self.values[rows], weights, self.steps)

    def pooled(self, in_order: bool = False, draft: DraftRest | None = None) -> "GuideSamples":
        """With neighbours that differ only by noise as one. No sample outweighs many others.

        `in_order` says that the points are in spatial order already, as a `draft` needs. Only
        what a draft leaves is averaged, so slopes need not keep neighbours apart.
        """
        if self.steps is not None:
            return self
        points, values, weights, _ = self if in_order else self.take(spatial_order(self.points))
        weights = np.ones(len(points)) if weights is None else weights
        weights = np.minimum(weights, HEAVIEST * np.median(weights))
        steps = np.array([_shared_rounding(column) for column in values.T])
        if len(points) < LEAF * FEWEST_CELLS:
            return GuideSamples(points, values, weights, steps)
        rest, detail = draft or (values, np.inf)
        cells = _cells(points, rest, weights, detail)
        centroids, means, totals, _ = merge_groups(points, rest, weights, cells)
        rows = _middles(points - centroids[cells], cells)
        return GuideSamples(points[rows], (values - rest)[rows] + means, totals, steps)


def _middles(offsets: Array, cells: Indices) -> Indices:
    """Each cell's sample nearest to its centroid, which itself may lie between two tracks."""
    squares = np.einsum("ij,ij->i", offsets, offsets)
    starts = np.flatnonzero(np.diff(cells, prepend=-1))
    rows = np.flatnonzero(squares == np.minimum.reduceat(squares, starts)[cells])
    return rows[np.searchsorted(rows, starts)]


def _shared_rounding(values: Array) -> float:
    """The rounding step, if neighbours share its error. Polynomials on lattices have one too."""
    ties = np.count_nonzero(values[1:] == values[:-1])
    return rounding_step(values) if ties > max(TIED * len(values), 1) else 0.0


def _cells(points: Array, values: Array, weights: Array, widest: float) -> Indices:
    """Labels of runs in spatial order, which double in length while their halves agree.

    None is wider than `widest`. The contrasts between halves are Haar's wavelet coefficients.
    Those between nearest neighbours show the noise.
    """
    size, spread = len(points), np.ptp(values, axis=0)
    means = (values - values[0]) / np.where(spread > 0, spread, 1)
    whole, noise = np.ones(size // LEAF, bool), nearest_contrasts(points, means, weights)
    inner, peaks = np.zeros((2, *noise.shape))
    while len(means) > len(whole):  # the order within a leaf is arbitrary
        contrasts, means, weights = _halved(means, weights)
        within = contrasts[: len(contrasts) // len(whole) * len(whole)]
        within = within.reshape(len(whole), -1, values.shape[1])
        inner, peaks = (
            inner + within.sum(axis=1) / (LEAF - 1),
            np.maximum(peaks, within.max(axis=1)),
        )
    whole &= (_around(inner, STRETCH) <= SHARED * _around(noise, STRETCH)).all(axis=1)
    runs, length, summits = np.ones(size, np.intp), LEAF, None
    starts = LEAF * np.arange(len(whole))
    low, high = (
        bound.reduceat(points[: LEAF * len(whole)], starts) for bound in (np.minimum, np.maximum)
    )
    while length * FEWEST_CELLS <= size and whole.any():
        # A signal shows sooner one level up, so a run is pooled only if that level is quiet.
        contrasts, means, weights = _halved(means, weights)
        end = 2 * len(contrasts)
        noise = (noise[:end:2] + noise[1:end:2]) / 2
        usual = _around(noise, STRETCH)
        lone = np.maximum(contrasts, np.maximum(peaks[:end:2], peaks[1:end:2])) > LONE * usual
        loud = lone | (_around(contrasts, STRETCH) > SHARED * usual)
        middles, diagonals = (low + high) / 2, np.linalg.norm(high - low, axis=1)
        whole &= diagonals <= widest
        if length == LEAF and lone.any():
            summits = NeighborIndex(middles[:end][lone.any(axis=1).repeat(2)])
        if summits:  # a peak's foot passes for noise, and among heavy cells so does the peak
            whole &= summits.query(middles, 1)[0][:, 0] > FLANK * diagonals
        whole = whole[:end] & ~loud.any(axis=1).repeat(2)
        runs[: end * length].reshape(end, length)[whole, 1:] = 0
        whole, peaks, length = whole[::2] & whole[1::2], contrasts, 2 * length
        low, high = np.minimum(low[:end:2], low[1:end:2]), np.maximum(high[:end:2], high[1:end:2])
    return runs.cumsum() - 1


def nearest_contrasts(points: Array, values: Array, weights: Array) -> Array:
    """For each leaf, the mean squared contrast of its samples with their nearest in it."""
    leaves = points[: len(points) // LEAF * LEAF].reshape(-1, LEAF, points.shape[1])
    leaves, places = leaves.T.copy(), np.arange(LEAF)
    starts, total = LEAF * np.arange(leaves.shape[2]), np.zeros((leaves.shape[2], values.shape[1]))
    for place in places[::2]:  # half of them are enough
        squares = np.square(leaves - leaves[:, place, None]).sum(axis=0)
        squares[place] = np.inf
        one, other = starts + place, starts + squares.argmin(axis=0)
        total += (values[one] - values[other]) ** 2 / (1 / weights[one] + 1 / weights[other])[
            :, None
        ]
    return total / len(places[::2])


def _halved(means: Array, weights: Array) -> tuple[Array, Array, Array]:
    """For each pair of runs: their squared contrast at unit weight, their mean and their weight."""
    end = len(means) // 2 * 2
    totals = weights[:end:2] + weights[1:end:2]
    share, change = (weights[1:end:2] / totals)[:, None], means[1:end:2] - means[:end:2]
    return change**2 * share * weights[:end:2, None], means[:end:2] + share * change, totals


def _around(contrasts: Array, stretch: int) -> Array:
    """For each row, the mean over its stretch of rows. The last stretch takes what is left."""
    starts = np.arange(0, max(len(contrasts) - stretch + 1, 1), stretch)
    counts = np.diff(starts, append=len(contrasts))
    return (np.add.reduceat(contrasts, starts) / counts[:, None]).repeat(counts, axis=0)
