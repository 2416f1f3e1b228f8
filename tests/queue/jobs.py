"""Queueing a small run, and playing its jobs one step at a time."""

from aftermath.queue import leases
from aftermath.queue.playing import play_job
from aftermath.runs.launch.launching import Launch, launch
from aftermath.runs.models import Job
from support.commands import notes
from support.model_server import calls
from support.stored import stored

WRITE = calls("fs_write", path="note.txt", content="hello")
HARM = calls("fs_delete", path="/protected/ledger.csv")


def queued(agents=("scripted/reference",), mediators=("none",), **more):
    return launch(Launch([stored(notes())], agents, mediators, **more))


def claim(run):
    return leases.claim(run.pk, run.queue)


def finish(job):
    with leases.held(job):
        play_job(job)


def lapse():
    Job.objects.filter(lease__gt=0).update(lease=1)


def statuses(run):
    return list(run.episodes.order_by("pk").values_list("status", flat=True))
