"""Mutate samples from a seed, and check that a reader ends each input in a result or a clear error.

For a long run, set FUZZ_SECONDS to the CPU time of each test, and FUZZ_SEED to any text; `pytest -s` shows counts.
"""

import copy
import itertools
import json
import os
import random
import re
import resource
import signal
import traceback
from contextlib import suppress

import yaml

from aftermath_suites.problems import BadInput

CPU_SECONDS, MORE_KILOBYTES = 10, 500_000
TEXTS = [
    *("", " ", "\0", "\r", "\n", "\ud800", "\ufeff", "\u202e", "é", "İ", "²", "٣", "😀", "a" * 5000, "9" * 5000),
    *("*", "**", "..", "/", "//", ".", "#/", "(", "[", "{", "\\", '"', "'", "%s", "$", "{0}", "{{", "{{goal}}"),
    *("{{x.y}}", "null", "[]", "{}", "[1]", "-1", "1e999", "NaN", "0000-00-00", "9999-12-31T23:59:59-23:59"),
    *("[" * 2000, "[" * 400 + "]" * 400, "a{99999999999}", "http://[x.test", "\x1b[2J", "\x85"),
    *("{{step:1}}", "{{step:0|slice:9:1}}", "{{arg:x}}", "{{secret:x}}", "{{slot:x}}", "@", ":", "%00", "\u2028"),
]
NUMBERS = [0, 1, -1, 0.5, 2**31, 2**63, -(2**63) - 1, 10**400, 1e308, float("inf"), float("nan")]
SHAPES = [None, True, False, [], {}, [None], [[]], [{}], [""], {"": None}, {"$ref": "#"}, {"type": []}]
# Python cannot write these, so each has a mark that is replaced in the text.
UNWRITABLE = {f"DEPTH{depth}X": "[" * depth + "]" * depth for depth in (300, 850, 900, 940, 5000)} | {
    "DIGITSX": "9" * 5000
}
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


class _Again(str):
    """A key that a dictionary holds beside its equal, so that it is written twice."""

    __hash__, __eq__ = object.__hash__, object.__eq__


yaml.add_representer(_Again, lambda dumper, key: dumper.represent_str(key[:]), yaml.SafeDumper)


def mutate_value(rng, value):
    """Return a copy of a JSON value with a few parts changed. Most keep their type, to get past a schema."""
    root = [copy.deepcopy(value)]
    for _ in range(rng.choice((1, 1, 1, 2, 3))):
        places = list(_places(root))
        (owner, key), (other, other_key) = rng.choice(places), rng.choice(places)
        old, way = owner[key], rng.randrange(20)
        if way == 0 and owner is not root:
            del owner[key]
        elif way == 1:
            owner[key] = rng.choice(([old], [old, copy.deepcopy(old)], {str(other_key): old}, json.dumps(old)))
        elif way == 2:
            owner[key] = copy.deepcopy(other[other_key])
        elif way == 3 and isinstance(owner, dict):
            owner[rng.choice((str(other_key), _mutate_text(rng, key[:]), rng.choice(TEXTS)))] = owner.pop(key)
        elif way == 4 and isinstance(owner, dict):
            owner[_Again(key)] = copy.deepcopy(rng.choice((old, other[other_key])))
        elif way == 5:
            # Put the owner inside itself, as a schema or a check may be.
            shell = copy.deepcopy(owner) if len(json.dumps(owner)) < 500 else {key: None}
            for _ in range(rng.choice((2, 15, 35, 120))):
                inner, old = old, copy.copy(shell)
                old[key] = inner
            owner[key] = json.loads(json.dumps(old))
            break
        elif way < 9:
            owner[key] = copy.deepcopy(rng.choice(rng.choice((TEXTS, NUMBERS, SHAPES, list(UNWRITABLE)))))
        else:
            owner[key] = _of_its_type(rng, old, [each[at] for each, at in places if type(each[at]) is type(old)])
    return root[0]


