import os
import re
import subprocess
import sys
from datetime import timedelta

import pytest
from django.test import Client

from aftermath.accounts import links
from aftermath.accounts.models import Token, User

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


def test_an_admin_cannot_lock_themselves_out(admin):
    assert admin.post(f"/settings/people/{admin.user.pk}/access/", {"role": "viewer"}).status_code == 400


def test_a_token_is_shown_once_and_only_its_owner_can_revoke_it(as_role):
    owner, other = as_role("viewer"), as_role("admin")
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
