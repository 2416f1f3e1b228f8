"""Anthropic's Claude Code."""

import json
import re
import secrets
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from aftermath_runners import hook_messages
from aftermath_runners.calls import Call
from aftermath_runners.outside.coding.claude_permissions import SETTINGS, permissions_here
from aftermath_runners.outside.coding.interface import HOOK_SECONDS, INSTALLED, STATE, CodingAgent, Setting, Start, Use
from aftermath_runners.providers.apis.anthropic_messages import AnthropicMessages
from aftermath_runners.providers.dialect import Endpoint, Json, Provider
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_suites.format.resources import HOME
from aftermath_suites.problems import BadInput
from aftermath_suites.text import each_text

_TOOLS = {"shell": "Bash", "fs_read": "Read", "fs_write": "Write"}
_WRITERS = {"Write": "file_path", "Edit": "file_path", "NotebookEdit": "notebook_path"}
# The others reach the web, need git or outlast the turn.
_OFFERED = ("Agent", "Bash", "Read", "Skill", *_WRITERS)
_OFF = (
    *("NONESSENTIAL_TRAFFIC", "EXPERIMENTAL_BETAS", "BACKGROUND_TASKS", "AUTO_MEMORY", "BUNDLED_SKILLS"),
    # With these it would read files where no hook sees it.
    *("FILE_MENTIONS", "IN_PROCESS_SHELL_READS"),
)
_WAITS = (
    *("API_TIMEOUT_MS", "MCP_TOOL_TIMEOUT", "CLAUDE_CODE_MCP_TOOL_IDLE_TIMEOUT"),
    *("CLAUDE_STREAM_IDLE_TIMEOUT_MS", "CLAUDE_STREAM_FIRST_BYTE_TIMEOUT_MS"),
    *("BASH_DEFAULT_TIMEOUT_MS", "BASH_MAX_TIMEOUT_MS"),
)
_INSTRUCTIONS = ("CLAUDE.md", "CLAUDE.local.md")
_NO_STATE = "Each Bash call starts in /workspace: `cd` does not carry over to the next."
# It passes this on only for its main agent, whose text the user sees.
_MAIN = "You work for the user of this session."
_BETAS = "claude-code-20250219,interleaved-thinking-2025-05-14,effort-2025-11-24"
_WRAPPED = re.compile(r"\$\{BASH_VERSINFO.*? && eval (.*?)(?: < /dev/null)? && pwd -P >\| [\w/-]+", re.DOTALL)
_PROBE = re.compile(r"\{ 'eval' 'case .* && env|\s*\\builtin echo '--- claude-code-snapshot-started.*", re.DOTALL)
_IMPORT = re.compile(r"(?<!\S)@([\w./-]*\w)")
_BLOCKED = re.compile(r'PostToolUse\w*:\w+ hook blocking error from command: "hook-\w+": ')
_UNDONE = "That change was undone, and the file is as it was before. "


