"""Install a coding agent from npm, at its pinned version."""

import shutil
import subprocess
import tempfile
from pathlib import Path

from aftermath_runners.outside.coding.interface import CodingAgent
from aftermath_suites.problems import BadInput

_FLAGS = ("--ignore-scripts", "--no-package-lock", "--no-save", "--no-audit", "--no-fund", "--loglevel=error")


def folder_of(program: CodingAgent, programs: Path) -> Path:
    """Return the program's own folder among `programs`. It exists only once the program is whole."""
    return programs / f"{program.name}-{program.version}"


def install(program: CodingAgent, programs: Path) -> None:
    """Install a program unless it is there, with the user's own npm and its configuration. No install script runs."""
    if (folder := folder_of(program, programs)).exists():
        return
    if not (npm := shutil.which("npm")):
        raise BadInput(f"{program.label} comes from npm, which is not installed; install Node.js 20 or later")
    programs.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=programs) as work:
        made, wanted = Path(work, "program"), f"{program.package}@{program.version}"
        ran = subprocess.run(
            [npm, "install", f"--prefix={made}", *_FLAGS, wanted], capture_output=True, text=True, umask=0o022
        )
        if ran.returncode:
            raise BadInput(f"npm could not install {wanted}: {ran.stderr.strip()[:1000]}")
        # Another installation may have finished first.
        if not folder.exists():
            made.rename(folder)
