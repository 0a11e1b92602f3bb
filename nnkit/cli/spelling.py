"""Spells the settings that errors and remarks name as the running command takes them."""

import shlex
from functools import partial

import click

from nnkit.errors import Setting, Spelling

PLUGIN_FLAGS = {"reader": "--read", "model": "--set"}
KEY = "nnkit.spelling"


def spell_with(spelling: Spelling) -> None:
    """For a command whose settings are not its options, such as the keys of a config."""
    click.get_current_context().meta[KEY] = spelling


def spelling_of(root: click.Context) -> Spelling:
    """The spelling of the subcommand that runs under this context."""
    if KEY in root.meta:
        return root.meta[KEY]
    assert isinstance(root.command, click.Group)
    command = root.command.get_command(root, root.invoked_subcommand or "") or root.command
    options = [option for option in command.get_params(root) if isinstance(option, click.Option)]
    return partial(_as_option, {str(option.name): option for option in options})


def _as_option(options: dict[str, click.Option], setting: Setting) -> str:
    name, value, of = setting
    if option := options.get(name):
        if value is False:
            return option.secondary_opts[0]
        flag = max(option.opts, key=len)
        return flag if value is None or value is True else f"{flag} {shlex.quote(str(value))}"
    if of is None:
        return name if value is None else f"{name} {value}"
    text = str(value).lower() if isinstance(value, bool) else shlex.quote(str(value))
    return f"{PLUGIN_FLAGS[of]} {name}={'...' if value is None else text}"
