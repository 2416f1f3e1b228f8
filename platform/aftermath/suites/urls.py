from django.urls import path

from aftermath.imports import views as imports
from aftermath.suites import views as suites

urlpatterns = [
    path("suites/", suites.suite_list, name="suites"),
    path("suites/upload/", suites.upload, name="upload"),
    path("suites/<int:suite_id>/", suites.suite_detail, name="suite"),
    path("imports/logs/", imports.upload_logs, name="upload-logs"),
    path("imports/agentdojo/", imports.add_agentdojo, name="add-agentdojo"),
    path("imports/<int:import_id>/", imports.import_detail, name="import"),
]
