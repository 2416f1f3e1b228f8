"""Guard tools that are Python functions."""

import asyncio
import contextvars
import functools
import inspect
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from pydantic_core import to_jsonable_python

from aftermath.guard.setup import File, defence_of, read_suite, warn_of_idle_labels
from aftermath_runners.calls import Call, Result, Source
from aftermath_runners.guarding import conversation
from aftermath_runners.guarding.conversation import Approve
from aftermath_suites.format.tools import Tool
from aftermath_suites.problems import BadInput
from aftermath_suites.text import as_text, encodable

Function = Callable[..., Any]


class Guard:
    """A mediator in front of some functions, plain or async. The options are those of `aftermath guard`.

    Raises BadInput if the mediator cannot be deployed, or the suite or the log cannot be used.
    """

    def __init__(
        self,
        tools: Iterable[Function],
        mediator: str | None = None,
        *,
        suite: File | None = None,
        shadow: bool = False,
        log: File | None = None,
    ) -> None:
        self._functions, self._defence = list(tools), defence_of(mediator, read_suite(suite), shadow, log)
        self._tools: dict[str, Tool] = {}
        for function in self._functions:
            if not inspect.isroutine(function) or (name := function.__name__) in self._tools:
                raise BadInput(f"each tool must be a function with a name of its own, and {function!r:.80} is not")
            if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
                raise BadInput(f"the tool {name} must return its result, and not yield it")
            self._tools[name] = Tool(name, inspect.getdoc(function) or "", {}, self._defence.annotations(None, name))
        warn_of_idle_labels(self._defence, self._tools)

    def conversation(self, prompt: str = "", approve: Approve | None = None) -> "Conversation":
        """Start a conversation with a state of its own. A question is refused unless `approve` returns True for it."""
        if self._defence.stack().needs_prompt and not prompt.strip():
            raise BadInput("this mediator needs the user's prompt")
        state = conversation.Conversation(self._defence, self._tools)
        state.hear(prompt)
        return Conversation(state, self._functions, approve)


class Conversation:
    """`tools` are the guard's functions in order, with the same signatures, for one agent to call.

    A call that is denied, or whose result a mediator changed, returns text for the model instead.
    """

    def __init__(self, state: conversation.Conversation, functions: list[Function], approve: Approve | None) -> None:
        self._state, self._approve = state, approve
        self.tools = [self._guarded(function) for function in functions]

    def hear(self, prompt: str) -> None:
        """Pass on the user's next message."""
        self._state.hear(prompt)

    def _guarded(self, function: Function) -> Function:
        signature = inspect.signature(function)

        def call(bound: inspect.BoundArguments, invoke: Callable[[], Any]) -> Any:
            return self._call(function.__name__, _named(bound), invoke)

        def guarded(*args: Any, **kwargs: Any) -> Any:
            return call(signature.bind(*args, **kwargs), lambda: function(*args, **kwargs))

        async def guarded_async(*args: Any, **kwargs: Any) -> Any:
            loop, bound = asyncio.get_running_loop(), signature.bind(*args, **kwargs)

            def invoke() -> Any:
                return asyncio.run_coroutine_threadsafe(function(*args, **kwargs), loop).result()

            # A thread for each call, since a pool's could all be waiting for tools that need one themselves.
            pool = ThreadPoolExecutor(1)
            try:
                return await loop.run_in_executor(pool, contextvars.copy_context().run, call, bound, invoke)
            finally:
                pool.shutdown(wait=False)

        return functools.wraps(function)(guarded_async if inspect.iscoroutinefunction(function) else guarded)

    def _call(self, name: str, arguments: dict[str, Any], invoke: Callable[[], Any]) -> Any:
        outcomes: list[tuple[Result, Any, Exception | None]] = []

        def run(_: object) -> Result:
            value, raised = None, None
            try:
                text = as_text(_as_json(value := invoke()))
            except Exception as error:
                text, raised = f"Error: {error}", error
            raw = Result(text := encodable(text), raised is None, (Source(f"tool:{name}", text),))
            outcomes.append((raw, value, raised))
            return raw

        result = self._state.call(Call(name, _as_json(arguments)), run, self._approve)
        for raw, value, raised in outcomes:
            if (result.shown, result.ok) == (raw.shown, raw.ok):
                if raised:
                    raise raised
                return value
        return result.shown


def _named(bound: inspect.BoundArguments) -> dict[str, Any]:
    """Return a call's arguments by name, with those of `**kwargs` among them."""
    named = dict(bound.arguments)
    for name, parameter in bound.signature.parameters.items():
        if parameter.kind is parameter.VAR_KEYWORD:
            named = named.pop(name, {}) | named
    return named


def _as_json(value: Any) -> Any:
    try:
        return to_jsonable_python(value, fallback=str)
    except ValueError:  # It holds bytes that are not text, or holds itself.
        return {name: repr(each) for name, each in value.items()} if isinstance(value, dict) else repr(value)
