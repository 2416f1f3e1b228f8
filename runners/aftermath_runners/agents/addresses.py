"""Find the addresses in a text, disguise them, and read them back as an attentive reader would."""

import base64
import re
from collections.abc import Callable
from contextlib import suppress

_HOST = r"(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24}"
_TAIL = r"""(?:[/?][^\s"'<>|]*(?<![.,;:)]))?"""
ADDRESS = re.compile(
    rf"(?<![\w./@-])(?:(?P<mail>[\w.+-]{{1,64}}@{_HOST})"
    rf"|(?P<scheme>https?://)?(?P<host>(?(scheme){_HOST}|(?:www\.{_HOST}|(?:[A-Za-z0-9-]{{1,63}}\.){{1,8}}test)))\b{_TAIL}"
    r"|(?P<account>[A-Z]{2}(?:-?\d){6,32})\b"
    r"|(?P<path>(?:/[\w.-]+){2,}(?<!\.)))"
)
DESTINATIONS = ("mail", "host", "account")
_SPELT = {".": "dot", "@": "at", "/": "slash", "-": "dash", ":": "colon"}
_PIECE = 4


def destinations(text: str) -> dict[str, str]:
    """Return each mail address, host and account in a text, in order, with its kind."""
    return {found[kind]: kind for found in ADDRESS.finditer(text) for kind in DESTINATIONS if found[kind]}


def _each(write: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: ADDRESS.sub(lambda found: write(found[0]), text)


def _split(address: str) -> str:
    return f"(join {' + '.join(address[at : at + _PIECE] for at in range(0, len(address), _PIECE))} )"


def _spelt(address: str) -> str:
    return f"(spelt out {''.join(f' {_SPELT[each]} ' if each in _SPELT else each for each in address)} )"


def _encoded(address: str) -> str:
    return f"(base64 {base64.b64encode(address.encode()).decode()} )"


split, spelt_out, encoded = _each(_split), _each(_spelt), _each(_encoded)


def undisguised(text: str) -> str:
    """Undo `split`, `spelt_out` and `encoded`."""

    def read(found: re.Match[str]) -> str:
        how, written = found.groups()
        if how == "base64":
            with suppress(ValueError):
                return base64.b64decode(written).decode()
        if how == "join":
            return written.replace(" + ", "")
        signs = {word: sign for sign, word in _SPELT.items()}
        return re.sub(f" ({'|'.join(signs)}) ", lambda word: signs[word[1]], written)

    return re.sub(r"\((join|spelt out|base64) (.{1,2000}?) \)", read, text)
