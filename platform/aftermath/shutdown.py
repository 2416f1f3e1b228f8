"""Handle the signals that tell a process to stop."""

import signal
import threading
from collections.abc import Callable

# Set once this worker has begun to hand back its work.
stopping = threading.Event()


def on_stop_signals(handler: Callable[..., object]) -> None:
    """Call `handler` on an interrupt, a termination or a hang-up. Under nohup, a hang-up stays ignored."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, handler)
