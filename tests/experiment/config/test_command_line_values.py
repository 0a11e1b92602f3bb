"""`--set` and `--read` take a config's values, and plain text where a parameter wants it."""

import pytest

from nnkit import host
from nnkit.cli.options import typed


@pytest.mark.parametrize(
    ("model", "name", "text", "value"),
    [
        ("mlp", "hidden_layer_sizes", "4,3", [4, 3]),
        ("mlp", "hidden_layer_sizes", "[4, 3]", [4, 3]),
        ("mlp", "shuffle", "False", False),
        ("mlp", "tol", "1e-3", 0.001),
        ("rbf-iterative", "levels", "none", None),
        ("knn", "scaling", "none", "none"),
        (
            "sklearn",
            "options",
            '{"C":1e-3,"kernel":"rbf","a":null}',
            {"C": 0.001, "kernel": "rbf", "a": None},
        ),
        ("sklearn", "options", "{C: 2}", {"C": 2}),
    ],
)
def test_a_models_parameter(model, name, text, value):
    assert typed(host.find(model, "model").cls, {name: text}) == {name: value}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        *[("separator", mark) for mark in ",|; #~:>*&!\t'\""],
        *[("missing", marker) for marker in ["-", "007", "?", "---", "NO", ""]],
    ],
)
def test_a_readers_marks_stay_text(name, text):
    assert typed(host.find("csv", "reader").cls, {name: text}) == {name: text}
