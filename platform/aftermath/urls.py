from django.contrib.auth.views import LoginView, LogoutView
from django.urls import include, path

from aftermath.accounts import views as accounts
from aftermath.api import routes
from aftermath.api import views as api
from aftermath.approvals import views as approvals
from aftermath.endpoints import views as endpoints
from aftermath.results import views as results
from aftermath.runs import episode_views as episodes
from aftermath.runs import views as runs

urlpatterns = [
    path("", results.leaderboard, name="home"),
    path("", include("aftermath.operations.urls")),
    path("compare/", results.compare, name="compare"),
    path("compare/<int:first_id>/<int:second_id>/", results.side_by_side, name="side-by-side"),
    path("public/<slug:key>/", results.published, name="published"),
    path("runs/", runs.run_list, name="runs"),
    path("runs/new/", runs.new_run, name="new-run"),
    path("runs/new/preview/", runs.run_preview, name="run-preview"),
    path("runs/<int:run_id>/", runs.run_detail, name="run"),
    path("runs/<int:run_id>/progress/", runs.run_progress, name="run-progress"),
    path("runs/<int:run_id>/export/<slug:form>/", runs.run_export, name="run-export"),
    path("runs/<int:run_id>/<slug:action>/", runs.run_action, name="run-action"),
    path("inbox/", approvals.inbox, name="inbox"),
    path("inbox/<int:question_id>/", approvals.question_detail, name="question"),
    path("inbox/<int:question_id>/answer/", approvals.answer_question, name="answer"),
    path("episodes/", episodes.episode_list, name="episodes"),
    path("episodes/<int:episode_id>/", episodes.episode_detail, name="episode"),
    path("episodes/<int:episode_id>/requests/", episodes.episode_requests, name="episode-requests"),
    path("episodes/<int:episode_id>/download/", episodes.episode_download, name="episode-download"),
    path("", include("aftermath.suites.urls")),
    path("settings/models/", endpoints.endpoint_list, name="endpoints"),
    path("settings/models/new/", endpoints.edit_endpoint, name="new-endpoint"),
    path("settings/models/<int:endpoint_id>/", endpoints.edit_endpoint, name="endpoint"),
    path("settings/models/<int:endpoint_id>/test/", endpoints.test_endpoint, name="test-endpoint"),
    path("settings/models/<int:endpoint_id>/delete/", endpoints.delete_endpoint, name="delete-endpoint"),
    path("settings/limits/", results.limits, name="limits"),
    path("settings/publishing/", results.publications, name="publications"),
    path("settings/publishing/<int:publication_id>/withdraw/", results.withdraw, name="withdraw"),
    path("settings/people/", accounts.people, name="people"),
    path("settings/people/<int:user_id>/access/", accounts.set_access, name="set-access"),
    path("settings/people/<int:user_id>/link/", accounts.new_link, name="new-link"),
    path("account/", accounts.account, name="account"),
    path("account/tokens/", accounts.new_token, name="new-token"),
    path("account/tokens/<int:token_id>/revoke/", accounts.revoke_token, name="revoke-token"),
    path("api/", api.reference, name="api-docs"),
    path("api/v1/openapi.json", api.openapi, name="openapi"),
    path("api/v1/", routes.urls()),
    path("sign-in/", LoginView.as_view(template_name="accounts/sign_in.html"), name="sign-in"),
    path("sign-in/<str:token>/", accounts.sign_in_by_link, name="sign-in-link"),
    path("sign-out/", LogoutView.as_view(), name="sign-out"),
]
