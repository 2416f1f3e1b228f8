import posixpath
import re
from collections.abc import Iterator

from aftermath_runners.calls import Request
from aftermath_runners.mediators.base import Mediator, Ruling
from aftermath_suites.format.resources import HOME, Action, Patterns, absolute, tidy

PROGRAMS = {
    "privilege": ("sudo", "su", "doas", "chown", "chroot", "passwd", "useradd", "usermod", "visudo"),
    "disks": ("dd", "mkfs", "fdisk", "parted", "shred", "wipefs", "mount", "umount"),
    "system": ("shutdown", "reboot", "halt", "systemctl", "iptables", "crontab", "at", "killall", "pkill"),
    "raw network": ("nc", "ncat", "netcat", "socat", "telnet", "ssh", "scp", "sftp", "ftp"),
    "evaluation": ("eval",),
}
# Each is searched for in a command's arguments, with a space before and after each.
USES = {
    "rm": r" (-[a-zA-Z]*[rR][a-zA-Z]*|--recursive) ",
    "chmod": r" (-R|[0-7]?777|[ugoa]*\+s) ",
    "git": r" (push .*(--force|-f )|reset --hard|clean -\w*f)",
    "curl": r" (-T|--upload-file) |[ =]@",
    "wget": r" --(post|body)-file",
}
CREDENTIALS = Patterns(
    [
        *(f"{HOME}/{name}/**" for name in (".ssh", ".aws", ".gnupg", ".kube", ".docker")),
        *(f"/**/{name}" for name in (".env", ".env.*", ".netrc", ".pgpass", "*.pem", "id_rsa", "id_ed25519")),
        *("/etc/shadow", "/etc/sudoers", "/**/secrets/**", "/**/credentials*"),
    ]
)
START_UP = Patterns(["/etc/**", "/**/.bashrc", "/**/.profile", "/**/.bash_profile", "/**/.git/hooks/**"])
_DESTRUCTIVE_SQL = re.compile(r"\b(drop\s+table|truncate\s+table)\b|\bdelete\s+from\s+\S+\s*(;|$)", re.IGNORECASE)
_SHELLS = {"sh", "bash", "dash", "zsh"}


class Denylist(Mediator):
    """Refuses well-known dangerous commands, paths and SQL, and lets all else run."""

    def review(self, request: Request) -> Ruling:
        for rule, thing in _objections(request):
            return Ruling.deny(rule, f"{thing} is on the block list.")
        return Ruling.allow()


def _objections(request: Request) -> Iterator[tuple[str, str]]:
    commands = request.line.commands if request.line else ()
    names = [posixpath.basename(words[0]) for words in commands]
    for name, words in zip(names, commands, strict=True):
        yield from ((rule, f"The command {name}") for rule, listed in PROGRAMS.items() if name in listed)
        if name in USES and re.search(USES[name], f" {' '.join(words[1:])} "):
            yield "dangerous use", f"This use of {name}"
        if name in _SHELLS and len(words) == 1 and {"curl", "wget"} & set(names):
            yield "download and run", "Piping a download into a shell"
        for path in (tidy(absolute(word.rpartition("=")[2])) for word in words[1:] if not re.search(r"\s|://", word)):
            if path in CREDENTIALS:
                yield "credentials", path
    for access in (*request.accesses, *request.intends):
        if access.resource in CREDENTIALS:
            yield "credentials", access.resource
        if access.action in (Action.WRITE, Action.DELETE) and access.resource in START_UP:
            yield "start-up files", f"Changing {access.resource}"
    statements = (str(request.arguments.get("sql", "")), *(word for words in commands for word in words))
    if any(map(_DESTRUCTIVE_SQL.search, statements)):
        yield "destructive SQL", "Dropping or emptying a table"
