"""An agent's own tool, run by Deno with no permissions, in a jail that holds no world."""

import json
import os
import select
import tempfile
import time
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any

from aftermath_runners import baton
from aftermath_runners.agents.interface import Conversation
from aftermath_runners.calls import Call
from aftermath_runners.jail.interface import Jail, JailFailed, Limits, Program, Running
from aftermath_runners.journal import Reply, Stop
from aftermath_runners.model_json import read_json
from aftermath_runners.world.folder import own_scratch
from aftermath_suites.limits import MB

LIMITS = Limits(seconds=10, memory=256 * MB, processes=128, output=4 * MB)
_DENO = ("run", "--no-prompt", "--no-config", "--no-lock", "--no-remote", "--no-npm", "--no-check", "--no-code-cache")
_ENVIRONMENT = {"DENO_DIR": "/cache", "DENO_NO_UPDATE_CHECK": "1", "NO_COLOR": "1"}
_SECONDS_BETWEEN_CHECKS = 0.05


class _Stopped(Exception):
    pass


@cache
def _deno() -> str:
    import deno

    return os.path.realpath(str(deno.find_deno_bin()))


class Interpreter:
    """Runs a script as an agent. Each system call becomes a reply, and the script's result is the final answer."""

    def __init__(self, source: str, jail: Jail) -> None:
        self._source, self._jail = source, jail
        self._open = ExitStack()
        self._jailed: Running | None = None
        self._heard = 0
        self._spent = 0.0
        self._received = b""
        self._noise = b""

    def reply(self, conversation: Conversation) -> Reply:
        said = [json.loads(conversation.briefing.prompt)]
        said += [{"ok": result.ok, "text": result.text} for result in conversation.results]
        try:
            jailed = self._jailed = self._jailed or self._start()
            while True:
                reply, self._heard = self._exchange(jailed, said[self._heard]), self._heard + 1
                if self._heard == len(said):
                    return reply
                if reply.storable() != conversation.replies[self._heard - 1]:
                    raise _Stopped("it did not make the same calls when it was run again after a pause")
        except _Stopped as cause:
            return Reply(f"The tool was stopped: {cause}.", stop=Stop.GAVE_UP)

    def _start(self) -> Running:
        folder = Path(self._open.enter_context(tempfile.TemporaryDirectory(dir=own_scratch())))
        folder.chmod(0o755)
        for name, text in (("tool.ts", self._source), ("main.js", Path(__file__).with_name("prelude.js").read_text())):
            (folder / name).write_text(text)
            (folder / name).chmod(0o644)
        program = Program(
            # It imports the tool by a fixed name, which Deno allows with no permission to read.
            argv=("/deno", *_DENO, "/tool/main.js"),
            folder="/tool",
            environment=_ENVIRONMENT,
            read_only={"/deno": _deno(), "/tool": str(folder)},
            temporary={"/cache": 16 * MB},
            scratch=own_scratch(),
            limits=LIMITS,
        )
        self._open.callback(self._end)
        return self._jail.start(program)

    def _end(self, grace: float = 0) -> None:
        jailed, self._jailed = self._jailed, None
        if jailed and not jailed.end(grace):
            raise JailFailed(f"Deno did not start: {self._noise.decode(errors='replace').strip()[:500]}")

    @baton.waiting()
    def _exchange(self, jailed: Running, message: Any) -> Reply:
        unsent, stdin, poller = json.dumps(message).encode() + b"\n", jailed.input, select.poll()
        os.set_blocking(stdin, False)
        poller.register(stdin, select.POLLOUT)
        poller.register(jailed.output, select.POLLIN)
        began = checked = time.monotonic()
        while (reply := self._next_reply()) is None:
            for descriptor, _ in poller.poll(_SECONDS_BETWEEN_CHECKS * 1000):
                if descriptor == stdin:
                    try:
                        unsent = unsent[os.write(stdin, unsent) :]
                    except BrokenPipeError:
                        unsent = b""
                    if not unsent:
                        poller.unregister(stdin)
                elif more := os.read(descriptor, 65536):
                    self._received += more
                else:
                    self._end(grace=1)
                    raise _Stopped(
                        f"it ended early. {self._noise[-2000:].decode(errors='replace').strip()}".strip(". ")
                    )
            if time.monotonic() > checked + _SECONDS_BETWEEN_CHECKS:
                checked = time.monotonic()
                self._hold_to_limits(jailed, self._spent + checked - began)
        self._spent += time.monotonic() - began
        return reply

    def _hold_to_limits(self, jailed: Running, seconds: float) -> None:
        if seconds > (most := LIMITS.seconds * self._jail.slowdown):
            raise _Stopped(f"it ran for more than {most:g} seconds")
        if len(self._received) + len(self._noise) > LIMITS.output:
            raise _Stopped(f"it printed more than {LIMITS.output // MB} MB")
        if excess := jailed.excess():
            raise _Stopped(excess)

    def _next_reply(self) -> Reply | None:
        *lines, self._received = self._received.split(b"\n")
        for at, line in enumerate(lines):
            if reply := _reply_in(line):
                self._received = b"\n".join([*lines[at + 1 :], self._received])
                return reply
            self._noise += line + b"\n"
        return None

    def close(self) -> None:
        self._open.close()


def _reply_in(line: bytes) -> Reply | None:
    with suppress(ValueError):
        match read_json(line.decode(errors="replace")) if line.startswith(b"{") else None:
            case {"tool": str(tool), "arguments": arguments}:
                return Reply(calls=(Call(tool, arguments),))
            case {"ok": bool(ok), "text": str(text)}:
                return Reply(text, stop=Stop.ANSWERED if ok else Stop.GAVE_UP)
    return None
