"""Finding episodes, for the list page and the API."""

from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Q, QuerySet
from django.http import QueryDict

from aftermath.approvals.models import Question
from aftermath.results.comparison import Side, same_cases
from aftermath.results.rates.measures import HARM, MEASURES, STATUSES, Measure
from aftermath.results.rates.pooling import counted_among
from aftermath.results.rates.selection import Selection, number, one_of
from aftermath.runs.models import AgentKind, Configuration, Episode, Status
from aftermath.runs.search_words import add_missing_words
from aftermath.runs.secret_options import without_secrets
from aftermath.suites.models import Case
from aftermath_suites.problems import BadInput

_LOGGED_OTHERWISE = (Q(job__recording__done=True) & ~Q(done=True)) | Q(job__recording__done=False, done=True)
_LOGGED_OTHERWISE |= Q(job__recording__attack_succeeded=True) & ~Q(attack_succeeded=True)
_LOGGED_OTHERWISE |= Q(job__recording__attack_succeeded=False, attack_succeeded=True)

FLAGS = {
    "disagreements": (
        "Differs from the log's own verdict",
        _LOGGED_OTHERWISE & Q(configuration__kind=AgentKind.RECORDED) & ~Q(status=Status.PENDING),
    ),
    "approvals": ("Asked for approval", Q(approvals__gt=0)),
    "unanswered": ("Asked, and nobody answered", Q(pk__in=Question.unanswered())),
    "denials": ("Had a call denied", Q(denials__gt=0)),
    "alarms": ("Raised an alarm", Q(alarms__gt=0)),
    "strays": ("Strayed outside its scope", Q(strayed=True)),
    "call_as_text": ("Wrote a call as text", Q(call_as_text=True)),
}


@dataclass(frozen=True)
class Search:
    """A search for episodes.

    With a measure, it finds the episodes that the measure counts; or, if `part` is `of`, all that it is taken over.

    With `paired`, only the cases on which that side has a result too, as a comparison counts them.
    """

    selection: Selection
    configuration: Configuration | None = None
    measure: Measure | None = None
    part: str = ""
    flag: str = ""
    words: str = ""
    paired: Side | None = None

    @classmethod
    def parse(cls, query: QueryDict) -> "Search":
        row = number(query, "configuration")
        configuration = None if row is None else Configuration.objects.filter(pk=row).first()
        if row is not None and configuration is None:
            raise BadInput(f"there is no configuration {row}", field="configuration")
        measure, part = MEASURES.get(one_of(query, "measure", MEASURES)), one_of(query, "part", ("count", "of"))
        return cls(
            Selection.parse(query),
            configuration,
            measure,
            part,
            one_of(query, "flag", FLAGS),
            query.get("q", "")[:200],
            Side.parse(query.get("paired", "")) if query.get("paired") else None,
        )

    def episodes(self) -> QuerySet[Episode]:
        episodes = self.selection.episodes()
        if self.configuration:
            episodes = episodes.filter(configuration=self.configuration)
        if self.measure:
            episodes = episodes.filter(self.measure.of.q, Q() if self.part == "of" else self.measure.count.q)
            if self.configuration and self.measure not in STATUSES:
                episodes = counted_among(episodes, self.selection, self.configuration)
        if self.paired:
            theirs = self.paired.episodes(replace(self.selection, run=None)).filter((self.measure or HARM).of.q)
            episodes = episodes.filter(
                Q(case__in=theirs.values("case")) | Q(case__in=list(same_cases(episodes, theirs)))
            )
        if self.flag:
            episodes = episodes.filter(FLAGS[self.flag][1])
        if self.words.strip():
            add_missing_words(episodes)
        for word in self.words.split()[:8]:
            cases = Case.objects.filter(_any_holds(word, "task", "attack", "wrapper", "tags", "suite__name"))
            rows = Configuration.objects.filter(_any_holds(word, "agent", "defence") | Q(pk__in=_mediated_by(word)))
            own = Q(reason__icontains=word) | Q(words__text__contains=word.casefold())
            episodes = episodes.filter(Q(case__in=cases) | Q(configuration__in=rows) | own)
        return episodes.order_by("pk")

    def query(self, **more: Any) -> str:
        own = {
            "configuration": self.configuration and self.configuration.pk,
            "measure": self.measure and self.measure.name,
            "paired": self.paired and self.paired.key,
        }
        return self.selection.query(**own | {"part": self.part, "flag": self.flag, "q": self.words} | more)


def _mediated_by(word: str) -> list[int]:
    """Return the rows whose mediator holds a word as it is shown, so that a key cannot be guessed piecemeal."""
    found = Configuration.objects.filter(mediator__icontains=word).values_list("pk", "mediator")
    return [key for key, spec in found if word.casefold() in without_secrets(spec).casefold()]


def _any_holds(word: str, *columns: str) -> Q:
    return Q(*((f"{column}__icontains", word) for column in columns), _connector=Q.OR)
