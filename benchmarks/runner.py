"""What the experiment runner adds to a trial, over 1,000 tiny ones.

Times are for one trial. nnkit's is the whole of `nnkit.run`: checks, splits, scores, the store,
every table and the report. The bare loop makes the same fits and predictions, and keeps nothing.
"""

import tempfile

import numpy as np
from harness import Row, main, rmse

import nnkit

SEEDS, FOLDS = 200, 5  # the baseline's trials come on top, and are not counted


def table(seed):
    return nnkit.read(reader="function", samples=50, random_state=seed)


def runner(data):
    config = {
        "data": {"table": data, "target": "value"},
        "models": {"model": "adaline", "parameters": {"solver": "exact"}},
        "split": {"folds": FOLDS},
        "seeds": SEEDS,
    }
    with tempfile.TemporaryDirectory() as folder:
        return nnkit.run(config, folder).query("model == 'adaline'")["rmse"].mean()


def bare_loop(data):
    X, y, errors = data[["x1", "x2"]].to_numpy(), data["value"].to_numpy(), []
    for seed in range(SEEDS):
        folds = np.argsort(np.random.default_rng(seed).permutation(len(y))) % FOLDS
        for test in folds == np.arange(FOLDS)[:, None]:
            model = nnkit.create("adaline", solver="exact").fit(X[~test], y[~test])
            errors.append(rmse(model.predict(X[test]), y[test]))
    return np.mean(errors)


def cross_validate(data):
    from sklearn.model_selection import RepeatedKFold, cross_validate

    folds = RepeatedKFold(n_splits=FOLDS, n_repeats=SEEDS, random_state=0)
    model, scoring = nnkit.create("adaline", solver="exact"), "neg_root_mean_squared_error"
    X, y = data[["x1", "x2"]].to_numpy(), data["value"].to_numpy()
    return -cross_validate(model, X, y, cv=folds, scoring=scoring)["test_score"].mean()


def rows():
    peers = {"a bare loop": bare_loop, "scikit-learn cross_validate": cross_validate}
    work = "experiment runner, one of 1,000 tiny trials (aim: under 5 ms over the bare loop)"
    yield Row(work, table, runner, peers, error=lambda _, score: score, per=SEEDS * FOLDS)


if __name__ == "__main__":
    main(rows())
