import os
import re
import subprocess
import sys
from datetime import timedelta

import pytest
from django.test import Client

from aftermath.accounts import links
from aftermath.accounts.models import Token, User
from aftermath.management.commands.user import Command
from aftermath_suites.problems import BadInput

pytestmark = pytest.mark.django_db
PASSWORD = "a long enough phrase"


def is_in(client):
    return client.get("/runs/").status_code == 200


def by_password(name, password):
    client = Client()
    client.last = client.post("/sign-in/", {"username": name, "password": password})
    return client


def by_link(path):
    client = Client()
    client.get(path)
    return client


def test_the_first_admin_has_no_password_and_signs_in_by_link():
    admin = links.first_admin()

    assert (admin.role, admin.has_usable_password()) == ("admin", False)
    assert is_in(by_link(links.sign_in_path(admin)))
    assert not is_in(by_password("admin", ""))


def test_an_altered_or_old_link_does_not_sign_in(monkeypatch):
    path = links.sign_in_path(links.first_admin())
    assert not is_in(by_link(path.replace(":", "x:", 1)))

    monkeypatch.setattr(links, "LIFETIME", timedelta(seconds=-1))

    assert not is_in(by_link(path))


def test_an_invited_person_sets_a_password_which_ends_their_link(admin):
    page = admin.post("/settings/people/", {"username": "new", "role": "member"}).text
    path = re.search(r"http://testserver(/sign-in/[^<]+)", page)[1]

    by_link(path).post("/account/", {"new_password1": PASSWORD, "new_password2": PASSWORD})

    assert is_in(by_password("new", PASSWORD))
    assert not is_in(by_link(path))


def test_changing_a_password_takes_the_old_one():
    User.objects.create_user("known", password=PASSWORD)

    by_password("known", PASSWORD).post("/account/", {"new_password1": PASSWORD * 2, "new_password2": PASSWORD * 2})

    assert User.objects.get().check_password(PASSWORD)


def test_five_wrong_passwords_lock_that_account_but_not_its_link_or_others():
    user = User.objects.create_user("known", password=PASSWORD)
    User.objects.create_user("other", password=PASSWORD)
    for _ in range(5):
        by_password("known", "wrong")

    locked = by_password("known", PASSWORD)

    assert (locked.last.status_code, is_in(locked)) == (429, False)
    assert is_in(by_link(links.sign_in_path(user)))
    assert is_in(by_password("other", PASSWORD))


def test_a_disabled_person_loses_their_session_link_and_tokens(admin, as_role):
    member = as_role("member")
    secret, path = Token.issue(member.user, "ci"), links.sign_in_path(member.user)

    admin.post(f"/settings/people/{member.user.pk}/access/", {"role": "disabled"})

    assert not is_in(member)
    assert not is_in(by_link(path))
    assert Token.holder(secret) is None


@pytest.mark.parametrize("by_an_earlier_release", [False, True])
def test_enabling_a_user_again_restores_no_session_link_or_token(admin, as_role, by_an_earlier_release):
    member = as_role("member")
    secret, path = Token.issue(member.user, "ci"), links.sign_in_path(member.user)
    access = f"/settings/people/{member.user.pk}/access/"
    if by_an_earlier_release:
        User.objects.filter(pk=member.user.pk).update(is_active=False)
    else:
        admin.post(access, {"role": "disabled"})

    admin.post(access, {"role": "member"})

    assert (is_in(member), is_in(by_link(path)), Token.holder(secret)) == (False, False, None)
    assert is_in(by_link(links.sign_in_path(User.objects.get(pk=member.user.pk))))


def test_a_change_of_role_keeps_sessions_and_tokens(admin, as_role):
    member = as_role("member")
    secret = Token.issue(member.user, "ci")

    admin.post(f"/settings/people/{member.user.pk}/access/", {"role": "viewer"})

    assert (is_in(member), Token.holder(secret)) == (True, member.user)


def test_a_link_works_once_and_only_the_latest_does():
    earlier, latest = (links.sign_in_path(links.first_admin()) for _ in range(2))

    assert [is_in(by_link(path)) for path in (earlier, latest, latest)] == [False, True, False]


