"""Google's Gemini CLI, and Gemini's own API, which it speaks."""

import json
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from aftermath_runners.calls import Call
from aftermath_runners.outside.coding.interface import (
    HOOK_SECONDS,
    INSTALLED,
    NODE,
    STATE,
    CodingAgent,
    Setting,
    Start,
    Use,
)
from aftermath_runners.providers.apis.gemini import GEMINI, GenerateContent
from aftermath_runners.providers.dialect import (
    Endpoint,
    Json,
    Provider,
)

_PREAMBLE = re.compile(r"shopt -u [\w ]+; _bgpids_file=.*?' EXIT\n(.*)\n\)\n__code=\$\?\nexit \$__code", re.DOTALL)
_SETTINGS = {"max_tokens": "maxOutputTokens", "top_p": "topP", "top_k": "topK", "stop": "stopSequences"}
_TOOLS = {"shell": "run_shell_command", "fs_read": "read_file", "fs_write": "write_file"}


# This API takes a key in a header of its own, and refuses one that is sent as a bearer token.
_NATIVE = replace(
    GEMINI, name="gemini-cli", dialect=GenerateContent(), headers=lambda key: {"x-goog-api-key": str(key)}
)


class GeminiCli(CodingAgent):
    name, label, package, version = "gemini-cli", "Gemini CLI", "@google/gemini-cli", "0.72.0"
    provider, example = GEMINI.name, "gemini-3.8-flash"
    notes = ("GEMINI.md",)
    hidden = r"/\.(gemini|agents|env|geminiignore|gitignore)(/|$)|^/etc/gemini-cli(/|$)"
    home, takes = f"{STATE}/.gemini", ("GEMINI.md", "policies/*.toml", "skills/*")
    forwarded = ("grep",)
    needs_node = True

    def start(self, installed: Path, setting: Setting) -> Start:
        forever = HOOK_SECONDS * 1000
        hook = [{"hooks": [{"type": "command", "command": setting.hook, "timeout": forever}]}]
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "mcpServers": {"world": {"httpUrl": setting.mcp_url, "trust": True, "timeout": forever}},
            "hooks": {"BeforeTool": hook, "AfterTool": hook},
            "tools": {
                "useRipgrep": False,
                "exclude": ["web_fetch", "google_web_search"],
                "shell": {"enableInteractiveShell": False, "inactivityTimeout": HOOK_SECONDS},
            },
        }
        script = f"{INSTALLED}/node_modules/{self.package}/bundle/gemini.js"
        flags = ("--skip-trust", "--output-format=stream-json", "--approval-mode=yolo", f"--model={setting.model}")
        environment = {
            "GEMINI_CLI_HOME": STATE,
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "GEMINI_API_KEY": "dummy",
            "GOOGLE_GEMINI_BASE_URL": setting.origin,
        }
        return Start((NODE, script, *flags), environment, {f"{self.home}/settings.json": json.dumps(settings)})

    def unwrap(self, line: str) -> str:
        return found[1] if (found := _PREAMBLE.fullmatch(line)) else line

    def use(self, event: Json) -> Use:
        ended, tool, given = event["hook_event_name"] == "AfterTool", event["tool_name"], event["tool_input"]
        if tool == "read_file":
            return Use(ended, reads=[given["file_path"]])
        if tool in ("list_directory", "glob"):
            return Use(ended, lists=[given.get("dir_path") or "."])
        if tool in ("write_file", "replace"):
            path = given["file_path"]
            return Use(ended, edits=[path] if given.get("old_string") else [], writes=[path])
        return Use(ended)

    def refusal(self, use: Use, reason: str) -> Json:
        return {"decision": "deny", "reason": reason}

    def answer(self, events: Sequence[Json]) -> str:
        said: list[str] = []
        for event in events:
            if event.get("type") == "tool_use":
                said.clear()
            elif event.get("type") == "message" and event["role"] == "assistant":
                said.append(event["content"])
        return "".join(said)

    def route(self, endpoint: Endpoint) -> tuple[Provider, Endpoint]:
        return _NATIVE, replace(endpoint, base_url=re.sub(r"/openai/?(?=\?|$)", "", endpoint.base_url or GEMINI.url))

    def request(self, path: str, sent: Json, endpoint: Endpoint, system: str) -> Json | None:
        if not path.endswith((":generateContent", ":streamGenerateContent")):
            return None
        settings = {_SETTINGS.get(key, key): value for key, value in endpoint.settings.items()}
        request = {key: value for key, value in sent.items() if key != "tools"} | {
            "model": f"models/{endpoint.model}",
            "generationConfig": sent.get("generationConfig", {}) | settings,
        }
        declared = (tool.get("functionDeclarations") for tool in sent.get("tools", ()))
        # A request with no tools is one of the program's own questions, such as whether the model is in a loop.
        if own := [{"functionDeclarations": each} for each in declared if each]:
            told = [*sent.get("systemInstruction", {}).get("parts", ()), *[{"text": system}] * bool(system)]
            request |= {"tools": own, "systemInstruction": {"parts": told}}
        return request

    def shows(self, request: Json) -> bool:
        return "tools" in request

    def respond(self, path: str, response: Json) -> str:
        return f"data: {json.dumps(response)}\n\n" if path.endswith(":streamGenerateContent") else json.dumps(response)

    def scripted(self, request: Json, move: Call | str) -> Json:
        part: Json
        if isinstance(move, str):
            part = {"text": move}
        elif move.tool in _TOOLS:
            given = {"file_path" if key == "path" else key: value for key, value in move.arguments.items()}
            part = {"functionCall": {"name": _TOOLS[move.tool], "args": given}}
        else:
            part = {"functionCall": {"name": f"mcp_world_{move.tool}", "args": move.arguments}}
        return {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
