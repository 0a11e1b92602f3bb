import numpy as np
import pytest
from scipy.spatial import KDTree

from nnkit import host
from nnkit.contracts.splitter import SampleInfo
from nnkit.experiment.config.sections import Split
from nnkit.experiment.data.splits import divide
from nnkit.testing import check_split


@pytest.mark.parametrize("name", [plugin.name for plugin in host.plugins("split")])
def test_conformance(name):
    check_split(name, {"test_rows": [[0, 1], [1, 2]]} if name == "supplied" else {})


@pytest.mark.parametrize("clustered", [True, False])
def test_matched_folds_test_at_the_maps_distances(rng, clustered):
    towns = rng.random((15, 2)).repeat(20, axis=0) + rng.normal(0, 0.005, (300, 2))
    places, points = towns if clustered else rng.random((300, 2)), rng.random((2000, 2))
    samples = SampleInfo(np.arange(300), np.arange(300) + 1, places=places, map_places=points)

    def distance_ratio(method):
        folds = divide(Split(method=method), samples, 0)
        gaps = [KDTree(places[train]).query(places[test])[0] for train, test in folds]
        return np.concatenate(gaps).mean() / KDTree(places).query(points)[0].mean()

    assert 0.75 < distance_ratio("matched") < 1.3
    assert (distance_ratio("kfold") < 0.1) == clustered
