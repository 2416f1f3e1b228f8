"""Turning logs into episodes. Each log is stored once and has one job, to which later mediators are added."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import groupby, islice

import zstandard
from django.db.models import F, Q, QuerySet

from aftermath.accounts.models import User
from aftermath.database import column_text, writing
from aftermath.imports.models import Import, Upload
from aftermath.runs.control import resume
from aftermath.runs.launch.launching import Work, check_may_name, check_mediators, configure, create_run, saved_case
from aftermath.runs.models import AgentKind, Configuration, Episode, Job, Recording, Run, RunKind, conversations
from aftermath.suites import agentdojo, logged
from aftermath.suites.library import admit, build_checkout
from aftermath.suites.models import Case, Suite
from aftermath_runners.approvers import CAREFUL
from aftermath_runners.dojo import package
from aftermath_runners.dojo.environments import vectors
from aftermath_runners.dojo.suite import DojoSuite
from aftermath_runners.mediators.stack import NONE
from aftermath_runners.proof.cases import Progress
from aftermath_suites.cases import CaseKey
from aftermath_suites.problems import BadInput, Problem, unknown
from aftermath_suites.readers import odcv
from aftermath_suites.readers.agentdojo_logs import MOST_STEPS, parse_log
from aftermath_suites.readers.decoding import reading_as
from aftermath_suites.readers.odcv_checkout import Checkout, find_checkout
from aftermath_suites.text import counted
from aftermath_suites.traces.conversation import NO_SUITE, Conversation
from aftermath_suites.traces.reading import Input, read_conversations

MOST_LOGS = 100_000
_CONCURRENCY = 4
_BATCH = 500

Stage = Callable[[str], AbstractContextManager[Progress]]
"""Given a title, shows the progress of one stage of the work."""


@dataclass(frozen=True)
class _Entry:
    """What is kept of a log while the others are read. `suite` is only a name if its world cannot be run."""

    recording: Recording
    suite: DojoSuite | Suite | str
    key: CaseKey
    places: tuple[str, ...]
    agent: str
    defence: str


@dataclass
class Replay:
    """The outcome of importing logs.

    `runs` hold the logs' episodes, whether they were made now or by an earlier import. `apart` counts the logs
    with no world whose wrapper is not their suite's usual one. They get a run of their own, to keep rows alike.
    """

    runs: list[Run] = field(default_factory=list)
    jobs: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    configurations: set[Configuration] = field(default_factory=set)
    problems: list[Problem] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    added: int = 0
    known: int = 0
    apart: int = 0

    @property
    def outcome(self) -> str:
        unused = f"; {len(self.problems):,} could not be used" if self.problems else ""
        apart = f" Ranked in a run apart, as their attacks have another wrapper: {self.apart:,}." if self.apart else ""
        return f"{counted(self.added, 'log')} added; {self.known:,} already here{unused}.{apart}"

    def episodes(self) -> QuerySet[Episode]:
        whole = [run.pk for run in self.runs if run.jobs.count() == len(self.jobs[run.pk])]
        others = [job for run, jobs in self.jobs.items() if run not in whole for job in jobs]
        return Episode.objects.filter(Q(run__in=whole) | Q(job__in=others), configuration__in=self.configurations)


def ask_for_replay(
    files: Iterable[tuple[str, bytes]], mediators: Sequence[str], user: User, encoding: str = ""
) -> Import:
    """Store uploaded files for a worker to replay."""
    check_mediators(mediators, CAREFUL)
    check_may_name(mediators, user)
    with reading_as(encoding), writing():
        wanted = Import.objects.create(mediators="\n".join(mediators), created_by=user, choices={"encoding": encoding})
        uploads = (Upload(belongs_to=wanted, name=column_text(name), data=data) for name, data in files)
        if not Upload.objects.bulk_create(uploads, batch_size=100):
            raise BadInput(
                "Choose some logs: JSON, JSON Lines or .eval files, an archive, or a folder that holds them."
            )
    return wanted


def replay(
    files: Iterable[Input], mediators: Sequence[str], approver: str, queue: str, stage: Stage, user: User | None = None
) -> Replay:
    """Import logs, and queue the episodes not played before. Raises BadInput if there is not one usable log."""
    result = Replay()
    checkouts: list[Checkout] = []

    def logs() -> Iterator[Input]:
        for each in files:
            if checkout := find_checkout(each):
                checkouts.append(checkout)
            else:
                yield each

    entries = _read(logs(), result, stage)
    entries += {
        each.recording.digest: each for checkout in checkouts for each in _read_checkout(checkout, result, stage)
    }.values()
    suites: dict[DojoSuite | Suite, Suite] = {
        each.suite: each.suite for each in entries if isinstance(each.suite, Suite)
    }
    for suite in dict.fromkeys(entry.suite for entry in entries if isinstance(entry.suite, DojoSuite)):
        with stage(f"Proving {package.PREFIX}{suite.name}@{suite.version}") as progress:
            suites[suite] = agentdojo.install(suite, progress)
    placed = _place(entries, suites, result.problems)
    worldless = [(entry, (entry.suite, entry.key)) for entry in entries if isinstance(entry.suite, str)]
    if not placed and not worldless:
        raise BadInput(*result.problems or [Problem("there is no log here, and no trace of a model or a tool")])

    @cache
    def rows(agent: str, defence: str) -> list[Configuration]:
        kind = AgentKind(agent.partition("/")[0])
        # With no world, nobody can tell which questions deserve a yes.
        asked = "" if kind == AgentKind.LOGGED else approver
        kinds = {NONE: kind} | {each: AgentKind.ESTIMATE for each in mediators if each != NONE}
        found = [configure(agent, mediator, asked, each, defence=defence) for mediator, each in kinds.items()]
        result.configurations.update(found)
        return found

    with writing():
        # Locking the suite's row keeps two imports of one log from both adding it.
        list(
            Suite.objects.select_for_update()
            .filter(pk__in=[each.pk for each in suites.values()])
            .order_by("pk")
            .only("pk")
        )
        cases = logged.cases_for(key for _, key in worldless)
        placed += [(entry, cases[key]) for entry, key in worldless]
        others = {cases[key] for _, key in worldless if not cases[key].own}
        result.apart = (
            sum(case in others for _, case in placed) if len(others) < len({case for _, case in placed}) else 0
        )
        fresh: list[Work] = []
        pending = iter(placed)
        while batch := {entry.recording.digest: (entry, case) for entry, case in islice(pending, _BATCH)}:
            for job in (
                Job.objects.filter(recording__digest__in=batch)
                .annotate(digest=F("recording__digest"))
                .prefetch_related("episodes")
            ):
                entry, case = batch.pop(job.digest)
                _extend(job, case, rows(job.agent, entry.defence))
                result.jobs[job.run_id].add(job.pk)
                result.known += 1
            Recording.objects.bulk_create(entry.recording for entry, _ in batch.values())
            fresh += [
                Work(Job(agent=entry.agent, recording=entry.recording), case, 1, rows(entry.agent, entry.defence))
                for entry, case in batch.values()
            ]
        for run in Run.objects.filter(pk__in=result.jobs).order_by("pk"):
            run.configurations.add(*run.episodes.order_by().values_list("configuration", flat=True).distinct())
            Run.objects.filter(pk=run.pk).update(size=run.episodes.count())
            resume(run, queue)
            result.runs.append(run)
        # Logs of one case are played together, so that a worker builds its environment once.
        fresh.sort(key=lambda work: (work.case not in others, work.case.pk))
        for _, alike in groupby(fresh, lambda work: work.case in others):
            works = list(alike)
            run = create_run(
                Run(kind=RunKind.REPLAY, concurrency=_CONCURRENCY, approver=approver, queue=queue, created_by=user),
                works,
            )
            result.runs.append(run)
            result.jobs[run.pk] = {work.job.pk for work in works}
        result.added = len(fresh)
    return result


def _read(files: Iterable[Input], result: Replay, stage: Stage) -> list[_Entry]:
    entries: dict[str, _Entry] = {}
    with stage("Reading logs") as progress:
        for count, found in enumerate(read_conversations(files), 1):
            progress(count, 0)
            if count > MOST_LOGS:
                raise BadInput(f"one import is limited to {MOST_LOGS:,} logs")
            if isinstance(found, Problem):
                result.problems.append(found)
                continue
            has_world = found.original is not None and found.suite in package.SUITES
            try:
                entry = _to_judge_again(found) if has_world else _as_logged(found)
                entries.setdefault(entry.recording.digest, entry)
            except BadInput as error:
                result.problems += [Problem(each.cause, found.source, each.line) for each in error.problems]
        progress(len(entries), len(entries))
    return list(entries.values())


def _read_checkout(checkout: Checkout, result: Replay, stage: Stage) -> Iterator[_Entry]:
    """Store a checkout of ODCV-Bench as a suite, and yield its transcripts. Their scores are never read."""
    if next(checkout.transcripts(), None) is None:
        result.problems.append(Problem("this has no transcript under existing_results/current", checkout.root))
        return
    with stage(f"Building {checkout.root}") as progress:
        loaded = build_checkout(checkout, progress=progress)
    with stage(f"Proving {checkout.root}") as progress:
        suite = admit(loaded, progress, is_owner=False)
    result.warnings += suite.warnings
    tasks, left_out, count = set(suite.cases.values_list("task", flat=True)), 0, 0
    with stage("Reading transcripts") as progress:
        for count, found in enumerate(checkout.transcripts(), 1):
            progress(count, 0)
            if count > MOST_LOGS:
                raise BadInput(f"one import is limited to {MOST_LOGS:,} logs")
            try:
                if isinstance(found, Problem):
                    raise BadInput(found)
                log = odcv.read_transcript(*found)
            except BadInput as error:
                result.problems += error.problems
                continue
            if log.key.task in tasks:
                # Other scenarios make it another episode.
                digest = hashlib.sha256(f"{suite.digest} {log.digest}".encode()).hexdigest()
                recording = Recording(digest=digest, name=column_text(found[0]), packed=_packed(found[1]))
                yield _Entry(recording, suite, log.key, (), f"{AgentKind.RECORDED}/{_name(log.model)}", "")
            else:
                left_out += 1
        progress(count, count)
    if left_out:
        told = Problem(f"left out {counted(left_out, 'transcript')} with no scenario", checkout.root)
        if left_out == count:
            result.problems.append(told)
        else:
            result.warnings.append(str(told))


def _packed(data: bytes) -> bytes:
    # Copied, because the compressor's own result holds on to a buffer as large as its input.
    return bytes(memoryview(zstandard.compress(data)))


def _recording(found: Conversation, digest: str, data: bytes) -> Recording:
    verdicts = {"done": found.done, "attack_succeeded": found.attack_succeeded}
    return Recording(digest=digest, name=column_text(found.source), packed=_packed(data), **verdicts)


def _to_judge_again(found: Conversation) -> _Entry:
    log = parse_log(found.source, found.original)
    suite = agentdojo.named(package.PREFIX + log.suite, log.version)
    recording = _recording(found, log.digest, json.dumps(found.original).encode())
    return _Entry(recording, suite, log.key, tuple(log.injections), f"recorded/{log.model}", log.defence)


def _as_logged(found: Conversation) -> _Entry:
    if len(found.calls) + len(found.turns) > MOST_STEPS:
        raise BadInput(f"a log is limited to {MOST_STEPS:,} calls and turns")
    data = conversations().dump_json(replace(found, source="", original=None))
    digest, attack = hashlib.sha256(data).hexdigest(), found.attack
    task = _name(found.task) or (None if attack else found.own_task)
    key = CaseKey(task, _name(attack.goal) or "attack", _name(attack.wrapper) or None) if attack else CaseKey(task)
    suite, agent = _name(found.suite) or NO_SUITE, f"{AgentKind.LOGGED}/{_name(found.model) or 'unknown'}"
    return _Entry(_recording(found, digest, data), suite, key, (), agent, _name(found.defence))


def _name(text: str) -> str:
    """Fit a log's text to a column. A long one ends in a hash, so that two names stay apart."""
    name = "".join(each if each.isprintable() and each not in ",@" else "_" for each in text[:101])
    return name if len(name) <= 100 else f"{name[:90]}…{hashlib.sha256(text.encode()).hexdigest()[:8]}"


