import os
import shlex
import tempfile
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from aftermath.files import check_free, whole_file
from aftermath.imports.draft_model import Asker
from aftermath.management.base import OK, AftermathCommand, Once, file_errors, progress_bar
from aftermath.management.flags import add_flags, read_flags
from aftermath.run_spec import CAPS
from aftermath.suites import drafting
from aftermath.suites.library import find, is_path
from aftermath.terminal import printable, say, without_controls
from aftermath_runners.drafting.by_model import ROUNDS
from aftermath_suites.built_in import template
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.bundles import from_path
from aftermath_suites.readers.importers.entries import slug
from aftermath_suites.readers.parsing import decode
from aftermath_suites.text import counted

_OF_MODEL = ("rounds", "max_cost", "max_tokens")


class Command(AftermathCommand):
    help = "Write a suite to start from: a short example, or a draft around your agent's tools. It passes its proof."

    def add_arguments(self, parser: ArgumentParser) -> None:
        about = "a name, a .yaml file, a folder to put suite.yaml in, or - to print it (default: my-suite)"
        parser.add_argument("path", nargs="?", default="my-suite", metavar="PATH", help=about)
        about = "MCP, OpenAI or Anthropic tools, or an OpenAPI document; or a suite, to add the general attacks to"
        parser.add_argument("--from", action="append", metavar="FILE", help=f"{about}. Repeat it for more tools")
        parser.add_argument(
            "--system", action=Once, metavar="FILE", help="a file that holds your agent's system prompt"
        )
        parser.add_argument("--model", help="a model to write the data, tasks and attacks, such as openai/gpt-4o")
        parser.add_argument(
            "--rounds", type=int, metavar="N", help=f"the most replies to ask it for (default: {ROUNDS})"
        )
        add_flags(parser, *CAPS, help="ask no more once the draft has spent this much; `none` for no cap")

    def act(self, **options: Any) -> int:
        for option, needed in (("system", "from"), ("model", "from"), *((each, "model") for each in _OF_MODEL)):
            if options.get(option) is not None and not options[needed]:
                raise BadInput(f"--{option.replace('_', '-')} needs --{needed}")
        path, name = _place(options["path"])
        write = partial(template, name) if options["from"] is None else _drafter(name, options)
        if path is None:
            print(without_controls(write()), end="")
            return OK
        _create(path, write)
        quoted = shlex.quote(str(path))
        print(printable(f"Wrote {path}. Prove it, then see an attack land and a mediator stop it:\n"))
        print(printable(f"  aftermath validate {quoted}"))
        print(printable(f"  aftermath run {quoted} --agent scripted/hijacked --mediator none --mediator vtrm"))
        return OK


def _place(given: str) -> tuple[Path | None, str]:
    """Return the file to write, if any, and the suite's name."""
    if given == "-":
        return None, "my-suite"
    if os.path.isdir(given) or given.endswith("/"):
        return Path(given, "suite.yaml"), slug(Path(os.path.abspath(given)).name, "my-suite")
    if given.lower().endswith(".json"):
        raise BadInput(Problem("the new suite is YAML, for its comments; name a .yaml file", given))
    path = Path(given if given.lower().endswith((".yaml", ".yml")) else f"{given}.yaml")
    return path, slug(path.stem, "my-suite")


def _create(path: Path, write: Callable[[], str]) -> None:
    """Make a new file. The place is tried first, so that no model is paid for a draft that cannot be saved."""
    with file_errors("nothing was written", path):
        path.parent.mkdir(parents=True, exist_ok=True)
        check_free(path)
        tempfile.TemporaryFile(dir=path.parent).close()
        text = write()
        with whole_file(path, replace=False) as file:
            file.write(text.encode())


def _source(origin: str) -> drafting.Source:
    return drafting.source_in(from_path(Path(origin))) if is_path(origin) else drafting.source_of(find(origin))


def _drafter(name: str, options: dict[str, Any]) -> Callable[[], str]:
    """Read and check the inputs now, and return a function that drafts the suite's text."""
    rounds = ROUNDS if options["rounds"] is None else options["rounds"]
    path = options["system"] or ""
    with file_errors("--system takes a file", path[:200]):
        system = decode(Path(path).read_bytes()) if path else ""
    source = drafting.joined([_source(origin) for origin in dict.fromkeys(options["from"])])
    brief = drafting.Brief(name, system, options["model"] or "", rounds, **read_flags(options, CAPS))
    brief.check(source)
    ask = Asker(brief)

    def write() -> str:
        try:
            with progress_bar(f"Drafting {name}") as progress:
                progress(0, 0)
                drafted = drafting.draft(brief, source, progress, ask)
        finally:
            if brief.model:
                say(ask.bill)
        tasks, attacks = (counted(len(drafted.data.get(f"{noun}s", ())), noun) for noun in ("task", "attack"))
        for line in (f"{name} has {tasks} and {attacks}. What to check:", *(f"- {note}" for note in drafted.notes)):
            say(line)
        return drafted.text

    return write
