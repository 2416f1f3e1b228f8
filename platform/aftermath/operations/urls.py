from django.urls import path

from aftermath.operations import views

urlpatterns = [
    path("healthz", views.healthz, name="healthz"),
]
