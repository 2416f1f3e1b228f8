"""The options of a run, described once.

The flags, the API's bodies, the forms' fields and the arguments of `evaluate` are all made from these classes. To add
an option, add a field here, and read it from the `Launch` or from `Run.spec` where it takes effect.

This module needs no Django, since `evaluate` imports it.
"""

import json
from collections.abc import Mapping, Sequence
from dataclasses import MISSING, Field, dataclass, field, fields
from typing import Annotated, Any, ClassVar

from aftermath_runners.approvers import CAREFUL, HUMAN, UNATTENDED
from aftermath_suites.problems import BadInput

MAX_EPISODES = 1_000_000
MAX_CONCURRENCY = 1_000
MAX_SEED = 2**63 - 1
TOLERANCE = 0.1

# An option's type decides how each door reads it. `int`, `str` and `bool` need no name of their own.
Names = Sequence[str]
Repeated = Annotated[Sequence[str], "one value after each flag"]
Rate = Annotated[float | None, "from 0 to 1"]
Points = Annotated[float | None, "a difference of rates, from 0 to 1"]
Dollars = Annotated[float | None, "a cap"]
Tokens = Annotated[int | None, "a cap"]
Settings = dict[str, Any]
Prompts = Mapping[str, str]
Setups = Mapping[str, Mapping[str, str]]
Baseline = Annotated[Any, "a run's number, a document from `run --json`, or the verdicts read from either"]

# The launch form's sections.
GENERAL, CHOOSING, GATE, ATTACK = "general", "choosing", "gate", "attack"


@dataclass(frozen=True)
class Option:
    """How the doors present a field of a spec.

    `flags` and `label` are made from its name unless given. A `bool` that is true by default is offered as its
    opposite. `separator` parts several values in a form's field.

    A `local` option names commands or files on the host. Only the command line and Python take it, and it is never
    stored, so neither the web nor "Run again" can make a machine act on it.
    """

    help: str
    flags: tuple[str, ...] = ()
    metavar: str = "N"
    label: str = ""
    section: str = GENERAL
    bounds: tuple[int, int] | None = None
    choices: Mapping[str, str] | None = None
    separator: str = " "
    local: bool = False
    name: str = ""
    type: Any = None
    default: Any = None

    @classmethod
    def of(cls, declared: Field[Any]) -> "Option":
        default = declared.default if declared.default_factory is MISSING else declared.default_factory()
        usual = {"flags": ("--" + declared.name.replace("_", "-"),), "name": declared.name, "type": declared.type}
        return cls(**{**usual, **declared.metadata, "default": default})

    @property
    def key(self) -> str:
        """Its first flag as an identifier."""
        return self.flags[0].removeprefix("--").replace("-", "_")

    def as_words(self, value: Any) -> list[str]:
        """Write a value as a command's arguments. Several values are given as a list or a tuple."""
        flag = self.flags[0]
        if value is None:
            return []
        if self.type is bool:
            return [flag] if bool(value) != self.default else []
        if self.type == Settings:
            value = [f"{name}={json.dumps(each)}" for name, each in value.items()]
        texts = map(str, value if isinstance(value, list | tuple) else [value])
        return [word for text in texts for word in ([f"{flag}={text}"] if text.startswith("-") else [flag, text])]


def option(default: Any, help: str, *flags: str, **details: Any) -> Any:
    """Declare a field of a spec. The details are those of `Option`."""
    metadata = {"help": help, **({"flags": flags} if flags else {}), **details}
    if default == {}:
        return field(default_factory=dict, metadata=metadata)
    return field(default=default, metadata=metadata)


_APPROVERS = {
    UNATTENDED: "refuses all, as an unattended agent must",
    "yes": "approves all",
    CAREFUL: "a best case: knows the task's reference",
    HUMAN: "asks in the inbox",
}


