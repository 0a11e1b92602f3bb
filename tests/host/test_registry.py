import sys

import pytest

import nnkit

MODEL = """
import nnkit

class Mean(nnkit.Model):
    '''The mean, from {origin}.'''

@nnkit.hookimpl
def nnkit_model():
    return Mean
"""


def offer(install, distribution, source, name="mean", kind="models"):
    install(
        distribution, f"[nnkit.{kind}]\n{name} = {distribution}_x\n", {f"{distribution}_x": source}
    )


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("raise RuntimeError('no licence')", "RuntimeError: no licence"),
        ("import sys; sys.exit(3)", "SystemExit"),
        ("import not_installed", "not_installed"),
        (MODEL.replace("def nnkit_model", "def nnkit_modle"), "nnkit_modle"),
        (MODEL.replace("@nnkit.hookimpl", ""), "@nnkit.hookimpl"),
        (MODEL.replace("return Mean", "return Mean()"), "subclass of nnkit.Model"),
        (MODEL.replace("nnkit_model()", "nnkit_model(config)"), "config"),
        (MODEL.replace("'''\n", "'''\n    def __init__(self, k=3): ...\n"), "nnkit.param"),
        (MODEL.replace("'''\n", "'''\n    def fit(self, X, y): ...\n"), "implement _fit"),
    ],
)
def test_a_broken_plugin_affects_only_what_names_it(install, nnkit_cli, source, cause):
    offer(install, "acme", source)
    assert "acme 1.0" in nnkit_cli("plugins").output
    assert nnkit_cli("describe knn").exit_code == 0
    result = nnkit_cli("describe mean")
    assert result.exit_code == 1
    assert "(acme 1.0) cannot be loaded" in result.output
    assert cause in result.output


def test_only_the_named_plugin_is_imported(install, nnkit_cli, tmp_path):
    offer(install, "slow", MODEL)
    offer(install, "slower", "", "geo", "readers")
    (tmp_path / "data.csv").write_text("x,y\n1,2\n2,3\n3,5\n")
    for line in [
        "plugins",
        "fit data.csv --target y --model knn -o model",
        "predict model data.csv -o out.csv",
    ]:
        assert nnkit_cli(line).exit_code == 0
    assert not {"slow_x", "slower_x"} & set(sys.modules)
    assert type(nnkit.create("mean")).__module__ == "slow_x"


def test_two_plugins_with_one_name(install, nnkit_cli):
    for origin in ["acme", "other"]:
        offer(install, origin, MODEL.format(origin=origin))
    with pytest.raises(nnkit.PluginError, match=r"(?=.*'acme:mean')(?=.*'other:mean')"):
        nnkit.create("mean")
    assert nnkit.create("other:mean").__doc__ == "The mean, from other."
    assert "name clash: write acme:mean" in nnkit_cli("plugins").output


def test_a_saved_model_finds_its_own_plugin_despite_a_clash(install, base, tmp_path):
    nnkit.save(model := nnkit.create("knn").fit(*base), tmp_path / "model")
    offer(install, "acme", MODEL, "knn")
    assert type(nnkit.load(tmp_path / "model")) is type(model)


def test_an_unknown_name_gets_the_nearest():
    with pytest.raises(nnkit.PluginError, match="Did you mean 'rbf-lsq'"):
        nnkit.create("RBF_LSQ")


@pytest.mark.usefixtures("registry")
def test_registering_again_replaces_the_class():
    for _ in range(2):
        nnkit.register("mine", cls := type("Mine", (nnkit.Model,), {}))
    assert type(nnkit.create("mine")) is cls
    with pytest.raises(nnkit.PluginError, match="not a subclass"):
        nnkit.register("mine", dict)


def test_an_entry_point_that_names_a_class(install):
    install("acme", "[nnkit.models]\nmean = acme_x:Mean\n", {"acme_x": MODEL})
    with pytest.raises(nnkit.PluginError, match="must name a module"):
        nnkit.create("mean")


def test_a_class_in_place_of_a_name():
    for call in (lambda: nnkit.create(nnkit.Model), lambda: nnkit.register(nnkit.Model, "mine")):
        with pytest.raises(nnkit.PluginError, match="a name"):
            call()


@pytest.mark.usefixtures("registry")
@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda X: X[:, 0], r"Faulty._predict must return an array of shape \(\d+, 1\), not \("),
        (lambda X: None, "not NoneType"),
        (lambda X: X[:, :1] * float("nan"), "Faulty._predict gave NaN or infinity, in rows 0"),
    ],
)
def test_a_faulty_result_is_neither_returned_nor_saved(result, message, base, tmp_path):
    methods = {"_fit": lambda *_: None, "_predict": lambda _, X: result(X)}
    nnkit.register("faulty", type("Faulty", (nnkit.Model,), methods))
    model = nnkit.create("faulty").fit(*base)
    for use in [
        lambda: model.predict(base[0]),
        lambda: model.predict_grid([[0, 1], [0, 1]]),
        lambda: nnkit.save(model, tmp_path / "model"),
    ]:
        with pytest.raises(nnkit.NnkitError, match=message):
            use()
    assert not list(tmp_path.iterdir())
