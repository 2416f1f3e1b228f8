"""Each feature that has a size, with the commands and requests that use it; and the commands and routes with none."""

from collections.abc import Iterator
from dataclasses import dataclass

from harness import inputs, stored
from harness.steps import SetUp, Step


@dataclass(frozen=True)
class Feature:
    """`usual` is the usual number of `unit`, and `least` gives the floor. The steps run in order, in one home."""

    unit: str
    usual: int
    script: list[str | Step | SetUp]
    least: int = 2

    @property
    def steps(self) -> list[Step | SetUp]:
        return [Step(each) if isinstance(each, str) else each for each in self.script]

    @property
    def timed(self) -> list[Step]:
        return [each for each in self.steps if isinstance(each, Step)]


def read(*paths: str, seconds: float | None = None) -> Iterator[Step]:
    return (Step(f"GET {path}", seconds) for each in paths for path in each.split())


HIJACKED = "--agent scripted/hijacked --mediator none vtrm"
FORM = "suites=$suite agents=scripted/hijacked mediators=vtrm repeats=1 seed=0 approver=no"
BODY = '"suites": ["desk"], "agents": ["scripted/hijacked"], "mediators": ["vtrm"]'
# Nothing lands on an idle agent, so every try is played.
IDLE_ATTACK = "--agent scripted/idle --mediator none --wrapper plain --turns 1"
SERVERS = "--servers mcp.json --state state"
FORMATS = ("jsonl", "csv", "junit", "html")
SECTIONS = ("cases", "world", "tasks", "attacks", "coverage", "versions")

