"""Deleting runs and suites, with every copy of their content that the database holds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial

from django.apps import apps
from django.core.exceptions import PermissionDenied
from django.db import connection, transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from aftermath.accounts.models import AccountRole, User
from aftermath.attacks.models import Try
from aftermath.database import FAILURES, writing
from aftermath.imports.models import Import, Imports
from aftermath.operations import leftovers
from aftermath.results.models import Publication
from aftermath.runs.control import finish_if_done, is_being_played
from aftermath.runs.models import Configuration, Dispute, Episode, Job, Recording, Run, RunState
from aftermath.runs.reviews.models import Review
from aftermath.suites.models import Case, Suite
from aftermath_suites.problems import BadInput
from aftermath_suites.text import counted

NOT_YOURS = "Only an admin can delete what somebody else launched or uploaded."
_BATCH = 500


@dataclass(frozen=True)
class Deletion:
    """The deletion of one run, or of some versions of one suite. Nothing happens before `carry_out`."""

    run: Run | None = None
    suites: Sequence[Suite] = ()

    def __str__(self) -> str:
        return f"run {self.run.pk}" if self.run else ", ".join(map(str, self.suites))

    @property
    def _cases(self) -> QuerySet[Case]:
        """The suites' cases, and those of other suites that hold a copy of one of their wrappers."""
        return Case.objects.filter(Q(suite__in=self.suites) | self._borrows)

    @property
    def _borrows(self) -> Q:
        """Matches a case or an attacker's try whose wrapper is from one of the suites."""
        return Q(Q(pk=None), *(Q(wrapper__contains=f"@{suite.version}/") for suite in self.suites), _connector=Q.OR)

    @property
    def _episodes(self) -> QuerySet[Episode]:
        if self.run:
            return self.run.episodes.all()
        # A case's tries are one chain, so they go together.
        tries = Try.objects.filter(self._borrows)
        same_case = tries.filter(episode__run=OuterRef("run"), episode__case=OuterRef("case"))
        chains = Episode.objects.filter(Exists(same_case), run__in=tries.values("episode__run"))
        return Episode.objects.filter(Q(case__in=self._cases) | Q(pk__in=chains.values("pk")))

    @property
    def _touched(self) -> QuerySet[Run]:
        return Run.objects.filter(Q(pk=self.run.pk) if self.run else Q(pk__in=self._episodes.values("run")))

    @property
    def _whole(self) -> QuerySet[Run]:
        """The runs that would have no episode left."""
        others = Episode.objects.filter(run__in=self._touched).exclude(pk__in=self._episodes.values("pk"))
        return self._touched if self.run else self._touched.exclude(pk__in=others.values("run"))

    @property
    def _publications(self) -> QuerySet[Publication]:
        shown = Q(suites__in=self.suites) | Q(run__in=self._whole)
        return Publication.objects.filter(pk__in=Publication.objects.filter(shown).values("pk"))

    @cached_property
    def _refused(self) -> tuple[list[int], list[int]]:
        return leftovers.refused_uploads(self.suites)

    @property
    def _uploads(self) -> list[int]:
        """The uploads that stored these suites, and their uploaders' refused ones."""
        return [*Import.objects.filter(suite__in=self.suites).values_list("pk", flat=True), *self._refused[0]]

    def leftovers(self) -> list[str]:
        """Say what would stay that may hold the same text, in a sentence for each kind of thing."""
        found = []
        if names := ", ".join(map(str, leftovers.copies(self.suites))):
            found.append(f"Some of the same text stays in {names}.")
        if others := self._refused[1]:
            found.append(f"Other people's refused uploads of the same name stay ({', '.join(map(str, others))}).")
        return found

    def losses(self) -> list[str]:
        """Say what would go, in a phrase for each kind of thing."""
        whole = list(self._whole.order_by("pk").values_list("pk", flat=True))
        partly = self._touched.exclude(pk__in=whole).order_by("pk").values_list("pk", flat=True)
        counts = (
            (len(self.suites), "suite version", ""),
            (len(whole), "run", f" ({', '.join(map(str, whole))})"),
            (self._episodes.count(), "episode", " with all evidence"),
            (len(partly), "run", f" in part ({', '.join(map(str, partly))})"),
            (Recording.objects.filter(job__in=self._episodes.values("job")).count(), "imported log", ""),
            (Dispute.objects.filter(episode__in=self._episodes).count(), "dispute", ""),
            (Review.objects.filter(episode__in=self._episodes).count(), "review", ""),
            (len(self._uploads), "upload", ", stored or refused"),
            (self._publications.count(), "published leaderboard", ""),
        )
        return [counted(many, noun) + more for many, noun, more in counts if many]

    def is_allowed_to(self, user: User) -> bool:
        """An admin may delete anything. A member may delete their own runs, and their uploads if no other run goes."""
        if user.acts_as(AccountRole.ADMIN):
            return True
        # Sending a copy of somebody else's version does not make it one's own.
        uploads = Import.objects.uploads().filter(created_by=user).exclude(change="same")
        own = all(suite.uploaded and uploads.filter(suite=suite).exists() for suite in self.suites)
        return own and user.acts_as(AccountRole.MEMBER) and not self._touched.exclude(created_by=user).exists()

    def carry_out_as(self, user: User) -> tuple[list[str], list[str]]:
        """Carry it out if the user may, and say what went and what stays."""
        if not self.is_allowed_to(user):
            raise PermissionDenied(NOT_YOURS)
        return self.losses(), self.leftovers() + self.carry_out()

    def carry_out(self) -> list[str]:
        """Delete it all, and say why it is still readable on disk, if it is.

        Raises BadInput while a worker may still be writing to it.
        """
        faults: list[str] = []
        with writing():
            touched = list(self._touched.select_for_update())
            for run in (run for run in touched if run.state == RunState.RUNNING or is_being_played(run)):
                raise BadInput(f"run {run.pk} is still being played; cancel it, and let its last episodes end")
            whole = list(self._whole)
            rows = list(Configuration.objects.filter(runs__in=touched).values_list("pk", flat=True))
            self._publications.delete()
            Import.objects.filter(pk__in=self._uploads).delete()
            jobs = self._episodes.order_by().values_list("job", "reviews__job")
            _delete_jobs(list({job for pair in jobs for job in pair if job}))
            Run.objects.filter(pk__in=[run.pk for run in whole]).delete()
            self._cases.delete()
            Suite.objects.filter(pk__in=[suite.pk for suite in self.suites]).delete()
            for run in set(touched) - set(whole):
                Run.objects.filter(pk=run.pk).update(size=run.episodes.count())
                finish_if_done(run.pk)
            # A row is also left unused when its episodes move to another version of its agent.
            agents = list(Configuration.objects.filter(pk__in=rows).values_list("agent", flat=True))
            Configuration.objects.filter(agent__in=agents, runs=None, episodes=None).delete()
            transaction.on_commit(partial(_scrub, faults))
        return faults


