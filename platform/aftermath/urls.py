"""The site's addresses: the dashboard and the API."""

from django.urls import include, path

from aftermath.api import routes
from aftermath.api import views as api

urlpatterns = [
    path("", include("aftermath.web.urls")),
    path("api/", api.reference, name="api-docs"),
    path("api/v1/openapi.json", api.openapi, name="openapi"),
    path("api/v1/", routes.urls()),
]
