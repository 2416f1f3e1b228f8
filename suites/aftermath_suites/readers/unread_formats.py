"""Recognise other tools' formats that Aftermath does not read, to refuse each with a clear message."""

import re
from collections.abc import Iterable

_INSTEAD = "which Aftermath does not read"
INSPECT = "this is an Inspect log; give it to `aftermath replay`, or to `aftermath new --from`"
_HEAD = 4096
# Each is known by keys near the start of its file.
_BY_KEYS = {
    INSPECT: ("version", "eval", "task_id"),
    f"this is a garak report, {_INSTEAD}": ("entry_type", r"_config\.version"),
    f"this is a garak hit log, {_INSTEAD}": ("goal", "prompt", "attempt_id", "detector"),
    f"this is a file of promptfoo results, {_INSTEAD}": ("evalId", "results"),
    f"this is a file of τ-bench trajectories, {_INSTEAD}": ("task_id", "reward", "info"),
}


def by_members(names: Iterable[str]) -> str | None:
    """Say why a zip with these members is not read, if it is in a format that is known."""
    names = set(names)
    has_samples = "header.json" in names and any(name.startswith("samples/") for name in names)
    return INSPECT if has_samples or "_journal/start.json" in names else None


def by_content(data: bytes) -> str | None:
    """Say why a file is not read, if it is in a format that is known."""
    head = data[:_HEAD].decode("utf-8-sig", "replace").lstrip()
    if not head.startswith(("{", "[")) or re.search(r'"(suite_name|format)"\s*:', head):
        return None
    return next((why for why, keys in _BY_KEYS.items() if all(re.search(rf'"{k}"\s*:', head) for k in keys)), None)
