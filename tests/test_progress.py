"""Progress on long work."""

import subprocess
import sys

from nnkit import progress


def test_slow_work_is_logged_without_a_terminal(monkeypatch, caplog):
    monkeypatch.setattr(progress, "QUIET_SECONDS", -1)
    monkeypatch.setattr(progress, "LOG_SECONDS", -1)
    token = progress.enabled.set(True)
    with caplog.at_level("INFO", "nnkit"):
        assert list(progress.track("abc", "Work", 3)) == ["a", "b", "c"]
    progress.enabled.reset(token)
    assert caplog.messages == ["Work: 1 of 3", "Work: 2 of 3"]


def test_a_small_job_loads_no_library_that_it_does_not_use(tmp_path):
    (tmp_path / "in.csv").write_text("lon,lat,v\n0,0,1\n1,1,2\n2,0,4\n")
    job = "-X importtime -m nnkit grid in.csv --value v --resolution 1 -o out.nc"
    done = subprocess.run(
        [sys.executable, *job.split()], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "pandas" in loaded
    assert not loaded & {"rich", "shapely", "metar", "PIL", "contourpy", "matplotlib", "xarray"}
