"""Writes a results folder, and keeps what earlier runs left in it."""

import json
import logging
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from nnkit.errors import InputError
from nnkit.experiment import provenance, report, store, tables
from nnkit.experiment.plan import Plan
from nnkit.experiment.results import EARLIER, MANIFEST, Results, read_manifest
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
)
MAX_PREDICTION_ROWS = 1_000_000


def check_folder(folder: Path, plan: Plan) -> None:
    """Refuse a folder in which the run would overwrite an input or someone else's file."""
    outputs = [folder / name for name in (*TABLES, MANIFEST, store.FILE_NAME)]
    inputs = [file for case in plan.cases for file in case.files]
    protect_inputs(outputs, filter(None, [plan.study.path, *inputs]))
    if not next(
        path for path in [folder.absolute(), *folder.absolute().parents] if path.exists()
    ).is_dir():
        raise InputError(f"cannot make the results folder {folder}: a file is in the way")
    if (folder / MANIFEST).exists():
        read_manifest(folder)
    elif taken := [name for name in TABLES if (folder / name).exists()]:
        raise InputError(f"{folder / taken[0]} is not from an nnkit run: choose another folder")


def manifest_of(plan: Plan, workers: dict[str, Any]) -> dict[str, Any]:
    """How the run was made: enough to repeat it."""
    data = [
        {
            "name": case.label,
            "task": case.dataset.task,
            "metric": case.metric,
            "samples": len(case.dataset.y),
            "inputs": case.dataset.inputs,
            "targets": case.dataset.targets,
            "steps": case.section.series.steps if case.section.series else 1,
            "split": case.dataset.split.model_dump(),
            "hash": provenance.digest(case.dataset.X, case.dataset.y),
            "files": {str(file): provenance.file_hash(file) for file in case.files},
        }
        for case in plan.cases
    ]
    plugins = {entrant.plugin.full_name: entrant.plugin for entrant in plan.entrants}
    return {
        "format": store.FORMAT,
        "id": provenance.digest(plan.study.title, plan.rows, [case.metric for case in plan.cases]),
        "name": plan.study.title,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "config": plan.study.resolved(),
        "data": data,
        "plugins": {
            name: {"version": plugin.version, "defaults": plugin.cls().get_params()}
            for name, plugin in plugins.items()
        },
        "versions": provenance.library_versions(),
        "hardware": provenance.hardware() | workers,
    }


def begin(folder: Path, manifest: dict[str, Any]) -> dict[str, Any]:
    """Make this the folder's current run. The same run again keeps its first manifest."""
    if (folder / MANIFEST).exists():
        before = read_manifest(folder)
        if before["id"] == manifest["id"]:
            return before
        _set_aside(folder, before)
    _write_text(folder / MANIFEST, json.dumps(manifest, indent=2, default=repr) + "\n")
    return manifest


def _set_aside(folder: Path, manifest: dict[str, Any]) -> None:
    """Move a run's files to a subfolder. The manifest goes last, so a kill part-way is harmless."""
    day = "".join(filter(str.isdigit, str(manifest.get("started"))))[:14]
    aside = folder / EARLIER / f"{day[:8]}-{day[8:]}-{manifest['id'][:8]}"
    aside.mkdir(parents=True, exist_ok=True)
    for name in (*TABLES, MANIFEST):
        if (folder / name).exists():
            (folder / name).replace(aside / name)
    log.info("The previous run's tables are now in %s.", aside)


def write_tables(results: Results, with_report: bool) -> None:
    folder, trials = results.folder, results.trials
    write_csv(trials, folder / "trials.csv")
    write_csv(results.ranking, folder / "ranking.csv")
    _write_text(folder / "ranking.md", tables.markdown(results.ranking))
    _write_text(folder / "ranking.tex", tables.latex(results.ranking))
    widths = {
        data["name"]: data["steps"] * len(data["targets"]) for data in results.manifest["data"]
    }
    if (trials["test_rows"] * trials["data"].map(widths)).sum() <= MAX_PREDICTION_ROWS:
        write_csv(results.predictions(), folder / "predictions.csv")
    else:
        log.info("Predictions are too many for a CSV: read them with nnkit.load_results.")
    if with_report:
        report.write_report(results, folder / "report.html")


def _write_text(path: Path, text: str) -> None:
    with atomic_write(path) as scratch:
        scratch.write_text(text, encoding="utf-8")
