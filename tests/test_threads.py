import threading

import pytest

from fairtrial.core.threads import KeyedLock, for_each


def test_a_stop_iteration_from_the_work_is_an_error_and_not_the_end():
    with pytest.raises(StopIteration):
        for_each([1, 2], lambda _: next(iter(())), 1, lambda: None)


def test_items_that_wait_for_one_key_do_not_hold_back_the_rest():
    lock, last_began, done = KeyedLock(), threading.Event(), []

    def work(item):
        if item == "last":
            last_began.set()
        with lock.giving_way(item):
            assert last_began.wait(60)
        done.append(item)

    for_each(["same", "same", "same", "last"], work, 2, last_began.set)
    assert sorted(done) == ["last", "same", "same", "same"]
