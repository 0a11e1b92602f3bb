"""Whether a model that measures distances should rescale its inputs."""

import numpy as np

from nnkit.numerics.spatial.neighbors import NeighborIndex
from nnkit.numerics.spatial.sites import distinct_sites
from nnkit.numerics.standardize import divisors, spreads_differ
from nnkit.numerics.threads import map_blocks
from nnkit.numerics.types import Array, Indices, InputScaling

#: A column this much wider than the median one hides the rest of a table from any distance.
DOMINANT_SPREAD = 10.0
MAP_COLUMNS = 3
TRIAL_ROWS, TRIAL_NEIGHBORS = 2000, 3
FARTHEST = 1e150
BLOCK_VALUES = 1 << 16


def axis_scales(X: Array, Y: Array, scaling: InputScaling) -> Array:
    """What to divide each column of X by: all ones, or its standard deviations."""
    ones = np.ones(X.shape[1])
    if scaling == "none":
        return ones
    spreads = _spreads(X)
    varying, scales = spreads[spreads > 0], divisors(spreads)
    if scaling == "standard":
        return scales
    if not spreads_differ(spreads, inclusive=True):
        return ones
    is_table = len(varying) > MAP_COLUMNS
    if is_table and varying.max() > DOMINANT_SPREAD * np.quantile(varying, 0.5, method="lower"):
        return scales
    # A table is scaled unless that does harm. What may be a map is scaled only on clear evidence.
    needed = 1 if varying.max() > 100 * varying.min() else 2
    if is_table:
        needed = -1
    return scales if _evidence_for(scales, X, Y) > needed else ones


def distance_scales(X: Array, Y: Array, scaling: InputScaling) -> Array:
    """`axis_scales`, with a common factor for inputs so tiny that their squares would vanish."""
    scales = axis_scales(X, Y, scaling)
    magnitude = float(max(X.max(), -X.min())) / float(scales.min())
    return scales * magnitude if 0 < magnitude < 1e-100 else scales


def rescaled(X: Array, scales: Array) -> Array:
    """X over the scales, held to where squared distances stay finite."""
    reach = np.minimum(scales, 1) * FARTHEST
    return np.minimum(np.maximum(X, -reach), reach) / scales


def _spreads(X: Array) -> Array:
    """The columns' standard deviations; zero where they vary only by rounding."""

    def moments(start: int, stop: int) -> Array:
        columns = np.subtract(X[start:stop].T, X[0, :, None], order="C")
        squares = np.einsum("ij,ij->i", columns, columns)
        return np.array([columns.sum(axis=1), squares]) / len(X)

    mean, square = np.sum(map_blocks(moments, len(X), max(BLOCK_VALUES // X.shape[1], 64)), axis=0)
    spreads = np.sqrt(np.maximum(square - mean**2, 0))
    for column in np.flatnonzero((spreads < 1e-140) & (mean != 0)):  # the squares underflowed
        spreads[column] = (X[:, column] * 1e150).std() / 1e150
    return np.where(spreads > 1e-14 * np.abs(X[0]), spreads, 0)


def _evidence_for(scales: Array, X: Array, Y: Array) -> float:
    """By how many standard errors scaling improves the predictions of nearest neighbours."""
    rows = _trial_rows(X, Y)
    X, Y, *_ = distinct_sites(X[rows], Y[rows], None)
    if len(X) <= TRIAL_NEIGHBORS:
        return 0.0
    Y = (Y - Y.mean(axis=0)) / np.maximum(Y.std(axis=0), np.finfo(float).tiny ** 0.5)
    gains = _neighbor_errors(X / np.ptp(X), Y) - _neighbor_errors(X / scales, Y)
    return float(gains.mean() * len(gains) ** 0.5 / max(gains.std(), 1e-12))


def _trial_rows(X: Array, Y: Array) -> Indices:
    """A sample chosen by a hash of each row, so that their order does not matter."""
    if len(X) <= TRIAL_ROWS:
        return np.arange(len(X))
    hashes = np.zeros(len(X), np.uint64)
    for table in X, Y:
        odd = np.random.default_rng(0).integers(2**63, size=table.shape[1], dtype=np.uint64) | 1
        hashes += np.asarray(table, np.float64).view(np.uint64) @ odd
        hashes ^= hashes >> 32
        hashes *= 0x9E3779B97F4A7C15
    return hashes.argpartition(TRIAL_ROWS)[:TRIAL_ROWS]


def _neighbor_errors(X: Array, Y: Array) -> Array:
    """The distance from each sample's values to the mean of its nearest others'."""
    _, nearest = NeighborIndex(X).query(X, TRIAL_NEIGHBORS + 1)
    return np.linalg.norm(Y[nearest[:, 1:]].mean(axis=1) - Y, axis=1)
