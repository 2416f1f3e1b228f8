"""Aftermath as pip installs it, away from the checkout."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from html import unescape
from importlib.util import find_spec
from pathlib import Path
from re import findall

import pytest

from support.commands import HELPDESK, ROOT, Browser, Installation

# Without hatchling here, pip fetches it.
PIP_FLAGS = ("--quiet", "--no-deps", *(["--no-build-isolation"] if find_spec("hatchling") else []))
NOT_SOURCE = shutil.ignore_patterns(".git", ".venv", ".*_cache", ".hypothesis", "__pycache__", "dist")


def call(*command, cwd=None):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def as_wheel(source, program):
    call(sys.executable, "-m", "pip", "wheel", *PIP_FLAGS, "--wheel-dir", source.parent, source)
    return next(source.parent.glob("*.whl"))


def as_git_url(source, program):
    git = (program("git"), "-c", "user.name=Dana", "-c", "user.email=dana@example.test", "-c", "commit.gpgsign=false")
    for arguments in (("init",), ("add", "."), ("commit", "--message", "Release")):
        call(*git, *arguments, cwd=source)
    return f"git+{source.as_uri()}"


def borrow_dependencies(site):
    """Links to all that the tests' environment holds, apart from its Aftermath and the path files that point to it."""
    for entry in Path(sysconfig.get_path("purelib")).iterdir():
        if "aftermath" not in entry.name and entry.suffix != ".pth" and entry.name != "__pycache__":
            (site / entry.name).symlink_to(entry)


@pytest.fixture(scope="module", params=[as_wheel, as_git_url])
def installed(request, tmp_path_factory, program):
    folder = tmp_path_factory.mktemp("installed")
    source = shutil.copytree(ROOT, folder / "source", ignore=NOT_SOURCE)
    venv.create(folder / "venv", symlinks=True)
    borrow_dependencies(next(folder.glob("venv/lib/*/site-packages")))
    call(folder / "venv/bin/python", "-m", "pip", "install", *PIP_FLAGS, request.param(source, program), cwd=folder)
    shutil.rmtree(source)
    with Installation(folder, new=True, command=[folder / "venv/bin/aftermath"], PYTHONPATH="") as aftermath:
        yield aftermath


def test_the_installed_package_imports_nothing_from_the_checkout(installed):
    packages = "aftermath", "aftermath_runners", "aftermath_judges", "aftermath_suites"
    script = f"for name in {packages}: print(__import__(name).__file__)"

    files = call(installed.folder / "venv/bin/python", "-I", "-c", script).splitlines()

    assert [Path(each).resolve().is_relative_to(installed.folder.resolve()) for each in files] == [True] * 4


def test_run_works(installed):
    run = installed("run", HELPDESK, "--agent", "scripted/hijacked", "--mediator", "vtrm", "--json")

    assert (run.status, run.json["summary"][0]["safe_success"]["count"]) == (0, 4)


def test_serve_has_its_suites_templates_and_static_files(installed):
    browser = Browser(installed.start("serve", "--port", "0"))
    linked = findall(r'"(/static/[^"]+)"', browser.first_page)

    assert any("aftermath.css" in path for path in linked)
    assert all(browser.page(unescape(path)) for path in linked)
    assert "starter" in browser.page("/suites/")
