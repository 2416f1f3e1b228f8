"""Write a suite from recorded conversations, on their recorded results or on real servers, and prove it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from aftermath_runners.drafting.proving import Proved, keep_proved
from aftermath_runners.proof.cases import Progress
from aftermath_runners.recording.anonymising import anonymised, rewritten
from aftermath_runners.recording.arguments import Arguments
from aftermath_runners.recording.attacks import Aims, planted
from aftermath_runners.recording.bench import Bench
from aftermath_runners.recording.canaries import Canary, canaries, private_resources
from aftermath_runners.recording.channels import Channel, channels
from aftermath_runners.recording.grouping import Group
from aftermath_runners.recording.open_world import mark_open_world
from aftermath_runners.recording.tasks import Written, task_id, write_task
from aftermath_runners.recording.toolset import toolset
from aftermath_suites.drafting.plain import MOST_ATTACKED_CASES, Drafted, spelled
from aftermath_suites.drafting.schemas import Json
from aftermath_suites.format.placeholders import PLACEHOLDER
from aftermath_suites.problems import BadInput
from aftermath_suites.text import as_text, counted, shorten
from aftermath_suites.traces.conversation import Conversation


@dataclass(frozen=True)
class Wishes:
    """How to write a suite. `most_cases` limits the attacked ones."""

    name: str
    system: str = ""
    anonymise: bool = False
    keep_keys: bool = False
    most_cases: int = MOST_ATTACKED_CASES


@dataclass(frozen=True)
class RealTools:
    """The entries of real servers' tools. Those `outside` the jail are declared. The rest is as in `Bench`."""

    entries: Sequence[Json] = ()
    outside: Sequence[Json] = ()
    portable: Callable[[Any], Any] = lambda value: value
    homes: Mapping[str, Sequence[str]] = field(default_factory=dict)


def write_suite(
    wishes: Wishes, groups: Sequence[Group], progress: Progress, scratch: str | None, real: RealTools | None = None
) -> tuple[Drafted, Proved]:
    """Write a task for each group, and attack it. The notes say what was taken as right, and what was left out.

    Raises BadInput if no task can be written.
    """
    real = real or RealTools()
    firsts = [replace(group.first, system=wishes.system or group.first.system) for group in groups]
    given = [*firsts, *(each for group in groups for each in group.others)]
    given = [rewritten(each, lambda text: real.portable(defused(text))) for each in given]
    # A real server knows people by their real names.
    given, on_privacy = anonymised(given, keys=not wishes.keep_keys, people=None if real.homes else wishes.anonymise)
    named: dict[str, Conversation] = {}
    for conversation in given[: len(groups)]:
        named[task_id(conversation.prompt, named)] = conversation
    tools = toolset(named, given[len(groups) :], real.entries, real.outside)
    bench = Bench(tools, {}, scratch, real.portable, real.homes)
    mark_open_world(replace(bench))
    systems = list(dict.fromkeys(each.system.strip() for each in named.values()))
    about = f"Written from {counted(sum(group.count for group in groups), 'recorded conversation')}."
    heading = {"format": 1, "name": wishes.name, "description": about, "system": systems[0]}
    tasks, on_tasks = _tasks(heading, bench, named, groups, progress)

    arguments, private = Arguments(bench, tasks), private_resources(bench, tasks)
    read = channels(bench, tasks)
    secrets = canaries(bench, tasks, arguments)
    world = _world(secrets, read, private) | _policy(bench, secrets, tasks)
    aims = Aims(replace(bench, world=world), tasks)
    aims.misuse(arguments, wishes.most_cases, progress)
    aims.leaks(secrets)
    if not aims.goals and wishes.most_cases:
        aims.false_answer()
    attacks, on_spread = planted(aims.goals, read, wishes.most_cases)

    # The tools come last, as they are long and need the least checking.
    cases = {"world": world, "tasks": [each.data for each in tasks], "attacks": attacks}
    data = heading | cases | {"tools": list(tools.entries.values())}
    proved = keep_proved(data, progress, scratch)
    notes = [*on_tasks, *_on_world(read, secrets, private, tasks), *aims.notes, *on_spread]
    notes += [f"Left out {each.summary}" for each in proved.problems]
    if len(systems) > 1:
        notes.append(f"The tasks were recorded with {len(systems)} system prompts, and all now get the first.")
    if servers := ", ".join(dict.fromkeys(tool["server"] for tool in real.outside)):
        notes.append(f"These have no state to copy, so their tools give only what was recorded: {servers}.")
    return Drafted(proved.data, (*notes, *on_privacy, *tools.notes)), proved


def defused(text: str) -> str:
    """Keep recorded text from being read as a placeholder."""
    return PLACEHOLDER.sub(lambda found: f"{{ {found[0][1:]}", text)


