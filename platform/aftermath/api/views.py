"""Views that describe the API, for a person and for a program."""

from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_GET

from aftermath.accounts.access import is_signed_in_or_has_token
from aftermath.api.examples import body_shape, example
from aftermath.api.routes import api


@login_not_required
@require_GET
def openapi(request: HttpRequest) -> HttpResponse:
    if is_signed_in_or_has_token(request):
        return JsonResponse(api.get_openapi_schema())
    return JsonResponse({"problems": [{"message": "sign in, or send a token"}]}, status=401)


@require_GET
def reference(request: HttpRequest) -> HttpResponse:
    schema = api.get_openapi_schema()
    site, shapes = request.build_absolute_uri("/").rstrip("/"), schema["components"]["schemas"]
    operations = []
    for path, methods in schema["paths"].items():
        for method, each in methods.items():
            shape = body_shape(each, shapes)
            operations.append((method.upper(), path, each, shape, example(site, method.upper(), path, each, shape)))
    return render(request, "api.html", {"operations": operations, "shapes": sorted(shapes.items())})
