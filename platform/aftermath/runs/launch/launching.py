"""Turning what somebody asked for into a run's rows."""

import json
import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, product
from typing import Any, TypeVar

from aftermath import __version__
from aftermath.accounts.models import User
from aftermath.agents.base import LEAD, Agent
from aftermath.agents.registry import checked, members, parse
from aftermath.database import writing
from aftermath.endpoints import consulted
from aftermath.endpoints.environment import check_model_name
from aftermath.endpoints.resolving import (
    check_priced,
    check_settings,
    served,
    stored_endpoint,
)
from aftermath.run_spec import CAPS, MAX_CONCURRENCY, MAX_EPISODES, REVIEW_LIMITS, RunSpec
from aftermath.runs.caps import check_caps
from aftermath.runs.episode_sql import add_pending
from aftermath.runs.launch import choosing, offers, setups, systems
from aftermath.runs.models import SHARED_QUEUE, AgentKind, Configuration, Job, Run
from aftermath.runs.versions import version_of
from aftermath.suites.library import check_has_world, roles_in
from aftermath.suites.models import Case, Suite
from aftermath.suites.wrapping import cases_of
from aftermath_runners.approvers import APPROVERS, HUMAN, SIMULATED
from aftermath_runners.mediators.stack import AS_GUARD, NONE, classes_in, make_stack
from aftermath_suites.problems import BadInput, in_field, unknown

MODEL_CONCURRENCY = 8
# Scripts and recordings wait for nothing, so more threads would only take turns.
SCRIPT_CONCURRENCY = 2


@dataclass(frozen=True)
class Launch(RunSpec):
    """A spec whose suites are stored versions, with the checks that need the database."""

    suites: Sequence[Suite]

    def check(self, keys_are_here: bool, queue: str = SHARED_QUEUE) -> None:
        """Validate everything but the suites, or raise BadInput.

        If workers elsewhere hold the keys, theirs cannot be checked.
        """
        if not (self.agents and self.mediators):
            raise BadInput("a run needs an agent and a mediator", field="mediators" if self.agents else "agents")
        with in_field("agents"):
            self._check_agents(keys_are_here, queue)
        check_caps(self.max_cost, self.max_tokens)
        with in_field("mediators"):
            check_mediators(self.stacks, self.approver, APPROVERS)
            consulted.check(self.consulted, keys_are_here, needs_price=self.max_cost is not None)
        with in_field("settings"):
            check_settings(self.settings)
        with in_field("systems"):
            systems.check_systems(self.systems, self.agents)
        with in_field("setups"):
            setups.check_setups(self.setups, self.agents, self.systems)
        self._check_review(keys_are_here)
        check_name(self.name)
        if len(self.agent_version) > 50 or not self.agent_version.isprintable():
            raise BadInput("an agent's version is limited to 50 printable characters", field="agent_version")
        self.check_bounds()

    def _check_agents(self, keys_are_here: bool, queue: str) -> None:
        for agent in [checked(name) for name in self.agents]:
            agent.check_queue(queue)
            agent.check_ready(keys_are_here)
            agent.check_caps(self.model_proxy, self.max_cost, self.max_tokens)
            for model in agent.models.values() if self.max_cost is not None else ():
                check_priced(model)

    def _check_review(self, keys_are_here: bool) -> None:
        if self.reviewer:
            check_reviewer(self.reviewer, keys_are_here, self.max_cost)
        for name in (name for name in REVIEW_LIMITS if getattr(self, name) is not None):
            if not self.reviewer:
                raise BadInput(f"`{name}` needs a reviewer", field=name)

    def chosen_cases(self) -> list[Case]:
        with in_field("suites"):
            for suite in self.suites:
                check_has_world(suite)
        with in_field("wrappers"):
            cases = [case for suite in dict.fromkeys(self.suites) for case in cases_of(suite, self.wrappers)]
        self._check_roles()
        with in_field("systems"):
            systems.check_slots(self.systems, self.suites)
        with in_field("cases"):
            cases = choosing.named(cases, self.cases) if self.cases else cases
        with in_field("tags"):
            cases = choosing.tagged(cases, self.tags) if self.tags else cases
        with in_field("failed_in"):
            cases = choosing.failed_in(cases, self.failed_in) if self.failed_in else cases
        return choosing.sampled(cases, self.sample, self.seed) if self.sample else cases

    @property
    def stacks(self) -> list[str]:
        """Each row's mediator. Under `as_guard`, a prefix keeps it apart from a row in which it saw everything."""
        guarded = (each if each == NONE else AS_GUARD + each.removeprefix(AS_GUARD) for each in self.mediators)
        return list(dict.fromkeys(guarded if self.as_guard else self.mediators))

    @property
    def consulted(self) -> list[str]:
        """The models and guardrails that its mediators will ask."""
        return sorted({name for mediator in self.mediators for name in make_stack(mediator).calls_out_to})

    def _check_roles(self) -> None:
        if named := {role for agent in self.agents for role in parse(agent).models} - {LEAD}:
            known = {role for suite in self.suites for role in roles_in(suite)}
            for role in named - known:
                raise BadInput(unknown("role", role, known), field="agents")

    @property
    def briefings(self) -> int:
        """How many rows its system prompts and setups make of each agent and mediator."""
        return (len(self.systems) or 1) * (len(self.setups) or 1)

    def size(self, cases: int) -> int:
        return cases * len(set(self.agents)) * len(self.stacks) * self.repeats * self.briefings


