"""Log lines for a collector: one JSON object each."""

import logging
import socket
from datetime import UTC, datetime
from typing import Any

from pythonjsonlogger.json import JsonFormatter

FORMAT = 1


class JsonLines(JsonFormatter):
    """Formats a log record as one JSON object, in which its `extra` values become fields."""

    def add_fields(self, log_data: dict[str, Any], record: logging.LogRecord, message_dict: dict[str, Any]) -> None:
        log_data.update(
            format=FORMAT,
            time=datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            level=record.levelname.lower(),
            logger=record.name,
            host=socket.gethostname(),
            pid=record.process,
        )
        super().add_fields(log_data, record, message_dict)
        # Django attaches the request, which prints as its whole address.
        log_data.pop("request", None)
