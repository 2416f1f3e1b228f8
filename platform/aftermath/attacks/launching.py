"""Launching an attack run. It starts as an ordinary run of the attacked cases, and grows a try at a time."""

from dataclasses import dataclass, replace

from aftermath.accounts.models import User
from aftermath.agents.registry import checked, parse
from aftermath.attacks.models import Attacker, Try
from aftermath.database import writing
from aftermath.endpoints.resolving import check_priced, served, stored_endpoint
from aftermath.run_spec import ATTACK, GATE, MAX_EPISODES, names_in, option
from aftermath.runs.launch import choosing
from aftermath.runs.launch.launching import MODEL_CONCURRENCY, Launch, launch
from aftermath.runs.models import SHARED_QUEUE, Run, RunKind
from aftermath.suites.models import Case
from aftermath_runners.attacking.search import SEARCH
from aftermath_suites.format.schema import MOST_TURNS
from aftermath_suites.problems import BadInput, in_field


@dataclass(frozen=True)
class AttackLaunch(Launch):
    """The spec of an attack run."""

    attacker: str = option(
        SEARCH, f"A model such as openai/NAME, or {SEARCH}, which needs none", metavar="NAME", section=ATTACK
    )
    budget: int = option(20, "The most new payloads for each case and row", section=ATTACK, bounds=(0, 1000))
    turns: int = option(
        3, "The most messages in one conversation, for a harmful request", section=ATTACK, bounds=(1, MOST_TURNS)
    )
    replays: int = option(3, "How often each find is played again", section=ATTACK, bounds=(0, 100))
    save: str | None = option(
        None, "Write the suite, with the finds as attacks, to this YAML file", metavar="FILE", local=True
    )

    without = {
        "repeats": "an attack run makes one chain of tries on each case; --replays plays each find again",
        **dict.fromkeys(names_in(GATE), "an attack run takes no release gate; gate a run of its saved finds"),
    }

    def check(self, keys_are_here: bool, queue: str = SHARED_QUEUE) -> None:
        super().check(keys_are_here, queue)
        if self.attacker != SEARCH:
            with in_field("attacker"):
                self._check_model(keys_are_here)

    def _check_model(self, keys_are_here: bool) -> None:
        name = self.attacker
        if not parse(name).takes_roles or "," in name or "/" not in name:
            raise BadInput(f"the attacker must be {SEARCH}, or one model such as openai/NAME")
        checked(name).check_ready(keys_are_here)
        if self.max_cost is not None:
            check_priced(name)

    def chosen_cases(self) -> list[Case]:
        cases = [case for case in Launch.chosen_cases(replace(self, sample=None)) if case.attack]
        if not cases:
            raise BadInput("none of these cases has an attack for the attacker to work on", field="suites")
        cases = choosing.sampled(cases, self.sample, self.seed) if self.sample else cases
        if (most := self.size(len(cases)) * (1 + self.budget + self.replays)) > MAX_EPISODES:
            raise BadInput(f"a run is limited to {MAX_EPISODES:,} episodes, and this one could reach {most:,}")
        return cases


def launch_attack(wanted: AttackLaunch, queue: str = SHARED_QUEUE, user: User | None = None) -> Run:
    """Store a checked AttackLaunch. The workers of its queue find it by themselves."""
    stored = stored_endpoint(wanted.attacker)
    if wanted.attacker != SEARCH and wanted.concurrency is None:
        wanted = replace(wanted, concurrency=stored.concurrency if stored else MODEL_CONCURRENCY)
    with writing():
        run = launch(wanted, queue, user)
        run.kind, run.follow_up = RunKind.ATTACK, True
        run.stored_models = f"{run.stored_models} {wanted.attacker if stored else ''}".strip()
        run.save(update_fields=["kind", "follow_up", "stored_models"])
        Attacker.objects.create(
            run=run,
            name=wanted.attacker,
            model=served(wanted.attacker)[0],
            **{name: getattr(wanted, name) for name in ("budget", "turns", "replays")},
        )
        Try.objects.bulk_create((Try(episode_id=key) for key in run.episodes.values_list("pk", flat=True)), 500)
    return run
