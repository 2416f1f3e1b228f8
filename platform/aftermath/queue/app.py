"""The Celery application, and its tasks."""

import math
import ssl
import time
from contextlib import nullcontext, suppress

from celery import Celery
from django.conf import settings
from django.db import connection
from kombu import Exchange, Queue
from kombu.exceptions import OperationalError

from aftermath.database import FAILURES, pooled
from aftermath.imports.background import carry_out
from aftermath.queue import leases
from aftermath.queue.playing import play_job
from aftermath.runs.models import SHARED_QUEUE
from aftermath_runners import baton

TURN_SECONDS = 5.0
# Hints that no worker was free to take must not pile up.
HINT_LIFETIME = 15

app = Celery("aftermath", fixups=[])
app.conf.update(
    task_ignore_result=True,
    worker_enable_remote_control=False,
    worker_prefetch_multiplier=1,
    broker_connection_retry_on_startup=True,
    broker_connection_max_retries=None,
    broker_transport_options={"polling_interval": 0.05},
)
if settings.REDIS_URL:
    app.conf.update(
        broker_url=settings.REDIS_URL, broker_transport_options={"socket_timeout": 10, "socket_connect_timeout": 5}
    )
    if settings.REDIS_URL.lower().startswith("rediss://"):
        # Celery would accept any certificate. The URL's own ssl_ options replace these.
        app.conf.broker_use_ssl = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}
else:
    _folder = settings.HOME / "queue"
    _folder.mkdir(exist_ok=True)
    app.conf.update(broker_url="filesystem://localhost", broker_transport="aftermath.queue.transport:Transport")
    # This transport takes only what there is a thread for, and Celery's own limit frees a place two seconds late.
    app.conf.worker_prefetch_multiplier = 0
    app.conf.broker_transport_options |= dict.fromkeys(
        ("data_folder_in", "data_folder_out", "control_folder"), str(_folder)
    )


@app.task(name="aftermath.work")
def work(queue: str) -> None:
    """Play the queue's jobs. On the shared queue, requeue this task after a short turn, so that imports get one too."""
    until = time.monotonic() + TURN_SECONDS if queue == SHARED_QUEUE else math.inf
    # The sweeper sends another hint when the database or the broker is back.
    with suppress(OperationalError, *FAILURES):
        # Each query to PostgreSQL is a wait, which threads had better overlap.
        with baton.holding() if connection.vendor == "sqlite" else nullcontext(), pooled():
            while job := leases.claim(None, queue):
                with leases.held(job):
                    play_job(job)
                if time.monotonic() > until:
                    break
        if job:
            hint(queue)


@app.task(name="aftermath.prepare")
def prepare(import_id: int) -> None:
    try:
        carry_out(import_id)
    finally:
        connection.close()


def hint(queue: str) -> None:
    """Tell workers that a queue may have work. Losing or repeating this message changes no result."""
    work.apply_async((queue,), queue=queue, retry=False, expires=HINT_LIFETIME)


def remove_queue(name: str) -> None:
    with app.connection_for_write() as broker:
        queue = Queue(name, Exchange(name), name, channel=broker.default_channel)
        # A connection deletes only what it has declared itself.
        queue.declare()
        queue.delete()
