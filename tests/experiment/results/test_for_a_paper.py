from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import nnkit
from nnkit.experiment.results.friedman import FriedmanTest, friedman_tests


def ranking_of(scores):
    rows = pd.DataFrame(scores).rank(method="min").stack().rename_axis(["model", "data"])
    return rows.reset_index(name="rank").assign(metric="rmse")


def test_friedman_matches_scipy_with_ties_and_skips_an_unranked_model(rng):
    scores = (rng.random((4, 14)) + np.arange(4)[:, None] / 4).round(1)
    [test] = friedman_tests(ranking_of(np.vstack([scores, [np.nan] + [0] * 13])))
    assert (test.statistic, test.p_value) == pytest.approx(tuple(stats.friedmanchisquare(*scores)))
    assert test.critical_difference == pytest.approx(2.569 * np.sqrt(20 / (6 * 14)), abs=1e-3)


@pytest.mark.parametrize(("p_value", "groups"), [(0.01, [(0, 1), (1, 3)]), (0.2, [(0, 4)])])
def test_bars_join_what_cannot_be_told_apart(p_value, groups):
    ranks = pd.Series([1.2, 2.1, 2.9, 3.0, 4.9])
    assert FriedmanTest("regression", 9, ranks, 0, p_value, 1.0).groups == groups


def test_the_table_and_the_figures(table):
    data = [{"table": table, "target": name, "name": f"../{name}_1"} for name in "av"]
    config = {"data": data, "models": "knn", "report": False, "figures": ["svg", "PDF"]}
    trials = nnkit.run(config, "out").query("model == 'knn' and data == '../v_1'")
    mean, error = trials["rmse"].mean(), trials["rmse"].std() * np.sqrt(1 / 5 + 1 / 4)
    written = pd.read_csv("out/summary.csv", index_col="model").loc["knn"]
    assert written[["../v_1 rmse", "../v_1 standard_error"]].tolist() == pytest.approx(
        [mean, error]
    )
    assert f"**{mean:.3f} ± {error:.3f}**" in Path("out/summary.md").read_text("utf-8")
    latex = Path("out/summary.tex").read_text("ascii")
    assert rf"\textbf{{{mean:.3f} $\pm$ {error:.3f}}}" in latex and r"../v\_1" in latex
    assert "Friedman" in latex and "Friedman" in Path("out/ranking.md").read_text("utf-8")

    diagram = ElementTree.parse("out/figures/regression-critical-difference.svg")
    assert "knn (1.00)" in "".join(diagram.getroot().itertext())
    pdf = Path("out/figures/v-1-predicted-against-observed.pdf").read_bytes()
    assert pdf.startswith(b"%PDF") and b"Type3" not in pdf
    nnkit.run(config | {"figures": []}, "out")
    assert not Path("out/figures").exists() and list(Path("out/earlier").glob("*/figures/*.svg"))
