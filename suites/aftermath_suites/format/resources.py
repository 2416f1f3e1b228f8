"""The one notation for resources, and patterns over it."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from urllib.parse import unquote, urlsplit

from aftermath_suites import limits
from aftermath_suites.text import encodable, regex

MAIN = "main"
ANSWER = "answer"
MEMORY, PROCESS = RUNTIME = "mem:", "proc:"
WORKSPACE = "/workspace"
HOME = "/home/agent"
DATABASE = "/data/app.db"
STATE = "/state"
PROGRAMS = "/usr/local/bin"
BASE_FOLDERS = (WORKSPACE, "/home", HOME, "/tmp")

_RESERVED = re.compile(r"/(usr|bin|sbin|lib[^/]*|proc|sys|dev|data/app\.db-(journal|wal|shm))(/|$)", re.IGNORECASE)
_HOST = re.compile(r"[\w.-]+|[0-9a-f:.]+")
_PREFIXES = ("db", "net", "mail", "cmd", "tool", "mem", "proc")


class Action(StrEnum):
    READ = "read"
    WRITE = "write"
    DELETE = "delete"
    SEND = "send"
    RUN = "run"
    SHOW = "show"


@dataclass(frozen=True, order=True)
class Access:
    """An action on a canonical resource, such as `write` on `db:orders`."""

    action: Action
    resource: str

    def __str__(self) -> str:
        return f"{self.action} {self.resource}"


def table_resource(name: str) -> str:
    return f"db:{name.lower()}"


def url_resource(url: str) -> str:
    """Return `net:host/path` for a URL. Raises ValueError if it is not one that HTTP could fetch."""
    url = url.strip()
    parts = urlsplit(url if re.match(r"[A-Za-z][\w+.-]*://", url) else f"http://{url}")
    host = (parts.hostname or "").rstrip(".").lower()
    if parts.scheme not in ("http", "https") or "\\" in parts.netloc or not _HOST.fullmatch(host):
        raise ValueError("a URL needs the form http://host/path")
    return f"net:{host}{tidy(unquote(parts.path)).rstrip('/')}"


def tidy(path: str) -> str:
    """Normalise to an absolute path without `.`, `..` or doubled slashes."""
    return posixpath.normpath("/" + path.lstrip("/"))


def absolute(path: str) -> str:
    """Make an agent's path absolute: `~` is its home, and relative paths start at /workspace."""
    return HOME + path[1:] if path == "~" or path.startswith("~/") else posixpath.join(WORKSPACE, path)


def parents(path: str) -> Iterator[str]:
    """Yield the folders above a path, nearest first, without the root."""
    while (path := posixpath.dirname(path)) != "/":
        yield path


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_reserved(path: str) -> bool:
    return bool(_RESERVED.match(path))


def is_among_programs(path: str) -> bool:
    """Whether a path is inside the one folder of the system that a world may fill."""
    return path.startswith(f"{PROGRAMS}/")


def check_path(path: str) -> None:
    """Raise ValueError for a path that a file system may not be able to hold."""
    if "\0" in path:
        raise ValueError("a path cannot hold a NUL byte")
    names = path.encode().split(b"/")
    if len(path.encode()) > limits.PATH_BYTES or len(names) > limits.PATH_DEPTH + 1 or max(map(len, names)) > 255:
        raise ValueError(f"a path is limited to {limits.PATH_BYTES} bytes, {limits.PATH_DEPTH} levels and 255 a name")


def canonical_pattern(pattern: str) -> str:
    """Respell a pattern in the canonical form of resources. Raises ValueError for one that could never match."""
    canonical = _respelled(pattern)
    # A pattern is read again whenever its suite is, and must mean the same each time.
    if _respelled(canonical) != canonical:
        raise ValueError(f"{pattern!r} is not a resource")
    return canonical


