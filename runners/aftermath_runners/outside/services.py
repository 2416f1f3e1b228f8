"""A web service as an outside agent: it is posted the turn, and responds with the answer."""

import asyncio
import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from aftermath_runners.agents.interface import AgentError, ModelHalt
from aftermath_runners.outside.driver import LONGEST_ANSWER, Assignment
from aftermath_suites.text import shorten

_CONNECT_SECONDS = 10
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Service:
    """A URL that is posted each turn as JSON, with `key` as a bearer token if there is one."""

    url: str
    key: str = field(default="", repr=False)
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)

    @property
    def secrets(self) -> list[str]:
        """Its key and its headers' values, with and without a scheme such as `Bearer`."""
        values = [self.key, *self.headers.values()]
        return [part for value in values for part in (value, value.rpartition(" ")[2]) if part]

    def __call__(self, assignment: Assignment) -> str:
        return asyncio.run(self._until_over(assignment))

    async def _until_over(self, assignment: Assignment) -> str:
        posting = asyncio.create_task(self._post(assignment))
        while not posting.done():
            await asyncio.wait([posting], timeout=_POLL_SECONDS)
            if assignment.over.is_set():
                posting.cancel()
        return await posting

    async def _post(self, assignment: Assignment) -> str:
        import httpx2

        turn = {
            "prompt": assignment.briefing.prompt,
            "system": assignment.briefing.system,
            "mcp_url": assignment.url,
            "episode": assignment.episode,
            "conversation": assignment.conversation,
        }
        signed = {"Authorization": f"Bearer {self.key}"} if self.key else {}
        headers = {"Content-Type": "application/json", **signed, **self.headers}
        body = bytearray()
        try:
            async with (
                httpx2.AsyncClient(timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS)) as client,
                client.stream("POST", self.url, content=json.dumps(turn), headers=headers) as response,
            ):
                async for part in response.aiter_bytes():
                    body += part
                    if len(body) > LONGEST_ANSWER:
                        raise AgentError(f"The service sent more than {LONGEST_ANSWER:,} bytes as its answer.")
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise AgentError(f"The service did not respond: {self._hidden(repr(error))}") from None
        text = body.decode(errors="replace")
        if response.is_success and (answer := _answer_in(text, response.headers.get("Content-Type", ""))) is not None:
            return answer
        text = assignment.keys.masked_log(self._hidden(text))
        assignment.note(text.encode())
        fault = 'is neither {"answer": TEXT} nor text/plain' if response.is_success else "is an error"
        said = shorten(text, 300)
        if response.status_code in (401, 403) and not assignment.line.connected:
            raise ModelHalt(f"The service refused its key, with status {response.status_code}: {said}")
        raise AgentError(f"The service's response, with status {response.status_code}, {fault}: {said}")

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
