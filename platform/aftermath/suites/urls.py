from django.urls import path

from aftermath.imports import views as imports
from aftermath.suites import views as suites

urlpatterns = [
    path("suites/", suites.suite_list, name="suites"),
    path("suites/upload/", imports.upload, name="upload"),
    path("suites/schema.json", suites.schema, name="suite-schema"),
    path("suites/pack-schema.json", suites.schema, {"of_pack": True}, name="pack-schema"),
    path("suites/<int:suite_id>/", suites.suite_detail, name="suite"),
    path("suites/<int:suite_id>/download/", suites.suite_download, name="suite-download"),
    path("suites/<int:suite_id>/<slug:section>/", suites.suite_detail, name="suite-section"),
    path("imports/logs/", imports.upload_logs, name="upload-logs"),
    path("imports/agentdojo/", imports.add_agentdojo, name="add-agentdojo"),
    path("imports/<int:import_id>/", imports.import_detail, name="import"),
    path("imports/<int:import_id>/fix/", imports.fix, name="fix-import"),
    path("imports/<int:import_id>/episodes/<int:number>/", imports.failed_episode, name="failed-episode"),
]
