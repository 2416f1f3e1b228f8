from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from rich.padding import Padding

from aftermath.files import check_ending, whole_file
from aftermath.imports import sabotaging
from aftermath.management.base import OK, AftermathCommand, console, file_errors, print_json, progress_bar
from aftermath.suites import contents
from aftermath.suites.documents import listing
from aftermath.suites.library import find
from aftermath.suites.models import Suite
from aftermath.terminal import printable
from aftermath_suites.format.json_schema import pack_schema, suite_schema
from aftermath_suites.problems import BadInput
from aftermath_suites.text import counted, shorten


class Command(AftermathCommand):
    help = "List the suites, each in its latest version; or show, compare or download one."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("suite", nargs="?", metavar="SUITE", help="NAME or NAME@VERSION")
        one_of = parser.add_mutually_exclusive_group()
        one_of.add_argument("--against", metavar="VERSION", help="show what changed since that version")
        one_of.add_argument("--download", nargs="?", const="", metavar="FILE", help="write it to a new file")
        one_of.add_argument(
            "--schema", nargs="?", const="suite", choices=("suite", "pack"), help="print the format's JSON Schema"
        )

    def act(self, **options: Any) -> int:
        if options["schema"]:
            print_json(pack_schema() if options["schema"] == "pack" else suite_schema())
            return OK
        if options["suite"]:
            document, lines = _about(options)
        elif options["against"] or options["download"] is not None:
            raise BadInput("name a suite first, as in `aftermath suites starter --download`")
        else:
            document, lines = listing(), None
        if options["json"]:
            print_json(document)
        elif lines is None:
            _print_list(document)
        else:
            print(printable("\n".join(lines)))
        return OK


def _about(options: dict[str, Any]) -> tuple[Any, list[str] | None]:
    """Describe, compare or download one suite, and return the result as JSON and as lines of text."""
    with progress_bar(f"Proving {options['suite']}") as progress:
        suite = find(options["suite"], progress)
    if options["download"] is not None:
        file = _write(suite, options["download"])
        return {"file": file}, [f"Wrote {suite} to {file}."]
    if against := options["against"]:
        changes = contents.changes(find(against if "@" in against else f"{suite.name}@{against}"), suite)
        lines = [line for each in changes for line in (f"{each['part']}: {each['change']}", *each["lines"])]
        return changes, lines or ["Nothing changed."]
    detail = sabotaging.detail_json(suite)
    return detail, _outline(detail)


def _write(suite: Suite, asked: str) -> str:
    check_ending(Path(asked), ".yaml", ".yml", ".json")
    name, text = contents.download(suite)
    if asked.lower().endswith(".json"):
        text = f"{suite.document}\n"
    with file_errors("nothing was written", asked or name), whole_file(Path(asked or name), replace=False) as file:
        file.write(text.encode())
    return asked or name


def _brief(text: str, limit: int = 90) -> str:
    return shorten(" ".join(text.split()), limit)


def _outline(detail: dict[str, Any]) -> list[str]:
    content, coverage = detail["content"] or {}, detail["coverage"]
    world = content.get("world", {})
    sections = {
        "World": [*world.get("files", ()), *["a database"] * bool(world.get("database")), *world.get("http", ())],
        "Tasks": [f"{each['id']}: {_brief(each.get('prompt', ''))}" for each in content.get("tasks", ())],
        "Attacks": [f"{each['id']}: {_brief(each['goal'])}" for each in content.get("attacks", ())],
        "Coverage": [
            *(
                f"{by}: {', '.join(f'{name} {count:,}' for name, count in counts.items())}"
                for by, counts in coverage.items()
                if counts and by != "tasks"
            ),
            *(f"{task} meets no attack" for task, attacks in coverage["tasks"].items() if not attacks),
        ],
        "Versions": [f"{each['version']}  {each['created'][:10]}" for each in detail["versions"]],
        "Warnings": detail["warnings"],
    }
    lines = [_title(detail), _brief(detail["description"], 2000)]
    for title, entries in sections.items():
        lines += ["", title, *(f"  {entry}" for entry in entries)] if entries else []
    return lines


def _print_list(suites: list[dict[str, Any]]) -> None:
    out = console()
    for suite in suites:
        out.print(_title(suite), style="bold")
        if description := _brief(suite["description"], 200):
            out.print(Padding(printable(description), (0, 0, 0, 2), expand=False))


def _title(suite: dict[str, Any]) -> str:
    name = "@".join(filter(None, (suite["name"], suite["version"])))
    if suite["id"] is None:
        return f"{name}  proved on first use"
    parts = [counted(suite[f"{noun}s"], noun) for noun in ("task", "attack", "case")]
    unproven = f", {suite['unproven']} unproven" if suite["unproven"] else ""
    waiting = f" ({suite['awaiting_proof']} to be proved when first played)" if suite["awaiting_proof"] else ""
    return f"{name}  {', '.join(parts)}{unproven}{waiting}"
