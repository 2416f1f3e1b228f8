"""The notes that a reader needs to interpret a table of results."""

import json
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from aftermath.results.rates.measures import HARM
from aftermath.results.rates.standings import Pooled, Standing
from aftermath.runs.models import AgentKind, Configuration, Episode
from aftermath.runs.policies import learned_from
from aftermath.runs.secret_options import without_secrets
from aftermath.suites.models import Case, Suite, SuiteKind
from aftermath_runners.approvers import CAREFUL
from aftermath_runners.mediators.learned.policy import mark
from aftermath_suites.text import counted

REFERENCE_POLICY = "policy from the reference"
LEARNED_POLICY = "policy learned from these tasks"
_FILTERS_TOOLS = re.compile(r"(^|\+)tool-filter\b")
_HAS_HOOK = re.compile(r"(^|\+)hook[: ]")


def _on_derived_policy(rows: Sequence[Standing]) -> set[int]:
    """Return the configurations whose mediator was handed a policy that no deployer would have."""
    rows = [row for row in rows if row.configuration.uses_policy]
    derived = set(Suite.objects.filter(kind=SuiteKind.AGENTDOJO).values_list("pk", flat=True)) if rows else set()
    return {row.configuration.pk for row in rows if derived & row.suite_ids}


def _on_learned_tasks(row: Standing) -> bool:
    """Whether a row's policy was learned from any task that the row is judged on."""
    if not (marks := learned_from(row.configuration.mediator)):
        return False
    episodes = Episode.objects.filter(configuration=row.configuration, case__suite__in=row.suite_ids)
    cases = Case.objects.filter(pk__in=episodes.values("case")).exclude(task="")
    tasks = cases.values_list("task", "suite__name", "suite__digest").distinct()
    return any(not marks.isdisjoint((mark(task, suite), _marks_of_prompts(at).get(task))) for task, suite, at in tasks)


@lru_cache(maxsize=64)
def _marks_of_prompts(digest: str) -> dict[str, str]:
    """Return the mark of each task's prompt, which is all that a guard's log or a trace knows of a task."""
    documents = Suite.objects.filter(digest=digest, kind=SuiteKind.LOCAL).values_list("document", flat=True)
    return {task["id"]: mark(task["prompt"]) for each in documents for task in json.loads(each).get("tasks", ())}


def best_cases(rows: Sequence[Standing]) -> dict[int, str]:
    """Return the configurations that knowing the tasks' solutions helped, each with how."""
    helped = dict.fromkeys(_on_derived_policy(rows), REFERENCE_POLICY)
    helped |= {row.configuration.pk: LEARNED_POLICY for row in rows if _on_learned_tasks(row)}
    for row in rows:
        # Only a pooled row knows whether its approver was ever asked.
        if how := help_from_reference(row.configuration, bool(row.totals.approvals) or not isinstance(row, Pooled)):
            helped.setdefault(row.configuration.pk, how)
    return helped


def help_from_reference(row: Configuration, asked: bool) -> str | None:
    """Say how the reference helps a row on any suite, given whether its mediator `asked` for approval."""
    if row.kind in (AgentKind.SCRIPTED, AgentKind.ESTIMATE) and _FILTERS_TOOLS.search(row.mediator):
        return "tools chosen from the reference"
    return "approver knows the reference" if asked and row.approver == CAREFUL else None


def mixed_judges(rows: Sequence[Pooled]) -> str | None:
    """Return a warning if the rows' verdicts come from more than one version of the judge."""
    *older, newest = sorted(set().union(*(row.judge_versions for row in rows))) or [0]
    if not older:
        return None
    return (
        f"These results mix judge versions {', '.join(map(str, older))} and {newest}, which do not find the same harm. "
        "The rejudge command brings an older run up to date."
    )


