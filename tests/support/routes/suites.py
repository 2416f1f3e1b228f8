from aftermath.imports.models import Import

ROUTES = {
    "suites/": "GET viewer",
    "suites/upload/": "GET member, POST member",
    "suites/<suite_id>/": "GET viewer",
    "imports/logs/": "POST member",
    "imports/agentdojo/": "POST member",
    "imports/<import_id>/": "GET viewer",
    "api/v1/suites": "GET viewer, POST member",
    "api/v1/suites/<suite_id>": "GET viewer",
}


def values(run):
    return {"import_id": Import.objects.create().pk}
