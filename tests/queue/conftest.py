import threading

import pytest

from aftermath import shutdown
from aftermath.queue import leases


@pytest.fixture(autouse=True)
def _new_worker(monkeypatch):
    for name in ("_held", "_stranded", "_served"):
        monkeypatch.setattr(leases, name, {})
    monkeypatch.setattr(shutdown, "stopping", threading.Event())
