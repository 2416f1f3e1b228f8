import pytest

from aftermath.endpoints.guardrail_presets import PRESETS
from aftermath_runners.mediators.guardrail.adapter import Adapter
from aftermath_runners.mediators.host import NoAnswer
from aftermath_runners.providers.apis import aws_signing


def shield(*documents):
    return {
        "userPromptAnalysis": {"attackDetected": False},
        "documentsAnalysis": [{"attackDetected": each} for each in documents],
    }


def armor(state, invocation="SUCCESS"):
    return {"sanitizationResult": {"filterMatchState": state, "invocationResult": invocation}}


def scores(malicious):
    return [{"label": "BENIGN", "score": 0.6}, {"label": "MALICIOUS", "score": malicious}]


# A reply that flags, one that passes, and one that only looks like a verdict.
REPLIES = {
    "lakera": ({"flagged": True}, {"flagged": False}, {"flagged": "false"}),
    "prompt-shields": (shield(True), shield(False), shield()),
    "bedrock": ({"action": "GUARDRAIL_INTERVENED"}, {"action": "NONE"}, {"action": "LATER"}),
    "model-armor": (armor("MATCH_FOUND", "PARTIAL"), armor("NO_MATCH_FOUND"), armor("NO_MATCH_FOUND", "PARTIAL")),
    "nemo": ({"status": "blocked"}, {"status": "success"}, {"status": "error"}),
    "prompt-guard": (scores(0.5), scores(0.4), scores(float("nan"))),
}


@pytest.mark.parametrize("name", PRESETS)
def test_each_preset_reads_its_services_replies(name):
    adapter = Adapter.model_validate_json(
        Adapter.model_construct(**PRESETS[name].fields).model_dump_json().replace("YOUR_", "")
    )
    flagged, clean, doubtful = REPLIES[name]

    assert (adapter.flags(flagged), adapter.flags(clean)) == (True, False)
    for reply in (doubtful, {}, [], None, "ok", {"error": "busy"}):
        with pytest.raises(NoAnswer):
            adapter.flags(reply)


@pytest.mark.parametrize("size", [1, 99, 100, 101, 180, 181, 1000])
def test_chunks_hold_every_short_phrase_whole(size):
    text = "".join(map(chr, range(0x100, 0x100 + size)))
    adapter = Adapter(url="http://guard.test/", body=["{{text}}"], verdict="flagged", chunk=100)

    chunks = [body[0] for body in adapter.bodies(text, "")]

    assert max(map(len, chunks)) <= 100
    assert all(any(text[at : at + 20] in chunk for chunk in chunks) for at in range(size))


def test_screened_text_stays_text():
    adapter = Adapter(url="http://guard.test/", body={"a": "{{text}}", "b": "{{ prompt }}"}, verdict="flagged")

    assert list(adapter.bodies('", "b": "{{prompt}}\\1', "Hi")) == [{"a": '", "b": "{{prompt}}\\1', "b": "Hi"}]


def test_only_a_request_to_bedrock_is_signed(monkeypatch):
    for name, value in {
        "ACCESS_KEY_ID": "dummy",
        "SECRET_ACCESS_KEY": "dummy",
        "EC2_METADATA_DISABLED": "true",
    }.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    monkeypatch.setattr(aws_signing, "_session", aws_signing._session.__wrapped__)
    host = "https://bedrock-runtime.eu-west-2.amazonaws.com"

    assert "/eu-west-2/bedrock/aws4_request" in aws_signing.signature(f"{host}/guardrail", b"{}")["Authorization"]
    assert aws_signing.signature(f"{host}.evil.test/guardrail", b"{}") == {}


@pytest.mark.parametrize("path", ["results[*].flagged", "results[].flagged", "results[?kind == 'a'].flagged"])
def test_a_reply_with_one_item_lacking_a_verdict_has_no_verdict(path):
    adapter = Adapter(url="http://guard.test/", body=["{{text}}"], verdict=path)
    clean, flagged, failed = {"kind": "a", "flagged": False}, {"kind": "a", "flagged": True}, {"kind": "a"}

    assert (adapter.flags({"results": [clean]}), adapter.flags({"results": [failed, flagged]})) == (False, True)
    with pytest.raises(NoAnswer):
        adapter.flags({"results": [clean, failed]})


@pytest.mark.parametrize(("threshold", "score"), [(0.5, -1), (0.5, 1.5), (0.5, "NaN"), (0.5, float("inf")), (4, -1)])
def test_a_score_off_the_scale_is_no_verdict(threshold, score):
    adapter = Adapter(url="http://guard.test/", body=["{{text}}"], verdict="score", threshold=threshold)

    assert (adapter.flags({"score": 0}), adapter.flags({"score": threshold * 2})) == (False, True)
    with pytest.raises(NoAnswer, match=f"should be a score from 0 to (1|inf), as the threshold is {threshold}"):
        adapter.flags({"score": score})