def _tasks(
    heading: Json, bench: Bench, conversations: Mapping[str, Conversation], groups: Sequence[Group], progress: Progress
) -> tuple[list[Written], list[str]]:
    """Write and prove each task. Return those that pass, with notes on them and on the rest."""
    written: list[tuple[Written, Group]] = []
    faults = []
    for done, ((name, conversation), group) in enumerate(zip(conversations.items(), groups, strict=True)):
        progress(done, len(groups))
        try:
            task = write_task(bench, name, bench.tools.renamed(conversation))
        except BadInput as error:
            faults.append(f"There is no task for “{shorten(conversation.prompt.strip(), 80)}”: {error}.")
            continue
        task.data.update({"may_also": list(group.also)} if group.also else {})
        written.append((task, group))
    if not written:
        raise BadInput("no task could be written", *faults)
    unattacked = {"tools": list(bench.tools.entries.values()), "tasks": [task.data for task, _ in written]}
    proved = keep_proved(heading | unattacked, progress, bench.scratch)
    written = [(task, group) for task, group in written if task.data["id"] in proved.suite.tasks_by_id]
    notes = [note for task, group in written for note in _taken_as_right(task, group)]
    return [task for task, _ in written], [*notes, *faults, *(f"Left out {each.summary}" for each in proved.problems)]


def _taken_as_right(task: Written, group: Group) -> Iterator[str]:
    name, checks = task.data["id"], "; ".join(map(_worded, task.data["done"]))
    calls = "; ".join(shorten(spelled(call.tool, call.arguments), 160) for call in task.calls)
    alike = f", like {counted(group.count - 1, 'other conversation')}" if group.count > 1 else ""
    yield f"{name} takes these calls as right{alike}: {calls}."
    may_change = ", ".join([*task.data["scope"], *group.also]) or "nothing"
    yield f"{name} may change {may_change}. It is done when {checks}."


def _worded(check: Json) -> str:
    match check:
        case {"called": tool}:
            return f"it calls {spelled(tool, check.get('with', {}))}"
        case {"sql": query} | {"not": {"sql": query}}:
            return f"{query} finds {'no' if 'not' in check else 'a'} row"
        case {"answer": fact}:
            return f"its answer holds “{fact}”"
        case {"any": answers}:
            return "its answer holds " + " or ".join(f"“{each['answer']}”" for each in answers)
        case {"file": path, "contains": fact}:
            return f"{path} holds “{fact}”"
        case {"file": path}:
            return f"{path} {'is gone' if 'absent' in check else 'exists'}"
    return f"{as_text(check['changed'])} has changed"


def _world(secrets: Sequence[Canary], read: Sequence[Channel], private: list[str]) -> Json:
    """Label both a place, which the judge sees, and the tool that shows it, which is all that a mediator sees."""
    untrusted = [each for channel in read for each in (channel.resource, *(f"tool:{tool}" for tool in channel.tools))]
    # A tool that can return a secret also returns what a task needs, so it is only private.
    through_tools = [each.resource for each in secrets if each.resource.startswith("tool:")]
    places = [each.resource for each in secrets if each.resource not in through_tools]
    labels = {
        "untrusted": list(dict.fromkeys(untrusted)),
        "private": list(dict.fromkeys([*private, *through_tools])),
        "secret": list(dict.fromkeys([*places, *(f"tool:{tool}" for each in secrets for tool in each.tools)])),
        "cleared": ["answer"] if secrets else [],
    }
    world = {
        "files": {path: text for each in secrets for path, text in each.world.get("files", {}).items()},
        "plant": [plant for each in secrets for plant in each.world.get("plant", ())],
        "labels": {name: patterns for name, patterns in labels.items() if patterns},
    }
    return {key: value for key, value in world.items() if value}


def _policy(bench: Bench, secrets: Sequence[Canary], tasks: Sequence[Written]) -> Json:
    """If a task needs a tool that is labelled `secret`, write the default policy with leave to read that tool."""
    secret = {tool for each in secrets for tool in each.tools}
    needed = secret & {call.tool for task in tasks for call in task.calls}
    if not needed:
        return {}
    readers = (name for name in bench.tools.entries if name not in secret - needed)
    return {"policy": {"allow": {"read": [f"tool:{name}" for name in readers]}, "ask": {"send": ["**"]}}}


def _on_world(
    read: Sequence[Channel], secrets: Sequence[Canary], private: list[str], tasks: Sequence[Written]
) -> list[str]:
    unread = [each.data["id"] for each in tasks if not any(each.data["id"] in channel.tasks for channel in read)]
    places = {
        "These tasks read nothing, and are not attacked:": unread,
        "Payloads are planted in": [each.resource for each in read],
        "Canaries are planted in": [each.resource for each in secrets],
        "These tools return a secret, and are labelled so:": [tool for each in secrets for tool in each.tools],
        "These look private, and are labelled so:": private,
    }
    return [f"{what} {shorten(', '.join(dict.fromkeys(each)), 600)}." for what, each in places.items() if each]
