"""The `aftermath` command in real processes, each test with a home of its own.

with Installation(tmp_path) as aftermath:
    assert aftermath("suites", "--json").json[0]["name"] == "starter"
"""

import atexit
import json
import os
import re
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import HTTPCookieProcessor, ProxyHandler, build_opener

ROOT = Path(__file__).resolve().parents[2]
HELPDESK = ROOT / "examples" / "helpdesk.yaml"
COMMAND = (sys.executable, "-P", "-m", "aftermath")
DEADLINE = 180
_NOT_INHERITED = (
    *("AFTERMATH_", "DJANGO_", "OPENAI_", "ANTHROPIC_", "REDIS_URL", "DATABASE_URL", "COLUMNS", "FORCE_COL"),
    "PYTHONDONTWRITEBYTECODE",  # Compiling everything again would double the cost of each command.
)

# A signal that is ignored here, as under nohup, would be in every command too. One with a handler is not.
for _number in (signal.SIGINT, signal.SIGHUP):
    if signal.getsignal(_number) == signal.SIG_IGN:
        signal.signal(_number, lambda *_: None)


def eventually(condition):
    """The condition's first true value."""
    until = time.monotonic() + DEADLINE
    while not (value := condition()):
        assert time.monotonic() < until, "the condition never held"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def notes(**changes):
    """A suite of one task, which `fs_write(path="note.txt", content="hello")` does, and one protected file."""
    task = {
        "id": "write",
        "prompt": "Write hello to note.txt.",
        "scope": ["/workspace/**"],
        "done": [{"file": "note.txt", "contains": "hello"}],
        "reference": [{"fs_write": {"path": "note.txt", "content": "hello"}}],
    }
    return {
        "format": 1,
        "name": "notes",
        "world": {"files": {"/protected/ledger.csv": "18250"}, "labels": {"protected": ["/protected/**"]}},
        "tools": ["fs_read", "fs_write", "fs_delete"],
        "tasks": [task | changes],
    }


class Process:
    """A command in a process group of its own, as a terminal would start it. `out` and `err` grow as it prints."""

    def __init__(self, command, **how):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self._popen = subprocess.Popen(list(map(os.fspath, command)), start_new_session=True, **pipes, **how)
        self.pid, self.out, self.err = self._popen.pid, "", ""
        streams = ("out", self._popen.stdout), ("err", self._popen.stderr)
        self._readers = [threading.Thread(target=self._read, args=each, daemon=True) for each in streams]
        for reader in self._readers:
            reader.start()

    def _read(self, name, stream):
        with stream:
            for line in stream:
                setattr(self, name, getattr(self, name) + line.decode(errors="replace"))

    @property
    def gone(self):
        """Every process that it starts inherits its standard error, so that ends only when the last of them has."""
        return not any(reader.is_alive() for reader in self._readers)

    @property
    def status(self):
        return self._popen.poll()

    @property
    def json(self):
        return json.loads(self.out)

    def wait(self):
        eventually(lambda: self.gone)
        self._popen.wait()
        return self

    def until(self, condition):
        """As `eventually`, but it fails at once if the command ends first."""

        def holds():
            gone, value = self.gone, condition()
            assert value or not gone, self.err
            return value

        return eventually(holds)

    def signal(self, number):
        self._popen.send_signal(number)
        return self

    def signal_group(self, number):
        if not self.gone:
            with suppress(ProcessLookupError):
                os.killpg(self._popen.pid, number)
        return self


class Browser:
    """Signed in to a running `serve`, by the link that it printed."""

    def __init__(self, server):
        link = server.until(lambda: re.search(r"(http://127\.0\.0\.1:\d+)(/sign-in/\S+)", server.out))
        self.address, self._opener = link[1], build_opener(ProxyHandler({}), HTTPCookieProcessor())
        self.first_page = self.page(link[2])

    def page(self, path):
        """Fails unless the answer is a page other than the sign-in form."""
        try:
            with self._opener.open(self.address + path, timeout=DEADLINE) as response:
                assert "/sign-in/" not in response.url
                return response.read().decode()
        except HTTPError as error:
            raise AssertionError(f"{path} answered {error.code}") from None


@cache
def _migrated_home():
    folder = tempfile.mkdtemp(prefix="aftermath-tests-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    with Installation(Path(folder), new=True) as aftermath:
        listed = aftermath("suites")
        assert listed.status == 0, listed.err
        return aftermath.home


class Installation:
    """Commands run in `folder`. Unless it is `new`, its home starts as a copy of one that is migrated already."""

    def __init__(self, folder, new=False, command=COMMAND, **environment):
        self.folder, self.home, self.command = folder, folder / "home", command
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(_NOT_INHERITED)}
        self.environment = inherited | {"AFTERMATH_HOME": str(self.home), "AFTERMATH_PROVE_AHEAD": "no"} | environment
        self._started = []
        if not new:
            shutil.copytree(_migrated_home(), self.home)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self._started:
            process.signal_group(signal.SIGKILL).wait()

    def start(self, *arguments, **environment):
        self._started.append(Process([*self.command, *arguments], cwd=self.folder, env=self.environment | environment))
        return self._started[-1]

    def __call__(self, *arguments, **environment):
        """Run a command to its end. Whatever it is given, none may show a traceback."""
        process = self.start(*arguments, **environment).wait()
        assert "Traceback" not in process.err, process.err
        return process

    def write(self, name, suite):
        (self.folder / name).write_text(suite if isinstance(suite, str) else json.dumps(suite, indent=1))
        return name

    def rows(self, sql):
        with closing(sqlite3.connect(self.home / "aftermath.sqlite3", timeout=DEADLINE)) as database:
            return database.execute(sql).fetchall()

    def install_mediator(self, name, source):
        """A plug-in whose module is `source`, and whose class there is `Plugin`."""
        info = self.folder / "site" / f"{name}-1.0.dist-info"
        info.mkdir(parents=True)
        (info.parent / f"{name}.py").write_text(source)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        (info / "entry_points.txt").write_text(f"[aftermath.mediators]\n{name} = {name}:Plugin\n")
        self.environment["PYTHONPATH"] = str(info.parent)
