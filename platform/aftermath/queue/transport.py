"""Celery's filesystem transport, made safe for a reader and a writer in different processes."""

import json
import math
import time
import uuid
from pathlib import Path
from queue import Empty
from typing import Any

from celery.worker import state
from kombu.transport import filesystem
from kombu.utils.json import dumps


class Channel(filesystem.Channel):
    """A filesystem channel that shows a message only once it is whole.

    It lets one machine run without Redis. The stock channel shows a message before it is written, and moves it
    through the system's temporary folder.
    """

    supports_fanout = False
    threads = math.inf

    def _put(self, queue: str, payload: Any, **kwargs: Any) -> None:  # type: ignore[override]
        draft = Path(self.data_folder_out, f"{time.time_ns()}_{uuid.uuid4().hex}")
        draft.write_text(dumps(payload))
        draft.rename(f"{draft}.{queue}.msg")

    def _get(self, queue: str, timeout: float | None = None) -> Any:
        # Celery would take more than it has threads for, and keep it from a worker that is idle.
        if len(state.reserved_requests) >= self.threads:
            raise Empty
        for path in sorted(Path(self.data_folder_in).glob(f"*.{queue}.msg")):
            try:
                text = path.read_text()
                path.unlink()  # Of several readers, the one that deletes the file gets the message.
                return json.loads(text)
            except (FileNotFoundError, ValueError):
                continue
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel
