import pytest

from camtrail_wire.durable import write_whole


def test_file_is_replaced_and_private(tmp_path):
    (file := tmp_path / "journal.json").write_text("old")
    write_whole(file, b"new")
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("new", 0o600)
    assert list(tmp_path.iterdir()) == [file]


def test_write_that_fails_leaves_nothing_behind(tmp_path):
    (folder := tmp_path / "taken").mkdir()
    with pytest.raises(IsADirectoryError):
        write_whole(folder, b"new")
    assert list(tmp_path.iterdir()) == [folder]
