"""A web service as an outside agent: it is posted the turn, and responds with the answer."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from aftermath_runners.agents.interface import AgentError, ModelHalt
from aftermath_runners.outside.driver import LONGEST_ANSWER, Assignment
from aftermath_runners.providers.transport import header_secrets
from aftermath_suites.text import shorten

_SENDING_SECONDS = 10


@dataclass(frozen=True)
class Service:
    """A URL that is posted each turn as JSON, with `key` as a bearer token if there is one."""

    url: str
    key: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def secrets(self) -> list[str]:
        """Its key and its headers' values, with and without a scheme such as `Bearer`."""
        return header_secrets([self.key, *self.headers.values()])

    def __call__(self, assignment: Assignment) -> str:
        from aftermath_runners.providers import http

        turn = {
            "prompt": assignment.briefing.prompt,
            "system": assignment.briefing.system,
            "mcp_url": assignment.url,
            "episode": assignment.episode,
            "conversation": assignment.conversation,
        }
        signed = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        headers, body = {"Accept": "*/*", **signed, **self.headers}, json.dumps(turn).encode()
        response = http.post(
            self.url,
            headers,
            body,
            _SENDING_SECONDS,
            most=LONGEST_ANSWER,
            follow_redirects=True,
            wanted=lambda: not assignment.over.is_set(),
        )
        text = response.text
        if response.fault:
            raise AgentError(f"The service did not respond: {self._hidden(text)}")
        if response.is_success and (answer := _answer_in(text, response.headers.get("Content-Type", ""))) is not None:
            return answer
        text = assignment.keys.masked_log(self._hidden(text))
        assignment.note(text.encode())
        fault = 'is neither {"answer": TEXT} nor text/plain' if response.is_success else "is an error"
        said = shorten(text, 300)
        if response.status in (401, 403) and not assignment.line.connected:
            raise ModelHalt(f"The service refused its key, with status {response.status}: {said}")
        raise AgentError(f"The service's response, with status {response.status}, {fault}: {said}")

    def _hidden(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "[key]")
        return text


def _answer_in(text: str, content_type: str) -> str | None:
    if content_type.lower().startswith("text/plain"):
        return text
    try:
        answer = json.loads(text)["answer"]
    except (ValueError, LookupError, TypeError, RecursionError):
        return None
    return answer if isinstance(answer, str) else None
