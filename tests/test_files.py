import errno
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import nnkit
from nnkit.files import atomic_write, claim, protect_inputs


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "out.csv").write_text("earlier")
    return tmp_path / "out.csv"


@pytest.mark.skipif(sys.platform == "win32", reason="making a link needs a privilege")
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
    with atomic_write(earlier) as scratch:
        scratch.write_text("later")
    assert list(earlier.parent.iterdir()) == [earlier]


def test_a_folder_is_not_replaced(tmp_path):
    with pytest.raises(nnkit.InputError, match="not a regular file"), atomic_write(tmp_path):
        pass


def test_an_input_is_protected_under_any_name(earlier, tmp_path):
    os.link(earlier, tmp_path / "alias.csv")
    protect_inputs([tmp_path / "new.csv"], [earlier])
    with pytest.raises(nnkit.InputError, match="also an input"):
        protect_inputs([tmp_path / "alias.csv"], [earlier])


def test_a_write_protected_file_is_not_replaced(earlier):
    earlier.chmod(0o444)
    with pytest.raises(nnkit.InputError, match="write-protected"), atomic_write(earlier):
        pass
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["earlier"]


def test_a_folder_comes_back_after_a_kill_between_its_two_renames(tmp_path):
    (folder := tmp_path / "out.zarr").mkdir()
    (folder / "mark").write_text("earlier")
    script = (
        "import os, sys, nnkit.files\n"
        "rename = os.replace\n"
        "os.replace = lambda *paths: (rename(*paths), os._exit(9))\n"
        "with nnkit.files.atomic_write(sys.argv[1], ['mark']) as scratch:\n"
        "    scratch.mkdir()"
    )
    assert subprocess.call([sys.executable, "-c", script, folder]) == 9
    with claim(folder):
        assert (folder / "mark").read_text() == "earlier"
    assert list(tmp_path.iterdir()) == [folder]


def test_writers_of_one_file_take_turns(earlier, caplog):
    def add_a_letter(_):
        with atomic_write(earlier) as scratch:
            text = earlier.read_text()
            time.sleep(0.02)
            scratch.write_text(text + "!")

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(add_a_letter, range(8)))
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["earlier" + 8 * "!"]
    assert "Waiting for another run" in caplog.text


@pytest.mark.skipif(sys.platform != "win32", reason="elsewhere an open file can be replaced")
def test_an_open_file_is_refused_before_the_work(earlier):
    with earlier.open(), pytest.raises(nnkit.InputError, match="has it open"):
        atomic_write(earlier).__enter__()
    assert [path.read_text() for path in earlier.parent.iterdir()] == ["earlier"]
