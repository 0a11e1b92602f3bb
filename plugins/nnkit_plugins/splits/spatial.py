"""Splits that hold out whole regions."""

import numpy as np
from numpy.random import Generator

from nnkit import param
from nnkit.contracts.splitter import Folds, SampleInfo, group_folds, need_at_least
from nnkit.numerics.spatial import NeighborIndex, farthest_points
from nnkit.numerics.types import Array, Indices
from nnkit_plugins.splits.rows import InFolds

BLOCKS_ACROSS = 8  # along the longest side of the data, unless a size is given
CANDIDATES = 30
QUANTILES = np.linspace(0.005, 0.995, 100)


class SpatialBlocks(InFolds):
    """Whole squares or cubes are tested together."""

    block_size: float | None = param(
        None, "The side of a block: km for lon/lat, else the coordinates' units.", gt=0
    )

    needs = ("places",)
    nests = True

    def split(self, samples: SampleInfo, rng: Generator) -> Folds:
        places = samples.places
        assert places is not None
        size = self.block_size or np.ptp(places, axis=0).max() / BLOCKS_ACROSS * (1 + 1e-9) or 1.0
        blocks = _numbered(np.floor((places - places.min(axis=0)) / size))
        return Folds(group_folds(blocks, self.folds, rng, "blocks"))


class MatchedToMap(InFolds):
    """Test rows are as far from the training rows as a map's points are from all the rows.

    This is k-fold nearest-neighbour distance matching. The sites are grouped into clusters of many
    sizes, down to single sites, and whole clusters are dealt to folds. The division whose
    distances have the least Wasserstein distance from the map's wins.
    """

    needs = ("places", "map_places")
    nests = True

    def split(self, samples: SampleInfo, rng: Generator) -> Folds:
        assert samples.places is not None and samples.map_places is not None
        _, firsts, site = np.unique(_numbered(samples.places), True, True)
        sites = samples.places[firsts]
        need_at_least(self.folds, len(sites), "sites")
        wanted = np.quantile(_nearest(sites, samples.map_places)[0], QUANTILES)
        centres = sites[farthest_points(sites, len(sites))]
        counts = np.geomspace(self.folds, len(sites), CANDIDATES).round().astype(int)
        divisions = (
            group_folds(_nearest(centres[:count], sites)[1], self.folds, rng, "sites")
            for count in np.unique(counts)
        )
        return Folds(min(divisions, key=lambda folds: _mismatch(sites, folds, wanted))[site])


def _numbered(points: Array) -> Indices:
    """A number that equal rows share. It is several times quicker than `np.unique` of rows."""
    numbers = np.zeros(len(points), np.intp)
    for along_axis in points.T:
        steps, step = np.unique(along_axis, return_inverse=True)
        numbers = np.unique(numbers * len(steps) + step, return_inverse=True)[1]
    return numbers


def _nearest(known: Array, points: Array) -> tuple[Array, Indices]:
    distances, rows = NeighborIndex(known).query(points, 1)
    return distances[:, 0], rows[:, 0]


def _mismatch(sites: Array, tested_in: Indices, wanted: Array) -> float:
    gaps = [_nearest(sites[train], sites[test])[0] for train, test in Folds(tested_in)]
    return np.abs(np.quantile(np.concatenate(gaps), QUANTILES) - wanted).mean()
