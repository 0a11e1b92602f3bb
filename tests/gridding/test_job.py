import pandas as pd

from nnkit.gridding import GridSettings, job


def test_a_job_gives_the_same_each_time_that_it_runs(stations):
    stations.loc[60] = 3, 46, 95
    prepared = job.prepare(GridSettings(value="value", resolution=1), {"file": stations})
    first, second = prepared.run(), prepared.run()
    assert first.findings["value"].tolist() == [95]
    pd.testing.assert_frame_equal(first.findings, second.findings)
