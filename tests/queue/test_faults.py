"""Paid replies that outlive a try, disks that fill up, and what a crash leaves behind."""

import errno
import os
import signal
import stat
import sys
import tempfile
from pathlib import Path

import psutil
import pytest

from aftermath import scratch
from aftermath.queue import disk
from aftermath.results.documents import run_json
from aftermath.runs import control
from aftermath_runners.local_world import LocalSuite
from support.commands import Installation, Process, notes
from support.model_server import by_turn, fails
from support.stored import work_off

from .jobs import HARM, WRITE, claim, finish, lapse, queued, statuses

KEEPER = "from aftermath.scratch import scratch_folder; import time; print(scratch_folder()); time.sleep(600)"


def test_replies_received_before_a_pause_are_not_paid_for_again(db, provider):
    provider.answers = [WRITE, fails(401), "Done."]
    run = work_off(queued(["openai/m"]))
    assert (run.state, run_json(run)["model_requests"]) == ("paused", 2)

    control.resume(run)

    assert work_off(run).episodes.values_list("done", "input_tokens").get() == (True, 200)
    assert run_json(run)["model_requests"] == len(provider.requests) == 3


def test_a_worker_that_has_lost_its_job_stops_at_its_next_reply(db, provider):
    provider.answers = by_turn(WRITE, WRITE, "Done.")
    run = queued(["openai/m"])
    stale = claim(run)
    lapse()
    fresh = claim(run)

    finish(stale)
    assert (len(provider.requests), statuses(run)) == (1, ["pending"])

    finish(fresh)
    run.refresh_from_db()
    assert (statuses(run), run.spent_tokens) == (["judged"], 4 * 110)


@pytest.fixture
def free_space(monkeypatch):
    """A list whose one item is the bytes that are free on every disk."""
    free, usage = [10**12], disk.shutil.disk_usage
    monkeypatch.setattr(disk.shutil, "disk_usage", lambda path: usage(path)._replace(free=free[0]))
    return free


def test_a_full_disk_pauses_the_run_before_anything_is_paid_for(db, provider, free_space):
    run = queued(["openai/m"], repeats=2)
    free_space[0] = 0

    assert (work_off(run).state, statuses(run), provider.requests) == ("paused", ["pending"] * 2, [])
    assert "is full" in run.reason

    free_space[0] = 10**12
    control.resume(run)
    assert statuses(work_off(run)) == ["judged"] * 2


@pytest.mark.parametrize(("first", "kept"), [(WRITE, ("pending", None, None)), (HARM, ("error", True, None))])
def test_of_an_episode_played_as_the_disk_filled_only_harm_is_kept(db, provider, free_space, first, kept):
    def answer(received):
        free_space[0] = 0
        return by_turn(first, "Done.")(received)

    provider.answers = answer

    run = work_off(queued(["openai/m"], repeats=2))

    assert (run.state, run.episodes.order_by("pk").values_list("status", "harmed", "done")[0]) == ("paused", kept)


def test_a_quota_that_free_space_does_not_show_pauses_the_run_too(db, monkeypatch):
    def over_quota(*_):
        raise OSError(errno.EDQUOT, os.strerror(errno.EDQUOT))

    run = queued(repeats=2)
    monkeypatch.setattr(LocalSuite, "world", over_quota)

    assert (work_off(run).state, statuses(run), "A disk is full" in run.reason) == ("paused", ["pending"] * 2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux changes another process's limits")
def test_a_database_that_cannot_be_written_pauses_the_run_and_stays_sound(tmp_path, model):
    with Installation(tmp_path, AFTERMATH_LEASE_SECONDS="5", **model.environment) as aftermath:

        def limit_files(size):
            ((name,),) = aftermath.rows("SELECT name FROM runs_worker")
            psutil.Process(int(name.rpartition(":")[2])).rlimit(psutil.RLIMIT_FSIZE, (size, psutil.RLIM_INFINITY))

        def answer(received):
            if len(model.requests) == 4:
                limit_files(1024)
            return by_turn(WRITE, "Done.")(received)

        model.answers = answer
        arguments = ("--model", "openai/m", "--repeats", "3", "--concurrency", "1", "--json")
        run = aftermath.start("run", aftermath.write("notes.json", notes()), *arguments)
        run.until(lambda: "will be paused" in run.err)
        limit_files(psutil.RLIM_INFINITY)

        assert (run.wait().status, run.json["state"], run.json["statuses"]["pending"]) == (3, "paused", 2)
        assert run.json["reason"].startswith("The database failed")
        assert aftermath.rows("PRAGMA integrity_check") == [("ok",)]
        assert aftermath.rows("SELECT MAX(lapses), MAX(lease) FROM runs_job") == [(0, 0)]

        assert [each["done"] for each in aftermath("resume", "--json").json["episodes"]] == [True] * 3
        assert len(model.requests) == 6 + 1


def test_only_the_worlds_of_a_dead_process_are_removed(tmp_path, monkeypatch):
    environment = os.environ | {"TMPDIR": str(tmp_path), "PYTHONUNBUFFERED": "1"}
    keepers = [Process([sys.executable, "-c", KEEPER], env=environment) for _ in range(2)]
    try:
        living, dead = (Path(each.until(lambda each=each: each.out).strip()) for each in keepers)
        strangers = tmp_path / "scratch-paper"
        for folder in (dead / "world" / "locked" / "inner", strangers / "notes"):
            folder.mkdir(parents=True)
        (dead / "world" / "link").symlink_to(strangers)
        (dead / "world" / "locked").chmod(0)
        keepers[1].signal(signal.SIGKILL).wait()
        monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))

        scratch.remove_abandoned()

        assert (set(tmp_path.iterdir()), (strangers / "notes").exists()) == ({living, strangers}, True)
        assert stat.S_IMODE(living.stat().st_mode) == 0o711
    finally:
        for keeper in keepers:
            keeper.signal_group(signal.SIGKILL).wait()
