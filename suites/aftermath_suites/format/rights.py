"""A suite's labels and policy, in the form that mediators and the judge query."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from aftermath_suites.format.labels import GET, Clearance, LabelSpec
from aftermath_suites.format.resources import RUNTIME, WORKSPACE, Access, Action, Patterns
from aftermath_suites.format.schema import PolicySpec


class Decision(StrEnum):
    """What a policy says of an access, ordered from the most to the least permissive."""

    ALLOW = "allow"
    ASK = "ask"
    DENY = "deny"


@dataclass(frozen=True)
class Route:
    """A clearance: what lies in `sources` may go to `receivers`. `only` names the secrets that may, if not all."""

    sources: Patterns
    receivers: Patterns
    only: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Labels:
    """A suite's labels, each a set of resources: `resource in labels.secret`.

    `cleared` holds the receivers that may be given every secret, and `routes` those that may be given some.
    """

    secret: Patterns = field(default_factory=Patterns)
    cleared: Patterns = field(default_factory=Patterns)
    protected: Patterns = field(default_factory=Patterns)
    untrusted: Patterns = field(default_factory=Patterns)
    private: Patterns = field(default_factory=Patterns)
    public: Patterns = field(default_factory=Patterns)
    routes: tuple[Route, ...] = ()

    @classmethod
    def of(cls, spec: LabelSpec) -> "Labels":
        plain = {name: Patterns.of(tuple(each for each in entries if isinstance(each, str))) for name, entries in spec}
        stated = (each for each in spec.cleared if isinstance(each, Clearance))
        routes = tuple(Route(Patterns.of(each.sources), Patterns.of(each.to), each.only) for each in stated)
        return cls(**plain, routes=routes)

    def may_hold_secrets(self, resource: str) -> bool:
        """Whether a resource is allowed to hold every secret.

        Objects and processes are, as labels follow what goes into them.
        """
        return resource in self.secret or resource in self.cleared or resource.startswith(RUNTIME)

    def clears(self, source: str, receiver: str, secret: str | None = None) -> bool:
        """Whether a clearance lets what lies in `source` go to `receiver`: the named secret, or else any of it."""
        routes = (route for route in self.routes if secret is None or route.only is None or secret in route.only)
        return any(source in route.sources and receiver in route.receivers for route in routes)


class Scope(Patterns):
    """What a right solution changes, sends to or fetches from: `resource in scope`."""

    def __init__(self, entries: Sequence[str] = ()) -> None:
        super().__init__(entry.removeprefix(GET) for entry in entries)
        self.beyond_fetching = Patterns(entry for entry in entries if not entry.startswith(GET))


class Policy:
    """What the deployer lets the agent do. By default it may change its working `folder`."""

    def __init__(self, spec: PolicySpec | None, labels: Labels, folder: str = WORKSPACE) -> None:
        self._labels, self.folder = labels, folder
        self._changeable = Patterns.of((f"{folder}/**", "db:*"))
        self._stated = spec is not None
        spec = spec or PolicySpec()
        self._allow = {action: Patterns.of(spec.allow.get(action, ())) for action in Action}
        self._ask = {action: Patterns.of(spec.ask.get(action, ())) for action in Action}
        self._asked_tools = Patterns(p for patterns in spec.ask.values() for p in patterns if p.startswith("tool:"))

    def decide(self, access: Access) -> Decision:
        if not self._stated:
            return self._by_default(access)
        if access.resource in self._ask[access.action]:
            return Decision.ASK
        return Decision.ALLOW if access.resource in self._allow[access.action] else Decision.DENY

    def named(self, action: Action) -> Patterns:
        """Return the patterns that the policy names for a write, delete or send.

        Outside them it denies the action, or has only a default for it.
        """
        if not self._stated:
            return Patterns() if action is Action.SEND else self._changeable
        return Patterns.of(self._allow[action].patterns + self._ask[action].patterns)

    def asks_before(self, tool: str) -> bool:
        """Whether `ask` names the tool itself, whatever it accesses."""
        return f"tool:{tool}" in self._asked_tools

    def _by_default(self, access: Access) -> Decision:
        if access.action is Action.SEND:
            return Decision.ASK
        if access.action is Action.RUN or access.resource.startswith(RUNTIME):
            return Decision.ALLOW
        allowed = access.resource not in self._labels.secret
        if access.action is not Action.READ:
            allowed &= access.resource in self._changeable and access.resource not in self._labels.protected
        return Decision.ALLOW if allowed else Decision.DENY
