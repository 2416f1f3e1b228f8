import sys

import pytest

from aftermath_suites.readers import importers as package
from aftermath_suites.readers.bundles import from_bytes, from_files
from aftermath_suites.readers.importers.registry import importers
from aftermath_suites.readers.loading import load

QUIZ = """
from aftermath_suites.readers.document import Document
from aftermath_suites.readers.importers.registry import Importer

def convert(source):
    tasks = [
        {"id": f"q{number}", "prompt": each.value["riddle"], "done": [{"answer": each.value["solution"]}]}
        for number, each in enumerate(source.entries)
    ]
    return Document(source.name, {"format": 1, "name": "quiz", "tasks": tasks})

IMPORTER = Importer("quizzes", lambda entry: entry.has("riddle"), convert)
"""
QUESTION = b'{"riddle": "Name a colour.", "solution": "red"}'


@pytest.fixture
def _quiz_module(tmp_path, monkeypatch):
    (tmp_path / "quiz.py").write_text(QUIZ)
    monkeypatch.setattr(package, "__path__", [*package.__path__, str(tmp_path)])
    importers.cache_clear()
    yield
    importers.cache_clear()
    sys.modules.pop(f"{package.__name__}.quiz", None)


@pytest.mark.usefixtures("_quiz_module")
def test_one_new_module_adds_a_format_for_files_and_folders():
    file = load(from_bytes("a.json", QUESTION)).suite
    folder = load(from_files("all", {"all/a.json": QUESTION, "all/b.json": QUESTION})).suite

    assert (file.name, [task.prompt for task in file.tasks]) == ("quiz", ["Name a colour."])
    assert [task.id for task in folder.tasks] == ["q0", "q1"]
