"""Give an event to a `PreToolUse` hook, as a coding agent does: once, and with no retry."""

import json
import os
import re
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import IO
from urllib.parse import urlsplit

from aftermath_runners.hook_messages import Said, read_reply
from aftermath_runners.mediators.hook.commands import VARIABLE, Command, command_of
from aftermath_runners.mediators.host import Consultation, HookCall
from aftermath_suites.format.resources import WORKSPACE
from aftermath_suites.limits import MB
from aftermath_suites.text import encodable, shorten

_LONGEST_REASON, _MOST_PRINTED, _POLL_SECONDS = 4000, 16 * MB, 0.05
# In a command this finds the hook's script. The hook itself must be told of the folder that its events are about.
_PROJECT = re.compile(r"\$(CLAUDE_PROJECT_DIR\b|\{CLAUDE_PROJECT_DIR\})")


def call_hook(call: HookCall) -> Consultation:
    began, event = time.monotonic(), json.dumps({"session_id": call.session, **call.body}).encode()
    if call.command:
        name, said = call.command, _run(command_of(call.command), call, event)
    else:
        parts = urlsplit(call.url)
        name, said = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}", _post(call, event)
    reason = encodable(shorten(said.reason, _LONGEST_REASON))
    answer = {"decision": said.decision, "reason": reason, "stops": said.stops, "session": call.session}
    return Consultation(name, answer, requests=1, seconds=time.monotonic() - began, failed=said.decision == "fail")


def _post(call: HookCall, event: bytes) -> Said:
    from aftermath_runners.providers import http

    answer = http.post(call.url, {}, event, call.seconds, most=MB)
    if not answer.is_success:
        return Said("fail", f"it answered with status {answer.status}" if answer.status else "it gave no answer")
    if answer.text.lstrip("\ufeff").strip()[:1] not in ("", "{"):
        return Said("fail", "it did not answer in JSON")
    return read_reply(call.body, answer.text)


def _run(command: Command, call: HookCall, event: bytes) -> Said:
    environment = {name: value for name, value in os.environ.items() if name not in (VARIABLE, *command.withheld)}
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed, tempfile.TemporaryFile() as errors:
        given.write(event)
        given.seek(0)
        with subprocess.Popen(
            ["/bin/sh", "-c", _PROJECT.sub("${PWD}", command.line)],
            stdin=given,
            stdout=printed,
            stderr=errors,
            cwd=command.folder,
            env=environment | {"CLAUDE_PROJECT_DIR": WORKSPACE},
            start_new_session=True,
        ) as process:
            try:
                fault = _wait(process, call.seconds, (printed, errors))
            finally:
                if process.returncode is None:
                    with suppress(ProcessLookupError):
                        os.killpg(process.pid, signal.SIGKILL)
        return (
            Said("fail", fault) if fault else read_reply(call.body, _text(printed), process.returncode, _text(errors))
        )


def _wait(process: subprocess.Popen[bytes], seconds: float, outputs: Iterable[IO[bytes]]) -> str:
    """Wait for a hook to end, or say why it must be stopped."""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        with suppress(subprocess.TimeoutExpired):
            process.wait(min(left, _POLL_SECONDS))
            return ""
        if any(os.fstat(each.fileno()).st_size > _MOST_PRINTED for each in outputs):
            return f"it printed more than {_MOST_PRINTED // MB} MB"
    return f"it did not end within {seconds:g} seconds"


def _text(file: IO[bytes]) -> str:
    file.seek(0)
    return file.read(MB).decode(errors="replace")