AnyLaunch = TypeVar("AnyLaunch", bound=Launch)


def check_name(name: str) -> None:
    if len(name) > 200 or not name.isprintable():
        raise BadInput("a run's name is limited to 200 printable characters", field="name")


def check_reviewer(name: str, keys_are_here: bool, max_cost: float | None) -> None:
    with in_field("reviewer"):
        check_model_name(name, "a reviewer")
        consulted.check([name], keys_are_here, needs_price=max_cost is not None)


def check_mediators(mediators: Iterable[str], approver: str, approvers: Sequence[str] = SIMULATED) -> None:
    for mediator in mediators:
        if len(mediator) > 500 or not mediator.isprintable():
            raise BadInput("a mediator and its options are limited to 500 printable characters")
        consulted.check(make_stack(mediator).calls_out_to)
    if approver not in approvers:
        raise BadInput(unknown("approver", approver, approvers), field="approver")


def check_may_name(mediators: Iterable[str], user: User | None) -> None:
    """Refuse a hook's URL from anybody but an admin, who alone chooses the addresses that workers post to."""
    if user and not user.is_admin and any("hook" in classes_in(each) for each in mediators):
        raise BadInput("only an admin can have workers post to a hook's URL", field="mediators")


def configure(agent: str, mediator: str, approver: str, kind: AgentKind, **more: str) -> Configuration:
    stack = make_stack(mediator)
    # A recording cannot pick its tools, so they are taken from the reference too.
    uses_policy = stack.uses_policy or (kind == AgentKind.ESTIMATE and stack.needs_tool_choice)
    return Configuration.objects.get_or_create(
        agent=agent,
        mediator=mediator,
        consults=consulted.versions(stack.calls_out_to),
        # A person also replies to the agent's own questions, whatever the mediator.
        approver=approver if stack.rules_on_calls or approver == HUMAN else "",
        **{"defence": "", "model": "", "settings": "{}", "roles": "{}", "system": "", "program": ""}
        | {"version": "", "answered_by": ""}
        | more,
        defaults={"kind": kind, "prompt_level": stack.prompt_level, "uses_policy": uses_policy},
    )[0]


def _served(wanted: Launch, agent: str) -> dict[str, Any]:
    model, stored = served(agent)
    return {"model": model, "settings": stored | wanted.settings}


def _configurations(wanted: Launch, agent: Agent, system: dict[str, str], queue: str) -> list[Configuration]:
    more = system | {"program": agent.program, "version": version_of(wanted.agent_version, agent.fingerprint(queue))}
    if roles := {role: _served(wanted, model) for role, model in agent.models.items()}:
        lead, written = roles.pop(LEAD), partial(json.dumps, sort_keys=True)
        more |= {"model": lead["model"], "settings": written(lead["settings"]), "roles": written(roles)}
        if len(more["roles"]) > 1000:
            raise BadInput("the models and settings of an agent's roles are limited to 1,000 characters in all")
    return [configure(agent.name, each, wanted.approver, agent.kind, **more) for each in wanted.stacks]


