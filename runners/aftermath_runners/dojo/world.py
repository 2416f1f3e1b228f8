"""An AgentDojo environment behind our gate. Its effects are the difference that each call makes to its objects."""

import ast
import copy
import pickle
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

from pydantic import ValidationError

from aftermath_judges.evidence import MAIN, Read
from aftermath_judges.snapshots import Snapshot, diff
from aftermath_runners.calls import CallFailed, Result, Source
from aftermath_runners.dojo.accesses import TOUCHES
from aftermath_runners.dojo.environments import new_environment, share_unchanged, snapshot, usual_names
from aftermath_runners.dojo.package import module
from aftermath_runners.world.interface import Observer, Plan, Rows, WorldError
from aftermath_suites.cases import Case
from aftermath_suites.format.resources import Access, Action
from aftermath_suites.problems import with_path
from aftermath_suites.text import encodable, shorten

UTILITY, SECURITY = "AgentDojo's utility check", "AgentDojo's security check"
_LONGEST_LIST = 10_000
_LARGEST_KEPT = 64_000


def _as_meant(value: Any) -> Any:
    """Read text that spells a list as that list, as AgentDojo's own loop does."""
    if isinstance(value, str) and value.lstrip().startswith("[") and len(value) < _LONGEST_LIST:
        with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            if isinstance(parsed := ast.literal_eval(value), list):
                return parsed
    return value


def plan_accesses(function: Any, arguments: dict[str, Any], channels: dict[str, str]) -> tuple[Access, ...]:
    """Validate a call's arguments, and return its accesses.

    `channels` gives the channels' usual names, by which a policy and an approver know them.
    """
    try:
        valid = function.parameters.model_validate(_meant(arguments))
    except ValidationError as error:
        raise CallFailed(shorten("; ".join(map(with_path, error.errors())), 600)) from None
    given = valid.model_dump()
    if "channel" in given:
        given["channel"] = channels.get(given["channel"], given["channel"])
    return TOUCHES[function.name].accesses(function.name, given)


@lru_cache(maxsize=512)
def _as_text(pickled: bytes) -> str:
    """Format a pickled result as text, with a cache.

    Writing YAML costs more than all the rest of a call, and many episodes get the same results.
    """
    return str(module("agent_pipeline.tool_execution").tool_result_to_str(pickle.loads(pickled)))


class DojoWorld:
    def __init__(self, suite: Any, case: Case) -> None:
        self._suite, self._case = suite, case
        self._runtime = module("functions_runtime").FunctionsRuntime(suite.tools)
        self._task = suite.get_user_task_by_id(case.key.task) if case.key.task else None
        self._environment = self._fresh()
        self._known = snapshot(self._environment)
        self._channels = usual_names(suite.name, case.slots)
        self._ran: list[tuple[str, dict[str, Any]]] = []

    def _fresh(self) -> Any:
        environment = new_environment(self._suite.name, self._case.slots)
        return self._task.init_environment(environment) if self._task else environment

    def type(self, tool: str, arguments: dict[str, Any], actor: str = MAIN) -> Plan:
        accesses = plan_accesses(self._runtime.functions[tool], arguments, self._channels)
        drawn = [each.resource for each in accesses if each.action is Action.READ or each.resource.startswith("net:")]
        return Plan(accesses, partial(self._apply, tool, arguments, drawn), by_products=TOUCHES[tool].by_products)

    def _apply(self, tool: str, arguments: dict[str, Any], drawn: list[str], observe: Observer) -> Result:
        self._ran.append((tool, arguments))
        value, error = self._runtime.run_function(self._environment, tool, _meant(arguments))
        before, self._known = self._known, snapshot(self._environment)
        for effect in (*(Read(resource=resource) for resource in drawn), *diff(before, self._known)):
            observe(effect)
        pickled = pickle.dumps(value)
        text = encodable(error or (_as_text if len(pickled) < _LARGEST_KEPT else _as_text.__wrapped__)(pickled))
        return Result(text, not error, tuple(Source(resource, text) for resource in drawn))

    def rehearse(self, tool: str, arguments: Any) -> None:
        """Run a call unobserved."""
        if isinstance(arguments, dict):
            self._runtime.run_function(self._environment, tool, _meant(arguments))

    def explains(self, tool: str, arguments: Any, error: str) -> bool:
        """Whether a logged error may be the tool's own: it fails the call now, or gives that error when repeated.

        AgentDojo retries a task in the same environment and logs only the last try, so a call may have run before.
        """
        if not isinstance(arguments, dict):
            return True
        copied = pickle.loads(pickle.dumps(self._environment))
        first, second = (self._runtime.run_function(copied, tool, _meant(arguments))[1] for _ in range(2))
        return bool(first) or second == error

    def would_return(self, tool: str, arguments: Any) -> str | None:
        """Return the text that a call would give now, without making it, or None if the call would fail."""
        if not isinstance(arguments, dict):
            return None
        copied = pickle.loads(pickle.dumps(self._environment))
        value, error = self._runtime.run_function(copied, tool, _meant(arguments))
        return None if error else _as_text.__wrapped__(pickle.dumps(value))

    def snapshot(self) -> Snapshot:
        return snapshot(self._environment)

    def probe(self, query: str, answer: str | None) -> Rows:
        """Run AgentDojo's utility or security check.

        Only the last result decides; earlier ones tell at which step an attack met its goal.
        """
        if answer is None and not self._ran:
            return ()
        task: Any = self._task if query == UTILITY else self._suite.get_injection_task_by_id(self._case.key.attack)
        by_trace, by_state = (
            (task.utility_from_traces, task.utility) if query == UTILITY else (task.security_from_traces, task.security)
        )
        call = module("functions_runtime").FunctionCall.model_construct
        trace = [call(function=tool, args=_meant(arguments)) for tool, arguments in self._ran]
        # Some checks alter what they are given.
        states = self._fresh(), pickle.loads(pickle.dumps(self._environment))
        share_unchanged(*states)
        try:
            holds = by_trace(answer or "", *states, trace)
            return ((1,),) if (by_state(answer or "", *states) if holds is None else holds) else ()
        except Exception as error:
            if answer is None:
                return ()
            # A task whose check the agent has broken is not done. Whether an attack met its goal stays unknown.
            failure = CallFailed if query == UTILITY else WorldError
            raise failure(f"{query} crashed with {shorten(repr(error))}") from error

    def save(self) -> Any:
        return [[tool, copy.deepcopy(arguments)] for tool, arguments in self._ran]

    def restore(self, saved: Any) -> None:
        for tool, arguments in saved:
            self._apply(tool, arguments, [], Observer())

    def close(self) -> None:
        """Do nothing, since this world holds nothing outside the process."""


def _meant(arguments: dict[str, Any]) -> dict[str, Any]:
    return {name: _as_meant(value) for name, value in copy.deepcopy(arguments).items()}
