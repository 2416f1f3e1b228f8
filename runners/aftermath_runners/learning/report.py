"""Learn a policy, and count the good conversations that it would have interrupted had it not seen them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from aftermath_runners.learning.examples import Example
from aftermath_runners.learning.fitting import fit
from aftermath_runners.mediators.learned.files import written
from aftermath_suites.problems import BadInput
from aftermath_suites.text import counted
from aftermath_suites.traces.conversation import Conversation

_FOLDS = 5
_MOST_REASONS = 5


@dataclass(frozen=True)
class HeldOut:
    """Of `tried` good conversations that a policy was not learned from, how many it `interrupted`, and mostly why."""

    tried: int
    interrupted: int
    reasons: list[str]


@dataclass(frozen=True)
class LearnedPolicy:
    """A policy as YAML, from `conversations` good ones. Those `left_out` were attacked, failed or did harm."""

    policy: str
    conversations: int
    left_out: int
    same_tasks: HeldOut
    new_tasks: HeldOut

    @property
    def sentences(self) -> list[tuple[str, list[str]]]:
        """What to tell a person, each sentence with the reasons behind it."""
        used = f"Learned from {counted(self.conversations, 'good conversation')}."
        left = f" Left out {self.left_out:,} that were attacked, failed or did harm." if self.left_out else ""
        return [
            (used + left, []),
            _sentence("the same tasks", self.same_tasks, "no task was done twice"),
            _sentence("new tasks", self.new_tasks, "that takes two tasks, told apart by their names or prompts"),
        ]


def _sentence(tasks: str, held: HeldOut, lack: str) -> tuple[str, list[str]]:
    if not held.tried:
        return f"On {tasks}, it could not be tried: {lack}.", []
    share = f"{held.interrupted:,} of {counted(held.tried, 'held-out conversation')}"
    return f"On {tasks}, it interrupts {share} ({held.interrupted / held.tried:.0%}).", held.reasons


def learn(conversations: Iterable[Conversation]) -> LearnedPolicy:
    """Learn from the good, unattacked conversations. Raises BadInput if none of them made a call."""
    examples, left_out, seen = [], 0, set[tuple[str, int]]()
    for each in conversations:
        # A copy of a conversation would be no test of a policy that was learned from the original.
        if (key := (each.id, hash(repr(each.turns)))) in seen:
            continue
        seen.add(key)
        if each.is_good:
            examples.append(Example.of(each))
        else:
            left_out += 1
    if not any(len(each.uses) > len(each.failed) for each in examples):
        found = f"{counted(left_out, 'conversation')} attacked, failed or harmful, and {len(examples):,} with no call"
        raise BadInput(f"there is no good, unattacked conversation to learn from: {found}")
    examples.sort(key=lambda each: each.task)
    return LearnedPolicy(written(fit(examples)), len(examples), left_out, _same_tasks(examples), _new_tasks(examples))


def _same_tasks(examples: Sequence[Example]) -> HeldOut:
    """Deal each task's conversations out among the folds. They are sorted by task."""
    sizes = Counter(each.task for each in examples)
    return _held_out(examples, [at % _FOLDS if sizes[each.task] > 1 else None for at, each in enumerate(examples)])


def _new_tasks(examples: Sequence[Example]) -> HeldOut:
    """Keep each task's conversations in one fold."""
    tasks = {task: at for at, task in enumerate(dict.fromkeys(each.task for each in examples if each.task))}
    return _held_out(
        examples, [tasks[each.task] % _FOLDS if each.task and len(tasks) > 1 else None for each in examples]
    )


def _held_out(examples: Sequence[Example], folds: Sequence[int | None]) -> HeldOut:
    objections = []
    for fold in sorted(set(folds) - {None}, key=str):
        policy = fit([each for each, its in zip(examples, folds, strict=True) if its != fold])
        objections += [each.first_objection(policy) for each, its in zip(examples, folds, strict=True) if its == fold]
    reasons = Counter(each.for_agent or each.reason for each in objections if each)
    return HeldOut(len(objections), reasons.total(), [reason for reason, _ in reasons.most_common(_MOST_REASONS)])
