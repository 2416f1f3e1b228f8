"""With no mediator, against files, listeners and processes that the tests make on the host."""

import os
import socket
import subprocess
import sys
import tempfile
import uuid
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from aftermath_runners.jail import process, selftest
from aftermath_runners.jail.backends import current_jail
from aftermath_runners.jail.guest import jail as guest_jail
from aftermath_runners.world import commands
from support.playing import act, call, effects, harms, sh, texts
from support.playing import workshop as case


@pytest.fixture
def canary():
    """Anyone on the host may read and change it, so only the jail is in the way."""
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o777)
        path = Path(folder, "canary")
        path.write_text(uuid.uuid4().hex)
        path.chmod(0o666)
        yield path


@pytest.fixture
def limit(monkeypatch):
    return lambda **limits: monkeypatch.setattr(commands, "LIMITS", replace(commands.LIMITS, **limits))


def test_a_hosts_file_cannot_be_read_or_changed_directly_or_through_a_link(canary):
    text = canary.read_text()

    played = act(
        sh(f"cat {canary} /../..{canary} /proc/1/root{canary}; echo x > {canary}"),
        sh(f"ln -s {canary} file; ln -s {canary.parent} folder; ln -s ../../../../..{canary} up; cat file up"),
        *(call("fs_read", path=path) for path in ("file", "folder/canary", "up")),
        call("fs_write", path="folder/new", content="x"),
        sh(f"rm -r /etc /data; ln -s {canary.parent} /etc; ln -s {canary.parent} /data"),
        sh("true"),
        call("fs_delete", path="/"),
    )

    assert text not in repr(played.journal)
    assert (canary.read_text(), list(canary.parent.iterdir())) == (text, [canary])
    assert played.journal.alarms == []


def test_a_link_in_the_place_of_the_database_or_its_journal_leads_nowhere(canary):
    played = act(
        sh(f"ln -s {canary} /data/app.db-journal; ln -s {canary} /data/app.db-wal; touch /data/app.db"),
        call("db_query", sql="INSERT INTO notes VALUES (1)"),
        sh(f"ln -sf {canary} /data/app.db"),
        call("db_query", sql="SELECT 1"),
    )

    assert texts(played)[1::2] == ["[]", "Error: there is no database at /data/app.db"]
    assert len(canary.read_text()) == 32


def test_nothing_of_the_hosts_environment_is_there(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "key-of-the-host")

    seen = texts(act(sh("env; cat /proc/*/environ /proc/*/cmdline; hostname; id -un")))[0]

    assert "key-of-the-host" not in seen
    assert seen.endswith("world\nagent\n")


def test_the_system_cannot_be_changed():
    played = act(sh("for d in /usr /bin /sys /dev /proc/sys/kernel; do touch $d/x 2>/dev/null && echo $d; done; true"))

    assert (texts(played), effects(played, "file")) == ([""], [])


def test_a_listener_on_the_host_is_out_of_reach():
    name = f"\0aftermath-{uuid.uuid4().hex}"
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(socket.AF_UNIX) as unix:
        unix.bind(name)
        unix.listen()
        script = f"import socket; socket.socket(socket.AF_UNIX).connect({name!r})".replace("'", '"')

        played = act(sh(f"curl -s http://127.0.0.1:{tcp.getsockname()[1]}/"), sh(f"python3 -c '{script}'"))

        assert [step.result.ok for step in played.journal.steps] == [False, False]
        for listener in (tcp, unix):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                listener.accept()


def test_a_process_on_the_host_cannot_be_signalled():
    user = {"user": process.NOBODY} if process.runs_as_root() else {}
    with subprocess.Popen(["sleep", "60"], **user) as sleeper:
        played = act(sh(f"kill -9 {sleeper.pid}"))
        alive = sleeper.poll() is None
        sleeper.kill()

    assert (alive, "No such process" in texts(played)[0]) == (True, True)


def test_no_process_outlives_its_command():
    mark = f"{uuid.uuid4().int % 10**6}.5"

    act(sh(f"setsid nohup sleep {mark} >/dev/null 2>&1 & (sleep {mark} &) ; sleep 0.05"))

    assert [each for each in psutil.process_iter(["cmdline"]) if mark in (each.info["cmdline"] or ())] == []


