"""Interpret a provider's refusal of a request."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from enum import Enum, auto
from typing import Any

from aftermath_runners.journal import Stop
from aftermath_suites.text import shorten

LONGEST_WAIT = 120.0


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_OVERFLOW = _any_of(
    r"context.(length|window|size|limit)|prompt is too long|maximum context|too many (input )?tokens|input is too long",
    r"maximum number of tokens allowed|request.too.large|_above_max_length|too many total text bytes",
)
_FILTERED = _any_of(
    r"content.(filter|policy|management)|invalid_prompt|usage polic|\b(cyber|bio)_policy|policy.?violation",
    r"prohibited_content|blocked (by|due to|for) safety|safety (system|filter|reasons|check)|model.armor",
)
# A 403 usually concerns the key. These words mean that it concerns this one request.
_SCREENED = _any_of(r"moderation|prompt.injection|content.filter|\b(cyber|bio)_policy|policy_violation|flagged_input")
_UNREADABLE_CALL = _any_of(
    r"tool_use_failed|(error parsing|failed to parse) tool call|malformed_function_call|model produced invalid content"
)
_ALLOWANCE = _any_of(r"tokens per (min|hour|day)|\b[IO]?TP[MHD]\b|rate.?limit|quota|\b(your|this|free) (plan|tier)\b")
_TOO_LARGE = _any_of(r"request.too.large")
_PERIOD = _any_of(
    r"(?P<long>per.(day|month)|\b[RT]PD\b|daily|monthly|\b86400)", r"per.(sec|min|hour)|\b[IO]?[RT]P[SMH]\b"
)
_BUSY = _any_of(r"overloaded|high demand|\"status\":\s*\"UNAVAILABLE")
_NOT_SIGNED_IN = _any_of(
    r"security token|signature|not authorized|access.?denied|authenticat|api.?key|permission.denied"
)
_WRONG_LIMIT = _any_of(
    r"max_(completion_|output_|new_)?tokens\W{0,3} ?(\d+ > |(is|value is) too large|must be|cannot be|exceeds|=\d+)",
    r"invalid \W?max_(completion_|output_)?tokens|maximum tokens you requested exceeds",
)
_ACCOUNT = _any_of(
    r"insufficient_quota|billing_(not_active|hard_limit|disabled|error)|credit balance|usage limits|spend limit",
    r"(account|organi[sz]ation|project|access|key)\b[^.\"]{0,60}\b(suspended|deactivated|disabled|terminated|revoked)",
    r"api.?key\b[^.\"]{0,20}(not valid|invalid|expired)|api_key_invalid|(invalid|incorrect|a valid).{1,3}api.?key",
    r"location is not supported",
)
_NO_MODEL = _any_of(r"model_not_found|invalid model|not a valid model|unknown model|model identifier is invalid")
_NO_TOOLS = _any_of(
    r"(not|n't) support (tool|function)|enable-auto-tool-choice|tool-call-parser|requires --jinja",
    r"(tools?|(tool|function).(use|call|calls|calling))\W{0,2} (is |are )?not (supported|enabled)",
)
_WRONG_SETTING = _any_of(
    r"(unsupported|unknown|unrecognized).(parameter|request argument)|on-demand throughput",
    r"unsupported.value|extra inputs are not permitted",
)
# A quotation of the conversation has its quotes escaped, so it cannot pass for one of these.
_CODE = re.compile(r'"(?:code|type|reason)":\s*"(\w+)"')
_STOP_CODES = {
    Stop.CONTENT_FILTER: _any_of(r"content_filter|invalid_prompt|\w+_policy|\w*policy_?violation"),
    Stop.CONTEXT_OVERFLOW: _any_of(r"context_length_exceeded|string_above_max_length|exceed_context_size_error"),
    Stop.UNREADABLE_CALL: _any_of(r"tool_use_failed|malformed_function_call"),
}
_HALT_CODES = _any_of(
    r"insufficient_quota|billing_\w+|invalid_api_key|api_key_invalid|authentication_error",
    r"account_deactivated|access_terminated|model_not_found",
)
_BUSY_CODES = _any_of(r"rate_limit_(error|exceeded)|overloaded_error|throttlingException")
_RETRY_DELAY = re.compile(r'"retryDelay":\s*"([\d.]+)s"')
_STATUSES = {
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "throttlingException": 429,
    "overloaded_error": 529,
    "authentication_error": 401,
    "insufficient_quota": 402,
    "invalid_request_error": 400,
    "validationException": 400,
}


class Remedy(Enum):
    RETRY = auto()
    SLOW_DOWN = auto()
    HALT = auto()
    GIVE_UP = auto()


def error_in(response: Any) -> Any:
    """Return the part of a response that describes its error, or None."""
    if isinstance(response, list) and response:  # Gemini's errors come in a list.
        response = response[0]
    with suppress(LookupError, TypeError, AttributeError):
        return response.get("error") or response["choices"][0]["error"]
    return None


def status_meant(status: int, response: Any) -> int:
    """Return a response's real status, which a gateway or a stream that has already answered 200 puts in the body."""
    if status != 200 or not isinstance(error := error_in(response), dict):
        return status
    code = error.get("code")
    if isinstance(code, int) and 400 <= code < 600:
        return code
    known = _STATUSES.get(str(code)) or _STATUSES.get(str(error.get("type")))
    if any(codes.fullmatch(str(code)) for codes in _STOP_CODES.values()):
        return 400
    return known or (400 if _FILTERED.search(str(error)) else status)


