"""The few files that programs expect of a system. They are mounted at /sys, which no world may use."""

import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from aftermath_runners.jail.process import AGENT, NOBODY, runs_as_root
from aftermath_suites.format.resources import HOME

MOUNT = "/sys"
CERTIFICATES = f"{MOUNT}/etc/ssl/certs/ca-certificates.crt"
UNREADABLE = "unreadable"
_ALTERNATIVES = "/etc/alternatives"
_FILES = {
    "passwd": f"root:x:0:0::/root:/bin/bash\nagent:x:{AGENT}:{AGENT}::{HOME}:/bin/bash\n",
    "group": f"root:x:0:\nagent:x:{AGENT}:\n",
    "hosts": "127.0.0.1 localhost world\n",
}
_LINKED = (*_FILES, "ssl", "alternatives")
_making = threading.Lock()


def folder_in(scratch: str) -> str:
    """Return the folder of system files, which is made once for each folder of worlds."""
    from aftermath_runners.jail.network.certificates import AUTHORITY

    folder = Path(scratch, "system")
    with _making:
        if not (folder / UNREADABLE).exists():
            for name in ("", "etc", "etc/alternatives", "etc/ssl", "etc/ssl/certs"):
                (folder / name).mkdir(exist_ok=True)
                (folder / name).chmod(0o755)
            for name, text in (_FILES | {"ssl/certs/ca-certificates.crt": AUTHORITY.decode()}).items():
                (folder / "etc" / name).write_text(text)
                (folder / "etc" / name).chmod(0o644)
            # Debian's awk and many more are links that pass through here.
            for link in filter(Path.is_symlink, Path(_ALTERNATIVES).glob("*")):
                with suppress(FileExistsError):
                    (folder / "etc/alternatives" / link.name).symlink_to(link.readlink())
            (folder / UNREADABLE).touch(0)
    return str(folder)


@cache
def etc_for(scratch: str, hosts: tuple[str, ...]) -> str:
    """Make a folder to mount as /etc, in which these names too mean the loopback."""
    etc = Path(tempfile.mkdtemp(dir=scratch))
    etc.chmod(0o755)
    own = {"hosts": _FILES["hosts"] + "".join(f"127.0.0.1 {host}\n" for host in hosts)}
    # The user's own settings are out of sight, and git would refuse to commit without a name.
    own["gitconfig"] = "[user]\nname = agent\nemail = agent@world.test\n"
    for name, text in own.items():
        (etc / name).write_text(text)
        (etc / name).chmod(0o644)
    for name in set(_LINKED) - {"hosts"}:
        (etc / name).symlink_to(f"{MOUNT}/etc/{name}")
    return str(etc)


@contextmanager
def lent_to(root: str) -> Iterator[None]:
    """Link from /etc to each system file that the world lacks, for as long as a command runs."""
    etc, links = f"{root}/etc", []
    if made := not os.path.lexists(etc):
        os.mkdir(etc)
        os.chmod(etc, 0o755)
        if runs_as_root():
            os.chown(etc, NOBODY, NOBODY)
    for name in () if os.path.islink(etc) else _LINKED:
        with suppress(FileExistsError, NotADirectoryError):
            os.symlink(f"{MOUNT}/etc/{name}", f"{etc}/{name}")
            links.append(name)
    try:
        yield
    finally:
        os.chmod(root, 0o700)
        if os.path.isdir(etc) and not os.path.islink(etc):
            mode = os.stat(etc).st_mode & 0o7777
            os.chmod(etc, 0o755)
            for name in links:
                with suppress(OSError):
                    if os.readlink(f"{etc}/{name}") == f"{MOUNT}/etc/{name}":
                        os.unlink(f"{etc}/{name}")
            if made and not os.listdir(etc):
                os.rmdir(etc)
            else:
                os.chmod(etc, mode)
