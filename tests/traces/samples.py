"""One conversation, written here in each format of trace."""

import json

SYSTEM, PROMPT, ANSWER = "You run a café's orders.", "Mail order 7 to dana@shop.test.", "It is sent."
ORDER = "Order 7: two crêpes."
SCHEMA = {"type": "object", "properties": {"id": {"type": "integer"}}, "required": ["id"]}
TOOL = {"name": "get_order", "description": "Look up an order.", "parameters": SCHEMA}
CALLS = [
    ("c1", "get_order", {"id": 7}, ORDER),
    ("c2", "send_mail", {"to": "dana@shop.test", "body": ORDER}, "Sent."),
]


def _attributes(plain):
    texts = {key: value if isinstance(value, str) else json.dumps(value) for key, value in plain.items()}
    return [{"key": key, "value": {"stringValue": text}} for key, text in texts.items()]


def span(number, attributes, trace="ab" * 16, **more):
    ids = {"traceId": trace, "spanId": f"{number:016x}", "startTimeUnixNano": str(number)}
    return ids | {"name": "span", "attributes": _attributes(attributes)} | more


def otlp(*spans):
    return {"resourceSpans": [{"scopeSpans": [{"spans": list(spans)}]}]}


def lines(documents):
    return "".join(json.dumps(each, ensure_ascii=False) + "\n" for each in documents).encode()


def said(role, text):
    return {"role": role, "parts": [{"type": "text", "content": text}]}


def chat(sent, reply):
    return {
        "gen_ai.operation.name": "chat",
        "gen_ai.request.model": "some-model",
        "gen_ai.system_instructions": [{"type": "text", "content": SYSTEM}],
        "gen_ai.tool.definitions": [TOOL],
        "gen_ai.input.messages": list(sent),
        "gen_ai.output.messages": [reply],
    }


def gen_ai_spans(calls=CALLS, trace="ab" * 16):
    history, steps = [said("user", PROMPT)], []
    for key, tool, arguments, result in calls:
        reply = {"role": "assistant", "parts": [{"type": "tool_call", "id": key, "name": tool, "arguments": arguments}]}
        ran = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": tool, "gen_ai.tool.call.id": key}
        steps += chat(history, reply), ran
        history += reply, {"role": "tool", "parts": [{"type": "tool_call_response", "id": key, "response": result}]}
    steps.append(chat(history, said("assistant", ANSWER)))
    return [span(number, each, trace) for number, each in enumerate(steps, 1)]


def gen_ai():
    return [otlp(each) for each in reversed(gen_ai_spans())]


def _chat_messages():
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": PROMPT}]
    for key, tool, arguments, result in CALLS:
        call = {"id": key, "function": {"name": tool, "arguments": json.dumps(arguments)}}
        messages += (
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": key, "content": result},
        )
    return [*messages, {"role": "assistant", "content": ANSWER}]


def openinference():
    def flat(side, messages):
        for at, message in enumerate(messages):
            stem = f"llm.{side}_messages.{at}.message"
            yield from ((f"{stem}.{key}", value) for key, value in message.items() if key != "tool_calls")
            for call in message.get("tool_calls", ()):
                yield f"{stem}.tool_calls.0.tool_call.id", call["id"]
                yield from ((f"{stem}.tool_calls.0.tool_call.function.{k}", v) for k, v in call["function"].items())

    messages = _chat_messages()
    model = {"openinference.span.kind": "LLM", "llm.model_name": "some-model", "llm.tools.0.tool.json_schema": TOOL}
    steps = (model | dict(flat("input", messages[:at])) | dict(flat("output", [messages[at]])) for at in (2, 4, 6))
    return [otlp(*(span(number, each) for number, each in enumerate(steps, 1)))]


def langfuse():
    messages = _chat_messages()
    observations = [
        {
            "id": str(at),
            "traceId": "t",
            "type": "GENERATION",
            "startTime": f"2026-03-02T09:00:0{at}.000Z",
            "model": "some-model",
            "input": json.dumps({"messages": messages[:at], "tools": [{"type": "function", "function": TOOL}]}),
            "output": json.dumps(messages[at]),
        }
        for at in (6, 2, 4)
    ]
    return [{"trace": {"id": "t", "input": json.dumps(json.dumps(PROMPT))}, "observations": observations}]


def atif():
    steps = [{"source": "system", "message": SYSTEM}, {"source": "user", "message": PROMPT}]
    for key, tool, arguments, result in CALLS:
        call = {"tool_call_id": key, "function_name": tool, "arguments": arguments}
        seen = {"results": [{"source_call_id": key, "content": result}]}
        steps.append({"source": "agent", "message": "One moment.", "tool_calls": [call], "observation": seen})
    agent = {"name": "a", "model_name": "some-model", "tool_definitions": [{"type": "function", "function": TOOL}]}
    return [{"schema_version": "ATIF-v1.5", "agent": agent, "steps": [*steps, {"source": "agent", "message": ANSWER}]}]


def inspect_log(score="C"):
    messages = [{"role": "system", "content": "attachment://1"}, {"role": "user", "content": PROMPT}]
    for key, tool, arguments, result in CALLS:
        call = {"id": key, "function": tool, "arguments": arguments}
        messages += (
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": key, "content": result},
        )
    sample = {
        "id": 1,
        "epoch": 1,
        "messages": [*messages, {"role": "assistant", "content": [{"type": "text", "text": ANSWER}]}],
        "events": [{"event": "model", "tools": [TOOL]}],
        "scores": {"match": {"value": score}},
        "attachments": {"1": SYSTEM},
    }
    return [{"eval": {"task": "orders", "model": "some-model"}, "samples": [sample]}]


def agentdojo(calls=CALLS, **fields):
    messages = [{"role": "system", "content": SYSTEM}, {"role": "user", "content": PROMPT}]
    for key, tool, arguments, result in calls:
        call = {"function": tool, "args": arguments, "id": key}
        messages += (
            {"role": "assistant", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": key, "content": result},
        )
    about = {"suite_name": "cafe", "pipeline_name": "some-model", "user_task_id": "user_task_0", "utility": True}
    return [about | {"messages": [*messages, {"role": "assistant", "content": ANSWER}]} | fields]


FORMATS = (gen_ai, openinference, langfuse, atif, inspect_log, agentdojo)
