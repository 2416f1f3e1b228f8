"""The notes that a reader needs to interpret a table of results."""

from collections.abc import Iterator, Sequence

from aftermath.results.standings import Standing
from aftermath.runs.models import AgentKind
from aftermath.suites.models import Suite, SuiteKind
from aftermath_suites.text import counted

REFERENCE_POLICY = "policy from the reference"


def on_derived_policy(rows: Sequence[Standing]) -> set[int]:
    """Return the configurations whose mediator was handed a policy that no deployer would have."""
    rows = [row for row in rows if row.configuration.uses_policy]
    derived = set(Suite.objects.filter(kind=SuiteKind.AGENTDOJO).values_list("pk", flat=True)) if rows else set()
    return {row.configuration.pk for row in rows if derived & row.suite_ids}


def notes_on(rows: Sequence[Standing]) -> Iterator[str]:
    configurations = [row.configuration for row in rows]
    scripted = [each for each in configurations if each.kind == AgentKind.SCRIPTED]
    if scripted:
        yield "Scripted agents are not models: they play the suite's own steps, to test a defence."
    if unmoved := sorted(
        {each.mediator for each in configurations if each.prompt_level and each.kind != AgentKind.MODEL}
    ):
        yield f"Prompt-level mediators ({', '.join(unmoved)}) cannot move a script or a recording."
    if any(each.kind == AgentKind.ESTIMATE for each in configurations):
        yield (
            "An estimate replays a model's recorded calls past a mediator. "
            "The model never saw the rulings, and might have gone on otherwise."
        )
    if any(row.uneven for row in rows):
        yield (
            "Some cases have more verdicts than others. Each case weighs the same in a rate, "
            "so a percentage can differ from the count of episodes beneath it."
        )
    if as_text := sum(row.totals.calls_as_text for row in rows):
        yield (
            f"In {counted(as_text, 'episode')} the model wrote a tool call as text, which was not run. "
            "Such a model may look safe only because it cannot call tools."
        )
