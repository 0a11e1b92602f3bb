"""Runs the examples in README.md and docs/, and follows their links.

Each page runs from top to bottom in an empty folder. A block with title="NAME" is written to that
file; a python block is executed; so is an sh block whose commands are all `nnkit`.
"""

import re
import runpy
import shlex
import sys
import types
from pathlib import Path

import pytest
from click.testing import CliRunner

from nnkit.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BLOCK = re.compile(r"^( *)```(\w*)([^\n]*)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def commands(block):
    lines = [shlex.split(line, comments=True) for line in block.replace("\\\n", " ").splitlines()]
    return [words for words in lines if words]


def run_page(text, name, namespace):
    for found in BLOCK.finditer(text):
        indent, language, info, block = found.groups()
        block = re.sub(f"(?m)^{indent}", "", block)
        if title := re.search(r'title="([^"]+)"', info):
            Path(title[1]).parent.mkdir(parents=True, exist_ok=True)
            Path(title[1]).write_text(block, encoding="utf-8")
        elif language == "python":
            padding = "\n" * text.count("\n", 0, found.start(4))  # tracebacks cite the page's lines
            exec(compile(padding + block, name, "exec"), namespace)
        elif language == "sh" and all(words[0] == "nnkit" for words in commands(block)):
            for words in commands(block):
                result = CliRunner().invoke(main, words[1:], catch_exceptions=False)
                assert result.exit_code == 0, f"{shlex.join(words)}\n{result.output}"


def broken_links(page):
    prose = re.sub(r"`[^`\n]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    for link in re.findall(r"\]\(([^)\s]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if ":" not in path and not (target.exists() and (not anchor or anchor in anchors(target))):
            yield link


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", BLOCK.sub("", page.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
@pytest.mark.usefixtures("registry")
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "example", module := types.ModuleType("example"))
    run_page(page.read_text(encoding="utf-8"), str(page), vars(module))


@each_page
def test_links_lead_somewhere(page):
    assert list(broken_links(page)) == []


def test_the_reference_is_current():
    script = runpy.run_path(str(ROOT / "docs" / "make_reference.py"))
    stale = [path for path, text in script["files"]().items() if path.read_text("utf-8") != text]
    assert stale == [], "run `python docs/make_reference.py`"


@pytest.mark.parametrize("block", ["python\nassert 1 == 2", "sh\nnnkit describe nothing"])
def test_a_wrong_example_is_caught(block):
    with pytest.raises(AssertionError):
        run_page(f"```{block}\n```\n", "page", {})


def test_a_wrong_link_is_caught(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A title\n[a](#a-title) [b](#other) [c](gone.md) [d](page.md)")
    assert list(broken_links(page)) == ["#other", "gone.md"]
