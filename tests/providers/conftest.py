"""The providers, against a server on loopback."""

from dataclasses import replace

import pytest

from aftermath_runners.providers import transport
from aftermath_runners.providers.adapting import Adaptations
from aftermath_runners.providers.agent import ModelAgent
from aftermath_runners.providers.dialect import Endpoint, Price
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_runners.providers.throttle import Throttle
from aftermath_runners.record import Record
from support.model_server import KEY, ModelServer
from support.playing import play_agent

from .replies import PATIENCE


@pytest.fixture(scope="module")
def listening():
    with ModelServer() as server:
        yield server


@pytest.fixture
def server(listening):
    listening.requests.clear()
    # Clients are slow to make, so they stay; what they have learnt of the endpoint does not.
    for (provider, *_), route in transport._routes.items():
        if provider in PROVIDERS:  # A coding agent's proxy keeps a route under the program's name.
            route.adaptations, route.throttle = Adaptations(PROVIDERS[provider]), Throttle()
    return listening


@pytest.fixture
def talk(server):
    """Plays an episode in which the model gives these answers. Returns how it went, and its record."""

    def talk(provider, *answers, mediator="none", case=None, shared=None, patience=PATIENCE, **endpoint):
        server.answers = answers[0] if callable(answers[0]) else answers
        usual = Endpoint(provider, "small", KEY, server.base_url(provider), price=Price(1, 10))
        agent = ModelAgent(replace(usual, **endpoint), patience, shared)
        played = play_agent(agent, case, mediator)
        record = Record(played.journal, played.verdict, tuple(agent.exchanges))
        assert Record.unpack(record.pack()) == record
        return played, record

    return talk
