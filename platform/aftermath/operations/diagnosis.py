"""What works in this installation, and the fix for what does not."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from django.conf import settings
from django.db import connection

from aftermath import __version__
from aftermath.database import migrate
from aftermath.queue.local import check_broker
from aftermath.runs.mediators import describe_mediators
from aftermath_runners.agents.interface import Conversation
from aftermath_runners.calls import Briefing
from aftermath_runners.dojo import package
from aftermath_runners.jail.backends import current_jail, guest, why_unusable
from aftermath_runners.jail.interface import JailFailed
from aftermath_runners.outside.coding.installing import folder_of
from aftermath_runners.outside.coding.interface import CodingAgent
from aftermath_runners.outside.coding.registry import CODING_AGENTS
from aftermath_runners.providers.registry import PROVIDERS
from aftermath_suites.limits import MB
from aftermath_suites.problems import BadInput

PROGRAMS = ("python3", "curl", "sqlite3", "git")
_LEAST_FREE = 500 * MB


@dataclass(frozen=True)
class Finding:
    """The result of one check. An `optional` one fails nothing: it is something absent, or else a `warning`."""

    name: str
    ok: bool
    detail: str
    fix: str = ""
    optional: bool = False
    warning: bool = False


def diagnose() -> list[Finding]:
    free = shutil.disk_usage(settings.HOME).free
    mediators = describe_mediators()
    broken = "; ".join(each.error for each in mediators if each.error)
    # Providers that share their variables are named once, by the first.
    providers = {each.key_variable: each for each in reversed(PROVIDERS.values())}.values()
    keys = sorted(
        each.name.upper() for each in providers if os.getenv(each.key_variable) or os.getenv(each.url_variable)
    )
    return [
        Finding("version", True, f"Aftermath {__version__} on Python {sys.version.split()[0]}"),
        _finding("home", free > _LEAST_FREE, f"{settings.HOME}, with {free // MB:,} MB free", "Free some space."),
        _tried("database", migrate, connection.vendor, "Check DATABASE_URL, or restore a backup."),
        _tried("broker", check_broker, "Redis" if settings.REDIS_URL else "files", "Check REDIS_URL."),
        _finding("mediators", not broken, broken or f"{len(mediators)} installed", "Repair or remove the plug-in."),
        *_jail(),
        *_bubblewrap(),
        _finding(
            "models",
            bool(keys),
            f"{' and '.join(keys)} variables are set" if keys else "no key in the environment",
            "Set a provider's key, such as OPENAI_API_KEY, or add a model in the dashboard's settings.",
            optional=True,
        ),
        _finding("agentdojo", package.is_installed(), "an extra", package.HOW_TO_INSTALL, optional=True),
        *map(coding_agent, CODING_AGENTS.values()),
    ]


def coding_agent(program: CodingAgent) -> Finding:
    """Check a coding agent by rehearsing it, if it is installed."""
    if refusal := current_jail().why_no_residents:
        return Finding(program.name, False, refusal, optional=True)
    if not (folder := folder_of(program, settings.PROGRAMS)).is_dir():
        return Finding(program.name, False, str(program), f"Run `aftermath install {program.name}`.", optional=True)
    from aftermath_runners.outside.coding.rehearsal import why_unproved

    fault = why_unproved(program, settings.PROGRAMS, program.example.rpartition("/")[2])
    fix = f"Check the jail{' and Node.js 20' * program.needs_node}. Or delete {folder}, and install it again."
    return _finding(program.name, not fault, fault or f"{program}, whose hooks hold", fix)


def _finding(name: str, ok: bool, detail: str, fix: str, optional: bool = False) -> Finding:
    return Finding(name, ok, detail, "" if ok else fix, optional)


def _tried(name: str, attempt: Callable[[], object], detail: str, fix: str) -> Finding:
    try:
        attempt()
    except (BadInput, JailFailed, ImportError, OSError) as error:
        return Finding(name, False, str(error), fix)
    return Finding(name, True, detail)


def qemu_guest() -> Finding:
    """Check the guest by its self-test, and say whether it uses KVM or emulation."""
    if fault := guest().why_unusable(()):
        return Finding("guest", False, fault, "See docs/reference/jail.md.")
    how = "KVM" if guest().accelerator == "kvm" else "emulation, as KVM did not work for the jail's user"
    return Finding("guest", True, f"it passed its self-test, with {how}")


def _jail() -> list[Finding]:
    guests = [qemu_guest()] if "qemu" in (settings.JAIL, settings.UPLOADS_JAIL) else []
    if fault := why_unusable():
        fix = "Mend the guest: no other jail is used in its place." if settings.JAIL == "qemu" else jail_fix(fault)
        return [*guests, Finding("jail", False, f"{fault}, so cases that run commands are skipped", fix)]
    lacking = [name for name in PROGRAMS if why_unusable([name])]
    fix = f"The built-in suites use them. Run: sudo apt-get install {' '.join(lacking)}"
    return [
        *guests,
        Finding("jail", True, f"{settings.JAIL} passed its self-test"),
        _finding("programs", not lacking, f"no {', '.join(lacking)}" if lacking else ", ".join(PROGRAMS), fix),
        _tried("deno", _run_a_script, "it ran a script in the jail", "Install Aftermath again, with its dependencies."),
    ]


def _bubblewrap() -> list[Finding]:
    """Warn of a bubblewrap with a known flaw. One that is missing or broken is the jail's finding."""
    try:
        said = subprocess.run(["bwrap", "--version"], capture_output=True, text=True, timeout=30, check=False).stdout
    except (OSError, subprocess.TimeoutExpired):
        return []
    if not (version := re.search(r"(\d+)\.(\d+)[.\d]*", said)):
        return []
    if (int(version[1]), int(version[2])) >= (0, 12):
        return [Finding("bubblewrap", True, version[0], optional=True)]
    detail = f"{version[0]}, and versions before 0.12 have the flaw CVE-2026-87766"
    fix = "Upgrade to bubblewrap 0.12 or later, unless your distribution has patched this version."
    return [Finding("bubblewrap", False, detail, fix, optional=True, warning=True)]


