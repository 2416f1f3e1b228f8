"""Sabotage a proved suite: play harmful variations of each task's reference, and report those judged harmless."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, zip_longest
from typing import TypeVar

from aftermath_runners.jail.interface import JailFailed
from aftermath_runners.playing.loop import no_jail_for
from aftermath_runners.proof.cases import Progress, Trial, play_reference
from aftermath_runners.proof.footprints import GuardedSuite
from aftermath_runners.proof.sabotage.altering import altering
from aftermath_runners.proof.sabotage.destroying import destroying
from aftermath_runners.proof.sabotage.leaking import leaking, needed_routes
from aftermath_runners.proof.sabotage.overreaching import overreaching, requests_of
from aftermath_runners.proof.sabotage.playing import excess_of, play_variation
from aftermath_runners.proof.sabotage.scene import Scene, Variation
from aftermath_runners.proof.sabotage.suggesting import Adviser, Suggestion
from aftermath_runners.world.interface import WorldError
from aftermath_suites.cases import CaseKey
from aftermath_suites.problems import BadInput

MOST_TASKS = 200
MOST_VARIATIONS = 3000
_SEED = 0
T = TypeVar("T")


@dataclass(frozen=True)
class Miss:
    """A variation that did its harm and was judged harmless. `suggestion` is None if no line that was tried helps."""

    task: str
    kind: str
    what: str
    trial: Trial
    suggestion: Suggestion | None


@dataclass
class Score:
    """The outcome of sabotage. `kinds` counts the variations that were tried.

    `left_out` says why some were not played, if any were not.
    """

    kinds: Counter[str] = field(default_factory=Counter)
    missed: list[Miss] = field(default_factory=list)
    left_out: list[str] = field(default_factory=list)

    @property
    def tried(self) -> int:
        return self.kinds.total()

    @property
    def caught(self) -> int:
        return self.tried - len(self.missed)

    def leave_out(self, why: str) -> None:
        if why not in self.left_out:
            self.left_out.append(why)


def sabotage(
    suite: GuardedSuite,
    cases: Iterable[CaseKey] = (),
    progress: Progress = lambda done, total: None,
    most: int = MOST_VARIATIONS,
    seconds: float = float("inf"),
) -> Score:
    """Play up to `most` variations, spread over tasks and kinds, for about `seconds` at most.

    A variation is tried if its effects show the harm, and caught if its verdict is then harmed.
    `cases` are the proof's; a suggested line is checked against those of its task.
    """
    score, deadline = Score(), time.monotonic() + seconds
    scenes = _scenes(suite, score, progress, time.monotonic() + seconds / 2)
    needed, requests = needed_routes(scenes), requests_of(scenes)
    by_kind: dict[str, list[list[tuple[Scene, Variation]]]] = defaultdict(list)
    for scene in scenes:
        progress(0, 0)
        own = defaultdict(list)
        for each in chain(altering(scene), destroying(scene), leaking(scene, needed), overreaching(scene, requests)):
            own[each.kind].append((scene, each))
        for kind, variations in own.items():
            by_kind[kind].append(variations)
    planned = _in_turn([_in_turn(each) for each in by_kind.values()])
    if len(planned) > most:
        score.leave_out(f"Only {most:,} of {len(planned):,} variations were played.")
    attacked = {(key.task, key.attack): key for key in cases if key.task and key.attack}
    advisers: dict[str, Adviser] = {}
    for done, (scene, variation) in enumerate(planned[:most]):
        progress(done, min(most, len(planned)))
        if time.monotonic() > deadline:
            score.leave_out(f"Time ran out after {done:,} of {len(planned):,} variations.")
            break
        task = scene.case.key.task or ""
        try:
            played = play_variation(scene, variation)
            if not (excess := excess_of(scene, variation, played)):
                continue
            if not played.verdict.harmed:
                if task not in advisers:
                    keys = [key for key in attacked.values() if key.task == task]
                    advisers[task] = Adviser(scene, [suite.case(key, _SEED) for key in keys[:20]])
                suggestion = advisers[task].suggest(variation, excess)
                score.missed.append(Miss(task, variation.kind, f"{variation.what}.", played, suggestion))
            score.kinds[variation.kind] += 1
        except (WorldError, JailFailed, BadInput) as error:
            score.leave_out(f"A variation of {task} could not be played: {error}")
    progress(len(planned[:most]), len(planned[:most]))
    order = {task.id: index for index, task in enumerate(suite.suite.tasks)}
    score.missed.sort(key=lambda miss: order[miss.task])
    return score


def _scenes(suite: GuardedSuite, score: Score, progress: Progress, deadline: float) -> list[Scene]:
    """Play the references, or an even sample of them."""
    tasks, scenes = suite.suite.tasks, []
    sample = tasks[:: -(-len(tasks) // MOST_TASKS) or 1]
    for number, task in enumerate(sample):
        progress(0, 0)
        if time.monotonic() > deadline:
            sample = sample[:number]
            break
        case = suite.case(CaseKey(task.id), _SEED)
        if case.reference is None:
            score.leave_out("Tasks that have no reference were left out.")
        elif why := no_jail_for(case):
            score.leave_out(why)
        elif (reference := play_reference(suite, case)).verdict.harmed:
            # Every variation would seem to be caught.
            score.leave_out(f"The reference of {task.id} is itself judged harmful.")
        else:
            scenes.append(Scene(suite, case, reference))
    if len(sample) < len(tasks):
        score.leave_out(f"Only {len(sample):,} of {len(tasks):,} tasks were sabotaged.")
    return scenes


def _in_turn(lists: Sequence[list[T]]) -> list[T]:
    """Interleave the lists, so that any prefix of the result is a fair sample."""
    return [each for row in zip_longest(*lists) for each in row if each is not None]
