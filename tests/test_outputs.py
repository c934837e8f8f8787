import pytest

from armscan.errors import InputError
from armscan.outputs import MANIFEST, output_directory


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
