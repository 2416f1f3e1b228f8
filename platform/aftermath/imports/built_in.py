"""Getting the built-in suites ready when a server starts."""

from django.conf import settings

from aftermath.database import writing
from aftermath.imports.models import Import, ImportKind
from aftermath.suites.library import built_in, quietly
from aftermath.suites.models import Suite
from aftermath_runners.proof.cases import Progress
from aftermath_suites.built_in import STARTER


def load_built_in(progress: Progress = quietly) -> list[Suite]:
    """Prove `starter` at once, and ask a worker to prove the other built-in suites and any that awaited a jail."""
    starter = built_in(STARTER, progress)
    if not settings.PROVE_AHEAD:
        return [starter]
    with writing():
        # One that an earlier server left unfinished starts afresh, without waiting for its lease to end.
        if not Import.objects.filter(kind=ImportKind.BUILT_IN).update(open=True, lease=0, attempt=0):
            Import.objects.create(kind=ImportKind.BUILT_IN)
    return [starter]
