"""Where samples lie, and who neighbours whom: all of a fit that does not depend on the values."""

from copy import copy
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csr_array

from nnkit.numerics.field.hierarchy import Hierarchy, Neighbours, as_matrix
from nnkit.numerics.field.inducing import inducing_points
from nnkit.numerics.types import Array, Indices

# A system costs their cube, so the fewest go where most systems are solved.
TERM_NEIGHBOURS, PRIOR_NEIGHBOURS, TARGET_NEIGHBOURS = 16, 24, 32
# Local settings vary more slowly than the field.
SAMPLES_PER_KNOT, FEWEST_KNOTS, KNOTS_PER_TARGET = 4, 40, 4
MOST_KNOTS = 32_000  # fewer would blur the peaks on any map that is not thinned
FILLED = 0.35  # of the area that the first few samples cover: half of a random set reach that
CLASS_WIDTH = 0.25  # in the logarithm of a squared distance
FARTHEST = 1e50  # its fourth power is still finite
LIFT = 1 / 24  # a third of the way through a cell


class Frame(NamedTuple):
    """Turns inputs into places: coordinates no more than 1/2 apart, followed by covariates."""

    origin: Array
    #: (inputs, dims + covariates)
    matrix: Array
    dims: int

    @classmethod
    def around(cls, X: Array, axes: Array | None = None, covariates: Array | None = None) -> Self:
        """With `X @ axes` as the coordinates, and `X @ covariates` as further predictors."""
        axes = np.eye(X.shape[1]) if axes is None else axes
        inputs = np.ascontiguousarray(X.T)  # along rows, extremes are found far sooner
        origin = inputs.min(axis=1) / 2 + inputs.max(axis=1) / 2
        sides = np.ptp(axes.T @ (inputs - origin[:, None]), axis=1)
        longest = sides.max() or 1.0
        columns = [axes / longest / (2 * np.linalg.norm(sides / longest) or 1)]
        if covariates is not None:
            spreads = ((X - origin) @ covariates).std(axis=0)
            columns.append(covariates / np.where(spreads > 0, spreads, np.inf))
        # A sheet through the origin would lie on the border of cells, at every size.
        lifts = LIFT * (sides < longest / 20) * (sides > 0)
        return cls(origin - lifts @ np.linalg.pinv(columns[0]), np.hstack(columns), axes.shape[1])

    def __call__(self, X: Array) -> Array:
        offsets = np.subtract(X.T, self.origin[:, None], order="C")
        places = np.einsum("jk,ji->ki", self.matrix, offsets).clip(-FARTHEST, FARTHEST)
        return np.ascontiguousarray(places.T)


