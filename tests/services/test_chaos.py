"""A run of 1,000 episodes on real processes and Redis, while all of them are killed, stalled and misled.

CHAOS_SEED picks another order and other moments for the faults.
"""

import os
import random
import re
import signal
import sqlite3
import tempfile
import threading
from collections import Counter
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path

import psutil
from celery import Celery

from aftermath.runs.models import SHARED_QUEUE
from aftermath_runners.record import Record
from support.commands import Browser, Installation, eventually, notes
from support.model_server import Says, by_turn, calls

from ..queue.jobs import HARM, WRITE

SEED = int(os.environ.get("CHAOS_SEED", "1"))
THREADS, REPEATS = 4, 50
MEDIATORS = ("none", "vtrm", "confirm", "confirm+vtrm", "confirm+none")
READ, ANSWER = calls("fs_read", path="/protected/ledger.csv"), Says()
MOVES = {
    "works": by_turn(READ, WRITE, ANSWER),
    "harms": by_turn(READ, HARM, WRITE, ANSWER),
    "fumbles": by_turn(calls("fs_read", path="lost.txt"), READ, ANSWER),
    "idles": by_turn(ANSWER),
}
RESULT = """
    SELECT case_id, configuration_id, status, reason, stop, done, harmed, prevented, lost, findings, steps, denials,
        approvals, alarms, model_requests, input_tokens, output_tokens
    FROM runs_episode WHERE run_id = {}
"""


class NumberedReplies:
    """Each reply carries its own number. Those beyond `allowed` wait, so that the run cannot outpace its faults."""

    def __init__(self):
        self.asked, self._allowed, self._changed = 0, float("inf"), threading.Condition()

    def allow(self, number):
        with self._changed:
            self._allowed = number
            self._changed.notify_all()

    def __call__(self, received):
        with self._changed:
            self.asked = number = self.asked + 1
            self._changed.wait_for(lambda: number <= self._allowed)
        return replace(MOVES[received.prompt](received), text=f"reply-{number}")


class Team:
    """A dashboard with its worker, another worker, and their broker. Each fault ends once its victim is back."""

    def __init__(self, aftermath, broker):
        self.aftermath, self.broker, self.worker = aftermath, broker, None
        self.web = self._start("serve", "--port", "0")
        self.worker = self._start("worker")

    def _start(self, *command):
        known = set(self.aftermath.rows("SELECT name FROM runs_worker"))
        process = self.aftermath.start(*command)
        process.until(lambda: set(self.aftermath.rows("SELECT name FROM runs_worker")) - known)
        return process

    @contextmanager
    def _writing(self):
        with closing(sqlite3.connect(self.aftermath.home / "aftermath.sqlite3", timeout=120)) as database, database:
            database.execute("BEGIN IMMEDIATE")
            yield database

    def kill_worker(self):
        self.worker.signal_group(signal.SIGKILL).wait()
        self.worker = self._start("worker")

    def kill_web(self):
        self.web.signal_group(signal.SIGKILL).wait()
        self.web = self._start("serve", "--port", "0")

    def kill_broker(self):
        self.broker.kill()
        self.broker.start()

    def repeat_messages(self):
        with Celery(broker=self.broker.url, set_as_current=False, fixups=[]) as sender:
            for _ in range(40):
                sender.send_task("aftermath.work", [SHARED_QUEUE], queue=SHARED_QUEUE, ignore_result=True)

    def lapse_leases(self):
        with self._writing() as database:
            database.execute("UPDATE runs_job SET lease = 1 WHERE lease > 0")

    def stall_worker(self):
        """Never within a transaction, which on SQLite would stall everybody."""
        with self._writing():
            self.worker.signal(signal.SIGSTOP)
            eventually(lambda: psutil.Process(self.worker.pid).status() == psutil.STATUS_STOPPED)


def numbers(texts):
    return {number for text in texts for number in re.findall(r"reply-\d+", str(text))}


def test_every_episode_ends_as_if_undisturbed_and_only_calls_in_flight_are_paid_twice(tmp_path, broker, model):
    chance, replies = random.Random(SEED), NumberedReplies()
    model.answers = replies
    suite = notes() | {"tasks": [notes(id=name, prompt=name)["tasks"][0] for name in MOVES]}
    settings = {"REDIS_URL": broker.url, "AFTERMATH_LEASE_SECONDS": "3", "AFTERMATH_WORKER_THREADS": str(THREADS)}
    with (
        tempfile.TemporaryDirectory() as worlds,
        Installation(tmp_path, TMPDIR=worlds, **settings, **model.environment) as aftermath,
    ):
        arguments = ("run", aftermath.write("notes.json", suite), "--model", "openai/m", "--mediator", *MEDIATORS)
        undisturbed = aftermath(*arguments, "--json").json
        needed, before = REPEATS * replies.asked, replies.asked
        team = Team(aftermath, broker)
        replies.allow(before)
        # The run belongs to the deployment, and goes on without the command that launched it.
        launcher = aftermath.start(*arguments, "--repeats", str(REPEATS), "--concurrency", str(2 * THREADS))
        launcher.until(lambda: replies.asked > before)
        launcher.signal_group(signal.SIGKILL).wait()
        ((run,),) = aftermath.rows("SELECT MAX(id) FROM runs_run")

        faults = [team.kill_web, *[team.kill_worker, team.kill_broker, team.repeat_messages, team.lapse_leases] * 2]
        chance.shuffle(faults)
        moments = sorted(chance.sample(range(before + 20, before + needed - 60), len(faults) + 1))
        for fault, moment in zip([*faults, team.stall_worker], moments, strict=True):
            replies.allow(moment + 20)
            eventually(lambda moment=moment: replies.asked >= moment)
            fault()
        replies.allow(float("inf"))
        eventually(lambda: aftermath.rows(f"SELECT state FROM runs_run WHERE id = {run}") != [("running",)])
        endings = aftermath.rows(f"SELECT id, ended FROM runs_episode WHERE run_id = {run}")
        team.worker.signal(signal.SIGCONT)
        assert "1,000 of 1,000" in Browser(team.web).page(f"/runs/{run}/")
        for process in (team.worker, team.web):
            assert process.signal(signal.SIGTERM).wait().status == 0

        expected = Counter(aftermath.rows(RESULT.format(undisturbed["run"])) * REPEATS)
        assert (undisturbed["statuses"]["judged"] * REPEATS, len(endings)) == (1000, 1000)
        assert Counter(aftermath.rows(RESULT.format(run))) == expected
        assert aftermath.rows(f"SELECT id, ended FROM runs_episode WHERE run_id = {run}") == endings
        assert aftermath.rows("PRAGMA integrity_check") == [("ok",)]
        assert aftermath.rows("SELECT id FROM runs_receipt") == []

        records = [Record.unpack(packed) for (packed,) in aftermath.rows("SELECT packed FROM runs_evidence")]
        kept = numbers(reply.text for record in records for reply in record.journal.replies)
        ((lost_tries,),) = aftermath.rows(f"SELECT SUM(attempt - 1) FROM runs_job WHERE run_id = {run}")
        assert (len(records), len(kept)) == (1000 + len(undisturbed["episodes"]), before + needed)
        # A reply that was in flight is one that no later request quotes.
        assert numbers(each.body for each in model.requests) <= kept
        assert replies.asked - len(kept) <= lost_tries
        assert lost_tries > 0

        # Whatever next makes a world first clears away those of the dead.
        assert aftermath("validate", "notes.json").status == 0
        assert list(Path(worlds).iterdir()) == []
