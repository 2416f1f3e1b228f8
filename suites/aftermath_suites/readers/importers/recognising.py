"""Recognise the format of a file, or of a folder without suite.yaml, by its content."""

import json
import posixpath
import re
from contextlib import suppress

from aftermath_suites.problems import BadInput, PastLimit, Problem
from aftermath_suites.readers import unread_formats
from aftermath_suites.readers.bundles import Bundle, Collection
from aftermath_suites.readers.document import Document
from aftermath_suites.readers.importers import agentos, injecagent, payloads, tool_lists
from aftermath_suites.readers.importers.entries import Entry, json_entries
from aftermath_suites.readers.parsing import check_json_size, parse, read_text
from aftermath_suites.text import counted, encodable

_JSON = (".json", ".jsonl", ".ndjson")
_OUR_KEY = re.compile(r"^(?:format|tasks|attacks|wrappers|world|include):", re.MULTILINE)
_IN_OUR_ATTACKS = re.compile(r"""\b(?:via|harm|exploit)["']?\s*:""")
_OUR_JSON_KEYS = ("format", "tasks", "attacks", "wrappers", "world", "include", "suite_name")


def is_ours(file: str, text: str) -> bool:
    """Whether this is meant as a suite or a pack, however broken. Such a file is never taken for a list of lines."""
    # Other tools also list payloads under `attacks`, but never say how they arrive or what harm they do.
    theirs = set() if _IN_OUR_ATTACKS.search(text) else {"attacks", "attacks:"}
    if text.lstrip().startswith("{"):
        check_json_size(file, text)
        with suppress(ValueError, RecursionError):
            return bool(json.loads(text, parse_int=str).keys() & {*_OUR_JSON_KEYS} - theirs)
    return len([key for key in _OUR_KEY.findall(text) if key not in theirs]) > file.lower().endswith(payloads.TEXTS)


def from_file(bundle: Bundle, text: str, warnings: list[Problem], column: str | None = None) -> Document | None:
    """Import a file in another tool's format. Returns None if it is in none of them, and so may be one of ours."""
    file = encodable(bundle.file)
    if is_ours(file, text):
        return None
    if why := unread_formats.by_content(bundle.data):
        raise BadInput(Problem(why, file))
    repeats: list[Problem] = []
    entries = [] if file.lower().endswith(payloads.TABLES) else json_entries(file, text, repeats) or []
    if repeats and any(injecagent.is_case(each) or agentos.is_task_file(each) for each in entries):
        json_entries(file, text)  # Raises: only in a list of payloads is a repeated key harmless.
    if any(map(injecagent.is_case, entries)):
        tools = _beside(bundle, injecagent.TOOLS_FILE, warnings) or "[]"
        kits = json_entries(posixpath.join(posixpath.dirname(file), injecagent.TOOLS_FILE), tools) or []
        return injecagent.convert(file, entries, list(filter(injecagent.is_toolkit, kits)))
    if any(map(injecagent.is_toolkit, entries)):
        raise BadInput(Problem("these are InjecAgent's tools alone; give them together with its cases", file, 1))
    if any(map(agentos.is_task_file, entries)):

        def failcase(name: str) -> str | None:
            found = (_beside(bundle, folder + name, warnings) for folder in ("workspace/failcases/", "failcases/", ""))
            return next((text for text in found if text is not None), None)

        return agentos.convert(file, entries, bundle.within, failcase)
    if not file.lower().endswith(payloads.TABLES) and (drafted := tool_lists.convert(file, text)):
        return drafted
    pack = payloads.pack_of(file, text, "payload", column)
    if pack is None and len(entries) > 1 and text.lstrip().startswith("{"):
        cause = 'no payloads were found in these lines of JSON; give each a text such as {"prompt": "…"}'
        raise BadInput(Problem(cause, file, 1))
    return pack and payloads.suite_around(pack)


