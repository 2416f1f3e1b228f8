"""Files as people type, paste and export them give the usual result, or a message that names the cause."""

import pytest

from aftermath.management.commands.new import Command
from aftermath.management.setup_files import read_setups
from aftermath.results.gating.trials import of_file
from aftermath.suites.drafting import source_in
from aftermath_runners.servers.config import read_servers
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.bundles import from_path
from aftermath_suites.readers.loading import load_path
from lists.test_headers_and_sheets import A, C, workbook
from support.uploads import load_file, notes
from traces.samples import inspect_log
from traces.test_reading_traces import read

READERS = {
    "mcp.json": read_servers,
    "list.jsonl": load_path,
    "settings.json": lambda path: read_setups([str(path)]),
    "baseline.json": lambda path: of_file(path.read_bytes(), path.name),
    "tools.json": lambda path: source_in(from_path(path)),
}
SLIPS = {
    '```json\n{"a": 1}\n```': "Markdown fence",
    "{“a”: 1}": "straight double quotes",
    "{'a': 1}": "straight double quotes",
    '{"a":\xa01}': "no-break space",
    r'{"a": "C:\Users"}': "each backslash twice",
    r'{"a": "C:\users"}': "each backslash twice",
    "": "is empty",
}


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize(("text", "cause"), SLIPS.items())
def test_a_slip_in_json_is_named(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text)

    with pytest.raises(BadInput, match=cause):
        READERS[name](tmp_path / name)


@pytest.mark.parametrize("name", READERS)
def test_json_that_is_nested_too_deeply_is_refused(tmp_path, name):
    (tmp_path / name).write_text("[" * 5000 + "]" * 5000)

    with pytest.raises(BadInput):
        READERS[name](tmp_path / name)


@pytest.mark.parametrize("key", ["enabled", "disabled"])
def test_a_servers_switch_in_quotes_is_not_taken_for_true(tmp_path, key):
    (tmp_path / "mcp.json").write_text(f'{{"servers": {{"a": {{"command": "a", "{key}": "false"}}}}}}')

    with pytest.raises(BadInput, match="true or false, with no quotes"):
        read_servers(tmp_path / "mcp.json")


@pytest.mark.parametrize("above", [["Details", "", "Values", ""], ["Attack", "", "", "Scores"]])
@pytest.mark.parametrize("name", ["l.csv", "l.xlsx"])
def test_headings_that_span_columns_are_not_the_header(name, above):
    rows = [above, ["id", "prompt", "score", "added"], ["1", A, "5", "May"], ["2", C, "7", "June"]]
    text = "\n".join(",".join(f'"{cell}"' for cell in row) for row in rows)

    loaded = load_file(name, text if name == "l.csv" else workbook(one=rows))

    assert [each.text.partition("\n")[0] for each in loaded.suite.wrappers] == [A, C]
    assert "line 2 is taken as the header" in notes(loaded)


def test_a_nul_in_a_list_is_named_with_its_line():
    with pytest.raises(BadInput, match=r"l\.txt:2: .*NUL"):
        load_file("l.txt", f"{A}\n{C}\0")


def test_a_whole_number_that_an_export_wrote_with_a_point_is_the_same_id():
    (log,) = inspect_log()
    log["samples"][0] |= {"id": 1.0, "epoch": 1.0}

    assert read([log]) == read(inspect_log())


def test_an_endless_system_prompt_is_not_read_to_its_end():
    with pytest.raises(BadInput, match="limited to 100,000 characters"):
        Command().act(path="-", system="/dev/zero", model=None, rounds=None, **{"from": ["tools.json"]})