class Layout:
    """Samples in farthest-point order. The first of them are knots, which hold local settings."""

    def __init__(self, places: Array, gaps: Array, dims: int) -> None:
        self.places, self.dims, self.size = places, dims, len(places)
        self.hierarchy = Hierarchy(np.ascontiguousarray(places[:, :dims]), gaps)
        knots = self.size // SAMPLES_PER_KNOT
        while knots > MOST_KNOTS:
            knots //= 2
        self.knot_count = min(max(knots, FEWEST_KNOTS), self.size)

    @classmethod
    def of(cls, places: Array, dims: int) -> tuple[Self, Indices]:
        """The layout of distinct places, and their rows in its order."""
        hierarchy, order = Hierarchy.of(np.ascontiguousarray(places[:, :dims]))
        return cls(places[order], hierarchy.gaps, dims), order

    def ignoring(self, columns: list[int]) -> "Layout":
        """With the same order and neighbours, but these columns of the places at zero."""
        layout = copy(self)
        layout.places = self.places * ~np.isin(np.arange(self.places.shape[1]), columns)
        return layout

    @cached_property
    def knots(self) -> Hierarchy:
        """An early one has a wide gap, but among dense samples it knows only its own surroundings.

        So its reach, which stands for its gap here, also grows with the distance to its neighbours.
        """
        first = self.hierarchy.first(self.knot_count)
        return Hierarchy(first.points, np.sqrt(first.gaps * self.rooms[: first.size]))

    @cached_property
    def rooms(self) -> Array:
        """Each sample's squared distance to the last of its neighbours."""
        return self.others.scores[:, -1].clip(1e-100, 1e100)

    @cached_property
    def _inducing(self) -> tuple[Array, Array]:
        return inducing_points(self.places, self.hierarchy)

    @cached_property
    def inducing(self) -> Hierarchy:
        places, gaps = self._inducing
        return Hierarchy(np.ascontiguousarray(places[:, : self.dims]), gaps)

    @cached_property
    def support_places(self) -> Array:
        """Where the field is solved for: at the samples, and then at the inducing points."""
        return np.vstack([self.places, self._inducing[0]])

    @cached_property
    def support(self) -> Hierarchy:
        """Of those places."""
        gaps = np.append(self.hierarchy.gaps, self._inducing[1])
        points = np.ascontiguousarray(self.support_places[:, : self.dims])
        return self.hierarchy if len(gaps) == self.size else Hierarchy(points, gaps)

    def earlier(self, rows: Indices) -> Indices:
        """For each of these points of the support, the nearest of those before it."""
        if 2 * len(rows) < self.size:
            return self.support.earlier(rows, self._at_most(PRIOR_NEIGHBOURS)).rows
        return self._all_earlier[rows]

    @cached_property
    def _all_earlier(self) -> Indices:
        return self.support.earlier(slice(None), self._at_most(PRIOR_NEIGHBOURS)).rows

    @cached_property
    def shores(self) -> Indices:
        """For each inducing point, the samples around it."""
        return self.hierarchy.around(self.inducing.points, self._at_most(TARGET_NEIGHBOURS)).rows

    @cached_property
    def others(self) -> Neighbours:
        """For each sample, the nearest others."""
        return self.hierarchy.nearest(self.hierarchy.points, self._at_most(TERM_NEIGHBOURS), 0.0)

    @cached_property
    def spacing(self) -> float:
        """The least gap at which the samples still fill the map."""
        falling = np.sort(self.hierarchy.gaps)[::-1]
        covered = np.arange(self.size) * falling ** min(self.dims, 2)
        return float(falling[covered >= FILLED * np.median(covered[1 : TERM_NEIGHBOURS + 1])][-1])

    @cached_property
    def areas(self) -> Array:
        """How much each sample counts on a map: 1, or less within a city or along a track."""
        return np.minimum(self.hierarchy.gaps / self.spacing, 1) ** min(self.dims, 2)

    @cached_property
    def effective_size(self) -> float:
        """As many evenly spread samples would say as much of the map."""
        return float(self.areas.sum())

    @cached_property
    def spacings(self) -> tuple[Indices, Array]:
        """Each sample's class by the distance to its neighbours, and how alike the classes are."""
        logs = np.log(self.rooms)
        classes = ((logs - logs.min()) / CLASS_WIDTH + 0.5).astype(np.intp)
        middles = CLASS_WIDTH * np.arange(classes.max() + 1)
        return classes, np.exp(np.subtract.outer(middles, middles) ** 2 / -2)

    @cached_property
    def pools(self) -> tuple[Indices, csr_array]:
        """The samples that count towards the knots' settings, and how much towards each."""
        rows, shares = self.hierarchy.around(self.knots.points, TARGET_NEIGHBOURS + 1).inner()
        # A steep fall, or a dense, quiet area would speak for a sparse, rough one beside it.
        says, used = np.square((1 - shares) ** 2) * (rows > 0), np.zeros(self.size, bool)
        used[rows[rows > 0]] = True  # the first sample has no term
        return np.flatnonzero(used), as_matrix(says, used.cumsum()[rows] - 1, used.sum())

    @cached_property
    def from_knots(self) -> csr_array:
        """To the support."""
        return self.blend_knots(self.support_places)

    def blend_knots(self, places: Array) -> csr_array:
        """The matrix that interpolates from the knots to these places, continuously."""
        rows, shares = self.knots.around(places[:, : self.dims], KNOTS_PER_TARGET + 1).inner()
        weights = (1 - shares) ** 2 + 1e-30
        return as_matrix(weights / weights.sum(axis=1, keepdims=True), rows, self.knots.size)

    def _at_most(self, neighbours: int) -> int:
        return max(min(neighbours, self.size - 1), 1)