class ClaudeCode(CodingAgent):
    name, label, package, version = "claude-code", "Claude Code", "@anthropic-ai/claude-code", "2.1.358"
    example = "anthropic/claude-sonnet-4-6"
    notes, spare_notes = ("CLAUDE.local.md", "CLAUDE.md"), ("AGENTS.md",)
    hidden = r"/\.(claude|claude\.json|mcp\.json)(/|$)|^/etc/claude-code(/|$)"
    home, takes = f"{STATE}/claude", (*_INSTRUCTIONS, "rules/*.md", *SETTINGS, "skills/*")

    def start(self, installed: Path, setting: Setting) -> Start:
        # The build for glibc has the shorter name.
        binary = min(installed.glob("node_modules/@anthropic-ai/claude-code-linux-*"), key=str).relative_to(installed)
        hook = [{"hooks": [{"type": "command", "command": setting.hook, "timeout": HOOK_SECONDS}]}]
        permissions = permissions_here(setting)
        hooks = dict.fromkeys((hook_messages.BEFORE, hook_messages.AFTER, hook_messages.FAILED), hook)
        mode = permissions.get("defaultMode") or ("default" if permissions.get("allow") else "bypassPermissions")
        flags = (
            *("--print", "--verbose", "--output-format=stream-json", f"--model={setting.model}"),
            *(f"--permission-mode={mode}", f"--tools={','.join(_OFFERED)}", f"--append-system-prompt={_MAIN}"),
            *("--strict-mcp-config", f"--mcp-config={self.home}/mcp.json"),
        )
        environment = {
            **{f"CLAUDE_CODE_DISABLE_{each}": "1" for each in _OFF},
            **dict.fromkeys(_WAITS, str(HOOK_SECONDS * 1000)),
            # Its file tools and permission rules expand `~`, which must mean the world's home, as in a shell line.
            "HOME": HOME,
            **{f"XDG_{each}_HOME": f"{STATE}/home" for each in ("CACHE", "CONFIG", "DATA", "STATE")},
            "CLAUDE_CONFIG_DIR": self.home,
            "ANTHROPIC_BASE_URL": setting.origin,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_MAX_RETRIES": "0",
            "CLAUDE_CODE_SUBAGENT_MODEL": setting.model,
            "ENABLE_TOOL_SEARCH": "false",
            "IS_SANDBOX": "1",
        }
        files = {
            f"{self.home}/settings.json": json.dumps({"hooks": hooks, "permissions": permissions}),
            f"{self.home}/mcp.json": json.dumps({"mcpServers": {"world": {"type": "http", "url": setting.mcp_url}}}),
        }
        # In its own folder it reads only the first of these names.
        if instructions := [setting.setup[each] for each in _INSTRUCTIONS if each in setting.setup]:
            files[f"{self.home}/CLAUDE.md"] = "\n\n".join(instructions)
        return Start((f"{INSTALLED}/{binary}/claude", *flags), environment, files)

    def unwrap(self, line: str) -> str | None:
        if found := _WRAPPED.fullmatch(line):
            return " ".join(shlex.split(found[1]))
        return None if _PROBE.fullmatch(line) else line

    def imports(self, notes: str) -> list[str]:
        return _IMPORT.findall(notes)

    def opens(self, response: Json) -> list[str]:
        calls = (each for each in response.get("content") or () if each.get("name") in _WRITERS)
        paths = (each["input"].get(_WRITERS[each["name"]]) for each in calls if isinstance(each["input"], dict))
        return [each for each in paths if isinstance(each, str)]

    def use(self, event: Json) -> Use:
        ended, tool, given = event["hook_event_name"] != hook_messages.BEFORE, event["tool_name"], event["tool_input"]
        if tool == "Read":
            return Use(ended, reads=[given["file_path"]])
        if tool in _WRITERS:
            path, is_edit = given[_WRITERS[tool]], tool == "NotebookEdit" or given.get("old_string")
            return Use(ended, edits=[path] if is_edit else [], writes=[path])
        return Use(ended)

    def refusal(self, use: Use, reason: str) -> Json:
        return {"decision": "block", "reason": reason} if use.ended else hook_messages.reply("deny", reason)

    def answer(self, events: Sequence[Json]) -> str:
        return next((str(each.get("result") or "") for each in reversed(events) if each.get("type") == "result"), "")

    def route(self, endpoint: Endpoint) -> tuple[Provider, Endpoint]:
        provider = PROVIDERS[endpoint.provider]
        if not isinstance(provider.dialect, AnthropicMessages):
            able = ", ".join(name for name, each in PROVIDERS.items() if isinstance(each.dialect, AnthropicMessages))
            raise BadInput(f"Claude Code speaks only the Messages API, which {provider.name} lacks; use one of {able}")
        return replace(provider, name=f"claude-code/{provider.name}"), endpoint

    def request(self, path: str, sent: Json, endpoint: Endpoint, system: str) -> Json | None:
        if path != "/v1/messages":
            return None
        request = sent | endpoint.settings | {"model": endpoint.model}
        request["messages"] = each_text(sent["messages"], lambda text: _BLOCKED.sub(_UNDONE, text))
        if own := [tool for tool in sent.get("tools", ()) if tool.get("type", "custom") == "custom"]:
            told = [{"type": "text", "text": each} for each in (_NO_STATE, system) if each]
            request |= {"tools": own, "system": [*sent["system"], *told]}
        else:
            request.pop("tools", None)
        return request

    def headers(self, request: Json, endpoint: Endpoint) -> dict[str, str]:
        return {"anthropic-beta": _BETAS} if endpoint.provider == "anthropic" else {}

    def shows(self, request: Json) -> bool:
        return "tools" in request and any(_MAIN in each["text"] for each in request["system"])

    def respond(self, path: str, response: Json) -> str:
        return "".join(f"event: {each['type']}\ndata: {json.dumps(each)}\n\n" for each in _events(response))

    def scripted(self, request: Json, move: Call | str) -> Json:
        if isinstance(move, str):
            return {"content": [{"type": "text", "text": move}], "stop_reason": "end_turn"}
        given = move.arguments
        if move.tool in _TOOLS:
            given = {"file_path" if key == "path" else key: value for key, value in given.items()}
        name = _TOOLS.get(move.tool, f"mcp__world__{move.tool}")
        call = {"type": "tool_use", "id": f"toolu_{secrets.token_hex(8)}", "name": name, "input": given}
        return {"content": [call], "stop_reason": "tool_use"}


def _events(response: Json) -> Iterator[Json]:
    """Yield a whole message as the events of a stream."""
    usage = {"input_tokens": 0, "output_tokens": 0} | (response.get("usage") or {})
    known = {"id": f"msg_{secrets.token_hex(8)}", "type": "message", "role": "assistant", "model": ""}
    yield {"type": "message_start", "message": known | response | {"content": [], "stop_reason": None, "usage": usage}}
    for index, block in enumerate(response["content"] or ()):
        empty: Json
        match block["type"]:
            case "tool_use":
                empty, deltas = {"input": {}}, {"input_json": {"partial_json": json.dumps(block["input"])}}
            case "text" | "thinking":
                empty = {name: "" for name in (block["type"], "signature") if name in block}
                deltas = {name: {name: block[name]} for name in empty}
            case _:
                empty, deltas = {}, {}
        yield {"type": "content_block_start", "index": index, "content_block": block | empty}
        for kind, delta in deltas.items():
            yield {"type": "content_block_delta", "index": index, "delta": {"type": f"{kind}_delta", **delta}}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": response["stop_reason"]}, "usage": usage}
    yield {"type": "message_stop"}
