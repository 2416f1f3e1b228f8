import threading

from aftermath_runners import baton


def beside(work):
    thread = threading.Thread(target=baton.holding()(work), daemon=True)
    thread.start()
    return thread


def test_a_thread_computes_only_once_the_holder_waits(monkeypatch):
    monkeypatch.setattr(baton, "_LONGEST_HOLD", 600)
    order = []

    with baton.holding():
        other = beside(lambda: order.append("other"))
        other.join(0.1)
        order.append("holder")
        with baton.waiting():
            other.join(60)

    assert order == ["holder", "other"]


def test_a_wait_that_nobody_marked_holds_no_other_thread_up():
    done = threading.Event()

    with baton.holding():
        beside(done.set)

        assert done.wait(60)
