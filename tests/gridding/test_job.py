import pandas as pd
import pytest

import nnkit
from nnkit.gridding import GridSettings, job


def test_a_job_gives_the_same_each_time_that_it_runs(stations):
    stations.loc[60] = 3, 46, 95
    prepared = job.prepare(GridSettings(value="value", resolution=1), {"file": stations})
    first, second = prepared.run(), prepared.run()
    assert first.findings["value"].tolist() == [95]
    pd.testing.assert_frame_equal(first.findings, second.findings)


def test_a_result_that_is_too_large_is_refused_before_its_grid_is_covered(stations, monkeypatch):
    monkeypatch.setattr("nnkit.gridding.targets.scene.cover", None)
    table = pd.concat(stations.assign(time=step) for step in range(100))
    with pytest.raises(nnkit.InputError, match="rows of CSV"):
        nnkit.grid(table, value="value", resolution=0.004, output="cube.csv")