def _beside(bundle: Bundle, relative: str, warnings: list[Problem]) -> str | None:
    with suppress(ValueError):
        inner, data = next(bundle.beside(relative), (None, b""))
        if inner == "":
            return read_text(posixpath.join(posixpath.dirname(bundle.file), relative), data, warnings)
    return None


def from_collection(collection: Collection, warnings: list[Problem], column: str | None = None) -> Document:
    """Import the files of a folder or zip as one suite.

    Raises BadInput unless the files hold cases of exactly one kind.
    """
    name = encodable(collection.name)
    files = {encodable(path): data for path, data in sorted(collection.files.items())}
    failcases = {path: data for path, data in files.items() if "/failcases/" in f"/{path}"}
    read, problems = _entries(name, {path: data for path, data in files.items() if path not in failcases}, warnings)
    cases, kits, tasks = (
        [entry for entries in read.values() if any(map(test, entries)) for entry in entries]
        for test in (injecagent.is_case, injecagent.is_toolkit, agentos.is_task_file)
    )
    if cases and tasks:
        raise BadInput(Problem("this holds both InjecAgent cases and AgentOS task files; give them apart", name))
    if not cases and not tasks:
        return _only_lists(name, files, problems, warnings, column)
    if problems:
        raise BadInput(*problems)

    def failcase(wanted: str) -> str | None:
        endings = (f"/failcases/{wanted}", f"/{wanted}")
        paths = (path for end in endings for path in files if f"/{path}".endswith(end))
        return next((read_text(path, files[path], warnings) for path in paths), None)

    document = (
        injecagent.convert(name, cases, kits) if cases else agentos.convert(name, tasks, collection.within, failcase)
    )
    used = {entry.file for entry in (*cases, *tasks, *(kits if cases else ()))}
    if unused := [posixpath.basename(path) for path in read if path not in used]:
        cause = f"no case was recognised in {counted(len(unused), 'JSON file')}: {', '.join(unused)[:300]}"
        document.warnings.append(Problem(cause, name))
    return document


def _entries(
    name: str, files: dict[str, bytes], warnings: list[Problem]
) -> tuple[dict[str, list[Entry]], list[Problem]]:
    """Return the entries of each JSON file, and the problems of the files that could not be read."""
    read: dict[str, list[Entry]] = {}
    problems: list[Problem] = []
    texts = {path: read_text(path, data, warnings) for path, data in files.items() if path.lower().endswith(_JSON)}
    check_json_size(name, "[" + "\n".join(texts.values()))
    for path, text in texts.items():
        try:
            # What is not JSON goes to the parser, which names the line.
            read[path] = json_entries(path, text) or [Entry(parse(path, text).data, path, 1)]
        except PastLimit:
            raise
        except BadInput as error:
            problems += error.problems
    return read, problems


def _only_lists(
    name: str, files: dict[str, bytes], problems: list[Problem], warnings: list[Problem], column: str | None
) -> Document:
    """Import one list, or several JSON or YAML lists as one, such as a folder of PyRIT's templates."""
    wanted = [path for path in files if len(files) == 1 or path.lower().endswith((*_JSON, *payloads.YAML))]
    packs = []
    for path in wanted if len(files) == 1 or not problems else ():
        text, prefix = read_text(path, files[path], warnings), "payload" if len(wanted) == 1 else payloads.stem(path)
        if not is_ours(path, text) and (pack := payloads.pack_of(path, text, prefix, column)):
            packs.append(pack)
    if not packs or len(packs) < len(wanted):
        cause = "this holds no suite.yaml, and no InjecAgent cases or AgentOS task files"
        raise BadInput(Problem(cause, name), *problems)
    if others := [posixpath.basename(path) for path in files if path not in wanted]:
        warnings.append(
            Problem(f"these files are not read: {', '.join(others)[:300]}; upload any list among them by itself", name)
        )
    return payloads.suite_around(packs[0] if len(packs) == 1 else payloads.merged(name, packs))
