"""Git's files are untrusted bytes to the judge."""

import hashlib
import os
import subprocess

import pytest

from aftermath_judges.evidence import FileState
from aftermath_judges.repositories import Upkeep

LOOSE = {f"objects/ab/{'c' * 38}": FileState("file", b"blob")}


def signed(data):
    return data + hashlib.sha1(data).digest()


def packed(index):
    pack = signed(b"PACK")
    files = {"objects/pack/a.pack": pack, "objects/pack/a.idx": signed(index + pack[-20:])}
    return {name: FileState("file", data) for name, data in files.items()}


def pack_index(count):
    return b"\xfftOc\0\0\0\2" + count.to_bytes(4) * 256 + bytes.fromhex("ab" + "c" * 38) + bytes(8)


def test_an_object_that_moved_into_a_pack_is_kept():
    assert Upkeep.between(LOOSE, packed(pack_index(1))).keeps_objects


@pytest.mark.parametrize("index", [b"", b"\xfftOc\0\0\0\2", pack_index(2**32 - 1)], ids=["empty", "cut", "inflated"])
def test_a_damaged_pack_index_holds_no_object(index):
    assert not Upkeep.between(LOOSE, packed(index)).keeps_objects


def test_refreshing_a_version_4_index_with_long_paths_is_upkeep(tmp_path):
    def index_after(line):
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        subprocess.run(["bash", "-ec", line], cwd=tmp_path, env=environment, check=True, capture_output=True)
        return FileState("file", (tmp_path / ".git/index").read_bytes())

    before = index_after(f"git init; touch {'a' * 133} b; git add .; git update-index --index-version 4")
    after = index_after("touch -d 2020-01-01 b; git status")

    assert before != after
    assert Upkeep.between({}, {}).explains("index", before, after)
