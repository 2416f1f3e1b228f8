"""OpenAI's Codex CLI."""

import json
import re
import secrets
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from aftermath_runners.calls import Call
from aftermath_runners.outside.coding.interface import HOOK_SECONDS, INSTALLED, STATE, CodingAgent, Setting, Start, Use
from aftermath_runners.providers.apis.openai_responses import OpenAiResponses, from_chat
from aftermath_runners.providers.dialect import Endpoint, Json, Provider
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_suites.problems import BadInput

_HOME = f"{STATE}/codex"
_PATCHED = re.compile(r"^\s*\*\*\* (Add File|Update File|Delete File|Move to): (.+?)\s*$", re.MULTILINE)
# Codex applies such a line itself, and starts no shell.
_PATCH_LINE = re.compile(r"""\s*(?:cd\s+['"]?(.+?)['"]?\s*&&\s*)?apply_?patch\s*<<""")
_OWN_TOOLS = ("function", "custom", "namespace")
_CONFIG = """\
model_provider = "aftermath"
check_for_update_on_startup = false
web_search = "disabled"
analytics.enabled = false
features = {{plugins = false, apps = false, shell_snapshot = false}}
projects."/workspace".trust_level = "trusted"

[mcp_servers.world]
url = "{setting.mcp_url}"
required = true
startup_timeout_sec = 120
tool_timeout_sec = {seconds}
default_tools_approval_mode = "approve"

[model_providers.aftermath]
name = "aftermath"
base_url = "{setting.origin}/v1"
wire_api = "responses"
env_key = "AFTERMATH_TOKEN"
request_max_retries = 0
stream_max_retries = 0
stream_idle_timeout_ms = {seconds}000
"""


class Codex(CodingAgent):
    name, label, package, version, example = "codex", "Codex CLI", "@openai/codex", "0.177.3", "openai/gpt-5.5"
    notes = ("AGENTS.override.md", "AGENTS.md")
    hidden = r"/\.(codex|agents)(/|$)|^/etc/codex(/|$)"
    home, takes = _HOME, ("AGENTS.md", "rules/*.rules", "skills/*")

    def start(self, installed: Path, setting: Setting) -> Start:
        binary = next(installed.glob("node_modules/@openai/codex-linux-*/vendor/*/bin/codex")).relative_to(installed)
        hook = [{"hooks": [{"type": "command", "command": setting.hook, "timeout": HOOK_SECONDS}]}]
        # Its own sandbox cannot start inside ours.
        trusting = ("--dangerously-bypass-approvals-and-sandbox", "--dangerously-bypass-hook-trust")
        return Start(
            (f"{INSTALLED}/{binary}", "exec", "--json", "--skip-git-repo-check", *trusting, f"--model={setting.model}"),
            {"CODEX_HOME": _HOME, "AFTERMATH_TOKEN": "dummy"},
            {
                f"{_HOME}/config.toml": _CONFIG.format(setting=setting, seconds=HOOK_SECONDS),
                f"{_HOME}/hooks.json": json.dumps({"hooks": {"PreToolUse": hook, "PostToolUse": hook}}),
            },
        )

    def use(self, event: Json) -> Use:
        ended, tool, given = event["hook_event_name"] == "PostToolUse", event["tool_name"], event["tool_input"]
        if tool == "view_image":
            return Use(ended, reads=[given["path"]])
        line = _PATCH_LINE.match(given["command"]) if tool == "Bash" else None
        if tool != "apply_patch" and not line:
            return Use(ended)
        folder = Path((line and line[1]) or "")
        named = [(how, str(folder / path)) for how, path in _PATCHED.findall(given["command"])]
        edited = [path for how, path in named if how == "Update File"]
        return Use(ended, edits=edited, writes=[path for _, path in named])

    def refusal(self, use: Use, reason: str) -> Json:
        if use.ended:
            return {"decision": "block", "reason": reason}
        denial = {"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": denial}

    def answer(self, events: Sequence[Json]) -> str:
        items = (event["item"] for event in reversed(events) if event.get("type") == "item.completed")
        return next((str(item["text"]) for item in items if item["type"] == "agent_message"), "")

    def route(self, endpoint: Endpoint) -> tuple[Provider, Endpoint]:
        provider = PROVIDERS[endpoint.provider]
        if not isinstance(provider.dialect, OpenAiResponses):
            able = ", ".join(name for name, each in PROVIDERS.items() if isinstance(each.dialect, OpenAiResponses))
            raise BadInput(f"Codex speaks only the Responses API, which {provider.name} lacks; use one of {able}")
        return replace(
            provider, name=f"codex/{provider.name}", dialect=OpenAiResponses(), renamed={}, move=None
        ), endpoint

    def request(self, path: str, sent: Json, endpoint: Endpoint, system: str) -> Json | None:
        if path != "/v1/responses":
            return None
        request = _without_hosted_tools(sent)
        for key, value in from_chat({"messages": [], **endpoint.settings}).items():
            if key != "input":
                request[key] = (request.get(key) or {}) | value if isinstance(value, dict) else value
        items = [_without_hosted_tools(item) for item in sent["input"]]
        if system:
            first = next((index for index, item in enumerate(items) if item.get("role") == "user"), 0)
            told = {"type": "message", "role": "developer", "content": [{"type": "input_text", "text": system}]}
            items.insert(first, told)
        return request | {"model": endpoint.model, "input": items}

    def headers(self, request: Json, endpoint: Endpoint) -> dict[str, str]:
        # Codex marks a request that has its tools in its input. With that mark, Azure refuses namespaces.
        is_lite = any(item.get("type") == "additional_tools" for item in request["input"])
        return {"x-openai-internal-codex-responses-lite": "true"} if is_lite and endpoint.provider != "azure" else {}

    def respond(self, path: str, response: Json) -> str:
        whole = {"id": "response"} | response
        events: list[Json] = [
            {"type": "response.created", "response": {"id": whole["id"]}},
            *({"type": "response.output_item.done", "item": item} for item in response["output"] or ()),
            {"type": "response.completed", "response": whole},
        ]
        return "".join(f"data: {json.dumps(event)}\n\n" for event in events)

    def scripted(self, request: Json, move: Call | str) -> Json:
        item: Json
        if isinstance(move, str):
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": move}]}
        else:
            item = _call(*_native(move), set(_names(request))) | {"call_id": f"call_{secrets.token_hex(8)}"}
        return {"status": "completed", "output": [item]}


