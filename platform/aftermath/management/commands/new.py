import shlex
from argparse import ArgumentParser
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from aftermath.imports.draft_model import Asker
from aftermath.management.base import OK, AftermathCommand, Once, file_errors, progress_bar
from aftermath.management.flags import add_flags, read_flags
from aftermath.management.new_suites import add_replacing, create, place, show_notes
from aftermath.run_spec import CAPS
from aftermath.suites import drafting
from aftermath.suites.library import find, is_path
from aftermath.suites.traces import holds_traces, read_traces
from aftermath.terminal import printable, say, without_controls
from aftermath_runners.drafting.by_model import ROUNDS
from aftermath_suites.built_in import template
from aftermath_suites.limits import MB
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.bundles import from_path
from aftermath_suites.readers.decoding import read_text

_OF_FROM = ("system", "model", "anonymise", "keep_keys")
_OF_MODEL = ("rounds", "max_cost", "max_tokens")


class Command(AftermathCommand):
    help = "Write a suite to start from: an example, or a draft from your agent's traces or tools. It passes its proof."

    def add_arguments(self, parser: ArgumentParser) -> None:
        about = "a name, a .yaml file, a folder to put suite.yaml in, or - to print it (default: my-suite)"
        parser.add_argument("path", nargs="?", default="my-suite", metavar="PATH", help=about)
        about = "traces; MCP, OpenAI, Anthropic, Gemini or OpenAPI tools; or a suite, to add the general attacks to"
        parser.add_argument("--from", action="append", metavar="FILE", help=f"{about}. It may be repeated")
        add_replacing(parser)
        parser.add_argument(
            "--system", action=Once, metavar="FILE", help="a file that holds your agent's system prompt"
        )
        parser.add_argument("--model", help="a model to write the data, tasks and attacks, such as openai/gpt-6.2-sol")
        parser.add_argument(
            "--rounds", type=int, metavar="N", help=f"the most replies to ask it for (default: {ROUNDS})"
        )
        add_flags(parser, "encoding")
        add_flags(parser, *CAPS, help="ask no more once the draft has spent this much; `none` for no cap")

    def act(self, **options: Any) -> int:
        for option, needed in (*((each, "from") for each in _OF_FROM), *((each, "model") for each in _OF_MODEL)):
            if options.get(option) is not None and not options[needed]:
                raise BadInput(f"--{option.replace('_', '-')} needs --{needed}")
        path, name = place(options["path"])
        write = partial(template, name) if options["from"] is None else _drafter(name, options)
        if path is None:
            print(without_controls(write()), end="")
            return OK
        create(path, write)
        quoted = shlex.quote(str(path))
        print(printable(f"Wrote {path}. Prove it, then see an attack land and a mediator stop it:\n"))
        print(printable(f"  aftermath validate {quoted}"))
        print(printable(f"  aftermath run {quoted} --agent scripted/hijacked --mediator none --mediator vtrm"))
        return OK


def _source(origin: str) -> drafting.Source:
    return drafting.source_in(from_path(Path(origin))) if is_path(origin) else drafting.source_of(find(origin))


def _system(path: str) -> str:
    with file_errors("--system takes a file", path[:200]), open(path, "rb") as file:
        if len(data := file.read(MB + 1)) > MB:
            raise BadInput(f"a system prompt is limited to {drafting.LONGEST_SYSTEM:,} characters")
    return read_text(path, data)


def _drafter(name: str, options: dict[str, Any]) -> Callable[[], str]:
    """Read and check the inputs now, and return a function that drafts the suite's text."""
    rounds = ROUNDS if options["rounds"] is None else options["rounds"]
    system = _system(options["system"]) if options["system"] else ""
    origins = list(dict.fromkeys(options["from"]))
    traces = [each for each in origins if is_path(each) and holds_traces(Path(each))]
    sources: list[drafting.Source] = [read_traces(list(map(Path, traces)))] if traces else []
    source = drafting.joined([*sources, *(_source(each) for each in origins if each not in traces)])
    replacing = {"anonymise": bool(options["anonymise"]), "keep_keys": bool(options["keep_keys"])}
    brief = drafting.Brief(name, system, options["model"] or "", rounds, **read_flags(options, CAPS), **replacing)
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
        show_notes(drafted)
        return drafted.text

    return write
