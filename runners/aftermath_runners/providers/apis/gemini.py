"""Gemini, through the OpenAI-compatible API that Google serves for it, and its own API, which programs speak."""

from aftermath_runners.agents.interface import Conversation
from aftermath_runners.journal import Reply, Stop
from aftermath_runners.providers.apis.openai_api import OPENAI
from aftermath_runners.providers.apis.openai_chat import OpenAiChat
from aftermath_runners.providers.dialect import (
    CallIds,
    Endpoint,
    Json,
    Provider,
    Unreadable,
    Usage,
    read_finish,
    stopped_short,
    tokens,
)


class GenerateContent:
    """Gemini's own API, as far as a proxy needs it: the program writes the requests, and reads the calls."""

    def path(self, request: Json) -> str:
        return f"/{request['model']}:streamGenerateContent?alt=sse"

    def request(self, endpoint: Endpoint, conversation: Conversation) -> Json:
        raise NotImplementedError("only programs write these requests")

    def reply(self, response: Json, ids: CallIds) -> Reply:
        if response.get("promptFeedback", {}).get("blockReason"):
            return Reply(stop=Stop.CONTENT_FILTER)
        candidate = response["candidates"][0]
        parts, stop = candidate["content"]["parts"], read_finish(candidate["finishReason"])
        text = "".join(part.get("text", "") for part in parts if not part.get("thought")) or None
        if stop is Stop.ANSWERED:
            return Reply(text)
        return stopped_short(text, stop, sum("functionCall" in part for part in parts), {})

    def usage(self, response: Json) -> Usage | None:
        if (read := tokens(response, "usageMetadata", "promptTokenCount")) is None:
            return None
        kinds = ("candidatesTokenCount", "thoughtsTokenCount", "cachedContentTokenCount")
        written, thought, cached = (tokens(response, "usageMetadata", kind) or 0 for kind in kinds)
        return Usage(read, written + thought, min(cached, read))

    def assemble(self, events: list[Json]) -> Json:
        response: Json = {key: value for event in events for key, value in event.items()}
        if "error" in response or "candidates" not in response:
            return response
        candidates: dict[int, list[Json]] = {}
        for event in events:
            for place, piece in enumerate(event.get("candidates", ())):
                candidates.setdefault(piece.get("index", place), []).append(piece)
        return response | {"candidates": [_joined(pieces) for pieces in list(candidates.values()) or [[]]]}


def _joined(pieces: list[Json]) -> Json:
    """Join the streamed pieces of one candidate."""
    candidate = {key: value for piece in pieces for key, value in piece.items()}
    if "finishReason" not in candidate:
        raise Unreadable("the stream ended early")
    parts = [part for piece in pieces for part in piece.get("content", {}).get("parts", ())]
    return candidate | {"content": {"role": "model", "parts": parts}}


GEMINI = Provider(
    name="gemini",
    label="Gemini",
    dialect=OpenAiChat(),
    headers=OPENAI.headers,
    url="https://generativelanguage.googleapis.com/v1beta/openai",
    key_variable="GEMINI_API_KEY",
    url_variable="GEMINI_BASE_URL",
    priced_as="google",
)
