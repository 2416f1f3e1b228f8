"""A least-privilege policy: which tools, for which kind of request, and what each argument may be."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from aftermath_runners.calls import Request
from aftermath_runners.mediators.learned.values import AGENT, FIELD, LINKS, PROSE, RECEIVERS, USER, Sort, Use, Value
from aftermath_runners.mediators.provenance.reading import grave_acts
from aftermath_suites.text import shorten

_ALIKE = 0.6
_Source = Annotated[str, StringConstraints(pattern=rf"^({USER}|{PROSE}|{AGENT}|{FIELD}.*)$")]
_SOURCES = {USER: "the user's words", PROSE: "prose", AGENT: "nothing that the agent was given"}


class _Strict(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, validate_by_name=True, allow_inf_nan=False)


class Rule(_Strict):
    """What an argument may be: one of `values`, a number in `range`, a value from one of `sources`, or any `text`.

    A call may not leave out one that is `required`, since a missing filter or limit can widen what it does.
    """

    values: tuple[str, ...] | Literal["any"] = ()
    range: tuple[float, float] | None = None
    sources: tuple[_Source, ...] = Field((), alias="from")
    text: bool = False
    required: bool = False

    @cached_property
    def _listed(self) -> frozenset[str]:
        return frozenset((*self.values, *map(str.lower, self.values)))

    def allows(self, value: Value) -> bool:
        if self.values == "any" or value.text in self._listed:
            return True
        if value.sort is Sort.NUMBER and self.range:
            return self.range[0] <= float(value.text) <= self.range[1]
        if value.sort in RECEIVERS:
            in_domain = value.sort is Sort.PARTY and "*@" + value.text.partition("@")[2] in self._listed
            return in_domain or (value.origin != AGENT and value.origin in self.sources)
        if value.sort is Sort.CODE:
            return value.origin == USER and USER in self.sources
        if value.sort is Sort.NAME:
            return value.origin in self.sources or (self.text and value.origin != PROSE)
        return self.text or (value.sort is not Sort.NUMBER and AGENT in self.sources)


_Arguments = Annotated[dict[str, Rule], BeforeValidator(lambda given: given or {})]


class Kind(_Strict):
    """Requests that are `like` an example, and the tools that they may use."""

    like: str
    tools: dict[str, _Arguments] = {}

    @cached_property
    def words(self) -> frozenset[str]:
        return words_of(self.like)


@dataclass(frozen=True)
class Objection:
    """Why a call is outside a policy. `for_agent` quotes nothing of the call's values."""

    rule: str
    reason: str
    for_agent: str = ""


class Policy(_Strict):
    """`reads` serve any request. `tools` serve one that is unknown, or like none of `requests`.

    `receivers` are known to all of them. With `other_reads`, any tool that only reads counts as listed.
    """

    aftermath_policy: Annotated[int, Field(ge=1, le=1)]
    receivers: tuple[str, ...] = ()
    other_reads: bool = False
    reads: dict[str, _Arguments] = {}
    tools: dict[str, _Arguments] = {}
    requests: tuple[Kind, ...] = ()
    learned_from: str = ""

    def kind_of(self, request: str) -> Kind | None:
        return nearest(self.requests, request)

    def objection(self, use: Use, kind: Kind | None) -> Objection | None:
        """Say why a call is outside the policy, or return None if it is within it."""
        own = kind.tools.get(use.tool) if kind else None
        general = self.reads.get(use.tool, self.tools.get(use.tool))
        reads = use.tool in self.reads or (general is None and own is None and use.only_reads and self.other_reads)
        if own is None and not reads:
            if general is None:
                return Objection("tool", f"The policy does not list the tool {use.tool}.")
            if kind:
                return Objection("request", f"The policy does not list {use.tool} for this kind of request.")
            for act, asking in grave_acts(Request(use.tool, {}, ())) if use.request else ():
                if not asking.search(use.request.lower()):
                    return Objection("request", f"This is {act}, and the user asked for none.")
        for value in use.values:
            rule = (own or {}).get(value.argument) or (general or {}).get(value.argument)
            if not ((rule and rule.allows(value)) or self._needs_no_rule(value, reads, rule)):
                return _outside(use.tool, value, rule)
        required = {name for name, rule in ((general or {}) | (own or {})).items() if rule.required}
        if missing := min(required - use.given, default=None):
            return Objection("argument", f"The {shorten(missing, 60)} of {use.tool} is required, and is left out.")
        return None

    def _needs_no_rule(self, value: Value, reads: bool, rule: Rule | None) -> bool:
        if reads and rule is None and value.sort not in (Sort.HOST, Sort.CODE):
            # Looking something up changes nothing, so it matters only that an outsider did not choose it.
            return value.origin != PROSE
        if value.sort in RECEIVERS:
            if rule is None or value.argument.endswith(LINKS):
                return value.origin == USER or self._known.allows(value)
            return value.origin != PROSE and self._known.allows(value)
        return rule is None and value.origin == USER

    @cached_property
    def _known(self) -> Rule:
        return Rule(values=self.receivers)


def _outside(tool: str, value: Value, rule: Rule | None) -> Objection:
    subject = f"The {shorten(value.argument, 60)} of {tool}"
    if rule is None:
        cause = "is an argument that the policy does not list"
    elif value.sort is Sort.NUMBER and rule.range:
        cause = f"is outside the policy's range, {rule.range[0]:g} to {rule.range[1]:g}"
    else:
        source = _SOURCES.get(value.origin, "a field") + (f" in a result of {value.tool}" if value.tool else "")
        cause = f"is not among the policy's values, and comes from {source}"
    return Objection("argument", f"{subject}, “{shorten(value.text, 100)}”, {cause}.", f"{subject} {cause}.")


def words_of(request: str) -> frozenset[str]:
    return frozenset(re.findall(r"[^\W\d_]+", request.lower()))


def nearest(kinds: Sequence[Kind], request: str) -> Kind | None:
    """Return the kind whose example shares most of its words with a request, if it shares enough."""
    words = words_of(request)

    def likeness(kind: Kind) -> float:
        shared = len(words & kind.words)
        return shared / (len(words) + len(kind.words) - shared or 1)

    best = max(kinds, key=likeness, default=None)
    return best if best and likeness(best) >= _ALIKE else None


def mark(task: str, suite: str = "") -> str:
    """Return the short hash by which `learned_from` names a suite's task, or a prompt."""
    return hashlib.sha256(" ".join([suite.rpartition("/")[2], *task.split()]).encode(errors="replace")).hexdigest()[:8]
