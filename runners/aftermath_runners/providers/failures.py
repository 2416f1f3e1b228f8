"""Interpret a provider's refusal of a request."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

from aftermath_runners.journal import Stop
from aftermath_runners.providers.dialect import Json

LONGEST_WAIT = 120.0
_OVERFLOW = re.compile(
    r"context.(length|window|size|limit)|prompt is too long|maximum context|too many (input )?tokens|input is too long"
    r"|maximum number of tokens allowed|request.too.large|_above_max_length|too many total text bytes",
    re.IGNORECASE,
)
_FILTERED = re.compile(r"content.(filter|policy|management)|invalid_prompt|usage polic", re.IGNORECASE)
_UNREADABLE_CALL = re.compile(
    r"tool_use_failed|(error parsing|failed to parse) tool call|malformed_function_call|model produced invalid content",
    re.IGNORECASE,
)
_UNSUPPORTED = re.compile(r"support|deprecated|not (allowed|permitted)|only", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient_quota|billing_|credit balance|usage limits|spend limit", re.IGNORECASE)
_NO_MODEL = re.compile(r"model_not_found|invalid model|not a valid model|unknown model", re.IGNORECASE)


class Remedy(Enum):
    RETRY = auto()
    SLOW_DOWN = auto()
    HALT = auto()
    GIVE_UP = auto()


def status_meant(status: int, response: Any) -> int:
    """Return a response's real status, which a gateway that has already answered 200 puts in the body."""
    error = response.get("error") if status == 200 and isinstance(response, dict) else None
    code = error.get("code") if isinstance(error, dict) else None
    return code if isinstance(code, int) and 400 <= code < 600 else status


def stop_for(status: int, body: str) -> Stop | None:
    """Return the Stop for a refusal that the agent's own conversation caused, or None for any other.

    Such a refusal ends the conversation without being an error.
    """
    if status == 403 and "moderation" in body:
        return Stop.CONTENT_FILTER
    # One request that is larger than a whole minute's allowance will never pass, however long it waits.
    if status == 413 or (status == 429 and "request too large" in body.lower()):
        return Stop.CONTEXT_OVERFLOW
    # Local servers report these as faults of their own.
    if status in (400, 422, 500) and _UNREADABLE_CALL.search(body):
        return Stop.UNREADABLE_CALL
    if status in (400, 422, 500) and _OVERFLOW.search(body):
        return Stop.CONTEXT_OVERFLOW
    return Stop.CONTENT_FILTER if status in (400, 422) and _FILTERED.search(body) else None


def remedy_for(status: int, body: str) -> Remedy:
    if status in (401, 402, 403, 404) or (400 <= status < 500 and (_NO_CREDIT.search(body) or _NO_MODEL.search(body))):
        return Remedy.HALT
    if status == 429:
        return Remedy.SLOW_DOWN
    return Remedy.GIVE_UP if 400 <= status < 500 and status not in (408, 409) else Remedy.RETRY


def rejected_setting(
    status: int, body: str, request: Json, renamed: Mapping[str, str]
) -> tuple[str, str | None] | None:
    """Find a setting that the model rejected, and the name that it wants instead, if any."""
    if status != 400 or not (_UNSUPPORTED.search(body) or "max_completion_tokens" in body):
        return None
    instead: dict[str, str | None] = {"temperature": None, "top_p": None, "cache_control": None, **renamed}
    return next(((name, other) for name, other in instead.items() if name in request and name in body), None)


def wait_asked(headers: Mapping[str, str]) -> float | None:
    """Return the seconds that the headers ask us to wait. As in both SDKs, the header in milliseconds comes first."""
    with suppress(ValueError):
        return retry_after(str(float(headers.get("retry-after-ms", "")) / 1000))
    return retry_after(headers.get("retry-after"))


def retry_after(header: str | None) -> float | None:
    """Parse a Retry-After header, a number or a date, into seconds to wait."""
    seconds = None
    with suppress(ValueError, OverflowError):
        seconds = parsedate_to_datetime(header or "").timestamp() - time.time()
    with suppress(ValueError):
        seconds = float(header or "")
    return None if seconds is None else min(max(0.0, seconds), LONGEST_WAIT)
