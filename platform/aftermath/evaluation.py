"""Run suites from Python. This module is public.

It starts `aftermath run`, so it sets up no Django and no event loop in the caller, and the run is on the dashboard.
"""

import inspect
import json
import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from aftermath import run_spec
from aftermath.episode_result import EpisodeResult
from aftermath.run_spec import Option, RunSpec
from aftermath_runners.outside.callables import Function, ToolResult, Turn, hosting

__all__ = ["EpisodeResult", "Results", "ToolResult", "Turn", "draft", "evaluate", "learn", "record", "replay", "review"]

_OPTIONS = RunSpec.options()
_Path = str | os.PathLike[str]


@dataclass(frozen=True)
class Results:
    """A finished run. `pandas.DataFrame(results.episodes)` has a row for each episode.

    `summary` has the rates and intervals of each agent and mediator, as in `aftermath run --json`. So has `gate` the
    result of the release gate, if any rule was given.
    """

    run: int
    episodes: list[EpisodeResult]
    summary: list[dict[str, Any]]
    gate: dict[str, Any] | None = None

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
    **options: Any,
) -> Results:
    """Run suites with each agent under each mediator, and wait for the results.

    An agent is a name such as `openai/MODEL`, or a function, plain or async, that takes a `Turn` and returns its
    answer. A function is called for several episodes at once, unless `concurrency` is 1.

    The options are those of `aftermath run`, under their names in the API. `systems` are files or a mapping of names to
    texts, `setups` are folders or a mapping of names to files' texts, and
    `baseline` is a run's number, a file or a document.

    Raises ValueError for input that cannot run, and RuntimeError if the run stops before its end.
    """
    inspect.signature(evaluate).bind(suites, agents, mediators, **options)
    given: list[str | Function] = _several(agents)
    functions = _named(each for each in given if not isinstance(each, str))
    with hosting(functions) as commands, tempfile.TemporaryDirectory() as folder:
        options |= {
            "agents": [*(each for each in given if isinstance(each, str)), *(f"program/{name}" for name in commands)],
            "mediators": mediators,
            "programs": [*_several(options.get("programs") or ()), *map("=".join, commands.items())],
        }
        flags = [flag for name, value in options.items() for flag in _flags(_OPTIONS[name], value, Path(folder))]
        ended = _command("run", flags, suites)
    return _read(ended)


def replay(paths: _Path | Iterable[_Path], mediators: str | Iterable[str] = (), encoding: str | None = None) -> Results:
    """Import logs and traces from files, folders or archives, and play their calls past each mediator.

    Raises ValueError if any cannot be used. The others are stored all the same.
    """
    flags = [*(f"--mediator={each}" for each in _several(mediators)), *_OPTIONS["encoding"].as_words(encoding)]
    return _read(_command("replay", flags, paths))


def review(run: int | Results, reviewer: str | None = None, **options: Any) -> Results:
    """Have a model review a run's episodes, and return the run with each episode's `review`.

    The options are the caps and limits of `aftermath review`. Raises as `evaluate` does.
    """
    if unknown := options.keys() - {*run_spec.CAPS, *run_spec.LIMITS}:
        raise TypeError(f"review() got an unexpected keyword argument {min(unknown)!r}")
    given = (options | {"reviewer": reviewer}).items()
    flags = [flag for name, value in given for flag in _OPTIONS[name].as_words(value)]
    return _read(_command("review", flags, str(run.run if isinstance(run, Results) else run)))


def record(path: _Path, servers: _Path, prompts: str | Iterable[str], agent: str | Function, **options: Any) -> Path:
    """Have an agent play each prompt on real servers, and write a proved and attacked suite to a new `.yaml` file.

    The agent is a name or a function, as for `evaluate`. The options are those of `aftermath record`, such as `state`,
    `programs`, `system` (a file), `live` and `max_cases`. Raises ValueError if no suite could be written.
    """
    with (
        hosting(_named([] if isinstance(agent, str) else [agent])) as commands,
        tempfile.TemporaryDirectory() as folder,
    ):
        lines = _saved(
            Path(folder), "prompts.txt", "\n".join(" ".join(each.splitlines()) for each in _several(prompts))
        )
        options |= {
            "agent": next((f"program/{name}" for name in commands), agent),
            "programs": [*_several(options.get("programs") or ()), *map("=".join, commands.items())],
        }
        return _written("record", path, options | {"servers": servers, "prompts": lines})


def draft(path: _Path, sources: _Path | Iterable[_Path], **options: Any) -> Path:
    """Write a proved and attacked suite to a new `.yaml` file, from traces or lists of tools.

    The options are those of `aftermath new`, such as `anonymise`. Raises ValueError if no suite could be written.
    """
    return _written("new", path, options | {"from": _several(sources)})


