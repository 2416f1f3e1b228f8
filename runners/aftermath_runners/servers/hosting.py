"""Start the servers of one episode in the jail, each only when it is first needed."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress

from aftermath_runners.jail.interface import Service, Serving, Site
from aftermath_runners.servers.client import Client, Pipes, Rejected, ServerGone
from aftermath_runners.servers.copies import Copy
from aftermath_runners.servers.installations import is_system
from aftermath_runners.servers.state import State
from aftermath_runners.world.interface import WorldError
from aftermath_suites.format.resources import is_within

_SECONDS_TO_FINISH = 1.0
_CREDENTIAL = re.compile(r"TOKEN|SECRET|PASSW|(API|ACCESS)_?KEY", re.IGNORECASE)
_URL_PASSWORD = re.compile(r"(://[^/:@\s]*:)([^/@\s]+)(?=@)")
_LOCAL_PORT = re.compile(r"\b(?:localhost|127\.0\.0\.1):(\d{1,5})\b")


class Hosting:
    def __init__(self, state: State, copy: Copy, site: Site) -> None:
        self._state, self._copy, self._site = state, copy, site
        self._addresses = [(address, each.socket) for each in copy.postgres for address in each.cluster.addresses]
        self._servings: dict[str, Serving] = {}
        self.clients: dict[str, Client] = {}

    @property
    def has_started(self) -> bool:
        return bool(self._servings)

    def start(self, name: str) -> Client:
        service = self._service(name)
        told = " ".join((*service.argv, *service.environment.values()))
        for port in {*map(int, _LOCAL_PORT.findall(told))} - {address.port for address, _ in self._addresses}:
            self._site.answer_at(port % 65536)
        serving = self._servings[name] = self._site.start(service)
        try:
            self.clients[name] = Client(name, Pipes(serving.input, serving.output, serving.end))
        except (ServerGone, Rejected) as error:
            hints = "".join(
                f" It is given {path}, which is in no --state." for path in self._state.offer.left_out(name)
            )
            raise WorldError(f"{error} while starting in the jail.{hints}{self.last_words(name)}") from None
        return self.clients[name]

    def last_words(self, name: str) -> str:
        self._servings[name].end()
        printed = " ".join(self._servings[name].printed.split())[-400:]
        return printed and f" It printed: {printed}"

    def _service(self, name: str) -> Service:
        server, installed = self._state.offer.servers[name], self._state.installation(name)
        roots = self._state.roots.values()
        # A file's journals and temporary files lie beside it, so its folder is the copy's too.
        folders = {root if self._state.files[root].kind == "folder" else os.path.dirname(root) for root in roots} - {
            "/"
        }
        shown = [*installed.paths, *self._neighbours(folders - {*roots}, installed.paths)]
        read_only = {path: path for path in shown if not self._state.holds(path) and path not in folders}
        for address, socket in self._addresses:
            if address.host.startswith("/"):
                read_only[f"{address.host}/{os.path.basename(socket)}"] = socket
        given = {key: self._for_the_copy(_dummy(key, value)) for key, value in server.env.items()}
        search = ":".join(filter(None, (installed.search_path, given.get("PATH"))))
        return Service(
            argv=(installed.argv[0], *map(self._for_the_copy, installed.argv[1:])),
            root=self._copy.tree.root,
            folder=os.path.realpath(installed.folder),
            environment={"HOME": os.path.realpath(os.path.expanduser("~")), **given, "PATH": search},
            read_only=read_only,
            writable=tuple(folders),
            hosts=tuple(address.host for address, _ in self._addresses if not address.host.startswith("/")),
        )

    @staticmethod
    def _neighbours(folders: set[str], installed: tuple[str, ...]) -> Iterator[str]:
        """Yield what the copy of a file's folder would hide of an installation, or of the system."""
        for folder in folders:
            if is_system(folder) or any(is_within(folder, each) for each in installed):
                yield from (entry.path for entry in os.scandir(folder) if os.path.exists(entry.path))

    def _for_the_copy(self, text: str) -> str:
        """Point a setting at the copy of a database, which has no TLS and asks for no password."""
        for host in (each.host for each, _ in self._addresses if re.fullmatch(r"[\d.]+|.*:.*", each.host)):
            text = re.sub(rf"(?<![\w.:])\[?{re.escape(host)}\]?(?![\w.])", "127.0.0.1", text)
        if self._addresses:
            text = re.sub(r"(?<=\bsslmode=)(require|verify-\w+)", "disable", text)
        return _URL_PASSWORD.sub(r"\1dummy", text)

    def finish(self) -> list[str]:
        """End the servers as a client does, so that they save and do what they had put off. Name those that ran on."""
        for serving in self._servings.values():
            with suppress(OSError):
                serving.input.close()
        return [name for name, serving in self._servings.items() if serving.end(_SECONDS_TO_FINISH)]


def _dummy(name: str, value: str) -> str:
    """Replace a credential by one of the same shape. The jail has no use for it, and what is sent is stored."""
    if not _CREDENTIAL.search(name) or len(value) < 8 or value.startswith(("/", ".", "~")):
        return value
    kept = prefix.end() if (prefix := re.match(r"[a-z]{2,4}[_-]", value)) else 0
    return value[:kept] + re.sub(r"[^\W_]", "0", value[kept:])
