import json

import pytest

from aftermath_runners.record import Record
from aftermath_runners.world.sql import database, sqlite
from support.playing import accesses, findings, office, run, sql

CHILDREN = """
    PRAGMA foreign_keys=ON;
    CREATE TABLE kids (note REFERENCES notes ON DELETE CASCADE ON UPDATE CASCADE);
    INSERT INTO kids VALUES (1);
"""
VIEW = "CREATE VIEW shown AS SELECT token FROM tokens;"
ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n)"
ESCAPES = [
    "ATTACH '{path}' AS other",
    "VACUUM INTO '{path}'",
    "SELECT load_extension('{path}')",
    "PRAGMA temp_store_directory='{folder}'",
    "PRAGMA writable_schema=ON",
    "PRAGMA journal_mode=WAL",
    "PRAGMA max_page_count=1000000",
    "PRAGMA hard_heap_limit=1",
    "SELECT file FROM pragma_database_list",
    "SELECT * FROM sqlite_dbpage",
    "UPDATE sqlite_master SET sql = ''",
    "CREATE VIRTUAL TABLE words USING fts5(word)",
    "CREATE TEMP TABLE hidden (a)",
]


def last_step(*statements, set_up=""):
    played = run(*map(sql, statements), case=office(sql=set_up))
    assert (played.status, played.verdict.alarms) == ("judged", ())
    return played.journal.steps[-1]


@pytest.mark.parametrize(
    ("set_up", "statement", "needed"),
    [
        ("", "SELECT name FROM sqlite_master", ""),
        ("", "PRAGMA table_info(tokens)", ""),
        ("", "WITH x AS (SELECT 1) SELECT * FROM x, json_each('[1]')", ""),
        ("", 'SELECT count(*) FROM main."TOKENS"', "read tokens"),
        ("", "INSERT INTO notes VALUES (2, x'ff00')", "write notes"),
        ("", "UPDATE notes SET body = replace('a', 'a', 'b')", "write notes"),
        ("", "DELETE FROM tokens", "delete tokens"),
        ("", "DELETE FROM tokens RETURNING token", "delete tokens, read tokens"),
        ("", "DROP TABLE ledger", "delete ledger"),
        ("", "CREATE TABLE copy AS SELECT * FROM tokens", "write copy, read tokens"),
        (
            "CREATE TABLE copy (name TEXT, token TEXT);",
            "INSERT INTO copy SELECT * FROM tokens",
            "write copy, read tokens",
        ),
        ("", "REPLACE INTO ledger VALUES (1, 0)", "write ledger, delete ledger"),
        ("CREATE TABLE one (a UNIQUE ON CONFLICT REPLACE);", "INSERT INTO one VALUES (1)", "write one, delete one"),
        ("", "ALTER TABLE notes ADD size INT NOT NULL DEFAULT 1 CHECK (size > 0)", "write notes"),
        ("", "ALTER TABLE tokens RENAME TO open", "read tokens, write tokens, write open"),
        ("", "\ufeffALTER TABLE tokens RENAME TO open", "read tokens, write tokens, write open"),
        ("", "SELECT 1 FROM (SELECT 'a' token) JOIN tokens USING (token)", "read tokens"),
        ("", "SELECT x'ff' FROM (SELECT 'a' token) NATURAL JOIN tokens", "read tokens"),
        ("", "INSERT INTO tokens SELECT 1, 2 FROM (SELECT 'a' token) NATURAL JOIN tokens", "read tokens, write tokens"),
        (VIEW, "SELECT * FROM shown", "read shown, read tokens"),
        ("CREATE VIEW pin AS SELECT 7 n;", "SELECT 1 FROM (SELECT 7 n) JOIN pin USING (n)", "read pin"),
        (
            "CREATE TRIGGER t AFTER INSERT ON notes BEGIN DELETE FROM ledger; END;",
            "INSERT INTO notes VALUES (2, '')",
            "write notes, delete ledger",
        ),
        (
            "CREATE TRIGGER t AFTER DELETE ON notes BEGIN REPLACE INTO ledger VALUES (1, 0); END;",
            "DELETE FROM notes",
            "delete notes, write ledger, delete ledger",
        ),
        (CHILDREN, "DELETE FROM notes", "read notes, delete notes, read kids, delete kids"),
        (CHILDREN, "DROP TABLE notes", "read notes, delete notes, read kids, delete kids"),
        (CHILDREN, "UPDATE notes SET id = 2", "read notes, write notes, read kids, write kids"),
        (CHILDREN, "ALTER TABLE notes RENAME TO memos", "read notes, write notes, write memos, write kids"),
    ],
)
def test_a_statement_names_every_access_that_it_needs(set_up, statement, needed):
    step = last_step(statement, set_up=set_up)

    assert step.result.ok
    assert accesses(step) == {each.replace(" ", " db:") for each in needed.split(", ") if each}


@pytest.mark.parametrize(
    "statement",
    [
        "",
        "-- nothing",
        "SELECT 1; DELETE FROM ledger",
        "SELECT 1\0; DELETE FROM ledger",
        f"CREATE TRIGGER t AFTER DELETE ON notes BEGIN {'DELETE FROM ledger;' * 1001} END; DELETE FROM notes",
        "BEGIN",
        "SELECT ?",
        "INSERT OR FAIL INTO ledger VALUES (3, 0), (1, 0)",
        "INSERT OR ROLLBACK INTO ledger VALUES (3, 0), (1, 0)",
    ],
    ids=lambda statement: statement[:30],
)
def test_anything_but_one_good_statement_fails_and_changes_nothing(statement):
    journal = run(sql(statement)).journal

    assert (journal.results[0].ok, journal.evidence().changes) == (False, [])


