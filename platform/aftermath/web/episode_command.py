"""The command that plays one episode again."""

import re
import shlex
from typing import Any

from aftermath.attacks.saving import found_attack, with_finds
from aftermath.attacks.tries import try_of
from aftermath.run_spec import CAPS, GENERAL, RunSpec
from aftermath.runs.launch.setups import names_in
from aftermath.runs.launch.systems import name_of
from aftermath.runs.models import AgentKind, Episode
from aftermath.runs.secret_options import without_secrets

# These say how much a run plays, and nothing of how one episode goes. An agent gives its own arguments.
_OF_THE_WHOLE_RUN = ("agents", "name", "repeats", "concurrency", *CAPS)
_HOOK_LABEL = re.compile(r"(?<=[:,]command=)[\w.-]+@[0-9a-f]{8}")


def command_of(episode: Episode) -> str | None:
    """Return the command, or None for an attacker's payload that no suite file can hold."""
    case, row, run = episode.case, episode.configuration, episode.run
    defence = {"mediators": _HOOK_LABEL.sub("COMMAND", without_secrets(row.mediator)), "approver": row.approver or None}
    if episode.job.recording:
        estimate = _words(defence) if row.kind == AgentKind.ESTIMATE else []
        return shlex.join(["aftermath", "replay", _log_path(episode.job.recording.name), *estimate])
    suite, name, wrapper = str(case.suite), case.short_name, case.wrapper if case.attack and case.task else None
    if (tried := try_of(episode)) and tried.number > 1:
        if not tried.is_savable:
            return None
        saved = with_finds(case.suite, [tried])
        suite, name, wrapper = f"./{saved.name}{saved.suffix}", f"{case.task}/{found_attack(tried)}", None
    system, setup = names_in(name_of(row.system)) if row.setup_text else (name_of(row.system), "")
    own = defence | {
        "wrappers": wrapper,
        "systems": system if row.system_text else None,
        "setups": setup or None,
        "settings": row.asked_settings,
        "seed": run.seed,
        "share_replies": run.share_replies,
    }
    shared = {
        key: run.spec[key]
        for key, option in RunSpec.options().items()
        if option.section == GENERAL and key not in (*_OF_THE_WHOLE_RUN, *own)
        if run.spec.get(key, option.default) != option.default
    }
    chosen = [*_words({"cases": name}), *row.parsed_agent.arguments]
    return shlex.join(["aftermath", "run", suite, *chosen, *_words(own | shared)])


def _words(values: dict[str, Any]) -> list[str]:
    options = RunSpec.options()
    return [word for name, value in values.items() for word in options[name].as_words(value)]


def _log_path(name: str) -> str:
    """Return the path to give on a command line for a log: its archive's or its checkout's, if it is in one."""
    path = re.sub(r"(\.(zip|tgz|tar(\.\w+)?))/.*", r"\1", name, flags=re.DOTALL | re.IGNORECASE)
    path = re.sub(r"(^|/)existing_results/current/agent_logs/.*", "", path)
    return path if path.startswith("/") else f"./{path}"
