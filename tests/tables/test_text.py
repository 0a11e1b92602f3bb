import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import nnkit
from nnkit.fitting import fit_table, predict_table
from nnkit.tables.features import Features
from nnkit.tables.roles import Roles
from nnkit.tables.table import Table
from nnkit.tables.text import words_of


@pytest.fixture
def notes(rng):
    """Synthetic notes of random words, of which two tell the topic."""
    words = ["".join(letters) for letters in rng.choice(list("abcdefgh"), (600, 5))]
    topics = rng.choice(["corn", "oil"], 200)
    texts = [f"{t.title()} {t}field: {' '.join(rng.choice(words, 9))}." for t in topics]
    return pd.DataFrame({"note": texts, "topic": topics})


def run(table, models, folder, **data):
    data = {"table": table, "target": "topic", **data}
    return nnkit.run({"data": data, "models": models, "split": "holdout", "report": False}, folder)


def test_a_fold_has_the_tf_idf_of_its_training_rows(notes, registry, tmp_path):
    seen = []

    class Spy(nnkit.Model):
        task: nnkit.Task = nnkit.param("classification", "Unused.")
        accepts_sparse = True

        def _fit(self, X, Y, weights):
            seen.append(X)

        def _predict(self, X):
            seen.append(X)
            return np.ones((X.shape[0], 2))

    nnkit.register("spy", Spy)
    run(notes, "spy", tmp_path)
    tested = notes.index.isin(nnkit.load_results(tmp_path).predictions()["row"])
    theirs = TfidfVectorizer(sublinear_tf=True, min_df=2).fit(notes["note"][~tested])
    for found, rows in zip(seen, [~tested, tested], strict=False):
        np.testing.assert_allclose(found.toarray(), theirs.transform(notes["note"][rows]).toarray())


def test_models_learn_from_text_beside_other_inputs(notes, rng, tmp_path):
    table = notes.assign(year=rng.normal(2000, 9, 200), note=notes["note"].mask(notes.index == 3))
    table.loc[5, "year"] = np.nan
    trials = run(table, ["knn", "perceptron", "adaline", "mlp"], tmp_path).dropna(subset="plugin")
    assert (trials["accuracy"] > 0.85).all()


@pytest.mark.parametrize("name", ["adaline", "rbf-lsq"])
def test_a_saved_model_reads_new_text(notes, name, tmp_path):
    table = notes[:12] if name == "rbf-lsq" else notes
    nnkit.save(fit_table(nnkit.create(name, task="classification"), table, "topic"), tmp_path / "m")
    new = pd.DataFrame({"note": ["CORN, unheard of cornfield", "oil oilfield", None]})
    found = predict_table(nnkit.load(tmp_path / "m"), new)["topic"]
    assert found[:2].tolist() == ["corn", "oil"] and found.notna().all()


def test_names_and_long_categories_are_no_text(notes):
    answers = np.tile(["I would rather not say so at all", "yes"], 100)
    table = Table.of(notes.assign(name=notes["note"].str[-18:], answer=answers))
    assert [*Features.of(Roles(table, ["topic"])).texts] == ["note"]
    assert [*Features.of(Roles(table, ["topic"]), ["name", "answer"]).texts] == ["name"]


def test_a_map_leaves_text_out(notes, rng, tmp_path):
    table = notes.assign(lon=rng.random(200), lat=rng.random(200))
    run(table, "knn", tmp_path)
    assert nnkit.load_results(tmp_path).manifest["data"][0]["inputs"] == ["lon", "lat"]
    with pytest.raises(nnkit.InputError, match="no input of a map"):
        run(table, "knn", tmp_path, inputs=["lon", "lat", "note"])


def test_words_in_other_scripts():
    assert words_of("Hà Nội, a 玉米 हिन्दी") == ["hà", "nội", "玉", "米", "हिन्दी"]
