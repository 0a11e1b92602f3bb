"""Fuzzes one parser with Atheris, or each in turn: `run.py [TARGET] [libFuzzer's options]`.

Inputs that crash or hang are saved in results/fuzz/TARGET. Give one as an option to run it again.
"""

import logging
import subprocess
import sys
from functools import partial
from pathlib import Path

import atheris

DEFAULTS = ["-max_total_time=60", "-timeout=10", "-max_len=1500", "-rss_limit_mb=3000"]


def fuzz(name: str, options: list[str]) -> None:
    with atheris.instrument_imports(include=["nnkit", "nnkit_plugins"]):
        import targets

        for seed in targets.TARGETS[name].seeds:  # this imports the plugins
            targets.check(name, seed.encode())
    (corpus := Path("results/fuzz", name, "corpus")).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(targets.TARGETS[name].seeds):
        (corpus / f"seed-{number}").write_bytes(seed.encode())
    inputs = [] if any(Path(option).is_file() for option in options) else [str(corpus)]
    arguments = [sys.argv[0], *DEFAULTS, f"-artifact_prefix={corpus.parent}/", *options, *inputs]
    logging.disable()
    atheris.Setup(arguments, partial(targets.check, name))
    atheris.Fuzz()


def fuzz_each(options: list[str]) -> None:
    from targets import TARGETS

    failed = [
        name for name in TARGETS if subprocess.call([sys.executable, __file__, name, *options])
    ]
    sys.exit(f"Failed: {', '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    if sys.argv[1:] and not sys.argv[1].startswith("-"):
        fuzz(sys.argv[1], sys.argv[2:])
    else:
        fuzz_each(sys.argv[1:])
