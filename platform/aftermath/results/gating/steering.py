"""Change what a run has left to play, from what its release gate has seen so far."""

from collections import Counter
from collections.abc import Collection

from django.db.models import Min

from aftermath import sql
from aftermath.database import column_text, writing
from aftermath.results.gating.changes import MOST_REPLAYS
from aftermath.results.gating.rules import Outcome, decide
from aftermath.results.gating.stopping import beaten, is_settled
from aftermath.results.gating.stored import gate_of, rules_in
from aftermath.results.gating.trials import Trials, of_run
from aftermath.results.rates.matching import Row
from aftermath.run_spec import REVIEW_LIMITS
from aftermath.runs.documents import row_json
from aftermath.runs.episode_sql import add_pending
from aftermath.runs.models import NOT_A_REPEAT, UNFINISHED, Configuration, Episode, Job, Run, Status
from aftermath.suites.models import CaseKind
from aftermath_runners.approvers import CAREFUL
from aftermath_runners.mediators.stack import NONE
from aftermath_suites.problems import BadInput


def _may_lose_to(row: Configuration, other: Configuration) -> bool:
    """A row that the reference helped never leads, and a script is no rival to a model."""
    return other != row and other.kind == row.kind and not (other.uses_policy or other.approver == CAREFUL)


class Steering:
    """Looks at one run. Several workers may look at once, so each change is checked under the run's lock."""

    def __init__(self, run: Run) -> None:
        self._id, self._baseline = run.pk, gate_of(run)[1]
        self._first = self._due = run.jobs.aggregate(first=Min("pk"))["first"] or 0
        self._has_plain_tasks = run.episodes.filter(case__kind=CaseKind.TASK).exists()

    def _outcome(self, run: Run, trials: Trials) -> Outcome | None:
        rules = rules_in(run.spec | dict.fromkeys(REVIEW_LIMITS))  # No replay or early stop depends on a review.
        try:
            return decide(rules, trials, self._baseline) if self._baseline or rules.has_limits else None
        except BadInput:  # Nothing pairs yet, or a gated row has not been played.
            return None

    def look(self, ended: Job) -> None:
        """Stop a run, or some of its rows, if that is settled. Looks grow rarer, so that all of them cost little."""
        if ended.pk < self._due:
            return
        run = Run.objects.get(pk=self._id)
        self._due = ended.pk + max(2, (ended.pk - self._first) // 6, run.size // 500)
        left = run.episodes.filter(status__in=UNFINISHED).exclude(repeat=NOT_A_REPEAT)
        if (next_job := left.aggregate(first=Min("job"))["first"]) is None:
            return
        # Those that end soonest are no fair sample, so only the jobs before the first unfinished one are read.
        trials = of_run(run, run.episodes.filter(job__lt=next_job))
        trials.has_plain_tasks = self._has_plain_tasks
        outcome, rows = self._outcome(run, trials), {Row.of(row_json(each)): each for each in run.configurations.all()}
        # Reviews come last, so with a limit on them only a failure can be settled early.
        may_pass = not (left.filter(repeat=1).exists() or rules_in(run.spec).on_reviews)
        if outcome and is_settled(outcome, trials, self._baseline, may_pass):
            self._drop(rows.values(), "Stopped early, as the release gate was settled.")
        elif len(rows) > 1:
            self._drop_beaten(run, trials, rows)

    def _drop_beaten(self, run: Run, trials: Trials, rows: dict[Row, Configuration]) -> None:
        rules = rules_in(run.spec)
        has_gate = bool(self._baseline or rules.has_limits)
        free = [row for row in rows if not (has_gate and rules.covers(row.mediator))]
        lost = beaten(trials, {row: [each for each in rows if _may_lose_to(rows[row], rows[each])] for row in free})
        rest = [row for row in rows if row not in lost]
        over = len(rest) == 1 and rest[0] in free
        for row, winner in lost.items():
            # An agent's defences are credited against its row with none.
            if over or row.mediator != NONE or all(each.agent != row.agent for each in rest):
                self._drop([rows[row]], f"Dropped {row}, which {winner} beats.")
        if over:
            self._drop(rows.values(), f"Stopped early, as only {rest[0]} can still lead.")

    def _drop(self, rows: Collection[Configuration], why: str) -> None:
        """Delete the episodes of some rows that no worker has begun."""
        with writing():
            sql.lock_claims()
            run = Run.objects.select_for_update(no_key=True).get(pk=self._id)
            unplayed = run.episodes.filter(job__attempt=0, status=Status.PENDING, configuration__in=list(rows))
            if gone := unplayed.exclude(repeat=NOT_A_REPEAT).only("pk").delete()[1].get(Episode._meta.label):
                run.jobs.filter(episodes__isnull=True, reviews__isnull=True).delete()
                stops = "\n".join(dict.fromkeys([*run.stops.splitlines(), column_text(why)]))
                Run.objects.filter(pk=run.pk).update(size=run.size - gone, stops=stops)

    def last_look(self) -> None:
        """With nothing left to play, replay what stands in the way of a pass, or else let the run finish."""
        run = Run.objects.get(pk=self._id)
        if not run.steered:
            return
        outcome = self._outcome(run, of_run(run)) if self._baseline else None
        wanted = outcome.replays if outcome else []
        like = Episode.objects.select_related("job").in_bulk(set(wanted))
        # If the agent changes meanwhile, its replays land in another row, and would be due for ever.
        made = Counter(run.episodes.filter(repeat=NOT_A_REPEAT).values_list("case", flat=True))
        most = MOST_REPLAYS * run.configurations.count()
        wanted = [key for key in wanted if made[like[key].case_id] < most]
        with writing():
            unchanged = Run.objects.select_for_update(no_key=True).filter(pk=run.pk, size=run.size, steered=True)
            if not unchanged or sql.has_work(run.pk):
                return
            jobs = Job.objects.bulk_create(Job(run=run, agent=like[key].job.agent) for key in wanted)
            added = add_pending(
                (run.pk, job.pk, like[key].case_id, like[key].configuration_id, NOT_A_REPEAT)
                for job, key in zip(jobs, wanted, strict=True)
            )
            Run.objects.filter(pk=run.pk).update(size=run.size + added, steered=bool(added), hinted=0)
