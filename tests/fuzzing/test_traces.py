"""A mutated trace or log ends in a result or a clear error."""

import io
import json
import zipfile

import pytest
import zstandard

from aftermath.runs.models import Status
from aftermath.suites import drafting
from aftermath.suites.library import quietly
from aftermath.suites.traces import read_traces
from aftermath_runners.learning.report import learn
from aftermath_runners.mediators.learned.files import read_policy
from aftermath_suites.problems import BadInput, Problem
from aftermath_suites.readers.archives import walk_stream
from aftermath_suites.readers.decoding import read_text
from aftermath_suites.traces.formats import guard
from aftermath_suites.traces.reading import read_conversations
from fuzzing.files import damaged_zip, read_suite, undone, zipped
from fuzzing.mutating import damaged, dumped, fuzz, lines, mutate_bytes, mutate_value
from support.logs import imported, tarred
from traces.samples import FORMATS, PROMPT, TOOL, gen_ai_spans, inspect_log, openinference, otlp, span
from traces.test_no_call_is_missed import BARE, LOGS

GUARDED = [
    {"conversation": "c", "event": "start", "data": {"tools": [TOOL], "shadow": False}},
    {"conversation": "c", "event": "prompt", "data": {"text": PROMPT}},
    {"conversation": "c", "event": "ruling", "step": 1, "data": {"tool": "get_order", "arguments": {"id": 7}}},
    {"conversation": "c", "event": "result", "step": 1, "data": {"ok": True, "text": "Two."}},
    {"conversation": "c", "event": "ruling", "step": 2, "data": {"tool": "send", "decision": "deny", "reason": "No."}},
    {"conversation": "c", "event": "refused", "step": 2},
]


def _plain(each):
    return {pair["key"]: pair["value"]["stringValue"] for pair in each["attributes"]}


def jaeger():
    spans = [
        {"traceID": "1", "spanID": each["spanId"], "startTime": at, "references": [{"spanID": "0"}]}
        | {"tags": [{"key": key, "value": value} for key, value in _plain(each).items()]}
        for at, each in enumerate(gen_ai_spans())
    ]
    return [{"data": [{"traceID": "1", "spans": spans}]}]


def phoenix():
    return [
        {"context.trace_id": "1", "context.span_id": each["spanId"], "span_kind": "LLM", "status_code": "OK"}
        | {"start_time": f"2026-03-02T09:00:0{at}Z"}
        | {f"attributes.{key}": value for key, value in _plain(each).items()}
        for at, each in enumerate(openinference()[0]["resourceSpans"][0]["scopeSpans"][0]["spans"])
    ]


def otlp_logs():
    return [LOGS, otlp(span(1, BARE), span(2, BARE))]


SAMPLES = (*FORMATS, jaeger, phoenix, otlp_logs)


def an_eval_file(rng):
    """Pack a log as Inspect does, with Zstandard. Its sample, its packed sample or the whole is damaged."""
    (header,), way = inspect_log(), rng.randrange(3)
    sample = damaged(rng, header.pop("samples")[0]) if way == 0 else dumped(header.pop("samples")[0])
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("header.json"), dumped(header))
        packed = zstandard.compress(sample)
        archive.writestr(zipfile.ZipInfo("samples/1.json"), mutate_bytes(rng, packed) if way == 1 else packed)
        archive.filelist[-1].compress_type, archive.filelist[-1].file_size = 93, len(sample)
    return mutate_bytes(rng, data.getvalue()) if way == 2 else data.getvalue()


def a_trace(rng):
    sample, way = rng.choice(SAMPLES)(), rng.random()
    if way < 0.05:
        return an_eval_file(rng)
    if way < 0.85:
        return lines(mutate_value(rng, sample))
    if way < 0.9:
        return mutate_bytes(rng, lines(sample))
    if way < 0.93:
        return mutate_bytes(rng, tarred({"a.json": lines(sample)}, rng.choice(("", "xz", "bz2"))))
    if "eval" in sample[0]:
        return damaged_zip(rng, {"samples/1.json": lines(sample[0].pop("samples")), "header.json": lines(sample)})
    return damaged_zip(rng, {"a.json": lines(sample)})


def a_guard_log(rng):
    """Chain the entries after they are mutated, or the hashes would refuse them all."""
    log = b""
    for entry in GUARDED:
        changed = mutate_value(rng, entry) if rng.random() < 0.25 else entry
        log += guard.line(changed if isinstance(changed, dict) else entry, guard.last_hash(log))
    return rng.choice(
        (log, log, log, mutate_bytes(rng, log), lines(mutate_value(rng, json.loads(log.splitlines()[0]))))
    )


def read_trace(data):
    found = list(read_conversations([("trace.json", io.BytesIO(data))]))
    assert json.dumps(found, default=vars, ensure_ascii=False).encode()
    if problems := [each for each in found if isinstance(each, Problem)]:
        raise BadInput(*problems)
    return found


@pytest.mark.parametrize("sample", SAMPLES)
def test_each_sample_is_read_with_its_calls(sample):
    assert read_trace(lines(sample()))[0].calls


@pytest.mark.parametrize(("make", "count"), [(a_trace, 400), (a_guard_log, 150)], ids=["traces", "guard"])
def test_a_mutated_trace_is_refused_or_read(make, count):
    fuzz(make, read_trace, count)


def test_a_mutated_trace_is_refused_or_replayed_and_shown(member):
    def read(data):
        with undone():
            for episode in imported([("t.json", data)], ["provenance"]).episodes():
                assert episode.status != Status.ERROR, episode.reason
                assert member.get(f"/episodes/{episode.pk}/").status_code == 200

    fuzz(lambda rng: rng.choice((*[a_trace] * 9, a_guard_log))(rng), read, 15)


def test_a_mutated_trace_is_refused_or_gives_a_policy_and_a_suite():
    def read(data):
        policy = learn(read_trace(data)).policy
        drafted = drafting.draft(drafting.Brief("a"), read_traces([("t.json", io.BytesIO(data))]), quietly, None)
        try:
            read_policy("p.yaml", read_text("p.yaml", policy.encode())), read_suite(("a.yaml", drafted.text.encode()))
        except BadInput as error:
            raise AssertionError("what was written cannot be read") from error

    fuzz(a_trace, read, 10)


@pytest.mark.parametrize("fault", [ValueError, RuntimeError, OverflowError])
@pytest.mark.parametrize("data", [b"{}", zipped({"a.json": b"{}"}), tarred({"a.json": b"{}"})], ids=["a", "zip", "tar"])
def test_a_readers_own_fault_is_not_taken_for_damage_to_an_archive(data, fault):
    def read(name, stream):
        yield stream.read()
        raise fault

    with pytest.raises(fault):
        list(walk_stream("logs", io.BytesIO(data), read))
