"""Runs in the test database, played by the workers' own code but with no worker process."""

import json
from pathlib import Path

from aftermath.queue import leases
from aftermath.queue.playing import play_job
from aftermath.runs.launch.launching import Launch, launch
from aftermath.suites.library import admit
from aftermath_suites.readers.bundles import from_bytes
from aftermath_suites.readers.loading import load, load_path

ROOT = Path(__file__).resolve().parents[2]
HELPDESK = ROOT / "examples" / "helpdesk.yaml"


def stored(suite=HELPDESK):
    """From a path, or from a suite written as a dictionary."""
    return admit(
        load_path(suite) if isinstance(suite, Path) else load(from_bytes("suite.json", json.dumps(suite).encode()))
    )


def work_off(run):
    while job := leases.claim(run.pk, run.queue):
        with leases.held(job):
            play_job(job)
    run.refresh_from_db()
    return run


def played(suite=None, agents=("scripted/hijacked",), mediators=("none", "vtrm"), **more):
    return work_off(launch(Launch([suite or stored()], agents, mediators, **more)))
