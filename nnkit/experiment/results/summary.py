"""One table of models by data sets, with means and standard errors, for a paper."""

import math
from collections.abc import Callable
from typing import Any

import pandas as pd

from nnkit.experiment.results.friedman import FriedmanTest
from nnkit.experiment.results.ranking_text import in_latex, in_markdown
from nnkit.pages import number

NOTE = (
    "Mean \N{PLUS-MINUS SIGN} standard error, which allows for overlapping folds. "
    "The best on each data set is bold."
)


def numbers(ranking: pd.DataFrame) -> pd.DataFrame:
    """A row for each model, and columns of means and of standard errors for each data set."""
    columns = {}
    for (data, metric), rows in ranking.set_index("model").groupby(["data", "metric"], sort=False):
        columns[f"{data} {metric}"] = rows["mean"]
        columns[f"{data} standard_error"] = rows["standard_error"]
    return pd.DataFrame(columns).reindex(ranking["model"].unique()).reset_index(names="model")


def cells(
    ranking: pd.DataFrame, text: Callable[[str], str], bold: Callable[[str], str]
) -> list[list[str]]:
    """The rows, under a header. The longer of the two lists runs down the page."""
    named = ranking.assign(data=ranking["data"] + " (" + ranking["metric"] + ")")
    entries = {}
    for row in named.fillna({"rank": 0}).itertuples():
        entry = text(_with_error(row.mean, row.standard_error))
        entries[row.model, row.data] = bold(entry) if row.rank == 1 else entry
    models = named.groupby("model", sort=False)["rank"].mean().sort_values(kind="stable").index
    data_sets, blank = named["data"].unique(), text(number(None))
    rows = [[text(m), *(entries.get((m, data), blank) for data in data_sets)] for m in models]
    header = [*map(text, data_sets)]
    if len(data_sets) > len(models):
        return [[*row] for row in zip(["data", *header], *rows, strict=True)]
    return [["model", *header], *rows]


def footnotes(tests: list[FriedmanTest], data_sets: list[dict[str, Any]]) -> list[str]:
    """How to read the table, and what its scores leave out."""
    by_data = (f"{d['name']}: {' '.join(d['notes'])}" for d in data_sets if d.get("notes"))
    return [NOTE, *map(str, tests), *by_data]


def markdown(ranking: pd.DataFrame, below: list[str]) -> str:
    """The text of summary.md."""
    header, *body = cells(ranking, in_markdown, "**{}**".format)
    rule = [":--", *["--:"] * (len(header) - 1)]
    table = "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *body])
    return "\n\n".join([table, *map(in_markdown, below)]) + "\n"


def latex(ranking: pd.DataFrame, below: list[str]) -> str:
    """The text of summary.tex. The table shrinks if it is wider than the text."""
    rows = cells(ranking, in_latex, r"\textbf{{{}}}".format)
    header, *body = (" & ".join(row) + r" \\" for row in rows)
    lines = [r"% Needs \usepackage{booktabs,graphicx}.", r"\begin{table}", r"\centering\small"]
    lines += [rf"\caption{{{in_latex(below[0])}}}"]
    lines += [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"]
    lines += [
        rf"\begin{{tabular}}{{l{'r' * (len(rows[0]) - 1)}}}",
        r"\toprule",
        header,
        r"\midrule",
    ]
    lines += [*body, r"\bottomrule", r"\end{tabular}}"]
    lines += [r"\par\smallskip\footnotesize " + in_latex(" ".join(below[1:])), r"\end{table}", ""]
    return "\n".join(lines)


def _with_error(mean: float, error: float) -> str:
    """Both to the second significant digit of the error."""
    if not (math.isfinite(mean) and 0 < error < math.inf):
        return number(float(mean), 4)
    places = 1 - math.floor(math.log10(error))
    if not -4 <= places <= 6:
        return f"{mean:.3g} \N{PLUS-MINUS SIGN} {error:.2g}"
    return " \N{PLUS-MINUS SIGN} ".join(f"{x:.{max(places, 0)}f}" for x in (mean, error))
