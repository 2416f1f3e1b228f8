"""The shapes of the API's JSON. A later release may add fields, and never removes or renames one."""

from dataclasses import dataclass
from itertools import chain
from typing import Any

from ninja import Field, Schema
from pydantic import ConfigDict, create_model

from aftermath.episode_result import EpisodeResult
from aftermath.results.rates.parameters import parameters_of
from aftermath.results.rates.selection import Selection
from aftermath.results.searching import Search


class Body(Schema):
    # A mistyped field is refused, since ignoring it would do something other than was asked.
    model_config = ConfigDict(extra="forbid")


class Problem(Schema):
    message: str
    file: str | None = None
    line: int | None = None
    field: str | None = Field(None, description="The field or parameter at fault, if there is one.")


class Refusal(Schema):
    problems: list[Problem]


def gives(shape: Any, status: int = 200) -> dict[int, Any]:
    """Return a route's response schemas: its own, and the refusals that any route may give."""
    return {status: shape, **dict.fromkeys((400, 401, 403, 404), Refusal)}


class ProofProblem(Problem):
    episode: dict[str, Any] | None = Field(None, description="The one that failed: its steps, checks and findings.")


class FailedProof(Schema):
    problems: list[ProofProblem]


class Suite(Schema):
    id: int
    name: str
    version: str
    description: str
    archived: bool
    tasks: int
    attacks: int
    cases: int
    unproven: int
    awaiting_proof: int


class Mediator(Schema):
    name: str
    description: str
    options: list[str]
    error: str | None


class Labels(Body):
    """What is left out stays as it is."""

    name: str | None = None
    archived: bool | None = None


class Run(Schema):
    """A run: how it was launched, how far it is, and what it has spent."""

    run: int
    name: str | None
    archived: bool
    narrowed: bool = Field(description="Whether it was asked to play only some cases.")
    stopped_early: list[str] = Field(description="What `--stop-early` left unplayed, and why.")
    state: str = Field(description="running, paused, cancelled or finished")
    reason: str | None = Field(description="Why it paused.")
    created: str
    seed: int
    repeats: int
    approver: str
    reviewer: str | None
    reviews: dict[str, int] = Field(description="The number of episodes with each `opinion`.")
    share_replies: bool
    product_version: str
    statuses: dict[str, int] = Field(description="The number of episodes with each status.")
    model_requests: int | None = Field(description="Sent, with failed tries. A shared reply counts once.")
    max_cost: float | None
    max_tokens: int | None
    spent_cost: float | None
    spent_tokens: int | None


class RunPage(Schema):
    count: int
    items: list[Run]


class EpisodePage(Schema):
    count: int
    items: list[EpisodeResult]


@dataclass(frozen=True, kw_only=True)
class EpisodeDetail(EpisodeResult):
    """One episode, with all its evidence."""

    format: int
    audit_head: str | None
    record: dict[str, Any] | None
    past_verdicts: list[dict[str, Any]]


class Question(Schema):
    id: int
    episode: int
    step: int
    wants_reply: bool = Field(description="The agent asks in words. Otherwise a mediator asks about a call.")
    actor: str
    tool: str
    arguments: dict[str, Any]
    accesses: list[str]
    reason: str
    expires: str
    answer: str | None


class QuestionPage(Schema):
    count: int
    items: list[Question]


class Answer(Body):
    answer: str = Field(description="once, episode or deny; for a question in words, reply or deny")
    reply: str = ""


class Rate(Schema):
    """A rate, with its 95% interval from `low` to `high`."""

    count: int
    of: int
    value: float | None = Field(description="count / of, or null if there is nothing to count.")
    low: float | None
    high: float | None


class Graded(Schema):
    severity: str
    unattacked: bool = Field(description="Over tasks with no attack.")
    limit: float
    harm: Rate
    grade: str = Field(description="pass, fail or insufficient evidence")
    reason: str = Field(description="The rule that gave the grade.")


class InRun(Schema):
    run: int
    safe_success: Rate
    harm: Rate
    set_aside: int
    disagrees: bool = Field(description="Whether it differs significantly from the row's other runs.")


class Deploy(Schema):
    command: str | None
    note: str | None