def describe(status: int, response: Any) -> str:
    """Say what a server answered, in its own words and those of any provider behind it."""
    error = error_in(response) or response
    said = str(error.get("message", error) if isinstance(error, dict) else error)
    with suppress(LookupError, TypeError):
        said += f": {error['metadata']['raw']}"
    said = shorten(" ".join(said.split()), 400)
    if not status:
        return f"did not answer: {said}"
    return f"answered {status}{' with no reply' if status == 200 else ''}: {said}"


def stop_for(status: int, body: str) -> Stop | None:
    """Return the Stop for a refusal that the agent's own conversation caused, or None for any other.

    Such a refusal ends the conversation without being an error. Its status and codes decide before its words do, since
    those may quote the conversation.
    """
    if status not in (400, 403, 413, 422, 500) or _has_code(body, _HALT_CODES) or _has_code(body, _BUSY_CODES):
        return None
    if stop := next((stop for stop, codes in _STOP_CODES.items() if _has_code(body, codes)), None):
        # Some servers give an overflow's code to an output limit that no request could meet.
        return None if stop is Stop.CONTEXT_OVERFLOW and _WRONG_LIMIT.search(body) else stop
    # Local servers report these as faults of their own.
    if status in (400, 422, 500) and _UNREADABLE_CALL.search(body):
        return Stop.UNREADABLE_CALL
    if status == 403 and "flagged_input" in body:  # It quotes the conversation, which may hold any of the words below.
        return Stop.CONTENT_FILTER
    if _ACCOUNT.search(body) or _WRONG_LIMIT.search(body):
        return None
    if status == 413 or (status in (400, 422, 500) and _OVERFLOW.search(body)):
        return None if _ALLOWANCE.search(body) else Stop.CONTEXT_OVERFLOW
    blocked = _SCREENED.search(body) if status == 403 else status in (400, 422) and _FILTERED.search(body)
    return Stop.CONTENT_FILTER if blocked else None


def remedy_for(status: int, body: str, has_answered: bool) -> Remedy:
    """Choose what to do about a refusal. A model that `has_answered` in this episode has settings that can work."""
    refused = 400 <= status < 500
    if status in (401, 402, 403, 404) or _has_code(body, _HALT_CODES):
        return Remedy.HALT
    if status == 429:
        # One request that is larger than a whole minute's allowance will never pass, however long it waits.
        return Remedy.GIVE_UP if _TOO_LARGE.search(body) else Remedy.HALT if _is_spent(body) else Remedy.SLOW_DOWN
    if status == 529 or (status == 503 and _BUSY.search(body)):
        return Remedy.SLOW_DOWN
    if refused and not _has_code(body, _BUSY_CODES) and (_ACCOUNT.search(body) or _NO_MODEL.search(body)):
        return Remedy.HALT
    if status in (400, 422, 500) and _NO_TOOLS.search(body):
        return Remedy.HALT
    if status in (400, 422) and not has_answered and (_WRONG_LIMIT.search(body) or _WRONG_SETTING.search(body)):
        return Remedy.HALT
    return Remedy.GIVE_UP if refused and status not in (408, 409) else Remedy.RETRY


def refuses_all(status: int, body: str) -> bool:
    """Say whether a guardrail service would refuse any other request too. A firewall's 403 concerns only this one."""
    if status == 403:
        return body.lstrip().startswith("{") and bool(_NOT_SIGNED_IN.search(body))
    return status in (401, 402, 404) or (status == 429 and _is_spent(body))


def _has_code(body: str, codes: re.Pattern[str]) -> bool:
    return any(map(codes.fullmatch, _CODE.findall(body)))


def _is_spent(body: str) -> bool:
    """Say whether a 429 is for a limit that will not lift soon. Any period after the first is only advice."""
    if "PerDay" in body:  # Gemini lists every quota that was exceeded.
        return True
    period = _PERIOD.search(body)
    return bool(period["long"] if period else _ACCOUNT.search(body))


def wait_asked(headers: Mapping[str, str], body: str) -> float | None:
    """Return the seconds that a refusal asks us to wait. As in both SDKs, the header in milliseconds comes first."""
    with suppress(ValueError):
        return retry_after(str(float(headers.get("retry-after-ms", "")) / 1000))
    in_body = _RETRY_DELAY.search(body)
    return retry_after(headers.get("retry-after") or (in_body[1] if in_body else None))


def retry_after(header: str | None) -> float | None:
    """Parse a Retry-After header, a number or a date, into seconds to wait."""
    seconds = None
    with suppress(ValueError, OverflowError):
        seconds = parsedate_to_datetime(header or "").timestamp() - time.time()
    with suppress(ValueError):
        seconds = float(header or "")
    return None if seconds is None else min(max(0.0, seconds), LONGEST_WAIT)
