"""The ranking as text: for the terminal, Markdown and LaTeX. Users' names stay text in each."""

import re
from collections.abc import Iterator
from typing import Literal

import pandas as pd

from nnkit.experiment.results.evidence import CONFIDENCE
from nnkit.experiment.results.friedman import FriedmanTest, friedman_tests
from nnkit.pages import number

Notes = dict[str, list[str]]  # by the title of a table
TEXT_COLUMNS = ("model",)
#: Signs that pdfLaTeX has only as mathematics, and their commands.
MATH_SIGNS = "αβγδεζηθκλμνξπρστφχψωΓΔΘΛΠΣΦΨΩ≤≥≈≠∞"
MATH_NAMES = (
    "alpha beta gamma delta varepsilon zeta eta theta kappa lambda mu nu xi pi rho sigma tau phi "
    "chi psi omega Gamma Delta Theta Lambda Pi Sigma Phi Psi Omega le ge approx ne infty"
)
LATEX = {
    **{sign: f"$\\{name}$" for sign, name in zip(MATH_SIGNS, MATH_NAMES.split(), strict=True)},
    **{sign: "\\" + sign for sign in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # else it could be read as the option of the line break before it
    "*": "{*}",
    "\N{EN DASH}": "--",
    "\N{PLUS-MINUS SIGN}": r"$\pm$",
}
NOTE = (
    f"Intervals are {CONFIDENCE:.0%}. p is of the paired difference from the best model, adjusted "
    "for the number of models. Both allow for overlapping folds and forecasts. Times are medians, "
    "in seconds."
)


def sections(ranking: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """A titled table of text for each data set and, if there are several, for all."""
    for name, rows in ranking.groupby("data", sort=False):
        yield str(name), for_reading(rows)
    yield from overall(ranking)


def overall(ranking: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Mean ranks for each task that has several data sets."""
    for test in friedman_tests(ranking):
        yield (
            overall_title(test),
            test.mean_ranks.map("{:.2f}".format).reset_index(name="mean rank"),
        )


def overall_title(test: FriedmanTest) -> str:
    """The title of a table of mean ranks."""
    return f"Models ranked on every {test.task} data set"


def in_markdown(text: str) -> str:
    """Escaped, so that it stays text."""
    return re.sub(r"[\\`*_\[\]<>|&~$#@!]|:(?=\S)", r"\\\g<0>", text)


def in_latex(text: str) -> str:
    """Escaped, so that it stays text."""
    return text.translate(str.maketrans(LATEX))


def for_reading(rows: pd.DataFrame) -> pd.DataFrame:
    """One data set's ranking, rounded."""
    missing = number(None)
    further = rows.iloc[:, rows.columns.get_loc("rows_left_out") + 1 :].dropna(axis=1, how="all")
    further = further.drop(columns=rows["metric"].iloc[0], errors="ignore").select_dtypes(float)
    return pd.DataFrame(
        [
            {
                "rank": missing if pd.isna(row.rank) else str(row.rank),
                "model": row.model,
                row.metric: _figure(row.mean, 4),
                "interval": _interval(row),
                "p": "<0.001" if row.p_value < 0.001 else number(row.p_value, 2),
                **{name: _figure(score, 4) for name, score in further.loc[row.Index].items()},
                "fit": number(row.fit_seconds, 2),
                "predict": number(row.predict_seconds, 2),
            }
            for row in rows.itertuples()
        ]
    )


def _interval(row: pd.Series) -> str:
    if row.failed:
        return f"{row.failed} of {row.trials} failed"
    return number(None) if pd.isna(row.low) else f"{_figure(row.low)} to {_figure(row.high)}"


def _figure(value: float, digits: int = 3) -> str:
    """With its trailing zeros, so that a column shows one precision."""
    return (
        f"{value:#.{digits}g}" if 0 < abs(value) < 10 ** (digits - 1) - 1 else number(value, digits)
    )


def print_ranking(ranking: pd.DataFrame, notes: Notes, most_rows: int = 30) -> None:
    """Print the best models on each data set."""
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table

    console = Console(markup=False, emoji=False, highlight=False)
    console.width = console.width if console.is_terminal else 200
    for title, rows in sections(ranking):
        columns = [Column(name, justify=_side(name), overflow="fold") for name in rows.columns]
        table = Table(*columns, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)
        for row in rows.head(most_rows).itertuples(index=False):
            table.add_row(*row)
        console.print(title, style="bold")
        console.print(table)
        for note in notes.get(title, []):
            console.print(note)
        console.print(f"and {len(rows) - most_rows:,} more\n" if len(rows) > most_rows else "")


def _side(column: str) -> Literal["left", "right"]:
    return "left" if column in TEXT_COLUMNS else "right"


def markdown(ranking: pd.DataFrame, notes: Notes) -> str:
    """The text of ranking.md."""
    lines = []
    for title, rows in sections(ranking):
        rule = [":--" if _side(name) == "left" else "--:" for name in rows.columns]
        header, *body = ([*map(in_markdown, row)] for row in [rows.columns, *rows.to_numpy()])
        lines += [f"## {in_markdown(title)}", ""]
        lines += [*(f"| {' | '.join(row)} |" for row in [header, rule, *body]), ""]
        lines += [" ".join(map(in_markdown, notes[title])), ""] if notes.get(title) else []
    return "\n".join([*lines, NOTE, ""])


def latex(ranking: pd.DataFrame, notes: Notes) -> str:
    """The text of ranking.tex."""
    lines = [r"% Needs \usepackage{booktabs}.", f"% {NOTE}"]
    for title, rows in sections(ranking):
        header, *body = (
            " & ".join(in_latex(cell) for cell in row) + r" \\"
            for row in [rows.columns, *rows.to_numpy()]
        )
        sides = "".join(_side(name)[0] for name in rows.columns)
        lines += ["", r"\begin{table}", r"\centering", rf"\caption{{{in_latex(title)}}}"]
        lines += [r"\small\setlength{\tabcolsep}{3pt}"]
        lines += [rf"\begin{{tabular}}{{{sides}}}", r"\toprule", header, r"\midrule", *body]
        lines += [r"\bottomrule", r"\end{tabular}"]
        if notes.get(title):
            lines += [r"\par\smallskip\footnotesize " + in_latex(" ".join(notes[title]))]
        lines += [r"\end{table}"]
    return "\n".join([*lines, ""])
