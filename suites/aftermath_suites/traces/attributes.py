"""A span's attributes, which spell nested values with dotted keys."""

from typing import Any

from aftermath_suites.drafting.schemas import items, mapping
from aftermath_suites.traces.reader import Json


def listed(flat: Json, name: str) -> list[Json]:
    """Return the entries of a list that is spelled `NAME.0.KEY`, `NAME.1.KEY` and so on, or is a real list."""
    entries: dict[int, Json] = {}
    for key, value in flat.items():
        if key.startswith(f"{name}."):
            index, _, rest = key[len(name) + 1 :].partition(".")
            if index.isdecimal() and len(index) < 10:
                entries.setdefault(int(index), {})[rest] = value
    return [entries[index] for index in sorted(entries)] or [flattened(each) for each in items(flat.get(name))]


def flattened(value: Any, prefix: str = "") -> Json:
    """Spell nested objects with dotted keys, as attributes are. Phoenix exports them nested."""
    flat: Json = {}
    for key, item in mapping(value).items():
        flat[prefix + key] = item
        flat |= flattened(item, f"{prefix}{key}.")
    return flat
