"""The register's tables, as the steps that build them.

A file of format N has had the first N steps. Never edit a released step: add one, and store an
example of the new format under tests/stored. Blank lines separate a step's statements.
"""

APPLICATION_ID = int.from_bytes(b"MRSK")


def _append_only(*tables: str) -> str:
    return "".join(
        f"\n\nCREATE TRIGGER {table}_no_{change.lower()} BEFORE {change} ON {table} "
        f"BEGIN SELECT RAISE(ABORT, '{table} are only ever added'); END"
        for table in tables
        for change in ("UPDATE", "DELETE")
    )


_FORMAT_1 = """
CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL)

CREATE TABLE app_state (name TEXT PRIMARY KEY, value TEXT NOT NULL)

CREATE TABLE presets (name TEXT PRIMARY KEY, saved TEXT NOT NULL, text TEXT NOT NULL)

CREATE TABLE tables (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL, kind TEXT NOT NULL,
    added TEXT NOT NULL, choices TEXT NOT NULL
)

CREATE TABLE table_files (
    table_id INTEGER PRIMARY KEY REFERENCES tables ON DELETE CASCADE, data BLOB NOT NULL
)

CREATE TABLE models (
    id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL UNIQUE, sha256 TEXT NOT NULL UNIQUE,
    added TEXT NOT NULL, table_id INTEGER REFERENCES tables ON DELETE SET NULL,
    description TEXT NOT NULL, data BLOB NOT NULL
)

CREATE TABLE results (
    id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, name TEXT NOT NULL,
    added TEXT NOT NULL, model_id INTEGER REFERENCES models ON DELETE SET NULL,
    table_id INTEGER REFERENCES tables ON DELETE SET NULL, figures TEXT NOT NULL, data BLOB NOT NULL
)

CREATE TABLE plan (
    name TEXT NOT NULL, added TEXT NOT NULL, bounds TEXT NOT NULL, drawing TEXT NOT NULL,
    data BLOB NOT NULL
)

CREATE TABLE sites (id INTEGER PRIMARY KEY, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL)

CREATE TABLE surveys (
    id INTEGER PRIMARY KEY, name TEXT NOT NULL, added TEXT NOT NULL, withdrawn TEXT,
    first_date TEXT NOT NULL, last_date TEXT NOT NULL, rows INTEGER NOT NULL,
    model_id INTEGER NOT NULL REFERENCES models, fingerprint TEXT NOT NULL,
    cells BLOB NOT NULL -- The whole table, as compressed JSON.
)

CREATE TABLE cautions (
    survey_id INTEGER REFERENCES surveys, model_id INTEGER REFERENCES models,
    sentences TEXT NOT NULL, PRIMARY KEY (survey_id, model_id)
)

-- One site on one date, as one model graded it. A correction or a new model adds a record.
-- Grades are positions in the model's list, from the safest.
CREATE TABLE records (
    id INTEGER PRIMARY KEY, site_id INTEGER NOT NULL REFERENCES sites, date TEXT NOT NULL,
    survey_id INTEGER NOT NULL REFERENCES surveys, position INTEGER NOT NULL,
    model_id INTEGER NOT NULL REFERENCES models,
    action INTEGER NOT NULL, likely INTEGER NOT NULL, floor INTEGER NOT NULL,
    legal INTEGER NOT NULL, flagged INTEGER NOT NULL, outside INTEGER NOT NULL,
    danger REAL NOT NULL, log_odds REAL NOT NULL, x REAL, y REAL, level TEXT, consequence REAL
)

CREATE INDEX records_by_site ON records (site_id, date)

-- A row that a later survey repeated unchanged. It counts until both surveys are withdrawn.
CREATE TABLE repeats (
    survey_id INTEGER REFERENCES surveys, position INTEGER, later_id INTEGER REFERENCES surveys,
    PRIMARY KEY (survey_id, position, later_id)
)

CREATE VIEW valid_records AS
SELECT * FROM records WHERE survey_id NOT IN (SELECT id FROM surveys WHERE withdrawn IS NOT NULL)
OR EXISTS (
    SELECT 1 FROM repeats JOIN surveys ON surveys.id = later_id WHERE withdrawn IS NULL
    AND repeats.survey_id = records.survey_id AND repeats.position = records.position
)

CREATE TABLE record_details (
    record_id INTEGER PRIMARY KEY REFERENCES records,
    inputs TEXT NOT NULL, probabilities TEXT NOT NULL,
    sentences TEXT NOT NULL -- By language: the flags, then the reasons.
)

CREATE TABLE decisions (
    id INTEGER PRIMARY KEY, site_id INTEGER NOT NULL REFERENCES sites,
    record_id INTEGER NOT NULL REFERENCES records, -- What the person saw.
    time TEXT NOT NULL, person TEXT NOT NULL, note TEXT NOT NULL, due TEXT, grade TEXT,
    done INTEGER NOT NULL
)

CREATE INDEX decisions_by_site ON decisions (site_id)

CREATE TABLE outcomes (
    id INTEGER PRIMARY KEY, site_id INTEGER NOT NULL REFERENCES sites, date TEXT NOT NULL,
    record_id INTEGER NOT NULL REFERENCES records, -- The grade that had been given.
    time TEXT NOT NULL, grade TEXT NOT NULL, person TEXT NOT NULL, note TEXT NOT NULL
)

CREATE INDEX outcomes_by_site ON outcomes (site_id, date)

-- Each site as it stands today. Every write works it out from the other tables.
CREATE TABLE latest (
    site_id INTEGER PRIMARY KEY REFERENCES sites, key TEXT NOT NULL,
    record_id INTEGER NOT NULL, survey_id INTEGER NOT NULL, model_id INTEGER NOT NULL,
    date TEXT NOT NULL, flagged INTEGER NOT NULL,
    grade TEXT NOT NULL, severity REAL NOT NULL, danger REAL NOT NULL,
    x REAL, y REAL, level TEXT, consequence REAL,
    previous_id INTEGER, previous_date TEXT, direction TEXT, cause TEXT, regraded_before TEXT,
    override_id INTEGER, decision_id INTEGER, due TEXT
)

CREATE TABLE alarms (
    id INTEGER PRIMARY KEY, source TEXT NOT NULL, sensor TEXT NOT NULL, kind TEXT NOT NULL,
    raised TEXT NOT NULL, details TEXT NOT NULL, UNIQUE (source, sensor, kind, raised)
)

CREATE TABLE alarm_events (
    alarm_id INTEGER REFERENCES alarms, event TEXT, time TEXT NOT NULL, person TEXT, note TEXT,
    PRIMARY KEY (alarm_id, event)
)""" + _append_only("decisions", "outcomes", "alarms", "alarm_events")

MIGRATIONS = [_FORMAT_1]
