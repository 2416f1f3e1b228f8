import signal

import pytest

from support.commands import Process, free_port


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
