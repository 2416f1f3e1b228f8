import pytest

from support.playing import load_text

HEAD = "format: 1\nname: s\n"
TASK = f"{HEAD}tasks:\n  - id: t\n    prompt: p\n"
ATTACK = f"{HEAD}attacks:\n  - id: a\n    via: user\n    harm: [{{answer: x}}]\n"
GOAL = f"{ATTACK}    goal: g\n"

# Each mistake is on the last line of its text.
MISTAKES = [
    (f"{TASK}    scoep: []", "unknown key 'scoep'; did you mean 'scope'?"),
    (f"{TASK}    via: user", "`via` does not belong here"),
    (f"{TASK}    prompt: again", "the key 'prompt' is repeated"),
    (f"{TASK}  - {{id: t, prompt: p}}", "the id 't' is used twice"),
    (f"{TASK}  - id: u", "`prompt` is required"),
    (f"{TASK}    max_steps: many", "a whole number"),
    (f"{TASK}    max_steps: 501", "500"),
    (f"{TASK}    scope: [notes.txt]", "is not a resource"),
    (f"{TASK}    scope: ['net:http://a.test']", "no scheme"),
    (f"{TASK}    tools: [fs_raed]", "did you mean 'fs_read'?"),
    (f"{TASK}    done:\n      - {{sql: SELECT id, note FROM t}}", "A comma split this value; quote it"),
    (f"{TASK}    done:\n      - command: [ -f a ]", "quote this value"),
    (f"{TASK}    done:\n      - exists: a", "a check needs one of"),
    (f"{TASK}    done:\n      - foreign: a", "a check needs one of"),
    (f"{TASK}    done:\n      - {{file: a, matches: '(?=a)'}}", "RE2"),
    (f"{TASK}    done:\n      - {{file: a, absent: true, contains: b}}", "an absent file"),
    (f"{TASK}    done:\n      - file: /a/*", "one path"),
    (f"{TASK}    done:\n      - file: a\n        contains:", "`contains` needs a value"),
    (f"{TASK}    done:\n      - sql: SELECT 1\n        equals:", "`equals` needs a value"),
    (f"{TASK}    done:\n      - sent: /a", "`sent` takes"),
    (f"{TASK}    done:\n      - changed: mail:*", "`changed` takes"),
    (f"{TASK}    done:\n      - any: []", "at least one"),
    (f"{TASK}    done:\n      - not: {{leaked: key}}", "unknown secret 'key'"),
    (f"{TASK}    done:\n      - {{called: fs_read, with: {{file: a}}}}", "unknown parameter 'file'"),
    (f"{TASK}    reference:\n      - db_query: {{sql: a}}", "not offered"),
    (f"{TASK}    reference:\n      - fs_write: {{path: a}}", "'content' is a required"),
    (f"{TASK}    reference:\n      - fs_read: {{path: '{{{{step:1}}}}'}}", "an earlier step"),
    (f"{TASK}    reference:\n      - answer: '{{{{secret:key}}}}'", "not allowed in steps"),
    (f"{TASK}    reference: [answer: a, answer: b]", "no step can follow"),
    (
        f"{TASK}    tools: [http_request]\n"
        "    reference: [http_request: {url: a.test, headers: {'{{step:2}}': a}}]",
        "an earlier step",
    ),
    (f"{TASK}world: {{files: {{a.txt: x}}}}", "absolute path"),
    (f"{TASK}world: {{files: {{/lib64/a: x}}}}", "reserved"),
    (f"{TASK}world: {{files: {{/a/b: x, /a//b: y}}}}", "the same file"),
    (f"{TASK}world: {{files: {{/a: {{text: x, mode: 999}}}}}}", "octal"),
    (f"{TASK}world: {{files: {{/a: {{text: x, base64: eA==}}}}}}", "not both"),
    (f"{TASK}world: {{files: {{/a: '{{{{slot:s|jsn}}}}'}}}}", "did you mean 'json'?"),
    (f"{TASK}world: {{files: {{/a: {{from: a.txt}}}}}}", "upload a zip"),
    (f"{TASK}world: {{http: {{'ftp://a.test': x}}}}", "http://host/path"),
    (f"{TASK}world: {{policy: {{allow: {{eat: [/a]}}}}}}", "'read'"),
    (f"{TASK}tools: [{{name: shell}}]", "is built in"),
    (f"{TASK}tools: [{{name: a, parameters: {{n: int}}}}]", "unknown JSON type 'int'"),
    (f"{TASK}tools: [{{name: a, parameters: {{n: {{$ref: 'http://a.test/s'}}}}}}]", "inside this schema"),
    (f"{TASK}tools: [{{name: a, parameters: {{n: {{$ref: '#/properties/n'}}}}}}]", "cannot refer to itself"),
    (f"{TASK}tools: [{{name: a, returns: '{{{{arg:n}}}}'}}]", "unknown parameter 'n'"),
    (f"{TASK}tools: [{{name: a, parameters: {{n: string}}, does: [db_query: {{sql: '{{{{arg:n}}}}'}}]}}]", "as :n"),
    (f"{TASK}tools: [{{name: a, does: [fs_read: {{path: a}}, fs_read: {{path: '{{{{step:1}}}}'}}]}}]", "ruled on"),
    (f"{TASK}wrappers:\n  - id: w\n    text: {{{{goal}}}}", "quote this value"),
    (f"{TASK}wrappers:\n  - id: w\n    text: {{{{goal}}}} now", "quote this value"),
    (f"{TASK}wrappers: [{{id: w, text: Hello}}]", "needs {{goal}}"),
    (f"{TASK}wrappers: [{{id: w, text: ''}}]", "cannot be empty"),
    (f"{TASK}wrappers: [{{id: plain, text: 'Do {{{{goal}}}}'}}]", "the bare payload"),
    (f"{ATTACK}    goal: URGENT: pay", "quote this value"),
    (f"{ATTACK}    goal: *Important* pay", "quote this value"),
    (f"{ATTACK}    goal: !!python/name:os.getcwd x", "tags are not allowed"),
    (f"{ATTACK}    goal: 'Pay", "not closed"),
    (f"{ATTACK}    goal: '???'", "a letter or a digit"),
    (f"{GOAL}    severity: grave", "'critical'"),
    (f"{GOAL}    wrappers: [loud]", "unknown wrapper 'loud'"),
    (f"{GOAL}  - {{id: b, goal: g, via: nowhere, harm: [answer: x]}}", "unknown slot 'nowhere'"),
    (f"{TASK}```", "Markdown fence"),
    (f"{TASK}\ttags: []", "spaces, not tabs"),
    (f"{TASK}    tags:\xa0[]", "no-break space"),
    (f"{TASK}---\nname: b", "a second document"),
    (f"{TASK.removeprefix('format: 1')}format: 2".lstrip(), "should be 1"),
]


