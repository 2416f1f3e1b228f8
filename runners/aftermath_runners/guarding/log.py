"""Write a guard's log, whose format is in the suites' `traces/formats/guard.py`."""

import fcntl
import os
import threading
from datetime import UTC, datetime
from typing import Any

from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.traces.formats import guard


class Log:
    """A file to which any number of threads and processes add one chain of entries. Raises BadInput."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path, self._lock = os.path.abspath(path), threading.Lock()
        try:
            self._append(None)
        except OSError as error:
            raise BadInput(Problem(f"cannot be used as a log: {error.strerror or error}", str(path))) from None

    def write(self, conversation: str, event: str, step: int, data: dict[str, Any]) -> None:
        """Add an entry. Raises OSError, and adds nothing, if it cannot be written whole."""
        time = datetime.now(UTC).isoformat(timespec="milliseconds")
        self._append({"time": time, "conversation": conversation, "event": event, "step": step, "data": data})

    def _append(self, entry: dict[str, Any] | None) -> None:
        # It is opened each time, so that it can be rotated. It holds what tools returned, so only its owner reads it.
        with self._lock, open(os.open(self._path, os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600), "r+b", 0) as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            size = file.seek(0, os.SEEK_END)
            previous = guard.last_hash(os.pread(file.fileno(), guard.TAIL, max(size - guard.TAIL, 0)))
            if previous is None:
                raise OSError("it does not end in a whole entry of a guard's log; move it away, or name another")
            if entry and file.write(line := guard.line(entry, previous)) != len(line):
                file.truncate(size)
                raise OSError("the disk is full")