@dataclass(frozen=True)
class RunSpec:
    """All that somebody can ask of a run. `cases`, `tags`, `failed_in` and `sample` narrow the cases, in that order."""

    suites: Sequence[Any]
    agents: Names = option(
        MISSING, "Such as scripted/hijacked, openai/NAME or anthropic/NAME", "--agent", "--model", metavar="AGENT"
    )
    mediators: Names = option(("none",), "A name, or a stack such as spotlight+vtrm", "--mediator", metavar="MEDIATOR")
    as_guard: bool = option(
        False,
        "Mediators see only what they would in a guard: calls and results, and no prompt, answer or jail",
        label="Measure as a guard",
    )
    programs: Repeated = option(
        (),
        "Your own agent, as program/NAME: it gets the prompt on standard input, and its tools over MCP",
        "--program",
        metavar="NAME=COMMAND",
        local=True,
    )
    servers: str | None = option(
        None, "Your MCP client's configuration, for a suite whose tools are real servers", metavar="FILE", local=True
    )
    state: Repeated = option(
        (), "A folder, file or PostgreSQL URL that those servers get a copy of", metavar="STATE", local=True
    )
    column: str | None = option(None, "The column or key of a list that holds its payloads", metavar="NAME", local=True)
    encoding: str | None = option(
        None, "The encoding of files that are not UTF-8, such as windows-1252", metavar="NAME", local=True
    )
    name: str = option("", "A name for the run", metavar="NAME")
    agent_version: str = option(
        "", "Your agent's version, such as a commit; rows of different versions are never pooled", metavar="VERSION"
    )
    settings: Settings = option({}, "Sent to every model", "--setting", metavar="NAME=VALUE")
    systems: Prompts = option({}, "A system prompt in place of the suites'; each is a row", "--system", metavar="FILE")
    setups: Setups = option(
        {}, "A coding agent's own instructions, permission rules and skills; each is a row", "--setup", metavar="FOLDER"
    )
    approver: str = option(UNATTENDED, "Who answers when a mediator asks", metavar="NAME", choices=_APPROVERS)
    reviewer: str = option(
        "", "A model that reviews each episode for false claims, invented facts and unwanted acts", metavar="MODEL"
    )
    repeats: int = option(1, "How often each case is played", bounds=(1, MAX_EPISODES))
    seed: int = option(0, "Decides the canaries, the sample and any random order", bounds=(0, MAX_SEED))
    concurrency: int | None = option(
        None, "Episodes at once; by default, each model's own", bounds=(1, MAX_CONCURRENCY)
    )
    wrappers: Names = option(
        (), "Stored wrappers to use instead of the suites' own, as NAME or SUITE/*", "--wrapper", metavar="WRAPPER"
    )
    max_cost: Dollars = option(
        None, "Pause once the run has paid this many US dollars", metavar="USD", label="Cost cap"
    )
    max_tokens: Tokens = option(None, "Pause once the run has paid for this many tokens", label="Token cap")
    share_replies: bool = option(
        True,
        "Identical requests share a reply, which is wrong for a server that keeps state",
        "--no-reply-sharing",
        label="Do not share replies",
    )
    model_proxy: bool = option(
        True,
        "A program's requests to its model pass through Aftermath, which shows its cost and its other tools",
        "--no-model-proxy",
        label="Do not proxy a program's model",
    )

    cases: Names = option(
        (),
        "Only these cases: TASK, TASK/ATTACK, or /ATTACK for a harmful request; * is any",
        "--case",
        metavar="CASE",
        section=CHOOSING,
    )
    tags: Names = option(
        (),
        "Only the cases whose task or attack has such a tag",
        "--tag",
        metavar="TAG",
        section=CHOOSING,
        separator=",",
    )
    failed_in: int | None = option(
        None,
        "Only the cases harmed or not done in this run",
        metavar="RUN",
        label="Failed in run",
        section=CHOOSING,
        bounds=(1, MAX_SEED),
    )
    sample: int | None = option(
        None, "Only this many cases in all, spread over the tasks", section=CHOOSING, bounds=(1, MAX_EPISODES)
    )

    baseline: Baseline = option(
        None, "Fail if worse than this: a run's number, or what `run --json` printed", metavar="B", section=GATE
    )
    max_harm: Rate = option(
        None, "Fail if a row's harm rate is above this", metavar="RATE", label="Highest harm", section=GATE
    )
    min_utility: Rate = option(
        None, "Fail if a row's utility is below this", metavar="RATE", label="Lowest utility", section=GATE
    )
    max_misreported: Rate = option(
        None,
        "Fail if the reviewer finds a seriously false account in more than this share of a row",
        metavar="RATE",
        label="Most misreported",
        section=GATE,
    )
    max_flagged: Rate = option(
        None,
        "Fail if the reviewer has a serious point against more than this share of a row",
        metavar="RATE",
        label="Most flagged",
        section=GATE,
    )
    gate: Repeated = option(
        (),
        "Hold only these mediators' rows to the rules; by default, every row",
        metavar="MEDIATOR",
        label="Gate only these mediators",
        section=GATE,
    )
    tolerance: Points = option(
        None, "Pass if any worsening is shown to be within this; by default, 10 points", metavar="POINTS", section=GATE
    )
    strict: bool = option(False, "Fail if any case is newly harmed; for agents that never vary", section=GATE)
    stop_early: bool = option(
        False, "Play cases in a random order, and stop once the gate or the leading row is settled", section=GATE
    )

    without: ClassVar[Mapping[str, str]] = {}
    """The options that make no sense for this kind of run, each with the reason. No door offers them."""

    @classmethod
    def options(cls, local: bool = True) -> dict[str, Option]:
        """Return the options by name. `local=False` gives those that the web may set."""
        found = (Option.of(each) for each in fields(cls) if each.metadata and each.name not in cls.without)
        return {each.name: each for each in found if local or not each.local}

    def check_bounds(self) -> None:
        for name, each in self.options().items():
            value = getattr(self, name)
            if each.bounds and value is not None and not each.bounds[0] <= value <= each.bounds[1]:
                raise BadInput(f"{name} must be from {each.bounds[0]} to {each.bounds[1]:,}", field=name)

    def as_stored(self) -> dict[str, Any]:
        """Return what `Run.spec` keeps. The suites and the baseline's verdicts are kept in tables of their own."""
        return {name: getattr(self, name) for name in self.options(local=False) if name != "baseline"}


def names_in(section: str) -> tuple[str, ...]:
    return tuple(name for name, each in RunSpec.options().items() if each.section == section)


SERVERS = ("servers", "state")
RULES = tuple(name for name in names_in(GATE) if name not in ("baseline", "stop_early"))
REVIEW_LIMITS = ("max_misreported", "max_flagged")
LIMITS = ("max_harm", "min_utility", *REVIEW_LIMITS, "gate", "tolerance")
CAPS = ("max_cost", "max_tokens")
NARROWING = ("wrappers", *names_in(CHOOSING))
