import shlex
from argparse import ArgumentParser
from dataclasses import replace
from pathlib import Path
from typing import Any

from aftermath.imports import recording
from aftermath.management.base import OK, AftermathCommand, Once, progress_bar
from aftermath.management.flags import add_flags, read_flags
from aftermath.management.gating import read_file
from aftermath.management.launching import queue_with_programs, real_servers
from aftermath.management.new_suites import add_replacing, create, place, show_notes
from aftermath.management.watching import follow
from aftermath.results.rates.selection import find_run
from aftermath.run_spec import CAPS, SERVERS
from aftermath.runs.launch.launching import Launch, launch
from aftermath.runs.models import Run
from aftermath.suites.library import admit
from aftermath.terminal import printable, without_controls
from aftermath_runners.recording.on_servers import prompts_in
from aftermath_runners.recording.writer import Wishes
from aftermath_runners.servers import offer
from aftermath_suites.drafting.plain import MOST_ATTACKED_CASES
from aftermath_suites.limits import MB
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.bundles import from_bytes
from aftermath_suites.readers.decoding import read_text
from aftermath_suites.readers.loading import load

_OF_THE_RUN = ("programs", "settings", "concurrency", *CAPS)


class Command(AftermathCommand):
    help = "Play your prompts once on your real MCP servers, and write a proved and attacked suite from what happened."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", metavar="NAME", help="a name, a .yaml file, a folder, or - to print the suite")
        add_flags(parser, "servers", required=True, help="your MCP client's configuration, such as mcp.json")
        add_flags(parser, "state")
        source = parser.add_mutually_exclusive_group(required=True)
        source.add_argument("--prompts", action=Once, metavar="FILE", help="the user's requests, one on each line")
        source.add_argument("--run", type=int, metavar="RUN", help="write from an earlier recording, and play nothing")
        about = "the agent whose work is taken as right, such as program/mine or openai/NAME"
        parser.add_argument("--agent", "--model", action=Once, metavar="AGENT", help=about)
        parser.add_argument("--system", action=Once, metavar="FILE", help="a file that holds its system prompt")
        about = "a server with no state to copy, whose read-only tools are really called while recording"
        parser.add_argument("--live", action="append", default=[], metavar="SERVER", help=about)
        about = f"the most attacked cases, spread over the goals and channels (default: {MOST_ATTACKED_CASES})"
        parser.add_argument("--max-cases", type=int, default=MOST_ATTACKED_CASES, metavar="N", help=about)
        add_replacing(parser, names=False)
        add_flags(parser, "encoding", *_OF_THE_RUN)

    def act(self, **options: Any) -> int:
        if options["prompts"] and not options["agent"]:
            raise BadInput("--prompts needs --agent, such as --program mine='python agent.py' --agent program/mine")
        if options["max_cases"] < 0:
            raise BadInput("--max-cases cannot be negative")
        path, name = place(options["path"])
        system = _text(options["system"]).strip() if options["system"] else ""
        prompts = prompts_in(options["prompts"], _text(options["prompts"])) if options["prompts"] else []
        wishes = Wishes(name, system, keep_keys=bool(options["keep_keys"]), most_cases=options["max_cases"])

        def write() -> str:
            with real_servers(**read_flags(options, SERVERS), live=options["live"]):
                offered = offer.current()
                assert offered
                run = _record(offered, wishes, prompts, options) if prompts else find_run(options["run"])
                with progress_bar(f"Writing {name}") as progress:
                    drafted, proved = recording.written_from(run, offered, wishes, progress)
                # Stored with its proof, which starts the servers for every case, it need not be proved again to run.
                admit(load(from_bytes(str(path or name), drafted.text.encode())), proof=proved.report.proof)
            show_notes(drafted)
            return drafted.text

        if path is None:
            print(without_controls(write()), end="")
            return OK
        create(path, write)
        print(printable(f"Wrote {path}, which passed its proof. Attack your agent:\n\n  {_to_run(path, options)}"))
        return OK


def _text(path: str) -> str:
    if len(data := read_file(path, MB)) > MB:
        raise BadInput(Problem("this file is limited to 1 MB", path))
    return read_text(path, data)


def _record(offered: offer.Offer, wishes: Wishes, prompts: list[str], options: dict[str, Any]) -> Run:
    wanted = Launch([], [options["agent"]], name=f"The recording of {wishes.name}", **read_flags(options, _OF_THE_RUN))
    with queue_with_programs(wanted.programs, wanted.agents) as queue:
        wanted.check(keys_are_here=True, queue=queue)
        suite = recording.suite_to_play(offered, wishes.name, prompts, wishes.system)
        follow(run := launch(replace(wanted, suites=[suite]), queue))
    return run


def _to_run(path: Path, options: dict[str, Any]) -> str:
    """Spell the command that runs the suite. A URL or a program's command may hold a password, and is not repeated."""
    states = ["URL" if "://" in each else each for each in options.get("state", ())]
    programs = [f"{each.partition('=')[0]}=COMMAND" for each in options.get("program", ())]
    flags = [("--servers", options["servers"]), *(("--state", each) for each in states)]
    flags += [*(("--program", each) for each in programs), ("--agent", options["agent"] or "AGENT")]
    words = ["aftermath", "run", str(path), *(word for flag in flags for word in flag)]
    return shlex.join([*words, "--as-guard", "--mediator", "none", "provenance"])