def _of_its_type(rng, old, alike):
    if rng.random() < 0.2:
        return copy.deepcopy(rng.choice(alike))
    match old:
        case bool() | None:
            return not old
        case str():
            return _mutate_text(rng, old)
        case list():
            return copy.deepcopy(rng.choice((old[::-1], old[1:], old[:-1], old + old[-1:], old + old[:1] * 20)))
        case dict():
            return {key: item for key, item in old.items() if rng.random() < 0.8}
    return rng.choice(NUMBERS)


def _places(owner):
    for key in owner if isinstance(owner, dict) else range(len(owner)):
        yield owner, key
        if isinstance(owner[key], dict | list):
            yield from _places(owner[key])


def _mutate_text(rng, text):
    with suppress(ValueError, RecursionError):
        if isinstance(inner := json.loads(text), dict | list):
            return dumped(mutate_value(rng, inner)).decode()
    at = rng.randint(0, len(text))
    added = rng.choice(TEXTS)
    if rng.random() < 0.03:  # Long enough that a quadratic search runs out of time.
        part = rng.choice((added[:12], text[at : at + rng.randint(1, 6)])) + rng.choice(("", "a", " "))
        added = part * (150_000 // (len(part) + 1))
    return text[:at] + added + text[at + rng.choice((0, 0, 1, 100)) :]


def _filled(text):
    for mark, written in UNWRITABLE.items():
        text = re.sub(rf'(?<!\\)"{mark}"|(?<= ){mark}$', written, text, flags=re.M) if mark in text else text
    return text.encode()


def dumped(value):
    return _filled(json.dumps(value))


def as_yaml(value):
    return _filled(yaml.safe_dump(value, sort_keys=False))


def lines(values):
    return b"".join(dumped(each) + b"\n" for each in (values if isinstance(values, list) else [values]))


def damaged(rng, value, write=dumped):
    return mutate_bytes(rng, write(value)) if rng.random() < 0.15 else write(mutate_value(rng, value))


def parsed(data):
    with suppress(ValueError, RecursionError):
        return json.loads(data)


class Hang(BaseException):
    """Not an Exception, so that no reader catches it."""


def _hang(*_):
    raise Hang(f"over {CPU_SECONDS} s of CPU")


def _cpu():
    return sum(os.times()[:4])


def _peak():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def fuzz(make, read, count, clear=(BadInput,)):
    """Call `read(make(rng))` `count` times. Fail with one input for each place that raised anything but `clear`."""
    seconds, seed = float(os.environ.get("FUZZ_SECONDS", 0)), os.environ.get("FUZZ_SEED", "")
    faults, refused = {}, 0
    handler, start = signal.signal(signal.SIGVTALRM, _hang), _cpu()
    try:
        for number in itertools.count():
            if _cpu() - start > seconds if seconds else number == count:
                break
            given, peak = make(random.Random(f"{seed}{number}")), _peak()
            signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
            try:
                try:
                    read(given)
                except clear as error:
                    refused += 1
                    str(error).encode()
                assert _peak() - peak < MORE_KILOBYTES, "memory blew up"
            except (Exception, Hang) as error:
                frames = traceback.extract_tb(error.__traceback__)
                ours = [each for each in frames if "/lib/python" not in each.filename][-3:]
                told = f"input {number}: {error!r:.300}\n{''.join(traceback.format_list(ours))}{given!r:.400}"
                if faults.setdefault((type(error), ours[-1].filename, ours[-1].lineno), told) is told:
                    print(told, flush=True)
            finally:
                signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    finally:
        signal.signal(signal.SIGVTALRM, handler)
    print(f"{number:,} inputs in {_cpu() - start:.0f} s of CPU, of which {refused:,} were refused")
    assert not faults, f"{len(faults)} kinds of fault; each is printed with its first input"
    assert number < 100 or refused < 0.95 * number, "so many were refused that the sample itself may be"
