"""The one runner behind all background work."""

import subprocess
import sys
import threading
from types import SimpleNamespace

import pytest

from xaiwidgets._basics.cancel import check_cancelled, in_background
from xaiwidgets._runtime import jobs
from xaiwidgets._runtime.jobs import Job, JobRunner
from xaiwidgets._runtime.progress import reporting


def endless(started):
    def work():
        started.set()
        while not threading.Event().wait(0.005):
            check_cancelled()

    return work


def test_a_job_that_exits_leaves_nobody_waiting():
    runner, ended = JobRunner("test"), []
    with pytest.raises(SystemExit) as raised:
        runner.submit(Job(lambda: sys.exit(3), on_end=ended.append)).wait()
    assert ended == [raised.value]
    assert runner.submit(lambda: 1 + 1).result(60) == 2


def test_a_failure_at_the_end_reaches_whoever_waits_and_spares_the_next_job():
    runner = JobRunner("test")
    first, second = runner.submit(Job(int, on_end=lambda _: 1 / 0)), runner.submit(lambda: 2)
    assert isinstance(first.exception(60), ZeroDivisionError)
    assert second.result(60) == 2


def test_a_job_stopped_in_the_queue_never_starts_but_still_ends():
    runner, started, heard = JobRunner("test"), threading.Event(), []
    first = runner.submit(endless(started))
    second = runner.submit(Job(lambda: heard.append("ran"), on_end=heard.append))
    assert started.wait(60)
    runner.stop(only_waiting=True)
    assert not first.stopped.is_set()
    first.stop()
    second.wait()
    assert (first.cancelled(), second.cancelled(), heard) == (True, True, [None])


def test_a_job_that_waits_for_another_can_be_stopped_alone():
    started, waiting = threading.Event(), threading.Event()
    slow = JobRunner("slow").submit(endless(started))
    waiter = JobRunner("waiter").submit(lambda: (waiting.set(), slow.wait()))
    assert waiting.wait(60)
    waiter.stop()
    waiter.wait()
    assert (waiter.cancelled(), slow.done()) == (True, False)
    slow.stop()


def test_progress_is_passed_on_at_a_new_label_and_otherwise_seldom(monkeypatch):
    clock, heard = SimpleNamespace(now=0.0), []
    monkeypatch.setattr(jobs, "time", SimpleNamespace(monotonic=lambda: clock.now))

    def work():
        for label in ("one", "two"):
            with reporting(label) as watch:
                for step in range(3):
                    watch(step, 3)
                    clock.now += 0.1

    Job(work, on_progress=lambda *report: heard.append(report)).run()
    assert heard == [("one", 0, 3), ("one", 2, 3), ("two", 0, 3), ("two", 2, 3)]


@pytest.mark.parametrize("background", [False, True])
def test_a_job_run_here_leaves_the_thread_as_it_was(background):
    job = Job(in_background)
    job.run(in_background=background)
    assert (job.result(), in_background()) == (background, False)


def test_python_stops_a_job_and_waits_for_it_at_exit():
    code = """
import time
from xaiwidgets._basics.cancel import check_cancelled
from xaiwidgets._runtime.jobs import Job, JobRunner
def work():
    while True:
        time.sleep(0.05)
        check_cancelled()
JobRunner("test").submit(Job(work, on_end=lambda error: print("ended", error)))
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "ended None\n"
