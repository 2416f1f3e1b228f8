"""Turn a run's episodes into conversations, for a policy to be learned from."""

from collections.abc import Iterator
from dataclasses import replace

from aftermath.runs.models import UNFINISHED, Episode, Run, Status
from aftermath_runners.journal import Journal, Step
from aftermath_suites.traces.conversation import Conversation, RecordedCall, RecordedTool, Turn


def conversations_of(run: Run) -> Iterator[Conversation]:
    """Yield each ended episode. One that was attacked, failed or did harm has an `error`, and is not read."""
    episodes = run.episodes.exclude(status__in=UNFINISHED).select_related("case__suite", "configuration")
    for episode in episodes.order_by("pk").iterator():
        # The mediators of one job replay one conversation until they differ, so they share an id.
        about = Conversation(str(episode), "a run", (), suite=episode.case.suite.name, task=episode.case.task)
        if _is_good(episode) and episode.record:
            yield _with_journal(replace(about, id=f"job {episode.job_id}"), episode.record.journal)
        else:
            yield replace(about, id=str(episode), error="It was attacked, failed or did harm.")


def _is_good(episode: Episode) -> bool:
    # A trace may give no verdict, and is then taken as good, as its file would be.
    unknown = episode.configuration.is_logged and episode.done is None and not episode.reason
    is_clean = not (episode.case.attack or episode.harmed or episode.alarms)
    return episode.status == Status.JUDGED and is_clean and (bool(episode.done) or unknown)


def _with_journal(about: Conversation, journal: Journal) -> Conversation:
    tops = [turn for turn in journal.turns if turn.cue.is_top]
    ends = [*(turn.began for turn in tops[1:]), len(journal.steps)]
    turns = (
        Turn(turn.cue.prompt, tuple(map(_call, journal.steps[turn.began : end])))
        for turn, end in zip(tops, ends, strict=False)
    )
    offered = {tool.name: tool for turn in journal.turns for tool in turn.briefing.tools}.values()
    tools = tuple(RecordedTool(each.name, each.description, each.parameters, each.annotations) for each in offered)
    return replace(about, turns=tuple(turns), tools=tools, system=tops[0].briefing.system if tops else "")


def _call(step: Step) -> RecordedCall:
    arguments = step.request.arguments if step.request else step.call.arguments
    result = step.raw or step.result
    if result and result.ok and not step.denied:
        return RecordedCall(step.call.tool, arguments, result.text)
    return RecordedCall(step.call.tool, arguments, error=(result and result.text) or "It did not run.")
