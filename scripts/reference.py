"""Write the generated parts of the manual's reference from the parsers and the API's schemas. Run `make docs`."""

import os
from argparse import SUPPRESS, Action, ArgumentParser
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from pkgutil import iter_modules
from tempfile import TemporaryDirectory
from typing import Any

import django
from django.core.management import load_command_class

REFERENCE = Path(__file__).parents[1] / "docs" / "reference"
MARKER = "<!-- `make docs` writes the rest of this page from the code. -->\n"
# Each section of the JSON page, and the API's schemas that it describes.
SHAPES = {
    "A run": ["Run"],
    "An episode": ["EpisodeResult"],
    "A row": ["Row", "Rate"],
    "The release gate": ["Gate", "Comparison"],
    "Sabotage": ["Sabotage", "Miss"],
}
AS_IN_AN_EPISODE = {"program", "agent_version", "answered_by", "system"}


def parsers() -> dict[str, ArgumentParser]:
    from aftermath.cli import bridge_parser, guard_parser
    from aftermath.management import commands

    names = [each.name for each in iter_modules(commands.__path__)]
    found = {name: load_command_class("aftermath", name).create_parser("aftermath", name) for name in names}
    return dict(sorted((found | {"bridge": bridge_parser(), "guard": guard_parser()}).items()))


def spelling(action: Action) -> str:
    """Return an argument as it is typed, such as `--tag TAG...`."""
    value = str(action.metavar or ("|".join(action.choices) if action.choices else action.dest.upper()))
    forms: dict[object, str] = {0: "", "?": f"[{value}]", "*": f"{value}...", "+": f"{value}..."}
    return f"{'/'.join(action.option_strings)} {forms.get(action.nargs, value)}".strip()


def bullet(action: Action) -> str:
    text = (action.help or "").replace("%%", "%")
    if action.default not in (None, "", [], SUPPRESS) and action.nargs != 0 and "default" not in text:
        text += f" (default: {action.default})"
    return f"- `{spelling(action)}`: {text.strip()}" if text else ""


def commands_page() -> Iterator[str]:
    """Describe each command. Arguments that several commands share are described once, at the end."""
    found = parsers()
    takers = defaultdict(list)
    for name, parser in found.items():
        for action in parser._actions:
            if action.dest != "help" and action.help != SUPPRESS and (text := bullet(action)):
                takers[text].append(name)
    groups = defaultdict(list)
    for text, names in takers.items():
        groups[tuple(names)].append(text)
    shared = [names for names in groups if len(names) > 1]

    for name, parser in found.items():
        usage = " ".join([name, *(spelling(each) for each in parser._actions if not each.option_strings)])
        taken = [text.split("`")[1].split()[0] for names in shared if name in names for text in groups[names]]
        flags = [each for each in taken if each.startswith("-")]
        more = f" [Shared options](#shared-options): `{'`, `'.join(flags)}`." if flags else ""
        yield f"## {name}"
        opening = "" if usage == name else f"`aftermath {usage}`: "
        yield f"{opening}{parser.description}{more}"
        yield "\n".join(groups.get((name,), ()))
    yield "## Shared options"
    yield "\n".join(sorted(text for names in shared for text in groups[names]))


def type_name(schema: dict[str, Any], schemas: dict[str, Any]) -> str:
    """Name a JSON Schema's type. Null is left out, since the page says once when a value is null."""
    if "$ref" in schema:
        target = schemas[schema["$ref"].rpartition("/")[2]]
        keys = list(target.get("properties", ()))
        if any(target["title"] in names for names in SHAPES.values()):
            return str(target["title"]).lower()
        return " or ".join(f"`{each}`" for each in target.get("enum", ())) or f"`{{{', '.join(keys)}}}`"
    if "anyOf" in schema:
        return " or ".join(type_name(each, schemas) for each in schema["anyOf"] if each.get("type") != "null")
    return f"list of {type_name(schema['items'], schemas)}" if "items" in schema else str(schema["type"])


def json_page() -> Iterator[str]:
    """List each shape's keys. Those with the same type and description share a line."""
    from aftermath.api.views import api

    schemas = api.get_openapi_schema()["components"]["schemas"]
    for heading, names in SHAPES.items():
        yield f"## {heading}"
        for shape in (schemas[name] for name in names):
            lines = defaultdict(list)
            for key, each in shape["properties"].items():
                description = f": {each['description']}" if "description" in each else ""
                if shape["title"] == "Row" and key in AS_IN_AN_EPISODE:
                    description = ": As in an episode."
                lines[f"({type_name(each, schemas)}){description}"].append(key)
            yield shape.get("description", "")
            yield "\n".join(f"- `{'`, `'.join(keys)}` {text}" for text, keys in lines.items())


def pages() -> dict[Path, str]:
    """Return each page's text: its own opening, up to the marker, and then the generated paragraphs."""
    generated = {REFERENCE / "commands.md": commands_page(), REFERENCE / "json.md": json_page()}
    return {
        path: path.read_text().partition(MARKER)[0] + MARKER + "".join(f"\n{each}\n" for each in paragraphs if each)
        for path, paragraphs in generated.items()
    }


if __name__ == "__main__":
    with TemporaryDirectory() as home:
        os.environ.update(AFTERMATH_HOME=home, DJANGO_SETTINGS_MODULE="aftermath.settings")
        django.setup()
        for page, content in pages().items():
            page.write_text(content)