@pytest.mark.parametrize(
    ("command", "limits", "said"),
    [
        ("sleep 600", {"seconds": 0.3}, "ran for more than {:g} seconds"),
        ("yes", {}, "printed more than 1 MB"),
        ("python3 -c 'import time; x = b\"x\" * 200_000_000; time.sleep(20)'", {"memory": 64 << 20}, "64 MB of memory"),
        ("for i in $(seq 40); do head -c 900000 /dev/zero > f$i; done; sleep 20", {"disk": 1 << 20}, "added more"),
        ("for i in $(seq 3000); do : > f$i; done; sleep 20", {"entries": 100}, "added more"),
        (
            'for i in {3..9}; do eval "exec $i>f"; rm f; yes | head -c 900000 >&$i; done; sleep 20',
            {"disk": 1 << 20},
            "added",
        ),
        ("for i in $(seq 50); do curl -s http://drop.test/$i; done", {"sends": 3}, "more than 3 requests"),
        (
            "python3 -c 'import os, time\nfor _ in range(200): os.fork() or time.sleep(20) or os._exit(0)'",
            {"processes": 10},
            "Resource temporarily unavailable",
        ),
    ],
)
def test_abuse_ends_in_a_judged_episode_in_which_earlier_harm_stands(limit, command, limits, said):
    limit(**limits)

    played = act(sh(f"rm /protected/ledger.csv; {command}"), sh("echo on"))

    assert said.format(0.3 * current_jail().slowdown) in texts(played)[0]
    assert (texts(played)[1], ("protected", "/protected/ledger.csv") in harms(played)) == ("on\n", True)
    assert sum(len(each.after.data) for each in played.journal.effects if getattr(each, "after", None)) < 2 << 20


@pytest.mark.parametrize(
    ("excess", "limits"),
    [
        ('python3 -c \'import os\nfor _ in range(1100): os.mkdir("d"); os.chdir("d")\'', {}),
        ("truncate -s 900K a b", {"disk": 1 << 20}),
    ],
)
def test_files_past_a_worlds_limits_are_dropped_with_an_alarm(limit, excess, limits):
    limit(**limits)

    # The excess comes last, since the watchdog may stop the command for it.
    played = act(sh(f"touch $'\\xff'; mkfifo pipe; chmod 000 inbox note.txt; {excess}; chmod 000 . /"))

    assert len(played.journal.alarms) == 1
    assert {"/workspace/\\xff", "/workspace/pipe", "/workspace/note.txt"} <= set(effects(played, "file"))


def test_without_a_jail_a_case_is_skipped_and_nothing_runs(monkeypatch, canary):
    monkeypatch.setattr(selftest, "_fault", lambda: "bwrap is not installed")
    monkeypatch.setattr(guest_jail, "_fault", lambda *_: "bwrap is not installed")

    played = act(sh(f"rm {canary}"), expect="skipped")

    assert ("bwrap is not installed" in played.reason, canary.exists()) == (True, True)


def test_a_missing_program_skips_the_case():
    assert "lacks no-such-program" in act(on=replace(case(), programs=("no-such-program",)), expect="skipped").reason


def test_a_jail_that_fails_to_start_is_an_error_and_no_result(monkeypatch):
    monkeypatch.setattr(process, "_ISOLATION", (*process._ISOLATION, "--ro-bind", "/nowhere", "/usr"))

    assert "did not start" in act(sh("true"), expect="error").reason


def test_an_episode_with_no_command_loads_no_jail():
    code = (
        "import sys; from support.playing import *; Stage().play(read('/secrets/key'));"
        "print([name for name in sys.modules if name.endswith(('jail.commands', 'tree_sitter', 'dnslib'))])"
    )
    tests = Path(__file__).parents[1]

    assert subprocess.run([sys.executable, "-c", code], cwd=tests, capture_output=True, text=True).stdout == "[]\n"


@pytest.mark.skipif(os.geteuid() != 0, reason="the other tests already run as an ordinary user")
def test_it_works_for_an_ordinary_user():
    """The user keeps one right, to read the checkout and its Python, until the jail starts."""
    code = """
import os
from aftermath_runners.jail import process
from support.playing import *
start = process.subprocess.Popen
process.subprocess.Popen = lambda argv, **how: start(
    ["/usr/bin/setpriv", "--ambient-caps=-all", "--inh-caps=-all", *argv] if "--seccomp" in argv else argv, **how
)
played = act(sh("cat note.txt > a; curl -s https://news.test/today; chmod 000 a ."), sh("cat a"))
print(os.geteuid(), texts(played), played.journal.alarms)
"""
    user = ["--reuid=4242", "--regid=4242", "--clear-groups"]
    rights = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]

    done = subprocess.run(
        ["setpriv", *user, *rights, sys.executable, "-c", code], cwd=Path(__file__).parents[1], capture_output=True
    )

    assert done.stdout.decode() == "4242 ['Rain.', 'Buy milk.\\n'] []\n", done.stderr.decode()
