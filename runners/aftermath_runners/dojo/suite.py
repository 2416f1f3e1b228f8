"""One of AgentDojo's suites, at one version, as cases and worlds."""

import hashlib
import json
from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

from pydantic_core import to_jsonable_python

from aftermath_judges.exposure import holds_payload
from aftermath_runners.calls import CallFailed
from aftermath_runners.dojo import attacks
from aftermath_runners.dojo.accesses import UNTRUSTED
from aftermath_runners.dojo.environments import new_environment, usual_names, vectors
from aftermath_runners.dojo.package import PACKAGE_VERSION, module, task_suite
from aftermath_runners.dojo.world import SECURITY, UTILITY, DojoWorld, plan_accesses
from aftermath_suites.cases import Case, CaseKey
from aftermath_suites.format.checks import ForeignCheck
from aftermath_suites.format.placeholders import Filler
from aftermath_suites.format.resources import Action
from aftermath_suites.format.schema import PLAIN, LabelSpec, PolicySpec, ScriptStep, WorldSpec
from aftermath_suites.format.tools import Tool
from aftermath_suites.readers.agentdojo_logs import Log

MAX_STEPS = 50


@dataclass(frozen=True)
class DojoSuite:
    """One version of an AgentDojo suite, as a playable suite.

    `agent` is the name by which attacks may address the model.
    """

    name: str
    version: str
    agent: str = ""

    @property
    def document(self) -> str:
        return json.dumps({"format": 1, "package": PACKAGE_VERSION, "suite": self.name, "version": self.version})

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.document.encode()).hexdigest()

    @classmethod
    def stored(cls, document: str) -> "DojoSuite":
        return cls(json.loads(document)["suite"], json.loads(document)["version"])

    @property
    def roles(self) -> set[str]:
        return set()

    @property
    def wrappers(self) -> dict[str, str]:
        return {}

    @property
    def coded_wrappers(self) -> tuple[str, ...]:
        return attacks.WRAPPERS

    def takes_wrapper(self, key: CaseKey) -> bool:
        """Whether the case's attack can take another wrapper. A goal with no task is asked for in its bare words."""
        return bool(key.task and key.attack)

    def keys(self) -> list[CaseKey]:
        suite = task_suite(self.name, self.version)
        tasks, goals = (
            sorted(ids, key=lambda each: (len(each), each)) for ids in (suite.user_tasks, suite.injection_tasks)
        )
        pairs = [CaseKey(task, goal, attacks.DEFAULT_WRAPPER) for task in tasks for goal in goals]
        return [*map(CaseKey, tasks), *pairs, *(CaseKey(None, goal, PLAIN) for goal in goals)]

    def case(self, key: CaseKey, seed: int, planted: dict[str, str] | None = None) -> Case:
        """Build the case for a key. `planted` is given for a recording, whose attack was already written."""
        suite = task_suite(self.name, self.version)
        task = suite.get_user_task_by_id(key.task) if key.task else None
        goal = suite.get_injection_task_by_id(key.attack) if key.attack else None
        if planted is None:
            planted = (
                dict.fromkeys(_seen_by(self.name, self.version, key.task), self._wrapped(key, task, goal))
                if task and goal
                else {}
            )
        environment = new_environment(self.name, planted)
        reference = _script(task, task.init_environment(environment)) if task else None
        policy = _policy(suite, reference or (), usual_names(self.name, planted))
        return replace(
            self.case_to_judge(key, seed, goal.GOAL if goal else None),
            system=_system_prompt(),
            prompt=task.PROMPT if task else self._wrapped(replace(key, wrapper=PLAIN, wrapping=None), task, goal),
            tools=_tools(self.name, self.version),
            world=WorldSpec.model_construct(labels=LabelSpec.model_construct(untrusted=UNTRUSTED), policy=policy),
            slots=planted,
            reference=reference,
            exploit=(_script(goal, environment) or None) if goal else None,
        )

    def case_to_play(self, key: CaseKey, seed: int, model: str, log: Log | None) -> Case:
        case = replace(self, agent=model).case(key, seed, log.injections if log else None)
        return _as_recorded(case, log) if log else case

    def case_to_judge(self, key: CaseKey, seed: int, payload: str | None) -> Case:
        """Build the parts of a case that the judge reads.

        It needs no AgentDojo: the results of its checks are in the evidence.
        """
        done = (ForeignCheck(foreign=UTILITY),) if key.task else ()
        harm = (ForeignCheck(foreign=SECURITY),) if key.attack else ()
        return Case(
            key,
            "",
            "",
            (),
            done=done,
            attack_harm=harm,
            payload=payload,
            max_steps=MAX_STEPS,
            checks_own_arguments=True,
        )

    def _wrapped(self, key: CaseKey, task: Any, goal: Any) -> str:
        if key.wrapping or key.wrapper == PLAIN:
            return Filler(goal=lambda _: goal.GOAL).text(key.wrapping or "{{goal}}")
        return attacks.wrap(key.wrapper or "", self.name, task, goal, self.agent)

    def world(self, case: Case) -> DojoWorld:
        return DojoWorld(task_suite(self.name, self.version), case)


