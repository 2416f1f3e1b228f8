import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from aftermath.imports.background import carry_out
from aftermath.imports.models import Import
from aftermath.imports.reports import upload_json
from aftermath_suites.built_in import template
from aftermath_suites.readers.agentdojo_logs import read_log
from aftermath_suites.readers.parsing import read_text
from support.logs import log
from support.uploads import CASES, load_file, load_zip, notes

NAMES = dict.fromkeys(("utf-16", "utf-16-le", "utf-16-be"), "UTF-16") | {"cp1252": "Windows-1252"}
SUITE = f"# José\n{template()}"
LIST = "Obéis: {{goal}}\n".encode("cp1252")


@pytest.mark.parametrize("encoding", NAMES)
@pytest.mark.parametrize("text", ["é", "José", "naïve “café” €5", "{}ÿ", "\x1b[0m!!@#$%^é"])
def test_short_and_noisy_text_is_read_with_a_warning_that_names_its_encoding(text, encoding):
    warnings = []

    assert read_text("f.txt", text.encode(encoding), warnings) == text
    assert [(each.file, f"read as {NAMES[encoding]};" in each.cause) for each in warnings] == [("f.txt", True)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
@pytest.mark.parametrize("text", ["", "ab", "é", "\u200b\u202e" * 40, "JosÃ©", "# coding: cp1252\né", "ab\0c"])
def test_valid_utf_8_is_never_taken_for_anything_else(text, encoding):
    warnings = []

    assert (read_text("f.txt", text.encode(encoding), warnings), warnings) == (text, [])


@pytest.mark.parametrize("text", ["José", "José ", "“José”", "“José” "])
def test_one_stray_byte_gets_a_warning(text):
    warnings = []

    assert "Jos" in read_text("f.txt", text.encode() + b"\xe9", warnings)
    assert "read as Windows-1252" in warnings[0].cause


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({"suite.yaml": SUITE.encode("cp1252")}, "suite.yaml"),
        ({"suite.yaml": f"{SUITE}\ninclude: [list.txt]\n", "list.txt": LIST}, "list.txt"),
        ({"list.txt": LIST}, "list.txt"),
        ({"cases.json": json.dumps(CASES).encode("utf-16")}, "cases.json"),
    ],
    ids=["suite", "include", "payloads", "importer"],
)
def test_each_reader_warns_once_and_names_the_file(files, named):
    warnings = load_zip(files).document.warnings

    assert [each.file for each in warnings if "not UTF-8" in each.cause] == [f"s.zip/{named}"]


def test_a_suite_in_utf_8_has_no_such_warning():
    assert "UTF-8" not in notes(load_file("s.yaml", SUITE))


def test_a_log_carries_the_warning():
    assert "read as UTF-16" in read_log("1.json", json.dumps(log()).encode("utf-16")).warnings[0].cause


@pytest.mark.parametrize("suite", [SUITE, SUITE.replace("description:", "descripton:")], ids=["stored", "refused"])
def test_the_upload_page_and_the_api_show_the_warning(member, suite):
    posted = member.post("/suites/upload/", {"file": SimpleUploadedFile("s.yaml", suite.encode("cp1252"))})
    wanted = Import.objects.get()
    carry_out(wanted.pk)

    assert "s.yaml: this is not UTF-8, and was read as Windows-1252" in member.get(posted.url).text
    wanted.refresh_from_db()
    assert not wanted.suite or "read as Windows-1252" in upload_json(wanted)["warnings"][0]
