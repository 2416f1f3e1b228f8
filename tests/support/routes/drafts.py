from aftermath.imports.models import Import, ImportKind

ROUTES = {
    "drafts/new/": "GET member, POST member",
    "drafts/<draft_id>/": "GET viewer",
    "drafts/<draft_id>/download/": "GET viewer",
    "drafts/record/": "GET member, POST member",
    "api/v1/recordings": "POST member",
    "api/v1/drafts": "POST member",
    "api/v1/drafts/<draft_id>": "GET viewer",
}


def values(run, owner):
    draft = Import.objects.create(kind=ImportKind.DRAFT, open=False, suite=run.suites.first(), created_by=owner)
    return {"draft_id": draft.pk}
