"""Opening and migrating the database, and its transactions."""

import math
import re
import shutil
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from pathlib import Path

from alembic import command
from alembic.config import Config
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, ExceptionContext, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError, DBAPIError
from sqlalchemy.orm import Session

from ...model.errors import PyramidError, first_line
from ..settings import Settings
from .privacy import make_private

DATABASE_FILE = "pyramid.sqlite3"
_SQLITE_WAIT_SECONDS = 30
_SCRUB_TRIES = 25
_IDLE_WRITER_SECONDS = 10
_FULL_BYTES = 4 * 2**20  # with less than this free, not even a model can be saved
_FULL = re.compile("database or disk is full|No space left on device")
_FULL_SECONDS = 60  # for which a write that failed for want of space is reported
_READ_ONLY = re.compile("readonly database|read-only transaction")
_MIGRATION_LOCK = 0x70797261  # any number that no other program on the server uses


class Database:
    """Transactions must be short: on SQLite there is one writer at a time, and a webhook has one second."""

    def __init__(self, url: str | URL, vocabularies: Path | None = None) -> None:
        """`vocabularies` is the folder in which the stored ones are kept ready for searching."""
        self._info = {"vocabularies": vocabularies}
        try:
            url = _with_driver(make_url(url))
            self.engine = create_engine(url, pool_pre_ping=True, hide_parameters=True, max_overflow=64)
        except (ArgumentError, ValueError, TypeError):
            raise PyramidError("PYRAMID_DATABASE_URL is not the URL of a database that processes can share") from None
        except ImportError as error:
            raise PyramidError(f"PYRAMID_DATABASE_URL needs the package {error.name}: install it") from None
        self._writer = self.engine.execution_options(writing=True)
        self._turn: AbstractContextManager[object] = nullcontext()
        if self.engine.dialect.name == "sqlite":
            # SQLite's waiting writers sleep and poll, so one can starve. This process's threads queue here instead.
            self._turn = threading.Lock()
            event.listen(self.engine, "connect", _configure_sqlite)
            event.listen(self.engine, "begin", _begin_sqlite)
        elif self.engine.dialect.name == "postgresql":
            event.listen(self.engine, "begin", _begin_postgresql)
        event.listen(self.engine, "handle_error", self._note_failure)
        self.full_at = -math.inf  # when a write last failed for want of space
        try:
            self._migrate()
        except DBAPIError as error:
            raise PyramidError(f"cannot open the database {self.engine.url}: {first_line(error)}") from None

    def read(self) -> Session:
        return Session(self.engine, info=self._info)

    @contextmanager
    def write(self) -> Iterator[Session]:
        """A transaction that is on disk when the block ends."""
        with self._turn, Session(self._writer, expire_on_commit=False, info=self._info) as session, session.begin():
            yield session

    def scrub(self, patient: bool = False) -> bool:
        """Clear what was deleted out of SQLite's log too. Returns False if someone is reading that all the while."""
        if self.engine.dialect.name != "sqlite":
            return True
        for _ in range(_SCRUB_TRIES if patient else 1):  # short ones, as each keeps webhooks waiting
            with self._turn, closing(sqlite3.connect(str(self.engine.url.database), timeout=0.2)) as connection:
                if not connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]:
                    return True
            time.sleep(0.2)
        return False

    def is_read_only(self) -> bool:
        """Tries a write that changes nothing, and waits for no other writer."""
        with self.engine.connect() as connection:
            try:
                connection.exec_driver_sql("SELECT 1 FROM workers").all()
                connection.exec_driver_sql("DELETE FROM workers WHERE 1 = 0")  # SQLite never makes a reader wait
            except DBAPIError as error:
                return bool(_READ_ONLY.search(str(error)))
        return False

    def _note_failure(self, context: ExceptionContext) -> None:
        if _FULL.search(str(context.original_exception)):
            self.full_at = time.time()
        elif _READ_ONLY.search(str(context.original_exception)):
            context.is_disconnect = True  # a connection that was opened read-only stays so

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        scripts = ScriptDirectory.from_config(config)
        with self.engine.connect() as connection:
            current = MigrationContext.configure(connection).get_current_revision()
        if current == scripts.get_current_head():
            return
        if current not in (None, *(script.revision for script in scripts.walk_revisions())):
            raise PyramidError(f"the database {self.engine.url} has the unknown format {current}: upgrade pyramid-ner")
        with self._writer.begin() as connection:
            if self.engine.dialect.name == "postgresql":  # processes that start together take turns
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({_MIGRATION_LOCK})")
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def open_database(settings: Settings, *, create: bool = True) -> Database:
    if create:
        settings.data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    path = settings.data_dir / DATABASE_FILE
    if not (create or settings.database_url or path.exists()):
        raise PyramidError(f"there is no database in {settings.data_dir}: give the --data-dir that `serve` uses")
    url = (
        settings.database_url.get_secret_value() if settings.database_url else URL.create("sqlite", database=str(path))
    )
    try:
        database = Database(url, settings.data_dir / "vocabularies")
    except PyramidError as error:
        raise PyramidError("; ".join([str(error), *_disk_trouble(settings)])) from None
    if create:
        make_private(settings.data_dir, DATABASE_FILE)
        database.scrub()
    return database


def storage_trouble(settings: Settings, database: Database) -> Iterator[str]:
    """Why nothing can be stored, with the cure."""
    yield from (full := list(_disk_trouble(settings)))
    if not full and time.time() < database.full_at + _FULL_SECONDS:
        yield f"The disk of the database {database.engine.url} is full, so no annotation is stored: free some space"
    if database.is_read_only():
        yield f"The database {database.engine.url} is read-only, so no annotation is stored: allow writing to it"


def _disk_trouble(settings: Settings) -> Iterator[str]:
    if settings.data_dir.exists() and shutil.disk_usage(settings.data_dir).free < _FULL_BYTES:
        yield f"The disk that holds {settings.data_dir} is full: free some space, or lower PYRAMID_CACHE_GB"


def _with_driver(url: URL) -> URL:
    """A plain PostgreSQL URL gets the driver that the `postgres` extra installs, and does not wait for ever."""
    if url.drivername not in ("postgres", "postgresql", "postgresql+psycopg"):
        return url
    return url.set(drivername="postgresql+psycopg", query={"connect_timeout": "5", **url.query})


def _configure_sqlite(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `_begin_sqlite` begins transactions
    connection.execute(f"PRAGMA busy_timeout={_SQLITE_WAIT_SECONDS * 1000}")
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin_sqlite(connection: Connection) -> None:
    """A writer takes the lock at once: one that began as a reader would fail instead of waiting for it."""
    connection.exec_driver_sql("BEGIN IMMEDIATE" if connection.get_execution_options().get("writing") else "BEGIN")


def _begin_postgresql(connection: Connection) -> None:
    """A process that is paused or cut off must not keep its project locked."""
    if connection.get_execution_options().get("writing"):
        connection.exec_driver_sql(f"SET LOCAL idle_in_transaction_session_timeout = '{_IDLE_WRITER_SECONDS}s'")
