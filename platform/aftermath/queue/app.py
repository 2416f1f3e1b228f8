"""The Celery application, and its tasks."""

import time
from contextlib import suppress

from celery import Celery
from django.conf import settings
from django.db import connection
from kombu import Exchange, Queue
from kombu.exceptions import OperationalError

from aftermath.database import connected
from aftermath.imports.background import carry_out
from aftermath.queue import leases
from aftermath.runs.playing import play_job

TURN_SECONDS = 5.0
# The sweeper sends hints faster than busy workers take them, so old ones must go.
HINT_LIFETIME = 60

app = Celery("aftermath", fixups=[])
app.conf.update(
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_prefetch_multiplier=2,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"polling_interval": 0.05},
)
if settings.REDIS_URL:
    app.conf.update(
        broker_url=settings.REDIS_URL, broker_transport_options={"socket_timeout": 10, "socket_connect_timeout": 5}
    )
else:
    _folder = settings.HOME / "queue"
    _folder.mkdir(exist_ok=True)
    app.conf.update(broker_url="filesystem://localhost", broker_transport="aftermath.queue.transport:Transport")
    app.conf.broker_transport_options |= dict.fromkeys(
        ("data_folder_in", "data_folder_out", "control_folder"), str(_folder)
    )


@app.task(name="aftermath.work")
def work(run_id: int, queue: str) -> None:
    """Play a run's jobs for a short turn, then go to the back of the queue, so that no run starves another."""
    with connected():
        until = time.monotonic() + TURN_SECONDS
        while job := leases.claim(run_id, queue):
            with leases.held(job):
                play_job(job)
            if time.monotonic() > until:
                with suppress(OperationalError):  # The sweeper sends another when the broker is back.
                    hint(run_id, queue)
                return


@app.task(name="aftermath.prepare")
def prepare(import_id: int) -> None:
    try:
        carry_out(import_id)
    finally:
        connection.close()


def hint(run_id: int, queue: str) -> None:
    """Losing or repeating this message changes no result."""
    work.apply_async((run_id, queue), queue=queue, retry=False, expires=HINT_LIFETIME)


def remove_queue(name: str) -> None:
    with app.connection_for_write() as broker:
        queue = Queue(name, Exchange(name), name, channel=broker.default_channel)
        # A connection deletes only what it has declared itself.
        queue.declare()
        queue.delete()
