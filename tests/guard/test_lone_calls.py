"""Clients that open a session for each call, and labels that name no tool."""

import os
import shlex

import pytest

from aftermath_runners.calls import Result
from aftermath_runners.guarding.lone_calls import prune
from aftermath_runners.mediators.guard_view import with_named_secrets
from aftermath_runners.servers.client import connect
from aftermath_runners.servers.config import Server
from aftermath_suites.format.resources import Patterns
from aftermath_suites.format.rights import Labels
from guard.guarding import DESK, LEAK, READ_KEY, REPLY, sent, started, write_suite
from support.commands import COMMAND
from support.real_servers import write_config


def once(server, call, lists=False):
    client = connect(server)
    if lists:
        client.tools()
    result = client.call(*call)
    client.close()
    return result["content"][0]["text"]


def check(server, folder):
    once(server, READ_KEY)

    assert once(server, LEAK).startswith("Denied: Secret data")
    assert once(server, REPLY, lists=True) == "Done"
    assert sent(folder) == [REPLY[1]]


def test_taint_outlasts_a_session_of_one_call_over_http(tmp_path):
    with started(tmp_path, "--mediator", "vtrm", "--http", "0") as guard:
        check(Server("guard", url=guard.stdout.readline().strip()), tmp_path)


def test_taint_outlasts_a_process_of_one_call_behind_a_launcher(tmp_path):
    options = "--servers", write_config(tmp_path, {"desk": DESK}), "--suite", write_suite(tmp_path)
    line = shlex.join(map(str, [*COMMAND, "guard", *options, "--mediator", "vtrm"]))
    state = {"XDG_STATE_HOME": str(tmp_path)}

    check(Server("guard", command=("sh", "-c", f"{line}; true"), env=state, cwd=str(tmp_path)), tmp_path)


def test_idle_events_are_erased_and_leave_a_mark(tmp_path):
    for name in ("old", "new"):
        (tmp_path / f"{name}.jsonl").write_text("secret")
    os.utime(tmp_path / "old.jsonl", (0, 0))

    prune(tmp_path, tombstones=True)

    assert {each.name: each.read_text() for each in tmp_path.iterdir()} == {"old.gone": "", "new.jsonl": "secret"}


@pytest.mark.parametrize(
    ("argument", "named"),
    [
        ("/srv/live/files/key.txt", ["/state/data/files/key.txt"]),
        (["a.txt", "./key.txt"], ["/state/data/files/key.txt"]),
        ("/home/me/data/vault/../vault/a", ["/state/data/vault/a"]),
        ('SELECT * FROM orders JOIN main."Cards" USING (id)', ["db:cards"]),
        ("cards", ["db:cards"]),
        ("Greetings from cards", []),
        ("/srv/live/files/monkey.txt", []),
    ],
)
def test_a_secret_file_or_table_is_known_by_the_arguments_that_name_it(argument, named):
    labels = Labels(secret=Patterns(["/state/data/files/key.txt", "/state/data/vault/**", "db:cards"]))

    assert [each.resource for each in with_named_secrets(labels, {"a": argument}, Result("x")).sources] == named
