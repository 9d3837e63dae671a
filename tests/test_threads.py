import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from spkver.threads import ordered_map


def blas_threads(_=None):
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.mark.parametrize("threads", "12")
def test_blas_has_one_thread_inside_a_map_and_the_callers_after_it(threads, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", threads)
    with threadpool_limits(2):
        before = blas_threads()
        assert list(ordered_map(blas_threads, range(9))) == [{1}] * 9
        assert blas_threads() == before
