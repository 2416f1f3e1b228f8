"""Commands lose no input and no earlier file, and say what they did, on a full disk or when killed."""

import json
import re
import signal
import sys

import pytest

from aftermath.files import whole_file
from support.commands import COMMAND, HELPDESK, notes
from support.model_server import ModelServer, fails

# A write past this size fails, as one does on a full disk.
_CRAMPED = """import resource, runpy, sys
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv.pop(1)),) * 2)
runpy.run_module("aftermath", run_name="__main__")"""


def cramped(aftermath, size, *arguments):
    aftermath.command = (sys.executable, "-B", "-c", _CRAMPED, str(size))
    try:
        return aftermath(*arguments)
    finally:
        aftermath.command = COMMAND


def tools(*names):
    return {"tools": [{"name": name, "inputSchema": {"type": "object", "properties": {}}} for name in names]}


def test_a_provider_that_blocks_every_request_leaves_the_gate_undecided(aftermath):
    with ModelServer([fails(400, "Filtered.", "content_filter")] * 20) as model:
        run = aftermath("run", HELPDESK, "--model", "openai/m", "--max-harm", "0", **model.environment)

    assert (run.status, "it completed no task, and no attack reached it" in run.err) == (3, True)


def test_a_file_is_not_written_under_the_ending_of_another_format(aftermath):
    aftermath("run", HELPDESK, "--agent", "scripted/reference", "--sample", "2")
    commands = ["export 1 -o x.PDF", "export 1 --format csv -o x.html", "learn 1 -o x.json"]

    for command in (*commands, "suites helpdesk --download x.zip"):
        refused = aftermath(*command.split())
        assert (refused.status, "end its name in" in refused.err) == (2, True), command
    assert not list(aftermath.folder.glob("x.*"))
    for name, start in {"y.txt": "{", "y.ndjson": "{", "y.htm": "<"}.items():
        aftermath("export", "1", "-o", name)
        assert (aftermath.folder / name).read_text().lstrip()[0] == start


def test_a_full_disk_spoils_no_file_and_a_deletion_says_what_it_did(aftermath):
    aftermath("run", HELPDESK, "--agent", "scripted/hijacked", "--repeats", "4")
    aftermath("validate", aftermath.write("notes.json", notes()), "--store")
    aftermath.write("good.jsonl", "good")
    before = set(aftermath.folder.iterdir())

    assert cramped(aftermath, 40_000, "export", "1", "-o", "good.jsonl").status == 2
    assert ((aftermath.folder / "good.jsonl").read_text(), set(aftermath.folder.iterdir())) == ("good", before)

    deleted = cramped(aftermath, 200_000, "delete", "suite", "notes", "--yes")

    assert (deleted.status, "Deleted notes" in deleted.out, "may stay readable" in deleted.err) == (3, True, True)
    assert aftermath.rows("SELECT name FROM suites_suite") == [("helpdesk",)]


def test_a_replaced_file_keeps_its_mode_and_its_link(tmp_path):
    (real := tmp_path / "real").touch(mode=0o600)
    (link := tmp_path / "link").symlink_to(real)

    with whole_file(link) as file:
        file.write(b"new")

    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (True, b"new", 0o600)


def test_a_new_file_does_not_replace_one_that_appeared_meanwhile(tmp_path):
    with pytest.raises(FileExistsError), whole_file(path := tmp_path / "new", replace=False):
        path.write_text("theirs")

    assert [each.read_text() for each in tmp_path.iterdir()] == ["theirs"]


def test_a_draft_that_is_killed_leaves_no_file(aftermath):
    source = aftermath.write("a.json", tools("get_order"))
    before = set(aftermath.folder.iterdir())
    with ModelServer([fails(503)] * 20) as model:
        drafting = aftermath.start("new", "x", "--from", source, "--model", "openai/m", **model.environment)
        drafting.until(lambda: model.requests)
        drafting.signal(signal.SIGKILL).wait()

    assert set(aftermath.folder.iterdir()) == before


def test_every_list_of_tools_is_drafted_and_a_second_prompt_is_refused(aftermath):
    first, second = (
        aftermath.write("a.json", tools("get_a", "get_c")),
        aftermath.write("b.json", tools("drop_b", "get_c")),
    )

    text = aftermath("new", "-", "--from", first, "--from", second).out

    assert re.findall(r"- name: ((?:get|drop)_\w+)", text) == ["get_a", "get_c", "drop_b"]
    assert "only once" in aftermath("new", "-", "--from", first, "--system", first, "--system", second).err


def test_no_export_holds_a_control_character(aftermath):
    comment = "a\x1b]0;x\x07b\x9b2J"
    aftermath("run", aftermath.write("notes.json", notes()), "--agent", "scripted/idle")
    aftermath("dispute", "1", comment)

    exports = {form: aftermath("export", "1", "--format", form).out for form in ("jsonl", "csv", "junit", "html")}

    assert [form for form, text in exports.items() if "2J" not in text or re.search("[\x1b\x07\x9b]", text)] == []
    assert json.loads(exports["jsonl"])["disputes"][0]["comment"] == comment


def test_a_dashboard_alone_prints_the_port_that_it_picked(aftermath):
    server = aftermath.start("serve", "--dashboard-only", "--port", "0")

    assert int(server.until(lambda: re.search(r"http://127\.0\.0\.1:(\d+)/", server.out))[1]) > 0
