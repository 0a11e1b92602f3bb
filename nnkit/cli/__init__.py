"""The command line: a thin skin over calls that a script can make too.

Command modules import the heavy libraries inside their functions, so that help stays quick.
"""

import io
import logging
import os
import signal
import sys
import warnings
from typing import Any

import click

from nnkit import progress
from nnkit.cli import experiments, fit, grid, plugins
from nnkit.cli.spelling import option_spelling, remark_spelling
from nnkit.errors import NnkitError, Setting, Terminated


class Commands(click.Group):
    """Turns failures that users can act on into one message and a non-zero exit."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        # Idle OpenBLAS threads spin for 2^this cycles. By default they hold every core for 0.1 s.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "22")
        # On Windows, output that goes to a file or a pipe is in a code page with few characters.
        if isinstance(sys.stdout, io.TextIOWrapper) and sys.stdout.errors == "strict":
            sys.stdout.reconfigure(errors="backslashreplace")
        # There click would also expand patterns, even quoted ones that are an option's one value.
        return super().main(*arguments, windows_expand_args=False, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (NnkitError, OSError, MemoryError) as error:
            if ctx.params["debug"] or isinstance(error, BrokenPipeError):
                raise
            message = str(error)
            if isinstance(error, NnkitError):
                message = error.text(error.spelling or option_spelling(ctx))
            raise click.ClickException(message or "out of memory") from error


class EchoHandler(logging.Handler):
    """Prints remarks on standard error, with their settings spelt for the command."""

    def __init__(self, ctx: click.Context) -> None:
        super().__init__()
        self.ctx = ctx

    def emit(self, record: logging.LogRecord) -> None:
        parts = [
            remark_spelling(self.ctx)(a) if isinstance(a, Setting) else a for a in record.args or ()
        ]
        click.echo(record.msg % tuple(parts) if parts else record.getMessage(), err=True)


def _terminate(number: int, _: object) -> None:
    raise Terminated(128 + number)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="nnkit")
@click.option("-q", "--quiet", is_flag=True, help="Print no progress or remarks.")
@click.option("--debug", is_flag=True, help="Show a traceback on failure.")
@click.pass_context
def main(ctx: click.Context, quiet: bool, debug: bool) -> None:
    """Interpolate, grid station data and compare models with neural networks."""
    logger, handler = logging.getLogger("nnkit"), EchoHandler(ctx)
    logger.setLevel(logging.WARNING if quiet else logging.INFO)
    logger.addHandler(handler)
    ctx.call_on_close(lambda: logger.removeHandler(handler))
    ctx.with_resource(warnings.catch_warnings())
    warnings.showwarning = lambda message, *_, **__: logger.warning("Warning: %s", message)
    # As an exception, a request to terminate lets unfinished files be removed.
    before = signal.signal(signal.SIGTERM, _terminate)
    ctx.call_on_close(lambda: signal.signal(signal.SIGTERM, before))
    token = progress.enabled.set(not quiet)
    ctx.call_on_close(lambda: progress.enabled.reset(token))


main.add_command(experiments.check)
main.add_command(experiments.run)
main.add_command(experiments.schema)
main.add_command(fit.fit)
main.add_command(fit.predict)
main.add_command(grid.grid)
main.add_command(grid.init)
main.add_command(plugins.plugins)
main.add_command(plugins.describe)
