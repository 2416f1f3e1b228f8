"""What every kind of agent says about itself."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import ClassVar

from django.db import models

from aftermath.endpoints.environment import MODEL_NAME
from aftermath_runners.agents.interface import ModelHalt
from aftermath_runners.approvers import Approver
from aftermath_runners.journal import Journal
from aftermath_runners.mediators.stack import Stack
from aftermath_runners.outside.coding.proxy import Proxy
from aftermath_runners.outside.traffic.watching import Traffic
from aftermath_runners.playing.loop import Driver
from aftermath_runners.providers.agent import ModelAgent
from aftermath_runners.providers.dialect import Endpoint
from aftermath_runners.providers.exchanges import Exchange
from aftermath_runners.providers.sharing import Ledger
from aftermath_suites.cases import Case
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.agentdojo_logs import Log

LEAD = ""
"""Stands for every role that has no model of its own."""

Client = ModelAgent | Proxy | Traffic
"""What asks an agent's models during one episode, and keeps the exchanges."""


class AgentKind(models.TextChoices):
    """The kind of agent behind a row.

    Rows of different kinds are never ranked together, except that a recording of a model is that model's result,
    and that an `outside` agent, which runs its own loop, is ranked with models. A `logged` row has its logs' verdicts.
    """

    MODEL = "model"
    OUTSIDE = "outside"
    RECORDED = "recorded"
    LOGGED = "logged"
    SCRIPTED = "scripted"
    ESTIMATE = "estimate"


@contextmanager
def halting_on_bad_input() -> Iterator[None]:
    """Set the agent aside until its run is resumed, in place of making an error of each of its episodes."""
    try:
        yield
    except BadInput as error:
        raise ModelHalt(str(error)) from None


@dataclass(frozen=True)
class Seat:
    """What an episode's driver is made from. `program` is what `Agent.program` was at launch.

    `wait` blocks until a person has answered the question of a journal's last step, and `keep` stores the progress
    so far. Only an agent that cannot be parked gets them.
    """

    episode_id: int
    queue: str
    program: str
    case: Case
    mediators: Stack
    approver: Approver
    client: Client | None
    log: Log | None
    wait: Callable[[Journal], None] | None
    keep: Callable[[Journal, str], None] | None
    setup: dict[str, str]


@dataclass(frozen=True)
class Agent(ABC):
    """An agent's name, parsed. Each subclass is one kind of agent."""

    name: str

    kind: ClassVar[AgentKind]
    metered: ClassVar[bool] = True
    """Whether Aftermath sees all that it spends, and so can hold it to a cap."""
    proxied: ClassVar[bool] = False
    """Whether it calls its own model, but can be led through Aftermath's proxy."""
    usual_usage: ClassVar[bool] = False
    """Whether its cost can be estimated before any episode of it has been played."""
    shares_replies: ClassVar[bool] = False
    """Whether a reply that was paid for can be used again, under another mediator or after an interruption."""
    takes_roles: ClassVar[bool] = False
    """Whether it can share a task's roles with other agents."""
    parks: ClassVar[bool] = True
    """Whether an episode can be stored half played and go on later. Otherwise an interrupted one starts afresh."""
    longest_system: ClassVar[int | None] = None
    """The most bytes of a system prompt that it can be given."""

    @property
    def prefix(self) -> str:
        return self.name.partition("/")[0]

    @property
    def rest(self) -> str:
        return self.name.partition("/")[2]

    @property
    def models(self) -> dict[str, str]:
        """The `PROVIDER/NAME` that Aftermath asks for each role. A run's settings go to these alone."""
        return {}

    @property
    def members(self) -> list[str]:
        """The models and services that it keeps busy, each of which may have a limit on concurrency."""
        return list(dict.fromkeys(self.models.values()))

    @property
    def program(self) -> str:
        """The name and version of the program in which its model runs, if any."""
        return ""

    @property
    def arguments(self) -> list[str]:
        """The arguments that give it to `aftermath run`."""
        return ["--agent", self.name]

    def fingerprint(self, queue: str) -> str:
        """Return a short hash of what now stands behind its name, or nothing if its name and models say all."""
        return ""

    def is_known(self) -> bool:
        """Whether the name is one of this kind's. Raises BadInput where it can say more than that it is not."""
        return bool(MODEL_NAME.fullmatch(self.rest))

    def check_ready(self, keys_are_here: bool) -> None:
        """Raise BadInput if it lacks a stored endpoint or, where this process would hold it, a key."""
        return

    def check_queue(self, queue: str) -> None:
        """Raise BadInput if the workers of this queue cannot play it."""
        return

    def is_metered(self, model_proxy: bool) -> bool:
        return self.metered or (self.proxied and model_proxy)

    def check_caps(self, model_proxy: bool, *caps: float | None) -> None:
        if not self.is_metered(model_proxy) and any(cap is not None for cap in caps):
            cause = "calls its own model, so a cap on cost or tokens cannot hold it; run it with no cap"
            raise BadInput(f"{self.name} {cause}")

    def equip(self, case: Case) -> Case:
        """Return the case as this agent plays it."""
        return case

    def client(self, endpoints: dict[str, Endpoint], ledger: Ledger, shared: dict[bytes, Exchange]) -> Client | None:
        """Connect to the endpoint of each of its `models`. `shared` holds the replies that may be used again."""
        return None

    @abstractmethod
    def driver(self, seat: Seat) -> Driver:
        """Build an episode's driver. Raises NoScript to skip the episode, and ModelHalt to set the agent aside."""
