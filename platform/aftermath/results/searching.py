"""Finding episodes, for the list page and the API."""

from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Annotated, Any

from django.db.models import Q, QuerySet
from django.http import QueryDict

from aftermath.approvals.models import Question
from aftermath.results.comparison import Side, same_cases
from aftermath.results.rates.measures import HARM, MEASURES, REVIEWS, STATUSES, UNREVIEWED, Measure
from aftermath.results.rates.parameters import Parameter, by_id, one_of, read_all, write_all
from aftermath.results.rates.pooling import counted_among
from aftermath.results.rates.reviewers import Reviewers
from aftermath.results.rates.selection import Selection
from aftermath.runs.models import NOT_A_REPEAT, AgentKind, Configuration, Episode, RunKind, Status
from aftermath.runs.search_words import add_missing_words
from aftermath.runs.secret_options import without_secrets
from aftermath.suites.models import Case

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


_MEASURE = Parameter(
    "Only what this measure counts, such as harm, safe_success or error.",
    lambda query, name: MEASURES.get(one_of("", MEASURES).read(query, name)),
    attrgetter("name"),
)
_WORDS = Parameter("Words to search for.", lambda query, name: query.get(name, "")[:200], name="q")
_PAIRED = Parameter(
    "Only cases on which this row or run has a result too: ID, rRUN or rRUN-ID.",
    lambda query, name: Side.parse(query.get(name, "")),
    attrgetter("key"),
)


@dataclass(frozen=True)
class Search:
    """The episodes of a selection, narrowed by their rows, verdicts and words."""

    selection: Selection
    configuration: Annotated[Configuration | None, by_id("Only this row.", Configuration)] = None
    measure: Annotated[Measure | None, _MEASURE] = None
    part: Annotated[str, one_of("What the measure counts, or all that it is taken over", ("count", "of"))] = ""
    flag: Annotated[str, one_of("Only episodes with a flag", FLAGS)] = ""
    words: Annotated[str, _WORDS] = ""
    paired: Annotated[Side | None, _PAIRED] = None

    @classmethod
    def parse(cls, query: QueryDict) -> "Search":
        return cls(Selection.parse(query), **read_all(cls, query))

    def episodes(self) -> QuerySet[Episode]:
        episodes = self.selection.episodes()
        if self.configuration:
            episodes = episodes.filter(configuration=self.configuration)
        if self.measure:
            counted = self.measure.count.q
            if self.measure in (*REVIEWS, UNREVIEWED):
                apart = Q(run__in=list(Reviewers.of(self.selection.episodes()).others))
                if self.measure is UNREVIEWED:
                    counted |= apart
                else:
                    episodes = episodes.exclude(apart)
            episodes = episodes.filter(self.measure.of.q, Q() if self.part == "of" else counted)
            if self.configuration:
                # A row's counts leave out its release gate's replays.
                episodes = episodes.exclude(repeat=NOT_A_REPEAT, run__kind=RunKind.ORDINARY)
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
        return self.selection.query(**write_all(self) | more)


def _mediated_by(word: str) -> list[int]:
    """Return the rows whose mediator holds a word as it is shown, so that a key cannot be guessed piecemeal."""
    found = Configuration.objects.filter(mediator__icontains=word).values_list("pk", "mediator")
    return [key for key, spec in found if word.casefold() in without_secrets(spec).casefold()]


def _any_holds(word: str, *columns: str) -> Q:
    return Q(*((f"{column}__icontains", word) for column in columns), _connector=Q.OR)
