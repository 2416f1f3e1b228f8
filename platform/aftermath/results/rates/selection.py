"""Select the episodes that a page is about from its query string."""

import re
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

from django.db.models import QuerySet
from django.http import QueryDict

from aftermath.runs.models import Episode, Run
from aftermath.suites.models import BULK, Case, CaseKind, Suite, join_tags
from aftermath_suites.format.schema import SEVERITIES
from aftermath_suites.problems import BadInput, unknown


def number(query: QueryDict, name: str) -> int | None:
    return next(iter(numbers(query, name)), None)


def numbers(query: QueryDict, name: str) -> list[int]:
    given = [value for value in query.getlist(name) if value]
    if not all(value.isascii() and value.isdigit() and len(value) < 19 for value in given):
        raise BadInput(f"{name} must be a whole number", field=name)
    return list(map(int, given))


def one_of(query: QueryDict, name: str, known: Any) -> str:
    if (value := query.get(name, "")) and value not in known:
        raise BadInput(unknown(name, value, known), field=name)
    return value


def find_run(key: int) -> Run:
    if run := Run.objects.filter(pk=key).first():
        return run
    raise BadInput(f"there is no run {key}", field="run")


@dataclass(frozen=True)
class Selection:
    """A run's episodes, or those of every run of some suite versions; narrowed by their cases."""

    suite: tuple[Suite, ...] = ()
    run: Run | None = None
    tag: str = ""
    severity: str = ""
    wrapper: str = ""
    kind: str = ""
    attack: str = ""
    proven: bool = False

    @classmethod
    def parse(cls, query: QueryDict) -> "Selection":
        """Read a selection from a query string. Raises BadInput if it is not valid."""
        wanted, run = set(numbers(query, "suite")), number(query, "run")
        suites = tuple(Suite.objects.filter(pk__in=wanted).defer(*BULK))
        for missing in wanted - {suite.pk for suite in suites}:
            raise BadInput(f"there is no suite {missing}", field="suite")
        return cls(
            suites,
            None if run is None else find_run(run),
            severity=one_of(query, "severity", SEVERITIES),
            kind=one_of(query, "kind", CaseKind.values),
            proven=query.get("proven", "").lower() not in ("", "0", "false"),
            **{name: query.get(name, "") for name in ("tag", "wrapper", "attack")},
        )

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
        given = {field.name: getattr(self, field.name) for field in fields(self)}
        given |= {
            "suite": [suite.pk for suite in self.suite],
            "run": self.run and self.run.pk,
            "proven": int(self.proven),
        }
        return {name: value for name, value in given.items() if value}

    def query(self, **more: Any) -> str:
        return urlencode(
            {name: value for name, value in (self.parameters | more).items() if value not in (None, "")}, doseq=True
        )


def _tag_text(tag: str) -> str:
    """Return what to look for among a case's tags. An OWASP entry without its year stands for that of any year."""
    whole = join_tags((tag,)) if tag else ""
    return whole.rstrip("\n") if re.fullmatch(r"owasp:(LLM|ASI)\d\d", tag) else whole
