import errno
import os
import subprocess
import sys

import pytest

import nnkit
from nnkit.files import atomic_write, protect_inputs


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    return tmp_path / "out.csv"


def test_a_whole_file_replaces_the_earlier_one_behind_a_link(earlier, tmp_path):
    earlier.chmod(0o640)
    mode = earlier.stat().st_mode
    (link := tmp_path / "link.csv").symlink_to(earlier)
    with atomic_write(link) as scratch:
        scratch.write_text("later")
        assert (scratch.suffix, earlier.read_text()) == (".csv", "earlier")
    assert (earlier.read_text(), earlier.stat().st_mode, link.is_symlink()) == ("later", mode, True)


@pytest.mark.parametrize(
    ("failure", "seen"),
    [
        (OSError(errno.ENOSPC, "No space left"), nnkit.InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failure_leaves_only_the_earlier_file(earlier, failure, seen):
    with pytest.raises(seen), atomic_write(earlier) as scratch:
        scratch.write_text("lat")
        raise failure
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["earlier"]


def test_a_kill_leaves_the_earlier_file(earlier):
    script = (
        "import os, sys, nnkit.files\n"
        "with nnkit.files.atomic_write(sys.argv[1]) as scratch:\n"
        "    scratch.write_text('lat'); os._exit(9)"
    )
    assert subprocess.call([sys.executable, "-c", script, earlier]) == 9
    assert earlier.read_text() == "earlier"


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(nnkit.InputError, match="not a regular file"), atomic_write(tmp_path):
        pass


def test_an_input_is_protected_under_any_name(earlier, tmp_path):
    os.link(earlier, tmp_path / "alias.csv")
    protect_inputs([tmp_path / "new.csv"], [earlier])
    with pytest.raises(nnkit.InputError, match="also an input"):
        protect_inputs([tmp_path / "alias.csv"], [earlier])
