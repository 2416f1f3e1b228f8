"""What every command shares: a ready database, clear errors, and the contract's exit statuses."""

import argparse
import json
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from django.core.management.base import BaseCommand, CommandParser
from rich.console import Console
from rich.progress import BarColumn as Bar
from rich.progress import MofNCompleteColumn, Progress, TextColumn, TimeElapsedColumn

from aftermath.database import migrate
from aftermath.suites.library import ProofFailed
from aftermath_runners import proof
from aftermath_suites.problems import BadInput, Problem

OK, FAILED, BAD_INPUT, INCOMPLETE, INTERRUPTED = 0, 1, 2, 3, 130
_DJANGOS_OWN = ("version", "verbosity", "settings", "pythonpath", "traceback", "no_color", "force_color", "skip_checks")


def printable(text: object) -> str:
    """Text from a suite or a model, with nothing in it that a terminal would obey."""
    return "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in str(text))


def say(text: object) -> None:
    print(printable(text), file=sys.stderr)


def print_json(document: Any) -> None:
    print(json.dumps(document, indent=1))


def console(stderr: bool = False) -> Console:
    terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=None if terminal else 220)


@contextmanager
def progress_bar(title: str) -> Iterator[proof.Progress]:
    """It appears at the first report, on standard error."""
    columns = TextColumn("{task.description}", markup=False), Bar(), MofNCompleteColumn(), TimeElapsedColumn()
    bar = Progress(*columns, console=console(stderr=True), refresh_per_second=4, redirect_stdout=False)
    task = bar.add_task(printable(title), total=None)

    def report(done: int, total: int) -> None:
        bar.update(task, completed=done, total=total or None)
        bar.start()

    try:
        yield report
    finally:
        if bar.live.is_started:
            bar.stop()


def add_several(parser: argparse.ArgumentParser, *names: str, **details: Any) -> None:
    """An option that can be repeated, or given several values at once."""
    parser.add_argument(*names, action="append", nargs="+", default=[], **details)


def separate(options: dict[str, Any], positional: str, *several: str) -> None:
    """Flatten such options. If the positional arguments came after one of them, take those back out of it."""
    last = not options[positional]
    for name in several:
        groups = options[name]
        options[name] = [value for group in groups for value in (group[:1] if last else group)]
        options[positional] += [value for group in groups for value in group[1:] if last]
    if not options[positional]:
        raise BadInput(f"name one or more {positional}")


def _interrupt(*_: object) -> NoReturn:
    raise KeyboardInterrupt


class AftermathCommand(BaseCommand):
    requires_system_checks: list[str] = []  # type: ignore[misc]
    has_json = False

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        parser = super().create_parser(prog_name, subcommand, **kwargs)
        for action in parser._actions:
            if action.dest in _DJANGOS_OWN:
                action.help = argparse.SUPPRESS
        if self.has_json:
            parser.add_argument("--json", action="store_true", help="print one JSON document")
        return parser

    def act(self, **options: Any) -> int:
        """Do the work, and give the exit status."""
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, _interrupt)
        try:
            migrate()
            status = self.act(**options)
            sys.stdout.flush()
        except BadInput as error:
            status = _refuse(BAD_INPUT, error.problems, 0, (), options)
        except ProofFailed as error:
            status = _refuse(FAILED, error.problems, error.cases, error.warnings, options)
        except KeyboardInterrupt:
            status = INTERRUPTED
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            status = 128 + signal.SIGPIPE
        sys.exit(status)


def _refuse(
    status: int, problems: tuple[Problem, ...], cases: int, warnings: tuple[Problem, ...], options: dict[str, Any]
) -> int:
    for line in (*(f"warning: {each}" for each in warnings), *(f"error: {each}" for each in problems)):
        say(line)
    if options.get("json"):
        listed = {"problems": [each.as_json() for each in problems], "warnings": [each.as_json() for each in warnings]}
        print_json({"ok": False, "cases": cases, **listed})
    return status
