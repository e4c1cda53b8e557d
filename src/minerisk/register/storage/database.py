"""Transactions on the register's file.

Each one opens the file and closes it again. So any thread may call, and Windows can copy or move
the file between calls. The journal is SQLite's rollback journal: unlike the write-ahead log, it
works in network folders, and leaves a single file.
"""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path

from minerisk.messages import InputError
from minerisk.register.storage.schema import APPLICATION_ID, MIGRATIONS
from minerisk.utils.files import atomic_write, check_output

WAIT_SECONDS = 60.0
"""How long to wait for another program's write to end."""
_OWNER_ONLY = 0o600
_CACHE_KILOBYTES = 200_000

Connection = sqlite3.Connection


class Database:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).absolute()

    @property
    def exists(self) -> bool:
        return self.path.exists()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A view of the file that no other program's write changes meanwhile."""
        with self._opened() as db:
            db.execute("BEGIN")
            yield db

    @contextmanager
    def writing(self, create: bool = True) -> Iterator[Connection]:
        """All of the changes are stored, or none."""
        with self._opened(create) as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.execute("COMMIT")

    def backup(self, path: str | os.PathLike[str], force: bool) -> None:
        # An earlier backup may be the only good copy, so it is not replaced unasked.
        check_output(path, lambda _: False, force, [self.path])
        with self.reading() as db, atomic_write(path) as file:
            _make_private(Path(file.name))
            with closing(sqlite3.connect(file.name)) as copy:
                copy.execute("PRAGMA journal_mode = OFF")
                if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
                    raise self._damaged()
                db.backup(copy)

    @contextmanager
    def _opened(self, create: bool = False) -> Iterator[Connection]:
        """Closing undoes whatever has not been committed."""
        try:
            if create:
                with suppress(FileExistsError):
                    self.path.touch(_OWNER_ONLY, exist_ok=False)
            if not self.exists:
                raise InputError("There is no register {path}. Add a survey first.", path=self.path)
            if not self.path.is_file():
                raise self._no_register()
            with closing(sqlite3.connect(self.path, WAIT_SECONDS, isolation_level=None)) as db:
                db.row_factory = sqlite3.Row
                self._prepare(db)
                yield db
        except (sqlite3.DatabaseError, OSError) as error:
            if getattr(error, "sqlite_errorcode", 0) == sqlite3.SQLITE_CONSTRAINT_FOREIGNKEY:
                raise not_held() from error
            if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
                raise
            raise self._explained(error) from error
        except (UnicodeEncodeError, OverflowError) as error:
            raise InputError(
                "A text or number cannot be stored: {cause}. Nothing was changed.", cause=error
            ) from error

    def _prepare(self, db: Connection) -> None:
        db.execute("PRAGMA foreign_keys = ON")
        db.execute("PRAGMA trusted_schema = OFF")
        # A write that fits in the cache keeps readers out only while it is committed.
        db.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        if self._format(db) == len(MIGRATIONS):
            return
        db.execute("BEGIN IMMEDIATE")
        found = self._format(db)  # Another program may have migrated it meanwhile.
        if not found:
            _make_private(self.path)
        for step in MIGRATIONS[found:]:
            for statement in step.split("\n\n"):
                db.execute(statement)
        db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
        db.execute(f"PRAGMA user_version = {len(MIGRATIONS)}")
        db.execute("COMMIT")

    def _format(self, db: Connection) -> int:
        """0 for an empty file, such as a first write leaves if it is killed."""
        owner, found, tables = db.execute(
            "SELECT *, (SELECT count(*) FROM sqlite_master) "
            "FROM pragma_application_id, pragma_user_version"
        ).fetchone()
        # SQLite takes a file of one byte for an empty database.
        empty = not (owner or found or tables) and self.path.stat().st_size != 1
        if owner != APPLICATION_ID and not empty:
            raise self._no_register()
        if found > len(MIGRATIONS):
            raise InputError(
                "{name} was saved by a newer minerisk (format {found}; this one reads up to "
                "{known}). Update minerisk.",
                name=self.path,
                found=found,
                known=len(MIGRATIONS),
            )
        return int(found)

    def _explained(self, error: Exception) -> InputError:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        if code == sqlite3.SQLITE_NOTADB:
            return self._no_register()
        if code == sqlite3.SQLITE_CORRUPT:
            return self._damaged()
        if code == sqlite3.SQLITE_BUSY:
            return InputError(
                "Another program is still using {path}. Nothing was changed. Try again.",
                path=self.path,
            )
        return InputError(
            "Cannot use the register {path}: {cause}. Nothing was changed. Check that its folder "
            "exists, that you may write to it, and that the disk is not full.",
            path=self.path,
            cause=getattr(error, "strerror", None) or error,
        )

    def _no_register(self) -> InputError:
        return InputError("{path} is not a minerisk register. It is unchanged.", path=self.path)

    def _damaged(self) -> InputError:
        return InputError(
            "The register {path} is damaged. Keep it, and go on with a copy of your last backup.",
            path=self.path,
        )


def _make_private(path: Path) -> None:
    with suppress(OSError):  # A drive without permissions.
        path.chmod(_OWNER_ONLY)


def not_held() -> InputError:
    return InputError("The register does not hold this item. It may have been removed.")


def now() -> str:
    return datetime.now().astimezone().isoformat(timespec="milliseconds")


to_json = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def insert(db: Connection, table: str, /, **values: object) -> int:
    """Add one row, and return its ID."""
    columns, marks = ", ".join(values), ", ".join("?" * len(values))
    added = db.execute(f"INSERT INTO {table} ({columns}) VALUES ({marks})", list(values.values()))
    return added.lastrowid or 0