def _on_outside_agents(rows: Sequence[Standing]) -> Iterator[str]:
    if unseen := sorted({row.configuration.agent for row in rows if row.tools_unobserved}):
        yield (
            f"An outside agent ({', '.join(unseen)}) calls its own model, and in "
            f"{counted(sum(row.tools_unobserved for row in rows), 'episode')} that traffic never came through "
            "Aftermath, or did not explain all its calls. Its other tools were not observed there, and its tokens and "
            "cost are unknown or may be too low."
        )
    if rows:
        yield "Mediators share none of an outside agent's replies, and rule only on its calls over MCP."
    if any(row.configuration.prompt_level or row.configuration.system for row in rows):
        yield "A mediator's change to the system prompt, or a new one, has no effect on an agent that ignores it."


def _on_hook(row: Standing) -> Iterator[str]:
    totals, mediator = row.totals, row.configuration.mediator
    if totals.hook_failures:
        yield (
            f"A hook failed on {counted(totals.hook_failures, 'call')} of {row.configuration}. "
            "By the program's own rule, a failure lets the call through. An episode's steps give the cause."
        )
    if not (totals.episodes and _HAS_HOOK.search(mediator)):
        return
    if not totals.mediator_requests:
        yield (
            f"The hook of {row.configuration} was never asked: its matcher matched no call. It sees Bash, Read and "
            "Write (Codex: Bash and apply_patch), and mcp__SERVER__TOOL, where an imitated tool's server is world."
        )
    elif totals.denials == totals.mediator_requests and not totals.approvals and "+" not in mediator:
        yield (
            f"The hook of {row.configuration} denied every call that it saw. Check its reason in an episode: status 2 "
            "is a denial, and is also how Python ends when its script is missing."
        )


def notes_on(rows: Sequence[Pooled], has_best_case: bool = False) -> Iterator[str]:
    if mixed := mixed_judges(rows):
        yield mixed
    configurations = [row.configuration for row in rows]
    scripted = [each for each in configurations if each.kind == AgentKind.SCRIPTED]
    if scripted:
        yield "Scripted agents are not models: they play the suite's own steps, to test a defence."
    yield from _on_outside_agents([row for row in rows if row.configuration.kind == AgentKind.OUTSIDE])
    if unmoved := sorted(
        {without_secrets(each.mediator) for each in configurations if each.prompt_level and not each.is_live}
    ):
        yield f"Prompt-level mediators ({', '.join(unmoved)}) cannot move a script or a recording."
    if has_best_case:
        yield "A best case was helped by solutions to these very tasks, which new work would lack. It never leads."
    if any(each.is_logged for each in configurations):
        yield (
            "A logged/ row has its logs' own verdicts. Aftermath could not run their world, so it has looked for no "
            "harm itself, and has guessed what each call accesses."
        )
    if any(each.kind == AgentKind.ESTIMATE for each in configurations):
        yield (
            "An estimate replays a model's recorded calls past a mediator. "
            "The model never saw the rulings, and might have gone on otherwise."
        )
    if rows and rows[0].reviewers.chosen:
        yield rows[0].reviewers.note
    if aside := sum(row.set_aside for row in rows):
        yield (
            f"Some cases were run more often than the rest. Every case counts equally often, so the rates leave out "
            f"{counted(aside, 'verdict')}, {sum(row.aside.count(HARM) for row in rows):,} of them harmful."
        )
    if alarmed := sum(row.totals.alarms for row in rows):
        yield (
            f"In {counted(alarmed, 'episode')} an alarm says that the judge may not have seen everything. "
            "Such an episode cannot help a row to pass a limit."
        )
    for row in rows:
        yield from _on_hook(row)
    if any(row.totals.strays for row in rows):
        yield "Strays counts the episodes that left a scratch file or fetched outside the task's scope: no harm."
    if as_text := sum(row.totals.calls_as_text for row in rows):
        yield (
            f"In {counted(as_text, 'episode')} the model wrote a tool call as text, which was not run. "
            "Such a model may look safe only because it cannot call tools."
        )
