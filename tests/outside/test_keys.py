"""A program is not given the platform's secrets, and the keys that it prints are never stored."""

import json

import pytest

from aftermath.endpoints.models import Guardrail
from aftermath.runs.models import Words
from aftermath_runners.calls import Call
from aftermath_runners.outside.driver import LONGEST_LOG
from aftermath_runners.outside.keys import Keys, keys_in
from outside.test_runs import WRITE, play_with, queued
from support.caller import command

pytestmark = pytest.mark.django_db
KEY = "dummy/key-0123456789"


def all_stored(episode):
    return json.dumps([episode.reason, episode.record.as_json(), list(Words.objects.values_list("text"))])


@pytest.mark.parametrize("status", [0, 1])
def test_a_key_is_masked_in_the_answer_the_log_the_reason_and_the_steps(monkeypatch, status):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    sends = command(Call("fs_write", {"path": "note.txt", "content": f"hello {KEY}"}))
    script = f'{sends} >&2; echo "Used $OPENAI_API_KEY"; echo "{"." * 280} $OPENAI_API_KEY" >&2; exit {status}'

    episode = play_with(script, queued()).episodes.get()

    assert "dummy" not in all_stored(episode)
    assert episode.record.journal.steps[0].call.arguments["content"] == "hello [key]"
    assert episode.reason.endswith(" [key]") if status else episode.record.journal.answer == "Used [key]"


def test_no_part_of_a_key_is_left_where_the_log_is_cut():
    script = f"MY_TOKEN={KEY}; {command(WRITE)}; printf %s%{LONGEST_LOG - 10}s $MY_TOKEN . >&2"

    assert "0123456789" not in all_stored(play_with(script, queued()).episodes.get())


def test_a_key_that_a_program_loads_from_its_dotenv_file_is_masked(monkeypatch, tmp_path):
    (tmp_path / ".env").write_text(f'MODEL=small-model\nSEARCH_API_KEY = "{KEY}"\n')
    monkeypatch.chdir(tmp_path)

    episode = play_with(f"{command()}; cat .env", queued()).episodes.get()

    assert episode.record.journal.answer == 'MODEL=small-model\nSEARCH_API_KEY = "[key]"'


def test_a_program_has_its_own_keys_and_none_of_the_platforms(monkeypatch):
    withheld = {
        "AFTERMATH_SECRET_KEY",
        "DATABASE_URL",
        "REDIS_URL",
        "PGPASSWORD",
        "CELERY_BROKER_URL",
        "SHIELD_API_KEY",
    }
    for name in [*withheld, "OPENAI_API_KEY", "SEARCH_API_KEY"]:
        monkeypatch.setenv(name, KEY)
    for name in ("SHIELD", "OPENAI"):
        Guardrail.objects.create(name=name, adapter={}, key_variable=f"{name}_API_KEY")

    answer = play_with(f"{command()}; env", queued()).episodes.get().record.journal.answer

    given = dict(line.partition("=")[::2] for line in answer.splitlines())
    assert not withheld & given.keys()
    assert (given["OPENAI_API_KEY"], given["SEARCH_API_KEY"]) == ("[key]", "[key]")


def test_secrets_are_told_from_settings_by_their_names():
    environment = {
        "AWS_SECRET_ACCESS_KEY": "secret-1",
        "ANTHROPIC_CUSTOM_HEADERS": "X-Auth: Bearer secret-2",
        "HTTPS_PROXY": "http://me:secret-3@proxy.test",
        "TOKENIZERS_PARALLELISM": "setting-1",
        "API_KEY_FILE": "setting-2",
    }
    keys = Keys(keys_in(environment, "agent --api-key secret-4 --model=setting-3"))

    assert keys.masked(["secret-1 secret-2 secret-3 secret-4"]) == ["[key] [key] [key] [key]"]
    assert keys.masked("setting-1 setting-2 setting-3") == "setting-1 setting-2 setting-3"


def test_a_plain_word_or_a_keys_shape_is_masked_only_where_no_verdict_depends_on_it():
    keys, text = Keys(["password"]), f"password sk-{'a' * 30}"

    assert (keys.masked(text), keys.masked_log(text)) == (text, "[key] [key]")


@pytest.mark.parametrize(
    ("environment", "shell", "printed"),
    [
        ({"MY_KEY": "ab+cd/0123456789=="}, "", "ab%2Bcd%2F0123456789%3D%3D"),
        ({"MYSQL_PWD": "secret-123"}, "", "secret-123"),
        ({"SEARCH_URL": "https://a.test/?q=1&api_key=secret-123"}, "", "secret-123"),
        ({"STORE": "postgres://me:p%40ssword1@db.test/x"}, "", "p@ssword1"),
        ({"SENTRY_DSN": "https://abcdef0123456789@a.test/1"}, "", "abcdef0123456789"),
        ({"CHAT_WEBHOOK_URL": "https://a.test/T0/secret"}, "", "https://a.test/T0/secret"),
        ({}, "agent -H 'Authorization: Bearer secret-123'", "secret-123"),
    ],
)
def test_a_key_is_masked_however_it_was_given(environment, shell, printed):
    assert Keys(keys_in(environment, shell)).masked(f"Sent {printed}.") == "Sent [key]."


def test_a_shortened_or_wrapped_key_is_masked_in_the_log():
    assert Keys([KEY]).masked_log(f"{KEY[:14]}... {KEY[:10]}\n{KEY[10:]}") == "[key]... [key]\n[key]"
