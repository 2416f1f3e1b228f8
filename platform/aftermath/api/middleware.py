"""Answer in JSON where Django or the router refuses a request before any route of the API sees it."""

from collections.abc import Callable

from django.http import HttpRequest, HttpResponse, JsonResponse

from aftermath_suites.problems import Problem


def refuse_in_json(answer: Callable[[HttpRequest], HttpResponse]) -> Callable[[HttpRequest], HttpResponse]:
    def answered(request: HttpRequest) -> HttpResponse:
        response = answer(request)
        is_for_api = request.path.startswith("/api/") and request.path != "/api/"
        if not is_for_api or response.status_code < 400 or "json" in response.get("Content-Type", ""):
            return response
        causes = {
            404: f"there is no route {request.path}; the routes are listed at /api/",
            405: f"{request.path} takes {response.get('Allow')}, and not {request.method}",
        }
        on_page = (getattr(response, "context_data", None) or {}).get("exception")
        problem = Problem(causes.get(response.status_code, on_page or response.reason_phrase.lower()))
        allowed = {"Allow": response["Allow"]} if "Allow" in response else None
        body = {"problems": [problem.as_json() | {"field": None}]}
        return JsonResponse(body, status=response.status_code, headers=allowed)

    return answered
