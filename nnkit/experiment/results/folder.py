"""Writes a results folder, and keeps what earlier runs left in it."""

import json
import logging
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from nnkit.errors import InputError
from nnkit.experiment.results import figures, ranking_text, report, store, summary
from nnkit.experiment.results.manifest import MANIFEST, read_manifest
from nnkit.experiment.results.opening import EARLIER, Results
from nnkit.files import atomic_write, protect_inputs
from nnkit.tables import write_csv

log = logging.getLogger("nnkit")

TABLES = (
    "trials.csv",
    "predictions.csv",
    "ranking.csv",
    "ranking.md",
    "ranking.tex",
    "report.html",
    "summary.csv",
    "summary.md",
    "summary.tex",
    "left_out.csv",
    "by_station.csv",
    "by_time.csv",
)
MAX_PREDICTION_ROWS = 1_000_000


def check_folder(folder: Path, inputs: Iterable[Path], config: dict[str, Any]) -> None:
    """Refuse a folder in which the run would overwrite an input or someone else's file."""
    outputs = [folder / name for name in (*TABLES, MANIFEST, store.FILE_NAME)]
    protect_inputs(outputs, inputs)
    lineage = [folder.absolute(), *folder.absolute().parents]
    nearest_existing = next(path for path in lineage if path.exists())
    if not nearest_existing.is_dir():
        raise InputError(f"cannot make the results folder {folder}: a file is in the way")
    if (folder / MANIFEST).exists():
        read_manifest(folder)
    elif taken := [name for name in _outputs(config) if (folder / name).exists()]:
        raise InputError(f"{folder / taken[0]} is not from an nnkit run: choose another folder")


def _outputs(config: dict[str, Any]) -> tuple[str, ...]:
    return (*TABLES, figures.FOLDER) if config.get("figures") else TABLES


def begin(folder: Path, manifest: dict[str, Any], fresh: bool = False) -> dict[str, Any]:
    """Make this the folder's current run. A resumed run keeps its first manifest."""
    if (folder / MANIFEST).exists():
        before = read_manifest(folder)
        if before["id"] == manifest["id"] and not fresh:
            return before
        _set_aside(folder, before)
    _write_text(folder / MANIFEST, json.dumps(manifest, indent=2, default=repr) + "\n")
    return manifest


def _set_aside(folder: Path, manifest: dict[str, Any]) -> None:
    """Move a run's files to a subfolder. The manifest goes last, so a kill part-way is harmless."""
    day = "".join(filter(str.isdigit, str(manifest.get("started"))))[:14]
    aside = folder / EARLIER / f"{day[:8]}-{day[8:]}-{manifest['id'][:8]}"
    while (aside / MANIFEST).exists():  # a fresh run within the same second
        aside = aside.with_name(aside.name + "+")
    aside.mkdir(parents=True, exist_ok=True)
    for name in (*_outputs(manifest.get("config", {})), MANIFEST):
        if (folder / name).exists():
            (folder / name).replace(aside / name)
    log.info("The previous run's tables are now in %s.", aside)


def write_tables(results: Results, with_report: bool, formats: Sequence[str] = ()) -> None:
    """Write each of `TABLES` into the results' folder, and the charts in these formats."""
    folder, trials = results.folder, results.trials
    write_csv(trials, folder / "trials.csv")
    write_csv(results.ranking, folder / "ranking.csv")
    _write_text(folder / "ranking.md", ranking_text.markdown(results.ranking, results.notes))
    _write_text(folder / "ranking.tex", ranking_text.latex(results.ranking, results.notes))
    write_csv(results.summary, folder / "summary.csv")
    _write_text(folder / "summary.md", summary.markdown(results.ranking, results.footnotes))
    _write_text(folder / "summary.tex", summary.latex(results.ranking, results.footnotes))
    if len(results.left_out):
        write_csv(results.left_out, folder / "left_out.csv")
    for part in ("station", "time"):
        if len(scores := results.scores_by(part)):
            write_csv(scores, folder / f"by_{part}.csv")
    widths = {
        data["name"]: data["steps"] * len(data["targets"]) for data in results.manifest["data"]
    }
    if (trials["test_rows"] * trials["data"].map(widths)).sum() <= MAX_PREDICTION_ROWS:
        write_csv(results.predictions(), folder / "predictions.csv")
    else:
        log.info("Predictions are too many for a CSV: read them with nnkit.load_results.")
    if with_report or formats:
        report.write_report(results, folder / "report.html" if with_report else None, formats)


def _write_text(path: Path, text: str) -> None:
    with atomic_write(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
