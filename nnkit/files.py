"""Writing files so that nothing is lost."""

import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from nnkit.errors import InputError

PathLike = str | os.PathLike[str]


@contextmanager
def atomic_write(path: PathLike) -> Iterator[Path]:
    """Yield a scratch path with the same suffix, which replaces `path` only once it is whole."""
    target = Path(path).resolve()
    scratch = target.with_name(
        f".{target.stem[:100]}.{secrets.token_hex(4)}.partial{target.suffix}"
    )
    try:
        if target.exists() and not target.is_file():
            raise InputError(f"cannot write {path}: it is not a regular file")
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            if target.exists():
                scratch.chmod(target.stat().st_mode)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def protect_inputs(outputs: Iterable[PathLike], inputs: Iterable[PathLike]) -> None:
    """Refuse an output that is one of the inputs, under any name."""
    sources = [source for source in map(Path, inputs) if source.exists()]
    for output in map(Path, outputs):
        if output.exists() and any(output.samefile(source) for source in sources):
            raise InputError(f"the output {output} is also an input: choose another name")
