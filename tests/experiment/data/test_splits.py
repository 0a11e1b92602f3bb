from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import TimeSeriesSplit

import nnkit
from nnkit.contracts.splitter import SampleInfo
from nnkit.experiment.config.sections import Split
from nnkit.experiment.data.splits import divide


def samples(count, **more):
    return SampleInfo(np.arange(count), np.arange(count) + 1, **more)


def folds_of(model="knn"):
    """The test rows of each fold of the run in out/."""
    predictions = nnkit.load_results("out").predictions().query("model == @model")
    return [rows.tolist() for _, rows in predictions.groupby(["seed", "fold"])["row"]]


@given(
    st.sampled_from(["kfold", "stratified", "group", "blocks"]),
    st.integers(2, 5),
    st.integers(0, 99),
)
def test_each_row_is_tested_once_and_never_trained_on_in_its_fold(method, count, seed):
    rng = np.random.default_rng(seed)
    classes, groups, places = rng.integers(3, size=80), np.arange(80) % 9, rng.random((80, 2))
    rows = samples(80, classes=classes, groups=groups, places=places)
    folds = list(divide(Split(method=method, folds=count), rows, seed))
    assert len(folds) == count
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(80))
    assert all(sorted([*train, *test]) == list(range(80)) for train, test in folds)
    if method == "group":
        assert not any(set(groups[train]) & set(groups[test]) for train, test in folds)
    if method == "stratified":
        assert np.ptp([np.bincount(classes[test]) for _, test in folds], axis=0).max() <= 1


def test_holdout_keeps_classes_in_proportion():
    classes = np.repeat([0, 1], [90, 10])
    [(_, test)] = divide(Split(method="holdout"), samples(100, classes=classes), 0)
    assert np.bincount(classes[test]).tolist() == [18, 2]


@pytest.mark.parametrize("options", [{}, {"test_size": 7, "gap": 3}])
def test_rolling_origin_matches_scikit_learn(options):
    ours = divide(Split(method="rolling", folds=4, **options), samples(53), 0)
    for mine, theirs in zip(ours, TimeSeriesSplit(4, **options).split(range(53)), strict=True):
        assert list(map(list, mine)) == list(map(list, theirs))


def test_blocks_keep_neighbours_together(rng):
    places = np.repeat([[0, 0], [0, 10.5], [10.5, 0], [10.5, 10.5]], 5, axis=0) + rng.random(
        (20, 2)
    )
    folds = divide(Split(method="blocks", folds=4, block_size=5), samples(20, places=places), 0)
    assert sorted(test.tolist() for _, test in folds) == np.arange(20).reshape(4, 5).tolist()


def test_models_share_splits_and_seeds_change_them(study):
    study(["knn", "adaline"], seeds=2)
    assert folds_of("knn") == folds_of("adaline") == folds_of("baseline: mean")
    assert folds_of()[:5] != folds_of()[5:]


@pytest.mark.parametrize("marks", [[-1, 3, 7], ["Train", "early", "late"]])
def test_a_fold_column_is_the_default_split_and_no_input(study, table, marks):
    study(data={"table": table.assign(Fold=np.repeat(marks, 20))})
    assert folds_of() == [list(range(20, 40)), list(range(40, 60))]
    assert nnkit.load_results("out").manifest["data"][0]["inputs"] == ["a", "b"]


def test_a_test_file_is_matched_by_column_name(study, table, spy):
    table[40:][["v", "b", "a"]].to_csv("test.csv", index=False, sep=";")
    trials = study("spy", {"table": table[:40], "test": "test.csv"}).set_index("model")
    assert trials.loc["spy", "mae"] == pytest.approx((table["v"] - table["b"])[40:].abs().mean())
    assert folds_of("spy") == [list(range(2, 22))]


def test_rolling_origin_follows_the_dates_not_the_rows(study, table):
    newest_first = pd.date_range("2024-01-01", periods=60)[::-1].strftime("%d.%m.%Y")
    data = {"table": table.assign(Date=newest_first), "inputs": ["a", "b"]}
    study(data=data, split={"method": "holdout", "shuffle": False, "test_size": 3})
    assert folds_of() == [[2, 1, 0]]


@pytest.mark.parametrize("name", ["fold", "Set"])
def test_rows_marked_test_are_the_only_test_set_and_never_train(study, table, spy, name):
    study("spy", {"table": table.assign(**{name: np.repeat(["Train", "valid", "TEST"], 20)})})
    assert folds_of("spy") == [list(range(40, 60))]
    np.testing.assert_array_equal(spy[0]["X"], table[["a", "b"]][:40])


@pytest.mark.parametrize("given", [[[0, 5], [5, 9]], "lines.txt", "test_*.txt", "masks.csv"])
def test_supplied_splits_may_overlap(study, given):
    Path("lines.txt").write_bytes(b"\xef\xbb\xbf# from a paper\r\n0, 5\r\n\r\n5 9\r\n")
    np.savetxt("test_2.txt", [0, 5])
    np.savetxt("test_10.txt", [5, 9])
    masks = [np.isin(range(60), rows) for rows in ([0, 5], [5, 9])]
    np.savetxt("masks.csv", np.transpose(masks), "%d", ",")
    assert set(study(split={"test_rows": given})["train_rows"]) == {58}
    assert folds_of() == [[0, 5], [5, 9]]


@pytest.mark.parametrize(
    ("split", "message"),
    [
        ({"test_rows": [60]}, "count from 0 to 59"),
        ({"test_rows": [[-1]]}, "lists of row numbers"),
        ({"test_rows": [1], "train_rows": [1, 2]}, "both trains and tests"),
        ({"test_rows": [[1], [2]], "train_rows": [3]}, "1 training sets and 2 test sets"),
        ({"test_rows": "absent.txt"}, "absent.txt"),
        ("supplied", "needs `test_rows`"),
        ("matched", "need coordinates"),
    ],
)
def test_a_wrong_split_is_refused(study, split, message):
    with pytest.raises(nnkit.InputError, match=message):
        study(split=split)


def test_a_split_follows_the_points_of_its_map(study, table):
    data = {"table": table.rename(columns={"a": "lon", "b": "lat"})}
    pd.DataFrame({"Longitude": [5.0, 6], "Latitude": [5.0, 6]}).to_csv("far.csv", index=False)
    near, far = (
        study(data=data, split=split).query("model == 'knn'")["rmse"].mean()
        for split in ("matched", {"at": "far.csv"})
    )
    assert far > 1.5 * near


def test_a_plugin_takes_the_usual_keys_and_its_own_options(study, registry):
    class Every(nnkit.Splitter):
        folds: int = 5
        step: int = 2

        def split(self, samples, rng):
            for start in range(self.folds):
                test = np.arange(len(samples)) % self.step == start
                yield ~test, test

    nnkit.register("every", Every)
    study(split={"method": "every", "folds": 2, "options": {"step": 30}})
    assert folds_of() == [[0, 30], [1, 31]]
    with pytest.raises(nnkit.InputError, match="Did you mean 'step'"):
        study(split={"method": "every", "options": {"stop": 30}})
