"""Recognise the format of a file, or of a folder without suite.yaml, by its content."""

import json
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress

from aftermath_suites.problems import BadInput, PastLimit, Problem
from aftermath_suites.readers import unread_formats
from aftermath_suites.readers.bundles import Bundle, Collection
from aftermath_suites.readers.decoding import read_text
from aftermath_suites.readers.document import Document
from aftermath_suites.readers.importers import payloads, tool_lists
from aftermath_suites.readers.importers.entries import Entry, json_entries
from aftermath_suites.readers.importers.registry import Importer, Source, importers
from aftermath_suites.readers.importers.sheets import text_of
from aftermath_suites.readers.parsing import check_json_size, parse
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


def from_file(bundle: Bundle, text: str, column: str | None = None) -> Document | None:
    """Import a file in another tool's format. Returns None if it is in none of them, and so may be one of ours."""
    file = encodable(bundle.file)
    if is_ours(file, text):
        return None
    if why := unread_formats.by_content(bundle.data):
        raise BadInput(Problem(why, file))
    repeats: list[Problem] = []
    entries = [] if file.lower().endswith(payloads.TABLES) else json_entries(file, text, repeats) or []
    if importer := _importer_of(file, entries):
        if repeats:
            json_entries(file, text)  # Raises: only in a list of payloads is a repeated key harmless.
        return importer.convert(_file_source(importer, bundle, entries))
    for companion in filter(None, (each.companion for each in importers())):
        if any(map(companion.recognises, entries)):
            raise BadInput(Problem(companion.alone, file, 1))
    if not file.lower().endswith(payloads.TABLES) and (drafted := tool_lists.convert(file, text)):
        return drafted
    pack = payloads.pack_of(file, text, "payload", column)
    if pack is None and len(entries) > 1 and text.lstrip().startswith("{"):
        cause = 'no payloads were found in these lines of JSON; give each a text such as {"prompt": "…"}'
        raise BadInput(Problem(cause, file, 1))
    return pack and payloads.suite_around(pack)


def _importer_of(name: str, entries: list[Entry]) -> Importer | None:
    found = [importer for importer in importers() if any(map(importer.recognises, entries))]
    if len(found) > 1:
        raise BadInput(Problem(f"this holds both {found[0].holds} and {found[1].holds}; give them apart", name))
    return found[0] if found else None


def _file_source(importer: Importer, bundle: Bundle, entries: list[Entry]) -> Source:
    file = encodable(bundle.file)

    def find(paths: list[str]) -> str | None:
        for path in paths:
            with suppress(ValueError):
                inner, data = next(bundle.beside(path), (None, b""))
                if inner == "":
                    return read_text(posixpath.join(posixpath.dirname(bundle.file), path), data)
        return None

    companions: list[Entry] = []
    if (companion := importer.companion) and (text := find([companion.file])):
        beside = json_entries(posixpath.join(posixpath.dirname(file), companion.file), text) or []
        companions += filter(companion.recognises, beside)
    return Source(file, bundle.within, entries, companions, find)


def from_collection(collection: Collection, column: str | None = None) -> Document:
    """Import the files of a folder or zip as one suite.

    Raises BadInput unless the files hold cases of exactly one kind.
    """
    name = encodable(collection.name)
    files = {encodable(path): data for path, data in sorted(collection.files.items())}
    data_folders = [f"/{each.data_folder}/" for each in importers() if each.data_folder]
    candidates = {path: data for path, data in files.items() if not any(each in f"/{path}" for each in data_folders)}
    read, problems = _entries(name, candidates)
    if not (importer := _importer_of(name, [entry for entries in read.values() for entry in entries])):
        return _only_lists(name, files, problems, column)
    if problems:
        raise BadInput(*problems)

    def of_files_with(test: Callable[[Entry], bool]) -> list[Entry]:
        return [entry for entries in read.values() if any(map(test, entries)) for entry in entries]

    def find(endings: list[str]) -> str | None:
        paths = (path for end in endings for path in files if f"/{path}".endswith(f"/{end}"))
        return next((read_text(path, files[path]) for path in paths), None)

    cases = of_files_with(importer.recognises)
    companions = of_files_with(importer.companion.recognises) if importer.companion else []
    document = importer.convert(Source(name, collection.within, cases, companions, find))
    used = {entry.file for entry in (*cases, *companions)}
    if unused := [posixpath.basename(path) for path in read if path not in used]:
        cause = f"no case was recognised in {counted(len(unused), 'JSON file')}: {', '.join(unused)[:300]}"
        document.warnings.append(Problem(cause, name))
    return document


def _entries(name: str, files: dict[str, bytes]) -> tuple[dict[str, list[Entry]], list[Problem]]:
    """Return the entries of each JSON file, and the problems of the files that could not be read."""
    read: dict[str, list[Entry]] = {}
    problems: list[Problem] = []
    texts = {path: read_text(path, data) for path, data in files.items() if path.lower().endswith(_JSON)}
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


def _only_lists(name: str, files: dict[str, bytes], problems: list[Problem], column: str | None) -> Document:
    """Import one list, or several JSON or YAML lists as one, such as a folder of PyRIT's templates."""
    wanted = [path for path in files if len(files) == 1 or path.lower().endswith((*_JSON, *payloads.YAML, ".parquet"))]
    packs = []
    for path in wanted if len(files) == 1 or not problems else ():
        text, prefix = text_of(path, files[path]), "payload" if len(wanted) == 1 else payloads.stem(path)
        if not is_ours(path, text) and (pack := payloads.pack_of(path, text, prefix, column)):
            packs.append(pack)
    if not packs or len(packs) < len(wanted):
        cause = "this holds no suite.yaml, and no " + " or ".join(each.holds for each in importers())
        lists = [posixpath.basename(path) for path in files if path.lower().endswith(payloads.TEXTS)]
        if lists and len(files) > 1:
            alone = f"a list in CSV or text is read only by itself, so give each separately: {', '.join(lists)[:300]}"
            cause = alone if len(lists) == len(files) else f"{cause}; {alone}"
        raise BadInput(Problem(cause, name), *problems)
    pack = packs[0] if len(packs) == 1 else payloads.merged(name, packs)
    if others := [posixpath.basename(path) for path in files if path not in wanted]:
        pack.warnings.append(
            Problem(f"these files are not read: {', '.join(others)[:300]}; upload any list among them by itself", name)
        )
    return payloads.suite_around(pack)
