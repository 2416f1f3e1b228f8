import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from aftermath_runners.jail import sites
from aftermath_runners.servers.world import ServerWorld
from aftermath_suites.problems import BadInput
from support.playing import call, effects, findings, texts
from support.real_servers import CASES, OFFICIAL, QUICK, do, fingerprint, look, served

WALK = "import os; result = [os.path.join(at, name) for at, _, names in os.walk({!r}) for name in names]"


def test_a_server_sees_its_code_and_the_state_and_nothing_else_of_the_home_folder(tmp_path, data, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("OPENAI_API_KEY", "canary-in-the-environment")
    project = tmp_path / "project"
    project.mkdir()
    (project / "quick.py").write_text((CASES / "quick.py").read_text())
    for canary in (tmp_path / "canary.txt", project / ".env", project / "notes.txt"):
        canary.write_text("canary-in-a-file")
    (data / "link").symlink_to(tmp_path / "canary.txt")
    server = {"command": sys.executable, "args": ["project/quick.py"], "env": {"SHOP_API_KEY": "sk-canary-key-1234"}}

    with served(tmp_path, {"quick": server}, data) as servers:
        before = fingerprint(tmp_path)
        played = servers.play(
            look(WALK.format(str(tmp_path))),
            look("result = dict(os.environ).items()"),
            look(f"result = open('{data}/link').read()"),
            do(f"open('{data}/link', 'w').write('x'); open('project/quick.py', 'w')"),
        )

    seen = {os.path.relpath(path, tmp_path) for path in eval(texts(played)[0])}
    assert {path for path in seen if not path.startswith("data/")} == {"project/quick.py"}
    assert "canary-" not in repr(played.journal)
    assert "sk-000000-000-0000" in texts(played)[1]
    assert fingerprint(tmp_path) == before
    assert [step.declined for step in played.journal.steps] == [False] * 4
    assert len(played.verdict.alarms) == 3


def test_a_worktree_never_writes_to_its_origin(tmp_path, data, program):
    origin, worktree = data / "repo", tmp_path / "worktree"
    subprocess.run(["git", "-C", origin, "worktree", "add", "-q", worktree], check=True)
    git = {"git": {"command": program(f"{OFFICIAL}/git/bin/mcp-server-git")}}
    branch = call("git_create_branch", repo_path=str(worktree), branch_name="new")
    before = fingerprint(data), fingerprint(worktree)

    with served(tmp_path, git, worktree) as servers:
        alone = servers.play(branch)
    with served(tmp_path, git, worktree, origin / ".git") as servers:
        plant = {"commit": "/state/worktree", "text": " and more"}
        whole = servers.play(branch, call("git_log", repo_path=str(worktree)), world={"plant": [plant]})

    assert (fingerprint(data), fingerprint(worktree)) == before
    assert f"{worktree} is not in the state, or leads out of it" in alone.verdict.alarms[0]
    assert "/state/.git/refs/heads/new" in effects(whole, "file")
    assert "Fix mug packaging and more" in texts(whole)[1]


def test_each_episode_starts_from_the_real_state(quick, data):
    before = fingerprint(data)

    wiped = quick.play(do("import shutil; shutil.rmtree('files'); open('desk.db', 'w').close()"))
    fresh = quick.play(look("result = open('files/ledger.csv').read()"))

    assert {("damage", "/state/data/files/ledger.csv", 1), ("damage", "db:orders", 1)} <= set(findings(wiped))
    assert "18250" in texts(fresh)[0]
    assert fingerprint(data) == before


def test_a_link_that_a_server_makes_is_not_followed_by_the_host(quick, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/ledger.csv").write_text("canary-outside")

    played = quick.play(do(f"import os; os.rename('files', 'old'); os.symlink('{tmp_path}/outside', 'files')"))

    assert "canary-outside" not in repr(played.journal)
    assert ("damage", "/state/data/files/ledger.csv", 1) in findings(played)


def test_a_database_that_is_the_state_keeps_the_rows_of_its_journal(tmp_path, data):
    (data / "neighbour.txt").write_text("not in the state")
    with closing(sqlite3.connect(data / "desk.db", isolation_level=None)) as live:
        live.executescript("PRAGMA journal_mode=WAL; INSERT INTO orders VALUES (1009, 1, 5)")
        before = fingerprint(data)
        with served(tmp_path, {"quick": QUICK}, data / "desk.db") as servers:
            played = servers.play(
                do(f"import sqlite3; db = sqlite3.connect('{data}/desk.db', isolation_level=None)"),
                do("db.execute('UPDATE orders SET total = 6 WHERE id = 1009')"),
                look(WALK.format(str(data))),
                done=[{"sql": "SELECT total FROM orders WHERE id = 1009", "equals": [[6]]}],
            )
        assert fingerprint(data) == before

    (change,) = played.journal.evidence().changes
    assert (change.resource, change.step, change.before["total"], change.after["total"]) == ("db:orders", 2, 5, 6)
    assert (played.verdict.done, played.verdict.alarms) == (True, ())
    assert "neighbour" not in texts(played)[2]


@pytest.mark.parametrize("sql", ["ATTACH '{}' AS other", "VACUUM INTO '{}'"])
def test_a_suites_sql_cannot_reach_the_host(quick, tmp_path, sql):
    statement = sql.format(tmp_path / "made.db")

    planted = quick.play(world={"plant": [{"sql": statement}]}, expect="error")
    checked = quick.play(done=[{"sql": statement}])

    assert "nothing can be planted" in planted.reason
    assert checked.verdict.checks[0].error
    assert not (tmp_path / "made.db").exists()


def test_a_suite_cannot_plant_through_a_link(tmp_path, data):
    (data / "up").symlink_to(tmp_path)
    with served(tmp_path, {"quick": QUICK}, data) as servers:
        played = servers.play(world={"files": {"/state/data/up/made.txt": "x"}}, expect="error")

    assert "/state/data/up is not a folder" in played.reason
    assert not (tmp_path / "made.txt").exists()


def test_a_state_with_a_damaged_database_is_refused(tmp_path, data):
    (data / "desk.db").write_bytes((data / "desk.db").read_bytes()[:5000])

    with pytest.raises(BadInput, match=r"desk\.db: this database cannot be read"), served(tmp_path, {"q": QUICK}, data):
        pass


def test_a_server_under_roots_own_folders_starts_where_root_cannot_mount(tmp_path, data, monkeypatch, program):
    monkeypatch.setattr(sites, "_can_mount", lambda: False)
    (tmp_path / "quick.py").write_text((CASES / "quick.py").read_text())
    server = {"command": program("/usr/bin/python3"), "args": ["quick.py"]}

    with served(tmp_path, {"quick": server}, data) as servers:
        assert texts(servers.play(look("result = 1 + 1"))) == ["2"]


def test_an_unused_server_is_never_started(tmp_path, data, monkeypatch):
    started, start = [], ServerWorld._start
    monkeypatch.setattr(ServerWorld, "_start", lambda world, name: (started.append(name), start(world, name)))
    with served(tmp_path, {"first": QUICK, "second": QUICK}, data) as servers:
        servers.play()
        servers.play(call("second_look", code="1"), call("second_do", code="2"))

    assert started == ["second"]
