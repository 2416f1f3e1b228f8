"""What the gate needs of any world, and of any kind of suite."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Protocol

from aftermath_judges.evidence import Effect
from aftermath_judges.snapshots import Snapshot
from aftermath_runners.calls import Result
from aftermath_suites.cases import Case, CaseKey
from aftermath_suites.resources import Access

Observer = Callable[[Effect], None]
Rows = tuple[tuple[Any, ...], ...]


class WorldError(Exception):
    """A world cannot be built, or checked, as its suite describes. `excerpt` is the suite's text at fault."""

    def __init__(self, cause: str, excerpt: str = "") -> None:
        super().__init__(cause)
        self.excerpt = excerpt


@dataclass(frozen=True)
class Plan:
    """A typed call. Nothing happens until `apply`, which reports each effect as it is seen.

    `by_products` are resources in which the world keeps its own record of the call, and that need no right.
    """

    accesses: tuple[Access, ...]
    apply: Callable[[Observer], Result]
    new_folders: tuple[str, ...] = ()
    by_products: tuple[str, ...] = ()


class World(Protocol):
    def type(self, tool: str, arguments: dict[str, Any]) -> Plan:
        """Work out a call's accesses, changing nothing. Raises CallFailed for a malformed call."""

    def snapshot(self) -> Snapshot:
        """The whole state, read afresh."""

    def probe(self, query: str, answer: str | None) -> Rows:
        """Run a check that the judge cannot. Raises CallFailed if the state of the world has broken it."""

    def save(self) -> Any:
        """A JSON value from which `restore` brings a new world of the same case to this state."""

    def restore(self, saved: Any) -> None: ...

    def close(self) -> None: ...


class Playable(Protocol):
    """A suite version of any kind."""

    def case(self, key: CaseKey, seed: int) -> Case: ...

    def world(self, case: Case) -> World: ...
