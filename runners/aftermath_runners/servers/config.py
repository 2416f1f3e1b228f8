"""Read an MCP client's configuration, such as `mcp.json`."""

import json
import os
import re
import shlex
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.decoding import json_advice, read_text

_SECTIONS = ("mcpServers", "servers", "mcp_servers", "context_servers")
# What is never closed is matched whole and kept, or the search would start again from each opening inside it.
_COMMENT_OR_LAST_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+"?)|//[^\n]*|/\*.*?\*/|(/\*.*)|,(?=\s*[}\]])', re.DOTALL)
_VARIABLE = re.compile(r"\$\{(?:env:)?((?:[\w.-]|:(?!-))++)(?::-([^}]*))?\}")
_MOST_BYTES = 8 << 20


@dataclass(frozen=True)
class Server:
    """How to reach one server: by running `command` in `cwd`, or else at `url`. `sse` is MCP's older HTTP transport."""

    name: str
    command: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict, repr=False)
    cwd: str = ""
    url: str = field(default="", repr=False)
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    sse: bool = False


def read_servers(path: str | os.PathLike[str], cwd: str | None = None) -> dict[str, Server]:
    """Return the enabled servers by name, with `${VARIABLE}` expanded. Raises BadInput.

    As in a client, relative paths start at `cwd`, which is by default the current folder.
    """
    cwd = cwd or os.getcwd()
    try:
        with open(path, "rb") as file:
            data = file.read(_MOST_BYTES + 1)
        if len(data) > _MOST_BYTES:
            raise ValueError(f"a configuration is limited to {_MOST_BYTES >> 20} MB")
        text = read_text(str(path), data)
        for _ in range(2):  # A comment may stand between a last comma and its bracket.
            text = _COMMENT_OR_LAST_COMMA.sub(lambda found: found[1] or found[2] or "\n" * found[0].count("\n"), text)
        entries = _entries(json.loads(text))
        return {name: _server(name, entry, cwd) for name, entry in entries.items()}
    except OSError as error:
        raise BadInput(Problem(f"cannot be read: {error.strerror}", str(path))) from None
    except json.JSONDecodeError as error:
        raise BadInput(Problem(f"not valid JSON: {json_advice(error)}", str(path), error.lineno)) from None
    except (ValueError, RecursionError) as error:
        raise BadInput(Problem(str(error), str(path))) from None


def _entries(document: Any) -> dict[str, Any]:
    document = document.get("mcp", document) if isinstance(document, dict) else None
    listed = next((document[key] for key in _SECTIONS if key in document), None) if isinstance(document, dict) else None
    if not isinstance(listed, dict) or not all(isinstance(entry, dict) for entry in listed.values()):
        raise ValueError('expected {"mcpServers": {"NAME": {"command": "...", "args": [...]}}}')
    for name, key in ((name, key) for name in listed for key in ("enabled", "disabled")):
        if isinstance(listed[name].get(key), str):
            raise ValueError(f"`{key}` of the server {name} must be true or false, with no quotes")
    enabled = {name: each for name, each in listed.items() if each.get("enabled", True) and not each.get("disabled")}
    if not enabled:
        raise ValueError("it names no server that is enabled")
    return enabled


def _server(name: str, entry: dict[str, Any], cwd: str) -> Server:
    known = {**os.environ, "workspaceFolder": cwd, "userHome": str(Path.home())}

    def text(value: Any) -> str:
        def expand(found: re.Match[str]) -> str:
            if (given := known.get(found[1]) or found[2]) is None and found[1] not in known:
                raise ValueError(f"the server {name} needs the variable {found[1]}, which is not set")
            return given or ""

        if isinstance(value, dict | list | None) or "\0" in str(value):
            raise ValueError(f"the server {name} has {json.dumps(value)[:60]} where text belongs")
        closed, brace, rest = (value if isinstance(value, str) else json.dumps(value)).rpartition("}")
        return _VARIABLE.sub(expand, closed + brace) + rest

    def part(key: str, kind: type) -> Any:
        if not isinstance(value := entry.get(key) or kind(), kind):
            raise ValueError(f"`{key}` of the server {name} must be {'a list' if kind is list else 'an object'}")
        return value

    if url := entry.get("url") or entry.get("serverUrl") or entry.get("httpUrl"):
        if not text(url).startswith(("http://", "https://")):
            raise ValueError(f"the url of the server {name} must start with http:// or https://")
        headers = {key: text(value) for key, value in part("headers", dict).items()}
        kind = entry.get("type") or entry.get("transport") or text(url).rstrip("/").rpartition("/")[2]
        return Server(name, url=text(url), headers=headers, sse=kind == "sse")
    if not (command := entry.get("command")):
        raise ValueError(f"the server {name} needs a `command` or a `url`")
    folder = os.path.normpath(os.path.join(cwd, os.path.expanduser(text(entry.get("cwd") or ""))))
    words = [text(each) for each in (command if isinstance(command, list) else [command])]
    if len(words) == 1 and "args" not in entry and not os.path.exists(os.path.join(folder, words[0])):
        words = shlex.split(words[0]) or words
    env = {key: text(value) for key, value in part("env", dict).items()}
    return Server(name, (os.path.expanduser(words[0]), *words[1:], *map(text, part("args", list))), env, folder)
