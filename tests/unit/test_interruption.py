"""A signal stops the work, whichever thread the kernel gives it to."""

import sys

from driving import ROOT, execute

# The main thread sleeps until the worker is done, and Python runs a handler only there.
PROGRAM = """
import signal, threading, time
from concurrent.futures import ThreadPoolExecutor
from rmaguard.system.interruption import deferred_signals, stop_if_interrupted

def work():
    time.sleep(0.2)
    signal.pthread_kill(threading.get_ident(), signal.SIGTERM)
    stop_if_interrupted()
    print("went on")

with deferred_signals(), ThreadPoolExecutor(1) as pool:
    pool.submit(work).result()
"""


def test_a_signal_that_reaches_a_worker_stops_it():
    done = execute(sys.executable, "-c", PROGRAM, env={"PYTHONPATH": ROOT / "scripts"})
    assert (done.stdout, "Interrupted" in done.stderr) == ("", True)
