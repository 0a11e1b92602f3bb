"""SciPy's own tests of the two calls, run from its installed package against ours."""

import subprocess
import sys
from xml.etree import ElementTree

RUN = """
import sys, pytest, nnkit.interpolate

class Swap:
    def pytest_collection_modifyitems(self, items):
        for item in items:
            name = "griddata" if hasattr(item.module, "griddata") else "RBFInterpolator"
            assert hasattr(item.module, name)
            setattr(item.module, name, getattr(nnkit.interpolate, name))

sys.exit(pytest.main(sys.argv[1:], [Swap()]))
"""
# SciPy 1.18's test_singular wants the default to refuse repeated nodes. Ours takes their mean.
CHOSEN = "(TestRBFInterpolator or TestGriddata) and not test_singular"
MODULES = ["scipy.interpolate.tests.test_rbfinterp", "scipy.interpolate.tests.test_ndgriddata"]


def test_scipy_s_tests_pass_against_ours(tmp_path):
    options = ["-q", "-p", "no:cacheprovider", "--junitxml=report.xml", "--pyargs", *MODULES]
    command = [sys.executable, "-c", RUN, "-k", CHOSEN, *options]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 0, run.stdout + run.stderr
    counts = ElementTree.parse(tmp_path / "report.xml").find("testsuite").attrib
    assert int(counts["tests"]) > 100
    assert counts["skipped"] == "0"
