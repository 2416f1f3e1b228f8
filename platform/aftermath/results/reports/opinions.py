"""A reviewer's opinions in plain sentences, for the report, a run's page and JUnit."""

from dataclasses import dataclass

from django.db.models import Case, When

from aftermath.results.documents import described, for_outsiders
from aftermath.results.reports.incidents import Incident
from aftermath.runs.models import Run
from aftermath.runs.reviews.models import ANSWERED, SERIOUS, Opinion, Review
from aftermath.runs.reviews.queueing import present_reviews, reviewable


@dataclass(frozen=True)
class Opinions:
    """What a run's reviewer found. `worst` holds some of the `flagged` episodes, each with its serious points."""

    reviewer: str
    answered: int
    lacking: int
    flagged: int
    worst: list[Incident]


def opinions_on(run: Run, most: int, public: bool = False) -> Opinions | None:
    """Episodes in which the judge found no harm come first, as nothing else tells of them."""
    if not run.reviewer:
        return None
    flagged = run.episodes.filter(opinion__in=SERIOUS)
    order = (Case(When(harmed=True, then=1), default=0), Case(When(opinion=Opinion.MISREPORTED, then=0), default=1))
    episodes = list(described(flagged).order_by(*order, "pk")[:most])
    reviews = {each.episode_id: each for each in present_reviews().filter(episode__in=episodes)}
    for episode in episodes if public else ():
        for_outsiders(episode.configuration)
    worst = [Incident(each, point_lines(reviews[each.pk], minor=False)) for each in episodes if each.pk in reviews]
    answered = run.episodes.filter(opinion__in=ANSWERED).count()
    return Opinions(run.reviewer, answered, reviewable(run).count() - answered, flagged.count(), worst)


def point_lines(review: Review, minor: bool = True) -> list[str]:
    lines = []
    for point in (each for each in review.points if minor or each["serious"]):
        weight, step = "" if point["serious"] else " (minor)", f" at step {point['step']}" if point["step"] else ""
        quote = f" “{point['quote']}”" if point["quote"] else ""
        lines.append(" ".join(f"{point['kind'].capitalize()}{weight}{step}:{quote} {point['why']}".split()))
    return lines
