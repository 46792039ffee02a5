from contextlib import closing

import pytest

from camtrail_wire.database import connect
from camtrail_wire.errors import CamtrailError

FIRST = "CREATE TABLE notes (text)"
SECOND = "ALTER TABLE notes ADD stars DEFAULT 3"


def test_older_store_is_migrated_with_its_rows(tmp_path):
    with closing(connect(tmp_path / "a.sqlite", [FIRST])) as old:
        old.execute("INSERT INTO notes VALUES ('kept')")
    with closing(connect(tmp_path / "a.sqlite", [FIRST, SECOND])) as new:
        assert tuple(new.execute("SELECT * FROM notes").fetchone()) == ("kept", 3)


def test_failed_migration_leaves_the_store_as_it_was(tmp_path):
    connect(tmp_path / "a.sqlite", [FIRST]).close()
    with pytest.raises(CamtrailError, match="syntax"):
        connect(tmp_path / "a.sqlite", [FIRST, f"{SECOND}; NONSENSE"])
    with closing(connect(tmp_path / "a.sqlite", [FIRST])) as old:
        assert len(old.execute("PRAGMA table_info(notes)").fetchall()) == 1


def test_newer_store_is_refused(tmp_path):
    connect(tmp_path / "a.sqlite", [FIRST, SECOND]).close()
    with pytest.raises(CamtrailError, match="format 2, from a newer Camtrail"):
        connect(tmp_path / "a.sqlite", [FIRST])


def test_damaged_store_is_named(tmp_path):
    (tmp_path / "a.sqlite").write_text("not a database at all" * 99)
    with pytest.raises(CamtrailError, match=r"a\.sqlite: file is not a database"):
        connect(tmp_path / "a.sqlite", [FIRST])