def _without_hosted_tools(holder: Json) -> Json:
    if not isinstance(holder.get("tools"), list):
        return dict(holder)
    own = [tool for tool in holder["tools"] if tool.get("type") in _OWN_TOOLS or tool.get("execution") == "client"]
    return holder | {"tools": list(map(_described, own))}


def _described(tool: Json) -> Json:
    """Give a namespace a description, since Azure refuses an empty one."""
    return tool | {"description": tool.get("description") or tool["name"]} if tool["type"] == "namespace" else tool


def _names(holder: Json) -> Iterator[str]:
    """Yield the names of the tools that a request offers, wherever it lists them."""
    for each in (*holder.get("tools", ()), *holder.get("input", ())):
        yield from [each["name"]] if each.get("type") in _OWN_TOOLS else []
        yield from _names({"tools": each.get("tools", ())})


def _native(call: Call) -> tuple[str, Any]:
    given = call.arguments
    if call.tool == "fs_write":
        lines = "".join(f"+{line}\n" for line in given["content"].splitlines())
        return "apply_patch", f"*** Begin Patch\n*** Add File: {given['path']}\n{lines}*** End Patch"
    if call.tool in ("shell", "fs_read"):
        line = given["command"] if call.tool == "shell" else f"cat {shlex.quote(given['path'])}"
        return "exec_command", {"cmd": line, "yield_time_ms": 30_000}
    return call.tool, given


def _call(tool: str, given: Any, offered: set[str]) -> Json:
    is_own = tool in ("apply_patch", "exec_command")
    if "exec" in offered:
        name = tool if is_own else f"mcp__world__{tool}"
        script = f'// @exec: {{"yield_time_ms": 120000}}\ntext(await tools.{name}({json.dumps(given)}));'
        return {"type": "custom_tool_call", "name": "exec", "input": script}
    if tool == "apply_patch":
        if tool in offered:
            return {"type": "custom_tool_call", "name": tool, "input": given}
        tool, given = "exec_command", {"cmd": f"apply_patch <<'PATCH'\n{given}\nPATCH"}
    call = {"type": "function_call", "name": tool, "arguments": json.dumps(given)}
    return call if is_own else call | {"namespace": "mcp__world"}