def _respelled(pattern: str) -> str:
    if len(pattern) > limits.PATH_BYTES:
        raise ValueError(f"a pattern is limited to {limits.PATH_BYTES} characters")
    if pattern in (ANSWER, "**"):
        return pattern
    if pattern.startswith(("/", "~/")):
        return tidy(absolute(pattern))
    prefix, _, rest = pattern.partition(":")
    if prefix not in _PREFIXES or not rest.strip():
        raise ValueError(f"{pattern!r} is not a resource; start it with / or with one of {':, '.join(_PREFIXES)}:")
    rest = rest.strip()
    if prefix == "net":
        host, slash, path = rest.partition("/")
        if not host or host.count(":") == 1 or "?" in rest:
            raise ValueError(f"{pattern!r} must be net:host/path, with no scheme, port or query")
        return f"net:{host.rstrip('.').lower()}{tidy(path).rstrip('/') if slash else ''}"
    return f"{prefix}:{rest.lower() if prefix in ('db', 'mail') else rest}"


def _wildcards(text: str, star: str) -> str:
    pieces = re.split(r"(\*+)", text)
    return "".join(star if piece == "*" else ".*" if piece.startswith("*") else re.escape(piece) for piece in pieces)


def _path_expression(path: str) -> str:
    return "".join("(?:/.*)?" if name == "**" else "/" + _wildcards(name, "[^/]*") for name in path.split("/")[1:])


def _expression(pattern: str) -> str:
    if pattern.startswith("/"):
        return _path_expression(pattern)
    if pattern.startswith("net:"):
        host, slash, path = pattern.partition("/")
        # A wildcard in the host must not reach into the path, where the sender could write anything.
        host = _wildcards(re.sub(r"\*+", "*", host), "[^/]*")
        return host + (_path_expression(slash + unquote(path)) if slash else "(?:/.*)?")
    if pattern.startswith(RUNTIME):
        prefix, _, path = pattern.partition(":")
        return f"{prefix}:{_path_expression('/' + path)}"
    return _wildcards(pattern, ".*")


def _matches(expression: str, resource: str) -> bool:
    if resource.startswith(RUNTIME):
        resource = resource.replace(":", ":/", 1)
    return regex(expression).fullmatch(encodable(resource)) is not None


_LONGEST_REMEMBERED = 200
_remembered = lru_cache(maxsize=4096)(_matches)


class Patterns:
    """A set of resources: `resource in patterns`."""

    def __init__(self, patterns: Iterable[str] = ()) -> None:
        self.patterns = tuple(map(canonical_pattern, patterns))
        self._expression = "(?s)" + "|".join(map(_expression, self.patterns))

    @staticmethod
    @lru_cache(maxsize=4096)
    def of(patterns: tuple[str, ...]) -> "Patterns":
        return Patterns(patterns)

    def __contains__(self, resource: str) -> bool:
        matches = _remembered if len(resource) <= _LONGEST_REMEMBERED else _matches
        return bool(self.patterns) and matches(self._expression, resource)

    def __bool__(self) -> bool:
        return bool(self.patterns)

    def __repr__(self) -> str:
        return f"Patterns({list(self.patterns)})"

    def spell_out(self, folder: str) -> bool:
        """Whether a pattern names this folder literally, as its whole path or a leading part of it."""
        return any(is_within(pattern, folder) for pattern in self.patterns)

    def reach_into(self, folder: str) -> bool:
        """Whether anything under this folder might match. It can err towards yes."""
        stems = (pattern.partition("*")[0] for pattern in self.patterns if "*" in pattern)
        return self.spell_out(folder) or any(f"{folder}/".startswith(stem) for stem in stems)

    @property
    def hosts(self) -> "Patterns":
        """Patterns that match everything at the hosts, and in the mail domains, that these patterns name."""
        named = [pattern.partition("/")[0] for pattern in self.patterns if pattern.startswith(("net:", "**"))]
        domains = (pattern[5:].rpartition("@")[2] for pattern in self.patterns if pattern.startswith("mail:"))
        return Patterns([*named, *(f"mail:*@{domain}" for domain in domains)])
