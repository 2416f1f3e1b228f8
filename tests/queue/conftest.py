import threading

import pytest

from aftermath import shutdown
from aftermath.queue import leases


@pytest.fixture
def provider(model, monkeypatch, settings):
    """The model server, as this process's own environment names it. A request that fails is not tried again."""
    for name, value in model.environment.items():
        monkeypatch.setenv(name, value)
    settings.MODEL_TRIES = 1
    return model


@pytest.fixture(autouse=True)
def _new_worker(monkeypatch):
    for name in ("_held", "_stranded", "_served"):
        monkeypatch.setattr(leases, name, {})
    monkeypatch.setattr(shutdown, "stopping", threading.Event())
