from aftermath.imports.background import carry_out
from aftermath.imports.models import Import
from aftermath.imports.submitting import submit
from aftermath_suites.built_in import template

ROUTES = {
    "suites/": "GET viewer",
    "suites/upload/": "GET member, POST member",
    "suites/guide/": "GET viewer",
    "suites/uploads/": "GET member",
    "suites/uploads/discard/": "POST member",
    "suites/schema.json": "GET stranger",
    "suites/pack-schema.json": "GET stranger",
    "suites/<suite_id>/": "GET viewer",
    "suites/<suite_id>/download/": "GET viewer",
    "suites/<suite_id>/<section>/": "GET viewer",
    "suites/<suite_id>/sabotage/start/": "POST member",
    "imports/logs/": "POST member",
    "imports/agentdojo/": "POST member",
    "imports/<import_id>/": "GET viewer",
    "imports/<import_id>/answer/": "POST member",
    "imports/<import_id>/fix/": "POST member",
    "imports/<import_id>/episodes/<number>/": "GET viewer",
    "api/v1/suites": "GET viewer, POST member",
    "api/v1/suites/<suite_id>": "GET viewer",
    "api/v1/suites/<suite_id>/download": "GET viewer",
    "api/v1/suites/<suite_id>/differences/<earlier_id>": "GET viewer",
    "api/v1/suites/<suite_id>/sabotage": "POST member",
    "api/v1/replays": "POST member",
    "api/v1/replays/<replay_id>": "GET viewer",
    "api/v1/template": "GET viewer",
    "api/v1/uploads": "GET viewer, POST member",
    "api/v1/uploads/<upload_id>": "GET viewer, DELETE member",
}


def values(run, owner):
    failing = template().replace("contains: Thursday", "contains: Friday")
    upload, discarded = (submit("suite.yaml", {"suite.yaml": failing.encode()}, owner) for _ in range(2))
    carry_out(upload.pk)
    return {
        "import_id": upload.pk,
        "upload_id": discarded.pk,
        "replay_id": Import.objects.create(open=False, created_by=owner).pk,
        "number": 1,
        "section": "world",
        "earlier_id": run.suites.first().pk,
    }
