import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from pyramid_ner.backend.store.tables import Base
from pyramid_ner.model import PyramidError


def test_migrations_build_the_tables_that_the_code_uses(backend):
    with backend.database.engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), Base.metadata) == []


def test_file_that_is_no_database_is_named_and_left_alone(tmp_path, make_backend):
    (tmp_path / "pyramid.sqlite3").write_text("precious " * 100)
    with pytest.raises(PyramidError, match="not a database"):
        make_backend(data_dir=tmp_path)
    assert (tmp_path / "pyramid.sqlite3").read_text() == "precious " * 100
