"""run.json, which says how a run was made."""

import json
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from nnkit.errors import InputError
from nnkit.experiment.data.split_inputs import ROW_LISTS
from nnkit.experiment.results import store
from nnkit.experiment.trials import estimators, provenance
from nnkit.experiment.trials.plan import Plan

MANIFEST = "run.json"


def manifest_of(
    plan: Plan, title: str, config: dict[str, Any], workers: dict[str, Any]
) -> dict[str, Any]:
    """How the run was made: enough to repeat it."""
    data = [
        {
            "name": case.label,
            "task": case.dataset.task,
            "metric": case.metric,
            "metrics": case.metrics,
            "samples": len(case.dataset.y),
            "inputs": case.dataset.inputs,
            "targets": case.dataset.targets,
            "steps": case.section.series.steps if case.section.series else 1,
            "split": {
                k: v for k, v in case.dataset.split.model_dump().items() if k not in ROW_LISTS
            },
            "hash": provenance.digest(case.dataset.X, case.dataset.y),
            "files": {str(file): provenance.file_hash(file) for file in case.files},
            **account.record,
        }
        for case, account in zip(plan.cases, plan.accounts, strict=True)
    ]
    return {
        "format": store.FORMAT,
        "id": provenance.digest(
            title,
            plan.rows,
            [(d["metric"], d["metrics"], d["notes"]) for d in data],
            config["figures"],
        ),
        "name": title,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "config": config,
        "data": data,
        "plugins": {
            plugin.full_name: {"version": plugin.version, "defaults": plugin.cls().get_params()}
            for plugin in plan.plugins
            if plugin is not estimators.PLUGIN
        },
        "estimators": {
            trial.recipe.family: repr(trial.recipe.estimator)
            for trial in {trial.recipe.family: trial for trial in plan.trials}.values()
            if trial.recipe.estimator is not None
        },
        "versions": provenance.library_versions(),
        "hardware": provenance.hardware() | workers,
    }


def read_manifest(folder: Path) -> dict[str, Any]:
    """A folder's manifest, unless it is damaged or from a later release."""
    path = folder / MANIFEST
    try:
        manifest = json.loads(path.read_bytes())
        store.check_format(manifest["format"], path)
        if not (manifest["id"].isalnum() and isinstance(manifest["data"], list)):
            raise ValueError("its id or data is damaged")
    except InputError:
        raise
    except (OSError, ValueError, LookupError, TypeError, AttributeError) as error:
        raise InputError(f"{folder} holds no readable {MANIFEST} from nnkit: {error}") from error
    return manifest
