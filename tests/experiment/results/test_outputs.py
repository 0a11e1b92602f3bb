import csv
import re
from html.parser import HTMLParser
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

import nnkit
from nnkit.experiment.results import report

NAMES = ["<script>", "=1+1", "a_b & c%", r"_[bold]|$\x$"]


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.texts, self.sources = set(), [], []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


def test_names_stay_text_everywhere(command):
    models = "".join(f"  - {{model: knn, name: '{name}'}}\n" for name in NAMES)
    data = "".join(
        f"  - {{file: t.csv, target: v, name: '{name}', split: holdout}}\n" for name in NAMES[:3]
    )
    result = command("run", f"name: <script>\ndata:\n{data}models:\n{models}", "-o", "out")
    assert all(name in result.stdout for name in NAMES)

    markdown = MarkdownIt().enable("table").render(Path("out/ranking.md").read_text("utf-8"))
    for page in Page(Path("out/report.html").read_text("utf-8")), Page(markdown):
        assert "script" not in page.tags
        assert set(NAMES) <= set(page.texts)

    assert "b" in Page(Path("out/report.html").read_text("utf-8")).tags  # the summary's best
    for name in ("trials", "ranking", "predictions"):
        with Path(f"out/{name}.csv").open(encoding="utf-8") as file:
            rows = list(csv.DictReader(file))
        for column in ("data", "model"):
            assert {"<script>", "'=1+1", "a_b & c%"} <= {row[column] for row in rows}

    latex = Path("out/ranking.tex").read_text("utf-8")
    assert r"\caption{a\_b \& c\%}" in latex
    assert r"& \textless{}script\textgreater{} &" in latex
    assert r"& \_{[}bold]\textbar{}\$\textbackslash{}x\$ &" in latex


@pytest.mark.parametrize(
    ("data", "charts"),
    [
        (
            {
                "reader": "function",
                "options": {"function": "runge", "samples": 40},
                "target": "value",
            },
            [
                "Score against time",
                "Predicted against",
                "The fit",
                "Convergence",
                "max_iter varies",
            ],
        ),
        (
            {"reader": "shapes", "options": {"samples": 40}, "target": "class"},
            ["Confusion", "The fit"],
        ),
        (
            {"reader": "mackey-glass", "target": "x", "series": {"lags": 3, "steps": 3}},
            ["each step"],
        ),
    ],
    ids=["curve", "classes", "series"],
)
def test_the_report_is_self_contained_and_has_its_charts(data, charts):
    model = {"model": "adaline", "sweep": {"max_iter": [3, 6]}}
    nnkit.run({"data": data, "models": model, "split": "holdout"}, "out")
    html = Path("out/report.html").read_text("utf-8")
    captions = " ".join(re.findall("<figcaption>(.*?)<", html))
    assert [chart for chart in charts if chart not in captions] == []
    assert all(source.startswith("data:image/png") for source in Page(html).sources)


def test_a_report_is_written_when_every_model_fails(study, spy):
    study({"model": "spy", "sweep": {"offset": [1, 2]}, "parameters": {"fault": "raise"}})
    report.write_report(nnkit.load_results("out"), Path("page.html"))
    assert "RuntimeError: out of luck" in Page(Path("page.html").read_text("utf-8")).texts


def test_a_row_is_flat_and_holds_its_sweep(study):
    trials = study({"model": "knn", "sweep": {"n_neighbors": [1, 3]}}, seeds=2)
    assert trials.groupby("model.n_neighbors").size().to_dict() == {1: 10, 3: 10}
    knn = trials.query("plugin == 'knn'")
    assert (knn[["fit_seconds", "predict_seconds", "rmse"]] > 0).all(axis=None)
    errors = nnkit.load_results("out").predictions(knn[:1]).eval("observed - predicted")
    assert errors.abs().mean() == pytest.approx(knn["mae"].iloc[0])


def test_greek_letters_become_mathematics_in_latex(study):
    study({"model": "knn", "name": "λ ≤ 1"})
    text = Path("out/ranking.tex").read_text(encoding="utf-8")
    assert r"$\lambda$ $\le$ 1" in text
    assert text.isascii()
