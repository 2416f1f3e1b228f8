"""Which jobs can start, given those in progress."""

import time
from collections import Counter, defaultdict

from aftermath import sql
from aftermath.agents.registry import members
from aftermath.endpoints.models import Endpoint
from aftermath.runs.models import Job

# A job that kills its worker takes others with it. After this many lapses each is played alone, to tell which.
SUSPECT_LAPSES = 3
RESERVATION_SECONDS = 3.0


def lapses(job: Job) -> int:
    """Count the lapsed leases of a job that has no live one. A lease that was handed back has not lapsed."""
    return job.lapses + bool(job.lease)


class Capacity:
    """The room that is left in each run and endpoint, given the jobs with a live lease on all queues."""

    def __init__(self) -> None:
        self._now = time.time()
        self.by_run: Counter[int] = Counter()
        self._by_agent: dict[str, Counter[int]] = defaultdict(Counter)
        self._suspect_runs: set[int] = set()
        for agent, run_id, many, most_lapses in sql.live_jobs(self._now):
            self.by_run[run_id] += many
            for member in members(agent):
                self._by_agent[member][run_id] += many
            if most_lapses >= SUSPECT_LAPSES:
                self._suspect_runs.add(run_id)
        self._places: dict[str, int] = {}
        self._reserved: dict[str, int] = {}
        endpoints = sql.values(Endpoint, "provider", "name", "concurrency", "reserved_for", "reserved_until")
        for provider, name, limit, run_id, until in endpoints:
            agent = f"{provider}/{name}"
            self._places[agent] = limit - self._by_agent[agent].total()
            if until > self._now:
                self._reserved[agent] = run_id

    def claimable(self, run_id: int, concurrency: int, most: int) -> list[Job]:
        """Return the run's next jobs, within its concurrency and each endpoint's."""
        full = [agent for agent, free in self._places.items() if free <= (self._reserved.get(agent, run_id) != run_id)]
        if full:
            full += [team for team in sql.agents_of(run_id) if not set(full).isdisjoint(members(team))]
        return self._next(run_id, min(most, concurrency - self.by_run[run_id]), full)

    def _next(self, run_id: int, most: int, without: list[str]) -> list[Job]:
        if most <= 0 or run_id in self._suspect_runs:
            return []
        jobs = sql.free_jobs(Job, run_id, self._now, without, most)
        alone = not (self.by_run[run_id] or self._suspect_runs)
        return [job for job in jobs if alone or lapses(job) < SUSPECT_LAPSES]

    def reserve(self, run_id: int, concurrency: int) -> None:
        """Keep a full endpoint's next place for a run that has less than its share.

        Otherwise the worker that frees a place would always take it again, and it may not serve this run's queue.
        """
        for job in self._next(run_id, min(1, concurrency - self.by_run[run_id]), []):
            for agent in members(job.agent):
                held = self._by_agent[agent]
                short = not held[run_id] or held[run_id] + 1 < max(held.values())
                if short and self._places.get(agent, 1) <= 0 and self._reserved.get(agent, run_id) == run_id:
                    _reserve(agent, run_id, until=self._now + RESERVATION_SECONDS)

    def taken(self, job: Job) -> None:
        for agent in members(job.agent):
            if self._reserved.get(agent) == job.run_id:
                _reserve(agent, job.run_id, until=0)


def _reserve(agent: str, run_id: int, until: float) -> None:
    provider, _, name = agent.partition("/")
    sql.update(Endpoint, {"reserved_for": run_id, "reserved_until": until}, provider=provider, name=name)
