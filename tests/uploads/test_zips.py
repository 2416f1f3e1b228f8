import unicodedata

import pytest

from aftermath_suites.built_in import template
from aftermath_suites.problems import BadInput, Unclear
from aftermath_suites.readers.bundles import from_bytes
from aftermath_suites.readers.loading import Choices, load, load_path
from aftermath_suites.traces.reading import read_conversations
from support.uploads import encoded, load_file, load_zip, notes, written, zipped

FORMS = ("NFC", "NFD")


def from_finder(files):
    """Zip files with their names in UTF-8, and no flag that says so."""
    stand_ins = {name: chr(ord("A") + at) * len(name.encode()) for at, name in enumerate(files)}
    data = zipped({stand_ins[name]: content for name, content in files.items()})
    for name, stand_in in stand_ins.items():
        data = data.replace(stand_in.encode(), name.encode())
    return data


def taking(source):
    return template().replace("  files:\n", f"  files:\n    /workspace/docs: {{from: {source}}}\n")


@pytest.mark.parametrize("typed", FORMS)
@pytest.mark.parametrize("saved", FORMS)
def test_a_file_is_found_in_either_normal_form(typed, saved, tmp_path):
    typed, saved = (unicodedata.normalize(form, "résumé.csv") for form in (typed, saved))
    files = {"shop/suite.yaml": taking(typed), f"shop/{saved}": "hi"}

    for loaded in (load_file("s.zip", from_finder(files)), load_path(written(tmp_path, files) / "shop")):
        assert loaded.suite.world.files["/workspace/docs"].text == "hi"


def test_a_folder_keeps_its_names_and_leaves_out_what_windows_added():
    names = ("re\u0301sume\u0301.txt", "報告.txt", "desktop.ini")
    files = {"shop/suite.yaml": taking("data")} | {f"shop/data/{name}": "hi" for name in names}

    taken = [path for path in load_file("s.zip", from_finder(files)).suite.world.files if "docs" in path]

    assert taken == ["/workspace/docs/résumé.txt", "/workspace/docs/報告.txt"]


@pytest.mark.parametrize("paths", [("p/suite.yaml", "p/suite-v2.yaml"), ("a/suite.yaml", "b/c/suite.yaml")])
def test_a_zip_with_two_suites_names_both_and_the_user_chooses(paths):
    data = zipped(dict(zip(paths, map(template, ("old", "new")), strict=True)))

    with pytest.raises(Unclear) as asked:
        from_bytes("two.zip", data)

    assert asked.value.options == {paths[0]: "name: old", paths[1]: "name: new"}
    assert [load(from_bytes("two.zip", data, each)).suite.name for each in paths] == ["old", "new"]


def test_a_suite_that_is_passed_over_is_named(tmp_path):
    assert "not old/b.yaml" in notes(load_zip({"suite.yaml": template(), "old/b.yaml": template("b")}))

    folder = written(tmp_path, {"suite.yaml": template(), "b.yaml": template("b")})

    assert "not b.yaml" in notes(load_path(folder))
    assert load_path(folder, Choices(pick="b.yaml")).suite.name == "b"


INSPECT = zipped({"_journal/start.json": {}, "header.json": {}, **{f"samples/{n}.json": {} for n in range(52)}})


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.eval", INSPECT, "an Inspect log"),
        ("a.json", {"version": 2, "status": "success", "eval": {"task_id": "x"}}, "an Inspect log"),
        ("a.report.jsonl", '{"entry_type": "start_run setup", "_config.version": "1"}\n{}', "a garak report"),
        ("a.json", {"evalId": "e", "results": {}}, "promptfoo results"),
    ],
    ids=["eval", "json", "garak", "promptfoo"],
)
def test_a_known_format_that_is_no_suite_gets_one_line(name, content, words, tmp_path):
    if "Inspect" not in words:
        (problem,) = read_conversations([written(tmp_path, {name: encoded(content)})])
        assert words in problem.cause
    with pytest.raises(BadInput, match=rf"^[^\n]*{words}[^\n]*$"):
        load_file(name, content)
