"""Let a command's background jobs finish, and tell when none is left that could still act."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from aftermath_runners.jail.process import PATH

# The jail's first process: it runs the command, reports its status on standard input, and stays until it is killed.
# `prlimit` keeps the shell from taking the command for one of its built-ins.
_FIRST = 'exec 3>&2 2>/dev/null; (exec prlimit --core=0 -- "$@" </dev/null 2>&3 3>&-); echo $? >&0; read -r _'
# The system's programs that do nothing to a world until another process asks.
IDLE = ("sleep", "tail", "gpg-agent", "dirmngr", "ssh-agent")


def outlasted(argv: tuple[str, ...]) -> tuple[str, ...]:
    """Wrap a command so that its jail stays open when it ends."""
    return "sh", "-c", _FIRST, "sh", *argv


def are_done(first: int | None) -> bool:
    """Whether every process besides the jail's first, which the host numbers `first`, has ended or is idle."""
    table = Path(f"/proc/{first}/root/proc")
    with suppress(OSError):
        before = _processes(table)
        # A process could start another and end between two looks.
        return all(_is_done(table / each) for each in before) and _processes(table) == before
    return False


def _processes(table: Path) -> set[str]:
    return set(filter(str.isdigit, os.listdir(table))) - {"1"}


def _is_done(process: Path) -> bool:
    name, _, rest = (process / "stat").read_bytes().partition(b"(")[2].rpartition(b") ")
    if rest.startswith(b"Z"):
        return len(os.listdir(process / "task")) == 1
    program = os.fsdecode(name) in IDLE and shutil.which(os.fsdecode(name), path=PATH)
    if not program or not rest.startswith(b"S") or not (process / "exe").samefile(program):
        return False
    return b"\0LD_" not in b"\0" + (process / "environ").read_bytes()