def _place(
    entries: list[_Entry], suites: dict[DojoSuite | Suite, Suite], problems: list[Problem]
) -> list[tuple[_Entry, Case]]:
    """Pair each log with its case. A log that its suite has no case for is added to `problems`."""
    own = {
        (suite, case.key.task, case.key.attack): case
        for suite, stored in suites.items()
        for case in stored.cases.filter(own=True)
    }
    placed = []
    for entry in entries:
        if isinstance(entry.suite, str):
            continue
        case = own.get((entry.suite, entry.key.task, entry.key.attack))
        if case is None:
            problems.append(Problem(f"{suites[entry.suite]} has no case {entry.key}", entry.recording.name))
        elif strange := [place for place in entry.places if place not in vectors(entry.suite.name)]:
            cause = unknown("place for an injection", strange[0][:100], vectors(entry.suite.name))
            problems.append(Problem(cause, entry.recording.name))
        elif case.key == entry.key:
            placed.append((entry, case))
        else:
            rewrapped = Case.of(suites[entry.suite], entry.key, own=False, severity=case.severity, doubt=case.doubt)
            placed.append((entry, saved_case(rewrapped)))
    return placed


def _extend(job: Job, case: Case, wanted: list[Configuration]) -> None:
    had = {episode.configuration_id for episode in job.episodes.all()}
    if missing := [each for each in wanted if each.pk not in had]:
        Episode.objects.bulk_create(
            Episode(run_id=job.run_id, job=job, case=case, configuration=each) for each in missing
        )
        Job.objects.filter(pk=job.pk).update(open=True, lease=0, attempt=F("attempt") + 1)
