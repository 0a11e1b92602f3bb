"""`nnkit run`, `nnkit check` and `nnkit schema`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from nnkit.cli.options import settings_option, yaml_value
from nnkit.cli.spelling import ConfigCommand
from nnkit.files import atomic_write

if TYPE_CHECKING:
    from nnkit.experiment.runner import Job

config_argument = click.argument("config", type=click.Path(path_type=Path))
overrides_option = settings_option(
    "-s --set",
    "overrides",
    "Override a value, as in seeds=3 or models.knn.parameters.n_neighbors=5.",
    metavar="KEY=VALUE",
)
jobs_option = click.option(
    "-j", "--jobs", type=click.IntRange(min=1), default=1, help="How many local processes to use."
)


@click.command(cls=ConfigCommand)
@config_argument
@click.option(
    "-o", "--output", type=click.Path(path_type=Path), metavar="DIR", help="The results folder."
)
@overrides_option
@jobs_option
@click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
@click.option("--fresh", is_flag=True, help="Run every trial again, even the finished ones.")
def run(config: Path, fresh: bool, **options: Any) -> None:
    """Run a config: compare models, grid stations, or both. A rerun resumes."""
    from nnkit.experiment.results.ranking_text import print_ranking

    job, failed = _prepare(config, **options), 0
    if results := job.compare(fresh):
        print_ranking(results.ranking, results.notes)
        click.echo(f"Results are in {results.folder}")
        failed = (results.trials["status"] != "ok").sum()
    job.make_grid()
    if failed:
        raise click.ClickException(f"{failed:,} trial(s) failed; trials.csv gives each cause")


@click.command(cls=ConfigCommand)
@config_argument
@overrides_option
@jobs_option
def check(config: Path, **options: Any) -> None:
    """List every problem in a config, its columns, plugins and memory, without fitting."""
    job = _prepare(config, **options, check_grid=True)
    for line in job.plan.summary():
        click.echo(line)
    work = [f"{len(job.plan.trials):,} trials"] if job.plan.trials else []
    if job.grids:
        work.append("a grid" if len(job.grids) == 1 else f"{len(job.grids):,} gridding jobs")
    click.echo(f"{config} is ready to run: {' and '.join(work)}.")


@click.command()
@click.option("-o", "--output", type=click.Path(path_type=Path), help="A file to write it to.")
def schema(output: Path | None) -> None:
    """Print the JSON Schema of a config, which gives editors completion for installed plugins."""
    from nnkit.experiment.config.schema import config_schema

    text = json.dumps(config_schema(), indent=2)
    if output is None:
        click.echo(text)
        return
    with atomic_write(output) as scratch:
        scratch.write_text(text + "\n", encoding="utf-8")


def _prepare(config: Path, overrides: dict[str, str], **options: Any) -> "Job":
    from nnkit.experiment import runner

    values = {key: yaml_value(text, f"override of {key}") for key, text in overrides.items()}
    return runner.prepare(config, overrides=values, **options)
