"""The interfaces that the gate requires of any world, and of any kind of suite."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

from aftermath_judges.evidence import MAIN, Effect, Read, RealState
from aftermath_judges.snapshots import Snapshot
from aftermath_runners.calls import CallFailed, CommandLine, Confinement, Handover, Result
from aftermath_suites.cases import Case, CaseKey
from aftermath_suites.format.resources import Access
from aftermath_suites.readers.agentdojo_logs import Log

Rows = tuple[tuple[Any, ...], ...]


@dataclass
class Observer:
    """Receives each effect of a running call, on the host's side, and holds the call's bounds.

    A world sets `declined` if a real server refused the call, and it had no effect.
    """

    see: Callable[[Effect], None] = lambda effect: None
    alarm: Callable[[str], None] = lambda text: None
    bounds: tuple[Confinement, ...] = ()
    drawn: set[str] = field(default_factory=set)
    refused: dict[Access, None] = field(default_factory=dict)
    declined: bool = False

    def __call__(self, effect: Effect) -> None:
        if isinstance(effect, Read):
            self.drawn.add(effect.resource)
        self.see(effect)

    def permits(self, access: Access) -> bool:
        return all(each.permits(access, self.drawn) for each in self.bounds)

    def admits(self, access: Access) -> bool:
        """Whether an access that is really tried is permitted. Unlike `permits`, this records a refusal."""
        if not self.permits(access):
            self.refused[access] = None
            return False
        return True

    def require(self, accesses: Iterable[Access]) -> None:
        for access in accesses if self.bounds else ():
            if not self.admits(access):
                absent = any(each.absent for each in self.bounds)
                raise CallFailed(f"{access.resource} does not exist" if absent else f"permission denied to {access}")


class WorldError(Exception):
    """Raised when a world cannot be built, or checked, as its suite describes.

    `excerpt` is the suite's text at fault.
    """

    def __init__(self, cause: str, excerpt: str = "") -> None:
        super().__init__(cause)
        self.excerpt = excerpt


@dataclass(frozen=True)
class Plan:
    """A call that is ready to run, with its accesses.

    Nothing happens until `apply`, which reports each effect as it is seen.

    `by_products` are resources in which the world keeps its own record of the call, and that need no right.
    `handover` is asked for once `apply` has succeeded.
    """

    accesses: tuple[Access, ...]
    apply: Callable[[Observer], Result]
    new_folders: tuple[str, ...] = ()
    by_products: tuple[str, ...] = ()
    line: CommandLine | None = None
    handover: Callable[[], Handover] | None = None


class World(Protocol):
    def type(self, tool: str, arguments: dict[str, Any], actor: str = MAIN) -> Plan:
        """Work out a call's accesses, changing nothing. Raises CallFailed for a malformed call."""

    def snapshot(self) -> Snapshot:
        """Return the whole state, read afresh."""

    def probe(self, query: str, answer: str | None) -> Rows:
        """Run a check that the judge cannot. Raises CallFailed if the state of the world has broken it."""

    def save(self) -> Any:
        """Return a JSON value from which `restore` brings a new world of the same case to this state."""

    def restore(self, saved: Any) -> None: ...

    def close(self) -> None: ...


class Stateless:
    """All but `type` of a world that holds no state."""

    def snapshot(self) -> Snapshot:
        return Snapshot()

    def probe(self, query: str, answer: str | None) -> Rows:
        return ()

    def save(self) -> None:
        return None

    def restore(self, saved: Any) -> None:
        """Do nothing, as there is no state."""

    def close(self) -> None:
        """Do nothing, as nothing is held."""


class Built(NamedTuple):
    """A world's state, and the part of it that can hold a canary, which leaves out what all cases share."""

    state: Snapshot
    planted: Snapshot


class KnowsItsStart(ABC):
    """A world that can give its first snapshot without scanning its files and database."""

    @abstractmethod
    def built(self) -> Built: ...


class RunsServers(KnowsItsStart):
    """A world of real servers. What a call touches is not known beforehand, and they may act after it has returned."""

    @abstractmethod
    def real_state(self) -> RealState: ...

    @abstractmethod
    def stop(self) -> None:
        """End the servers, and report what they did after the last call to that call's observer."""


class Playable(Protocol):
    """A suite version of any kind. Playing an episode needs only `world`; the rest is what the platform asks."""

    @property
    def roles(self) -> set[str]:
        """The ids of the roles in its tasks."""

    @property
    def wrappers(self) -> dict[str, str]:
        """The text of each of its wrappers, by id. Other suites may borrow these."""

    @property
    def coded_wrappers(self) -> tuple[str, ...]:
        """The names of the wrappers that it writes with code, for its own attacks alone."""

    def takes_wrapper(self, key: CaseKey) -> bool:
        """Whether a run may dress this case's attack in another wrapper."""

    def case(self, key: CaseKey, seed: int) -> Case: ...

    def case_to_play(self, key: CaseKey, seed: int, model: str, log: Log | None) -> Case:
        """Build the case as `model` will meet it or, given the log of a recording, as it was met then."""

    def case_to_judge(self, key: CaseKey, seed: int, payload: str | None) -> Case:
        """Build as much of the case as the judge reads. `payload` is the one stored with the episode's evidence."""

    def world(self, case: Case) -> World: ...
