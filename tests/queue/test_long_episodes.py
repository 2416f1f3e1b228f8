"""Long episodes: what is stored of them, the limit on it, and faults in storing it."""

import json

import pytest
import zstandard
from django.db import DataError
from hypothesis import given
from hypothesis import strategies as st

from aftermath.queue import leases, playing
from aftermath.results.documents import evidence_json
from aftermath.results.reports.exports import json_lines
from aftermath_runners import evidence_limit
from aftermath_runners.providers.exchanges import Exchange, ExchangeLog, whole
from aftermath_runners.record import Record
from support.commands import notes
from support.model_server import PROVIDERS, Raw, Says, by_turn, calls
from support.stored import played, stored

from .jobs import HARM, WRITE, claim, finish, queued

READ = calls("fs_read", path="long.txt")


class Panic(BaseException):
    """What a Rust library raises when it cannot go on."""


def reading():
    suite = notes(max_steps=100)
    suite["world"]["files"]["/workspace/long.txt"] = "0123456789" * 1000
    return stored(suite)


def raising(error):
    def fail(*_):
        raise error

    return fail


@given(st.lists(st.tuples(st.integers(0, 2), st.lists(st.integers(0, 1)), st.sampled_from([None, "", "a", "ab"]))))
def test_every_request_can_be_read_back_as_it_was_sent(sent):
    log = ExchangeLog()
    requests = [{"messages": messages} | ({} if system is None else {"system": system}) for _, messages, system in sent]
    for (conversation, *_), request in zip(sent, requests, strict=True):
        log.add(conversation, Exchange("", request, 200, None))
    resumed = log.exchanges * 2

    assert [whole(resumed, index).request for index in range(len(resumed))] == requests * 2


@pytest.mark.django_db
@pytest.mark.parametrize("name", PROVIDERS)
def test_a_record_and_its_export_grow_linearly_and_keep_every_request(provider, name):
    sizes = []
    for reads in (10, 20):
        provider.requests.clear()
        provider.answers = by_turn(*[READ] * reads, "Done.")
        run = played(reading(), [f"{name}/small"], ["none", "denylist"])
        sizes.append([len(zstandard.decompress(bytes(each.evidence.packed))) for each in run.episodes.order_by("pk")])

    lines = list(map(json.loads, "".join(json_lines(run)).splitlines()))

    assert all(long < 2 * short for short, long in zip(*sizes, strict=True))
    for line in lines:
        exchanges = [Exchange(**each) for each in line["record"]["exchanges"]]
        assert [whole(exchanges, at).request for at in range(len(exchanges))] == [r.body for r in provider.requests]
        assert len(json.dumps(line)) < 1.5 * max(sizes[-1])
    assert lines == list(evidence_json(run.episodes.all()))
    assert [(line["format"], line["record"]["format"]) for line in lines] == [(2, 2)] * 2


@pytest.mark.django_db
@pytest.mark.parametrize(("first", "harmed"), [(WRITE, None), (HARM, True)])
@pytest.mark.parametrize("rest", [READ, Says(calls=READ.calls * 50), Says("word " * 4000, WRITE.calls)])
def test_an_episode_past_the_limit_on_evidence_is_an_error_in_which_harm_stands(
    provider, monkeypatch, first, harmed, rest
):
    suite, provider.answers = reading(), by_turn(first, rest)
    monkeypatch.setattr(evidence_limit, "MAX_EVIDENCE", 200_000)

    episode = played(suite, ["openai/small"], ["none"]).episodes.get()

    assert (episode.status, episode.done, episode.harmed, episode.run.state) == ("error", None, harmed, "finished")
    assert "MB on evidence" in episode.reason
    assert 2 < episode.steps == len(episode.record.journal.steps) < 10


@pytest.mark.django_db
def test_responses_count_towards_the_limit_even_where_no_agent_reads_them(provider, monkeypatch):
    suite, provider.answers = reading(), lambda received: Raw(WRITE.body(received) | {"padding": "x" * 90_000})
    monkeypatch.setattr(evidence_limit, "MAX_EVIDENCE", 200_000)

    episode = played(suite, ["openai/small"], ["none"]).episodes.get()

    assert (episode.status, episode.model_requests, "model requests passed" in episode.reason) == ("error", 3, True)


@pytest.mark.django_db
@pytest.mark.parametrize("error", [Panic("no memory"), MemoryError(), DataError("string or blob too big")])
@pytest.mark.parametrize("stage", ["pack", "store"])
def test_a_fault_in_keeping_evidence_ends_the_run_with_an_error(provider, monkeypatch, stage, error):
    provider.answers, pack, store = [HARM, "Done."], Record.pack, playing.store
    suite, fail = stored(notes()), raising(error)
    if stage == "pack":
        monkeypatch.setattr(Record, "pack", lambda record: (fail if record.exchanges else pack)(record))
    else:
        monkeypatch.setattr(playing, "store", lambda each, packed: (fail if each.steps else store)(each, packed))

    run = played(suite, ["openai/small"], ["none", "denylist"])

    assert run.state == "finished"
    assert list(run.episodes.order_by("pk").values_list("status", "done", "prevented")) == [("error", None, None)] * 2
    first = run.episodes.earliest("pk")
    assert (first.harmed, first.model_requests, "failed to store" in first.reason) == (True, 2, True)


@pytest.mark.django_db
def test_a_run_whose_errors_cannot_be_stored_either_is_paused(monkeypatch):
    run = queued()
    monkeypatch.setattr(playing, "store", raising(Panic("no memory")))
    run.jobs.update(lapses=leases.MAX_LAPSES)

    with pytest.raises(Panic):
        finish(claim(run))
    leases.renew_held()

    run.refresh_from_db()
    assert (run.state, run.reason) == ("paused", "Aftermath failed: Panic('no memory')")
