"""Take a kernel and a static busybox from Debian's packages, which are downloaded and unpacked, and never installed."""

import lzma
import re
import subprocess
import tarfile
import tempfile
from pathlib import Path

from aftermath_runners.jail.interface import JailFailed

# In the order in which they load. One that the package lacks is built into its kernel.
_MODULES = (
    *("virtio_ring", "virtio", "virtio_pci_modern_dev", "virtio_pci_legacy_dev", "virtio_pci", "virtio_console"),
    *("failover", "net_failover", "virtio_net", "netfs", "fscache", "9pnet", "9pnet_virtio", "9p"),
)


def busybox(folder: Path) -> Path:
    """Return the path of busybox, which is fetched into the folder if it is not there."""
    if not (kept := folder / "busybox").exists():
        _unpack("busybox-static", r".*/bin/(busybox)", kept)
    return kept / "busybox"


def kernel(folder: Path) -> tuple[Path, list[Path]]:
    """Return the paths of the kernel and its modules, which are fetched into the folder if they are not there."""
    if not (kept := folder / "kernel").exists():
        if not (package := re.search(r": (linux-image-\S+)", _run("apt-cache", "depends", "linux-image-amd64"))):
            raise JailFailed("apt knows no linux-image-amd64; run `apt-get update`, or name a kernel with --kernel")
        _unpack(package[1], rf".*/(vmlinuz|{'|'.join(_MODULES)})(?:-\d[^/]*|\.ko|\.ko\.xz)", kept)
    return kept / "vmlinuz", [kept / name for name in _MODULES if (kept / name).exists()]


def _unpacked(kernel: bytes) -> bytes:
    """Return the program inside a kernel that is compressed with xz, which would take most of an emulated boot."""
    # The x86 boot protocol gives the number of setup sectors, and the payload's offset from their end.
    payload = kernel[(kernel[0x1F1] + 1) * 512 + int.from_bytes(kernel[0x248:0x24C], "little") :]
    return lzma.LZMADecompressor().decompress(payload) if payload.startswith(b"\xfd7zXZ") else kernel


def _run(*argv: str, folder: str | None = None) -> str:
    try:
        return subprocess.run(argv, cwd=folder, capture_output=True, text=True, check=True).stdout
    except FileNotFoundError:
        raise JailFailed(f"{argv[0]} is not installed, and the guest is made from Debian's packages") from None
    except subprocess.CalledProcessError as error:
        raise JailFailed(f"`{' '.join(argv)}` failed, so try `apt-get update`: {error.stderr.strip()}") from None


def _unpack(package: str, wanted: str, to: Path) -> None:
    """Make a folder of the package's files whose paths match `wanted`, each named by the pattern's group."""
    with tempfile.TemporaryDirectory(dir=to.parent) as draft:
        _run("apt-get", "download", package, folder=draft)
        (files := Path(draft, "files")).mkdir()
        argv = "dpkg-deb", "--fsys-tarfile", str(next(Path(draft).glob("*.deb")))
        with subprocess.Popen(argv, stdout=subprocess.PIPE) as deb, tarfile.open(mode="r|", fileobj=deb.stdout) as tar:
            for member in tar:
                if (
                    (name := re.fullmatch(wanted, member.name))
                    and member.isfile()
                    and (file := tar.extractfile(member))
                ):
                    data = _unpacked(file.read()) if name[1] == "vmlinuz" else file.read()
                    (files / name[1]).write_bytes(lzma.decompress(data) if member.name.endswith(".xz") else data)
        files.rename(to)
