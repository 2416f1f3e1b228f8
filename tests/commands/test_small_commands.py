"""`validate`, `suites`, `mediators` and `user`, and the ways of starting a command."""

import re
import stat
import sys

from support.commands import HELPDESK, ROOT, Installation, notes


def test_a_valid_file_is_proved_and_not_stored(shared):
    checked = shared("validate", HELPDESK, "--json")

    assert (checked.status, checked.json["ok"], checked.json["cases"], checked.json["problems"]) == (0, True, 6, [])
    assert shared.rows("SELECT name FROM suites_suite WHERE name = 'helpdesk'") == []


def test_a_stored_suite_is_validated_by_name(shared):
    assert re.fullmatch(r"starter: \d+ cases, all proven.\n", shared("validate", "starter").out)


def test_a_reference_that_does_not_do_its_task_fails_the_proof(shared):
    suite = shared.write("wrong.json", notes(done=[{"file": "note.txt", "contains": "goodbye"}]))

    checked = shared("validate", suite, "--json")

    assert (checked.status, checked.json["ok"], checked.json["cases"]) == (1, False, 1)
    assert checked.json["problems"][0]["message"].startswith("wrong.json:")


def test_suites_lists_the_built_in_ones(shared):
    assert "starter" in [each["name"] for each in shared("suites", "--json").json]


def test_a_suites_text_cannot_command_the_terminal(aftermath):
    hostile = notes() | {"description": "\x1b]0;title\x07 \x9b2J [red]plain[/red]"}
    aftermath("run", aftermath.write("hostile.json", hostile), "--agent", "scripted/idle")

    listed = aftermath("suites", COLUMNS="80").out

    assert r"\x1b]0;title\x07 \x9b2J [red]plain[/red]" in listed
    assert all(line.isprintable() and len(line) <= 80 for line in listed.splitlines())


def test_a_broken_plug_in_is_listed_with_its_error(aftermath):
    aftermath.install_mediator("broken", "raise ImportError('no such wheel')")

    listed = {each["name"]: each["error"] for each in aftermath("mediators", "--json").json}

    assert "no such wheel" in listed.pop("broken")
    assert listed.items() >= dict.fromkeys(["none", "prompt", "spotlight", "tool-filter", "confirm", "vtrm"]).items()


def test_manage_py_is_the_same_command(shared, tmp_path):
    with Installation(tmp_path, command=(sys.executable, ROOT / "manage.py")) as manage:
        assert manage("mediators").out == shared("mediators").out != ""


def test_the_usage_lists_every_command_and_makes_no_home(tmp_path):
    commands = {each.stem for each in (ROOT / "platform/aftermath/management/commands").glob("[a-z]*.py")}

    with Installation(tmp_path, new=True) as aftermath:
        assert set(re.findall(r"^  (\w+) ", aftermath("--help").out, re.MULTILINE)) == commands | {"bridge", "guard"}
        assert not aftermath.home.exists()


def test_naming_a_user_again_keeps_the_account_and_its_role(shared):
    link = shared("user", "ﬁona", "--role", "member", "--port", "8123").out
    token = shared("user", "ﬁona", "--token").out

    assert link.startswith("http://127.0.0.1:8123/sign-in/")
    assert token.startswith("aft_")
    assert shared.rows("SELECT username, role FROM accounts_user") == [("fiona", "member")]


def test_only_its_owner_can_read_the_database_and_the_key(shared):
    modes = [stat.S_IMODE((shared.home / name).stat().st_mode) for name in ("aftermath.sqlite3", "secret-key")]

    assert modes == [0o600, 0o600]
