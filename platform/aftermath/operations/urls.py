from django.urls import path

from aftermath.operations import views

urlpatterns = [
    path("healthz", views.healthz, name="healthz"),
    path("metrics", views.metrics, name="metrics"),
    path("settings/workers/", views.workers, name="workers"),
]
