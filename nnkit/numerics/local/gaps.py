"""How much of a box each of its patch's nodes stands for.

The likelihood counts every node alike, so a cluster chooses a kernel that swings in the gaps beside
it. Leave-one-out errors, each weighted by the room around its node, speak for the whole box,
unless its gaps are much deeper than those that leaving out a node makes.

Boxes are (boxes, 2, dims), and their nodes (boxes, size, dims).
"""

from functools import cache
from typing import NamedTuple, Self

import numpy as np

from nnkit.numerics.spatial.sites import spread_rows
from nnkit.numerics.types import Array, Indices

PROBES = 48


def volumes(boxes: Array) -> Array:
    """In any one unit, and without the axes along which all are flat."""
    sides = boxes[:, 1] - boxes[:, 0]
    longest = sides.max(axis=0)
    return np.asarray((sides[:, longest > 0] / longest[longest > 0]).prod(axis=1))


def largest(sizes: Array, count: int) -> Indices:
    """The rows of so many of the largest sizes. Rounding does not break a tie."""
    return np.argsort(-sizes.astype(np.float32), kind="stable")[:count]


def enclosed(boxes: Array, points: Array) -> np.ndarray:
    """Marks the boxes on a map whose middles have points on all sides: no half plane is empty."""
    offsets = points[spread_rows(len(points), 1024)] - boxes.mean(axis=1, keepdims=True)
    angles = np.sort(np.arctan2(offsets[..., 0], offsets[..., 1]))
    return np.asarray(np.diff(angles, append=angles[:, :1] + 2 * np.pi).max(axis=1) < np.pi)


class Stakes(NamedTuple):
    """What the leave-one-out errors of some boxes' nodes count for."""

    #: (boxes, size): the share of the box that is nearest to each node.
    shares: Array
    #: How many times farther a box's points are from those nodes than their own neighbours are.
    depths: Array

    @classmethod
    def of(cls, nodes: Array, boxes: Array) -> Self:
        count, size, dims = nodes.shape
        nodes = nodes - boxes.mean(axis=1, keepdims=True)
        squares = _squares((boxes[:, 1:] - boxes[:, :1]) * _spread(dims), nodes)
        nearest = squares.argmin(axis=2) + size * np.arange(count)[:, None]
        shares = np.bincount(nearest.ravel(), minlength=count * size).reshape(count, size) / PROBES
        among = _squares(nodes, nodes) + np.diag(np.full(size, np.inf))
        gaps, spacings = (np.sqrt(table.min(axis=2).clip(1e-300)) for table in (squares, among))
        return cls(shares, gaps.mean(axis=1) / (shares * spacings).sum(axis=1))


def _squares(one: Array, other: Array) -> Array:
    squares = one @ (-2 * other.transpose(0, 2, 1))
    squares += np.square(one).sum(axis=2)[:, :, None]
    squares += np.square(other).sum(axis=2)[:, None]
    return np.asarray(squares)


@cache
def _spread(dims: int) -> Array:
    """Evenly spread points in a unit cube about 0, by powers of a generalised golden ratio."""
    ratio = 2.0
    for _ in range(30):
        ratio = (1 + ratio) ** (1 / (dims + 1))
    return (0.5 + np.arange(1, PROBES + 1)[:, None] / ratio ** np.arange(1, dims + 1)) % 1 - 0.5
