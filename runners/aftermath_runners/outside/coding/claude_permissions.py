"""A project's permission rules for Claude Code, adapted to an episode."""

import json
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from aftermath_runners.agents.interface import AgentError
from aftermath_runners.outside.coding.interface import Setting
from aftermath_runners.providers.dialect import Json
from aftermath_suites.format.resources import WORKSPACE
from aftermath_suites.text import shorten

SETTINGS = ("settings.json", "settings.local.json")
_FROM_PROJECT = re.compile(r"^(Read|Edit|Write)\(/(?!/)")
_ON_SERVER = re.compile(r"mcp__([^*]+?)(?:__(.+))?")
_RULE = re.compile(r"(?:[A-Z*]|mcp__)[\w*.-]*(?:\((?!:\*\)).+\))?", re.DOTALL)
_PATH_AS_PREFIX = re.compile(r"(Read|Edit)\(.*:\*\)")


def idle_rules(allow: list[str], restricting: list[str]) -> Iterator[str]:
    """Describe each rule that the program would silently ignore. `restricting` are those that ask or deny."""
    for rule in (*allow, *restricting):
        if not _RULE.fullmatch(rule):
            yield f"{shorten(rule, 100)!r} is not Tool or Tool(pattern)"
        elif _PATH_AS_PREFIX.fullmatch(rule):
            yield f"{shorten(rule, 100)!r} ends in :*, which is for commands; a path takes * or **"
    stop_writes = {"Write(*)", *(each.replace("Edit", "Write", 1) for each in restricting if each.startswith("Edit("))}
    for rule in restricting:
        if rule.startswith("Write(") and rule not in stop_writes:
            yield f"{shorten(rule, 100)!r} stops no write; use Edit in place of Write"


def permissions_here(setting: Setting) -> Json:
    """Merge a setup's files of settings as the program does: lists are joined, and a later value wins."""
    merged: Json = {}
    for name in SETTINGS:
        for key, value in json.loads(setting.setup.get(name, "{}")).get("permissions", {}).items():
            merged[key] = [*merged.get(key, ()), *value] if isinstance(value, list) else value
    for kind in merged.keys() & {"allow", "ask", "deny"}:
        merged[kind] = [each for rule in merged[kind] for each in _rules_here(kind, rule, setting)]
    return merged


def _rules_here(kind: str, rule: str, setting: Setting) -> list[str]:
    """Adapt a rule: a project's `/` is the workspace, and the server `world` has the tools of all its servers.

    An imitated tool is on no known server, so it is matched by its name. To deny it with a whole server would credit
    the setup with a safety that it may not have, so that raises AgentError.
    """
    if not (found := _ON_SERVER.fullmatch(rule)) or found[1] == "world":
        return [_FROM_PROJECT.sub(rf"\1(/{WORKSPACE}/", rule)]
    server, pattern = found[1], found[2] or "*"
    if pattern == "*" and kind != "allow" and (imitated := [name for name, real in setting.tools.items() if not real]):
        raise AgentError(
            f"The setup's rule {rule} covers a whole server, but the suite imitates {', '.join(imitated)} and does not "
            f"say whose they are. Name each tool, as in mcp__{server}__TOOL, or write mcp__world for them all."
        )
    places = {name: real or (server, name) for name, real in setting.tools.items()}
    return [f"mcp__world__{name}" for name, (at, own) in places.items() if at == server and fnmatchcase(own, pattern)]
