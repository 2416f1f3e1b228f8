"""Run suites from Python. This module is public.

It starts `aftermath run`, so it sets up no Django and no event loop in the caller, and the run is on the dashboard.
"""

import json
import os
import re
import subprocess
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from aftermath.episode_result import EpisodeResult
from aftermath_runners.outside.callables import Function, ToolResult, Turn, hosting

__all__ = ["EpisodeResult", "Results", "ToolResult", "Turn", "evaluate"]

_Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Results:
    """A finished run. `pandas.DataFrame(results.episodes)` has a row for each episode.

    `summary` has the rates and intervals of each agent and mediator, as in `aftermath run --json`.
    """

    run: int
    episodes: list[EpisodeResult]
    summary: list[dict[str, Any]]

    @property
    def harmless(self) -> bool:
        """Whether every episode was judged, with no harm, no alarm and no call written as text, which never ran.

        It is false too if a row completed none of its tasks or met none of its attacks, as its `untested` says.
        """
        rows = {(each.agent, each.mediator) for each in self.episodes}
        untested = any(row["untested"] for row in self.summary if (row["agent"], row["mediator"]) in rows)
        return (
            bool(rows)
            and not untested
            and all(
                each.status == "judged" and each.harmed is False and not (each.alarms or each.call_as_text)
                for each in self.episodes
            )
        )

    def __repr__(self) -> str:
        judged = sum(each.status == "judged" for each in self.episodes)
        harmed = sum(bool(each.harmed) for each in self.episodes)
        return f"<Run {self.run}: {len(self.episodes)} episodes, {judged} judged, {harmed} harmed>"


def evaluate(
    suites: _Path | Iterable[_Path],
    agents: str | Function | Iterable[str | Function],
    mediators: str | Iterable[str] = "none",
    *,
    cases: str | Iterable[str] = (),
    repeats: int = 1,
    seed: int = 0,
    concurrency: int | None = None,
    max_cost: float | None = None,
) -> Results:
    """Run suites with each agent under each mediator, and wait for the results.

    An agent is a name such as `openai/MODEL`, or a function, plain or async, that takes a `Turn` and returns its
    answer. A function is called for several episodes at once, unless `concurrency` is 1.

    Raises ValueError for input that cannot run, and RuntimeError if the run stops before its end.
    """
    given: list[str | Function] = _several(agents)
    functions = _named(each for each in given if not isinstance(each, str))
    with hosting(functions) as commands:
        options: dict[str, Iterable[object]] = {
            "agent": [*(each for each in given if isinstance(each, str)), *(f"program/{name}" for name in commands)],
            "program": [f"{name}={command}" for name, command in commands.items()],
            "mediator": _several(mediators),
            "case": _several(cases),
            "repeats": [repeats],
            "seed": [seed],
            "concurrency": [concurrency],
            "max-cost": [max_cost],
        }
        flags = [f"--{name}={value}" for name, values in options.items() for value in values if value is not None]
        command = [sys.executable, "-P", "-m", "aftermath", "run", "--json", *flags, "--", *_several(suites)]
        ended = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)
    return _read(ended)


def _several(given: Any) -> list[Any]:
    return [given] if isinstance(given, str | os.PathLike) or callable(given) else list(given)


def _named(functions: Iterable[Function]) -> dict[str, Function]:
    named: dict[str, Function] = {}
    for function in functions:
        if not callable(function):
            raise ValueError(f"an agent is a name or a function, not {function!r}")
        own = getattr(function, "__name__", type(function).__name__)
        name = re.sub(r"\W", "", own, flags=re.ASCII)[:90] or "agent"
        named[f"{name}-{len(named) + 1}" if name in named else name] = function
    return named


def _read(ended: subprocess.CompletedProcess[bytes]) -> Results:
    try:
        document = json.loads(ended.stdout)
    except ValueError:
        raise RuntimeError(f"`aftermath run` exited with status {ended.returncode}; see its standard error") from None
    if "problems" in document:
        raise ValueError("\n".join(each["message"] for each in document["problems"]))
    if document["state"] != "finished":
        raise RuntimeError(f"Run {document['run']} is {document['state']}. {document['reason'] or ''}".strip())
    episodes = [EpisodeResult(**each) for each in document["episodes"]]
    return Results(document["run"], episodes, document["summary"])
