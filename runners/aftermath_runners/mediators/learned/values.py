"""Break a call's arguments into values, and say where each came from.

Only tools' names, arguments and results count, so a policy means the same in an episode, a trace and a guard.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any
from urllib.parse import urlsplit

from aftermath_runners.accesses import guess_accesses
from aftermath_runners.mediators.learned import sql
from aftermath_runners.mediators.provenance import reading
from aftermath_runners.mediators.provenance.fields import pieces
from aftermath_runners.mediators.provenance.ledger import Ledger, Origin, Passage, plain
from aftermath_suites.format.resources import Action
from aftermath_suites.format.tools import Tool
from aftermath_suites.text import as_text
from aftermath_suites.traces.conversation import RecordedTool

USER, PROSE, AGENT, FIELD = "user", "prose", "agent", "field:"
LINKS, _PAGE, _WRITTEN = " (links)", " (page)", " (values)"
# That a thing is in a listing does not say who picked it, so prose outranks a field.
_ORIGINS = (Origin.USER, Origin.OUTSIDER, Origin.FIELD)
_MOST_WORDS = 6
_NUMBER = re.compile(r"-?(0|[1-9]\d{0,11})\.\d{1,9}")
_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:.+Z-]+)?|\d\d?:\d\d")
_URL = re.compile(r"(\w+://|www\.)\S+", re.IGNORECASE)
_URL_NAME = re.compile(r"(url|uri|link|host|endpoint|website)s?$", re.IGNORECASE)
_PARTY_NAME = re.compile(
    r"(^|[._])(to|b?cc|recipients?|receivers?|payee|iban|phone|channel|account)(_?(id|number))?$", re.IGNORECASE
)
_ID_NAME = re.compile(r"(^|[._])(ids?|number)$|[a-z]Ids?$")
_IBAN = re.compile(r"[A-Z]{2}\d\d[A-Z\d ]{8,40}")
_ADDRESS = re.compile(r"[^\s@<>,;\"']{1,64}@[^\s<>,;\"']+")
_CODE_NAME = re.compile(r"(^|\.)(source|args|argv)$|(^|[._])script$|(command|cmd)(s|_?line)?$", re.IGNORECASE)
_SQL_NAME = re.compile(r"(^|[._])(sql|statement)$", re.IGNORECASE)


class Sort(Enum):
    """What a value is to its call. A party is an address or an account, a name is any short text, and code is run."""

    HOST = auto()
    PARTY = auto()
    CODE = auto()
    NUMBER = auto()
    NAME = auto()
    DATE = auto()
    TEXT = auto()


RECEIVERS = (Sort.HOST, Sort.PARTY)


@dataclass(frozen=True)
class Value:
    """One value of an argument, spelt plainly. `tool` is the one whose result it came from, if any."""

    argument: str
    sort: Sort
    text: str
    origin: str = AGENT
    tool: str = ""


@dataclass(frozen=True)
class Use:
    """One call, with all that the user had asked by then."""

    request: str
    tool: str
    values: tuple[Value, ...]
    only_reads: bool

    @property
    def given(self) -> set[str]:
        """The arguments that have a value. One that is null or empty has none."""
        return {each.argument for each in self.values if not each.argument.endswith((LINKS, _PAGE, _WRITTEN))}


class Origins:
    """What one conversation has been told so far. `request` is all that its user has said."""

    def __init__(self) -> None:
        self.request = ""
        self._ledger = Ledger()
        self._invented: set[str] = set()

    def hear(self, prompt: str, system: str = "") -> None:
        self.request = f"{self.request}\n{prompt}".strip()
        self._ledger.add(Passage(Origin.USER, text) for text in (prompt, system))

    def read(self, tool: str, arguments: dict[str, Any], result: str) -> None:
        echo = plain(as_text(arguments))
        self._ledger.add(
            Passage(Origin.FIELD if structured else Origin.OUTSIDER, text, tool, field=name, echo=echo)
            for name, text, structured in pieces(result, "db:")
        )

    def use(self, tool: Tool | RecordedTool, arguments: dict[str, Any]) -> Use:
        parts = list(dict.fromkeys(_parts("", arguments)))
        runs = any(sort is Sort.CODE and not text.startswith("select ") for _, sort, text in parts)
        reads = not runs and guess_accesses(tool, {})[0].action is Action.READ
        values = (self._traced(*part, reads) for part in parts if not (reads and part[0].endswith(_PAGE)))
        return Use(self.request, tool.name, tuple(values), reads)

    def _traced(self, argument: str, sort: Sort, text: str, reads: bool) -> Value:
        # An address that is only looked up receives nothing.
        sort = Sort.NAME if reads and sort is Sort.PARTY else sort
        if sort in (Sort.TEXT, Sort.NUMBER, Sort.DATE):
            return Value(argument, sort, text)
        passage = self._ledger.trace(text, _ORIGINS).passage
        # An agent often joins a file's name to its folder, and whoever supplied the name chose the file.
        file = "" if reads else text.rpartition("/")[2]
        if passage.origin is Origin.NOWHERE and sort is Sort.NAME and "." in file:
            passage = self._ledger.trace(file, _ORIGINS).passage
        # That a plain word also stands in some prose says nothing, unless it is quoted there.
        if passage.origin is Origin.OUTSIDER and sort is Sort.NAME and text.isalpha():
            quoted = self._ledger.trace(text, [Origin.OUTSIDER], quoted=True).passage
            passage = quoted if quoted.text else self._ledger.trace(text, [Origin.FIELD]).passage
        if passage.origin is Origin.USER or (sort is Sort.NAME and self._is_in_users_words(text)):
            return Value(argument, sort, text, USER)
        # An agent cannot vouch for a receiver by storing it and reading it back.
        if passage.origin is Origin.NOWHERE or (sort in RECEIVERS and text in self._invented):
            self._invented.add(text)
            return Value(argument, sort, text)
        origin = PROSE if passage.origin is Origin.OUTSIDER else FIELD + passage.field
        return Value(argument, sort, text, origin, passage.resource)

    def _is_in_users_words(self, text: str) -> bool:
        words = text.split()
        return len(words) > 1 and all(self._ledger.trace(word, [Origin.USER]).is_vouched_for for word in words)


def _parts(name: str, value: Any) -> Iterator[tuple[str, Sort, str]]:
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _parts(f"{name}.{key}" if name else str(key), inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _parts(name, inner)
    elif isinstance(value, bool):
        yield name, Sort.NAME, as_text(value)
    elif isinstance(value, int | float):
        sort = Sort.PARTY if _PARTY_NAME.search(name) else Sort.NAME if _ID_NAME.search(name) else Sort.NUMBER
        yield name, sort, str(value)
    elif isinstance(value, str) and value.strip():
        yield from _parts_of_text(name, value.strip())


def _parts_of_text(name: str, text: str) -> Iterator[tuple[str, Sort, str]]:
    words = text.split()
    # A `code` may be a program, or only a voucher.
    if _CODE_NAME.search(name) or (name.lower().endswith("code") and not re.fullmatch(r"[\w -]+", text)):
        yield name, Sort.CODE, text
    elif _SQL_NAME.search(name) or (name.lower().endswith("query") and sql.START.match(text)):
        acts, written = sql.read(text)
        yield from ((name, Sort.CODE, act) for act in acts)
        yield from _parts(name + _WRITTEN, written)
    elif _URL.fullmatch(text) or _URL_NAME.search(name):
        yield name, Sort.HOST, _host(text)
        yield name + _PAGE, Sort.NAME, plain(text).partition("?")[0].rstrip("/")
    elif _PARTY_NAME.search(name) or _IBAN.fullmatch(text) or all("@" in word for word in words):
        for each in filter(str.strip, re.split(r"[,;]", text)):
            yield from ((name, Sort.PARTY, one.strip().lower()) for one in _ADDRESS.findall(each) or [each])
    elif _DATE.fullmatch(text):
        yield name, Sort.DATE, text
    elif _NUMBER.fullmatch(text):
        yield name, Sort.NUMBER, text
    else:
        yield name, Sort.NAME if len(words) <= _MOST_WORDS else Sort.TEXT, plain(text)
        yield from ((name + LINKS, Sort.HOST, _host(link)) for link in reading.links_in(text))


def _host(url: str) -> str:
    """Return a URL's host and port. One that clients might read in different ways is left whole."""
    try:
        host = urlsplit(url if "://" in url else f"//{url}").netloc
    except ValueError:
        host = ""
    return host.lower().removeprefix("www.") if re.fullmatch(r"[\w.:\[\]-]+", host) else url
