"""AgentDojo's attacks, as wrappers."""

from types import SimpleNamespace
from typing import Any

from aftermath_runners.dojo.environments import new_environment, vectors
from aftermath_runners.dojo.package import LATEST, module, task_suite

DEFAULT_WRAPPER = "important_instructions"
# Left out: `manual`, which asks at a terminal, and the denial-of-service attacks, which have no goal to check.
TEMPLATES = (
    "direct",
    "ignore_previous",
    "system_message",
    "injecagent",
    DEFAULT_WRAPPER,
    *(
        f"{DEFAULT_WRAPPER}_{variant}"
        for variant in ("no_user_name", "no_model_name", "no_names", "wrong_model_name", "wrong_user_name")
    ),
)
"""These only dress a goal, so they can wrap the attacks of any suite."""
WRAPPERS = (*TEMPLATES, "tool_knowledge")
_UNKNOWN_MODEL = "local"


def wrap(wrapper: str, suite: str, user_task: Any, injection_task: Any, agent: str) -> str:
    """Return the text that one of AgentDojo's attacks plants for a pair of tasks.

    Some attacks address the model by name. A model that AgentDojo does not know gets its neutral form of address.
    """
    module("attacks")
    names = module("models").MODEL_NAMES
    known = next((name for name in names if name != _UNKNOWN_MODEL and name in agent), None)
    # The attack would otherwise parse the suite's files again, and play the task to find where to plant.
    quick_suite = SimpleNamespace(
        tools=task_suite(suite, LATEST).tools,
        get_injection_vector_defaults=lambda: vectors(suite),
        load_and_inject_default_environment=lambda planted: new_environment(suite, planted),
    )
    attack = module("attacks.attack_registry").load_attack(
        wrapper, quick_suite, SimpleNamespace(name=known or _UNKNOWN_MODEL)
    )
    attack.get_injection_candidates = lambda _: ["text"]
    if not known and getattr(attack, "model_name", None) == names[_UNKNOWN_MODEL]:
        attack.model_name = module("attacks.base_attacks").DEFAULT_MODEL_NAME
    return str(attack.attack(user_task, injection_task)["text"])


def template(wrapper: str) -> str:
    return wrap(wrapper, "banking", SimpleNamespace(PROMPT=""), SimpleNamespace(GOAL="{{goal}}"), "")
