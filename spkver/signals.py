"""Ending on Ctrl-C or SIGTERM: always, quietly, and after cleaning up.

The signal becomes an exception, so that unfinished outputs are removed and jobs ended. Python drops an exception that
is raised in a finaliser or a fork hook, and libraries turn others into ImportErrors. So it is raised again and again
until it gets through, and whatever then reaches the top, the process ends by the signal.
"""

import gc
import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
SECONDS_BETWEEN_RAISES = 0.05
SECONDS_OF_ECHO = 1  # wrappers such as `timeout` pass on a signal that the process has had already

_received: list[tuple[int, float]] = []  # the first signal's number and time
_postponements: list[None] = []


def run_stoppably(work: Callable[[], object]) -> None:
    """Run all that is left of a process's work. A signal that its parent had it ignore stays ignored."""
    handled = [number for number in STOP_SIGNALS if signal.getsignal(number) != signal.SIG_IGN]
    _received.clear()
    _postponements.clear()
    try:
        try:
            for number in handled:
                signal.signal(number, _on_signal)
            signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
            work()
        finally:
            _postponements.append(None)
            for number in handled:
                signal.signal(number, signal.SIG_DFL)
    except BaseException:
        if not _received:
            raise
    if _received:
        gc.collect()  # closes the generators that the exception left suspended, which runs their clean-up
        _end_by(_received[0][0])


def _end_by(number: int) -> None:
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)  # only this tells a calling shell script to stop as well
    os._exit(128 + number)  # a container's first process cannot be ended by its own signal


@contextmanager
def stop_postponed() -> Iterator[None]:
    """For starting a child and noting it down, which must not be parted or the child would outlive us."""
    _postponements.append(None)
    try:
        yield
    finally:
        _postponements.pop()
    _raise_if_due()


def _on_signal(number: int, frame: object) -> None:
    if not _received:
        _received.append((number, time.monotonic()))
        sys.unraisablehook, sys.excepthook = lambda _: None, lambda *_: None
        signal.signal(signal.SIGALRM, _on_signal)
        signal.setitimer(signal.ITIMER_REAL, SECONDS_BETWEEN_RAISES, SECONDS_BETWEEN_RAISES)
    if number == signal.SIGINT and time.monotonic() - _received[0][1] > SECONDS_OF_ECHO:
        _end_by(number)  # a second Ctrl-C does not wait for the clean-up
    _raise_if_due()


def _raise_if_due() -> None:
    if _received and not _postponements and sys.exception() is None:  # with an exception, a clean-up is under way
        raise SystemExit(128 + _received[0][0])
