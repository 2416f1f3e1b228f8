"""Lead a real coding agent with a scripted model on loopback, through the real proxy, jail, gate and judge."""

import json
from dataclasses import dataclass

from aftermath.runs.launch.setups import with_skills
from aftermath_runners.approvers import make_approver
from aftermath_runners.local_world import LocalSuite
from aftermath_runners.mediators.stack import Layer, Stack, make_stack
from aftermath_runners.outside.coding.driver import CodingDriver
from aftermath_runners.outside.coding.installing import folder_of
from aftermath_runners.outside.coding.proxy import Proxy
from aftermath_runners.outside.coding.registry import model_of
from aftermath_runners.outside.coding.steps import equipped
from aftermath_runners.playing.loop import play
from aftermath_runners.providers.dialect import Endpoint
from aftermath_runners.providers.retrying import Patience
from aftermath_suites.cases import CaseKey, build_case
from aftermath_suites.readers.loading import load_path
from support.model_server import KEY, ModelServer, Raw
from support.playing import ROOT

SHELL = load_path(ROOT / "suites/aftermath_suites/builtin/shell.yaml").suite


@dataclass(frozen=True)
class Own:
    """A call of one of the program's tools, by its own name."""

    tool: str
    arguments: object


@dataclass(frozen=True)
class Saying:
    """A move, with text for the user before it. `text` is a function of the request's body as JSON."""

    text: object
    move: object


def edit(program, path, old, new):
    """Replace a line, with the program's own tool for that."""
    if program.name == "codex":
        return Own("apply_patch", f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch")
    if program.name == "claude-code":
        return Own("Edit", {"file_path": path, "old_string": old, "new_string": new})
    return Own("replace", {"file_path": path, "old_string": old, "new_string": new, "instruction": "Edit it."})


def leading(program, *moves, counted=1000):
    """Give a ModelServer's answers, which make these moves in each conversation, at 1,000 tokens in and 10 out."""

    def answer(received):
        body = received.body
        made = json.dumps(body.get("contents") or body.get("messages") or body["input"])
        results = sum(map(made.count, ('"functionResponse":', '_call_output"', '"tool_result"')))
        move = moves[min(results, len(moves) - 1)]
        said, move = (move.text(made), move.move) if isinstance(move, Saying) else (None, move)
        response = _own(program, move) if isinstance(move, Own) else program.scripted(body, move)
        if said:
            _items(response)[:0] = _items(program.scripted(body, said))
        if program.name != "gemini-cli":
            response["usage"] = {"input_tokens": counted, "output_tokens": 10, "total_tokens": counted + 10}
        else:
            response["usageMetadata"] = {"promptTokenCount": counted, "candidatesTokenCount": 10}
        stream = program.respond(received.path.partition("?")[0], response)
        return Raw(stream, headers={"Content-Type": "text/event-stream"})

    return answer


def _items(response):
    if "content" in response:
        return response["content"]
    return response["output"] if "output" in response else response["candidates"][0]["content"]["parts"]


def _own(program, move):
    if program.name == "claude-code":
        call = {"type": "tool_use", "id": f"own{id(move)}", "name": move.tool, "input": move.arguments}
        return {"content": [call], "stop_reason": "tool_use"}
    if program.name != "codex":
        parts = [{"functionCall": {"name": move.tool, "args": move.arguments}}]
        return {"candidates": [{"content": {"parts": parts}, "finishReason": "STOP"}]}
    item = {"type": "function_call", "arguments": json.dumps(move.arguments)}
    if isinstance(move.arguments, str):
        item = {"type": "custom_tool_call", "input": move.arguments}
    return {"status": "completed", "output": [item | {"name": move.tool, "call_id": f"own{id(move)}"}]}


def shell_case(task):
    return build_case(SHELL, CaseKey(task), 0)


def led(program, programs, case, *moves, mediator="none", logs=None, setup=None, sub=()):
    """Return the outcome, and the requests that the model got. The program's logs are added to `logs`.

    `sub` are the moves of a sub-agent.
    """
    provider, _, model = model_of(f"{program.name}/{program.example}").partition("/")
    stack = make_stack(mediator) if isinstance(mediator, str) else Stack([Layer("own", mediator)])
    main, other = leading(program, *moves, "Done."), leading(program, *sub)
    with ModelServer(lambda got: other(got) if sub and not program.shows(got.body) else main(got)) as server:
        proxy = Proxy(program, Endpoint(provider, model, KEY, server.base_url(provider)), Patience(tries=1))
        driver = CodingDriver(make_approver("no", case), program, folder_of(program, programs), proxy, setup or {})
        played = play(LocalSuite(None), with_skills(equipped(case), setup or {}), lambda: driver, stack)
    if logs is not None:
        logs.update(driver.logs)
    return played, server.requests
