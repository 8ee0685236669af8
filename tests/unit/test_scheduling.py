"""The order in which launches start."""

import threading

import pytest

from rmaguard.system.scheduling import run_mixed


@pytest.mark.parametrize("threads", [1, 2, 6])
def test_outcomes_keep_the_order_of_their_items(threads):
    assert run_mixed(str, range(20), lambda item: item % 3 == 0, threads) == [*map(str, range(20))]


@pytest.mark.parametrize("is_heavy", [True, False])
def test_no_thread_idles_while_work_of_the_other_kind_waits(is_heavy):
    all_at_once = threading.Barrier(4, timeout=60)
    assert sorted(run_mixed(lambda _: all_at_once.wait(), range(4), lambda _: is_heavy, 4)) == [0, 1, 2, 3]


def test_light_work_starts_beside_the_heavy():
    both = threading.Barrier(2, timeout=60)
    run_mixed(lambda item: item in (0, 3) and both.wait(), range(4), lambda item: item < 3, 2)
    assert not both.broken


def test_nothing_starts_after_an_exception():
    started = []

    def job(item):
        started.append(item)
        return 1 / item

    with pytest.raises(ZeroDivisionError):
        run_mixed(job, [1, 0, 2], lambda _: False, 1)
    assert started == [1, 0]