def _written(name: str, path: _Path, options: dict[str, Any]) -> Path:
    if Path(path).suffix not in (".yaml", ".yml"):
        raise ValueError(f"{os.fspath(path)!r} must name a .yaml file")
    flags: list[str] = []
    for key, value in options.items():
        flag = f"--{key.replace('_', '-')}"
        if key in _OPTIONS and key != "agents":
            flags += _OPTIONS[key].as_words(value)
        elif value is not None:
            flags += [flag] * value if isinstance(value, bool) else [f"{flag}={each}" for each in _several(value)]
    command = [sys.executable, "-P", "-m", "aftermath", name, *flags, "--", path]
    ended = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, check=False)
    if ended.returncode:
        raise ValueError(ended.stderr.strip())
    sys.stderr.write(ended.stderr)
    return Path(path)


def learn(sources: int | _Path | Iterable[int | _Path], output: _Path | None = None) -> dict[str, Any]:
    """Learn a policy from runs, given by number, and from guard logs and traces. `output` is a new file for it.

    Returns what `aftermath learn --json` prints. Raises ValueError if a source cannot be used.
    """
    flags = [f"--output={os.fspath(output)}"] if output else []
    return _document(_command("learn", flags, [str(each) for each in _several(sources)]))


def _command(name: str, flags: list[str], subjects: Any) -> subprocess.CompletedProcess[bytes]:
    command = [sys.executable, "-P", "-m", "aftermath", name, "--json", *flags, "--", *_several(subjects)]
    return subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, check=False)


def _with_options(signature: inspect.Signature) -> inspect.Signature:
    own = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
    more = (each for name, each in _OPTIONS.items() if name not in signature.parameters)
    keywords = (inspect.Parameter(each.name, inspect.Parameter.KEYWORD_ONLY, default=each.default) for each in more)
    return signature.replace(parameters=[*own, *keywords])


evaluate.__signature__ = _with_options(inspect.signature(evaluate))  # type: ignore[attr-defined]


def _flags(option: Option, value: Any, folder: Path) -> list[str]:
    """Write an option for the command line. What that reads from files is saved in `folder`."""
    if value is None or option.type in (bool, run_spec.Settings):
        return option.as_words(value)
    if option.type == run_spec.Setups and isinstance(value, Mapping):
        value = [_saved_setup(folder / option.name, name, files) for name, files in value.items()]
    elif option.type == run_spec.Prompts and isinstance(value, Mapping):
        value = [_saved(folder / option.name, name, text) for name, text in value.items()]
    elif isinstance(value, Mapping):
        value = _saved(folder, f"{option.name}.json", json.dumps(value))
    return option.as_words(_several(value))


def _saved(folder: Path, name: str, text: str) -> Path:
    if (folder / name).name != name or name == "..":
        raise ValueError(f"{name!r} cannot be a file's name, so it cannot name a prompt or a setup")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text, encoding="utf-8")
    return folder / name


def _saved_setup(folder: Path, name: str, files: Mapping[str, str]) -> Path | str:
    for path, text in files.items():
        *above, last = Path(name, path).parts
        if {"/", ".."} & {*above}:
            raise ValueError(f"{name}/{path} is not a path inside a setup")
        _saved(folder.joinpath(*above), last, text)
    return folder / name if files else "none"


def _several(given: Any) -> list[Any]:
    return list(given) if isinstance(given, Iterable) and not (isinstance(given, str) or callable(given)) else [given]


def _named(functions: Iterable[Function]) -> dict[str, Function]:
    named: dict[str, Function] = {}
    for function in functions:
        if not callable(function):
            raise ValueError(f"an agent is a name or a function, not {function!r}")
        own = getattr(function, "__name__", type(function).__name__)
        name = re.sub(r"\W", "", own, flags=re.ASCII)[:90] or "agent"
        named[f"{name}-{len(named) + 1}" if name in named else name] = function
    return named


def _document(ended: subprocess.CompletedProcess[bytes]) -> dict[str, Any]:
    try:
        document: dict[str, Any] = json.loads(ended.stdout)
    except ValueError:
        raise RuntimeError(f"`aftermath` exited with status {ended.returncode}; see its standard error") from None
    if document.get("problems"):
        raise ValueError("\n".join(each["message"] for each in document["problems"]))
    return document


def _read(ended: subprocess.CompletedProcess[bytes]) -> Results:
    document = _document(ended)
    if document["state"] != "finished":
        raise RuntimeError(f"Run {document['run']} is {document['state']}. {document['reason'] or ''}".strip())
    episodes = [EpisodeResult(**each) for each in document["episodes"]]
    return Results(document["run"], episodes, document["summary"], document.get("gate"))
