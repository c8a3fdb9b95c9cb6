import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from pyramid_ner.backend.settings import Settings
from pyramid_ner.backend.store import DATABASE_FILE, open_database
from pyramid_ner.backend.store.tables import Base
from pyramid_ner.model import PyramidError


def mode(path):
    return path.stat().st_mode & 0o7777


def test_migrations_build_the_tables_that_the_code_uses(backend):
    with backend.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_file_that_is_no_database_is_named_and_left_alone(tmp_path, make_backend):
    (tmp_path / "pyramid.sqlite3").write_text("precious " * 100)
    with pytest.raises(PyramidError, match="not a database"):
        make_backend(data_dir=tmp_path)
    assert (tmp_path / "pyramid.sqlite3").read_text() == "precious " * 100


@pytest.mark.parametrize(
    ("before", "after", "of_database"), [(0o755, 0o700, 0o600), (0o777, 0o700, 0o600), (0o2770, 0o2770, 0o660)]
)
def test_folder_that_was_made_beforehand_is_closed_to_others(tmp_path, before, after, of_database):
    (tmp_path / DATABASE_FILE).touch()
    (tmp_path / DATABASE_FILE).chmod(0o666)
    tmp_path.chmod(before)
    _held = open_database(Settings(data_dir=tmp_path))
    assert mode(tmp_path) == after
    assert [mode(path) for path in tmp_path.iterdir()] == [of_database] * 3  # with SQLite's two logs


def test_folder_for_everyone_such_as_tmp_stays_open_but_nothing_of_ours_in_it(tmp_path):
    tmp_path.chmod(0o1777)
    open_database(Settings(data_dir=tmp_path))
    assert mode(tmp_path) == 0o1777
    assert {path.name for path in tmp_path.iterdir() if not mode(path) & 0o077} >= {DATABASE_FILE, "models", "cache"}
