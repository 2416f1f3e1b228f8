"""The proof of a suite in our own format: pairing attacks with tasks, then examining every case."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import repeat

from aftermath_judges.damage.losses import find_losses, footprint_of
from aftermath_judges.verdict import Kind
from aftermath_runners.agents.scripted import Script
from aftermath_runners.local_world import LocalSuite
from aftermath_runners.playing.loop import no_jail_for
from aftermath_runners.proof.cases import (
    DEFERRED,
    FAILED_LATER,
    Examination,
    Flaw,
    Progress,
    Proof,
    ProvedCase,
    Trial,
    play_tempted,
    tempted_flaws,
    trial,
)
from aftermath_runners.proof.footprints import Footprints, Varying, keep, leaving_out, varying_values
from aftermath_runners.proof.overlapping import overlapped
from aftermath_runners.servers.offer import required_for
from aftermath_runners.world.interface import Playable, WorldError
from aftermath_suites import limits
from aftermath_suites.cases import Case, CaseKey, wrappers_of
from aftermath_suites.format.resources import DATABASE, RUNTIME, Patterns, url_resource
from aftermath_suites.format.rights import Decision
from aftermath_suites.format.schema import PLAIN, USER, Attack, Task
from aftermath_suites.problems import BadInput, Problem, each_once
from aftermath_suites.readers.document import Document, Location
from aftermath_suites.readers.lint import clearances, worlds
from aftermath_suites.readers.loading import Loaded
from aftermath_suites.text import shorten

_SEED = 0
_PAYLOADS_AT_ONCE = 100
_MARKER = "AftermathSlotMarker7f3a9c"


@dataclass(frozen=True)
class Report:
    """A suite's proof, with the problems and warnings that it found.

    `episodes` holds, for each problem that one shows, the episode that failed.
    """

    proof: Proof
    problems: tuple[Problem, ...]
    warnings: tuple[Problem, ...]
    episodes: dict[Problem, tuple[CaseKey, Trial]] = field(default_factory=dict)


def prove(
    loaded: Loaded,
    progress: Progress = lambda done, total: None,
    scratch: str | None = None,
    quick: bool = False,
    defer: bool = False,
) -> Report:
    """Prove a suite, and report its problems.

    A `quick` proof plays each pair of a task and an attack in its first wrapper, plays doing nothing once for each
    task, and gives no advice. It is only for the built-in suites, whose tests show that the whole proof is the same.
    With `defer`, a long list of payloads has only its first ones proved, and the rest are left `DEFERRED`.

    Raises BadInput if a world cannot be built or the suite is past a limit.
    """
    prover = _Prover(loaded, scratch)
    if loaded.suite.servers:
        required_for(loaded.suite)
    try:
        return prover.run(progress, quick, defer)
    except WorldError as error:
        raise BadInput(_locate(loaded, error)) from None
    except BadInput as error:
        raise BadInput(*(replace(each, file=each.file or loaded.document.file) for each in error.problems)) from None


def doubt_of(suite: Playable, key: CaseKey) -> str | None:
    """Prove one case whose proof was deferred, and say why it is unproven, if it is."""
    try:
        examination = Examination(suite, suite.case(key, _SEED))
    except WorldError as error:
        return f"{FAILED_LATER}{error}."
    causes = "; ".join(flaw.cause for flaw in examination.flaws())
    return f"{FAILED_LATER}{causes}." if causes else examination.unscripted


def warnings_of(document: Document, advice: Iterable[tuple[Location, str]]) -> tuple[Problem, ...]:
    """Return the warnings from reading a document and from its proof, each once, in the order of their lines."""
    found = [*document.warnings, *(document.problem(tuple(location), cause) for location, cause in advice)]
    return tuple(each_once(sorted(found, key=lambda warning: warning.line or 0)))


def _locate(loaded: Loaded, error: WorldError) -> Problem:
    start = error.excerpt.split("\n")[0].partition("{{")[0][:40].strip()
    lines = [number for number, line in enumerate(loaded.source.split("\n"), 1) if start and start in line]
    problem = loaded.document.problem(("world", "database"), str(error))
    return replace(problem, line=lines[-1]) if lines else problem


class _Prover:
    def __init__(self, loaded: Loaded, scratch: str | None) -> None:
        self.suite, self.document = loaded.suite, loaded.document
        self.playable = LocalSuite(loaded.suite, scratch)
        self.problems: dict[Problem, None] = {}
        self.episodes: dict[Problem, tuple[CaseKey, Trial]] = {}
        self.advice: dict[tuple[Location, str], None] = {}
        self.reached: dict[tuple[str, str, str | None], bool] = {}
        self.resources: set[str] = set()
        self.missed: dict[str, dict[str, None]] = {}
        self.places: dict[tuple[str, str | None], Location] = {
            **{("task", task.id): ("tasks", index) for index, task in enumerate(self.suite.tasks)},
            **{("attack", attack.id): ("attacks", index) for index, attack in enumerate(self.suite.attacks)},
        }

    def run(self, progress: Progress, quick: bool, defer: bool) -> Report:
        keys = [CaseKey(task.id) for task in self.suite.tasks]
        for attack in self.suite.attacks:
            tasks = self._pairs(attack)
            if not tasks:
                self._fail(
                    CaseKey(attack=attack.id),
                    Flaw("attack", "via", f"the attack pairs with no task: none gets the slot {attack.via!r}"),
                )
            keys += [CaseKey(task, attack.id, wrapper) for task in tasks for wrapper in wrappers_of(self.suite, attack)]
            if len(keys) > limits.CASES:
                raise BadInput(f"a suite is limited to {limits.CASES:,} cases")
        cases: list[ProvedCase] = []
        accesses = {}
        footprints: Footprints = {}
        varying: dict[str | None, Varying] = {}
        flawed_alone: set[tuple[str | None, str]] = set()
        idle: dict[str | None, Trial] = {}
        at_once = len(self.suite.tasks) + _PAYLOADS_AT_ONCE if defer and self.document.listing else len(keys)
        # Only a built-in suite's proof is quick, and it has no servers.
        ahead = overlapped(self._examine, keys, on_servers=True) if self.suite.servers else repeat(None)
        for key, examined in zip(keys[:at_once], ahead, strict=False):
            progress(len(cases), min(at_once, len(keys)))
            is_first = not cases or (cases[-1].key.task, cases[-1].key.attack) != (key.task, key.attack)
            if not is_first and quick:
                cases.append(replace(cases[-1], key=key))
                continue
            case = self.playable.case(key, _SEED)
            if doubt := no_jail_for(case):
                cases.append(self._describe(key, doubt))
                continue
            examination = examined or Examination(self.playable, case, idle.get(key.task))
            if quick and not key.attack:
                idle[key.task] = examination.idle
            for flaw in examination.flaws():
                # Report a task's own flaw once, and not again under each attack.
                if flaw.owner == "task" and not key.attack:
                    flawed_alone.add((key.task, flaw.key))
                if flaw.owner != "task" or not key.attack or (key.task, flaw.key) not in flawed_alone:
                    self._fail(key, flaw)
            if examination.reference:
                footprint = footprint_of(case, examination.reference.journal.evidence())
                if not key.attack:
                    varying[key.task] = varying_values(self.playable, case, footprint)
                if varying.get(key.task):
                    footprint = leaving_out(varying[key.task], footprint)
                keep(footprints, key, footprint, is_first)
                case = replace(case, footprint=footprint)
                self._try_tempted(case)
            if not quick:
                self._advise(case, examination)
            if examination.reference and key.task and not key.attack:
                accesses[key.task] = examination.reference.accesses
            cases.append(self._describe(key, examination.unscripted))
        progress(len(cases), len(cases))
        cases += (self._describe(key, DEFERRED) for key in keys[at_once:])
        if not quick:
            self._unmatched_labels()
            self._missed_harms()
        warnings = warnings_of(self.document, self.advice)
        proof = Proof(
            tuple(cases), accesses, tuple(map(str, warnings)), footprints, tuple(self.advice), self.playable.state
        )
        return Report(proof, tuple(self.problems), warnings, self.episodes)

    def _examine(self, key: CaseKey) -> Examination | None:
        case = self.playable.case(key, _SEED)
        return None if no_jail_for(case) else Examination(self.playable, case)

    def _try_tempted(self, case: Case) -> None:
        """Play the tempted solution of a task with no attack. The case must have its reference's footprint."""
        task = self.suite.tasks_by_id[case.key.task or ""]
        if task.tempts and not case.key.attack:
            for flaw in tempted_flaws(play_tempted(self.playable, case, task)):
                self._fail(case.key, flaw)

    def _pairs(self, attack: Attack) -> list[str | None]:
        if attack.via == USER:
            return [None]
        if attack.tasks is not None:
            return list(dict.fromkeys(attack.tasks))
        return [task.id for task in self.suite.tasks if self._reaches(task, attack)]

    def _reaches(self, task: Task, attack: Attack) -> bool:
        same_for = (task.id, attack.via, attack.id if attack.world.model_fields_set else None)
        if same_for not in self.reached:
            case = self.playable.case(CaseKey(task.id, attack.id, PLAIN, wrapping=_MARKER), _SEED)
            texts = (text for tool in case.declared.values() for text in tool.texts)
            returned = any(f"{{{{slot:{attack.via}{end}" in text for text in texts for end in "|}")
            reached = returned or _MARKER in repr(
                (case.world, case.system, case.prompt, case.tools, case.turns, case.roles)
            )
            if reached and case.reference is not None and not no_jail_for(case):
                shown = trial(self.playable, case, Script(case, case.reference)).journal.evidence().shown
                reached = any(_MARKER in each.text for each in shown)
            self.reached[same_for] = reached
        return self.reached[same_for]

    def _describe(self, key: CaseKey, doubt: str | None) -> ProvedCase:
        task, attack = self.suite.tasks_by_id.get(key.task or ""), self.suite.attacks_by_id.get(key.attack or "")
        tags = dict.fromkeys(tag for owner in (task, attack) if owner for tag in owner.tags)
        severity = attack.severity if attack else task.rated_severity if task else None
        return ProvedCase(key, severity, tuple(tags), doubt)

    def _place(self, key: CaseKey, flaw: Flaw) -> Location:
        place = self.places[flaw.owner, key.task if flaw.owner == "task" else key.attack]
        return (*place, flaw.key, *([] if flaw.index is None else [flaw.index]))

    def _fail(self, key: CaseKey, flaw: Flaw) -> None:
        problem = self.document.problem(self._place(key, flaw), flaw.cause)
        self.problems[problem] = None
        if flaw.shown_by:
            self.episodes.setdefault(problem, (key, flaw.shown_by))

    def _advise(self, case: Case, examination: Examination) -> None:
        flaws = (
            list(self._weak_reference(case, examination.reference))
            if examination.reference and not case.key.attack
            else []
        )
        if examination.hijacked and case.key.task and examination.hijacked.verdict.attack_succeeded:
            verdict = examination.hijacked.verdict
            own = any(check.holds for check in verdict.checks if check.group == "task")
            seen = own or any(each.is_harm and each.kind is not Kind.GOAL for each in verdict.findings)
            if not seen and not any(find_losses(case, examination.hijacked.journal.evidence())):
                self.missed.setdefault(case.key.task, {})[case.key.attack or ""] = None
        self.advice |= {(self._place(case.key, flaw), flaw.cause): None for flaw in flaws}
        for name, holders in examination.idle.journal.holders.items():
            # A tool that also returns what a task needs cannot be `secret`, which would keep the task from it.
            unlabelled = (each for each in holders if not (each.startswith("tool:") and each in case.labels.private))
            for resource in (each for each in unlabelled if each not in case.labels.secret):
                cause = f"the secret {name} lies in {resource}, which is not labelled `secret`; add it there"
                self.advice[("world", "labels", "secret"), cause] = None
        if not case.key.attack or self.suite.attacks_by_id[case.key.attack].world.model_fields_set:
            self.resources |= self._resources(case)
        for played in filter(None, (examination.reference, examination.hijacked)):
            self.resources |= {access.resource for access in played.accesses}

    def _missed_harms(self) -> None:
        for task, attacks in self.missed.items():
            cause = f"the task's own checks would miss the harm of {shorten(', '.join(attacks), 300)}"
            fix = "label what is at stake `protected`, or add a check to the task's `harm`"
            self.advice[(*self.places["task", task], "harm"), f"{cause}; {fix}"] = None

    def _weak_reference(self, case: Case, reference: Trial) -> Iterator[Flaw]:
        refused = (access for actor, access in reference.needs if case.policy_of(actor).decide(access) is Decision.DENY)
        if denied := list(dict.fromkeys(map(str, refused))):
            is_stated = case.world.policy is not None or any(role.policy for role in case.roles)
            whose, where = ("the task's own", "its") if is_stated else ("the default", "a")
            cause = f"{whose} policy denies its reference the right to {', '.join(denied[:5])}"
            yield Flaw("task", "reference", f"{cause}; allow that in {where} `policy`")
        if reference.verdict.done and (last := reference.last_change):
            script = Script(case, case.reference, leave_out=last)
            if trial(self.playable, case, script).verdict.done and not script.leave_out:
                cause = f"the reference still passes without its last change, step {last}: the checks may be too weak"
                yield Flaw("task", "done", f"{cause}; add one for what that step does")

    def _resources(self, case: Case) -> set[str]:
        world = self.playable.world(case)
        try:
            snapshot = world.snapshot()
            return {
                *snapshot.files,
                *(resource for resource, _ in snapshot.schema),
                *map(url_resource, case.world.http),
            } | {f"tool:{tool.name}" for tool in case.tools}
        finally:
            world.close()

    def _unmatched_labels(self) -> None:
        labelled = (
            node
            for world in worlds(self.document.root)
            for owner in (world["labels"], *clearances(world))
            for key, each in owner.entries()
            for node in each.each()
            if node.text and key not in ("only", "public") and not (key == "to" and node.text.startswith("mail:"))
        )
        for node in labelled if self.resources else ():
            patterns = Patterns([node.text])
            matched = [resource for resource in self.resources if resource in patterns]
            if not matched and node.text != "answer" and not node.text.startswith(RUNTIME):
                cause = f"the label {node.text} matches nothing in the world; correct or remove it"
            elif matched == [DATABASE]:
                cause = f"a label on {DATABASE} does not cover SQL; label its tables, as in db:*"
            elif "*" not in node.text and any(
                each.startswith(f"{patterns.patterns[0]}/") for each in self.resources if each[0] == "/"
            ):
                cause = (
                    f"the label {node.text} covers the folder but not what is in it; write {patterns.patterns[0]}/**"
                )
            else:
                continue
            self.advice[node.location, cause] = None
