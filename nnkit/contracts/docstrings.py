"""Puts declared parameters into docstrings, in NumPy's style, for `help` to show."""

import dataclasses
import inspect
import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import Any

SECTION_START = re.compile(r"\n\n(?=[A-Z][\w ]+\n-{3,}\n)")
LATER_SECTION_START = re.compile(r"\n\n(?=(?!Parameters)[A-Z][\w ]+\n-{3,}\n)")
HEADING = "Parameters\n----------"
REQUIRED = dataclasses.MISSING


def entry(name: str, default: Any, sentence: str) -> str:
    """One parameter's lines. One without a default has `REQUIRED` in its place."""
    head = name if default is REQUIRED else f"{name} : default {default!r}"
    return "\n".join([head, *("    " + line for line in textwrap.wrap(sentence, 88))])


def field_entries(fields: Mapping[str, Any]) -> list[str]:
    """The entries for the `model_fields` of a pydantic class."""
    return [
        entry(name, REQUIRED if field.is_required() else field.default, field.description or "")
        for name, field in fields.items()
    ]


def with_parameters(docstring: str, entries: Sequence[str]) -> str:
    """The docstring, with these entries after any parameters that it lists itself."""
    if not entries:
        return docstring
    opening, *later = LATER_SECTION_START.split(inspect.cleandoc(docstring), maxsplit=1)
    if HEADING not in opening:
        opening += f"\n\n{HEADING}"
    return "\n\n".join(["\n".join([opening, *entries]), *later])


def prose(documented: Any) -> str:
    """The paragraphs that a docstring starts with, before its parameters and examples."""
    return SECTION_START.split(inspect.getdoc(documented) or "")[0]
