"""What a run would cost, before it is launched."""

from dataclasses import dataclass

from django.db.models import Avg

from aftermath.agents.base import Agent
from aftermath.agents.registry import parse
from aftermath.endpoints.resolving import resolve, stored_endpoint
from aftermath.runs.launch.launching import Launch
from aftermath.runs.models import AgentKind, Episode, Status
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
    cases, unpriced, assumed = len(wanted.chosen_cases()), [], None
    times = cases * wanted.repeats * wanted.briefings
    mediators, least, most = len(set(wanted.mediators)), 0.0, 0.0
    for agent in map(parse, dict.fromkeys(wanted.agents)):
        if not agent.members:
            continue
        usage = _usual_usage(wanted, agent)
        if not (agent.metered and (usage or agent.usual_usage)):
            unpriced.append(agent.name)
            continue
        try:
            prices = [cost(resolve(member, {}), usage or ASSUMED) for member in agent.members]
        except BadInput:
            prices = [None]
        if None in prices:
            unpriced.append(agent.name)
        else:
            once, assumed = max(price or 0 for price in prices) * times, assumed if usage else ASSUMED
            least += once if _shares(wanted, agent) else once * mediators
            most += once * mediators
    unpriced += [f"what mediators ask of {name}" for name in wanted.consulted]
    unpriced += [f"the reviews by {wanted.reviewer}"] if wanted.reviewer else []
    return Preview(cases, wanted.size(cases), least, most, unpriced, assumed)


def _shares(wanted: Launch, agent: Agent) -> bool:
    keeps_state = any(each and each.keeps_state for each in map(stored_endpoint, agent.members))
    return wanted.share_replies and agent.shares_replies and not keeps_state


def _usual_usage(wanted: Launch, agent: Agent) -> Usage | None:
    """Return the mean token usage in the latest episodes of these suites: this model's, or else any model's."""
    past = Episode.objects.filter(
        case__suite__name__in=[suite.name for suite in wanted.suites],
        configuration__kind=AgentKind.MODEL,
        status=Status.JUDGED,
        input_tokens__gt=0,
    ).order_by("-pk")
    alike = past.filter(configuration__program=agent.program)
    for episodes in (past.filter(configuration__agent=agent.name), alike):
        means = episodes[:_SAMPLE].aggregate(input=Avg("input_tokens"), output=Avg("output_tokens"))
        if means["input"]:
            return Usage(round(means["input"]), round(means["output"]))
    return None