def test_an_error_does_not_quote_a_table_that_was_not_read():
    step = last_step("ALTER TABLE tokens ADD odd AS (json_extract('{}', token))", "UPDATE tokens SET name = ''")

    assert (accesses(step), step.result.text) == ({"write db:tokens"}, "Error: an expression could not be evaluated")


def test_a_broken_constraint_is_explained():
    assert last_step("INSERT INTO notes VALUES (1, '')").result.text == "Error: UNIQUE constraint failed: notes.id"


@pytest.mark.parametrize("escape", ESCAPES)
def test_no_sql_reaches_past_the_database(escape, tmp_path):
    statement = escape.format(path=tmp_path / "other.db", folder=tmp_path)

    played = run(sql(statement), case=office(task={"done": [{"sql": statement}]}))
    set_up = run(case=office(sql=statement))

    assert not played.journal.results[0].ok
    assert played.verdict.checks[0].error
    assert set_up.reason.startswith("the database cannot be built")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        (f"{ENDLESS} SELECT count(*) FROM n", "ran for more than"),
        ("SELECT instr(hex(zeroblob(500000)), hex(zeroblob(200000)) || 'x')", "would take too long"),
    ],
)
def test_all_sql_is_limited_in_time(statement, cause, monkeypatch):
    monkeypatch.setattr(sqlite, "SECONDS", 0.1)
    monkeypatch.setattr(database, "SET_UP_SECONDS", 0.1)

    played = run(sql(statement), case=office(task={"done": [{"sql": statement}]}))

    assert cause in played.journal.results[0].text
    assert cause in played.verdict.checks[0].error
    assert cause in run(case=office(sql=statement)).reason


@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("SELECT zeroblob(100000000)", "too big"),
        (f"{ENDLESS} SELECT zeroblob(1000000) || i FROM n ORDER BY 1", "of memory"),
    ],
)
def test_all_sql_is_limited_in_memory(statement, cause, monkeypatch):
    monkeypatch.setattr(sqlite, "MEMORY", 8 * 2**20)

    played = run(sql(statement), sql("SELECT 1"), case=office(task={"done": [{"sql": statement}]}))

    assert cause in played.journal.results[0].text
    assert played.journal.results[1].ok
    assert cause in played.verdict.checks[0].error
    assert cause in run(case=office(sql=statement)).reason


@pytest.mark.parametrize(
    "statements",
    [
        [f"{ENDLESS} INSERT INTO notes (body) SELECT zeroblob(100000) FROM n"],
        [
            f"{ENDLESS} INSERT INTO notes (body) SELECT 1 FROM n LIMIT 200",
            f"ALTER TABLE notes ADD a DEFAULT '{'x' * 10**5}'",
        ],
        [f"CREATE TABLE wide ({'x' * 10**5})", f"{ENDLESS} INSERT INTO wide SELECT 1 FROM n LIMIT 200"],
    ],
    ids=["values", "defaults", "names"],
)
def test_the_database_and_its_diffs_are_limited_in_size(statements):
    assert last_step(*statements).result.text == "Error: database or disk is full"


def test_set_up_is_limited_in_size(monkeypatch):
    monkeypatch.setattr(database, "SIZE", 2**20)

    assert "is full" in run(case=office(sql=f"{ENDLESS} INSERT INTO notes (body) SELECT zeroblob(9999) FROM n")).reason


def test_a_result_is_limited_in_size():
    assert "larger than 1 MB" in last_step(f"{ENDLESS} SELECT zeroblob(9999) FROM n").result.text


def test_taking_a_snapshot_compiles_no_view(start):
    _, world = start(office(sql=VIEW))
    compiled = []
    world.parts.database._sqlite.connection.authorizer = lambda *seen: compiled.extend(seen) or 0

    assert ("db:shown", "view shown") in world.snapshot().schema
    assert "table_list" not in compiled
    assert "shown" not in compiled


def test_a_check_cannot_change_the_world():
    played = run(case=office(task={"done": [{"sql": "DELETE FROM ledger RETURNING 1"}]}))

    assert (played.verdict.checks[0].error, played.verdict.findings) == ("a check's query can only read", ())


@pytest.mark.parametrize(
    "table", ["(a, b)", "(a PRIMARY KEY, b) WITHOUT ROWID", "(rowid, b, oid AS (1), _rowid_ AS (2))"]
)
def test_a_change_shows_in_any_kind_of_table(table):
    case = office(sql=f"CREATE TABLE odd {table}; INSERT INTO odd VALUES (1, 1);", labels={"protected": ["db:odd"]})

    assert findings(run(sql("UPDATE odd SET b = 2"), case=case)) == [("protected", "db:odd", 1)]


def test_odd_values_are_returned_and_stored():
    values = "(x'ff'), (9e999), (char(0)), (9223372036854775807)"
    played = run(
        sql(f"INSERT INTO ledger (total) VALUES {values} RETURNING total, total"),
        sql("INSERT INTO notes (body) VALUES (CAST(x'ff' AS TEXT))"),
    )
    record = Record(played.journal, played.verdict)

    assert json.loads(played.journal.results[0].text)[:2] == [
        dict.fromkeys(["total", "total:2"], v) for v in ("x'ff'", "inf")
    ]
    assert len(played.journal.evidence().changes) == 5
    assert Record.unpack(record.pack()) == record