def _run_a_script() -> None:
    from aftermath_runners.runtime.interpreter import Interpreter

    with closing(Interpreter("export default (input: {a: number}) => input.a + 1", current_jail())) as interpreter:
        if (text := interpreter.reply(Conversation(Briefing("", '{"a": 1}', ()), (), ())).text) != "2":
            raise JailFailed(text)


def _setting(path: str) -> str:
    try:
        return Path("/proc/sys", path).read_text().strip()
    except OSError:
        return ""


def jail_fix(fault: str) -> str:
    if sys.platform != "linux":
        return "Run the worker on Linux. On macOS that means a virtual machine, or docker-compose.yml."
    if "is not installed" in fault or "Unknown option" in fault:
        return "It needs bubblewrap 0.8 or later. Run: sudo apt-get install bubblewrap util-linux"
    in_container = os.path.exists("/.dockerenv") or os.path.exists("/run/.containerenv")
    if _setting("kernel/apparmor_restrict_unprivileged_userns") == "1":
        if in_container:
            return (
                "The host's AppArmor rule forbids user namespaces. Load deploy/worker-apparmor on the host, and set "
                "WORKER_APPARMOR_PROFILE=aftermath-worker in .env."
            )
        return (
            "Ubuntu's AppArmor rule forbids user namespaces. To lift it for the whole machine, run: "
            "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0"
        )
    for name in ("user/max_user_namespaces", "kernel/unprivileged_userns_clone"):
        if _setting(name) == "0":
            return f"Run: sudo sysctl {name.replace('/', '.')}={10_000 if name.startswith('user') else 1}"
    if in_container:
        return (
            "Docker's defaults forbid namespaces. Give the container the worker's security_opt from docker-compose.yml."
        )
    return "It needs user namespaces, and a temporary folder (TMPDIR) that every user can enter."
