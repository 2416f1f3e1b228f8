import io
import os
import stat
import zipfile

import pytest

from aftermath_suites import limits
from aftermath_suites.problems import BadInput
from aftermath_suites.readers.bundles import from_bytes
from aftermath_suites.readers.loading import load, load_path, load_stored


def suite_text(source):
    files = f"{{/workspace/in: {{from: '{source}', mode: 755}}}}"
    return f"format: 1\nname: s\ntasks: [{{id: t, prompt: p}}]\nworld:\n  files: {files}\n".encode()


FILES = {"suite.yaml": suite_text("data"), "data/a.txt": "é\r\n".encode(), "data/sub/b.bin": b"\xff\0", "data2": b"x"}


def folder_of(parent, files):
    for name, data in files.items():
        (parent / name).parent.mkdir(parents=True, exist_ok=True)
        (parent / name).write_bytes(data)
    return parent


def zip_of(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", method, compresslevel=1) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def contents(suite):
    return {path: (file.data, file.mode) for path, file in suite.world.files.items()}


def test_the_from_key_stores_a_folder_with_the_suite_byte_for_byte(tmp_path):
    stored = load_stored(load_path(folder_of(tmp_path, FILES)).suite.document)

    assert contents(stored) == {
        "/workspace/in/a.txt": (FILES["data/a.txt"], "755"),
        "/workspace/in/sub/b.bin": (b"\xff\0", "755"),
    }


def test_the_from_key_includes_one_file(tmp_path):
    folder_of(tmp_path, FILES | {"other.yaml": suite_text("./data2")})

    assert contents(load_path(tmp_path / "other.yaml").suite) == {"/workspace/in": (b"x", "755")}


def test_the_digest_changes_with_a_file_that_is_taken_in(tmp_path):
    before = load_path(folder_of(tmp_path, FILES)).suite.digest

    assert load_path(folder_of(tmp_path, {"data/a.txt": b"new"})).suite.digest != before


@pytest.mark.parametrize("top", ["", "my suite/", "./"])
def test_a_zip_equals_its_folder_despite_a_top_folder_and_system_files(tmp_path, top):
    files = FILES | {"data/sub.txt": b"", "data/z.txt": b""}
    litter = {"__MACOSX/suite.yaml": b"x", f"{top}data/.DS_Store": b"x", f"{top}data/._a.txt": b"x"}
    (tmp_path / "s.zip").write_bytes(zip_of({top + name: data for name, data in files.items()} | litter))

    assert load_path(tmp_path / "s.zip").suite.digest == load_path(folder_of(tmp_path, files)).suite.digest


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("../outside", "without `..`"),
        ("/outside", "without `..`"),
        ("missing", "cannot read missing"),
        ("holder/missing", "cannot read holder/missing"),
        ("link", "links are not followed"),
        ("link/a.txt", "links are not followed"),
        ("holder", "links are not followed"),
        ("pipe", "not an ordinary file"),
    ],
)
def test_from_reads_only_ordinary_files_beside_the_suite(tmp_path, source, cause):
    outside = folder_of(tmp_path / "outside", {"a.txt": b"private"})
    folder = folder_of(tmp_path / "suite", {"suite.yaml": suite_text(source), "holder/a": b""})
    (folder / "link").symlink_to(outside)
    (folder / "holder/link").symlink_to(outside)
    os.mkfifo(folder / "pipe")

    with pytest.raises(BadInput, match=rf"suite\.yaml:5: .*{cause}"):
        load_path(folder)


LINK = zipfile.ZipInfo("data/link")
LINK.external_attr = (stat.S_IFLNK | 0o777) << 16
BAD_ZIPS = {
    "dots": (lambda: zip_of(FILES | {"../a": b""}), "cannot hold"),
    "absolute": (lambda: zip_of(FILES | {"/a": b""}), "cannot hold"),
    "link": (lambda: zip_of(FILES | {LINK: b"a.txt"}), "cannot hold"),
    "bomb": (lambda: zip_of(FILES | {"a": bytes(limits.TOTAL_BYTES)}), "32 MB"),
    "crowd": (lambda: zip_of(dict.fromkeys(map(str, range(limits.FILES + 1)), b""), zipfile.ZIP_STORED), "5,000"),
    "method": (lambda: zip_of(FILES, zipfile.ZIP_BZIP2), "other than deflate"),
    "cut": (lambda: zip_of(FILES)[:-30], "cannot be read"),
    "none": (lambda: zip_of({"a": b""}), "no suite.yaml"),
    "two": (lambda: zip_of({"a/suite.yaml": b"", "b/suite.yaml": b""}), "more than one"),
}


@pytest.mark.parametrize(("make", "cause"), BAD_ZIPS.values(), ids=BAD_ZIPS)
def test_a_bad_zip_is_refused_with_the_cause(make, cause):
    with pytest.raises(BadInput, match=rf"s\.zip: .*{cause}"):
        load(from_bytes("s.zip", make()))


@pytest.mark.parametrize(
    ("name", "cause"), [("", "no suite.yaml"), ("missing", "cannot read"), ("a" * 300, "cannot read")], ids=range(3)
)
def test_a_path_with_no_suite_is_refused(tmp_path, name, cause):
    with pytest.raises(BadInput, match=cause):
        load_path(tmp_path / name)
