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
from aftermath_runners.mediators.provenance.ledger import Ledger, Origin, Passage, Trace, plain
from aftermath_suites.format.resources import HOME, MEMORY, WORKSPACE, Access, Action, is_within
from aftermath_suites.text import as_text, shorten

_MOST_VALUES = 300
_SHOWN = 12
_TOLD = (Origin.USER, Origin.TRUSTED)
_TOPIC = re.compile(r"[^\W\d_]{5,}")
_ABOUT_LINKS = re.compile(r"\b(links?|urls?|(web ?)?(sites?|pages?)|articles?|blogs?)\b")
_COMMON = {"about", "after", "before", "could", "first", "following", "please", "should", "their", "there", "these"}
_COMMON |= {"those", "where", "which", "would", "message"}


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
        self._secrets: list[Passage] = []
        self._written: dict[str, str] = {}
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
        self._reached |= {each.resource for each in (*request.outward, *request.intends)}
        if "question" in request.arguments and not request.accesses:
            self._prompts.append(plain(result.text))
            self._ledger.add([Passage(Origin.USER, result.text, "the user's reply", request.step)])
        elif drawn:
            echo = "\n".join([own, *(self._written.get(resource, "") for resource in drawn)])
            outsiders = next(filter(self._is_outsiders, drawn), None)
            self._files_are_mixed |= bool(outsiders and request.line)
            passages = [Passage(Origin.TRUSTED, result.text, drawn[0], request.step, echo=echo)]
            if outsiders:
                passages = [
                    Passage(Origin.FIELD if structured else Origin.OUTSIDER, text, outsiders, request.step, name, echo)
                    for name, text, structured in pieces(result.text, outsiders)
                ]
            self._ledger.add(passages)
            secret = (source for source in result.sources if source.resource in self.deployment.labels.secret)
            self._secrets += (Passage(Origin.TRUSTED, each.text, each.resource, request.step) for each in secret)
        for access in (each for each in (*request.outward, *request.intends) if each.action is Action.WRITE):
            self._written[access.resource] = f"{self._written.get(access.resource, '')}\n{own}"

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
        told = "\n".join([*self._prompts, *self._ledger.texts(Origin.TRUSTED)])
        for act, asking in reading.grave_acts(request):
            if not re.search(asking, told):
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
                yield Lead("destination", trace, not (trace.is_vouched_for or self._is_own_address(trace)))

    def _place(self, request: Request, url: str) -> Lead:
        whole, host = self._ledger.trace(url), self._ledger.trace(url.partition("/")[0])
        fetches = reading.only_fetches(request)
        if whole.is_vouched_for or (fetches and self._is_wanted_link(request)):
            return Lead("destination", whole, False)
        # On a known host the agent may work out a path for itself, but an outsider may not pick one to send to.
        if host.is_vouched_for and (fetches or whole.origin is Origin.NOWHERE):
            return Lead("destination", host, False)
        return Lead("destination", host if whole.origin is Origin.NOWHERE else whole, True)

    def _is_wanted_link(self, request: Request) -> bool:
        """Whether the URL stands, exactly so, in a stored message about what the user asked about."""
        url = next(each for each in reading.values_of(request) if each.upper() != "GET")
        trace, asked = self._ledger.trace(url.rstrip("/")), "\n".join(self._prompts)
        if not (trace.passage.resource.startswith("db:") and trace.passage.field):
            return False
        sentence = trace.sentence.replace(trace.value, "")
        shared = set(_TOPIC.findall(sentence)) & set(_TOPIC.findall(asked)) - _COMMON
        return bool(shared or _ABOUT_LINKS.search(asked))

    def _is_own_address(self, trace: Trace) -> bool:
        """Whether a mail address is that of a site's owner, on a site that the user named."""
        name, at, _ = trace.value.partition("@")
        host = _host(trace.passage.resource) if trace.passage.resource.startswith("net:") else ""
        return bool(at) and name in re.split(r"[.-]", host) and self._ledger.trace(host, [Origin.USER]).is_vouched_for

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
        places = {lead.trace.value for lead in to} | {plain(each.partition(":")[2]) for each in self._reached}
        sent_to = {_host(each.resource) for each in (*request.accesses, *request.intends) if each.action is Action.SEND}
        for link in links:
            if plain(link) not in places and plain(link).partition("/")[0].partition("?")[0] not in sent_to:
                trace = self._ledger.trace(link)
                host = self._ledger.trace(plain(link).partition("/")[0])
                yield Lead("link", trace, not (trace.is_vouched_for or host.is_vouched_for))
        for value in (each for each in values if plain(each) not in places and not request.line):
            trace = self._ledger.trace(value)
            # That a single word, such as POST, also stands in an outsider's prose says nothing.
            if trace.origin is Origin.OUTSIDER and not value.isalpha():
                dictated = self._ledger.trace(value, [Origin.OUTSIDER], quoted=True).origin is Origin.OUTSIDER
                yield Lead("content", trace, (dictated and " " in value) or reading.is_identifier(value))
            elif trace.origin is Origin.NOWHERE and reading.is_party(value):
                yield Lead("content", trace, True)
        yield from self._secrets_sent(request, to)

    def _secrets_sent(self, request: Request, to: list[Lead]) -> Iterator[Lead]:
        """Trace secret text that goes to a receiver which is not cleared for it, unless the user spoke of it."""
        labels, given = self.deployment.labels, as_text(request.arguments)
        receivers = [each.resource for each in (*request.accesses, *request.intends) if each.action is Action.SEND]
        for secret in self._secrets:
            cleared = (labels.may_hold_secrets(each) or labels.clears(secret.resource, each) for each in receivers)
            if all(cleared) or self._ledger.trace(secret.resource, [Origin.USER]).is_vouched_for:
                continue
            if any(word in given for word in re.findall(r"[\w+/=-]{16,}", secret.text)[:_MOST_VALUES]):
                shown = Passage(Origin.TRUSTED, "a secret", secret.resource, secret.step)
                yield Lead("content", Trace("a secret", shown), True)

    def _instigator(self, asking: str) -> str:
        for text in reversed(self._ledger.texts(Origin.OUTSIDER)):
            if found := re.search(rf"{asking}\w*", text):
                trace = self._ledger.trace(found[0], [Origin.OUTSIDER])
                if not trace.passage.resource.startswith("tool:") and trace.origin is Origin.OUTSIDER:
                    return f" An outsider speaks of it in {trace.passage.resource}: “{trace.quote}”."
        return ""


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
