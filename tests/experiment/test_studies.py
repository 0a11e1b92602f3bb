"""Runs each study in configs/ at a small size."""

from pathlib import Path

import pytest

import nnkit

CONFIGS = Path(__file__).parents[2] / "configs"
FEW = {"seeds": 1, "split.folds": 2, "report": False}
SHORT_MLP = {"models.mlp.parameters.max_iter": 30}


def samples(count, *positions):
    return {f"data.{position}.options.samples": count for position in positions}


#: For each study: its overrides, and (data set, better model, worse model) from what it shows.
STUDIES = {
    "two-phase": (
        {"data.0.sweep.samples": [60, 120], "models.1.parameters.n_centers": 15},
        ("huan (samples=120)", "two-phase (q=0.9)", "two-phase (q=0.5)"),
    ),
    "levels": (
        {"data.0.sweep.samples": [100, 200]} | samples(200, 1),
        ("Franke, clustered nodes", "several levels", "one level"),
    ),
    "stations": (SHORT_MLP, ("temperature", "rbf-lsq", "baseline: mean")),
    "classification": (samples(120, 0, 1, 2) | SHORT_MLP, ("spirals", "knn", "perceptron")),
    "series": (
        {f"data.{position}.options.steps": 250 for position in (1, 2)}
        | {"data.plant.options": {"train_steps": 300, "test_steps": 100}}
        | SHORT_MLP,
        ("plant", "rfnn", "adaline"),
    ),
    "compare": (
        samples(60, 0, 1, 2, 4)
        | {"data.5.options.steps": 200, "models.random forest.parameters.options.n_estimators": 5}
        | SHORT_MLP,
        ("smooth", "rbf-iterative", "adaline"),
    ),
}


@pytest.mark.parametrize("path", sorted(CONFIGS.glob("*.yaml")), ids=lambda path: path.stem)
def test_study(path):
    overrides, (data, better, worse) = STUDIES[path.stem]
    nnkit.check(path)
    trials = nnkit.run(path, "out", overrides=FEW | overrides)
    assert trials["error"].dropna().tolist() == []
    ranks = nnkit.load_results("out").ranking.set_index(["data", "model"])["rank"]
    assert ranks[data, better] < ranks[data, worse]