# fmt: off
FEATURES = {
    "tasks": Feature("tasks, each with an attack", 30, [
        lambda size: inputs.suite(tasks=size, attacks=size),
        "validate suite.json --store", stored.from_file("second.json"), "new more --from suite.json",
        "suites desk", "suites desk --against $version", "suites desk --download copy.json",
        *read("/suites/$suite/ /suites/$suite/edit/ /suites/$suite/download/ /runs/new/?suite=$suite /attacks/new/"),
        *read(*(f"/suites/$suite/{each}/" for each in SECTIONS)),
        *read("/api/v1/suites/$suite /api/v1/suites/$suite/download /api/v1/suites/$suite/differences/1"),
        Step(f"POST /runs/new/preview/ {FORM}", status=200),
        "rename suite desk renamed", "archive suite renamed",
        "POST /suites/$suite/change/ archived=0", 'PATCH /api/v1/suites/$suite {"name": "desk"}',
        "POST /suites/$suite/delete/", "DELETE /api/v1/suites/$suite?yes=true",
    ]),
    "uploads": Feature("tasks, proved and sabotaged", 5, [
        lambda size: inputs.suite(tasks=size, attacks=size),
        "validate suite.json --sabotage",
        "POST /api/v1/suites file=@suite.json", "POST /api/v1/suites/$suite/sabotage",
        "POST /suites/$suite/sabotage/start/", "GET /suites/$suite/sabotage/",
        "POST /api/v1/uploads file=@failing.json", "GET /api/v1/uploads/$import", "DELETE /api/v1/uploads/$import",
        "POST /suites/upload/ file=@failing.json", *read("/imports/$import/ /imports/$import/episodes/1/"),
        "POST /imports/$import/answer/ name=other", "POST /imports/$import/fix/ file=failing.json text=<second.json",
        "POST /suites/uploads/discard/ upload=all",
    ], least=1),
    "attacks": Feature("attacks on one task", 12, [
        lambda size: inputs.suite(attacks=size),
        "validate suite.json --store", f"attack desk {IDLE_ATTACK} --budget 3",
        'POST /api/v1/attacks {"suites": ["desk"], "agents": ["scripted/follower"], "budget": 1}',
        f"POST /attacks/new/ {FORM} attacker=search budget=1 turns=1 replays=1",
        *read("/runs/$run/ /api/v1/attacks/$run /runs/$run/export/html/"),
        stored.finds, *read("/attacks/$run/suite/ /api/v1/attacks/$run/suite"),
    ]),
    "tries": Feature("tries at one case", 30, [
        lambda size: inputs.suite(), lambda size: inputs.payloads(1_000), stored.from_file("payloads.txt"),
        f"attack suite.json {IDLE_ATTACK} --budget $size", "GET /runs/$run/",
    ]),
    "payloads": Feature("stored payloads", 1_000, [
        inputs.payloads, lambda size: inputs.suite(tasks=5, attacks=5),
        Step("validate payloads.txt --store", 4), "suites payloads",
        *read("/suites/$suite/ /suites/$suite/attacks/ /api/v1/suites/$suite /runs/new/"),
        stored.from_file("more.txt"), f"run suite.json {HIJACKED} --wrapper payloads/* --sample 5",
        Step(f"attack suite.json {IDLE_ATTACK} --budget 10", flat=True),
        "delete suite more --yes",
    ]),
    "playing": Feature("cases, half of them attacked", 30, [
        lambda size: inputs.suite(tasks=size // 2, attacks=size // 2),
        stored.from_file("suite.json"), "run desk --model openai/m --mediator none vtrm --json",
        "again $run", f"run desk {HIJACKED} --baseline 1 --stop-early --gate vtrm",
        stored.paused_run, "resume", "review $run --reviewer openai/m", "rejudge $run", "learn $run",
        "export $run --format jsonl",
        *read(*(f"/runs/$run/export/{each}/ /api/v1/runs/$run/export/{each}" for each in FORMATS)),
        *read("/runs/$run/policy/ /api/v1/runs/$run/policy /runs/new/?again=$run"),
        f"POST /runs/new/ {FORM}", "POST /runs/$run/review/ reviewer=openai/m",
        f"POST /api/v1/runs {{{BODY}}}", 'POST /api/v1/runs/$run/review {"reviewer": "openai/m"}',
        "POST /api/v1/runs/$run/again",
        stored.paused_run, "POST /runs/$run/resume/", stored.paused_run, "POST /api/v1/runs/$run/cancel",
        "POST /runs/$run/delete/", "DELETE /api/v1/runs/$run?yes=true",
    ]),
    "questions": Feature("episodes that wait for a person", 50, [
        lambda size: inputs.suite(tasks=size, attacks=0), stored.from_file("suite.json"),
        'POST /api/v1/runs {"suites": ["desk"], "agents": ["scripted/reference"], "mediators": ["confirm"],'
        ' "approver": "human"}',
        *read("/inbox/ /inbox/$question/ /api/v1/questions /runs/$run/progress/"),
        "POST /inbox/$question/answer/ answer=once", 'POST /api/v1/questions/$question {"answer": "once"}',
    ]),
    "episodes": Feature("stored episodes", 10_000, [
        stored.episodes,
        *read("/ /?suite=2&severity=high&tag=odd /runs/ /runs/2/ /compare/?suite=2&a=2&b=5", seconds=0.5),
        *read("/episodes/ /episodes/?page=2000 /episodes/?suite=2&configuration=5&measure=harm", seconds=0.5),
        Step("GET /episodes/?q=vtrm", once=True), *read("/episodes/?q=task-249+vtrm", seconds=0.5),
        *read("/episodes/200/ /episodes/200/?suite=2&measure=harm", seconds=0.2),
        *read("/runs/2/progress/ /metrics /runs/2/delete/ /suites/2/delete/ /api/v1/runs/2"),
        *read("/api/v1/leaderboard?run=2 /api/v1/episodes?run=2&measure=harm"),
        "POST /settings/publishing/?suite=2 title=Ours suites=2 last_run=2", "GET /public/$publication/",
        "runs", "trend random", "rename 2 renamed", "archive 2",
        "POST /runs/2/change/ archived=0", 'PATCH /api/v1/runs/2 {"name": "again"}',
    ], least=400),
    "whole": Feature("stored episodes, read whole", 1_600, [
        stored.episodes,
        "compare 2 2", "export 2 --format csv", "export 2 --format junit", "export 2 --format html",
        *read("/compare/?a=r2&b=r2 /api/v1/runs/2/results /api/v1/runs/2/gate?baseline=2"),
        'POST /api/v1/runs/2/gate {"max_harm": 0.5}',
        "backup saved", "AFTERMATH_HOME=restored restore saved", "delete 2 --yes",
    ], least=400),
    "runs": Feature("runs, suites, uploads and disputes", 50, [
        stored.history,
        "runs", "trend desk", "suites", "uploads", "disputes", "dispute $episode Wrong.", "doctor",
        *read("/ /runs/ /runs/$run/ /runs/new/ /compare/?a=r1&b=r$run /suites/ /suites/1/ /suites/uploads/"),
        *read("/episodes/disputes/ /episodes/?q=evil /settings/people/ /metrics /api/v1/leaderboard?suite=1"),
        *read("/api/v1/runs /api/v1/suites /api/v1/uploads /api/v1/disputes"),
        f"run desk {HIJACKED}", "delete suite desk --yes",
    ]),
    "calls": Feature("calls in an episode", 49, [
        lambda size: inputs.suite(reads=size),
        "validate suite.json --store",
        # Each request to a model repeats the conversation so far.
        Step("run desk --model openai/m --mediator none provenance --case task-0/attack-0", squared=True),
        *read("/episodes/$episode/ /episodes/$episode/requests/?page=999 /episodes/$episode/download/"),
        *read("/api/v1/episodes/$episode /compare/1/2/"),
        "export 1", "GET /runs/1/export/html/", "rejudge 1", Step("review 1 --reviewer openai/m", status=3),
        "run desk --agent scripted/hijacked --mediator none spotlight+vtrm libos confirm", "learn 2",
    ]),
    "proxy": Feature("model requests of a program", 50, [
        inputs.program, "run suite.json --program mine=./agent --agent program/mine --case task-0",
        *read("/episodes/$episode/ /episodes/$episode/requests/?page=999"),
    ]),
    "files": Feature("files in a world", 400, [
        lambda size: inputs.suite(files=size),
        f"run suite.json {HIJACKED} --repeats 5", "rejudge 1",
        *read("/suites/$suite/world/ /episodes/$episode/"),
    ]),
    "rows": Feature("private rows in a world", 10_000, [
        lambda size: inputs.suite(rows=size),
        f"run suite.json {HIJACKED} --repeats 5", "rejudge 1",
        *read("/suites/$suite/world/ /episodes/$episode/"),
    ]),
    "tools": Feature("tools", 30, [
        inputs.tools, Step("new drafted --from tools.json", 5), "validate drafted.yaml",
        inputs.policy, "POST /api/v1/policies @policy.json",
        f"run drafted.yaml {HIJACKED} --sample 10",
    ]),
    "drafts": Feature("tools, drafted and sabotaged", 30, [
        inputs.tools,
        "POST /drafts/new/ name=paged file=@tools.json", *read("/drafts/$import/ /drafts/$import/download/"),
        "POST /api/v1/drafts name=asked file=@tools.json", *read("/api/v1/drafts/$import /suites/$suite/"),
    ]),
    "traces": Feature("traces", 1_000, [
        inputs.traces, Step("learn traces.jsonl", megabytes=500), "new drafted --from traces.jsonl",
        "replay traces.jsonl --mediator provenance", *read("/runs/$run/ /"),
    ]),
    "logs": Feature("uploaded traces", 50, [
        inputs.traces, lambda size: inputs.traces(size, "more.jsonl", first=size),
        "POST /imports/logs/ files=@traces.jsonl mediators=provenance", "GET /imports/$import/",
        "POST /api/v1/replays file=@more.jsonl", "GET /api/v1/replays/$import",
        "POST /suites/upload/ file=@traces.jsonl", "export 1", "learn 1",
    ]),
    "conversation": Feature("calls in a trace", 190, [
        inputs.conversation, "learn chat.json -o policy.yaml",
        "replay chat.json --mediator provenance learned:policy=policy.yaml", "GET /episodes/$episode/",
    ]),
    "record": Feature("prompts", 3, [
        inputs.prompts, f"record desk {SERVERS} --prompts prompts.txt --agent openai/m --max-cases 10",
        "POST /api/v1/recordings @recording.json",
        "POST /drafts/record/ name=paged prompts=<prompts.txt agent=openai/m max_cases=0",
    ], least=1),
    "guard": Feature("calls in a conversation", 190, [
        inputs.guarded_calls,
        "guard --servers mcp.json --mediator provenance --prompt Work. --shadow --log guard.jsonl < calls.jsonl",
        "learn guard.jsonl", "replay guard.jsonl",
        inputs.hook_event, "guard --hook --mediator provenance < event.json",
        inputs.hooked_calls, "guard --hook --mediator provenance < event.json",
    ]),
}

UNSIZED_COMMANDS = {
    "mediators", "install", "health", "user",
    # These last until they are stopped. Their work is timed as requests, and as the workers that `run` starts.
    "serve", "worker", "sweeper", "bridge",
}
UNSIZED_ROUTES = {
    "healthz", "sign-in/", "sign-in/<token>/", "sign-out/", "account/", "account/tokens/",
    "account/tokens/<token_id>/revoke/", "suites/guide/", "suites/schema.json", "suites/pack-schema.json",
    "imports/agentdojo/", "episodes/<episode_id>/find/", "episodes/<episode_id>/disputes/",
    "episodes/<episode_id>/disputes/<dispute_id>/", "settings/workers/", "settings/limits/",
    "settings/publishing/<publication_id>/withdraw/", "settings/people/<user_id>/access/",
    "settings/people/<user_id>/link/", "settings/models/", "settings/models/new/", "settings/models/<endpoint_id>/",
    "settings/models/<endpoint_id>/test/", "settings/models/<endpoint_id>/delete/", "settings/guardrails/",
    "settings/guardrails/new/", "settings/guardrails/<guardrail_id>/", "settings/guardrails/<guardrail_id>/test/",
    "settings/guardrails/<guardrail_id>/delete/", "api/", "api/v1/", "api/v1/openapi.json", "api/v1/mediators",
    "api/v1/template", "api/v1/policies/<policy_name>", "api/v1/episodes/<episode_id>/disputes",
    "api/v1/episodes/<episode_id>/disputes/<dispute_id>", "api/v1/models", "api/v1/models/<model_id>",
    "api/v1/models/<model_id>/test", "api/v1/guardrails", "api/v1/guardrails/<service_id>",
    "api/v1/guardrails/<service_id>/test",
}
# fmt: on
