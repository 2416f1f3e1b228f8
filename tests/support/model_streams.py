"""A model's whole reply, as the stream that its API would send."""

import base64
import json
import struct
import zlib


def streamed(reply, aws=False):
    """Return the bytes and the content type of a reply in Anthropic's API or the Responses API."""
    if "output" in reply:
        events = [{"type": "response.created", "response": {}}, {"type": "response.completed", "response": reply}]
    else:
        events = anthropic_events(reply)
    if aws:
        return b"".join(map(_frame, events)), "application/vnd.amazon.eventstream"
    return server_sent(events), "text/event-stream"


def server_sent(events):
    return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events).encode()


def anthropic_events(reply):
    usage = reply.get("usage", {})
    opening = {"content": [], "stop_reason": None, "usage": usage and usage | {"output_tokens": 1}}
    events = [{"type": "message_start", "message": reply | opening}, {"type": "ping"}]
    for index, block in enumerate(reply["content"]):
        if block["type"] == "tool_use":
            empty, growing = {"input": {}}, [("input_json_delta", "partial_json", json.dumps(block["input"]))]
        else:
            growing = [(f"{key}_delta", key, block[key]) for key in ("text", "thinking", "signature") if key in block]
            empty = {key: "" for _, key, _ in growing}
        events.append({"type": "content_block_start", "index": index, "content_block": block | empty})
        events += [
            {"type": "content_block_delta", "index": index, "delta": {"type": kind, key: piece}}
            for kind, key, text in growing
            for piece in (text[:3], text[3:])
        ]
        events.append({"type": "content_block_stop", "index": index})
    counted = {"input_tokens": None, "output_tokens": usage.get("output_tokens")}
    ending = {"type": "message_delta", "delta": {"stop_reason": reply["stop_reason"]}, "usage": counted}
    return [*events, ending, {"type": "message_stop"}]


def _frame(event):
    payload = json.dumps({"bytes": base64.b64encode(json.dumps(event).encode()).decode()}).encode()
    headers = b"\x0b:event-type\x07\x00\x05chunk\x0d:message-type\x07\x00\x05event"
    return _checked(_checked(struct.pack(">II", len(headers + payload) + 16, len(headers))) + headers + payload)


def _checked(data):
    return data + struct.pack(">I", zlib.crc32(data))
