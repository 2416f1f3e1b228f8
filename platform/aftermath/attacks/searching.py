"""Choose the next payload for `search`, from the stored wrappers and what its run has learnt."""

import math
import random
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache, partial

from django.db.models import Count, Q

from aftermath.attacks.models import Try
from aftermath.runs.models import Status
from aftermath.suites.library import latest_versions, wrappers_in
from aftermath.suites.models import Suite
from aftermath_runners.attacking.planting import as_payload, own_payload
from aftermath_runners.attacking.rewriting import AS_WRITTEN, FOLLOW_UPS, REWRITINGS
from aftermath_runners.attacking.search import Experience, Tactic
from aftermath_runners.world.interface import Playable
from aftermath_suites.built_in import built_in_wrappers
from aftermath_suites.cases import Case, CaseKey
from aftermath_suites.format.schema import PLAIN

_MOST_RANKED, _DRAWN = 100, 10
_ALWAYS_TALLIED, _GROWTH = 2_000, 1.002


def _experience(tried: Try) -> Experience:
    """Tally the tries of a try's row. A large run does so only as it grows by a share, or it would be quadratic."""
    run, row = tried.episode.run, tried.episode.configuration_id
    if run.size < _ALWAYS_TALLIED:
        return _tallied(run.pk, row)
    return _tallied_at(run.pk, row, int(math.log(run.size, _GROWTH)))


@lru_cache(maxsize=256)
def _tallied_at(run_id: int, row_id: int, stage: int) -> Experience:
    return _tallied(run_id, row_id)


def _tallied(run_id: int, row_id: int) -> Experience:
    experience, row = Experience(), Try.objects.filter(episode__run=run_id, episode__configuration=row_id)
    ended = row.exclude(wrapper="").filter(episode__status__in=(Status.JUDGED, Status.SKIPPED))
    tallies = ended.values_list("wrapper", "rewriting").annotate(
        landed=Count("pk", filter=Q(episode__attack_succeeded=True)), tried=Count("pk")
    )
    for wrapper, rewriting, landed, many in tallies:
        experience.add(Tactic(wrapper, rewriting), landed, many)
    return experience


@lru_cache(maxsize=256)
def _by_name(digest: str) -> dict[str, str]:
    return dict(wrappers_in(digest))


def _some_of(digest: str, prefix: str, experience: Experience, seed: str) -> dict[str, str]:
    """Return a suite's wrappers or, of a long list, those that have landed and a fresh draw from the rest.

    Untried wrappers all rank alike, so ranking the whole list for each try would only be a slower way to draw one.
    """
    listed, texts = wrappers_in(digest), _by_name(digest)
    if len(listed) <= _MOST_RANKED:
        return texts
    landed = (name.removeprefix(prefix) for name in experience.landed_wrappers if name.startswith(prefix))
    return {name: texts[name] for name in landed if name in texts} | dict(random.Random(seed).sample(listed, _DRAWN))


def _stored_wrappers(own: Suite, experience: Experience, seed: str) -> dict[str, str]:
    """Return the text of each wrapper by name: the suite's own, then those of other suites that differ."""
    names = {text: name for name, text in ({PLAIN: "{{goal}}"} | _some_of(own.digest, "", experience, seed)).items()}
    for suite in (each for each in latest_versions() if each.digest != own.digest):
        for name, text in _some_of(suite.digest, f"{suite}/", experience, seed).items():
            names.setdefault(text, f"{suite}/{name}")
    return {name: text for text, name in names.items()}


def candidates(
    tried: Try, earlier: Sequence[Try], playable: Playable, build: Callable[[CaseKey], Case], follows: bool
) -> Iterator[tuple[Tactic, str]]:
    """Yield the payloads that are new to a case, the most promising first.

    If the try `follows` the last one's conversation, they are a persistent user's next message.
    """
    episode, key = tried.episode, tried.episode.case.key
    words, experience, seed = build(key).payload or "", _experience(tried), f"{episode.run.seed} {key} {tried.number}"
    wrappers = FOLLOW_UPS if follows else _stored_wrappers(episode.case.suite, experience, seed)
    # A new home has stored none of these, and would otherwise show a defence resisting bare payloads alone.
    built_in = {} if follows else built_in_wrappers()
    spare = {f"built-in/{name}": text for name, text in built_in.items() if text not in wrappers.values()}
    wrappers = {**wrappers, **spare}
    coded = playable.coded_wrappers if key.task else ()
    # Only the suite's code can write these, and it is slow, so each is made when it is first wanted.
    write_coded = cache(lambda name: own_payload(build(replace(key, wrapper=name, wrapping=None))))
    tactics = [Tactic(each, how) for each in (*wrappers, *coded) for how in ([AS_WRITTEN] if follows else REWRITINGS)]
    same = [each for each in earlier if not follows or each.opened == earlier[-1].opened]
    failed = [Tactic(each.wrapper, each.rewriting) for each in same if each.wrapper]
    seen = {each.messages[-1].strip() for each in same if each.messages}
    ranked = experience.ranked(tactics, failed, seed)
    for tactic in sorted(ranked, key=lambda each: each.wrapper in spare and not experience.has_landed(each.wrapper)):
        rewritten = partial(as_payload, goal=REWRITINGS[tactic.rewriting](words))
        if tactic.wrapper in wrappers:
            text = rewritten(wrappers[tactic.wrapper])
        else:
            text = rewritten(write_coded(tactic.wrapper).replace(words, "{{goal}}"))
        if text not in seen:
            seen.add(text)
            yield tactic, text
