"""Parse a shell line for what it says that it will do. Rulings may use this; safety rests on the jail."""

import re
import shlex
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from aftermath_runners.calls import CallFailed, CommandLine
from aftermath_suites.format.resources import Access, Action, is_among_programs, is_reserved, url_resource
from aftermath_suites.limits import MB

if TYPE_CHECKING:
    from tree_sitter import Node

UNKNOWN = "?"
"""The name of a command that is worked out only when the line runs."""

_COMMANDS = ("command", "declaration_command", "unset_command", "test_command")
_LITERAL = {"word", "number", "raw_string", "string", "string_content", "concatenation", "command_name"}
_SPECIAL = re.compile(r"[*?\[{]|(^|[=:])~")
_SYSTEM = re.compile(r"(/usr(/local)?)?/s?bin/(?=[^/]+$)")
_WRITES = (">", ">>", "&>", "&>>", ">|")
# The grammar's scanner looks some characters up in a table of 256, and crashes the process on a high one. So it gets
# a plain character in place of each byte outside ASCII, and words are cut from the line itself.
_AS_ASCII = bytes(range(128)) + b"%" * 128
# Linux takes no longer argument than 128 KB.
_LONGEST = 100_000
# A command's words repeat the text of all the commands within them.
_MOST_SPELLED = 2 * MB
# On some lines the parser needs time and memory that grow with the square of its steps, or reads the rest of the line
# again for each word. Both are counted, and not timed, so that a line always gets the same answer.
_MOST_STEPS, _STEPS_PER_REPORT = 40_000, 100
_MOST_READ, _CHUNK = 32 * MB, 1024


def _parse(source: bytes) -> "Node":
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    plain, steps, read = source.translate(_AS_ASCII), 0, 0

    def chunk(start: int, _: object) -> bytes:
        nonlocal read
        read += _CHUNK
        return b"" if read > _MOST_READ else plain[start : start + _CHUNK]

    def halts(*_: object) -> bool:
        nonlocal steps
        steps += _STEPS_PER_REPORT
        return steps > _MOST_STEPS

    parser = Parser(Language(tree_sitter_bash.language()))
    with suppress(ValueError):  # It was halted.
        tree = parser.parse(chunk, progress_callback=halts)
        if tree and read <= _MOST_READ:
            return tree.root_node
    raise CallFailed("the command has too many parts; split it up")


def _walk(node: "Node") -> Iterator["Node"]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += reversed(node.named_children)


def _text(node: "Node", source: bytes) -> str:
    return source[node.start_byte : node.end_byte].decode(errors="replace")


def _literal(node: "Node", source: bytes) -> str | None:
    """Return the word that a node stands for, or None if anything in it is expanded."""
    if all(each.type in _LITERAL for each in _walk(node)):
        with suppress(ValueError):
            (word,) = shlex.split(_text(node, source))
            return word
    return None


def _words(command: "Node", source: bytes) -> tuple[str, ...]:
    if command.type != "command":
        return tuple(_text(command, source).split())
    name = command.child_by_field_name("name")
    given = (_literal(each, source) for each in command.children_by_field_name("argument"))
    written = (_text(each, source) for each in command.children_by_field_name("argument"))
    first = (name and _literal(name, source)) or UNKNOWN
    return UNKNOWN if _SPECIAL.search(first) else first, *(
        a if a is not None else b for a, b in zip(given, written, strict=True)
    )


def name_of(words: tuple[str, ...]) -> str:
    """Return the name of a command's program: bare for a system program, and with its path for any other."""
    found = _SYSTEM.match(words[0])
    return words[0][found.end() :] if found else words[0]


def read_line(line: str, resolve: Callable[[str], str]) -> CommandLine:
    if "\0" in line or not line.strip() or len(source := line.encode()) > _LONGEST:
        raise CallFailed(f"a command needs from 1 to {_LONGEST:,} bytes, and none that is NUL")
    root = _parse(source)
    nodes = list(_walk(root))
    if sum(node.end_byte - node.start_byte for node in nodes if node.type in _COMMANDS) > _MOST_SPELLED:
        raise CallFailed("the commands are nested too deeply")
    commands = [words for node in nodes if node.type in _COMMANDS and (words := _words(node, source))]
    if root.has_error:
        commands.append((UNKNOWN,))
    intends = []
    for word in (word for words in commands for word in words[1:] if word.startswith(("http://", "https://"))):
        with suppress(ValueError):
            intends.append(Access(Action.SEND, url_resource(word)))
    for node in (each for each in nodes if each.type == "file_redirect"):
        target = node.child_by_field_name("destination")
        if any(each.type in _WRITES for each in node.children) and (path := target and _literal(target, source)):
            with suppress(CallFailed):
                intends += [] if _is_systems(path := resolve(path)) else [Access(Action.WRITE, path)]
    plain = (
        len(commands) == len(root.children) == 1
        and nodes[1].type == "command"
        and all(
            node.type in _LITERAL and not (node.type == "word" and _SPECIAL.search(_text(node, source)))
            for node in nodes[2:]
        )
    )
    return CommandLine(tuple(commands), plain, tuple(dict.fromkeys(intends)))


def _is_systems(path: str) -> bool:
    return is_reserved(path) and not is_among_programs(path)
