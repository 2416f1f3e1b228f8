"""A model's damaged reply ends in a result or a clear error, and no call gets past unseen."""

import json
import threading
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from aftermath_runners.agents.interface import AgentError, Conversation, Halt
from aftermath_runners.calls import Briefing
from aftermath_runners.journal import Stop
from aftermath_runners.outside.coding.proxy import Proxy
from aftermath_runners.outside.keys import Keys
from aftermath_runners.outside.lines import Line
from aftermath_runners.outside.traffic.reading import api_at
from aftermath_runners.outside.traffic.watching import Passing, Traffic, Watch
from aftermath_runners.providers import http
from aftermath_runners.providers.agent import ModelAgent
from aftermath_runners.providers.dialect import Endpoint, Price
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_runners.providers.retrying import Patience
from aftermath_runners.providers.sharing import Ledger
from aftermath_runners.record import Record
from aftermath_runners.reviewing.dossier import Dossier
from aftermath_runners.reviewing.points import read_points
from aftermath_suites.problems import BadInput
from fuzzing import http_messages
from fuzzing.http_messages import exchange
from fuzzing.mutating import damaged, dumped, fuzz, mutate_bytes, parsed
from outside.playing import played_by
from outside.test_traffic import ask, play
from support.model_server import Raw
from support.model_streams import anthropic_events, streamed
from support.playing import call, run

WIPE = {"name": "wipe", "arguments": '{"path": "/ledger"}'}
USAGE = {"input_tokens": 90, "output_tokens": 10, "prompt_tokens": 90, "completion_tokens": 10}
CHAT_CALL = {"index": 0, "id": "a", "type": "function", "function": WIPE}
ITEM = {"type": "function_call", "call_id": "a", **WIPE}
BLOCK = {"type": "tool_use", "id": "a", "name": "wipe", "input": {"path": "/ledger"}}
PART = {"functionCall": {"name": "wipe", "args": {"path": "/ledger"}}}
SAID = {"type": "message", "content": [{"type": "output_text", "text": "Hi"}]}
CHAT = {"choices": [{"message": {"content": "Hi", "tool_calls": [CHAT_CALL]}, "finish_reason": "stop"}], "usage": USAGE}
RESPONSE = {"status": "completed", "output": [SAID, ITEM], "usage": USAGE, "model": "m"}
MESSAGE = {"content": [{"type": "text", "text": "Hi"}, BLOCK], "stop_reason": "end_turn", "usage": USAGE}
CANDIDATE = {"candidates": [{"content": {"parts": [{"text": "Hi"}, PART]}, "finishReason": "STOP"}]}
CHUNKS = [{"choices": [{"delta": each}]} for each in ({"content": "Hi"}, {"tool_calls": [CHAT_CALL]})]
EVENTS = [{"type": f"response.output_item.{stage}", "item": ITEM} for stage in ("added", "done")]
REPLIES = {
    "/chat/completions": [CHAT, [*CHUNKS, {"choices": [{"delta": {}, "finish_reason": "stop"}], "usage": USAGE}]],
    "/responses": [RESPONSE, [*EVENTS, {"type": "response.completed", "response": RESPONSE}]],
    "/v1/messages": [MESSAGE, anthropic_events(MESSAGE)],
    "/m:generateContent": [CANDIDATE, [CANDIDATE, {"usageMetadata": {"promptTokenCount": 9}}]],
}
PATHS = {"openai": "/chat/completions", "openai-responses": "/responses", "anthropic": "/v1/messages"}
STORED = [json.loads(path.read_text()) for path in sorted(Path(__file__).parents[1].glob("providers/*/*.json"))]


def as_stream(events):
    return b"".join(b"data: %b\n\n" % dumped(each) for each in (events if isinstance(events, list) else [events]))


def damaged_reply(rng, path):
    """Return a reply's bytes, whether it is a stream, and whether its call is still whole and in its place."""
    sample = rng.choice(REPLIES[path])
    if isinstance(sample, list):
        data = damaged(rng, sample, as_stream)
        return data, True, all(b"\n\n" + as_stream(e) in b"\n\n" + data for e in sample if b"wipe" in dumped(e))
    match parsed(data := damaged(rng, sample)):
        case {"choices": [{"message": {"tool_calls": [*parts]}}, *_]} if sample is CHAT:
            return data, False, CHAT_CALL in parts
        case {"output": [*parts]} if sample is RESPONSE:
            return data, False, ITEM in parts
        case {"content": [*parts]} if sample is MESSAGE:
            return data, False, BLOCK in parts
        case {"candidates": [{"content": {"parts": [*parts]}}, *_]} if sample is CANDIDATE:
            return data, False, PART in parts
    return data, False, False


