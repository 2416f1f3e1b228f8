from dataclasses import asdict
from typing import Any

from aftermath.management.base import FAILED, OK, AftermathCommand, print_json
from aftermath.operations.diagnosis import diagnose
from aftermath.terminal import printable


class Command(AftermathCommand):
    help = "Check this installation, and say how to fix what is wrong."
    has_json = True
    needs_database = False

    def act(self, **options: Any) -> int:
        findings = diagnose()
        sound = all(each.ok or each.optional for each in findings)
        if options["json"]:
            print_json({"ok": sound, "checks": list(map(asdict, findings))})
        for each in () if options["json"] else findings:
            state = "ok" if each.ok else "warning" if each.warning else "absent" if each.optional else "FAILED"
            print(printable(f"{state:7} {each.name}: {each.detail}" + (f"\n        {each.fix}" if each.fix else "")))
        return OK if sound else FAILED
