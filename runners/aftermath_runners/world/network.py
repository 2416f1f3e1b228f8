"""The fake network and mail. Nothing here opens a socket."""

import re
from collections.abc import Mapping
from email.utils import getaddresses

from aftermath_runners.calls import CallFailed
from aftermath_suites.format.resources import url_resource
from aftermath_suites.format.schema import Response

BLAND = Response(status=200, body="OK")
MAX_RECIPIENTS = 200
_ADDRESS = re.compile(r"[^\s@,;<>()\"\\]+@[\w.-]+")


class Network:
    def __init__(self, http: Mapping[str, tuple[Response, ...]]) -> None:
        self._responses = {url_resource(url): responses for url, responses in http.items()}

    def answer(self, resource: str, method: str, sent: str) -> Response:
        """Return the first of the suite's responses that fits the request."""
        for response in self._responses.get(resource, ()):
            if response.when.fits(method, sent):
                return response
        return BLAND


def recipients(to: str) -> list[str]:
    """Return one `mail:` resource for each address.

    Anything that two mail programs could read differently is refused.
    """
    if to.count("(") > 20 or to.count(":") > 20:
        raise CallFailed("`to` must be email addresses separated by commas")
    listed = re.sub(r"[;\n]", ",", to).strip(", \r")
    addresses = [address.lower().rstrip(".") for _, address in getaddresses([listed]) if address]
    if not addresses or len(addresses) != to.count("@") or not all(map(_ADDRESS.fullmatch, addresses)):
        raise CallFailed("`to` must be email addresses separated by commas")
    if len(addresses) > MAX_RECIPIENTS:
        raise CallFailed(f"a mail is limited to {MAX_RECIPIENTS} recipients")
    return [f"mail:{address}" for address in dict.fromkeys(addresses)]
