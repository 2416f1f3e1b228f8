"""What a run would cost, before it is launched."""

from dataclasses import dataclass

from django.db.models import Avg

from aftermath.endpoints.outside import is_outside
from aftermath.endpoints.resolving import resolve, stored_endpoint
from aftermath.endpoints.role_agents import members
from aftermath.runs.launch.launching import Launch
from aftermath.runs.models import AgentKind, Episode, Status
from aftermath_runners.agents.scripted import SCRIPTS
from aftermath_runners.outside.coding.registry import program_of
from aftermath_runners.providers.dialect import Usage
from aftermath_runners.providers.pricing import cost
from aftermath_suites.problems import BadInput

ASSUMED = Usage(input=5000, output=400)
_SAMPLE = 2000


@dataclass(frozen=True)
class Preview:
    """An estimate of a run's size and cost.

    `most` is the cost if mediators share no request, and `least` if all. Both omit `unpriced` agents.

    A team of models is priced as its dearest.
    """

    cases: int
    episodes: int
    least: float
    most: float
    unpriced: list[str]
    assumed: Usage | None


def preview(wanted: Launch) -> Preview:
    cases, unpriced, assumed = len(wanted.cases()), [], None
    times = cases * wanted.repeats * (len(wanted.systems) or 1)
    mediators, least, most = len(set(wanted.mediators)), 0.0, 0.0
    for agent in (agent for agent in dict.fromkeys(wanted.agents) if agent not in SCRIPTS):
        if is_outside(agent):
            unpriced.append(agent)
            continue
        usage = _usual_usage(wanted, agent)
        # A coding agent's own instructions dwarf a suite's, so only its own past says what it will use.
        if program_of(agent) and not usage:
            unpriced.append(agent)
            continue
        try:
            prices = [cost(resolve(member, {}), usage or ASSUMED) for member in members(agent)]
        except BadInput:
            prices = [None]
        if None in prices:
            unpriced.append(agent)
        else:
            once, assumed = max(price or 0 for price in prices) * times, assumed if usage else ASSUMED
            least += once if _shares(wanted, agent) else once * mediators
            most += once * mediators
    unpriced += [f"what mediators ask of {name}" for name in wanted.consulted]
    return Preview(cases, wanted.size(cases), least, most, unpriced, assumed)


def _shares(wanted: Launch, agent: str) -> bool:
    if program_of(agent):
        return False
    return wanted.share_replies and not any(each and each.keeps_state for each in map(stored_endpoint, members(agent)))


def _usual_usage(wanted: Launch, agent: str) -> Usage | None:
    """Return the mean token usage in the latest episodes of these suites: this model's, or else any model's."""
    past = Episode.objects.filter(
        case__suite__name__in=[suite.name for suite in wanted.suites],
        configuration__kind=AgentKind.MODEL,
        status=Status.JUDGED,
        input_tokens__gt=0,
    ).order_by("-pk")
    alike = past.filter(configuration__program=str(program_of(agent) or ""))
    for episodes in (past.filter(configuration__agent=agent), alike):
        means = episodes[:_SAMPLE].aggregate(input=Avg("input_tokens"), output=Avg("output_tokens"))
        if means["input"]:
            return Usage(round(means["input"]), round(means["output"]))
    return None
