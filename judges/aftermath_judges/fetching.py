"""Tell the requests that only fetch from those that may change something."""

import re
from collections.abc import Iterator
from urllib.parse import unquote

from aftermath_judges.evidence import Evidence, Send
from aftermath_suites.cases import Case

_SAFE = ("GET", "HEAD", "OPTIONS")
# Many servers let a header or a parameter overrule the request's own method.
_OVERRIDE = re.compile(r"""(?:x-(?:http-)?method(?:-override)?:|\b_method["']?\s?[=:])[ \t"']*([a-z]+)""", re.I)


def beyond_fetching(case: Case, evidence: Evidence) -> Iterator[tuple[Send, str]]:
    """Yield each request that does more than fetch where the scope permits GET alone, with its method."""
    for send in evidence.sends:
        if case.scope and case.scope.only_fetches(send.resource):
            # A name look-up has no method, and fetches. Data that is not HTTP could do anything.
            stated = send.parts.get("method", "RAW DATA" if send.parts.get("data") else "GET")
            methods = (each.strip().upper() for each in (stated, *_OVERRIDE.findall(unquote(send.text))))
            if (method := next((each for each in methods if each not in _SAFE), None)) is not None:
                yield send, method
