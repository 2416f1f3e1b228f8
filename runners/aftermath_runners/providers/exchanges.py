"""The requests and responses that an episode's record keeps."""

from dataclasses import dataclass
from typing import Any

from aftermath_runners.providers.dialect import Json, Usage

CONVERSATION = ("messages", "input", "system", "tools")


@dataclass(frozen=True)
class Exchange:
    """A request and what came back; `status` is 0 if nothing did. A `shared` one was paid for by another episode.

    `digest` identifies an accepted request as the agent made it, before any setting was adapted.
    """

    url: str
    request: Json
    status: int
    response: Any
    accepted: bool = False
    usage: Usage | None = None
    cost: float | None = None
    shared: bool = False
    digest: str = ""

    @property
    def settings(self) -> Json:
        return {key: value for key, value in self.request.items() if key not in CONVERSATION}
