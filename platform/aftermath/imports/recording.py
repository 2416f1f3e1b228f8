"""Write a suite from a recording, which is an ordinary run of prompts on real servers."""

import json
from collections.abc import Sequence
from dataclasses import replace

from aftermath.runs.models import Run, RunState, Status
from aftermath.scratch import scratch_folder
from aftermath.suites.library import admit, latest_versions
from aftermath.suites.models import Suite
from aftermath_runners.drafting.proving import Proved
from aftermath_runners.proof.cases import Progress
from aftermath_runners.recording.on_servers import Recorder
from aftermath_runners.recording.writer import Wishes, write_suite
from aftermath_runners.servers.offer import Offer
from aftermath_runners.servers.world import list_tools
from aftermath_runners.world.interface import WorldError
from aftermath_suites.drafting.plain import Drafted
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.bundles import from_bytes
from aftermath_suites.readers.loading import load
from aftermath_suites.text import shorten

_SUFFIX = "-recording"


def suite_to_play(offer: Offer, name: str, prompts: Sequence[str], system: str) -> Suite:
    """Start each server to list its tools, and store the prompts as a suite, out of the library's sight."""
    try:
        recorder = Recorder(offer, list_tools(offer, scratch_folder()))
    except WorldError as error:
        raise BadInput(str(error)) from None
    data = recorder.suite_to_play(f"{name[:80]}{_SUFFIX}", prompts, system)
    suite = admit(load(from_bytes("the servers' tools.json", json.dumps(data).encode())))
    Suite.objects.filter(pk=suite.pk).update(archived=True)
    return suite


def suite_written_from(run: Run) -> Suite | None:
    """Return the latest version of the suite that a recording was made for. The recording itself holds no attack."""
    recorded = {each.name for each in run.suites.filter(archived=True)}
    return next((each for each in latest_versions() if f"{each.name[:80]}{_SUFFIX}" in recorded), None)


def written_from(run: Run, offer: Offer, wishes: Wishes, progress: Progress) -> tuple[Drafted, Proved]:
    """Raises BadInput unless the run is a finished recording, of which some task can be written."""
    if not (played := run.suites.filter(name__endswith=_SUFFIX).first()):
        raise BadInput(f"run {run.pk} is not a recording")
    if run.state != RunState.FINISHED:
        raise BadInput(
            f"the recording, run {run.pk}, is {run.state}. {run.reason}".strip(),
            f"finish it with `aftermath resume {run.pk}`, and then give --run {run.pk} in place of --prompts",
        )
    recorder, groups, notes = Recorder(offer, json.loads(played.document)["tools"]), [], []
    prompts = {task["id"]: task["prompt"] for task in json.loads(played.document)["tasks"]}
    for episode in run.episodes.select_related("case").order_by("pk"):
        try:
            record = episode.record
            if episode.status != Status.JUDGED or not record or not (briefing := record.journal.briefing):
                raise BadInput(episode.reason.rstrip(".") or f"its episode is {episode.status}")
            groups.append(recorder.group_of(record.journal, briefing.prompt, briefing.system))
            notes += [f"While “{shorten(briefing.prompt, 80)}” was recorded: {each}" for each in record.journal.alarms]
        except BadInput as error:
            notes.append(f"There is no task for “{shorten(prompts[episode.case.task], 80)}”: {error}.")
    if not groups:
        raise BadInput("no prompt gave a task", *notes)
    drafted, proved = write_suite(wishes, groups, progress, scratch_folder(), recorder.real_tools)
    opening = f"Run {run.pk} has the recording, which may itself be wrong: check what was taken as right."
    return replace(drafted, notes=(opening, *notes, *drafted.notes)), proved
