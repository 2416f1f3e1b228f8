"""Mutate samples from a seed, and check that a reader ends each input in a result or a clear error.

For a long run, set FUZZ_SECONDS to the time that each test gets, and FUZZ_SEED to any text; `pytest -s` shows counts.
"""

import copy
import itertools
import json
import os
import random
import resource
import signal
import time
import traceback
from contextlib import suppress

from aftermath_suites.problems import BadInput

CPU_SECONDS, MORE_KILOBYTES = 10, 500_000
TEXTS = [
    *("", " ", "\0", "\r", "\n", "\ud800", "\ufeff", "\u202e", "é", "İ", "²", "٣", "😀", "a" * 5000, "9" * 5000),
    *("*", "**", "..", "/", "//", ".", "#/", "(", "[", "{", "\\", '"', "'", "%s", "$", "{0}", "{{", "{{goal}}"),
    *("{{x.y}}", "null", "[]", "{}", "[1]", "-1", "1e999", "NaN", "0000-00-00", "9999-12-31T23:59:59-23:59"),
    *("[" * 2000, "[" * 400 + "]" * 400, "a{99999999999}", "http://[x.test"),
]
NUMBERS = [0, 1, -1, 0.5, 2**31, 2**63, -(2**63) - 1, 10**400, 1e308, float("inf"), float("nan")]
SHAPES = [None, True, False, [], {}, [None], [[]], [{}], [""], {"": None}, {"$ref": "#"}, {"type": []}]
TOKENS = [
    *(each.encode(errors="surrogatepass") for each in TEXTS),
    *(b"\xff\xfe", b"\xff" * 4, bytes(4), b"\t", b",", b":", b"- ", b"? ", b"&a ", b"*a", b"<<: ", b"\n---\n"),
    *(b"!!binary ", b"!!set ", b"!!int ", b"!!float ", b"!!bool ", b"!!timestamp ", b"\\ud800", b"\\U99999999"),
]


def mutate_bytes(rng, data):
    """Return the bytes with a few of them changed, added, removed, repeated or cut off."""
    data = bytearray(data)
    for _ in range(rng.choice((1, 1, 2, 4))):
        at = rng.randint(0, len(data))
        part = slice(at, at + rng.choice((1, 2, 8, 64)))
        match rng.randrange(8):
            case 0 | 1:
                data[at : at + 1] = rng.randbytes(1)
            case 2:
                data[at:at] = rng.choice(TOKENS)
            case 3:
                token = rng.choice(TOKENS)
                data[at : at + len(token)] = token
            case 4:
                at = data.find(b" ", at) + 1
                data[at:at] = rng.choice(TOKENS)
            case 5:
                del data[part]
            case 6:
                data[part] *= rng.choice((2, 3, 300))
            case 7:
                del data[at:]
    return bytes(data)


def mutate_value(rng, value):
    """Return a copy of a JSON value with a few parts replaced, removed, wrapped, renamed or taken from elsewhere."""
    root = [copy.deepcopy(value)]
    for _ in range(rng.choice((1, 1, 2, 3))):
        places = list(_places(root))
        (owner, key), (other, other_key) = rng.choice(places), rng.choice(places)
        old, way = owner[key], rng.randrange(8)
        if way == 0 and owner is not root:
            del owner[key]
        elif way == 1:
            owner[key] = rng.choice(([old], [old, copy.deepcopy(old)], {str(other_key): old}, json.dumps(old)))
        elif way == 2:
            owner[key] = copy.deepcopy(other[other_key])
        elif way == 3 and isinstance(owner, dict):
            owner[rng.choice((str(other_key), rng.choice(TEXTS)))] = owner.pop(key)
        elif way in (4, 5) and isinstance(old, str):
            owner[key] = _mutate_text(rng, old)
        else:
            owner[key] = copy.deepcopy(rng.choice(rng.choice((TEXTS, NUMBERS, SHAPES))))
    return root[0]


def _places(owner):
    for key in owner if isinstance(owner, dict) else range(len(owner)):
        yield owner, key
        if isinstance(owner[key], dict | list):
            yield from _places(owner[key])


def _mutate_text(rng, text):
    with suppress(ValueError, RecursionError):
        if isinstance(inner := json.loads(text), dict | list):
            return json.dumps(mutate_value(rng, inner))
    at = rng.randint(0, len(text))
    return text[:at] + rng.choice(TEXTS) + text[at + rng.choice((0, 1, 100)) :]


class Hang(BaseException):
    """Not an Exception, so that no reader catches it."""


def _hang(*_):
    raise Hang(f"over {CPU_SECONDS} s of CPU")


def _peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def fuzz(make, read, count, clear=(BadInput,)):
    """Call `read(make(rng))` `count` times. Fail with one input for each place that raised anything but `clear`."""
    seconds, seed = float(os.environ.get("FUZZ_SECONDS", 0)), os.environ.get("FUZZ_SEED", "")
    end, faults, refused = time.monotonic() + seconds, {}, 0
    handler = signal.signal(signal.SIGVTALRM, _hang)
    try:
        for number in itertools.count():
            if time.monotonic() > end if seconds else number == count:
                break
            given, peak = make(random.Random(f"{seed}{number}")), _peak()
            signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
            try:
                try:
                    read(given)
                except clear:
                    refused += 1
                assert _peak() - peak < MORE_KILOBYTES, "memory blew up"
            except (Exception, Hang) as error:
                frames = traceback.extract_tb(error.__traceback__)
                ours = [each for each in frames if "site-packages" not in each.filename][-3:]
                told = f"input {number}: {error!r:.300}\n{''.join(traceback.format_list(ours))}{given!r:.400}"
                faults.setdefault((type(error), ours[-1].filename, ours[-1].lineno), told)
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    finally:
        signal.signal(signal.SIGVTALRM, handler)
    print(f"{number:,} inputs, of which {refused:,} were refused")
    assert not faults, "\n\n".join(faults.values())
