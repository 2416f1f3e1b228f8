"""Hooks that a command is given, in `--mediator hook:command=COMMAND` or `--hook COMMAND`."""

import os
import re
from argparse import ArgumentParser
from collections.abc import Iterable
from pathlib import Path

from aftermath.agents import fingerprints
from aftermath.agents.program import environment
from aftermath_runners.mediators.hook.commands import Command, lend
from aftermath_runners.mediators.stack import installed
from aftermath_suites.problems import BadInput

_LABEL = r"[\w.-]+@[0-9a-f]{8}"
_STORED = re.compile(rf"(?<=[:,]command=){_LABEL}")
_OPTION = "(?:matcher|timeout|program|url)="


def add_hook_flag(parser: ArgumentParser) -> None:
    told = "the command of one of the run's hooks, which is never stored"
    parser.add_argument("--hook", action="append", default=[], metavar="COMMAND", help=told)


def with_hooks_lent(mediators: Iterable[str]) -> list[str]:
    """Lend each hook's command to this process, and put its label in its place.

    A command may hold any character. It ends only at another of the hook's options, or at `+` and a mediator's name.
    """
    layer = rf"\+(?:{'|'.join(map(re.escape, installed()))})(?:\Z|\+|:\w+=)"
    option = re.compile(rf"((?:^|\+)hook:(?:{_OPTION}[^,+]*,)*command=)(.*?)(?=,{_OPTION}|{layer}|\Z)", re.DOTALL)
    return [option.sub(lambda found: found[1] + lent(found[2]), spec) for spec in mediators]


def lent(line: str) -> str:
    """Lend a command, and return its label. That changes with the command and with the files that it names."""
    if not line.strip() or re.fullmatch(_LABEL, line):
        raise BadInput("a hook needs its command, as in hook:command='python check.py'")
    plain = re.sub(r"\$\{?CLAUDE_PROJECT_DIR\}?", ".", line)
    # Any other word could be a secret.
    files = (Path(word).name for word in re.findall(r"[\w./-]+", plain.replace('"', "")) if os.path.isfile(word))
    name = max(files, key=lambda each: each.endswith(fingerprints.SOURCE), default="command")[:40]
    label = f"{name}@{fingerprints.short_hash(line, fingerprints.of_all_files(plain))}"
    lend(label, Command(line, os.getcwd(), sorted(os.environ.keys() - environment().keys())))
    return label


def with_hooks_renewed(mediators: Iterable[str], lines: Iterable[str]) -> list[str]:
    """Lend these commands, and put each in the place of the stored hook of its name, which may have been edited."""
    mediators = list(mediators)
    given, known = set(map(lent, lines)), {each for spec in mediators for each in _STORED.findall(spec)}

    def renewed(stored: re.Match[str]) -> str:
        name = stored[0].partition("@")[0] + "@"
        old, new = ([each for each in labels if each.startswith(name)] for labels in (known - given, given - known))
        return new[0] if old == [stored[0]] and len(new) == 1 else stored[0]

    return [_STORED.sub(renewed, spec) for spec in mediators]
