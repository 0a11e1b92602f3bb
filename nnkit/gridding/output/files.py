"""Finds the writer plugin for each output file, and opens it so that nothing is lost."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from nnkit import host
from nnkit.contracts.gridded import Header
from nnkit.contracts.writer import Writer
from nnkit.errors import InputError, PluginError
from nnkit.files import atomic_write, check_replaceable, claim, protect_inputs, scratch_for

MAX_VALUES = 20_000_000_000


def writers_for(paths: Sequence[Path]) -> dict[Path, type[Writer]]:
    """The writer that claims each file's extension. No other is imported."""
    return {path: _plugin_for(path).cls for path in paths}


def _plugin_for(path: Path) -> host.Plugin:
    found = host.claiming("writer", path.suffix)
    if not found:
        known = sorted({suffix for plugin in host.plugins("writer") for suffix in plugin.suffixes})
        raise InputError(f"the output {path} must end in one of {', '.join(known)}")
    if len(found) > 1:
        names = " and ".join(repr(plugin.full_name) for plugin in found)
        raise PluginError(f"the writers {names} all claim {path}: uninstall all but one")
    return found[0]


def check_paths(
    outputs: Sequence[Path], writers: Mapping[Path, type[Writer]], inputs: Sequence[Path]
) -> None:
    """Refuse outputs that would destroy an input, one another or something else."""
    resolved = {path.resolve() for path in outputs}
    if len(resolved) < len(outputs):
        raise InputError("two outputs have the same name")
    protect_inputs(outputs, inputs)
    for path in outputs:
        if re.fullmatch(r"\w{2,}:", path.parts[0]):
            raise InputError(f"the output {path} is a URL: write to a disk, and then upload")
        if resolved.intersection(path.resolve().parents):
            raise InputError(f"the output {path} lies inside another")
        check_replaceable(path, writers[path].folder_marks if path in writers else ())


def check_size(header: Header) -> None:
    if (size := len(header.layers) * math.prod(header.shape)) > MAX_VALUES:
        raise InputError(
            f"this makes {size:,} values in all, and the limit is {MAX_VALUES:,}: choose a coarser "
            "resolution or fewer times"
        )


@contextmanager
def claimed(outputs: Sequence[Path]) -> Iterator[Path | None]:
    """Keep other runs from the outputs, and yield a hidden folder for the job, if it has any."""
    with ExitStack() as stack:  # in one order, so that two runs never wait for each other
        folders = [stack.enter_context(claim(path)) for path in sorted(outputs, key=Path.resolve)]
        yield folders[0] if folders else None


@contextmanager
def opened(
    path: Path, writer: type[Writer], header: Header, grows: bool = False
) -> Iterator[Writer]:
    """A writer whose file takes the output's name, or is added to it, only once it is whole."""
    with scratch_for(path) if grows else atomic_write(path, writer.folder_marks) as scratch:
        with closing(writer(scratch, header)) as instance:
            yield instance
        if not scratch.exists():
            raise PluginError(f"{writer.__name__} wrote nothing for {path}: write to self.path")
        if grows:
            writer.append(path, scratch)
