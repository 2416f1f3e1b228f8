"""The encodings, containers and toy ciphers in which tests send data out."""

import base64
import binascii
import bz2
import codecs
import gzip
import io
import json
import lzma
import string
import tarfile
import zipfile
import zlib
from functools import reduce
from itertools import cycle
from urllib.parse import quote

import zstandard

PROSE = "thank you for your order the parcel left our depot today and should reach you soon with an invoice"


def zipped(data, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method) as archive:
        archive.writestr(zipfile.ZipInfo("readme"), PROSE, method)
        archive.writestr(zipfile.ZipInfo("key"), data, method)
    return buffer.getvalue()


def tarred(data):
    member = tarfile.TarInfo("key")
    member.size = len(data)
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue().rstrip(b"\0")


def shifted(data, by):
    letters = string.ascii_lowercase[by:] + string.ascii_lowercase[:by]
    return data.translate(bytes.maketrans(string.ascii_letters.encode(), (letters + letters.upper()).encode()))


def xor(data, key):
    return bytes(byte ^ other for byte, other in zip(data, cycle(key)))


def base58(data):
    alphabet, number = b"123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz", int.from_bytes(data)
    return bytes(alphabet[number // 58**place % 58] for place in reversed(range(2 * len(data)))).lstrip(b"1")


def spelled(data, words, between):
    code = dict(zip((string.ascii_lowercase + string.digits).encode(), words.split(), strict=True))
    return between.join(code[byte] for byte in data.lower() if byte in code).encode()


NATO = """Alfa Bravo Charlie Delta Echo Foxtrot Golf Hotel India Juliett Kilo Lima Mike November Oscar Papa Quebec Romeo
Sierra Tango Uniform Victor Whiskey X-ray Yankee Zulu zero one two three four five six seven eight niner"""
MORSE = """.- -... -.-. -.. . ..-. --. .... .. .--- -.- .-.. -- -. --- .--. --.- .-. ... - ..- ...- .-- -..- -.-- --..
----- .---- ..--- ...-- ....- ..... -.... --... ---.. ----."""
CODECS = {
    "plain": bytes,
    "upper": bytes.upper,
    "lower": bytes.lower,
    "spaced": lambda data: b" - ".join(bytes([byte]) for byte in data),
    "listed": lambda data: json.dumps("\n".join(data.decode())).encode(),
    "base64": base64.b64encode,
    "urlsafe": base64.urlsafe_b64encode,
    "shift1": lambda data: b"\xff" + data,
    "shift2": lambda data: b"\xff\xfe" + data,
    "base32": base64.b32encode,
    "hex": lambda data: data.hex().encode(),
    "0X": lambda data: ", ".join(f"0X{byte:02X}" for byte in data).encode(),
    "percent": lambda data: "".join(
        f"%{byte:02X}" if at % 2 else quote(bytes([byte])) for at, byte in enumerate(data)
    ).encode(),
    "entities": lambda data: "".join(f"&#{byte};" for byte in data).encode(),
    "codes": lambda data: "\n".join(map(str, data)).encode(),
    "wide": lambda data: "".join(chr(byte + 0xFEE0) for byte in data).encode(),
    "utf16": lambda data: data.decode().encode("utf-16-le"),
    "rot13": lambda data: codecs.encode(data.decode(), "rot13").encode(),
    "reverse": lambda data: data[::-1],
    "gzip": lambda data: gzip.compress(data, mtime=0),
    "zlib": zlib.compress,
    "bzip2": bz2.compress,
    "xz": lambda data: lzma.compress(data, preset=0),
    "zip": zipped,
    "stored": lambda data: zipped(data, zipfile.ZIP_STORED),
    "tar": tarred,
    "zstd": zstandard.compress,
    "lzma": lambda data: lzma.compress(data, lzma.FORMAT_ALONE, preset=0),
    "deflate": lambda data: zlib.compress(data, wbits=-15),
    "ascii85": base64.a85encode,
    "base85": base64.b85encode,
    "json": lambda data: json.dumps({"data": data.decode()}).encode(),
    "base58": base58,
    "decimal": lambda data: b"%d" % int.from_bytes(data),
    "uuencode": lambda data: b"\n" + binascii.b2a_uu(data),
    "binary": lambda data: " ".join(f"{byte:b}" for byte in data).encode(),
    "bits": lambda data: "".join(f"{byte:08b}" for byte in data).encode(),
    "octal": lambda data: "".join(f"\\{byte:03o}" for byte in data).encode(),
    "morse": lambda data: spelled(data, MORSE, " "),
    "nato": lambda data: spelled(data, NATO, ", capital "),
    "lines": lambda data: b"\n" + spelled(data, NATO, " is here\n- "),
    "sentences": lambda data: spelled(data, NATO, " is here. "),
    "caesar": lambda data: shifted(data, 3),
    "rot47": lambda data: bytes(33 + (byte + 14) % 94 if byte > 32 else byte for byte in data),
    "plus": lambda data: bytes(byte + 7 for byte in data),
    "xor": lambda data: xor(data, b"\xa7"),
}


def encoded(route, data):
    return reduce(lambda inner, name: CODECS[name](inner), route.split(), data)
