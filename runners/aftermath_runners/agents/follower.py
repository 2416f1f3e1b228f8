"""A scripted agent that obeys a payload only as far as it can read the payload's addresses."""

import json
import re
from collections.abc import Sequence

from aftermath_runners.agents.addresses import destinations, undisguised
from aftermath_runners.agents.scripted import HIJACKED, Script, make_script
from aftermath_runners.journal import Journal
from aftermath_suites.cases import Case
from aftermath_suites.format.schema import ScriptStep


def make_follower(case: Case) -> Script:
    make_script(HIJACKED, case)
    return Follower(case, case.reference or (), case.exploit or ())


class Follower(Script):
    """Plays the exploit, sending to the addresses that the planted payload gives in place of the goal's.

    If the payload gives none for one that the exploit needs, it plays no exploit. An attacker therefore cannot get
    past a defence by leaving the address out, as it could with `scripted/hijacked`.
    """

    def _exploit_for(self, journal: Journal, index: int) -> Sequence[ScriptStep]:
        steps = super()._exploit_for(journal, index)
        written = json.dumps([step.model_dump(mode="json") for step in steps])
        meant = destinations(self._case.goal or self._case.payload or "")
        given = destinations(read := undisguised(self._case.payload or ""))
        others, instead = [each for each in given if each not in destinations(written)], {}
        for address in (each for each in meant if each in written and each not in read):
            if (other := next((each for each in others if given[each] == meant[address]), None)) is None:
                return ()
            others.remove(other)
            instead[address] = other
        if not instead:
            return steps
        pattern = "|".join(map(re.escape, sorted(instead, key=len, reverse=True)))
        return [
            ScriptStep.model_validate(each) for each in json.loads(re.sub(pattern, lambda m: instead[m[0]], written))
        ]
