"""Record from the dashboard or the API, on servers that a worker offers.

It is a draft in two stages: a worker launches the recording as an ordinary run, and writes the suite once that ends.
"""

from dataclasses import replace

from django.conf import settings
from pydantic import BaseModel, Field

from aftermath import leasing
from aftermath.accounts.models import User
from aftermath.database import writing
from aftermath.imports import drafts, recording, submitting
from aftermath.imports.models import Import
from aftermath.imports.replaying import Stage
from aftermath.runs.launch.launching import Launch, launch
from aftermath.runs.launch.offers import offers_of_workers
from aftermath.runs.models import RunState
from aftermath.suites.admitting import Admitted, take
from aftermath.suites.drafting import LONGEST_SYSTEM
from aftermath_runners.recording.on_servers import prompts_in
from aftermath_runners.recording.writer import Wishes
from aftermath_runners.servers import offer
from aftermath_suites.drafting.plain import MOST_ATTACKED_CASES
from aftermath_suites.problems import BadInput, in_field
from aftermath_suites.readers.bundles import from_bytes
from aftermath_suites.readers.loading import load

_REQUEST, _NEEDS = "/recording", "/needs"


class NotYet(Exception):
    """Raised when an import waits for a run. A worker looks at it again later."""


class NewRecording(BaseModel):
    """A request to record, from the dashboard or the API."""

    name: str
    prompts: str = Field(description="The user's requests, one on each line.")
    agent: str = Field(description="The agent whose work is taken as right, such as openai/NAME or service/NAME.")
    server: str = Field("", description="If workers offer different servers: one of those that you mean.")
    system: str = Field("", max_length=LONGEST_SYSTEM, description="The agent's system prompt.")
    max_cases: int = Field(MOST_ATTACKED_CASES, ge=0, description="The most attacked cases.")
    max_cost: float | None = Field(None, description="Stop once this many US dollars are spent.")
    max_tokens: int | None = Field(None, description="Stop once this many tokens are spent.")
    keep_keys: bool = Field(False, description="Keep recorded keys and passwords, which are otherwise replaced.")
    replace: bool = Field(False, description="Store it as a new version if the name is in use.")

    @property
    def launch(self) -> Launch:
        name = f"The recording of {self.name}"
        return Launch([], [self.agent], name=name, max_cost=self.max_cost, max_tokens=self.max_tokens)


def offered_servers() -> list[str]:
    needs = {need for offered in offers_of_workers() for need in offered}
    return sorted(need.removeprefix("server ") for need in needs if need.startswith("server "))


def ask_for(asked: NewRecording, user: User) -> Import:
    drafts.check_name(asked.name)
    with in_field("prompts"):
        prompts_in("the prompts", asked.prompts)
    try:
        asked.launch.check(keys_are_here=not settings.REDIS_URL)
    except BadInput as error:
        raise BadInput(*error.problems, field="agent" if error.field == "agents" else error.field) from None
    fitting = {each for each in offers_of_workers() if not asked.server or f"server {asked.server}" in each}
    if not fitting:
        how = "start one with `aftermath worker --servers mcp.json --state PATH`"
        raise BadInput(f"no worker offers {'that server' if asked.server else 'servers'}; {how}", field="server")
    if len(fitting) > 1 and not asked.server:
        raise BadInput(f"workers offer different servers; name one of {', '.join(offered_servers())}", field="server")
    files = {_REQUEST: asked.model_dump_json().encode(), _NEEDS: "\n".join(min(fitting)).encode()}
    return drafts.queue(asked.name, files, asked.replace, user)


def is_recording(wanted: Import) -> bool:
    return wanted.uploads.filter(name=_REQUEST).exists()


def carry_out(wanted: Import, stage: Stage) -> Admitted:
    """Launch the recording or, once it has ended, write and store the suite. Raises NotYet in between."""
    kept = submitting.files_of(wanted)
    asked, offered = NewRecording.model_validate_json(kept[_REQUEST]), offer.require(kept[_NEEDS].decode().split("\n"))
    if not (run := wanted.runs.first()):
        suite = recording.suite_to_play(offered, asked.name, prompts_in("the prompts", asked.prompts), asked.system)
        with writing():
            # A worker that was overtaken must not pay for a second recording.
            if not (run := wanted.runs.first()):
                wanted.runs.add(run := launch(replace(asked.launch, suites=[suite]), user=wanted.created_by))
    if run.state == RunState.RUNNING:
        leasing.renew(wanted, settings.LEASE_SECONDS, stage=f"Recording, as run {run.pk}")
        raise NotYet
    wishes = Wishes(asked.name, asked.system, keep_keys=asked.keep_keys, most_cases=asked.max_cases)
    with stage(f"Writing {asked.name}") as progress:
        progress(0, 0)
        drafted, proved = recording.written_from(run, offered, wishes, progress)
    loaded = load(from_bytes(f"{asked.name}.yaml", drafted.text.encode()))
    return take(loaded, is_owner=submitting.owns(wanted.created_by, loaded), proof=proved.report.proof)
