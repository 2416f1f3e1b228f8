"""Supervise a running command from the host, in either jail: serve it, hold it to its limits, and sum it up."""

import math
import os
import select
import time
from collections.abc import Callable, Iterator

from aftermath_runners.jail import watchdog
from aftermath_runners.jail.cells import Cell
from aftermath_runners.jail.interface import Command, Outcome, Unseen
from aftermath_runners.jail.network.traffic import Traffic
from aftermath_suites.limits import MB

KILLED = 137
_JOB_KILLED = Unseen("A background job was killed after its command ended, so what it would do is unknown.")


class Supervisor:
    """The host's side of one command, whose world takes `size` bytes at the start.

    The jail sets `is_complete` once the command has ended and none of its background jobs can act.
    """

    def __init__(self, command: Command, size: int, place: Cell, traffic: Traffic) -> None:
        self.command, self.traffic, self._size, self._reads = command, traffic, size, place.reads
        self.output = bytearray()
        self.status: int | None = None
        self.is_printing, self.is_complete = True, False
        self.poller, self._ended_at = select.poll(), math.inf

    def start(self, output: int, *others: int) -> None:
        """Start the clock, and listen to the command's output and to the jail's own descriptors."""
        for descriptor in (*others, output, self._reads.descriptor, *self.traffic.handlers):
            self.poller.register(descriptor, select.POLLIN)
        self._output, self._began = output, time.monotonic()
        self._next_round = self._began + watchdog.SECONDS
        self._disk = watchdog.Disk(self.command.root, self.command.limits)

    def serve(self) -> Iterator[int]:
        """Wait briefly, and serve output, file events and traffic. Yield the jail's own descriptors that are ready."""
        handlers = self.traffic.handlers
        for descriptor, _ in self.poller.poll(watchdog.SECONDS * 1000):
            if descriptor == self._output:
                self.output += (more := os.read(descriptor, 65536))
                if not more:
                    self.is_printing = False
                    self.poller.unregister(descriptor)
            elif descriptor == self._reads.descriptor:
                with self.traffic.lock:
                    self._reads.drain()
            elif descriptor in handlers:
                known = len(handlers)
                handlers[descriptor]()
                for listener in list(handlers)[known:]:
                    self.poller.register(listener, select.POLLIN)
            else:
                yield descriptor

    def note_status(self, status: int | None) -> None:
        """Note the command's exit status, if it has one yet. The grace for background jobs starts then."""
        if self.status is None and status is not None:
            self.status, self._ended_at = status, time.monotonic()

    @property
    def is_past_grace(self) -> bool:
        return time.monotonic() > self._ended_at + self.command.limits.grace

    def excess(self, of_processes: Callable[[], str | None]) -> str | None:
        """Name the limit that the command has passed, if any. The costly ones are checked once in a round."""
        now, seconds = time.monotonic(), self.command.limits.seconds
        if (excess := self._output_excess() or self.traffic.excess) or now <= self._next_round:
            return excess
        if self.status is None and now - self._began > seconds:
            return f"it ran for more than {seconds:g} seconds"
        excess = of_processes() or self._disk_excess()
        self._next_round = time.monotonic() + watchdog.SECONDS
        return excess

    def read_rest(self, output: int) -> None:
        with open(output, "rb", closefd=False) as rest:
            self.output += rest.read()

    def outcome(self, stopped: str | None, fault: str | None = None) -> Outcome:
        """Sum up a command whose processes are gone, with whatever the host's observers missed of it."""
        touches, unseen = self._reads.touches(), list(self.traffic.unseen)
        if os.stat(self.command.root).st_mode & 0o022:
            unseen.append(Unseen("A command let other users write to the root folder, whose mode is not recorded."))
        if self._reads.overflowed:
            unseen.append(Unseen("A command used files faster than the jail could record it."))
        if not (stopped or fault or self.is_complete):
            unseen.append(_JOB_KILLED)
        stopped = stopped or self._output_excess()
        status = KILLED if stopped or self.status is None else self.status
        return Outcome(status, bytes(self.output), touches, stopped, tuple(unseen), fault)

    def _output_excess(self) -> str | None:
        most = self.command.limits.output
        return f"it printed more than {most / MB:g} MB" if len(self.output) > most else None

    def _disk_excess(self) -> str | None:
        command, limits = self.command, self.command.limits
        if self._disk.shrank():
            with self.traffic.lock, self._reads.listing():
                if watchdog.folder_over(command.root, self._size + limits.disk, len(command.paths) + limits.entries):
                    return watchdog.no_space(limits)
        return None
