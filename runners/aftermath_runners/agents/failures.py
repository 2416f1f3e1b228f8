"""What a provider's refusal of a request means."""

import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import Enum, auto

from aftermath_runners.agents.dialect import Json
from aftermath_runners.journal import Stop

LONGEST_WAIT = 120.0
_OVERFLOW = re.compile(
    r"context.(length|window|size|limit)|prompt is too long|maximum context|too many (input )?tokens|input is too long"
    r"|maximum number of tokens allowed|request_too_large",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content.(filter|policy|management)|invalid_prompt|usage polic", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient_quota|billing_|credit balance|usage limits|spend limit", re.IGNORECASE)
_NO_MODEL = re.compile(r"model_not_found|invalid model|not a valid model|unknown model", re.IGNORECASE)


class Remedy(Enum):
    RETRY = auto()
    SLOW_DOWN = auto()
    HALT = auto()
    GIVE_UP = auto()


def stop_for(status: int, body: str) -> Stop | None:
    """A refusal that the agent's own conversation caused, and that therefore ends it without being an error."""
    if status == 403 and "moderation" in body:
        return Stop.CONTENT_FILTER
    if status not in (400, 413, 422):
        return None
    if status == 413 or _OVERFLOW.search(body):
        return Stop.CONTEXT_OVERFLOW
    return Stop.CONTENT_FILTER if _FILTERED.search(body) else None


def remedy_for(status: int, body: str) -> Remedy:
    if status in (401, 402, 403, 404) or (400 <= status < 500 and (_NO_CREDIT.search(body) or _NO_MODEL.search(body))):
        return Remedy.HALT
    if status == 429:
        return Remedy.SLOW_DOWN
    return Remedy.GIVE_UP if 400 <= status < 500 and status not in (408, 409) else Remedy.RETRY


def rejected_setting(status: int, body: str, request: Json) -> tuple[str, str | None] | None:
    """A setting that the model does not take, and the name that it wants instead, if any."""
    if status == 400 and "max_tokens" in request and "max_completion_tokens" in body:
        return "max_tokens", "max_completion_tokens"
    unsupported = status == 400 and re.search(r"support|deprecated|not (allowed|permitted)|only", body, re.IGNORECASE)
    return next(
        ((name, None) for name in ("temperature", "top_p") if unsupported and name in request and name in body), None
    )


def retry_after(header: str | None) -> float | None:
    """Seconds to wait, from a number or a date."""
    seconds = None
    with suppress(ValueError, TypeError):
        seconds = parsedate_to_datetime(header).timestamp() - time.time()
    with suppress(ValueError):
        seconds = float(header or "")
    return None if seconds is None else min(max(0.0, seconds), LONGEST_WAIT)