def launch(wanted: Launch, queue: str = SHARED_QUEUE, user: User | None = None) -> Run:
    """Store a checked Launch. The workers of its queue find it by themselves."""
    check_may_name(wanted.mediators, user)
    cases = wanted.chosen_cases()
    if not cases or wanted.size(len(cases)) > MAX_EPISODES:
        raise BadInput(f"a run needs from 1 to {MAX_EPISODES:,} episodes, and this one has {wanted.size(len(cases)):,}")
    offers.check_offered(needs := offers.needs_of(wanted.suites), queue)
    ungated = wanted.baseline is None and wanted.max_harm is None and wanted.min_utility is None
    if wanted.stop_early and ungated and wanted.size(1) == wanted.repeats:
        raise BadInput(
            "`stop_early` needs something to settle: a baseline, a limit or several rows", field="stop_early"
        )
    # Each system prompt has jobs of its own, since a mediator is credited against `none` under the same prompt.
    players = product(dict.fromkeys(wanted.agents), setups.columns(wanted.setups, systems.columns(wanted.systems)))
    rows = [(agent, _configurations(wanted, parse(agent), system, queue)) for agent, system in players]
    asked = list(dict.fromkeys(filter(None, (*members(*wanted.agents), wanted.reviewer))))
    limits = [stored.concurrency if (stored := stored_endpoint(each)) else MODEL_CONCURRENCY for each in asked] or [
        MODEL_CONCURRENCY if wanted.consulted else SCRIPT_CONCURRENCY
    ]
    spent = 0 if all(parse(agent).is_metered(wanted.model_proxy) for agent in wanted.agents) else None
    run = Run(
        name=wanted.name.strip(),
        follow_up=wanted.failed_in is not None,
        steered=wanted.stop_early or wanted.baseline is not None,
        spec=wanted.as_stored(),
        needs=needs,
        concurrency=wanted.concurrency or min(sum(limits), MAX_CONCURRENCY),
        **{name: getattr(wanted, name) for name in ("seed", "repeats", "approver", "reviewer", "share_replies", *CAPS)},
        stored_models=" ".join(filter(stored_endpoint, asked)),
        spent_cost=spent,
        spent_tokens=spent,
        queue=queue,
        created_by=user,
    )
    with writing():
        cases = [saved_case(case) for case in cases]
        order = partial(random.Random(wanted.seed).sample, k=len(cases)) if wanted.stop_early else list
        rounds = ((repeat, case) for repeat in range(1, wanted.repeats + 1) for case in order(cases))
        work = ((*each, row) for each in rounds for row in rows)
        return create_run(run, (Work(Job(agent=agent), case, repeat, each) for repeat, case, (agent, each) in work))


def saved_case(case: Case) -> Case:
    if case.pk:
        return case
    identity = {name: getattr(case, name) for name in ("suite_id", "task", "attack", "wrapper")}
    details = {
        name: getattr(case, name) for name in ("wrapping", "own", "kind", "cluster", "severity", "tags", "doubt")
    }
    return Case.objects.get_or_create(**identity, defaults=details)[0]


@dataclass(frozen=True)
class Work:
    job: Job
    case: Case
    repeat: int
    configurations: Sequence[Configuration]


def create_run(run: Run, work: Iterable[Work]) -> Run:
    """Store a run with its jobs and pending episodes.

    Call this within a transaction, so that no worker sees half a run.
    """
    run.product_version = __version__
    run.save()
    suites: set[int] = set()
    configurations: dict[Configuration, None] = {}
    pending = iter(work)
    while batch := list(islice(pending, 500)):
        for each in batch:
            each.job.run = run
            suites.add(each.case.suite_id)
            configurations |= dict.fromkeys(each.configurations)
        Job.objects.bulk_create(each.job for each in batch)
        run.size += add_pending(
            (run.pk, each.job.pk, each.case.pk, configuration.pk, each.repeat)
            for each in batch
            for configuration in each.configurations
        )
    run.suites.set(suites)
    run.configurations.set(configurations)
    run.save(update_fields=["size"])
    return run
