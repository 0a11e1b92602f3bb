"""Spells the settings that messages name as a config takes them, such as `time: none`."""

import json
import re
from collections.abc import Collection
from typing import Any

from nnkit.errors import NnkitError, Setting, Spelling, nested

NEEDS_NO_QUOTES = re.compile(r"(?!(?i:true|false|null)$)[A-Za-z][\w.-]*")


def as_yaml(setting: Setting, own: Collection[str], holders: dict[str, str]) -> str:
    """For a section with these `own` keys, which takes its plugins' settings under `holders`."""
    value = "..." if setting.value is None else _value_text(setting.value)
    if holder := nested(setting, own, holders):
        return f"`{holder}: {{{setting.name}: {value}}}`"
    return f"`{setting.name}`" if setting.value is None else f"`{setting.name}: {value}`"


def in_study(setting: Setting) -> str:
    """For the data and model sections. A model's `task` is set from its data section's."""
    return as_yaml(setting, ["task"], {"reader": "options", "model": "parameters"})


def message_of(error: BaseException, spelling: Spelling = in_study) -> str:
    """An error's message, with its settings spelt for a config."""
    return error.text(spelling) if isinstance(error, NnkitError) else str(error)


def _value_text(value: Any) -> str:
    if isinstance(value, str) and NEEDS_NO_QUOTES.fullmatch(value):
        return value
    return json.dumps(value, ensure_ascii=False, default=str)