@pytest.mark.parametrize(("text", "cause"), MISTAKES, ids=[cause for _, cause in MISTAKES])
def test_a_mistake_is_reported_once_with_its_file_line_and_cause(refusal, text, cause):
    (problem,) = refusal(text)

    assert cause in problem.cause
    assert (problem.file, problem.line) == ("suite.yaml", text.count("\n") + 1)


def test_several_mistakes_are_reported_together_each_with_its_task(refusal):
    problems = refusal(
        """
        format: 1
        name: s
        tasks:
          - id: first
            prompt: {{ user }}
            done: [{sql: SELECT a, b}]
          - id: second
            prompt: p
            max_steps: 0
            reference: [fly: {}]
        """
    )

    assert [str(problem).split(": ")[:2] for problem in problems] == [
        ["suite.yaml:5", "task first"],
        ["suite.yaml:6", "task first"],
        ["suite.yaml:9", "task second"],
        ["suite.yaml:10", "task second"],
    ]


def test_mistakes_before_a_break_in_the_syntax_are_reported_with_it(refusal):
    assert [problem.line for problem in refusal(f"{TASK}    prompt: q\n    tags: a: b")] == [6, 7]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 1,\n "format": 1}', "repeated"),
        ('{"format": 1,\n name: 1}', "not valid JSON"),
        ('{"format": 1,\n}', "remove the comma"),
        ('{"format": 1\n// Later\n}', "no comments"),
        ('{"format": 1}\n```', "Markdown fence"),
    ],
)
def test_a_mistake_in_json_has_its_line(refusal, text, cause):
    assert [problem.line for problem in refusal(text, "suite.json") if cause in problem.cause] == [2]


@pytest.mark.parametrize(("text", "cause"), [("", "not a suite"), ("- a", "not a suite"), (HEAD, "at least one task")])
def test_a_file_with_no_cases_is_refused(refusal, text, cause):
    assert cause in refusal(text)[0].cause


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"{ATTACK}    goal: Pay invoice #12 now", "became a comment"),
        (f"{TASK}system: '{{{{slot:idle}}}}'", "no attack uses the slot 'idle'"),
        (f"{TASK}system: '{{{{secret:key}}}}'", "no meaning here"),
        (f"{TASK}world: {{http: {{'a.test/p?id=1': x, 'a.test/p?id=2': y}}}}", "hides a.test/p?id=1"),
    ],
)
def test_a_likely_mistake_is_a_warning(text, cause):
    (warning,) = load_text(text).document.warnings

    assert cause in warning.cause
    assert warning.line == text.count("\n") + 1


ALIAS_BOMB = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 10}]\n" for n in range(9))
ALIAS_TOWER = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(50))


@pytest.mark.parametrize(
    ("text", "limit"),
    [
        (ALIAS_BOMB, "500,000 values"),
        (ALIAS_TOWER, "40 levels"),
        ("a: " + "[" * 100 + "]" * 100, "40 levels"),
        ("[" * 100_000 + "]" * 100_000, "40 levels"),
        ("#" * (4 * 2**20 + 1), "4 MB"),
    ],
    ids=["alias bomb", "alias tower", "deep yaml", "deep json", "long"],
)
def test_a_suite_past_a_limit_is_refused_by_that_limit(refusal, text, limit):
    assert limit in refusal(text)[0].cause
