"""A run's seconds, and the progress that an algorithm reports itself."""

import time

import pytest

import pyspot as ps


class Together:
    """Makes its runs in one batch, and reports with each its share of the time."""

    def __call__(self, instance, budget, rng):
        return 0.0

    @staticmethod
    def run_many(runs):
        start = time.perf_counter()
        time.sleep(0.02)
        share = (time.perf_counter() - start) / len(runs)
        return [(place, ps.Outcome(share, responses={"company": len(runs)})) for place in range(len(runs))]


def test_the_runs_of_a_batch_share_its_seconds():
    start = time.perf_counter()
    frame = ps.run(ps.Design(lambda rng: 0.0, {"together": Together()}, instances=400), workers=1).frame
    elapsed = time.perf_counter() - start
    assert frame["company"].max() > 1 and (frame["seconds"] >= frame["value"]).all()
    assert frame["seconds"].sum() <= elapsed


@pytest.mark.parametrize(("maximize", "expected"), [(False, [5, 5, 2, 2]), (True, [5, 7, 7, 9])])
def test_reported_progress_becomes_the_best_so_far_in_the_designs_direction(maximize, expected):
    def solver(instance, budget, rng):
        return ps.Outcome(expected[-1], evaluations=4, trace=[(1, 5), (2, 7), (3, 2), (4, 9)])

    results = ps.run(ps.Design(lambda rng: 0.0, {"solver": solver}, instances=1, maximize=maximize))
    assert [results.at(budget).frame["value"][0] for budget in (1, 2, 3, 4)] == expected
