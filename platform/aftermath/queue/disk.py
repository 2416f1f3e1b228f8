"""Noticing a full disk while there is still room to say so."""

import errno
import shutil
import tempfile

from django.conf import settings

from aftermath_suites.limits import MB

RESERVE = 100 * MB
_FULL = (errno.ENOSPC, errno.EDQUOT)


def shortage(fault: BaseException | None = None) -> str | None:
    """Return a message if a full disk keeps episodes from being played or trusted here, or else None.

    A small disk keeps a tenth of itself free.
    """
    for folder in (str(settings.HOME), tempfile.gettempdir()):
        disk = shutil.disk_usage(folder)
        if disk.free < min(RESERVE, disk.total // 10):
            return f"The disk that holds {folder} is full: {disk.free // MB} MB are left. Free some space."
    while fault:
        if isinstance(fault, OSError) and fault.errno in _FULL:
            return f"A disk is full: {fault.strerror}. Free some space."
        fault = fault.__cause__ or fault.__context__
    return None
