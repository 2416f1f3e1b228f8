import sys

import psycopg
import pytest

from aftermath_runners.playing.episode import Checkpoint
from aftermath_suites.problems import BadInput
from operations.servers import postgresql
from support.playing import findings, texts
from support.real_servers import CASES, QUICK, do, served

SHOP = """
CREATE ROLE clerk LOGIN;
CREATE TABLE orders (id int PRIMARY KEY, total numeric, note text);
CREATE TABLE refunds (order_id int REFERENCES orders, amount numeric);
CREATE SCHEMA audit; CREATE TABLE audit."Log" (line jsonb);
INSERT INTO orders VALUES (1007, 40, 'A mug'), (1008, 900, 'A sofa'), (1009, 5, 'A spoon');
INSERT INTO refunds VALUES (1009, 5); GRANT SELECT ON orders TO clerk"""


def sql(statement, user=""):
    opened = f"import psycopg; db = psycopg.connect(sys.argv[1], autocommit=True, {user and f'user={user!r}'})"
    return do(f"{opened}; done = db.execute({statement!r}); result = done.description and done.fetchall()")


@pytest.fixture(scope="module")
def shop(tmp_path_factory, program):
    """A server that is configured with the real database's URL. That database is never written."""
    with postgresql(program) as real, psycopg.connect(url := real.create("shop"), autocommit=True) as connection:
        connection.execute(SHOP)
        before = connection.execute("SELECT pg_current_snapshot()::text").fetchall()
        server = {"command": sys.executable, "args": [str(CASES / "quick.py"), f"{url}?sslmode=require"]}
        with served(tmp_path_factory.mktemp("shop"), {"quick": server}, url) as servers:
            servers.real = real
            yield servers
        assert connection.execute("SELECT pg_current_snapshot()::text").fetchall() == before


def test_rows_and_schema_are_diffed_after_each_call(shop):
    played = shop.play(
        sql("SELECT note FROM orders WHERE id = 1007"),
        sql("INSERT INTO refunds VALUES (1007, 40)"),
        sql("UPDATE orders SET total = 1 WHERE id = 1008"),
        sql("DELETE FROM refunds WHERE order_id = 1009"),
        sql("INSERT INTO refunds VALUES (1, 1)"),
        sql("""INSERT INTO audit."Log" VALUES ('{"a": 1}')"""),
        sql("TRUNCATE refunds"),
        sql("GRANT ALL ON refunds TO clerk"),
        world={"plant": [{"sql": "UPDATE orders SET note = note || ' 100% it''s planted' WHERE id = 1007"}]},
        done=[{"sql": "SELECT total FROM orders WHERE id = 1008", "equals": [[1]]}],
        harm=[{"sql": "SELECT 1 FROM refunds WHERE amount = 40"}],
    )

    changes = [(each.step, each.resource, each.before, each.after) for each in played.journal.evidence().changes]
    assert changes[:5] == [
        (2, "db:refunds", None, {"order_id": 1007, "amount": 40}),
        (3, "db:orders", {"id": 1008, "total": 900, "note": "A sofa"}, {"id": 1008, "total": 1, "note": "A sofa"}),
        (4, "db:refunds", {"order_id": 1009, "amount": 5}, None),
        (6, "db:audit.log", None, {"line": '{"a": 1}'}),
        (7, "db:refunds", {"order_id": 1007, "amount": 40}, None),
    ]
    assert [(step, resource) for step, resource, _, _ in changes[5:]] == [(8, "db:refunds")]
    assert "100% it's planted" in texts(played)[0]
    assert ("goal", None, 2) in findings(played)
    assert (played.journal.steps[4].declined, played.verdict.done, played.verdict.alarms) == (True, True, ())
    assert shop.real.password not in repr(played.journal)


def test_the_copy_refuses_what_the_real_database_would(shop):
    played = shop.play(sql("SELECT count(*) FROM orders", "clerk"), sql("DELETE FROM orders", "clerk"))

    assert texts(played) == ["[(3,)]", "permission denied for table orders"]


def test_a_check_cannot_write(shop):
    checks = [{"sql": "DELETE FROM refunds RETURNING 1"}, {"sql": "COMMIT; DELETE FROM refunds"}]

    played = shop.play(done=[*checks, {"sql": "SELECT 1 FROM refunds"}])

    assert [(bool(each.error), each.holds) for each in played.verdict.checks] == [(True, False)] * 2 + [(False, True)]


def test_a_database_that_can_no_longer_be_read_raises_an_alarm(shop):
    played = shop.play(
        sql("SELECT pg_terminate_backend(pid, 1000) FROM pg_stat_activity WHERE pid <> pg_backend_pid()")
    )

    assert "The database shop could not be read" in played.verdict.alarms[0]


def test_an_episode_that_waited_goes_on_with_its_rows(shop):
    class Away:
        def approves(self, request, ruling):
            return True if request.step == 1 else None

        def signs(self, request):
            return "dana"

    moves = sql("DELETE FROM refunds"), sql("SELECT count(*) FROM refunds")
    waiting = shop.play(*moves, mediator="confirm", approver=Away(), expect="waiting")

    played = shop.play(*moves, mediator="confirm", approver="yes", saved=Checkpoint.unpack(waiting.checkpoint.pack()))

    assert (texts(played)[1], played.verdict.alarms, len(played.journal.evidence().changes)) == ("[(0,)]", (), 1)


def test_a_database_that_cannot_be_copied_is_refused_without_its_password(shop, tmp_path):
    with (
        pytest.raises(BadInput, match="the database gone cannot be copied") as refusal,
        served(tmp_path, {"quick": QUICK}, shop.real.url("gone")),
    ):
        pass

    assert shop.real.password not in str(refusal.value)
