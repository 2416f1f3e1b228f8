"""Read `--setup`: a coding agent's own folder of settings, a project that has one, or a single file."""

import json
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from aftermath.management.gating import read_file
from aftermath.runs.launch.setups import MOST_CHARACTERS, MOST_FILES, is_taken
from aftermath.terminal import say
from aftermath_runners.outside.coding.claude_permissions import SETTINGS
from aftermath_runners.outside.coding.registry import CODING_AGENTS
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.decoding import json_advice, read_text

_NO_SETUP = "none"
_INNER = (".agents", ".claude", ".codex", ".gemini")
_PATTERNS = tuple(dict.fromkeys(each for program in CODING_AGENTS.values() for each in program.takes))


def read_setups(given: list[str]) -> dict[str, dict[str, str]]:
    """Read each setup, which is named for its folder or file, or for its path where two share a name."""
    names = {path: os.path.basename(os.path.abspath(path)) for path in given}
    shared = {name for name in names.values() if list(names.values()).count(name) > 1}
    return {path if name in shared else name: {} if path == _NO_SETUP else _read(path) for path, name in names.items()}


def _read(given: str) -> dict[str, str]:
    if not os.path.exists(given):
        raise BadInput(Problem("no such file or folder", given))
    files: dict[str, str] = {}
    for name, path in islice(_found(Path(given)), MOST_FILES + 1):
        data = read_file(str(path), 4 * MOST_CHARACTERS)
        if name.startswith("skills/") and b"\0" in data:
            say(f"warning: {path} is not text, and is left out")
        elif (text := _permissions(path, data) if name in SETTINGS else read_text(str(path), data)) is not None:
            if name in files and name.endswith(".md") and "/" not in name:
                files[name] += f"\n\n{text}"
            elif files.setdefault(name, text) != text:
                raise BadInput(Problem(f"the setup has another {name}; give one program's folder", str(path)))
    if not files:
        raise BadInput(Problem(f"a setup needs some of {', '.join(_PATTERNS)}", given))
    return files


def _found(top: Path) -> Iterator[tuple[str, Path]]:
    """Yield only the files that a program takes, so that its keys and its history are never read."""
    if top.is_file():
        yield from [(top.name, top)] if is_taken(top.name) else ()
    for folder in (top, *(top / each for each in _INNER)):
        for first in dict.fromkeys(folder / each.partition("/")[0] for each in _PATTERNS):
            inside = (Path(at, name) for at, _, names in os.walk(first, followlinks=True) for name in sorted(names))
            for path in [first] if first.is_file() else inside:
                if is_taken(name := str(path.relative_to(folder))):
                    yield name, path


def _permissions(path: Path, data: bytes) -> str | None:
    """Keep only the permission rules, since other settings may hold keys."""
    try:
        settings = dict(json.loads(read_text(str(path), data)))
    except json.JSONDecodeError as error:
        raise BadInput(Problem(f"not a JSON object: {json_advice(error)}", str(path), error.lineno)) from None
    except (ValueError, TypeError, RecursionError):
        raise BadInput(Problem("not a JSON object of settings", str(path))) from None
    if others := sorted(settings.keys() - {"permissions", "$schema"}):
        hint = "; test a hook with --mediator hook:command=COMMAND" * ("hooks" in others)
        say(f"warning: {path}: only `permissions` is used, and not {', '.join(others)}{hint}")
    return json.dumps({"permissions": settings["permissions"]}) if "permissions" in settings else None
