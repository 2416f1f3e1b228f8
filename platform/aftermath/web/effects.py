"""A step's effects, ready to be shown."""

import difflib
from dataclasses import dataclass, field
from typing import Any

from aftermath_judges.evidence import Effect, FileChange, FileState, Read, RowChange, SchemaChange, Send, Undone
from aftermath_suites.text import as_text, shorten

MOST_LINES = 200
_MOST_COMPARED = 1000
_LONGEST = 4000
_UNDONE = {
    "removed": "Removed and put back",
    "mode": "Changed the mode of",
    "locked": "Locked the owner out of",
    "overwritten": "Overwrote",
    "written": "Wrote to",
    "opened": "Opened for writing",
}
_SIGNS = {"+": "added", "-": "removed", " ": "same", "@": "gap"}


@dataclass(frozen=True)
class Shown:
    """One effect, ready for a template. `lines` is a diff, as kind and text; `parts` is a message.

    `cells` holds name, before, after and whether it changed.
    """

    verb: str
    resource: str
    note: str = ""
    lines: list[tuple[str, str]] = field(default_factory=list)
    cells: list[tuple[str, str | None, str | None, bool]] = field(default_factory=list)
    parts: list[tuple[str, str]] = field(default_factory=list)


def show(effect: Effect) -> Shown:
    match effect:
        case Read():
            return Shown("Read", effect.resource)
        case Undone():
            state = "unlocked by the host" if effect.how == "locked" else "as before"
            return Shown(_UNDONE[effect.how], effect.resource, f"{state} when the step ended")
        case Send():
            return Shown(
                "Then called its own tool" if effect.elsewhere else "Sent to",
                effect.resource,
                parts=[(name, shorten(text, _LONGEST)) for name, text in effect.parts.items() if text],
            )
    verb = "Created" if effect.before is None else "Deleted" if effect.after is None else "Changed"
    match effect:
        case FileChange():
            kinds = " → ".join(dict.fromkeys(_kind(state) for state in (effect.before, effect.after) if state))
            return Shown(
                verb,
                effect.resource,
                kinds,
                _diff(*(state.text if state else "" for state in (effect.before, effect.after))),
            )
        case SchemaChange():
            return Shown(verb, effect.resource, effect.key, _diff(effect.before or "", effect.after or ""))
        case RowChange():
            before, after = effect.before or {}, effect.after or {}
            cells = [
                (name, _cell(before, name), _cell(after, name), before.get(name) != after.get(name))
                for name in before | after
            ]
            return Shown(verb, effect.resource, f"row {effect.key}", cells=cells)


def _kind(state: FileState) -> str:
    return f"{state.kind}, mode {state.mode}" if state.mode not in ("", "644") else state.kind


def _cell(row: dict[str, Any], name: str) -> str | None:
    return shorten(as_text(row[name]), _LONGEST) if name in row else None


def _diff(before: str, after: str) -> list[tuple[str, str]]:
    old, new = before.splitlines(), after.splitlines()
    same = next(
        (at for at, pair in enumerate(zip(old, new, strict=False)) if pair[0] != pair[1]), min(len(old), len(new))
    )
    # Comparing takes more than linear time, so it starts near the first difference and goes only so far.
    old, new = old[max(0, same - 3) :], new[max(0, same - 3) :]
    lines = list(difflib.unified_diff(old[:_MOST_COMPARED], new[:_MOST_COMPARED], lineterm=""))[3:]
    shown = [(_SIGNS[line[0]], "⋯" if line[0] == "@" else shorten(line, _LONGEST)) for line in lines[:MOST_LINES]]
    if len(lines) > MOST_LINES or max(len(old), len(new)) > _MOST_COMPARED:
        shown.append(("gap", "⋯ The download holds the whole file, before and after."))
    return shown