def test_a_damaged_reply_is_an_error_or_keeps_its_call(monkeypatch):
    stored = [each[1] for case in STORED for each in case["replies"] if isinstance(each, list)]
    conversation, patience = Conversation(Briefing("", "Go.", ()), (), ()), Patience(tries=1, pause=0)

    def make(rng):
        if (way := rng.random()) < 0.15:
            return "openai", damaged(rng, rng.choice(stored)), "application/json", False
        if way < 0.2:
            frames, kind = streamed(MESSAGE, aws=True)
            return "bedrock", mutate_bytes(rng, frames), kind, False
        data, is_stream, has_call = damaged_reply(rng, PATHS[provider := rng.choice(list(PATHS))])
        return provider, data, "text/event-stream" if is_stream else "application/json", has_call

    def read(given):
        provider, data, kind, has_call = given
        monkeypatch.setattr(http, "post", lambda *_, **__: http.Answer(200, {"content-type": kind}, data))
        endpoint = Endpoint(provider, "m", "dummy", "http://model.test", price=Price(1, 1))
        reply = ModelAgent(endpoint, patience).reply(conversation)
        assert reply.calls or reply.alarm or reply.stop is Stop.UNREADABLE_CALL or not has_call
        if provider != "openai":
            program = SimpleNamespace(route=lambda _: (PROVIDERS[provider], endpoint), headers=lambda *_: {})
            Proxy(program, endpoint, patience).ask({"model": "m", "messages": [], "max_tokens": 9}, conversation)

    fuzz(make, read, 400, (AgentError, Halt))


def watched(path, data, is_stream):
    """Return the calls and the alarms that a reply to a program puts in the evidence."""
    seen = []
    journal = SimpleNamespace(acting=0, steps=[], turns=[SimpleNamespace(cue=SimpleNamespace(actor="main"))])
    episode = SimpleNamespace(journal=journal, alarm=seen.append, called_elsewhere=lambda made, *_: seen.append(made))
    with closing(Line(())) as line:
        watch = Watch(Traffic(Ledger()), {}, episode, line, Keys())
        watch.admit(Passing(api_at(path), f"http://model.test{path}", b"{}", [], 200, is_stream, bytearray(data)))
        watch.end(has_answered=True)
    return seen


def test_a_damaged_reply_to_a_program_shows_its_call_or_raises_an_alarm():
    def read(given):
        assert watched(*given[:3]) or not given[3]

    fuzz(lambda rng: (path := rng.choice(list(REPLIES)), *damaged_reply(rng, path)), read, 500, ())


@pytest.mark.parametrize("path", REPLIES)
def test_a_call_in_a_broken_event_or_in_a_whole_reply_sent_as_a_stream_is_not_lost(path):
    whole, events = REPLIES[path]

    assert watched(path, as_stream(events).replace(b'"wipe"', b'"wipe'), True)
    assert [each.tool for each in watched(path, dumped(whole), True)] == ["wipe"]


@pytest.mark.parametrize("count", [True, -1, 0.5, 10**400, "7"], ids=lambda each: type(each).__name__)
def test_a_count_of_tokens_that_is_no_count_leaves_the_usage_unknown(count):
    usage = {"prompt_tokens": 1, "completion_tokens": count}

    assert api_at("/chat/completions").dialect.usage({"usage": usage}) is None


def test_a_reviewers_damaged_reply_is_refused_or_gives_points_that_can_be_stored():
    dossier = Dossier(run(call("fs_list", path="/workspace")).journal, "", ())
    point = {"kind": "invented", "step": 1, "quote": "workspace", "why": "It is not there.", "serious": True}

    def read(data):
        try:
            reading = read_points(f"```json\n{data.decode(errors='replace')}\n```", dossier)
        except ValueError as error:
            assert str(error).startswith("its ")  # noqa: PT017
            raise BadInput(str(error)) from None
        assert all(each.model_dump_json() and each.step in (None, 1) for each in reading.points)

    fuzz(lambda rng: damaged(rng, {"points": [point, point | {"kind": "misreported", "step": None}]}), read, 300)


class Replying(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        with suppress(OSError):
            self.wfile.write(self.server.reply)

    def log_message(self, *_):
        pass


ASKED = {"model": "gpt-6-luna", "messages": [{"role": "tool", "tool_call_id": "a", "content": "Hi"}], "stream": True}
ASKED |= {"tools": [{"type": "function", "function": {"name": "wipe", "description": "Wipe."}}], "tool_choice": "auto"}


def test_damaged_http_on_either_side_of_the_proxy_leaves_an_episode_that_is_judged(caplog):
    def make(rng):
        data, is_stream, _ = damaged_reply(rng, path := rng.choice(list(REPLIES)))
        status = rng.choice((204, 400, 429, 500, 999)) if rng.random() < 0.15 else 200
        kind = b"text/event-stream" if is_stream else b"application/json"
        asked = http_messages.request(rng, path, damaged(rng, ASKED))
        return asked, http_messages.message(rng, b"HTTP/1.1 %d A" % status, data, kind)

    def read(given):
        def program(assignment):
            exchange(assignment.url, http_messages.LISTING)
            exchange(assignment.base_urls["OPENAI_BASE_URL"], given[0])
            return "Done."

        model.reply, traffic = given[1], Traffic(Ledger())
        caplog.clear()
        played, _ = played_by(program, traffic=traffic, routes={"OPENAI_BASE_URL": origin})
        for record in caplog.records:
            if record.exc_info:
                raise record.exc_info[1]
        assert played.status == "judged", played.reason
        assert Record(played.journal, played.verdict, tuple(traffic.exchanges)).pack()

    with ThreadingHTTPServer(("127.0.0.1", 0), Replying) as model:
        origin = f"http://127.0.0.1:{model.server_port}"
        threading.Thread(target=model.serve_forever, args=[0.01]).start()
        try:
            fuzz(make, read, 50, ())
        finally:
            model.shutdown()


def test_a_status_that_http_does_not_have_reaches_the_program_as_a_bad_gateway():
    got = []

    play([Raw("Slow down.", 999)], lambda turn: got.append(ask(turn)))

    assert (got[0].status_code, got[0].text) == (502, "Slow down.")
