"""What every command shares: a ready database, clear errors, and the contract's exit statuses."""

import argparse
import json
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from typing import Any, NoReturn, TextIO

from django.core.management.base import BaseCommand, CommandParser
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, TextColumn, TimeElapsedColumn
from rich.progress import Progress as Bar

from aftermath.database import FAILURES, migrate
from aftermath.shutdown import on_stop_signals
from aftermath.terminal import printable, say
from aftermath_runners.proof.cases import Progress
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.decoding import reading_as

OK, FAILED, BAD_INPUT, INCOMPLETE, INTERRUPTED = 0, 1, 2, 3, 130
# Django reads these from every command's options.
_DJANGOS_OWN = ("settings", "pythonpath", "traceback", "no_color", "force_color", "skip_checks")
_UNWRAPPED = 220

_reserved: list[TextIO] = []


def print_json(document: Any) -> None:
    """Print a JSON document to standard output.

    An iterator among an object's values is printed as a list, an item to a line, and never held whole.
    """
    out = _reserved[-1] if _reserved else sys.stdout
    if not (isinstance(document, dict) and any(isinstance(value, Iterator) for value in document.values())):
        print(json.dumps(document, indent=1), file=out)
        return
    for place, (key, value) in enumerate(document.items()):
        out.write(f"{',' if place else '{'}\n {json.dumps(key)}: ")
        if isinstance(value, Iterator):
            out.write("[")
            out.writelines(f"{',' if at else ''}\n  {json.dumps(item)}" for at, item in enumerate(value))
            out.write("\n ]")
        else:
            out.write(json.dumps(value, indent=1).replace("\n", "\n "))
    out.write("\n}\n")


@contextmanager
def file_errors(cause: str, file: object) -> Iterator[None]:
    """Turn an OSError into BadInput that names the file. A reader that has closed its pipe is no fault of a file."""
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        raise BadInput(Problem(f"{cause}: {error.strerror}", str(file))) from None


@contextmanager
def _output_reserved(for_json: bool) -> Iterator[None]:
    """Reserve standard output for a JSON document.

    Whatever a plug-in or a library prints goes to standard error, where it cannot spoil the document.
    """
    _reserved.append(sys.stdout)
    try:
        with redirect_stdout(sys.stderr if for_json else sys.stdout):
            yield
    finally:
        _reserved.pop()


def console(stderr: bool = False) -> Console:
    sized = (sys.stderr if stderr else sys.stdout).isatty() or os.environ.get("COLUMNS", "").isdigit()
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=None if sized else _UNWRAPPED)


@contextmanager
def progress_bar(title: str) -> Iterator[Progress]:
    """Yield a callback that draws a progress bar on standard error, starting at its first report."""
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeElapsedColumn()
    bar = Bar(*columns, console=console(stderr=True), refresh_per_second=4, redirect_stdout=False)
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
    """Add an option that can be repeated, or given several values at once."""
    parser.add_argument(*names, action="append", nargs="+", default=[], **details)


class Once(argparse.Action):
    """An option that names one input, so that a second is refused and does not silently replace the first."""

    def __call__(self, parser: argparse.ArgumentParser, namespace: Any, value: Any, option: str | None = None) -> None:
        if getattr(namespace, self.dest) not in (None, value):
            parser.error(f"{option} can be given only once")
        setattr(namespace, self.dest, value)


def separate(options: dict[str, Any], positional: str, *several: str) -> None:
    """Flatten the options made by `add_several`.

    If the positional arguments came after one of them, take those back out of it.
    """
    last = not options[positional]
    for name in several:
        groups = options[name]
        options[name] = [value for group in groups for value in (group[:1] if last else group)]
        options[positional] += [value for group in groups for value in group[1:] if last]
    if not options[positional]:
        raise BadInput(f"name one or more {positional}")


def port(text: str) -> int:
    if not (text.isdecimal() and int(text) < 2**16):
        raise argparse.ArgumentTypeError(f"{text!r} is not a port number")
    return int(text)


def refuse(
    status: int, problems: Sequence[Problem], as_json: bool, cases: int = 0, warnings: Sequence[Problem] = ()
) -> int:
    """Say why a command has no result, and give back its exit status."""
    for line in (*(f"warning: {each}" for each in warnings), *(f"error: {each}" for each in problems)):
        say(line)
    if as_json:
        listed = {"problems": [each.as_json() for each in problems], "warnings": [each.as_json() for each in warnings]}
        print_json({"ok": False, "cases": cases, **listed})
    return status


def _interrupt(*_: object) -> NoReturn:
    raise KeyboardInterrupt


class _Parser(CommandParser):
    """An argument parser whose errors take the same form as any other bad input."""

    def parse_args(self, args: Any = None, namespace: Any = None) -> Any:
        self._as_json = "--json" in (args or ())
        return super().parse_args(args, namespace)

    def error(self, message: str) -> NoReturn:
        sys.exit(refuse(BAD_INPUT, [Problem(f"{message}; see `{self.prog} --help`")], self._as_json))


class AftermathCommand(BaseCommand):
    requires_system_checks: list[str] = []
    has_json = False
    needs_database = True

    def create_parser(self, prog_name: str, subcommand: str, **kwargs: Any) -> CommandParser:
        """Build the parser without Django's own options. Its --settings would silently swallow a mistyped --setting."""
        parser = _Parser(prog=f"aftermath {subcommand}", description=self.help, allow_abbrev=False)
        parser.set_defaults(**dict.fromkeys(_DJANGOS_OWN))
        self.add_arguments(parser)
        if self.has_json:
            parser.add_argument("--json", action="store_true", help="print one JSON document")
        return parser

    def act(self, **options: Any) -> int:
        """Do the work, and give the exit status."""
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        on_stop_signals(_interrupt)
        try:
            status = self._status(options, as_json=options.get("json", False))
            sys.stdout.flush()
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            status = 128 + signal.SIGPIPE
        sys.exit(status)

    def _status(self, options: dict[str, Any], as_json: bool) -> int:
        # This module must load even when the settings do not, and models need them.
        from aftermath.queue.salvaging import Salvager
        from aftermath.suites.library import ProofFailed

        try:
            with _output_reserved(as_json), reading_as(options.get("encoding")):
                if self.needs_database:
                    migrate()
                    Salvager().store_harm()
                return self.act(**options)
        except BadInput as error:
            return refuse(BAD_INPUT, error.problems, as_json)
        except ProofFailed as error:
            return refuse(FAILED, error.problems, as_json, error.cases, error.warnings)
        except FAILURES as error:
            return refuse(INCOMPLETE, [Problem(f"the database failed: {error}")], as_json)
        except KeyboardInterrupt:
            return refuse(INTERRUPTED, [Problem("interrupted")], as_json)
