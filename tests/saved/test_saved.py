"""Model files of every release open, and predict what they did. make.py writes them."""

import json
from pathlib import Path

import pandas as pd
import pytest

import nnkit
from nnkit.fitting import predict_table

HERE = Path(__file__).parent
FILES = sorted(HERE.glob("*/*.nnkit"))


def test_this_release_has_its_files():
    expected = json.loads((HERE / nnkit.__version__ / "expected.json").read_text())
    assert {HERE / nnkit.__version__ / f"{name}.nnkit" for name in expected} <= set(FILES)


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_opens_and_predicts_the_same(path):
    expected = pd.DataFrame(json.loads(path.with_name("expected.json").read_text())[path.stem])
    found = predict_table(nnkit.load(path), expected[["x1", "x2"]])
    pd.testing.assert_frame_equal(found, expected, check_dtype=False, rtol=0, atol=1e-6)
