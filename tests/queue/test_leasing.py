import time

import pytest

from aftermath import leasing
from aftermath.imports.background import MOST_ATTEMPTS, carry_out
from aftermath.imports.models import Import

pytestmark = pytest.mark.django_db


@pytest.fixture
def row():
    return Import.objects.create()


def test_of_two_workers_that_read_a_free_row_only_one_takes_it(row):
    rival = Import.objects.get()

    assert (leasing.take(row, 60), leasing.take(rival, 60)) == (True, False)
    assert (Import.objects.get().attempt, rival.attempt) == (1, 0)


def test_a_worker_that_was_overtaken_can_neither_renew_nor_release(row):
    leasing.take(row, -1)
    assert leasing.take(Import.objects.get(), 60, stage="second")

    assert (leasing.renew(row, 60, stage="first"), leasing.release(row)) == (False, False)
    assert Import.objects.get(lease__gt=time.time()).stage == "second"


@pytest.mark.parametrize("state", [{"open": False}, {"lease": 2**40}], ids=["closed", "held"])
def test_an_import_that_is_closed_or_held_is_left_alone(state):
    carry_out(Import.objects.create(**state).pk)

    assert Import.objects.values_list("attempt", "outcome").get() == (0, "")


def test_an_import_that_keeps_killing_its_worker_is_given_up():
    carry_out(Import.objects.create(attempt=MOST_ATTEMPTS, lease=1).pk)

    assert Import.objects.get(open=False).problems == ["its worker died 3 times"]


def test_an_import_of_a_kind_that_the_worker_does_not_know_is_refused(db):
    carry_out(Import.objects.create(kind="later").pk)

    assert "knows no import of the kind 'later'" in Import.objects.get(open=False).problems[0]
