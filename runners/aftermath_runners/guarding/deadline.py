"""Keep a hook's process to its time. The program lets a call past a hook that is late, or that a signal ends."""

import os
import signal
import threading
from pathlib import Path

# Some programs wait only a minute for a hook.
SECONDS = 50

tombstones: set[Path] = set()
"""The files to create if time runs out, each of which ends a session whose mediators have missed an event."""


def start(shadow: bool) -> None:
    """Have this process go on to its reply despite signals, and block the call if it has not ended in time."""

    def give_up(*_: object) -> None:
        try:
            for each in tombstones.copy():
                each.touch(0o600)
            os.write(2, f"The guard could not handle this event within {SECONDS} seconds.\n".encode())
        finally:
            os._exit(0 if shadow else 2)  # A usual exit would wait for a mediator's threads.

    for each in () if os.isatty(0) else (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(each, lambda *_: None)
    # Only a signal interrupts a regular expression, and only a thread outlasts a native call such as a DNS look-up.
    signal.signal(signal.SIGALRM, give_up)
    signal.alarm(SECONDS)
    timer = threading.Timer(SECONDS, give_up)
    timer.daemon = True
    timer.start()