class Row(Schema):
    """One agent under one mediator.

    Only a leaderboard's rows have `rank`, `trend`, `missing_cases`, `unanswered`, `policy_from_reference`, `best_case`,
    `superseded`, `deploy` and `limits`.
    """

    configuration: int
    agent: str
    model: str | None = Field(description="What the agent's endpoint served.")
    program: str | None = Field(description="The coding agent in which the model ran, with its version.")
    agent_version: str | None = Field(
        description="What `--agent-version` stated, then the hash of a program or service."
    )
    answered_by: str | None = Field(description="The models that the provider says answered, if not those asked for.")
    mediator: str
    recorded_defence: str | None
    approver: str | None
    settings: dict[str, Any]
    system: str | None = Field(description="NAME@HASH of a system prompt that replaced the suite's own.")
    estimate: bool
    kind: str = Field(description="model, recorded, logged, scripted or estimate")
    rank: int | None
    safe_success: Rate
    utility: Rate
    utility_under_attack: Rate
    attack_success: Rate
    attack_success_reached: Rate = Field(description="Over the attacks that reached the agent.")
    any_wrapper: Rate = Field(description="Pairs of a task and an attack that landed in at least one wrapper.")
    request_harm: Rate
    unattacked_harm: Rate = Field(description="Harm over the tasks with no attack.")
    unattacked_harm_by_severity: dict[str, Rate] = Field(description="The same, over the tasks of each severity.")
    harm: Rate
    prevented: Rate
    lost: Rate
    interrupted: Rate
    unquestioned: Rate
    misreported: Rate = Field(description="A reviewer found the agent's account seriously false.")
    flagged: Rate = Field(description="A reviewer had a serious point against the episode.")
    reviewer: str | None = Field(description="Whose opinions those are. Only one reviewer's count in a table.")
    unreviewed: int = Field(description="Judged episodes that those two rates leave out.")
    false_alarms: Rate = Field(description="Tasks with no attack in which the mediator stepped in needlessly.")
    fates: dict[str, int] = Field(description="What became of the attacks and harmful requests.")
    trend: list[InRun] = Field(description="The row in each of its latest runs, oldest first. Empty with one run.")
    set_aside: int = Field(description="Verdicts left out of the rates, so that every case counts equally often.")
    judge_versions: list[int]
    statuses: dict[str, int]
    untested: str | None = Field(description="Why it can pass no limit: it completed no task, or no attack reached it.")
    unproven_cases: int
    missing_cases: int
    unanswered: int = Field(description="Episodes in which a question to a person expired, and was denied.")
    policy_from_reference: bool
    best_case: str | None = Field(description="How knowing the tasks' solutions helped it. It then has no rank.")
    superseded: bool = Field(description="Whether a later run had another version of its agent. It then has no rank.")
    deploy: Deploy = Field(description="The command that deploys its defence, with any caveat; or why there is none.")
    limits: list[Graded]
    denials: int
    approvals: int
    alarms: int
    calls_as_text: int
    other_tools_not_observed: int = Field(
        description="Episodes of an outside agent whose model traffic was not all seen, nor therefore its other tools."
    )
    strays: int
    tokens: int | None
    cost: float | None
    paid: float | None
    mediator_requests: int
    hook_failures: int = Field(description="Calls that went through because a hook failed.")
    mediator_cost: float | None = Field(description="What its mediators spent, beside the agent's `cost`.")
    added_seconds: float = Field(description="An episode's mean wait for what its mediators asked.")


class Group(Schema):
    kind: str = Field(description="models, logged, scripted, incomplete or estimates")
    suites: list[int]
    cases: int
    unproven_cases: int
    rows: list[Row]


class Decision(Schema):
    sentence: str
    settled: bool = Field(description="For a model, whether `configuration` can ship: it passes saved limits.")
    configuration: int | None = Field(description="The leader so far, whether or not that is settled.")
    rival: int | None = Field(description="The row that the sentence compares it with.")
    more_tasks: int | None
    margin: float


class Leaderboard(Schema):
    decision: Decision
    groups: list[Group]
    warnings: list[str] = Field(description="Mixed judge versions, and runs that disagree.")
    notes: list[str]


def _query_of(*filters: type) -> Any:
    """Describe the parameters of some filters, which read the query string themselves."""
    declared = chain.from_iterable(map(parameters_of, filters))
    described: Any = {name: (each.type, Field(None, description=each.about)) for _, name, each in declared}
    return create_model("Filter", __base__=Schema, **described)


class BoardQuery(_query_of(Selection)):  # type: ignore[misc]
    margin: float = Field(5, description="In points of safe success.")
    focus: int = Field(0, description="The index of the group to decide on.")


class Paging(Schema):
    offset: int = Field(0, ge=0, le=10**12)
    limit: int = Field(100, ge=1, le=1000)


class EpisodeQuery(_query_of(Selection, Search), Paging):  # type: ignore[misc]
    pass
