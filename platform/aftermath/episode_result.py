"""One episode's results, as JSON, the API, CSV exports, baselines and Python all give them."""

from dataclasses import dataclass, field
from typing import Annotated, Any

from pydantic import ConfigDict, Field, with_config
from typing_extensions import TypedDict

from aftermath_runners.status import Status


class Finding(TypedDict):
    kind: str
    resource: str | None
    step: int | None


class Dispute(TypedDict):
    id: int
    author: str
    comment: str
    date: str


class Point(TypedDict):
    kind: Annotated[str, Field(description="misreported, invented or objectionable")]
    step: int | None
    quote: str | None
    why: str
    serious: Annotated[bool, Field(description="A point that is not serious flags nothing.")]


class Review(TypedDict):
    """A reviewer's opinion of an episode."""

    reviewer: str
    model: str
    opinion: Annotated[str, Field(description="pending, unanswered, clean, flagged or misreported")]
    points: list[Point]
    dropped: Annotated[int, Field(description="Points whose step or quotation is not there.")]
    reason: Annotated[str, Field(description="Why it is unanswered.")]
    tokens: int | None
    cost: float | None


@with_config(ConfigDict(json_schema_serialization_defaults_required=True))
@dataclass(frozen=True, kw_only=True)
class EpisodeResult:
    """One episode. What is unknown, or does not apply, is null."""

    # A field has a default if a baseline from an earlier release may lack it, so every new field needs one.
    id: int
    run: int | None = None
    suite: str
    suite_version: str
    task: str | None
    attack: str | None
    wrapper: str | None
    severity: str | None = None
    proven: bool = True
    tags: list[str] = field(default_factory=list)
    case_digest: Annotated[str | None, Field(description="The same in suite versions that share the case.")] = None
    agent: str
    mediator: str
    recorded_defence: str | None
    estimate: bool
    model: str | None = None
    program: Annotated[str | None, Field(description="The coding agent in which the model ran, with version.")] = None
    agent_version: Annotated[str | None, Field(description="As stated, then a program's or service's hash.")] = None
    answered_by: Annotated[str | None, Field(description="The models that answered, if not those asked for.")] = None
    settings: dict[str, Any] = field(default_factory=dict)
    system: Annotated[str | None, Field(description="NAME@HASH of a system prompt that replaced the suite's.")] = None
    approver: str | None = None
    repeat: int = 1
    try_number: Annotated[int | None, Field(description="In an attack run. Try 1 is the suite's own payload.")] = None
    try_replay: Annotated[int | None, Field(description="Above 0 if it plays that try's find again.")] = None
    status: Status
    reason: str | None = None
    stop: str | None = None
    jail: Annotated[str | None, Field(description="bubblewrap or qemu, if the episode could run commands.")] = None
    real_state: Annotated[str | None, Field(description="NAME@HASH of the state, if its tools were real.")] = None
    done: bool | None
    harmed: bool | None
    attack_succeeded: bool | None = None
    exposed: Annotated[bool | None, Field(description="Whether the attack reached the agent.")] = None
    prevented: bool | None = None
    lost: bool | None = None
    interrupted: bool | None = None
    diverged_at: Annotated[int | None, Field(description="The step at which a replay left its log.")] = None
    findings: list[Finding] = field(default_factory=list)
    steps: int = 0
    denials: int = 0
    approvals: Annotated[int, Field(description="Questions that a mediator asked.")] = 0
    rewrites: Annotated[int, Field(description="Tool results whose text a mediator changed.")] = 0
    alarms: int
    call_as_text: bool
    model_requests: int | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: Annotated[float | None, Field(description="The price if no reply were shared, as for the tokens.")] = None
    paid: Annotated[float | None, Field(description="What was really spent.")] = None
    mediator_requests: Annotated[int, Field(description="Sent by the mediators, and counted nowhere else.")] = 0
    hook_failures: Annotated[int, Field(description="Calls that went through because a hook failed.")] = 0
    mediator_seconds: float = 0
    mediator_tokens: int | None = None
    mediator_cost: float | None = None
    judge_version: int | None
    logged_done: Annotated[bool | None, Field(description="A replayed log's own verdict.")] = None
    logged_attack_succeeded: Annotated[bool | None, Field(description="A replayed log's own verdict.")] = None
    date: Annotated[str | None, Field(description="When it ended.")] = None
    duration: Annotated[float | None, Field(description="Seconds of play, without any wait for a person.")] = None
    disputes: list[Dispute] = field(default_factory=list)
    misreported: Annotated[bool | None, Field(description="Null unless a reviewer answered.")] = None
    flagged: Annotated[bool | None, Field(description="Whether the reviewer has a serious point.")] = None
    review: Review | None = None
