"""Test whether the jail works on this host, by running a command that tries its limits."""

import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path

from aftermath_judges.evidence import Send
from aftermath_runners.jail.interface import Command, JailFailed, Outcome, Outside, View
from aftermath_suites.format.schema import Response

_PROBE = """
[ -e "$1" ] && echo "the host's files are visible"
cat /masked 2>/dev/null && echo "a hidden file can be read"
[ -w /usr ] || [ -w /proc/sys/kernel/hostname ] && echo "the system can be written to"
[ $PPID = 1 ] || echo "the host's processes are visible"
unshare --user true 2>/dev/null && echo "a command can make namespaces"
cat /plain > /copy
exec 3<>/dev/tcp/probe.test/80 && printf 'GET / HTTP/1.0\\r\\n\\r\\n' >&3 && cat <&3 >/dev/null
"""
_testing = threading.Lock()


class _Listener:
    def __init__(self) -> None:
        self.resources: list[str] = []

    def resolves(self, host: str) -> bool:
        return True

    def send(self, send: Send, touched: Collection[str]) -> Response:
        self.resources.append(send.resource)
        return Response()


@cache
def _fault() -> str | None:
    if sys.platform != "linux":
        return "the jail needs Linux"
    from aftermath_runners.jail import commands, process

    try:
        process.program("bwrap")
    except JailFailed as error:
        return str(error)
    return fault_of(commands.run)


def fault_of(run: Callable[[Command, Outside], Outcome]) -> str | None:
    """Run the test with a jail's way of running a command, and return what is wrong with that jail, if anything."""
    with tempfile.TemporaryDirectory() as scratch:
        os.chmod(scratch, 0o711)
        root, listener = Path(scratch, "world"), _Listener()
        root.mkdir()
        for name in ("plain", "masked"):
            (root / name).write_text(name)
        argv = "bash", "-c", _PROBE, "probe", scratch
        try:
            outcome = run(Command(argv, str(root), ["/plain"], "/", View(("/masked",))), listener)
        except (JailFailed, OSError) as error:
            return str(error)
        if outcome.status or outcome.output:
            return f"its self-test failed: {outcome.output.decode(errors='replace').strip()[:300] or outcome.stopped}"
        if listener.resources != ["net:probe.test"] or "/plain" not in outcome.touches.read:
            return "its self-test failed: the host did not see what a command read and sent"
        return None if (root / "copy").read_text() == "plain" else "its self-test failed: a write was lost"


def why_unusable(programs: Iterable[str] = ()) -> str | None:
    """Return why the jail cannot be used, or None if it works and has these programs.

    The test runs once in a process.
    """
    from aftermath_runners.jail.process import PATH

    with _testing:
        if fault := _fault():
            return fault
    missing = [name for name in programs if not shutil.which(name, path=PATH)]
    return f"the system lacks {', '.join(missing)}" if missing else None
