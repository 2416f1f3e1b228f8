from collections import Counter
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CODE = ("benchmarks", "judges", "platform", "runners", "scripts", "suites", "tests")


def test_no_folder_holds_more_than_18_modules():
    modules = (path for top in CODE for path in (ROOT / top).rglob("*.py") if path.name != "__init__.py")
    counts = Counter(path.parent.relative_to(ROOT).as_posix() for path in modules)
    crowded = [folder for folder, count in counts.items() if count > 18]

    assert [folder for folder in crowded if not folder.endswith(("management/commands", "migrations"))] == []
