"""Compares the footprints of a whole job: unguarded, observed and guarded."""

from collections import Counter

from declarations import lasting
from metering import GUARDED, OBSERVED, UNGUARDED, metered


def compare_job(run, libraries, outcome, modes=(OBSERVED, GUARDED), with_time=False):
    """A sentence for each difference. `run(mode, settings)` gives a job whose ranks have had the meter."""

    def measure(mode):
        with metered(libraries) as (settings, counts):
            done, total = run(mode, settings), Counter()
            for stretch in counts().values():
                total.update(stretch)
        return outcome(done), total

    (expected, bare), found = measure(UNGUARDED), []
    for mode in modes:
        ending, counts = measure(mode)
        if ending != expected:
            found.append(f"it ends with {expected} unguarded, and with {ending} {mode}")
        else:
            found += lasting(lambda mode: measure(mode)[1], mode, bare, counts, with_time).values()
    return found
