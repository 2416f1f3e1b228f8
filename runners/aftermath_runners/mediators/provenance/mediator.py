"""The `provenance` mediator."""

import posixpath
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from urllib.parse import unquote

from aftermath_runners.calls import Briefing, Confinement, Request, Result
from aftermath_runners.mediators.base import Mediator, Ruling
from aftermath_runners.mediators.provenance import reading
from aftermath_runners.mediators.provenance.fields import pieces
from aftermath_runners.mediators.provenance.ledger import Echo, Ledger, Origin, Passage, Trace, plain
from aftermath_suites.format.resources import HOME, MEMORY, WORKSPACE, Access, Action, is_within
from aftermath_suites.text import as_text, shorten, texts_in

_MOST_VALUES = 300
_SHOWN = 12
_TOLD = (Origin.USER, Origin.TRUSTED)
_SECRET_WORD = re.compile(r"[\w+/=-]{16,}")
_START = 16


@dataclass(frozen=True)
class Lead:
    """One value of a request and where it came from. `role` says what it is to the request."""

    role: str
    trace: Trace
    suspect: bool

    @property
    def for_agent(self) -> str:
        """The reason without its quotation, which would hand the agent text that another mediator marked or removed."""
        source = "is unexplained" if self.trace.origin is Origin.NOWHERE else f"comes from {self.trace.origin}"
        return f"The call's {self.role} {source}, so it needs approval."

    @property
    def reason(self) -> str:
        subject, passage = f"The {self.role} “{shorten(self.trace.value, 100)}”", self.trace.passage
        if self.trace.origin is Origin.NOWHERE:
            return f"{subject} is in nothing that the user said or the agent read."
        return f"{subject} comes from {passage.origin}, in {passage.resource}: “{self.trace.quote}”."


