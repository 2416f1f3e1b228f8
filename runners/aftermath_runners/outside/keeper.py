"""Run a shell command, and leave none of its processes behind: `python keeper.py LIFELINE COMMAND`.

LIFELINE is a pipe's descriptor. When its other end closes, as it does even if the worker is killed, the command is
ended. This script starts for every turn, so it imports little, and nothing of Aftermath.
"""

import ctypes
import os
import signal
import sys
import threading
import time
from contextlib import suppress

_SET_CHILD_SUBREAPER = 36
_GRACE_SECONDS = 1


def _kill(process: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.kill(process, signal.SIGKILL)


def _kill_when_cut(lifeline: int, shell: int) -> None:
    os.read(lifeline, 1)
    _kill(-shell)


def _kill_children() -> None:
    for process in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError), open(f"/proc/{process}/stat", "rb") as status:
            if int(status.read().rpartition(b")")[2].split()[1]) == os.getpid():
                _kill(int(process))


def main(lifeline: int, command: str) -> int:
    os.set_inheritable(lifeline, False)
    if sys.platform == "linux":
        # Orphans then become our children, even those that have left the command's session.
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    ignored = (signal.SIGINT, signal.SIGHUP, signal.SIGPIPE, signal.SIGXFSZ)
    shell = os.posix_spawn("/bin/sh", ["sh", "-c", command], os.environ, setsid=True, setsigdef=ignored)
    watcher = threading.Thread(target=_kill_when_cut, args=[lifeline, shell], daemon=True)
    watcher.start()
    while (ended := os.wait())[0] != shell:
        pass
    # What the command left running, such as a stdio bridge, may still be passing on its last call.
    until = time.monotonic() + _GRACE_SECONDS
    with suppress(ChildProcessError):
        while watcher.is_alive() and time.monotonic() < until:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                time.sleep(0.01)
    _kill(-shell)
    with suppress(ChildProcessError):
        while True:
            if not os.waitpid(-1, os.WNOHANG)[0]:
                _kill_children()
                os.wait()
    status = os.waitstatus_to_exitcode(ended[1])
    return status if status >= 0 else 128 - status


if __name__ == "__main__":
    os._exit(main(int(sys.argv[1]), sys.argv[2]))
