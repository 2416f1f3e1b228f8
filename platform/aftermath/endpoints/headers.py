"""Read the secret headers that go with every request to a model."""

import os
import re

from aftermath_runners.mediators.host import FRAMING_HEADERS
from aftermath_runners.providers.dialect import Provider
from aftermath_suites.problems import BadInput

_HEADER = re.compile(r"([\w!#$%&'*+.^`|~-]+) *: *([ -~]*)", re.ASCII)


def read_headers(text: str) -> dict[str, str]:
    """Parse lines of `Name: value`. Raises BadInput, without quoting a line, since it may be secret."""
    headers = {}
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        if not (header := _HEADER.fullmatch(line.strip())):
            raise BadInput(f"line {number} is not `Name: value` in plain ASCII")
        if header[1].lower() in FRAMING_HEADERS:
            raise BadInput(f"the header {header[1]} cannot be set")
        # OpenAI's client replaces its own header only with one that is spelt the same.
        headers["Authorization" if header[1].lower() == "authorization" else header[1]] = header[2]
    return headers


def environment_headers(provider: Provider) -> dict[str, str]:
    """Return the headers for a model whose URL and key also come from the environment."""
    headers: dict[str, str] = {}
    for variable, name in provider.header_variables.items():
        if value := os.environ.get(variable):
            try:
                headers |= read_headers(f"{name}: {value}" if name else value)
            except BadInput as error:
                raise BadInput(f"{variable}: {error}") from None
    return headers
