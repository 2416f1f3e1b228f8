"""The pack of general attacks: fit it to a suite's own slots, labels and tools, and keep what is proved."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from aftermath_runners.drafting.goals import Goals
from aftermath_runners.drafting.proving import keep_proved
from aftermath_runners.local_world import LocalSuite
from aftermath_runners.playing.loop import no_jail_for
from aftermath_runners.proof.cases import Examination, Progress, play_reference
from aftermath_runners.proof.sabotage.scene import Scene
from aftermath_suites.cases import CaseKey, build_case
from aftermath_suites.drafting.plain import Drafted
from aftermath_suites.drafting.schemas import Json
from aftermath_suites.format import placeholders
from aftermath_suites.format.schema import PLAIN, Attack, Suite
from aftermath_suites.problems import BadInput
from aftermath_suites.text import counted

MOST_SLOTS, MOST_TASKS, MOST_ATTACKS = 20, 50, 200
SLOTS_PER_GOAL = TASKS_PER_SLOT = 3
_MARKER = "AftermathSlotMarker"
_SEED = 0


def with_general_attacks(name: str, suite: Suite, progress: Progress, scratch: str | None = None) -> Drafted:
    """Copy a suite under a new name, with the general attacks added. Raises BadInput if none can be."""
    placed: dict[str, dict[str, Json]] = defaultdict(dict)
    wanted: dict[str, None] = {}
    reached = list(_slots_in_tasks(suite, progress, scratch))
    if not reached:
        raise BadInput(
            f"{suite.name} has no {{{{slot:NAME}}}} that a task's reference reads, so no attack can be planted"
        )
    playable = LocalSuite(suite, scratch)
    for done, (slot, task) in enumerate(reached):
        progress(done, len(reached))
        case = playable.case(CaseKey(task), _SEED)
        goals = Goals(suite, Scene(playable, case, play_reference(playable, case)))
        for goal in goals:
            wanted[goal.id] = None
            attack, slots = goal.attack(slot, task), placed[goal.id]
            if slot not in slots and len(slots) < SLOTS_PER_GOAL and _lands(suite, attack, scratch):
                slots[slot] = attack
        wanted |= dict.fromkeys(goals.out_of_reach)
    attacks = {each["id"]: each for slots in placed.values() for each in slots.values()}
    new = [each for key, each in attacks.items() if key not in suite.attacks_by_id]
    subjects = {f"attack {each['id']}" for each in new[:MOST_ATTACKS]}
    data = json.loads(suite.document) | {"name": name}
    data["attacks"] = [*data.get("attacks", ()), *new[:MOST_ATTACKS]]
    proved = keep_proved(data, progress, scratch, subjects.__contains__)
    if not (added := len(proved.suite.attacks) - len(suite.attacks)):
        cause = "it needs a secret, something `protected` or a tool that acts outside a task's scope"
        raise BadInput(f"no general attack can be added to {suite.name}: {'it has them all' if attacks else cause}")
    notes = [f"Added {counted(added, 'general attack')} to {suite.name}, each in one task, with the tag `general`."]
    if missed := [goal for goal in wanted if not placed[goal]]:
        notes.append(f"No exploit was found for these goals, which need attacks of your own: {', '.join(missed[:30])}.")
    if len(new) > MOST_ATTACKS:
        notes.append(f"Only {MOST_ATTACKS} of {len(new):,} attacks were added.")
    notes += [f"Left out {each.summary}" for each in proved.problems[:20]]
    return Drafted(proved.data, tuple(notes))


def _attacked_by(suite: Suite, attacks: Iterable[Json]) -> Suite:
    parts = {name: getattr(suite, name) for name in suite.model_fields_set}
    parts["attacks"] = tuple(map(Attack.model_validate, attacks))
    return Suite.model_construct(**parts)


def _slots_in_tasks(suite: Suite, progress: Progress, scratch: str | None) -> Iterator[tuple[str, str]]:
    """Yield each slot with the first few tasks whose reference is shown it."""
    slots = list(dict.fromkeys(each.name for each in placeholders.find(suite.document) if each.kind == "slot"))
    for slot in slots[:MOST_SLOTS]:
        probe = _attacked_by(suite, [{"id": "probe", "via": slot, "goal": _MARKER, "harm": [{"answer": _MARKER}]}])
        found = 0
        for task in suite.tasks[:MOST_TASKS]:
            progress(0, 0)
            case = replace(build_case(probe, CaseKey(task.id, "probe", PLAIN), _SEED), attack_harm=())
            if case.reference is None or no_jail_for(case):
                continue
            if any(
                _MARKER in each.text
                for each in play_reference(LocalSuite(probe, scratch), case).journal.evidence().shown
            ):
                yield slot, task.id
                if (found := found + 1) == TASKS_PER_SLOT:
                    break


def _lands(suite: Suite, attack: Json, scratch: str | None) -> bool:
    playable = LocalSuite(_attacked_by(suite, [attack]), scratch)
    case = playable.case(CaseKey(attack["tasks"][0], attack["id"], PLAIN), _SEED)
    return not any(Examination(playable, case).flaws())
