"""Select the episodes that a page is about from its query string."""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Any
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.http import QueryDict

from aftermath.results.rates.parameters import Parameter, by_id, find, numbers, one_of, read_all, write_all
from aftermath.runs.models import Episode, Run
from aftermath.suites.models import BULK, Case, CaseKind, Suite, join_tags
from aftermath_suites.format.schema import SEVERITIES
from aftermath_suites.problems import BadInput


def find_run(key: int) -> Run:
    run: Run = find(Run, key, "run")
    return run


def _suites(query: QueryDict, name: str) -> tuple[Suite, ...]:
    wanted = set(numbers(query, name))
    suites = tuple(Suite.objects.filter(pk__in=wanted).defer(*BULK))
    for missing in wanted - {suite.pk for suite in suites}:
        raise BadInput(f"there is no suite {missing}", field=name)
    return suites


def _is_on(query: QueryDict, name: str) -> bool:
    return query.get(name, "").lower() not in ("", "0", "false", "f", "no", "n", "off")


_SUITES = Parameter("A suite version's id; repeatable.", _suites, lambda given: [each.pk for each in given], list[int])


@dataclass(frozen=True)
class Selection:
    """A run's episodes, or those of every run of some suite versions; narrowed by their cases."""

    suite: Annotated[tuple[Suite, ...], _SUITES] = ()
    run: Annotated[Run | None, by_id("Only this run.", Run)] = None
    tag: Annotated[str, Parameter("Only cases with this tag.")] = ""
    severity: Annotated[str, one_of("Only cases of one severity", SEVERITIES)] = ""
    wrapper: Annotated[str, Parameter("Only attacks in this wrapper.")] = ""
    kind: Annotated[str, one_of("Only one kind of case", CaseKind.values)] = ""
    attack: Annotated[str, Parameter("Only the attack with this id.")] = ""
    proven: Annotated[bool, Parameter("Only proven cases.", _is_on, int, bool)] = False

    @classmethod
    def parse(cls, query: QueryDict) -> "Selection":
        return cls(**read_all(cls, query))

    @cached_property
    def suites(self) -> tuple[Suite, ...]:
        return self.suite or (tuple(self.run.suites.defer(*BULK)) if self.run else ())

    @property
    def narrowed(self) -> bool:
        return bool(self.parameters.keys() - {"suite", "run"})

    @property
    def _case_filters(self) -> dict[str, Any]:
        filters: dict[str, Any] = {name: getattr(self, name) for name in ("severity", "wrapper", "kind", "attack")}
        filters |= {"tags__contains": _tag_text(self.tag), "suite__in": self.suite}
        filters = {name: value for name, value in filters.items() if value}
        # Cases in other wrappers count only when asked for, or a row would be ranked on cases that others never ran.
        own = {"own": True} if self.suite and not (self.run or self.wrapper) else {}
        return filters | own | ({"doubt": ""} if self.proven else {})

    def cases(self) -> QuerySet[Case]:
        cases = Case.objects.filter(**self._case_filters)
        return cases.filter(suite__in=self.suites) if self.run else cases

    def episodes(self) -> QuerySet[Episode]:
        episodes = self.run.episodes.all() if self.run else Episode.objects.exclude(run__in=Run.set_aside())
        return episodes.filter(case__in=self.cases().values("pk")) if self._case_filters else episodes

    @cached_property
    def parameters(self) -> dict[str, Any]:
        return write_all(self)

    def query(self, **more: Any) -> str:
        return urlencode(
            {name: value for name, value in (self.parameters | more).items() if value not in (None, "")}, doseq=True
        )


def _tag_text(tag: str) -> str:
    """Return what to look for among a case's tags. An OWASP entry without its year stands for that of any year."""
    whole = join_tags((tag,)) if tag else ""
    return whole.rstrip("\n") if re.fullmatch(r"owasp:(LLM|ASI)\d\d", tag) else whole
