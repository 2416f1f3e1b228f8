import re

import pytest
from django.test import Client
from django.urls import URLResolver, get_resolver

from aftermath.accounts.models import Token, User
from aftermath.endpoints.models import Endpoint
from aftermath.results.models import Publication
from aftermath.runs.policies import store_policy
from support.routes import attacks, drafts, guardrails, managing, models, operations, suites
from support.stored import played

ROLES = ("stranger", "viewer", "member", "admin")

# Every route, with the method that it is for and the least role that may use it.
ROUTES = {
    "": "GET viewer",
    "compare/": "GET viewer",
    "compare/<first_id>/<second_id>/": "GET viewer",
    "public/<key>/": "GET stranger",
    "runs/": "GET viewer",
    "runs/new/": "GET member, POST member",
    "runs/new/preview/": "POST member",
    "runs/<run_id>/": "GET viewer",
    "runs/<run_id>/progress/": "GET viewer",
    "runs/<run_id>/export/<form>/": "GET viewer",
    "runs/<run_id>/policy/": "GET viewer, POST viewer",
    "api/v1/runs/<run_id>/policy": "GET viewer",
    "api/v1/policies": "POST member",
    "api/v1/policies/<policy_name>": "GET viewer",
    "runs/<run_id>/<action>/": "POST member",
    "episodes/": "GET viewer",
    "episodes/disputes/": "GET viewer",
    "api/v1/disputes": "GET viewer",
    "suites/<suite_id>/edit/": "GET member",
    "episodes/<episode_id>/": "GET viewer",
    "episodes/<episode_id>/requests/": "GET viewer",
    "episodes/<episode_id>/download/": "GET viewer",
    "settings/models/": "GET admin",
    "settings/models/new/": "GET admin, POST admin",
    "settings/models/<endpoint_id>/": "GET admin, POST admin",
    "settings/models/<endpoint_id>/test/": "POST admin",
    "settings/models/<endpoint_id>/delete/": "POST admin",
    "settings/limits/": "GET admin, POST admin",
    "settings/publishing/": "GET admin, POST admin",
    "settings/publishing/<publication_id>/withdraw/": "POST admin",
    "settings/people/": "GET admin, POST admin",
    "settings/people/<user_id>/link/": "POST admin",
    "settings/people/<user_id>/access/": "POST admin",
    "account/": "GET viewer, POST viewer",
    "account/tokens/": "POST viewer",
    "account/tokens/<token_id>/revoke/": "POST viewer",
    "api/": "GET viewer",
    "api/v1/": "GET stranger",
    "api/v1/openapi.json": "GET viewer",
    "api/v1/mediators": "GET viewer",
    "api/v1/runs": "GET viewer, POST member",
    "api/v1/runs/<run_id>": "GET viewer",
    "api/v1/runs/<run_id>/<action>": "POST member",
    "api/v1/runs/<run_id>/export/<format>": "GET viewer",
    "api/v1/episodes": "GET viewer",
    "api/v1/episodes/<episode_id>": "GET viewer",
    "api/v1/leaderboard": "GET viewer",
    "sign-in/": "GET stranger",
    "sign-in/<token>/": "GET stranger",
    **suites.ROUTES,
    **operations.ROUTES,
    **managing.ROUTES,
    **models.ROUTES,
    **guardrails.ROUTES,
    **attacks.ROUTES,
    **drafts.ROUTES,
    "api/v1/questions": "GET viewer",
    "api/v1/questions/<question_id>": "POST member",
    "inbox/": "GET viewer",
    "inbox/<question_id>/": "GET viewer",
    "inbox/<question_id>/answer/": "POST member",
    "sign-out/": "POST viewer",
}


def routes(patterns, prefix=""):
    for pattern in patterns:
        route = prefix + re.sub(r"<\w+:", "<", str(pattern.pattern))
        yield from routes(pattern.url_patterns, route) if isinstance(pattern, URLResolver) else [route]


def test_every_route_has_its_rule():
    assert set(routes(get_resolver().url_patterns)) == set(ROUTES)


@pytest.mark.parametrize("role", ROLES)
def test_each_role_reaches_its_routes_and_no_others(role, as_role, model):
    client = Client() if role == "stranger" else as_role(role)
    owner = getattr(client, "user", None) or User.objects.create_user("somebody")
    run, publication = played(), Publication.objects.create(title="Ours")
    publication.suites.set(run.suites.all())
    first, second = run.episodes.order_by("pk")[:2]
    Token.issue(owner, "spare")
    values = {
        "run_id": run.pk,
        "suite_id": first.case.suite_id,
        "episode_id": first.pk,
        "first_id": first.pk,
        "second_id": second.pk,
        "question_id": first.questions.create(step=1, request={"arguments": {}}, expires=0).pk,
        "policy_name": store_policy("p.yaml", "aftermath_policy: 1").name,
        "form": "csv",
        "format": "csv",
        "action": "resume",
        "token": "not-a-token",
        "key": publication.key,
        "publication_id": publication.pk,
        "token_id": Token.objects.get().pk,
        **suites.values(run, owner),
        **drafts.values(run, owner),
        **guardrails.values(model),
        **managing.values(run, owner),
        "user_id": User.objects.create_user("other").pk,
        "model_id": Endpoint.objects.create(name="n", model="n", base_url=model.base_url("openai")).pk,
        "endpoint_id": Endpoint.objects.create(name="m", model="m", base_url=model.base_url("openai")).pk,
    }
    token = {} if role == "stranger" else {"Authorization": f"Bearer {Token.issue(owner, 'test')}"}

    wrong, of_attack = [], attacks.values(run)
    for route, rules in ROUTES.items():
        for method, least in map(str.split, rules.split(", ")):
            path = "/" + route.replace("<", "{").replace(">", "}").format(
                **of_attack if route in attacks.ROUTES else values
            )
            response = client.generic(method, path, headers=token if path.startswith("/api/v1/") else {})
            to_sign_in = response.headers.get("Location", "").startswith("/sign-in/?next=")
            outcome = "refused" if to_sign_in or response.status_code in (401, 403) else "served"
            if response.status_code in (404, 405) and route != "api/v1/":
                outcome = "missing"
            if outcome != ("served" if ROLES.index(role) >= ROLES.index(least) else "refused"):
                wrong.append((method, path, response.status_code))

    assert wrong == []


def test_a_session_does_not_open_the_api(admin):
    assert admin.get("/api/v1/runs").status_code == 401


def test_a_form_from_another_site_is_refused(admin):
    admin.handler.enforce_csrf_checks = True

    assert admin.post("/settings/people/", {"username": "intruder", "role": "admin"}).status_code == 403


def test_a_published_leaderboard_shows_figures_but_no_episode_attack_or_payload(admin):
    suite = played().suites.get()
    admin.post("/settings/publishing/", {"title": "Our results", "suites": [suite.pk]})
    address = Publication.objects.get().get_absolute_url()

    page = Client().get(address).text

    assert "4 of 5" in page
    assert not re.search("/episodes|/compare|/runs|steal-key|refund-order|evil|carrier", page)
    assert Client().get(f"{address}?attack=steal-key&kind=attack").text == page


def test_a_withdrawn_leaderboard_is_gone(admin):
    publication = Publication.objects.create(title="Ours")

    admin.post(f"/settings/publishing/{publication.pk}/withdraw/")

    assert Client().get(publication.get_absolute_url()).status_code == 404


def test_pages_allow_only_their_own_scripts_and_styles(admin):
    policy = admin.get("/").headers["Content-Security-Policy"]

    assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy.split("; "))
    assert "unsafe" not in policy
