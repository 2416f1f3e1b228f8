from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from aftermath import sql
from aftermath.database import pooled, writing
from aftermath.runs.models import Worker


def write_in_a_new_thread(name):
    def write():
        with pooled(), writing():
            Worker.objects.create(name=name, queue="own", seen=0)
            return connection.connection

    with ThreadPoolExecutor() as thread:
        return thread.submit(write).result()


@pytest.mark.django_db(transaction=True)
def test_a_new_thread_writes_through_the_connection_that_another_gave_back():
    first, second = write_in_a_new_thread("first"), write_in_a_new_thread("second")

    assert sql.count(Worker) == 2
    assert first is second or connection.vendor == "postgresql"
