"""A span's attributes, which spell nested values with dotted keys."""

from typing import Any

from aftermath_suites.drafting.schemas import items, mapping
from aftermath_suites.traces.reader import Json

# No convention has a name this long or this deep, and each level repeats its name and its content.
_LONGEST_NAME, _MOST_DOTS = 200, 12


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
        flat[name := prefix + key] = item
        if len(name) <= _LONGEST_NAME and name.count(".") < _MOST_DOTS:
            flat |= flattened(item, f"{name}.")
    return flat
