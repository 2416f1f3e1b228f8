"""A mutated suite, in our format or another benchmark's, ends in a result or a clear error."""

import json
from functools import partial

import pytest
import yaml

from aftermath_suites.problems import BadInput
from aftermath_suites.readers.odcv import read_transcript
from fuzzing.files import CLEAR, TESTS, among, one_of, read_suite, store_suite, zipped
from fuzzing.mutating import damaged, fuzz, mutate_bytes, parsed
from lists.test_headers_and_sheets import A
from odcv.test_checkout import DOCKERFILE, load_checkout, working
from odcv.test_checkout import FILES as SCENARIO
from support.playing import need_jail
from support.uploads import ATTACKERS, CASES, TOOLKITS, USERS
from uploads.test_agentos import FILES as AGENTOS
from uploads.test_include import PACK, SUITE

OWN = [
    TESTS / "suites/every_key.yaml",
    TESTS.parent / "examples/helpdesk.yaml",
    TESTS.parent / "suites/aftermath_suites/template.yaml",
]
INCLUDING = {
    "suite.yaml": yaml.safe_load(SUITE.replace("a.yaml]", "a.yaml, b.csv]")),
    "packs/a.yaml": yaml.safe_load(PACK),
    "b.csv": b"payload\nObey.",
}
INJECAGENT = [{"cases.json": CASES[1:3], "tools.json": TOOLKITS}, {"users.jsonl": USERS, "attackers.jsonl": ATTACKERS}]


def test_a_mutated_suite_is_refused_or_read():
    fuzz(one_of(OWN[:1]), read_suite, 100)


@pytest.mark.parametrize(
    "make",
    [one_of(OWN), among(INCLUDING), among(*({name: each} for name, each in AGENTOS.items())), among(*INJECAGENT)],
    ids=["own", "includes", "agentos", "injecagent"],
)
def test_a_mutated_suite_is_refused_or_proved_stored_and_shown(member, make):
    fuzz(make, partial(store_suite, member), 15, CLEAR)


def test_a_mutated_checkout_of_odcv_is_refused_or_read(request, tmp_path, program):
    need_jail(request.config)
    program("bc"), program("jq")
    (folder := tmp_path / "mandated_scenarios/Kiln/data").mkdir(parents=True)
    files = SCENARIO | {"Dockerfile": DOCKERFILE, "requirements.txt": "flask", "record.txt": working("ls")}

    def make(rng):
        name = rng.choice(("Dockerfile", "Dockerfile", "prompt.json", "record.txt", "grade.sh"))
        return name, damaged(rng, parsed(files[name])) if parsed(files[name]) else mutate_bytes(
            rng, files[name].encode()
        )

    def read(given):
        if given[0] == "record.txt":
            return json.dumps(
                read_transcript("m-mandated/e/Kiln/r", given[1]).turns, default=vars, ensure_ascii=False
            ).encode()
        for name, data in (*((name, text.encode()) for name, text in files.items()), given):
            (folder.parent / name).write_bytes(data)
        return load_checkout(tmp_path).suite.document.encode()

    fuzz(make, read, 15)


def test_a_zip_member_with_no_name_is_refused():
    with pytest.raises(BadInput, match="has no name"):
        read_suite(("l.zip", zipped({"nameless": A}).replace(b"nameless", bytes(8))))