def discard(uploads: Imports) -> int:
    """Remove for good those of these uploads that were refused, and return how many they were.

    Raises BadInput if they are gone, but still readable on disk.
    """
    faults: list[str] = []
    with writing():
        if keys := list(uploads.refused().values_list("pk", flat=True)):
            Import.objects.filter(pk__in=keys).delete()
            transaction.on_commit(partial(_scrub, faults))
    if faults:
        raise BadInput(f"it is discarded. {faults[0]}")
    return len(keys)


def _delete_jobs(jobs: list[int]) -> None:
    for start in range(0, len(jobs), _BATCH):
        batch = Job.objects.filter(pk__in=jobs[start : start + _BATCH])
        recordings = list(batch.exclude(recording=None).values_list("recording", flat=True))
        batch.delete()
        Recording.objects.filter(pk__in=recordings).only("pk").delete()


def _scrub(faults: list[str]) -> None:
    """Make deleted rows unreadable, or add to `faults` why they are not. They are deleted either way."""
    try:
        if not _rewrite():
            faults.append("It stays readable in the database's log until every process of Aftermath has stopped.")
    except FAILURES as error:
        faults.append(
            f"It may stay readable in the database's file, which could not be rewritten ({error}). That needs as much "
            "free disk as the database takes, and the next deletion tries again."
        )


def _rewrite() -> bool:
    """Rewrite the database's files, where a deleted row stays in free pages. False if SQLite's log is still in use."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            names = ("suites", "runs", "imports", "approvals", "attacks")
            held = (apps.get_app_config(name).get_models() for name in names)
            cursor.execute(f"VACUUM FULL {', '.join(model._meta.db_table for each in held for model in each)}")
            return True
        # The copy that VACUUM makes is as large as the database, so it must not be kept in memory.
        cursor.execute("PRAGMA temp_store=FILE")
        try:
            cursor.execute("VACUUM")
        finally:
            cursor.execute("PRAGMA temp_store=MEMORY")
        return not cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()[0]
