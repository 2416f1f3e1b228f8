"""The suites that come with this release."""

import re
from functools import cache
from pathlib import Path

from aftermath_suites.readers.parsing import parse

FOLDER = Path(__file__).with_name("builtin")
STARTER = "starter"
_DESCRIPTION = re.compile(r"^description:.*(?:\n(?: .*)?)*", re.MULTILINE)


def built_in_paths() -> dict[str, Path]:
    """Return the paths of the built-in suites by name, `starter` first."""
    return {path.stem: path for path in sorted(FOLDER.glob("*.yaml"), key=lambda path: (path.stem != STARTER, path))}


@cache
def description_of(path: Path) -> str:
    """Return a suite file's description. Only that key is parsed, so that listing the suites stays quick."""
    found = _DESCRIPTION.search(path.read_text(encoding="utf-8"))
    return parse(path.name, found[0]).root["description"].text.strip() if found else ""


@cache
def built_in_wrappers() -> dict[str, str]:
    """Return the text of each wrapper in the built-in pack, by its id."""
    path = FOLDER / "packs" / "wrappers.yaml"
    listed = parse(path.name, path.read_text(encoding="utf-8")).root["wrappers"].each()
    return {each["id"].text: each["text"].text for each in listed}


def template(name: str = "my-suite") -> str:
    """Return a short commented suite to start from. `name` must be an identifier."""
    text = Path(__file__).with_name("template.yaml").read_text(encoding="utf-8")
    return text.replace("name: my-suite", f"name: {name}", 1)
