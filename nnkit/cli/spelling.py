"""Spells the settings that errors and remarks name as the running command takes them."""

import shlex
from functools import partial

import click

from nnkit.errors import Setting, Spelling

PLUGIN_FLAGS = {"reader": "--read", "model": "--set"}


class ConfigCommand(click.Command):
    """A command that takes a config, so that its remarks name keys rather than its own options."""


def remark_spelling(root: click.Context) -> Spelling:
    """The spelling for the remarks of the subcommand that runs under this context."""
    if isinstance(_subcommand(root), ConfigCommand):
        from nnkit.experiment import grid_section

        return grid_section.spelling  # only gridding's remarks name settings
    return option_spelling(root)


def option_spelling(root: click.Context) -> Spelling:
    """Settings as the options of the subcommand that runs under this context."""
    command = _subcommand(root)
    options = [option for option in command.get_params(root) if isinstance(option, click.Option)]
    return partial(_as_option, {str(option.name): option for option in options})


def _subcommand(root: click.Context) -> click.Command:
    assert isinstance(root.command, click.Group)
    return root.command.get_command(root, root.invoked_subcommand or "") or root.command


def _as_option(options: dict[str, click.Option], setting: Setting) -> str:
    name, value, of = setting
    if option := options.get(name):
        if value is False:
            return option.secondary_opts[0]
        flag = max(option.opts, key=len)
        if isinstance(value, dict):
            return " ".join(f"{flag} {shlex.quote(f'{k}={v}')}" for k, v in value.items())
        return flag if value is None or value is True else f"{flag} {shlex.quote(str(value))}"
    if of is None:
        return name if value is None else f"{name} {value}"
    text = str(value).lower() if isinstance(value, bool) else shlex.quote(str(value))
    return f"{PLUGIN_FLAGS[of]} {name}={'...' if value is None else text}"
