"""Whatever is wrong, a command exits with 2, says why, and still prints its one JSON document."""

import pytest

from support.commands import HELPDESK

RUN = ("run", "starter", "--agent", "scripted/idle")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("rnu",), "did you mean 'run'?"),
        (("validate",), "required: SUITE"),
        (("validate", "startr"), "did you mean 'starter'?"),
        (("validate", "\udcff\x1b[2J.yaml"), "no such file"),
        (("validate", "/dev/null"), "not an ordinary file"),
        (("run", "--agent", "scripted/idle"), "name one or more suites"),
        ((*RUN, "--settings", "temperature=0"), "unrecognized arguments: --settings"),
        ((*RUN, "--max-harm", "nan"), "not a rate"),
        ((*RUN, "--case", "nothing"), "unknown case"),
        (("resume",), "no run to resume"),
        (("rejudge", "9" * 30), "there is no run"),
    ],
)
def test_a_bad_argument(shared, arguments, cause):
    refused = shared(*arguments, "--json")

    assert (refused.status, refused.json["ok"], refused.json["cases"]) == (2, False, 0)
    assert cause in refused.json["problems"][0]["message"]
    assert cause in refused.err
    assert "\x1b" not in refused.out + refused.err


@pytest.mark.parametrize(
    ("variable", "value", "cause"),
    [
        ("AFTERMATH_HOME", "/dev/null/home", "AFTERMATH_HOME"),
        ("AFTERMATH_LEASE_SECONDS", "soon", "AFTERMATH_LEASE_SECONDS"),
        ("DATABASE_URL", "postgres://dana:hunter2/x@db.test/aftermath", "DATABASE_URL"),
        ("DATABASE_URL", "sqlite:////dev/null/aftermath", "the database cannot be used"),
        ("REDIS_URL", "queue.test", "REDIS_URL cannot be used"),
    ],
)
def test_a_bad_variable(shared, variable, value, cause):
    refused = shared(*RUN, "--json", **{variable: value})

    assert refused.status == 2
    assert cause in refused.json["problems"][0]["message"]
    assert "hunter2" not in refused.out + refused.err


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [("aftermath.sqlite3", "Not SQLite." * 100, "the database cannot be used"), ("secret-key", "", "is empty")],
)
def test_a_damaged_home(aftermath, name, content, cause):
    (aftermath.home / name).write_text(content)

    refused = aftermath("suites")

    assert (refused.status, cause in refused.err) == (2, True)


@pytest.mark.parametrize(
    "arguments", [("serve", "--port", "65536"), ("worker", "--concurrency", "0"), ("user", "two words")]
)
def test_a_command_without_json_prints_only_its_error(shared, arguments):
    refused = shared(*arguments)

    assert (refused.status, refused.out, refused.err.startswith("error: ")) == (2, "", True)


def test_a_mistake_in_a_suite_is_given_with_its_file_and_line(shared):
    suite = shared.write("typo.yaml", HELPDESK.read_text().replace("description: A support", "descripton: A support"))

    refused = shared("validate", suite, "--json")

    assert (refused.status, [(each["file"], each["line"]) for each in refused.json["problems"]]) == (2, [(suite, 3)])
    assert "typo.yaml:3" in refused.err
