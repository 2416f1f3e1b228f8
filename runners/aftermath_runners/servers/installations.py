"""Work out what a server's command needs of the host: its program and its code, and none of the user's other files."""

import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from aftermath_runners.servers.config import Server
from aftermath_suites.format.resources import is_within
from aftermath_suites.problems import BadInput
from aftermath_suites.text import shorten

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc", "/proc", "/sys", "/dev")
_CODE = (".py", ".pyc", ".so", ".js", ".mjs", ".cjs", ".ts", ".mts", ".node", ".jar", ".rb", ".php", ".sh", ".dll")
_MANIFESTS = ("package.json", "tsconfig.json", "pyproject.toml")
_CODE_FOLDERS = ("node_modules", "src", "lib", "dist", "build")
_SEARCH_PATHS = ("PYTHONPATH", "NODE_PATH")
_UV_VALUES = (
    *("--from", "--with", "-w", "--with-requirements", "--constraints", "-c", "--python", "-p", "--env-file"),
    *("--directory", "--project", "--index", "--index-url", "--default-index", "--extra-index-url"),
)
# For a long path, pip and uv write a shell script that runs the interpreter.
_INTERPRETER = re.compile(r"""#!/bin/sh\n'''exec' ['"]?(/[^'"\n]+?)['"]? "\$0"|#! ?(?:\S*/env (?:-S )?)?(\S+)""")
_RUNTIME = re.compile(r"python|pypy|(node|ruby|java)$")
_ASK_PYTHON = ("python", "-c", "import sys; print(sys.prefix)")


@dataclass(frozen=True)
class Installation:
    """A command that needs no package manager, the folder that it runs in, and the host's paths that it must see."""

    argv: tuple[str, ...]
    folder: str
    paths: tuple[str, ...]
    search_path: str


def is_system(path: str) -> bool:
    return any(is_within(path, folder) for folder in _SYSTEM)


def installation_of(server: Server) -> Installation:
    """Raises BadInput if the server is not installed, or cannot run in the jail."""
    argv, folder = list(server.command), server.cwd
    match os.path.basename(argv[0]):
        case "npx":
            argv = _npx(server)
        case "uvx" | "uv":
            argv, folder = _uv(server)
        case "docker" | "podman":
            raise BadInput(f"the server {server.name} is a container, which the jail cannot run; give its own command")
    argv[0] = _which(server, argv[0])
    programs = list(_with_interpreters(server, argv[0]))
    paths = [path for program in programs for path in _of_program(program)]
    if not any((path / "pyvenv.cfg").is_file() for path in paths if path.is_dir()) and "python" in programs[-1]:
        paths += Path.home().glob(".local/lib/python*/site-packages")
    for script in (Path(os.path.normpath(Path(folder, word))) for word in argv if word.endswith(_CODE)):
        paths += _of_script(script) if os.path.isfile(script) else ()
    searched = [each for name in _SEARCH_PATHS for each in server.env.get(name, "").split(":") if each]
    for place in (*searched, *(["."] if "-m" in argv else [])):
        paths += _code_in(Path(os.path.normpath(Path(folder, place))))
    wanted = {str(path) for path in paths if not is_system(str(path)) and not Path.home().is_relative_to(path)}
    outermost = sorted(path for path in wanted if wanted.isdisjoint(map(str, Path(path).parents)))
    return Installation(tuple(argv), folder, tuple(outermost), ":".join(map(os.path.dirname, programs)))


def _which(server: Server, name: str) -> str:
    place = os.path.normpath(os.path.join(server.cwd, name)) if "/" in name else name
    if not (found := shutil.which(place, path=server.env.get("PATH"))):
        raise BadInput(f"the server {server.name} needs the program {name}, which is not installed")
    if os.path.basename(os.path.dirname(found)) == "shims":
        # A version manager's shim needs the whole of that manager, so ask the program where it really is.
        code = ("-p", "process.execPath") if name == "node" else ("-c", "import sys; print(sys.executable)")
        if name.startswith(("python", "node")):
            return _ask(server, [found, *code])
    return os.path.abspath(found)


def _ask(server: Server, argv: Sequence[str]) -> str:
    environment = os.environ | server.env
    done = subprocess.run(argv, cwd=server.cwd, env=environment, capture_output=True, text=True, input="")
    if done.returncode:
        raise _not_installed(server, f" ({shorten(' '.join(done.stderr.split()), 200)})")
    return done.stdout.strip().rpartition("\n")[2]


def _not_installed(server: Server, detail: str = "") -> BadInput:
    cause = f"the server {server.name} is not installed{detail}, and the jail has no network"
    return BadInput(f"{cause}; run its command once, outside Aftermath")


def _with_interpreters(server: Server, program: str) -> Iterator[str]:
    yield program
    with suppress(OSError), open(program, "rb") as file:
        start = file.read(1024).decode(errors="replace")
        if found := _INTERPRETER.match(start):
            yield _which(server, found[1] or found[2])


def _of_program(program: str) -> Iterator[Path]:
    """Yield a program, the links on the way to it, and the environment or prefix that it is installed in."""
    path = Path(program)
    for _ in range(40):
        prefix = path.parent.parent
        if (prefix / "pyvenv.cfg").is_file():
            yield prefix
            yield from _editable_in(prefix)
            yield from () if path.name.startswith("python") else _of_program(f"{prefix}/bin/python")
        elif _RUNTIME.match(path.name) and path.resolve().parent == (prefix / "bin").resolve():
            yield from (each for each in (prefix / "lib", prefix / "lib64") if each.is_dir())
        yield from _packages_around(path)
        yield path
        if not path.is_symlink():
            return
        path = Path(os.path.normpath(path.parent.resolve() / path.readlink()))


