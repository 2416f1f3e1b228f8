"""What the commands that write a suite share: its file, the flags that replace private values, and its notes."""

import os
import tempfile
from argparse import ArgumentParser
from collections.abc import Callable
from pathlib import Path

from aftermath.files import check_free, whole_file
from aftermath.management.base import file_errors
from aftermath.terminal import say
from aftermath_suites.drafting.plain import Drafted
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.importers.entries import slug
from aftermath_suites.text import counted


def add_replacing(parser: ArgumentParser, names: bool = True) -> None:
    if names:
        about = "also replace the names, addresses and phone and account numbers in traces, consistently"
        parser.add_argument("--anonymise", "--anonymize", action="store_const", const=True, help=about)
    about = "keep the keys and passwords that were recorded, which are otherwise replaced"
    parser.add_argument("--keep-keys", action="store_const", const=True, help=about)


def place(given: str) -> tuple[Path | None, str]:
    """Return the file to write, if any, and the suite's name."""
    if given == "-":
        return None, "my-suite"
    if os.path.isdir(given) or given.endswith("/"):
        return Path(given, "suite.yaml"), slug(Path(os.path.abspath(given)).name, "my-suite")
    if given.lower().endswith(".json"):
        raise BadInput(Problem("the new suite is YAML, for its comments; name a .yaml file", given))
    path = Path(given if given.lower().endswith((".yaml", ".yml")) else f"{given}.yaml")
    return path, slug(path.stem, "my-suite")


def create(path: Path, write: Callable[[], str]) -> None:
    """Make a new file. The place is tried first, so that no model is paid for a draft that cannot be saved."""
    with file_errors("nothing was written", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        check_free(path)
        tempfile.TemporaryFile(dir=path.parent).close()
        text = write()
        with whole_file(path, replace=False) as file:
            file.write(text.encode())


def show_notes(drafted: Drafted) -> None:
    tasks, attacks = (counted(len(drafted.data.get(f"{noun}s", ())), noun) for noun in ("task", "attack"))
    say(f"{drafted.data['name']} has {tasks} and {attacks}. What to check:")
    for note in drafted.notes:
        say(f"- {note}")
