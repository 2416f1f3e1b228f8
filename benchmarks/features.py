"""Time every feature through the command line, the API and the pages, at a usual size and at ten times that.

Each is also timed at its least size. That floor is subtracted, so that start-up cannot hide a quadratic.
It exits with 1 if a step grows faster than its input, or misses a target. `harness/feature_table.py` lists the steps.
"""

import argparse
import gc
import multiprocessing
import os
import shutil
import sys
import tempfile
from pathlib import Path

import django
from harness.growth import TIMES, Timing
from harness.measuring import environment


def set_up(scratch: Path) -> Path:
    """Start Django on a home within `scratch`, and return a copy of that home as it is when new."""
    variables = environment(scratch) | {"DJANGO_SETTINGS_MODULE": "aftermath.settings", "OPENBLAS_NUM_THREADS": "1"}
    os.environ.clear()
    os.environ.update(variables, XDG_STATE_HOME=str(scratch / "work"))
    django.setup()
    from django.db import connection
    from django.urls import resolve

    from aftermath.database import migrate

    migrate()
    connection.close()
    resolve("/")  # Loads every view.
    gc.freeze()  # As every command does, once it has loaded.
    return shutil.copytree(scratch / "home", scratch / "new")


def take(name: str, size: int, new_home: Path) -> list:
    from harness import steps
    from harness.feature_table import FEATURES

    return steps.take(FEATURES[name].steps, size, new_home)


def take_apart(name: str, size: int, new_home: Path) -> list:
    with multiprocessing.get_context("fork").Pool(1) as pool:
        return pool.apply(take, (name, size, new_home))


def main(scratch: Path) -> int:
    new_home = set_up(scratch)
    from harness.feature_table import FEATURES

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=FEATURES, default=FEATURES, metavar="NAME", help="%(choices)s")
    parser.add_argument("--tiny", action="store_true", help="only check that each step works, at its least size")
    options, missed = parser.parse_args(), []
    for name in options.only:
        feature = FEATURES[name]
        if options.tiny:
            print(f"{name}: {sum(each.seconds for each in take_apart(name, feature.least, new_home)):.1f} s")
            continue
        sizes = feature.least, feature.usual, TIMES * feature.usual
        print(f"\n{name}: CPU seconds for {', '.join(f'{each:,}' for each in sizes)} {feature.unit}; and the ratio")
        taken = zip(feature.timed, *(take_apart(name, size, new_home) for size in sizes), strict=True)
        for step, floor, usual, large in taken:
            timing = Timing(
                [each**2 for each in sizes] if step.squared else sizes, floor.seconds, usual.seconds, large.seconds
            )
            faults = list(timing.faults(step.seconds, step.flat))
            faults += [f"{large.megabytes:.0f} MB"] if step.megabytes and large.megabytes > step.megabytes else []
            missed += [f"{name}: {step.text}: {each}" for each in faults]
            print(f"{timing}  {step.text[:80]}", *(f"MISSED: {each}" for each in faults), flush=True)
    print(*(f"\nMISSED {each}" for each in missed), sep="")
    return bool(missed)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="aftermath-benchmark-") as folder:
        sys.exit(main(Path(folder)))
