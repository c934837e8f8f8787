import shutil
import sys
from pathlib import Path

import pytest
from support.commands import execute

from armscan.core.errors import InputError
from armscan.core.outputs import MANIFEST, check_output, output_directory


def write(path, **files):
    with output_directory(path, files) as folder:
        for name, text in files.items():
            (folder / name).write_text(text)


def contents(path):
    return {file.name: file.read_text() for file in path.iterdir() if file.name != MANIFEST}


def test_a_rerun_replaces_its_own_files_and_leaves_the_users(tmp_path):
    write(tmp_path / "out", table="old", stale="old")
    (tmp_path / "out/notes").write_text("mine")
    write(tmp_path / "out", table="new")
    assert contents(tmp_path / "out") == {"table": "new", "notes": "mine"}


@pytest.mark.parametrize("written_first", [False, True])
def test_a_foreign_or_edited_file_is_never_overwritten(tmp_path, written_first):
    if written_first:
        write(tmp_path, table="ours")
    (tmp_path / "table").write_text("mine")
    with pytest.raises(InputError, match="in the way"):
        write(tmp_path, table="new")
    assert contents(tmp_path) == {"table": "mine"}


def test_another_commands_results_are_not_removed(tmp_path):
    write(tmp_path, weights="trained")
    with pytest.raises(InputError, match="another armscan command"):
        write(tmp_path, model="exported")
    assert contents(tmp_path) == {"weights": "trained"}


def test_a_failure_leaves_nothing_new(tmp_path):
    write(tmp_path / "old", table="old")
    for name in ("old", "new"):
        with pytest.raises(RuntimeError), output_directory(tmp_path / name) as folder:
            (folder / "table").write_text("half")
            raise RuntimeError
    assert [path.name for path in tmp_path.iterdir()] == ["old"]
    assert contents(tmp_path / "old") == {"table": "old"}


def test_an_edit_is_noticed_however_far_into_a_file(tmp_path):
    write(tmp_path, table="x" * (17 << 20) + "ours")
    (tmp_path / "table").write_text("x" * (17 << 20) + "mine")
    with pytest.raises(InputError, match="in the way"):
        write(tmp_path, table="new")


def test_results_that_meet_an_obstacle_at_the_end_are_not_thrown_away(tmp_path):
    with pytest.raises(InputError, match="finished results are in"), output_directory(tmp_path) as folder:
        (folder / "table").write_text("ours")
        (tmp_path / "table").write_text("mine")
    assert [file.read_text() for file in sorted(tmp_path.rglob("table"))] == ["ours", "mine"]


@pytest.mark.parametrize("name", ["out/table", "out", "link"])
def test_an_input_is_never_replaced(tmp_path, name):
    write(tmp_path / "out", table="old")
    (tmp_path / "link").symlink_to(tmp_path / "out/table")
    with pytest.raises(InputError, match="is an input"):
        check_output(tmp_path / "out", ["table"], [tmp_path / name])
    check_output(tmp_path / "out", ["table"], [tmp_path, None])


def test_a_failed_write_names_its_folder(tmp_path):
    with pytest.raises(OSError, match=f"No space left.*{tmp_path}"), output_directory(tmp_path / "out"):
        Path("/dev/full").write_text("table")


def test_what_a_killed_run_left_is_removed_and_a_live_runs_files_stay(tmp_path, caplog):
    script = (
        "import os; from armscan.core.outputs import *\nwith output_directory('out'): os.kill(os.getpid(), 9)"
    )
    execute(sys.executable, "-c", script, cwd=tmp_path, code=-9)
    (killed,) = tmp_path.iterdir()
    elsewhere = shutil.copytree(killed, tmp_path / ".armscan-partial-elsewhere")
    (elsewhere / "owner").write_text("another machine")
    with output_directory(tmp_path / "live") as live:
        write(tmp_path / "out", table="new")
        assert live.exists() and not killed.exists()
    assert elsewhere.exists() and f"{elsewhere} holds the unfinished files" in caplog.text
