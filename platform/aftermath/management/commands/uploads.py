from argparse import ArgumentParser
from typing import Any

from aftermath.imports import submitting
from aftermath.imports.reports import upload_json
from aftermath.management.base import OK, AftermathCommand, print_json
from aftermath.operations.deleting import discard
from aftermath.terminal import printable
from aftermath_suites.problems import BadInput


class Command(AftermathCommand):
    help = "List everybody's latest uploads to the dashboard and the API, or discard a refused one."
    has_json = True

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--discard", type=int, metavar="ID", help="remove this refused upload for good")

    def act(self, **options: Any) -> int:
        uploads, key = submitting.uploads_of(None), options["discard"]
        if key is not None and not (0 < key < 2**31 and discard(uploads.filter(pk=key))):
            raise BadInput(f"there is no refused upload {key}")
        latest = [upload_json(each, brief=True) for each in uploads[: submitting.MOST_LISTED]]
        if options["json"]:
            print_json(latest)
        elif key is not None:
            print(f"Discarded upload {key}.")
        else:
            lines = [f"{each['id']}  {each['state']}  {each['name']}  {each['outcome']}" for each in latest]
            print(printable("\n".join(lines)) or "Nothing has been uploaded.")
        return OK
