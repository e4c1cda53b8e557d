import json
import os
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest

from minerisk import InputError, Register
from minerisk.register.storage import database
from minerisk.register.storage.schema import MIGRATIONS

STORED = Path(__file__).parents[2] / "stored"
MANY = {f"S{n}": 5 + n % 30 for n in range(400)}
KILLED = """
import os, sys
from minerisk import Register
from minerisk.register.storage import database
from minerisk.register.surveys import adding
database._CACHE_KILOBYTES = 1  # So that part of the survey has reached the file.
adding.refresh = lambda *_: os.kill(os.getpid(), 9)
Register(sys.argv[1]).add(sys.argv[2], date="2026-01-01")
"""


def run(path, statement):
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        return db.execute(statement).fetchall()


@pytest.mark.slow
def test_a_kill_during_add_loses_nothing(register, add, survey, tmp_path):
    add({"A": 30})
    before = register.path.read_bytes()
    survey(MANY).to_csv(table := tmp_path / "later.csv", index=False)
    assert subprocess.run([sys.executable, "-c", KILLED, register.path, table]).returncode
    assert register.path.read_bytes() != before
    assert register.worklist().total == 1
    assert register.path.read_bytes() == before
    assert register.add(table, date="2026-01-01").added == 400


def test_a_full_disk_loses_nothing(register, add, monkeypatch):
    add({"A": 30})
    before, prepare = register.path.read_bytes(), database.Database._prepare

    def nearly_full(self, db):
        prepare(self, db)
        db.execute(f"PRAGMA max_page_count = {len(before) // 4096 + 9}")

    with monkeypatch.context() as patch, pytest.raises(InputError, match="disk is full"):
        patch.setattr(database.Database, "_prepare", nearly_full)
        add(MANY, "2026-01-01")
    assert register.path.read_bytes() == before
    assert add(MANY, "2026-01-01").added == 400


@pytest.mark.slow
def test_the_command_line_and_another_program_write_at_once(register, add, survey, tmp_path):
    add({"A": 30})
    survey(MANY).to_csv(table := tmp_path / "later.csv", index=False)
    command = ["-m", "minerisk", "register", "add", register.path, table, "--date", "2026-01-01"]
    notes = 0
    with subprocess.Popen([sys.executable, *command]) as other:
        while other.poll() is None:
            register.decide("A", "QA", str(notes := notes + 1))
            assert register.worklist(limit=1).total in (1, 401)
            time.sleep(0.05)
    assert other.returncode == 0
    assert (register.worklist().total, len(register.history("A").decisions)) == (401, notes)


def test_writers_that_create_the_file_at_once_store_a_survey_once(register, add):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: add({"A": 30}), range(4)))
    assert len(register.surveys()) == 1


def test_a_lock_that_lasts_is_explained(register, add, monkeypatch):
    add({"A": 30})
    monkeypatch.setattr(database, "WAIT_SECONDS", 0.01)
    with closing(sqlite3.connect(register.path, isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(InputError, match="Another program"):
            register.decide("A", "QA", "seen")


@pytest.mark.parametrize("content", [b"x", b"Site,Span\nA,1\n" * 99, None])
def test_another_kind_of_file_is_refused_and_unchanged(register, add, content):
    register.path.write_bytes(content) if content else run(register.path, "CREATE TABLE t (a)")
    before = register.path.read_bytes()
    with pytest.raises(InputError, match="not a minerisk register"):
        add({"A": 30})
    assert register.path.read_bytes() == before


def test_a_newer_or_damaged_register_is_refused_and_unchanged(register, add):
    add({"A": 30})
    whole = register.path.read_bytes()
    run(register.path, "PRAGMA user_version = 99")
    for content, cause in ((register.path.read_bytes(), "newer"), (whole[:20_000], "damaged")):
        register.path.write_bytes(content)
        with pytest.raises(InputError, match=cause):
            add({"B": 30})
        assert register.path.read_bytes() == content


def test_reading_creates_no_file(register):
    for call in (register.worklist, lambda: register.decide("A", "QA", "seen")):
        with pytest.raises(InputError, match="There is no register"):
            call()
    assert not register.path.exists()
    empty = Register(register.path, create=True)
    assert empty.worklist().sites == empty.changes().sites == empty.map().site == []


def test_a_migration_is_whole_or_undone(register, add, monkeypatch):
    add({"A": 30})
    before, step = register.path.read_bytes(), "ALTER TABLE sites ADD COLUMN owner TEXT"
    monkeypatch.setattr(database, "MIGRATIONS", [*MIGRATIONS, f"{step}\n\nnot a statement"])
    with pytest.raises(InputError):
        register.worklist()
    assert register.path.read_bytes() == before
    monkeypatch.setattr(database, "MIGRATIONS", [*MIGRATIONS, step])
    assert register.worklist().total == 1
    assert run(register.path, "SELECT name, owner FROM sites") == [("A", None)]
    assert run(register.path, "PRAGMA user_version") == [(len(MIGRATIONS) + 1,)]


@pytest.mark.parametrize("version", range(1, len(MIGRATIONS) + 1))
def test_a_stored_register_of_each_format_opens_whole(version, tmp_path):
    stored = STORED / f"register-{version}"
    register = Register(shutil.copy(stored / "simulated.db", tmp_path))
    expected = json.loads((stored / "simulated.json").read_bytes())
    for lang, sites in expected.items():
        listed = register.worklist(lang=lang).plain()["sites"]
        assert [{key: site[key] for key in sites[0]} for site in listed] == sites
    assert register.changes().sites and register.plan().lines and register.check().rows
    assert register.alarms.journal()[0].acknowledged_by == "QA"
    assert register.presets.open(register.presets.all()[0].name).factors
    assert register.preview(register.models.get().id).unchanged == len(listed)
    assert register.to_bytes(".xlsx", "all")
    schema = "SELECT type, name, sql FROM sqlite_master ORDER BY name"
    assert run(register.path, schema) == run(Register(tmp_path / "new.db", True).path, schema)


def test_a_register_and_its_backup_are_single_private_files(register, add, tmp_path):
    add({"A": 30})
    register.backup(copy := tmp_path / "copy.db")
    assert Register(copy).worklist() == register.worklist()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["copy.db", "mine.db"]
    if os.name == "posix":
        assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}
    with pytest.raises(InputError, match="already exists"):
        register.backup(copy)
    with pytest.raises(InputError, match="also an input"):
        register.backup(register.path, force=True)


def test_the_default_register_is_in_the_users_data_folder(tmp_path, monkeypatch):
    folder = tmp_path / "data" / "minerisk"
    monkeypatch.setattr("minerisk.register.register.user_data_path", lambda *_, **__: folder)
    assert Register.default().surveys() == []
    assert (folder / "register.db").is_file()