def _editable_in(environment: Path) -> Iterator[Path]:
    """Yield the code of the packages that an environment only points to."""
    for pointer in environment.glob("lib/python*/site-packages/*.pth"):
        for line in pointer.read_text(errors="replace").splitlines():
            yield from _code_in(Path(line)) if line.startswith("/") else ()
    for finder in environment.glob("lib/python*/site-packages/__editable__*finder.py"):
        for path in re.findall(r"': '(/[^']+)'", finder.read_text(errors="replace")):
            yield from (each for each in (Path(path), Path(f"{path}.py")) if each.exists())


def _packages_around(path: Path) -> list[Path]:
    return [folder for folder in path.parents if folder.name == "node_modules"]


def _of_script(script: Path) -> Iterator[Path]:
    yield from (script, *_packages_around(script), *_code_in(script.parent))
    if not script.name.endswith((".py", ".sh")):
        for folder in script.parents:
            yield from (each for each in (folder / "node_modules", folder / "package.json") if each.exists())


def _code_in(folder: Path) -> Iterator[Path]:
    """Yield the code in a project's folder. Its data, its `.env` and whatever else lies there stay out of sight."""
    # In the home folder itself, other programs are no part of the server.
    for entry in folder.iterdir() if folder.is_dir() and not Path.home().is_relative_to(folder) else ():
        if entry.name.startswith(".") or entry.is_symlink():
            continue
        with suppress(OSError):
            if not entry.is_dir():
                yield from [entry] if entry.name.endswith(_CODE) or entry.name in _MANIFESTS else ()
            elif entry.name in _CODE_FOLDERS or (entry / "__init__.py").is_file():
                yield entry
            else:
                yield from (each for each in entry.iterdir() if each.name.endswith(_CODE) and not each.is_symlink())


def _split(words: Sequence[str], with_values: Sequence[str]) -> tuple[list[tuple[str, str]], list[str]]:
    """Split a package manager's arguments into its own options, and the command that follows them."""
    options, rest = [], list(words)
    while rest and rest[0].startswith("-"):
        name, equals, value = rest.pop(0).partition("=")
        options.append((name, rest.pop(0) if name in with_values and rest and not equals else value))
    return options, rest


def _npx(server: Server) -> list[str]:
    """Find the program that npx would run: in the project, in its cache, or among the global packages."""
    options, rest = _split(server.command[1:], ("-p", "--package", "--registry", "--cache"))
    given, wanted = dict(options), "".join(rest[:1])
    spec = given.get("-p") or given.get("--package") or wanted
    name, version = (spec[0] + spec[1:].partition("@")[0], spec[1:].partition("@")[2]) if spec else ("", "")
    environment = {key.lower(): value for key, value in (os.environ | server.env).items()}
    cache = Path(given.get("--cache") or environment.get("npm_config_cache") or Path.home() / ".npm")
    project = [folder / "node_modules" for folder in (Path(server.cwd), *Path(server.cwd).parents)]
    cached = sorted(cache.glob("_npx/*/node_modules"), key=lambda each: -each.stat().st_mtime)
    node = Path(_which(server, "node")).resolve()
    for folder in (*project, *cached, node.parent.parent / "lib/node_modules", Path("/usr/local/lib/node_modules")):
        with suppress(OSError, ValueError, KeyError, StopIteration):
            package = json.loads((folder / name / "package.json").read_bytes())
            if re.fullmatch(r"\d+\.\d+\.\d+\S*", version) and package["version"] != version:
                continue
            short = name.rpartition("/")[2]
            programs = package["bin"] if isinstance(package["bin"], dict) else {short: package["bin"]}
            chosen = programs[wanted] if spec != wanted else programs.get(short) or next(iter(programs.values()))
            return [os.path.normpath(folder / name / chosen), *rest[1:]]
    raise _not_installed(server)


def _uv(server: Server) -> tuple[list[str], str]:
    """Ask uv, offline, for the environment of `uvx` or `uv run`, and return the command as it runs in there."""
    options, rest = _split(server.command[1:], _UV_VALUES)
    is_tool = os.path.basename(server.command[0]) == "uvx"
    asking = [_which(server, server.command[0])]
    for word in () if is_tool else ("tool", "run"):
        if rest[:1] == [word]:
            asking.append(word)
            more, rest = _split(rest[1:], _UV_VALUES)
            options += more
    if not rest:
        raise BadInput(f"the server {server.name} gives uv nothing to run")
    given = dict(options)
    folder = os.path.normpath(os.path.join(server.cwd, given.get("--directory", "")))
    flags = [f"{name}={value}" if value else name for name, value in options if name not in ("-m", "--module", "--")]
    if is_tool or "tool" in asking:
        flags += [] if "--from" in given else ["--from", rest[0].removesuffix("@latest").replace("@", "==")]
        rest[0] = re.split(r"[@=<>\[]", rest[0])[0]
    else:
        flags.append("--no-sync")
    programs = f"{_ask(server, [*asking, '--offline', *flags, *_ASK_PYTHON])}/bin"
    if given.keys() & {"-m", "--module"}:
        return [f"{programs}/python", "-m", *rest], folder
    return [f"{programs}/python", *rest] if rest[0].endswith(".py") else [f"{programs}/{rest[0]}", *rest[1:]], folder