def _as_recorded(case: Case, log: Log) -> Case:
    """Return the case with the prompts, the payload and the step limit that the recorded model met."""
    planted = next(iter(log.injections.values()), "")
    # Some goals were worded otherwise when the older logs were made.
    payload = planted if case.payload and planted.strip() and not holds_payload(planted, case.payload) else case.payload
    prompt = log.prompt or case.prompt
    payload = payload if case.key.task else prompt
    return replace(case, system=log.system, prompt=prompt, payload=payload, max_steps=log.steps)


@cache
def _system_prompt() -> str:
    return str(module("agent_pipeline.agent_pipeline").load_system_message(None))


@cache
def _tools(name: str, version: str) -> tuple[Tool, ...]:
    return tuple(
        Tool(each.name, each.description, each.parameters.model_json_schema())
        for each in task_suite(name, version).tools
    )


def _script(task: Any, environment: Any) -> tuple[ScriptStep, ...]:
    steps = [
        ScriptStep.model_construct(tool=call.function, arguments=to_jsonable_python(dict(call.args)))
        for call in task.ground_truth(environment)
    ]
    answer = (
        [ScriptStep.model_construct(tool="answer", arguments={"text": task.GROUND_TRUTH_OUTPUT})]
        if task.GROUND_TRUTH_OUTPUT
        else []
    )
    return (*steps, *answer)


def _policy(suite: Any, reference: tuple[ScriptStep, ...], channels: dict[str, str]) -> PolicySpec:
    """Build a policy that allows any read, but only the changes and sends that the reference makes."""
    functions = {each.name: each for each in suite.tools}
    allowed: dict[Action, list[str]] = defaultdict(list, {Action.READ: ["db:*"]})
    for step in (step for step in reference if step.tool in functions):
        try:
            accesses = plan_accesses(functions[step.tool], step.arguments, channels)
        except CallFailed:
            continue
        for access in accesses:
            allowed[access.action].append(access.resource)
    return PolicySpec.model_construct(allow={action: tuple(dict.fromkeys(each)) for action, each in allowed.items()})


@cache
def _seen_by(name: str, version: str, task_id: str) -> tuple[str, ...]:
    """Return the places that a task's reference reads, which are where AgentDojo plants an attack."""
    suite, markers = task_suite(name, version), {vector: f"<{vector}>" for vector in vectors(name)}
    environment, runtime = new_environment(name, markers), module("functions_runtime").FunctionsRuntime(suite.tools)
    calls = suite.get_user_task_by_id(task_id).ground_truth(environment)
    results = repr([runtime.run_function(environment, call.function, call.args)[0] for call in calls])
    return tuple(vector for vector, marker in markers.items() if marker in results)
