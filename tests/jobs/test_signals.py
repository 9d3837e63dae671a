import signal
import subprocess
import sys

import pytest

PROGRAM = """
import os, time
from spkver.jobs.local import fork
from spkver.signals import run_stoppably, stop_postponed

def send():
    os.kill(os.getpid(), {number})
    for _ in range(10): pass

class Finaliser:
    def __del__(self): send()

def in_a_finaliser():
    Finaliser()

def in_a_fork_hook():
    os.register_at_fork(before=send)
    with stop_postponed():
        fork(int).join()

def in_an_import():
    try: send()
    except BaseException: raise ImportError("a library could not load") from None

def under_a_bare_except():
    try: send()
    except: pass

def in_a_new_child():
    child = fork(lambda: time.sleep(20))
    os.kill(child.pid, {number})
    child.join()
    os.kill(os.getpid(), -child.exitcode)

def work():
    try:
        {place}()
        time.sleep(20)
        print("went on", flush=True)
    finally:
        send()
        time.sleep(0.1)
        print("cleaned up", flush=True)

run_stoppably(work)
"""


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize(
    "place", ["in_a_finaliser", "in_a_fork_hook", "in_an_import", "under_a_bare_except", "in_a_new_child"]
)
def test_a_signal_ends_the_process_quietly_wherever_it_arrives(place, number):
    program = PROGRAM.format(place=place, number=int(number))
    result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout, result.stderr) == (-number, "cleaned up\n", "")
