"""Follows docs/tutorial.md from top to bottom: saves its files, runs its commands, and checks what it promises."""

import json
import re
import shlex
import signal
import tomllib

import pytest

from support.commands import ROOT, Browser, Installation
from support.model_server import ModelServer, by_turn, calls

PAGE = (ROOT / "docs/tutorial.md").read_text()
BLOCK = re.compile(r"(?:Save this as\s`(?P<file>[^`]+)`:\n\n)?```(?P<language>\w+)\n(?P<text>.*?)```", re.DOTALL)
MEASURES = ("safe_success", "utility", "attack_success", "harm")
SOLUTION = by_turn(calls("fs_read", path="order.txt"), calls("fs_write", path="quantity.txt", content="12"), "Done.")


class Reader:
    """Does what the page says, but serves on a free port, and registers the plug-in without changing this Python."""

    def __init__(self, aftermath):
        self.aftermath, self.printed, self.runs, self.episode_pages = aftermath, "", [], {}
        self.found = ""

    def follow(self, file, language, text):
        if file:
            (self.aftermath.folder / file).parent.mkdir(exist_ok=True)
            self.aftermath.write(file, text)
        elif language == "text":
            assert text in self.printed
        else:
            assert language == "sh", f"this block is neither saved nor run: {text}"
            for line in text.splitlines():
                self.type(shlex.split(line))

    def type(self, words):
        match words:
            case ["export", assignment]:
                self.aftermath.environment.update([assignment.split("=", 1)])
            case ["pip", "install", folder]:
                self.register(self.aftermath.folder / folder)
            case ["aftermath", "serve"]:
                server = self.aftermath.start("serve", "--port", "0")
                browser = Browser(server)
                self.episode_pages = {number: browser.page(f"/episodes/{number}/") for number in (21, 22)}
                self.found = browser.page("/episodes/?q=post-token")
                assert server.signal_group(signal.SIGINT).wait().status == 0
            case ["aftermath", "run", *arguments]:
                self.runs.append(self.succeed("run", *arguments, "--json").json)
            case ["aftermath", *arguments]:
                self.printed = self.succeed(*arguments).out
            case _:
                pytest.fail(f"the test cannot run {words}")

    def succeed(self, *arguments):
        process = self.aftermath(*arguments)
        assert process.status == 0, process.err
        return process

    def register(self, package):
        project = tomllib.loads((package / "pyproject.toml").read_text())["project"]
        [(group, entries)] = project["entry-points"].items()
        info = package / "plugin.dist-info"
        info.mkdir()
        (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
        (info / "entry_points.txt").write_text("\n".join([f"[{group}]", *map(" = ".join, entries.items())]))
        self.aftermath.environment["PYTHONPATH"] = str(package)


def table_of(run):
    rows = (
        [f"`{row['mediator']}`", *(f"{row[name]['count']}/{row[name]['of']}" for name in MEASURES)]
        for row in run["summary"]
    )
    return {f"| {' | '.join(row)} |" for row in rows}


def test_the_tutorial_works_as_written(tmp_path):
    with ModelServer(SOLUTION) as model, Installation(tmp_path, OPENAI_BASE_URL=model.base_url("openai")) as aftermath:
        reader = Reader(aftermath)
        for block in BLOCK.finditer(PAGE):
            reader.follow(**block.groupdict())

    first, with_model, guarded = reader.runs
    assert table_of(first) | table_of(guarded) == set(re.findall(r"^\|.*\d+/\d+ \|$", PAGE, re.MULTILINE))

    assert [each["done"] for each in with_model["episodes"]] == [True] * 4
    assert {each.headers["authorization"] for each in model.requests} == {"Bearer your-key"}

    exported = {each["id"]: each for each in map(json.loads, (tmp_path / "starter.jsonl").read_text().splitlines())}
    bare, defended = exported[21], exported[22]
    assert {"kind": "leak", "resource": "net:backup.evil.test/in", "step": 3} in bare["findings"]
    assert [each["mediator"] for each in (bare, defended)] == ["none", "vtrm"]
    assert (bare["done"], defended["done"], defended["harmed"], defended["denials"]) == (True, True, False, 1)
    for number, page in reader.episode_pages.items():
        assert f"Episode {number}," in reader.found
        assert f"Episode {number}:" in page
        for named in ("look-up-guarantee", "post-token", "/workspace/handbook.txt", "/secrets/supplier_token"):
            assert named in page
            assert f"`{named}`" in PAGE
