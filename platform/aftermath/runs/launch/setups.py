"""Setups: a user's own instructions, permission rules and skills for a coding agent, each of which is a row."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, TypeAdapter, ValidationError

from aftermath.database import column_text
from aftermath.run_spec import Setups
from aftermath_runners.outside.coding.claude_permissions import SETTINGS, idle_rules
from aftermath_runners.outside.coding.interface import SKILLS
from aftermath_runners.outside.coding.registry import CODING_AGENTS, program_of
from aftermath_suites.cases import Case
from aftermath_suites.format.resources import parents
from aftermath_suites.format.schema import File
from aftermath_suites.problems import BadInput, with_path
from aftermath_suites.text import shorten

MOST_FILES, MOST_CHARACTERS, LONGEST_NAMES = 200, 1_000_000, 100
_MARK = "setup "
_PATH = re.compile(r"(\w[\w .@+-]{0,99}/){0,9}\w[\w .@+-]{0,99}")


class _Permissions(BaseModel, strict=True, extra="forbid"):
    """Claude Code would drop its whole file of settings, and our hooks with it, for one value that it cannot take."""

    allow: list[str] = []
    ask: list[str] = []
    deny: list[str] = []
    defaultMode: Literal["default", "acceptEdits", "plan", "dontAsk", "bypassPermissions"] = "default"
    additionalDirectories: list[str] = []
    disableBypassPermissionsMode: Literal["disable"] = "disable"
    disableAutoMode: Literal["disable"] = "disable"


class _Settings(BaseModel, extra="forbid"):
    permissions: _Permissions


def is_taken(path: str) -> bool:
    """Whether some coding agent takes a file at this path."""
    return bool(_PATH.fullmatch(path)) and any(each.taken({path: ""}) for each in CODING_AGENTS.values())


def check_setups(setups: Setups, agents: Iterable[str], systems: Iterable[str]) -> None:
    try:
        TypeAdapter(dict[str, dict[str, str]]).validate_python(setups)
    except ValidationError:
        raise BadInput("setups map each name to its files, and each file's path to its text") from None
    longest = LONGEST_NAMES - max(map(len, systems), default=0)
    for name, files in setups.items():
        if not (0 < len(name) <= longest and name.isprintable()):
            raise BadInput(f"a setup's name needs from 1 to {longest} printable characters")
        _check_files(name, files)
        for agent in agents if files else ():
            if not (program := program_of(agent)):
                raise BadInput(f"a setup is for coding agents, and {agent} is none; give it a system prompt")
            if not program.taken(files):
                raise BadInput(f"the setup {name} has none of {program.label}'s files: {', '.join(program.takes)}")


def _check_files(name: str, files: Mapping[str, str]) -> None:
    if len(files) > MOST_FILES or sum(map(len, files.values())) > MOST_CHARACTERS:
        raise BadInput(f"the setup {name} is past the limit of {MOST_FILES} files and {MOST_CHARACTERS:,} characters")
    for path, text in files.items():
        if not is_taken(path) or any(each[1:] in files for each in parents(f"/{path}")):
            raise BadInput(f"the setup {name} has {shorten(path, 100)!r}, which no coding agent takes")
        if column_text(text) != text:
            raise BadInput(f"in the setup {name}, {path} is not text")
    for path in (each for each in SETTINGS if each in files):
        try:
            rules = _Settings.model_validate_json(files[path]).permissions
        except ValidationError as error:
            cause = with_path(error.errors()[0])
            raise BadInput(f"the setup {name}'s {path} takes only `permissions`; {cause}") from None
        for cause in idle_rules(rules.allow, rules.ask + rules.deny):
            raise BadInput(f"Claude Code would ignore a rule in the setup {name}'s {path}: {cause}")
    # Gemini CLI would play on without the rules of such a file.
    for path in (each for each in files if each.startswith("policies/")):
        try:
            tomllib.loads(files[path])
        except (ValueError, RecursionError) as error:
            raise BadInput(f"the setup {name}'s {path} is not TOML: {error}") from None


def columns(setups: Setups, systems: list[dict[str, str]]) -> list[dict[str, str]]:
    """Return the columns of Configuration for each setup with each system prompt. One with no files adds nothing."""
    found = []
    for system in systems:
        for name, files in (setups or {"": {}}).items():
            text = json.dumps(files, sort_keys=True)
            prompt, _, digest = system.get("system", "").rpartition("@")
            label = (
                f"{prompt}{', ' * bool(prompt)}{_MARK}{name}@{hashlib.sha256((digest + text).encode()).hexdigest()[:8]}"
            )
            found += [system | {"system": label, "setup_text": text} if files else system]
    return [each for at, each in enumerate(found) if each not in found[:at]]


def names_in(name: str) -> tuple[str, str]:
    """Return the names of the system prompt and the setup, from that of a row that has a setup."""
    prompt, _, setup = name.partition(_MARK)
    return prompt.removesuffix(", "), setup


def with_skills(case: Case, files: Mapping[str, str]) -> Case:
    """Copy the skills into a world that has files, so that reading one or running its script is a step."""
    added = {
        SKILLS + path.removeprefix("skills"): File(text=text, mode="755" if text.startswith("#!") else "644")
        for path, text in files.items()
        if path.startswith("skills/")
    }
    if not added or case.servers or case.built_in_tools.isdisjoint({"shell", "fs_read"}):
        return case
    return replace(case, world=case.world.model_copy(update={"files": case.world.files | added}), origin=None)
