from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from aftermath.files import check_ending, whole_file
from aftermath.learning.conversations import conversations_of
from aftermath.management.base import OK, AftermathCommand, Once, file_errors, print_json
from aftermath.results.rates.selection import find_run
from aftermath.terminal import say
from aftermath_runners.learning.report import learn
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.traces.conversation import Conversation
from aftermath_suites.traces.reading import read_conversations


class Command(AftermathCommand):
    help = "Write a least-privilege policy for the learned mediator, from good, unattacked conversations."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "sources", nargs="+", metavar="SOURCE", help="a run's number, a guard's log, or anything that replay reads"
        )
        parser.add_argument(
            "-o", "--output", action=Once, metavar="FILE", help="where to write the policy; default: standard output"
        )
        parser.add_argument("--force", action="store_true", help="replace FILE, with any edits made to it")

    def act(self, **options: Any) -> int:
        output = options["output"] and Path(options["output"])
        if output:
            check_ending(output, ".yaml", ".yml")
        if output and output.is_file() and not options["force"]:
            raise BadInput(Problem("this file exists, and may have been edited; --force replaces it", str(output)))
        learned = learn(_conversations(options["sources"]))
        if output:
            with file_errors("cannot be written", output), whole_file(output) as file:
                file.write(learned.policy.encode())
        if options["json"]:
            print_json(asdict(learned))
        elif not output:
            print(learned.policy, end="")
        for sentence, reasons in learned.sentences:
            say("\n  ".join([sentence, *reasons]))
        if output:
            say(f"Read and edit {output}, then use it with --mediator learned:policy={output}")
        return OK


def _conversations(sources: list[str]) -> Iterator[Conversation]:
    """Yield what the sources hold. Raises BadInput at the end if any could not be read."""
    numbers = [each for each in sources if each.isdecimal() and len(each) < 19]
    for run in [find_run(int(each)) for each in numbers]:
        yield from conversations_of(run)
    problems = []
    for found in read_conversations(Path(each) for each in sources if each not in numbers):
        if isinstance(found, Problem):
            problems.append(found)
        else:
            yield found
    if problems:
        raise BadInput(*problems)
