"""The `shell` tool."""

import posixpath

from aftermath_runners.calls import CallFailed, Result
from aftermath_runners.tools.shell_syntax import UNKNOWN, name_of, read_line
from aftermath_runners.world import commands
from aftermath_runners.world.interface import Observer, Plan
from aftermath_runners.world.parts import Parts
from aftermath_suites.format.resources import Access, Action


def shell(parts: Parts, command: str, folder: str) -> Plan:
    line = read_line(command, lambda path: parts.folder.resolve(within(folder, path)))
    # A line with no command in it can still redirect.
    names = dict.fromkeys(map(name_of, line.commands)) or [UNKNOWN]

    def apply(observer: Observer) -> Result:
        argv = commands.through_shell(command)
        if not all(each.shell for each in observer.bounds):
            if not line.plain:
                raise CallFailed("there is no shell: give one command, with literal arguments")
            argv = line.commands[0]
        outcome, sources = commands.execute(parts, argv, folder, observer)
        return commands.as_result(outcome, sources, observer.refused)

    return Plan(tuple(Access(Action.RUN, f"cmd:{name}") for name in names), apply, line=line)


def within(folder: str, path: str) -> str:
    """Resolve a path against the folder in which an agent works."""
    return path if not path or path == "~" or path.startswith("~/") else posixpath.join(folder, path)
