import signal
import threading

import pytest

from aftermath.queue import leases
from support.commands import Process, free_port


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
    monkeypatch.setattr(leases, "_stopping", threading.Event())


class Broker:
    def __init__(self, program, folder):
        port = free_port()
        self.url = f"redis://127.0.0.1:{port}/0"
        self._command = [program, "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", folder]

    def start(self):
        self._process = Process(self._command)
        self._process.until(lambda: "Ready to accept connections" in self._process.out)

    def kill(self):
        self._process.signal_group(signal.SIGKILL).wait()


@pytest.fixture
def broker(program, tmp_path):
    broker = Broker(program("redis-server"), tmp_path)
    broker.start()
    yield broker
    broker.kill()
