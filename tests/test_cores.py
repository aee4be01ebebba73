import threading
from functools import partial

import pytest

from earlyrisk.models.cores import results_of


def test_results_keep_their_order_though_a_later_job_ends_first():
    third_is_done = threading.Event()

    def job(number):
        if number == 1:
            third_is_done.wait(1)
        if number == 2:
            third_is_done.set()
        return number

    assert list(results_of(partial(job, number) for number in range(20))) == list(range(20))


@pytest.mark.parametrize(("is_waiting", "most_ahead"), [(True, 0), (False, 4)])
def test_few_jobs_are_taken_ahead_and_none_from_a_live_feed(is_waiting, most_ahead):
    taken = []
    jobs = (taken.append(number) or partial(int, number) for number in range(50))
    ahead = max(taken[-1] - result for result in results_of(jobs, lambda: is_waiting))
    assert (ahead == 0) == is_waiting
    assert ahead <= most_ahead


def test_a_job_s_error_reaches_the_caller():
    with pytest.raises(ValueError, match="three"):
        list(results_of(partial(int, text) for text in ["1", "2", "three", "4"]))
