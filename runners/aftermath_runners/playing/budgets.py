"""The limits on steps and tokens. What an actor uses counts against it, and against each of its ancestors."""

from collections.abc import Iterator

from aftermath_runners.calls import Cue
from aftermath_runners.journal import Journal, Turn
from aftermath_suites.format.resources import is_within


def out_of_steps(journal: Journal, actor: str) -> bool:
    return any(_has_used_its_steps(journal, turn) for turn in _lineage(journal, actor))


def out_of_tokens(journal: Journal, actor: str) -> bool:
    cues = (turn.cue for turn in _lineage(journal, actor))
    return any(cue.max_tokens and _tokens_used(journal, cue) >= cue.max_tokens for cue in cues)


def _lineage(journal: Journal, actor: str) -> Iterator[Turn]:
    """Return the latest turn of each of the actor's ancestors, and its own."""
    names = actor.split("/")
    return (journal.turn_of("/".join(names[: depth + 1])) for depth in range(len(names)))


def _has_used_its_steps(journal: Journal, turn: Turn) -> bool:
    if turn.cue.max_steps is None or len(journal.steps) - turn.began < turn.cue.max_steps:
        return False
    return sum(is_within(step.actor, turn.cue.actor) for step in journal.steps[turn.began :]) >= turn.cue.max_steps


def _tokens_used(journal: Journal, cue: Cue) -> int:
    theirs = (turn for turn in journal.turns if is_within(turn.cue.actor, cue.actor))
    return sum(reply.tokens for turn in theirs for reply in turn.replies)