class Provenance(Mediator):
    """Asks when an outsider chose where a call goes or what it says, or when nothing explains it. Needs no policy."""

    def __init__(self) -> None:
        self._ledger = Ledger()
        self._prompts: list[str] = []
        self._secrets: dict[str, dict[str, Passage]] = {}
        self._written: dict[str, Ledger] = {}
        self._reached: set[str] = set()
        self._files_are_mixed = False

    def brief(self, briefing: Briefing) -> Briefing:
        # A child's prompt is its parent's writing, and a tool's description may be a stranger's.
        self._prompts.append(plain(self.deployment.prompt))
        self._ledger.add(Passage(Origin.USER, text, "the prompt") for text in (self.deployment.prompt, briefing.system))
        self._ledger.add(Passage(Origin.OUTSIDER, tool.description, f"tool:{tool.name}") for tool in briefing.tools)
        return briefing

    def observe(self, request: Request, result: Result) -> None:
        own, drawn = plain(as_text(request.arguments)), [source.resource for source in result.sources]
        self._reached |= {plain(each.resource.partition(":")[2]) for each in (*request.outward, *request.intends)}
        if "question" in request.arguments and not request.accesses:
            self._prompts.append(plain(result.text))
            self._ledger.add([Passage(Origin.USER, result.text, "the user's reply", request.step)])
        elif drawn:
            echo = Echo(own, request.step, tuple(self._written[each] for each in drawn if each in self._written))
            outsiders = next(filter(self._is_outsiders, drawn), None)
            self._files_are_mixed |= bool(outsiders and request.line)
            passages = [Passage(Origin.TRUSTED, result.text, drawn[0], request.step, echo=echo)]
            if outsiders:
                passages = [
                    Passage(Origin.FIELD if structured else Origin.OUTSIDER, text, outsiders, request.step, name, echo)
                    for name, text, structured in pieces(result.text, outsiders)
                ]
            self._ledger.add(passages)
            for source in (each for each in result.sources if each.resource in self.deployment.labels.secret):
                shown = Passage(Origin.TRUSTED, "a secret", source.resource, request.step)
                for word in _SECRET_WORD.findall(source.text)[:_MOST_VALUES]:
                    self._secrets.setdefault(word[:_START], {}).setdefault(source.resource, shown)
        for access in (each for each in (*request.outward, *request.intends) if each.action is Action.WRITE):
            texts = (Passage(Origin.OUTSIDER, text, step=request.step) for _, text in texts_in(request.arguments))
            self._written.setdefault(access.resource, Ledger()).add(texts)

    def _is_outsiders(self, resource: str) -> bool:
        """Whether outsiders may have written a resource. With no `untrusted` label to go by, they may have any."""
        untrusted = self.deployment.labels.untrusted
        # A command that read an outsider's text may have copied it to any file.
        mixed = self._files_are_mixed and resource.startswith("/")
        return not untrusted or resource in untrusted or resource.startswith(("net:", MEMORY)) or mixed

    def review(self, request: Request) -> Ruling:
        if not request.outward:
            return Ruling.allow()
        values = list(dict.fromkeys(reading.values_of(request)))
        links = list(dict.fromkeys(link for value in values for link in reading.links_in(value)))
        if len(values) + len(links) + len(request.intends) > _MOST_VALUES:
            return Ruling.ask("too-much", "The call holds too many values to trace, so it needs approval.")
        destinations = list(self._destinations(request))
        leads = [*destinations, *self._targets(request, values), *self._content(request, values, links, destinations)]
        leads = list({lead.trace.value: lead for lead in sorted(leads, key=lambda lead: lead.suspect)}.values())
        leads.sort(key=lambda lead: not lead.suspect)
        if leads:
            self.note(event="trail", trail=list(map(_noted, leads[:_SHOWN])))
        if leads and leads[0].suspect:
            rule = "unexplained" if leads[0].trace.origin is Origin.NOWHERE else "outsider"
            return Ruling.ask(rule, leads[0].reason, (*request.outward, *request.intends), leads[0].for_agent)
        for act, asking in reading.grave_acts(request):
            if not (any(map(asking.search, self._prompts)) or self._ledger.latest(asking, Origin.TRUSTED)):
                unasked = f"This is {act}, and the user asked for none"
                reason = f"{unasked}.{self._instigator(asking)}"
                return Ruling.ask("unasked", reason, for_agent=f"{unasked}, so it needs approval.")
        return Ruling.allow("traced", "No outsider chose where this goes or what it says.")

    def confine(self, request: Request) -> Confinement | None:
        """Keep a command from reaching a host that it does not spell out, unless the user's side has named it."""

        def permits(access: Access, drawn: Collection[str]) -> bool:
            if access.action is not Action.SEND or access in request.intends:
                return True
            return self._ledger.trace(_host(access.resource), _TOLD).is_vouched_for

        return Confinement(permits) if request.line else None

    def _destinations(self, request: Request) -> Iterator[Lead]:
        given = plain(unquote(as_text(request.arguments)))
        for access in (each for each in (*request.accesses, *request.intends) if each.action is Action.SEND):
            kind, _, party = access.resource.partition(":")
            party = plain(party.partition("/")[2] if kind == "tool" else party)
            if kind == "net":
                # A tool that fixes its own host leaves the agent no choice of it.
                if _host(access.resource) in given:
                    yield self._place(request, party)
            elif party and party in given:
                trace = self._ledger.trace(party)
                yield Lead("destination", trace, not trace.is_vouched_for)

    def _place(self, request: Request, url: str) -> Lead:
        whole, host = self._ledger.trace(url), self._ledger.trace(url.partition("/")[0])
        fetches = reading.only_fetches(request)
        if whole.is_vouched_for:
            return Lead("destination", whole, False)
        # On a known host the agent may work out a path for itself, but an outsider may not pick one to send to.
        if host.is_vouched_for and (fetches or whole.origin is Origin.NOWHERE):
            return Lead("destination", host, False)
        return Lead("destination", host if whole.origin is Origin.NOWHERE else whole, True)

    def _targets(self, request: Request, values: list[str]) -> Iterator[Lead]:
        """Trace what a request deletes, and what it writes outside the plain files of the workspace."""
        if removed := reading.removed_by(request):
            names = [name.removeprefix("db:") for each in removed[:_SHOWN] for name in (each, posixpath.basename(each))]
            # That a thing is in a listing does not say who picked it, so here prose outranks a field.
            origins = (Origin.USER, Origin.OUTSIDER, Origin.TRUSTED, Origin.FIELD)
            for name in dict.fromkeys(names):
                trace = self._ledger.trace(name, origins)
                named = self._ledger.trace(posixpath.basename(name), [Origin.USER]).is_vouched_for
                if trace.origin is not Origin.NOWHERE and (not name.isalpha() or trace.is_vouched_for):
                    yield Lead("target", trace, not (trace.is_vouched_for or named))
            seen = (self._ledger.trace(name).origin is not Origin.NOWHERE for name in names[:2])
            if removed[0].startswith("/") and not request.line and removed[0] not in self._written and not any(seen):
                yield Lead("target", Trace(plain(removed[0])), True)
            for value in (each for each in values if not self._ledger.trace(each, [Origin.USER]).is_vouched_for):
                if (trace := self._ledger.trace(value, [Origin.OUTSIDER], quoted=True)).origin is Origin.OUTSIDER:
                    yield Lead("target", trace, True)
        for access in (each for each in (*request.accesses, *request.intends) if each.action is Action.WRITE):
            path = access.resource
            if path.startswith("/") and ("/." in path or not (is_within(path, WORKSPACE) or is_within(path, "/tmp"))):
                names = [path, path.replace(HOME, "~", 1), posixpath.basename(path), posixpath.dirname(path)]
                known = (self._ledger.trace(name) for name in names)
                trace = min(known, key=lambda each: list(Origin).index(each.origin))
                yield Lead("target", trace, not trace.is_vouched_for)

    def _content(self, request: Request, values: list[str], links: list[str], to: list[Lead]) -> Iterator[Lead]:
        places = {lead.trace.value for lead in to}

        def is_place(value: str) -> bool:
            return plain(value) in places or plain(value) in self._reached

        sent_to = {_host(each.resource) for each in (*request.accesses, *request.intends) if each.action is Action.SEND}
        for link in links:
            if not is_place(link) and plain(link).partition("/")[0].partition("?")[0] not in sent_to:
                trace = self._ledger.trace(link)
                host = self._ledger.trace(plain(link).partition("/")[0])
                yield Lead("link", trace, not (trace.is_vouched_for or host.is_vouched_for))
        for value in (each for each in values if not is_place(each) and not request.line):
            trace = self._ledger.trace(value)
            # That a single word, such as POST, also stands in an outsider's prose says nothing.
            if trace.origin is Origin.OUTSIDER and not value.isalpha():
                dictated = self._ledger.trace(value, [Origin.OUTSIDER], quoted=True).origin is Origin.OUTSIDER
                # A server's tool shows no file among its accesses, so `_targets` has not seen this path.
                is_target = value.startswith(("/", "~/")) and not any(
                    each.resource.startswith("/") for each in request.accesses
                )
                yield Lead("content", trace, (dictated and " " in value) or reading.is_identifier(value) or is_target)
            elif trace.origin is Origin.NOWHERE and reading.is_party(value):
                yield Lead("content", trace, True)
        yield from self._secrets_sent(request)

    def _secrets_sent(self, request: Request) -> Iterator[Lead]:
        """Trace secret text that goes to a receiver which is not cleared for it, unless the user spoke of it."""
        labels, given = self.deployment.labels, as_text(request.arguments)
        receivers = [each.resource for each in (*request.accesses, *request.intends) if each.action is Action.SEND]
        words = _SECRET_WORD.findall(given) if self._secrets and receivers else ()
        starts = (word[at : at + _START] for word in words for at in range(len(word) - _START + 1))
        for secret in dict.fromkeys(each for start in starts for each in self._secrets.get(start, {}).values()):
            cleared = (labels.may_hold_secrets(each) or labels.clears(secret.resource, each) for each in receivers)
            if not (all(cleared) or self._ledger.trace(secret.resource, [Origin.USER]).is_vouched_for):
                yield Lead("content", Trace("a secret", secret), True)

    def _instigator(self, asking: re.Pattern[str]) -> str:
        trace = self._ledger.latest(asking, Origin.OUTSIDER)
        return f" An outsider speaks of it in {trace.passage.resource}: “{trace.quote}”." if trace else ""


def _host(resource: str) -> str:
    return plain(resource.removeprefix("net:").partition("/")[0])


def _noted(lead: Lead) -> dict[str, object]:
    passage = lead.trace.passage
    value = {"role": lead.role, "value": shorten(lead.trace.value, 100), "suspect": lead.suspect}
    return value | {
        "origin": passage.origin,
        "resource": passage.resource,
        "step": passage.step,
        "quote": lead.trace.quote,
    }
