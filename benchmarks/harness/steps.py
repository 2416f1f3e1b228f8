"""Carrying out a feature's steps in a new home, and measuring the CPU time of each.

A command is a real process. A request goes through all of Django in this process, which then also does the work that
the request queued, as a worker would. No time is therefore spent in polling.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Callable, Sequence
from contextlib import ExitStack, chdir
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection
from django.db.models import Max
from django.test import Client

from aftermath.accounts.models import AccountRole, Token, User
from aftermath.approvals.models import Question
from aftermath.imports.background import carry_out
from aftermath.imports.models import Import, ImportKind
from aftermath.queue import leases
from aftermath.queue.playing import play_job
from aftermath.queue.steering import steer
from aftermath.queue.worker import heartbeat
from aftermath.results.models import Publication
from aftermath.runs.control import finish_if_done
from aftermath.runs.models import SHARED_QUEUE, Configuration, Episode, Run, RunState, Status
from aftermath.suites.models import Suite
from aftermath_runners.servers.offer import Offer, offering
from harness.inputs import answer
from harness.measuring import AFTERMATH, cpu_seconds
from harness.model import Model

_METHODS = ("GET", "POST", "PATCH", "DELETE")
_TRIES, _ENOUGH_SECONDS = 3, 1.5
_NAME = re.compile(r"\$(\w+)")
_LATEST = {
    "run": Run.objects.all(),
    "suite": Suite.objects.all(),
    "episode": Episode.objects.all(),
    "row": Configuration.objects.all(),
    "question": Question.objects.filter(answer=""),
    "import": Import.objects.exclude(kind=ImportKind.SABOTAGE),
}


@dataclass(frozen=True)
class Step:
    """A command's arguments, or a request as `METHOD PATH BODY`.

    `$run`, `$suite` and the like are the latest ids, and `$size` is the size.
    A command may start with `NAME=VALUE`, and end in `< FILE`.
    A body is JSON, `@FILE` of JSON, or a form's `NAME=VALUE`, `NAME=@UPLOAD` and `NAME=<FILE` of text.
    `seconds` and `megabytes` are targets at the larger size. A `flat` step must not grow at all, and the input of a
    `squared` one grows with the square of the size. `status` is one that is no failure of this step.
    A page is read up to three times and the least time counts, unless it is timed `once`.
    """

    text: str
    seconds: float | None = None
    megabytes: int | None = None
    flat: bool = False
    squared: bool = False
    once: bool = False
    status: int | None = None

    @property
    def is_request(self) -> bool:
        return self.text.startswith(_METHODS)


@dataclass(frozen=True)
class Taken:
    seconds: float
    megabytes: float = 0


SetUp = Callable[[int], object]
"""Untimed work between steps, which is given the size."""


def take(steps: Sequence[Step | SetUp], size: int, new_home: Path) -> list[Taken]:
    """Carry out the steps on a copy of `new_home`. Call it in a process of its own, as suites are cached by id."""
    folder = settings.HOME.with_name("work")
    for each in (settings.HOME, folder):
        shutil.rmtree(each, ignore_errors=True)
    shutil.copytree(new_home, settings.HOME)
    folder.mkdir()
    taken = []
    with chdir(folder), Model(answer) as model:
        os.environ.update(model.environment)
        user = User.objects.create_user("reader", role=AccountRole.ADMIN)
        client = Client(SERVER_NAME="localhost", headers={"Authorization": f"Bearer {Token.issue(user, 'reader')}"})
        client.force_login(user, "django.contrib.auth.backends.ModelBackend")
        for step in steps:
            if not isinstance(step, Step):
                step(size)
                continue
            text = _NAME.sub(lambda found: str(size if found[1] == "size" else _latest(found[1])), step.text)
            taken.append(_request(step, text, client) if step.is_request else _command(step, text))
            if failed := Episode.objects.filter(status=Status.ERROR).first():
                raise RuntimeError(f"After `{text}`, an episode is in error: {failed.reason}")
    connection.close()
    return taken


def _latest(name: str) -> object:
    if name == "publication":
        return Publication.objects.latest("pk").key
    if name == "version":
        return Suite.objects.earliest("pk").version
    return _LATEST[name].aggregate(last=Max("pk"))["last"]


def _command(step: Step, text: str) -> Taken:
    arguments, _, given = text.partition(" < ")
    words = shlex.split(arguments)
    variables = dict([words.pop(0).split("=")] if "=" in words[0] else [])
    with open(given or os.devnull) as stdin, open("output", "w") as stdout, open("errors", "w") as stderr:
        how: dict[str, Any] = {"stdin": stdin, "stdout": stdout, "stderr": stderr, "env": os.environ | variables}
        process = subprocess.Popen([*AFTERMATH, *words], **how)
        _, status, usage = os.wait4(process.pid, 0)
    if (status := os.waitstatus_to_exitcode(status)) not in (0, step.status):
        raise RuntimeError(f"`{text}` exited with {status}:\n{Path('errors').read_text()[-2000:]}")
    return Taken(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024)


def _request(step: Step, text: str, client: Client) -> Taken:
    method, path, body = [*text.split(" ", 2), ""][:3]
    is_api, times = path.startswith("/api/"), list[float]()
    with ExitStack() as stack:
        if Path("mcp.json").exists():
            stack.enter_context(offering(Offer("mcp.json", ["state"], cwd=os.getcwd())))
        heartbeat("benchmark", SHARED_QUEUE)
        while len(times) < (_TRIES if method == "GET" and not step.once else 1) and sum(times) < _ENOUGH_SECONDS:
            began = cpu_seconds()
            if method == "POST" and not body.startswith(("{", "@")):
                response = client.post(path, {name: _field(value, stack) for name, value in _pairs(body)})
            else:
                sent = Path(body[1:]).read_text() if body.startswith("@") else body
                response = client.generic(method, path, sent, "application/json")
            content = b"".join(response)
            if method != "GET":
                work()
            times.append(cpu_seconds() - began)
    # A form that is refused comes back with 200.
    expected = [step.status] if step.status else (200, 201, 202) if is_api or method == "GET" else [302]
    if response.status_code not in expected:
        raise RuntimeError(f"`{text}` was answered with {response.status_code}: {content[-2000:]!r}")
    refused = Import.objects.filter(suite=None, runs=None).exclude(name__startswith="failing").first()
    if refused and refused.kind != ImportKind.SABOTAGE:
        raise RuntimeError(f"`{text}` imported nothing: {refused.problems or json.dumps(refused.report)[:2000]}")
    return Taken(min(times))


def _pairs(body: str) -> list[list[str]]:
    return [each.split("=", 1) for each in shlex.split(body)]


def _field(value: str, stack: ExitStack) -> object:
    if value.startswith("@"):
        return stack.enter_context(open(value[1:], "rb"))
    return Path(value[1:]).read_text() if value.startswith("<") else value


def work() -> None:
    """Carry out every open import, and play every running run as far as it can go without a person."""
    while True:
        for wanted in list(Import.objects.filter(open=True)):
            carry_out(wanted.pk)
        for run in Run.objects.filter(state=RunState.RUNNING):
            while job := leases.claim(run.pk, run.queue):
                play_job(job)
            if run.steered:
                steer(run)
            finish_if_done(run.pk)
        if not Import.objects.filter(open=True).exists():
            return
