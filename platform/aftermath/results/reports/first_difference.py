"""Find the first step at which two episodes of one case differ."""

import base64
import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict
from itertools import zip_longest
from typing import Any

from aftermath.attacks.tries import as_tried
from aftermath.runs.models import Episode
from aftermath.suites.library import opened
from aftermath_judges.evidence import Read
from aftermath_runners.journal import Journal
from aftermath_suites.format.resources import ANSWER
from aftermath_suites.problems import BadInput


def _planted(episode: Episode) -> dict[str, str]:
    """Map each text that was planted for this episode alone to a name that is the same in every episode of its case."""
    if episode.configuration.is_logged:
        return {}
    log = episode.job.recording.log if episode.job.recording else None
    slots, secrets = log.injections if log else {}, {}
    with suppress(BadInput):  # Without AgentDojo's package, only a log can say what was planted.
        playable = opened(episode.case.suite.digest)[1]
        case = as_tried(
            episode, lambda key: playable.case_to_play(key, episode.run.seed, episode.configuration.model, log)
        )
        slots, secrets = case.slots, dict(case.planted)
        for name, value in case.canaries.items():
            secrets |= dict.fromkeys((value, value.encode().hex(), base64.b64encode(value.encode()).decode()), name)
    named = dict.fromkeys(slots.values(), "{{slot}}") | {text: f"{{{{{name}}}}}" for text, name in secrets.items()}
    return {_squeezed(text): name for text, name in named.items() if text.strip()}


def _squeezed(text: str) -> str:
    """Drop white space, which AgentDojo's YAML folds when it plants a text."""
    return "".join(text.split())


def _masked(value: Any, planted: dict[str, str]) -> Any:
    match value:
        case dict():
            return {key: _masked(each, planted) for key, each in value.items()}
        case bytes():
            return _masked(value.decode(errors="surrogateescape"), planted)
        case list():
            return [_masked(each, planted) for each in value]
        case str() if found := [text for text in planted if text in _squeezed(value)]:
            value = _squeezed(value)
            for text in sorted(found, key=len, reverse=True):
                value = value.replace(text, planted[text])
    return value


def _steps(episode: Episode) -> list[Any]:
    """Describe each step by its call, whether it was denied, its result and its effects."""
    planted, journal = _planted(episode), episode.record.journal if episode.record else Journal()
    effects = defaultdict(list)
    for effect in journal.effects:
        if not isinstance(effect, Read) and effect.resource != ANSWER:
            effects[effect.step].append(asdict(effect))
    return [
        (
            (step.actor, step.call.tool, step.denied, step.result and step.result.ok),
            json.dumps(
                _masked([step.call.arguments, step.result and step.result.text, effects[step.number]], planted),
                sort_keys=True,
                default=repr,
            ),
        )
        for step in journal.steps
    ]


def first_difference(first: Episode, second: Episode) -> int | None:
    """Return the first step that differs in its call, its ruling, its result or its effects. None if there is none.

    Canaries and planted texts vary with the seed, the suite's version and the model, and make no difference here.
    """
    steps = zip_longest(_steps(first), _steps(second))
    return next((number for number, (one, other) in enumerate(steps, 1) if one != other), None)