def test_a_newcomer_is_asked_for_a_password_until_they_set_one(admin):
    client = Client()

    assert client.get(links.sign_in_path(User.objects.create_user("new"))).url == "/account/"
    assert "Set a password" in client.get("/runs/").text
    client.post("/account/", {"new_password1": PASSWORD, "new_password2": PASSWORD})
    assert "Set a password" not in client.get("/runs/").text


@pytest.mark.parametrize(("taken", "wanted"), [("mike", "Mike"), ("élodie", "ÉLODIE"), ("mike", "\uff2dike")])
def test_names_must_differ_in_more_than_case(admin, taken, wanted):
    User.objects.create_user(taken)

    assert "already exists" in admin.post("/settings/people/", {"username": wanted, "role": "admin"}).text
    with pytest.raises(BadInput, match="already exists"):
        Command().act(name=wanted, role="admin", token=True, revoke=False)
    assert User.objects.count() == 2


def test_an_admin_sees_and_revokes_the_token_of_another(admin, as_role):
    secret = Token.issue(as_role("member").user, "nightly")
    revoke = f"/account/tokens/{Token.objects.get().pk}/revoke/"

    assert revoke in admin.get("/settings/people/").text
    assert (admin.post(revoke).url, Token.holder(secret)) == ("/settings/people/", None)


def test_the_command_line_revokes_tokens_and_sessions(as_role):
    member = as_role("member")
    secret = Token.issue(member.user, "leaked")

    Command().act(name=member.user.username, role=None, token=False, revoke=True, port=1)

    assert (is_in(member), Token.holder(secret)) == (False, None)


def test_with_an_expired_session_a_part_of_a_page_sends_the_whole_page_to_sign_in():
    headers = {"HX-Request": "true", "HX-Current-URL": "http://testserver/runs/1/?margin=2"}

    response = Client().get("/runs/1/progress/", headers=headers)

    assert (response.headers["HX-Redirect"], response.text) == ("/sign-in/?next=/runs/1/%3Fmargin%3D2", "")


@pytest.mark.parametrize("page", ["/runs/", "/account/tokens/", "//elsewhere.test//elsewhere.test/", "http://[", ""])
def test_with_an_expired_session_a_form_says_so_and_comes_back_to_a_page(page):
    User.objects.create_user("known", password=PASSWORD)
    client = Client()

    asked = client.post("/runs/1/cancel/", headers={"Referer": page}, follow=True)
    back = client.post(asked.redirect_chain[-1][0], {"username": "known", "password": PASSWORD}, follow=True)

    assert "that was not done" in asked.text
    assert back.status_code == 200
    assert back.redirect_chain[0][0] == (page if page in ("/runs/", "/account/tokens/") else "/")


def test_signing_in_never_ends_on_an_address_that_only_takes_a_form(admin):
    assert admin.get("/imports/logs/", headers={"Referer": "http://testserver/sign-in/?next=/imports/logs/"}).url == "/"


def test_an_admin_cannot_lock_themselves_out(admin):
    assert admin.post(f"/settings/people/{admin.user.pk}/access/", {"role": "viewer"}).status_code == 400


def test_a_token_is_shown_once_and_another_member_cannot_revoke_it(as_role):
    owner, other = as_role("viewer"), as_role("member")
    secret = re.search(r"aft_[\w-]+", owner.post("/account/tokens/", {"name": "ci"}).text)[0]
    revoke = f"/account/tokens/{Token.objects.get().pk}/revoke/"

    assert secret not in owner.get("/account/").text + str(list(Token.objects.values()))
    assert (other.post(revoke).status_code, Token.holder(secret)) == (404, owner.user)
    assert (owner.post(revoke).status_code, Token.holder(secret)) == (302, None)


def test_behind_tls_the_deployment_check_is_clean_and_each_home_has_its_own_secret(tmp_path):
    for home in ("one", "two"):
        environment = os.environ | {"AFTERMATH_HOME": str(tmp_path / home), "AFTERMATH_URL": "https://aftermath.test"}
        command = [sys.executable, "-m", "aftermath", "check", "--deploy", "--fail-level", "WARNING"]

        assert subprocess.run(command, env=environment, capture_output=True).returncode == 0

    assert (tmp_path / "one/secret-key").read_text() != (tmp_path / "two/secret-key").read_text()
    assert (tmp_path / "one/secret-key").stat().st_mode & 0o077 == 0
