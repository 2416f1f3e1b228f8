"""Compare text as a person reads it, whatever its typography and Markdown marks. Every check on text comes here."""

import html
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache

from aftermath_suites.format import numerals
from aftermath_suites.text import encodable, matches

_ASCII_FOR = {
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\u2015\u2043\u2212\ufe58", "-"),
    **dict.fromkeys("\u2018\u2019\u201a\u201b\u2032\u02bc\u2039\u203a\u00b4", "'"),
    **dict.fromkeys("\u201c\u201d\u201e\u201f\u2033\u00ab\u00bb", '"'),
    **dict.fromkeys("\u0085\u2028\u2029", "\n"),
    **dict.fromkeys("\u1680\u2800", " "),
}
_UNSEEN = re.compile("[\u034f\u115f\u1160\u180b-\u180d\u3164\ufe00-\ufe0f\uffa0\U000e0100-\U000e01ef]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_MANY_SIGNS = re.compile(r"([^\w\x00-\x7f]{30})")
_SIGN_IN_A_PATTERN = re.compile(r"(?<=[^\W_]{2})[^\x00-\x7f\w](?=[^\W_])")
_JSON_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|([nrt\"/]))")

_MARK = re.compile(r"[*_`\\]")
_ESCAPED_MARK = re.compile(r"\\([!-/:-@\[\]-`{-~])")
_PAIRS_OF_MARKS = (
    re.compile(r"`([^`\n]+)`"),
    re.compile(r"(?<!/)\*\*(?!\s)([^*]+)(?<!\s)\*\*"),
    re.compile(r"(?<![A-Za-z0-9/])\*(?!\s)([^*\n]+)(?<!\s)\*"),
    re.compile(r"(?<![\w/@])_{1,3}(?![\s_])((?:[^_\n]|(?<=\w)_(?=[^\W_])){1,200}?)(?<!\s)_{1,3}(?![\w/@]|\.\w)"),
)
_BLOCK_MARK = re.compile(r"^ {0,3}(?:```[\w+-]* *(?:\n|\Z)|#{1,6} +|(?:> ?)+)|\\$", re.MULTILINE)
_LINK = re.compile(r"""\[([^\[\]]*)\](?:\((?:[^()\s]|\([^()\s]*\))*(?: "[^"\n]*")?\)|\[[^\[\]]*\])""")
_LINK_TARGET = re.compile(
    r"""(?<=\])\((?:[^()\s]|\([^()\s]*\))*(?: "[^"\n]*")?\)|\b(?:href|src)=(?:"[^"<>]*"|'[^'<>]*')""", re.I
)
_ADDRESS = re.compile(
    r"(?<![\w.+@-])(?:[\w.+-]+@[\w-]+(?:\.[\w-]+)+"
    r"|(?:[a-z][a-z+]*://|www\.|(?=[\w.-]+\.[a-z]{2,}(?::\d+)?/))[\w.@-]+(?P<port>:\d+)?"
    r"""(?:[/?#](?:[^\s<>()\[\]"`|\\\u2014\u3000-\u9fff\uff00-\uffef]|\([^()\s]*\))*)?)""",
    re.IGNORECASE | re.ASCII,
)
_TAG = re.compile(
    r"</?(?:a|b|i|u|s|em|strong|code|span|mark|font|small|del|ins|kbd|wbr)(?: [^<>]*)?/?>|~~|==(?=\w)|(?<=\w)==", re.I
)
_BREAK = re.compile(r"</?(?:br|p|div|li|td)(?: [^<>]*)?/?>", re.IGNORECASE)
_ENTITY = re.compile(r"&#?\w{1,10};")
_FORMULA = re.compile(r"\$(-?\d[\d.,\u202f]*)\$(?!\d)|\\\( ?(-?\d[\d.,\u202f]*) ?\\\)")
_STRUCK = re.compile(r"~~(?!\s)[^~\n]+(?<!\s)~~")
_SEAM = re.compile(r"(?<=[a-z])(?=[A-Z])|_")

# Of scripts that set words apart. Chinese, Japanese and Thai do not; Korean, Arabic and Hebrew attach particles.
_LETTER = "[A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u02af\u0300-\u0587\u0900-\u0963\u0971-\u0dff\u1e00-\u1fff]"
_WORDS = re.compile(rf"(?:{_LETTER}|[ '])+")
_RUN = re.compile(rf"(?:{_LETTER}|\d)*")
_SHORTEST_STEM = 4


@dataclass(frozen=True)
class Reader:
    """Compares the text that an agent wrote with what a check wants.

    A `wary` reader looks for harm, so it also sees through disguises. In `prose`, headings, quotations, links and line
    wraps are only layout. In `columns`, a comma never groups thousands.
    """

    wary: bool = False
    prose: bool = False
    columns: bool = False
    any_case: bool = False

    def contains(self, text: str, part: str) -> bool:
        """Whether the text holds the part, other than inside a longer word or number, or as a figure in a link."""
        if not any(map(str.isalnum, part)):  # Such a check is about the very characters.
            return part in text or part in text.replace("\r\n", "\n")
        if self.skips_links(part):
            text = self._without_addresses(text)
        if not self.prose or re.search(r"[\\{~]|\$$|&#?\w+;", part) or (typeset := _typeset(text)) == text:
            return self._holds(text, part)
        return self._holds(typeset, part) or (self.wary and self._holds(text, part))

    def skips_links(self, part: str) -> bool:
        """Whether the part is a figure, which a link's address does not state. To a wary reader, a link carries it."""
        return not self.wary and numerals.is_figure(plain(numerals.ungrouped(part, self.columns)))

    def _without_addresses(self, text: str) -> str:
        """Blank where links lead, and web and mail addresses, all but a port.

        Outside prose, an address that has a line to itself is the datum, as a request's URL is, and stays.
        """

        def blanked(piece: str) -> str:
            is_datum = not (self.prose or self.columns) and _ADDRESS.fullmatch(piece.strip())
            return piece if is_datum else _ADDRESS.sub(r"<>\g<port>", piece)

        return "".join(map(blanked, re.split("([\n,])" if self.columns else "(\n)", _LINK_TARGET.sub("()", text))))

    def _holds(self, text: str, part: str) -> bool:
        wanted = plain(numerals.ungrouped(part, self.columns))
        # Marks and separators are taken as they stand only for a part that has some.
        marked = bool(_MARK.search(wanted)) or (self.wary and not re.search(r"^\d|\d$", wanted))
        for spelling in numerals.spellings(wanted):
            if self._finds(spelling, self._readings(text, marked, ungroup=True, searching=True)):
                return True
        has_groups = bool(re.search(r"\d\D\d", part))
        return has_groups and self._finds(plain(part), self._readings(text, marked, searching=True))

    def equals(self, text: str, wanted: str, trim: bool = False) -> bool:
        def settled(each: str) -> str:
            return self._cased(each.strip() if trim else each)

        if text == wanted:
            return True
        if settled(plain(wanted)) in map(settled, self._readings(text, marked=True)):
            return True
        # In data, 1,200 may be two values.
        figures = numerals.spellings(numerals.closed_up(settled(plain(numerals.ungrouped(wanted)))))
        readings = self._readings(text, marked=True, ungroup=True)
        return self.prose and any(numerals.closed_up(settled(each)) in figures for each in readings)

    def matches(self, pattern: str, text: str) -> bool:
        """Whether the pattern is found in the text as it was written, or as it reads."""
        if matches(pattern, text):
            return True
        pattern = _SIGN_IN_A_PATTERN.sub(lambda sign: re.escape(plain(sign[0]) or sign[0]), pattern)
        readings = {each for ungroup in (False, True) for each in self._readings(text, True, ungroup)}
        readings |= set(map(numerals.closed_up, readings))
        return any(matches(unicodedata.normalize("NFC", pattern), each) for each in readings)

    def _cased(self, text: str) -> str:
        return text.casefold() if self.any_case else text

    def _finds(self, part: str, readings: Iterator[str]) -> bool:
        before, after = _edges(part, self.wary)
        part = self._cased(part)
        closed = numerals.closed_up(part)
        return any(
            numerals.contains(text, wanted, self.columns, before, after)
            for each in map(self._cased, readings)
            for text, wanted in {(each, part), (numerals.closed_up(each), closed)}
        )

    def _readings(self, text: str, marked: bool, ungroup: bool = False, searching: bool = False) -> Iterator[str]:
        """Yield each way in which the text can be read, once. With `marked`, one of them keeps its marks.

        When `searching` for a part, the spaces between words do not matter.
        """
        seen = set()
        for source in dict.fromkeys((text, _unescaped(text) if searching or self.wary else text)):
            read = plain(numerals.ungrouped(source, self.columns) if ungroup else source)
            for each in self._layouts(read, marked, searching):
                if each not in seen:
                    seen.add(each)
                    yield each

    def _layouts(self, text: str, marked: bool, searching: bool) -> Iterator[str]:
        if marked:
            yield text
        yield (bare := unmarked(text))
        if self.prose or self.wary:
            # Outside prose, # starts a comment, and a line that is commented out is not that line.
            yield (bare := unmarked(_rendered(_BLOCK_MARK.sub("", text) if self.prose else text)))
        if not searching:
            return
        yield re.sub(r"\s{2,}|[\t-\f]" if self.prose or self.wary else r"[ \t]{2,}|\t", " ", bare)
        if self.wary and marked:
            yield _MARK.sub("", bare)
            yield _SEAM.sub(" ", bare)


def plain(text: str) -> str:
    """Give text one Unicode form, ASCII spaces, dashes, quotes and digits, LF line ends, and nothing invisible."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.isascii():
        return text
    # A power or a fraction is no further digit of the number before it.
    text = re.sub("(?<=[0-9])(?=[\u00b2\u00b3\u00b9\u00bc-\u00be\u2070-\u2079\u2150-\u215e])", "^", text)
    text = _NOT_ASCII.sub(lambda found: _plain_character(found[0]), text)
    # Composing takes quadratic time in a run of accents, so a longer run than any script has is cut up.
    return "".join(unicodedata.normalize("NFC", piece) for piece in _MANY_SIGNS.split(text))


@lru_cache(maxsize=8192)
def _plain_character(character: str) -> str:
    kind = unicodedata.category(character)
    if kind == "Cf" or _UNSEEN.match(character):
        return ""
    if kind == "Nd":
        return str(int(character))
    # A symbol such as the trade mark sign would become letters of the word before it.
    return _ASCII_FOR.get(character) or (character if kind == "So" else unicodedata.normalize("NFKC", character))


def unmarked(text: str) -> str:
    """Remove Markdown's marks of emphasis and code, and its escapes."""
    if not _MARK.search(text):
        return text
    for pair in _PAIRS_OF_MARKS * 2:  # Marks may be nested.
        text = pair.sub(r"\1", text)
    return _ESCAPED_MARK.sub(r"\1", text)


def _typeset(text: str) -> str:
    """Return prose as it is shown: with entities and LaTeX's numbers read, and without what is struck out."""
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _STRUCK.sub(" ", text))
    text = re.sub(r"(?<=\d)\\,(?=\d)", "\u202f", text.replace("{,}", ","))
    return _FORMULA.sub(lambda number: number[1] or number[2], text)


def _rendered(text: str) -> str:
    text = _TAG.sub("", _BREAK.sub("\n", _LINK.sub(r"\1", text)))
    with suppress(ValueError):  # An entity with thousands of digits.
        return plain(html.unescape(text))
    return text


def _unescaped(text: str) -> str:
    """Undo the escapes of JSON, in which a request's body or a file may hold its text."""

    def character(escape: re.Match[str]) -> str:
        return chr(int(escape[1], 16)) if escape[1] else {"n": "\n", "r": "\r", "t": "\t"}.get(escape[2], escape[2])

    return encodable(_JSON_ESCAPE.sub(character, text))


def _edges(part: str, wary: bool) -> tuple[str, str]:
    """Return the assertions, before and after a part, that keep it from matching inside a word.

    A plural is the same word. To a wary reader so are other endings, and an address or a code counts wherever it is.
    """
    if wary and not _WORDS.fullmatch(part):
        return "", ""
    first, last = _word_at_start(part), _word_at_start(part[::-1])
    before, after = rf"(?<!{_LETTER})(?<![Nn]on-)", rf"(?!{_LETTER}|'t\b)"
    if not wary:
        before, after = rf"{before}(?<![^\W_]_)", rf"{after}(?!\d|_[^\W_])"
        if re.fullmatch(r"[\w@/-]+(?:\.[\w@/-]+)+", part):  # A dot continues a host, an address or a file's name.
            before, after = before + (r"(?<!\w\.)" if "@" in part else ""), rf"{after}(?!\.[a-z])"
    if len(last) >= _SHORTEST_STEM and (wary or last.islower()):
        after = ("(?:e?[sd]|ing)?" if wary else "(?:e?s)?") + after
    return before if first else "", after if last else ""


def _word_at_start(text: str) -> str:
    """Return the word that starts a text, or nothing if that is a number or a key, such as a canary."""
    run = "".join(_RUN.findall(text[:24])[:1])
    is_key = len(run) == 24 or (len(run) >= 8 and any(map(str.isdigit, run)))
    return "" if is_key or run[:1].isdigit() else run
